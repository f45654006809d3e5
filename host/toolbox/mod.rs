//! The tool table, kept current. MCP and the CLI both call through it.

mod builtin;
mod calls;
mod coercion;
mod folder;
mod jobs;
mod manifest;
mod table;

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Result, bail};
use notify::Watcher;
use serde_json::{Map, Value};
use tokio::sync::{Notify, Semaphore, watch};

pub use self::builtin::BUILTINS;
use self::folder::Folder;
pub use self::folder::{check_name, path_of};
pub use self::jobs::{GET_JOB, Jobs};
pub use self::manifest::{LARGEST_COMPONENT, Manifest, Note, check_size};
use self::table::Owners;
pub use self::table::{Offer, Table, Tool};
use crate::config::Config;
use crate::runtime::Runtime;
use crate::threads::Unpoisoned;

const LOADS_AT_ONCE: usize = 4;

/// A file that is being copied is left alone until it has been still for this long.
const QUIET: Duration = Duration::from_millis(50);

pub type Arguments = Map<String, Value>;

pub struct Toolbox {
    pub config: Arc<Config>,
    pub runtime: Arc<Runtime>,
    /// Empty means all.
    only: Vec<String>,
    builtins: Table,
    folder: Mutex<Folder>,
    loads: Semaphore,
    table: watch::Sender<Arc<Table>>,
    loading: watch::Sender<Vec<String>>,
}

impl Toolbox {
    /// Has at once every plugin that was seen before, and starts to load the others.
    /// `only` names the plugins to load. Empty means all.
    pub fn open(config: Config, only: &[String], read_only: bool) -> Result<Arc<Self>> {
        let config = Arc::new(config);
        let offers = BUILTINS.iter().map(|builtin| builtin.offer(read_only));
        let toolbox = Arc::new(Self {
            runtime: Arc::new(Runtime::new(config.clone(), read_only)),
            config,
            only: only.to_vec(),
            builtins: Table { offers: offers.collect::<Result<_>>()? },
            folder: Mutex::default(),
            loads: Semaphore::new(LOADS_AT_ONCE),
            table: Default::default(),
            loading: Default::default(),
        });
        toolbox.rescan()?;
        let builtins = BUILTINS.iter().map(|builtin| builtin.name).collect::<Vec<_>>();
        let is_known = |name: &&String| {
            builtins.contains(&name.as_str()) || toolbox.folder().plugins.contains_key(*name)
        };
        if let Some(unknown) = only.iter().find(|name| !is_known(name)) {
            bail!(
                "--plugins: there is no plugin named {unknown}. The built-in ones are {}, and `toolpen plugin list` shows the others",
                builtins.join(", ")
            );
        }
        Ok(toolbox)
    }

    pub fn table(&self) -> Arc<Table> {
        self.table.borrow().clone()
    }

    pub fn changes(&self) -> watch::Receiver<Arc<Table>> {
        self.table.subscribe()
    }

    pub fn folder(&self) -> MutexGuard<'_, Folder> {
        self.folder.locked()
    }

    /// Waits until each plugin in the folder has loaded or failed.
    pub async fn settle(&self) {
        drop(self.loading.subscribe().wait_for(Vec::is_empty).await);
    }

    pub async fn settle_one(&self, name: &str) {
        drop(
            self.loading
                .subscribe()
                .wait_for(|names| names.iter().all(|other| other != name))
                .await,
        );
    }

    /// What is not in the table may be in a plugin that has only just arrived, so that is awaited.
    pub async fn find(self: &Arc<Self>, offers_it: impl Fn(&Offer) -> bool) -> Option<Arc<Offer>> {
        let find = |table: &Arc<Table>| table.offers.iter().find(|offer| offers_it(offer)).cloned();
        if let Some(offer) = find(&self.table()) {
            return Some(offer);
        }
        self.rescan().ok()?;
        let mut changes = self.changes();
        tokio::select! {
            _ = changes.wait_for(|table| find(table).is_some()) => {}
            () = self.settle() => {}
        }
        find(&self.table())
    }

    /// Follows the plugins folder from now on.
    pub fn watch_folder(self: &Arc<Self>) {
        let (toolbox, changed) = (self.clone(), Arc::new(Notify::new()));
        let follow = async move {
            let (folder, signal) = (toolbox.config.home.plugins(), changed.clone());
            let watch = move || {
                let config =
                    notify::Config::default().with_event_kinds(notify::EventKindMask::CORE);
                let signal = signal.clone();
                let mut watcher =
                    notify::RecommendedWatcher::new(move |_| signal.notify_one(), config)?;
                crate::home::make_folder(&folder)?;
                watcher.watch(&folder, notify::RecursiveMode::NonRecursive)?;
                anyhow::Ok(watcher)
            };
            loop {
                // Watched anew each time, since the folder itself may have been replaced.
                let _watcher = tokio::task::spawn_blocking(watch.clone()).await??;
                toolbox.rescan()?;
                changed.notified().await;
                while tokio::time::timeout(QUIET, changed.notified()).await.is_ok() {}
            }
        };
        tokio::spawn(async move {
            // The first requests go first.
            tokio::time::sleep(QUIET).await;
            let Err(error): Result<std::convert::Infallible> = follow.await;
            tracing::warn!("a new plugin is noticed only when it is called: {error:#}");
        });
    }

    /// Checks that the component could be installed under that name.
    pub fn check_fits(&self, name: &str, manifest: &Manifest) -> Result<()> {
        use crate::runtime::{Origin, Plugin};
        let folder = self.folder();
        check_name(name, folder.plugins.keys().map(String::as_str))?;
        let offer = Offer::new(
            Plugin::new(name, Origin::Candidate(Vec::new())),
            manifest.description.clone(),
            false,
        )?;
        offer.check_free(&folder.claims().into_iter().chain(self.reserved()).collect(), name)
    }

    pub fn rescan(self: &Arc<Self>) -> Result<()> {
        let mut folder = self.folder();
        for file in folder.scan(&self.runtime, |name| self.is_wanted(name))? {
            let toolbox = self.clone();
            let load = async move {
                let _turn = toolbox.loads.acquire().await;
                let manifest = file.read(&toolbox.runtime).await;
                let mut folder = toolbox.folder();
                folder.finish(&toolbox.runtime, &file, manifest);
                toolbox.publish(&mut folder);
            };
            // Reading and hashing a large file would hold up the thread that carries messages.
            tokio::task::spawn_blocking(|| tokio::runtime::Handle::current().block_on(load));
        }
        self.publish(&mut folder);
        Ok(())
    }

    fn publish(&self, folder: &mut Folder) {
        let mut table = self.builtins.clone();
        table.offers.retain(|offer| self.is_wanted(&offer.plugin.name));
        if !folder.plugins.is_empty() {
            folder.add_to(&mut table, self.reserved(), &self.config.home);
        }
        self.table.send_if_modified(|known| {
            let is_new = !known.is_same_as(&table);
            *known = Arc::new(table);
            is_new
        });
        let loading = folder.plugins.iter().filter(|(_, plugin)| plugin.is_loading);
        self.loading.send_replace(loading.map(|(name, _)| name.clone()).collect());
    }

    /// The built-in names stay taken even when `--plugins` leaves their plugins out.
    fn reserved(&self) -> Owners {
        let offers = self.builtins.offers.iter();
        let names =
            offers.flat_map(|offer| offer.names().map(|name| (name, offer.plugin.name.clone())));
        names.chain([(format!("tool {GET_JOB}"), "(toolpen itself)".into())]).collect()
    }

    fn is_wanted(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|wanted| wanted == name)
    }
}
