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

use std::sync::{Arc, Mutex, OnceLock};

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
use crate::scheduler::Scheduler;
use crate::search::Search;
use crate::threads::Unpoisoned;
use crate::wit;
use crate::workspace::{Guard, Roots};

type Store = wasmtime::Store<Sandbox>;

pub struct Runtime {
    pub config: Arc<Config>,
    pub read_only: bool,
    pub models: Models,
    pub externals: Externals,
    pub search: Search,
    pub scheduler: Arc<Scheduler>,
    // Both are made on first use, so that starting and listing tools costs nothing.
    guard: OnceLock<Arc<Guard>>,
    machine: Mutex<Option<Arc<Machine>>>,
}

/// All that one call holds.
struct Instance {
    linked: wit::PluginPre<Sandbox>,
    store: Store,
    _ticking: Ticking,
}

impl Runtime {
    pub fn new(config: Arc<Config>, read_only: bool) -> Self {
        Self {
            models: Models::new(&config),
            externals: Externals::new(&config),
            search: Search::new(&config),
            scheduler: Arc::new(Scheduler::new(&config.limits)),
            guard: OnceLock::new(),
            machine: Mutex::default(),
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
        Call::start(
            &self.scheduler,
            self.config.limits,
            export.arguments().len(),
            async move |caller| {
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
                let gate = match plugin.rights(home, runtime.read_only, export.effect()) {
                    Ok(rights) => Arc::new(Gate {
                        rights,
                        audit: Audit::begin(home.clone(), &plugin.name, export.name()),
                    }),
                    Err(error) => return (Err(format!("{error:#}")), None),
                };
                let (outcome, instance) =
                    match runtime.instantiate(plugin, gate.clone(), caller, roots).await {
                        Ok(mut instance) => (instance.run(export).await, Some(instance)),
                        Err(problem) => (Err(problem), None),
                    };
                gate.audit.finish(if outcome.is_ok() { "ok" } else { "error" });
                (outcome.map_err(|problem| gate.with_refusals(problem)), instance)
            },
        )
    }

    /// Must run on the call's own thread: it blocks, and CPU time is counted by thread.
    async fn instantiate(
        self: Arc<Self>,
        plugin: Arc<Plugin>,
        gate: Arc<Gate>,
        caller: Caller,
        roots: Option<Result<Arc<Roots>, String>>,
    ) -> Result<Instance, String> {
        // Compiling is the host's work, and does not count against the plugin's time.
        let compiling = caller.activity.pause_clock();
        let machine = self.machine().map_err(|error| format!("{error:#}"))?;
        let linked = plugin.link(&machine.linker, &self.config.home).cloned();
        let linked = linked.map_err(|error| format!("{error:#}"))?;
        drop(compiling);
        caller.take_turn().await;
        let _ticking = machine.ticker.run();
        let store = Sandbox::store(linked.engine(), self.clone(), plugin, gate, caller, roots);
        Ok(Instance { linked, store, _ticking })
    }

    /// A failure is not kept, since the system may only have been out of threads for a moment.
    fn machine(&self) -> anyhow::Result<Arc<Machine>> {
        let mut machine = self.machine.locked();
        if let Some(machine) = &*machine {
            return Ok(machine.clone());
        }
        Ok(machine.insert(Arc::new(Machine::new(&self.config.limits)?)).clone())
    }

    fn guard(&self) -> Arc<Guard> {
        self.guard.get_or_init(|| Arc::new(Guard::new(&self.config))).clone()
    }
}

impl Instance {
    /// An error means that nothing changed, whatever the plugin had done before it.
    async fn run<E: Export>(&mut self, export: E) -> Result<E::Output, String> {
        let outcome = self.call(export).await;
        let Some(journal) = self.store.data_mut().journal.take() else { return outcome };
        match outcome {
            Ok(output) => {
                journal.keep();
                Ok(output)
            }
            Err(problem) => Err(match journal.roll_back() {
                Ok(()) => problem,
                Err(error) => {
                    format!("{problem}\nNot all of its changes could be taken back: {error:#}")
                }
            }),
        }
    }

    async fn call<E: Export>(&mut self, export: E) -> Result<E::Output, String> {
        let Self { linked, store, .. } = self;
        let outcome = async {
            let instance = linked.instantiate_async(&mut *store).await?;
            export.call(instance.toolpen_plugin_provider(), store).await
        };
        let outcome = outcome.await.unwrap_or_else(|error| Err(store.data().explain(&error)));
        let most = store.data().limits().result_bytes();
        if outcome.as_ref().map_or_else(String::size, Size::size) > most {
            return Err(format!(
                "the result is larger than {:.1} MiB (its share of limits.message_mib): ask for less at a time",
                most as f64 / f64::from(1 << 20)
            ));
        }
        outcome
    }
}
