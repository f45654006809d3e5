//! Runs components: a fresh, capped instance for each call.

mod audit;
mod code_cache;
mod epoch;
pub mod exports;
mod gate;
mod grants;
mod imports;
mod plugin;
mod rights;
mod sandbox;

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow};
use tokio::sync::Semaphore;
use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

use self::audit::Audit;
pub use self::code_cache::forget as forget_code;
use self::epoch::Ticker;
use self::exports::{Export, Size};
use self::gate::Gate;
pub use self::grants::Granted;
pub use self::plugin::{Origin, Plugin};
use self::rights::Rights;
pub use self::rights::{Grant, Right, allow_command};
use self::sandbox::Sandbox;
use crate::call::{Call, Caller};
use crate::config::{Config, Limits};
use crate::external::Externals;
use crate::models::Models;
use crate::search::Search;
use crate::wit;
use crate::workspace::{Guard, Roots};

/// What one component may hold. Toolchains for dynamic languages link a few dozen modules.
const MODULES_A_COMPONENT: u32 = 64;
const TABLES_A_COMPONENT: u32 = 4;
const TABLE_ELEMENTS: usize = 100_000;

/// This much of a finished instance's memory is wiped in place, which beats unmapping it.
const KEEP_RESIDENT: usize = 2 << 20;

type Store = wasmtime::Store<Sandbox>;

pub struct Runtime {
    pub config: Arc<Config>,
    pub read_only: bool,
    pub models: Models,
    pub externals: Externals,
    pub search: Search,
    calls: Semaphore,
    // Both are made on first use, so that starting and listing tools costs nothing.
    guard: OnceLock<Arc<Guard>>,
    machine: OnceLock<Result<Machine, String>>,
}

struct Machine {
    linker: Linker<Sandbox>,
    ticker: Ticker,
}

impl Runtime {
    pub fn new(config: Arc<Config>, read_only: bool) -> Self {
        Self {
            models: Models::new(&config),
            externals: Externals::new(&config),
            search: Search::new(&config),
            calls: Semaphore::new(config.limits.calls.get() as usize),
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
            let rights =
                plugin.rights(home, runtime.read_only).map_err(|error| format!("{error:#}"))?;
            let gate = Arc::new(Gate {
                rights,
                audit: Audit::begin(home.clone(), &plugin.name, export.name()),
            });
            let outcome = runtime.run(plugin, export, gate.clone(), caller, roots).await;
            gate.audit.entry().outcome = if outcome.is_ok() { "ok" } else { "error" };
            outcome.map_err(|problem| gate.with_refusals(problem))
        })
    }

    /// Must run on a thread of its own: it blocks, and CPU time is counted by thread.
    async fn run<E: Export>(
        self: Arc<Self>,
        plugin: Arc<Plugin>,
        export: E,
        gate: Arc<Gate>,
        caller: Caller,
        roots: Option<Result<Arc<Roots>, String>>,
    ) -> Result<E::Output, String> {
        let most = self.config.limits.calls;
        let _place = self.calls.try_acquire().map_err(|_| {
            format!(
                "{most} calls are already in progress (limits.calls): try again when one has ended"
            )
        })?;
        let machine = self.machine.get_or_init(|| {
            Machine::new(&self.config.limits).map_err(|error| format!("{error:#}"))
        });
        let machine = machine.as_ref()?;
        // Compiling is the host's work, and does not count against the plugin's time.
        let linked = caller
            .activity
            .wait_for(async { plugin.link(&machine.linker, &self.config.home) })
            .await;
        let linked = linked.map_err(|error| format!("{error:#}"))?;

        let _ticking = machine.ticker.run();
        let mut store =
            Sandbox::store(linked.engine(), self.clone(), plugin.clone(), gate, caller, roots);
        let outcome = async {
            let instance = linked.instantiate_async(&mut store).await?;
            export.call(instance.toolpen_plugin_provider(), &mut store).await
        };
        let outcome = outcome.await.unwrap_or_else(|error| Err(store.data().explain(&error)));
        let limit = self.config.limits.message_mib;
        if outcome.as_ref().map_or_else(String::len, Size::size) > limit.as_bytes() {
            return Err(format!(
                "the result is larger than {limit} MiB (limits.message_mib): ask for less at a time"
            ));
        }
        outcome
    }

    fn guard(&self) -> Arc<Guard> {
        self.guard.get_or_init(|| Arc::new(Guard::new(&self.config))).clone()
    }
}

impl Machine {
    fn new(limits: &Limits) -> Result<Self> {
        let calls = limits.calls.get();
        let mut pool = PoolingAllocationConfig::new();
        pool.total_component_instances(calls)
            .total_stacks(calls)
            .total_memories(calls)
            .total_tables(calls.saturating_mul(TABLES_A_COMPONENT))
            .total_core_instances(calls.saturating_mul(MODULES_A_COMPONENT))
            .max_memories_per_component(1)
            .max_tables_per_component(TABLES_A_COMPONENT)
            .max_core_instances_per_component(MODULES_A_COMPONENT)
            .table_elements(TABLE_ELEMENTS)
            .max_unused_warm_slots(8)
            .linear_memory_keep_resident(KEEP_RESIDENT)
            .table_keep_resident(KEEP_RESIDENT)
            .pagemap_scan(Enabled::Auto);
        let mut config = wasmtime::Config::new();
        config.epoch_interruption(true).wasm_backtrace_max_frames(None);
        // The pool reserves address space up front, which `ulimit -v` and small kernels refuse.
        let engine = Engine::new(
            config.clone().allocation_strategy(InstanceAllocationStrategy::Pooling(pool)),
        )
        .or_else(|_| Engine::new(config.memory_reservation(limits.memory_mib.as_bytes() as u64)))
        .map_err(|error| anyhow!(error))
        .context("the WebAssembly engine cannot start")?;

        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
        wit::Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |sandbox| sandbox)?;
        Ok(Self { linker, ticker: Ticker::start(&engine)? })
    }
}
