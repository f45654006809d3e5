//! Runs components: a fresh, capped instance for each call, with only the rights that the call has.

mod audit;
mod bindings;
mod caller;
mod engine;
mod error;
pub mod exports;
mod imports;
mod instance;
mod plugin;
mod rights;

use std::sync::{Arc, Mutex};

use self::audit::{Audit, Outcome};
pub use self::bindings::imports::user::{Question, Unanswered};
pub use self::caller::{Answer, Caller, FoundRoots, InputRequest, Message};
use self::engine::Engine;
pub use self::error::CallError;
use self::exports::Export;
use self::imports::Imports;
pub use self::instance::Instance;
pub use self::plugin::{Origin, Plugin};
use self::rights::CallRights;
pub use self::rights::{Right, RightKind, StoredRights, allow_command};
use crate::base::threads::Unpoisoned;
use crate::capabilities::code::Code;
use crate::capabilities::external::ExternalServers;
use crate::capabilities::models::Models;
use crate::capabilities::search::Search;
use crate::capabilities::workspace::Policy;
use crate::config::Config;

pub struct Runtime {
    config: Arc<Config>,
    read_only: bool,
    capabilities: Capabilities,
    /// Started with the first call, so that starting and listing tools costs nothing.
    engine: Mutex<Option<Arc<Engine>>>,
}

/// The state of the capabilities that outlasts a call.
pub struct Capabilities {
    pub workspace: Arc<Policy>,
    pub models: Arc<Models>,
    pub search: Arc<Search>,
    pub code: Arc<Code>,
    pub external: Arc<ExternalServers>,
}

impl Runtime {
    pub fn new(config: Arc<Config>, read_only: bool) -> Self {
        let Config { home, limits, .. } = &*config;
        let policy =
            Policy::new(home.clone(), *limits, config.workspace.clone(), config.own_paths());
        let capabilities = Capabilities {
            workspace: Arc::new(policy),
            models: Arc::new(Models::new(&config.connections, *limits)),
            search: Arc::new(Search::new(&config.search, home, limits)),
            code: Arc::new(Code::new(home)),
            external: Arc::new(ExternalServers::new(&config.external, home)),
        };
        Self { config, read_only, capabilities, engine: Mutex::default() }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    pub fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    /// Calls one of a plugin's exports. With no `roots`, the caller is asked if they are needed.
    ///
    /// It must run on a thread of its own: it blocks, and CPU time is counted by thread. Wiping the
    /// instance takes time, so it is returned, to be dropped once the outcome has been passed on.
    pub async fn run<E: Export>(
        &self,
        plugin: &Plugin,
        export: E,
        caller: Caller,
        roots: Option<FoundRoots>,
    ) -> (Result<E::Output, CallError>, Option<Instance>) {
        let held = match plugin.held_rights(&self.config.home) {
            Ok(held) => held,
            Err(error) => return (Err(CallError::NotStarted(error)), None),
        };
        let audit = Arc::new(Audit::begin(self.config.home.clone(), &plugin.name, export.name()));
        let rights =
            CallRights::new(&plugin.name, held, self.read_only, export.effect(), audit.clone());
        let rights = Arc::new(rights);
        let imports = Imports::new(self, plugin, &rights, &audit, &caller, roots);
        let (outcome, instance) = match self.instantiate(plugin, imports, &caller).await {
            Ok(mut instance) => (instance.call_or_roll_back(export).await, Some(instance)),
            Err(error) => (Err(CallError::NotStarted(error)), None),
        };
        audit.finish(if outcome.is_ok() { Outcome::Ok } else { Outcome::Error });
        (outcome.map_err(|error| error.with_denials(rights.grantable_denials())), instance)
    }

    async fn instantiate(
        &self,
        plugin: &Plugin,
        imports: Imports,
        caller: &Caller,
    ) -> anyhow::Result<Instance> {
        // Compiling is the host's work, and does not count against the plugin's time.
        let compiling = caller.activity.pause_clock();
        let engine = self.engine()?;
        let linked = plugin.link(&engine, &self.config.home)?;
        drop(compiling);
        caller.activity.take_turn().await;
        let cancelled = caller.cancelled.clone();
        Ok(Instance::new(&engine, linked, &plugin.name, imports, self.config.limits, cancelled))
    }

    /// A failure is not kept, since the system may only have been out of threads for a moment.
    fn engine(&self) -> anyhow::Result<Arc<Engine>> {
        let mut engine = self.engine.locked();
        if let Some(engine) = &*engine {
            return Ok(engine.clone());
        }
        Ok(engine.insert(Arc::new(Engine::new(&self.config.limits)?)).clone())
    }
}
