//! The table of tools, resources and prompts, kept current. MCP and the CLI both call through it.

mod builtin;
mod call;
mod claims;
mod coercion;
mod dispatch;
mod folder;
mod jobs;
mod manage;
mod progress;
mod table;
mod tool;

use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Result, bail};
use serde_json::{Map, Value};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, watch};

pub use self::builtin::BUILTINS;
pub use self::call::{Call, Event};
pub use self::claims::check_plugin_name;
use self::claims::{Claim, Owners};
use self::folder::{Folder, Unread};
pub use self::folder::{MAX_COMPONENT_BYTES, Manifest, check_size};
pub use self::jobs::{GET_JOB, Jobs};
pub use self::manage::InstalledPlugin;
pub use self::progress::Progress;
use self::table::{LoadedPlugin, Table};
pub use self::tool::Tool;
use crate::base::scheduler::Scheduler;
use crate::base::threads::Unpoisoned;
use crate::capabilities::external::ExternalServers;
use crate::capabilities::models::Models;
use crate::capabilities::search::Search;
use crate::capabilities::workspace::Policy;
use crate::config::Config;
use crate::runtime::Runtime;

const MAX_LOADS_AT_ONCE: usize = 4;

pub type Arguments = Map<String, Value>;

pub struct Toolbox {
    runtime: Arc<Runtime>,
    scheduler: Arc<Scheduler>,
    /// The names of the plugins to load. Empty means all.
    only: Vec<String>,
    builtins: Table,
    folder: Mutex<Folder>,
    loads: Semaphore,
    table: watch::Sender<Arc<Table>>,
    /// The names of the plugins that are being loaded.
    loading: watch::Sender<Vec<String>>,
}

impl Toolbox {
    /// Has at once every plugin that was seen before, and starts to load the others.
    /// `only` names the plugins to load. Empty means all.
    pub fn open(config: Config, only: &[String], read_only: bool) -> Result<Arc<Self>> {
        let builtins = BUILTINS.iter().map(|builtin| builtin.load(read_only));
        let toolbox = Arc::new(Self {
            scheduler: Arc::new(Scheduler::new(&config.limits)),
            folder: Mutex::new(Folder::new(config.home.clone(), read_only)),
            runtime: Arc::new(Runtime::new(Arc::new(config), read_only)),
            only: only.to_vec(),
            builtins: Table { plugins: builtins.collect::<Result<_>>()? },
            loads: Semaphore::new(MAX_LOADS_AT_ONCE),
            table: Default::default(),
            loading: Default::default(),
        });
        toolbox.rescan()?;
        let builtins = BUILTINS.iter().map(|builtin| builtin.name).collect::<Vec<_>>();
        for name in only {
            if !builtins.contains(&name.as_str()) && toolbox.folder().get(name).is_none() {
                bail!(
                    "--plugins: there is no plugin named {name}. The built-in ones are {}, and `toolpen plugin \
                     list` shows the others",
                    builtins.join(", ")
                );
            }
        }
        Ok(toolbox)
    }

    pub fn config(&self) -> &Config {
        self.runtime.config()
    }

    pub fn is_read_only(&self) -> bool {
        self.runtime.is_read_only()
    }

    pub fn scheduler(&self) -> Arc<Scheduler> {
        self.scheduler.clone()
    }

    pub fn workspace_policy(&self) -> Arc<Policy> {
        self.runtime.capabilities().workspace.clone()
    }

    pub fn models(&self) -> &Models {
        &self.runtime.capabilities().models
    }

    pub fn search(&self) -> &Search {
        &self.runtime.capabilities().search
    }

    pub fn external_servers(&self) -> &ExternalServers {
        &self.runtime.capabilities().external
    }

    pub fn table(&self) -> Arc<Table> {
        self.table.borrow().clone()
    }

    /// Tells of each change to the table.
    pub fn changes(&self) -> watch::Receiver<Arc<Table>> {
        self.table.subscribe()
    }

    /// Waits until each plugin in the folder has loaded or failed.
    pub async fn wait_for_all_plugins(&self) {
        drop(self.loading.subscribe().wait_for(Vec::is_empty).await);
    }

    async fn wait_for_plugin(&self, name: &str) {
        let has_loaded = |loading: &Vec<String>| loading.iter().all(|other| other != name);
        drop(self.loading.subscribe().wait_for(has_loaded).await);
    }

    /// What is not in the table may be in a plugin that has only just arrived, so that is awaited.
    async fn find(
        self: &Arc<Self>,
        has_it: impl Fn(&LoadedPlugin) -> bool,
    ) -> Option<Arc<LoadedPlugin>> {
        let find_in =
            |table: &Arc<Table>| table.plugins.iter().find(|plugin| has_it(plugin)).cloned();
        if let Some(plugin) = find_in(&self.table()) {
            return Some(plugin);
        }
        self.rescan().ok()?;
        let mut changes = self.changes();
        tokio::select! {
            _ = changes.wait_for(|table| find_in(table).is_some()) => {}
            () = self.wait_for_all_plugins() => {}
        }
        find_in(&self.table())
    }

    /// Brings the table up to date with the folder, and starts to load what is new.
    fn rescan(self: &Arc<Self>) -> Result<()> {
        let mut folder = self.folder();
        for unread in folder.scan(|name| self.is_wanted(name))? {
            let toolbox = self.clone();
            // Reading and hashing a large file would hold up the thread that carries messages.
            tokio::task::spawn_blocking(move || Handle::current().block_on(toolbox.load(unread)));
        }
        self.publish(&mut folder);
        Ok(())
    }

    async fn load(&self, unread: Unread) {
        let _permit = self.loads.acquire().await;
        let manifest = self.manifest_of_file(&unread).await;
        let mut folder = self.folder();
        folder.finish(&unread, manifest);
        self.publish(&mut folder);
    }

    /// Makes a new table from the built-in plugins and the folder's.
    fn publish(&self, folder: &mut Folder) {
        let mut table = self.builtins.clone();
        table.plugins.retain(|loaded| self.is_wanted(&loaded.plugin.name));
        if folder.files().next().is_some() {
            folder.add_to(&mut table, self.reserved_names());
        }
        self.table.send_if_modified(|known| {
            let is_new = !known.is_same_as(&table);
            *known = Arc::new(table);
            is_new
        });
        let loading = folder.files().filter(|file| file.is_loading());
        self.loading.send_replace(loading.map(|file| file.name().into()).collect());
    }

    /// The built-in names stay taken even when `--plugins` leaves their plugins out.
    fn reserved_names(&self) -> Owners {
        let mut owners =
            Owners::from([(Claim::Tool(GET_JOB.into()).to_string(), "(toolpen itself)".into())]);
        for builtin in &self.builtins.plugins {
            owners.extend(
                builtin.claims().map(|claim| (claim.to_string(), builtin.plugin.name.clone())),
            );
        }
        owners
    }

    fn is_wanted(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|wanted| wanted == name)
    }

    fn folder(&self) -> MutexGuard<'_, Folder> {
        self.folder.locked()
    }
}
