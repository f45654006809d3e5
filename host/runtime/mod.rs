//! Runs components: a fresh, capped instance for each call.

mod audit;
mod code_cache;
mod epoch;
pub mod exports;
mod gate;
mod grants;
mod imports;
mod machine;
mod plugin;
mod rights;
mod sandbox;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use self::audit::Audit;
pub use self::code_cache::forget as forget_code;
use self::epoch::Ticking;
use self::exports::{Export, Size};
use self::gate::Gate;
pub use self::grants::Granted;
use self::machine::Machine;
pub use self::plugin::{Origin, Plugin};
use self::rights::Rights;
pub use self::rights::{Grant, Right, allow_command};
use self::sandbox::Sandbox;
use crate::call::{Call, Caller};
use crate::config::Config;
use crate::external::Externals;
use crate::models::Models;
use crate::search::Search;
use crate::wit;
use crate::workspace::{Guard, Roots};

/// A call that has just been answered keeps its place until its instance is wiped.
const HANDOVER: Duration = Duration::from_millis(250);

type Store = wasmtime::Store<Sandbox>;

pub struct Runtime {
    pub config: Arc<Config>,
    pub read_only: bool,
    pub models: Models,
    pub externals: Externals,
    pub search: Search,
    calls: Arc<Semaphore>,
    // Both are made on first use, so that starting and listing tools costs nothing.
    guard: OnceLock<Arc<Guard>>,
    machine: OnceLock<Result<Machine, String>>,
}

/// All that one call holds.
struct Instance {
    linked: wit::PluginPre<Sandbox>,
    store: Store,
    _ticking: Ticking,
    /// Last, so that the pool has room again before the next call starts.
    _place: OwnedSemaphorePermit,
}

impl Runtime {
    pub fn new(config: Arc<Config>, read_only: bool) -> Self {
        Self {
            models: Models::new(&config),
            externals: Externals::new(&config),
            search: Search::new(&config),
            calls: Arc::new(Semaphore::new(config.limits.calls.get() as usize)),
            guard: OnceLock::new(),
            machine: OnceLock::new(),
            config,
            read_only,
        }
    }

    /// `roots` saves asking the caller, where they are known already.
    pub fn start<E: Export>(
        self: &Arc<Self>,
        plugin: &Arc<Plugin>,
        export: E,
        roots: Option<Arc<Roots>>,
        in_background: bool,
    ) -> Call<E::Output> {
        let (runtime, plugin) = (self.clone(), plugin.clone());
        Call::start(self.config.limits, async move |caller| {
            // A job has nobody to ask for its roots.
            let roots = match roots {
                None if in_background || runtime.config.detach_after.is_some() => {
                    Some(caller.roots().await)
                }
                known => known.map(Ok),
            };
            if in_background {
                caller.detach().await;
            }
            let home = &runtime.config.home;
            let gate = match plugin.rights(home, runtime.read_only) {
                Ok(rights) => Arc::new(Gate {
                    rights,
                    audit: Audit::begin(home.clone(), &plugin.name, export.name()),
                }),
                Err(error) => return (Err(format!("{error:#}")), None),
            };
            let (outcome, instance) = match runtime.admit(plugin, gate.clone(), caller, roots).await
            {
                Ok(mut instance) => (instance.run(export).await, Some(instance)),
                Err(problem) => (Err(problem), None),
            };
            gate.audit.finish(if outcome.is_ok() { "ok" } else { "error" });
            (outcome.map_err(|problem| gate.with_refusals(problem)), instance)
        })
    }

    /// Must run on the call's own thread: it blocks, and CPU time is counted by thread.
    async fn admit(
        self: Arc<Self>,
        plugin: Arc<Plugin>,
        gate: Arc<Gate>,
        caller: Caller,
        roots: Option<Result<Arc<Roots>, String>>,
    ) -> Result<Instance, String> {
        let most = self.config.limits.calls;
        let place = tokio::time::timeout(HANDOVER, self.calls.clone().acquire_owned()).await;
        let place = place.ok().and_then(Result::ok).ok_or_else(|| {
            format!(
                "{most} calls are already in progress (limits.calls): try again when one has ended"
            )
        })?;
        let machine = self.machine.get_or_init(|| {
            Machine::new(&self.config.limits).map_err(|error| format!("{error:#}"))
        });
        let machine = machine.as_ref()?;
        // Compiling is the host's work, and does not count against the plugin's time.
        let linked = async { plugin.link(&machine.linker, &self.config.home).cloned() };
        let linked =
            caller.activity.wait_for(linked).await.map_err(|error| format!("{error:#}"))?;
        let _ticking = machine.ticker.run();
        let store = Sandbox::store(linked.engine(), self.clone(), plugin, gate, caller, roots);
        Ok(Instance { linked, store, _ticking, _place: place })
    }

    fn guard(&self) -> Arc<Guard> {
        self.guard.get_or_init(|| Arc::new(Guard::new(&self.config))).clone()
    }
}

impl Instance {
    async fn run<E: Export>(&mut self, export: E) -> Result<E::Output, String> {
        let Self { linked, store, .. } = self;
        let outcome = async {
            let instance = linked.instantiate_async(&mut *store).await?;
            export.call(instance.toolpen_plugin_provider(), store).await
        };
        let outcome = outcome.await.unwrap_or_else(|error| Err(store.data().explain(&error)));
        let limit = store.data().limits().message_mib;
        if outcome.as_ref().map_or_else(String::len, Size::size) > limit.as_bytes() {
            return Err(format!(
                "the result is larger than {limit} MiB (limits.message_mib): ask for less at a time"
            ));
        }
        outcome
    }
}
