//! Runs components: a fresh, capped instance for each call.

mod code_cache;
mod epoch;
pub mod exports;
mod imports;
mod rights;
mod sandbox;

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow};
use tokio::sync::Semaphore;
use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

use self::epoch::Ticker;
use self::exports::{Export, Size};
pub use self::rights::{Right, Rights};
use self::sandbox::Sandbox;
use crate::call::Caller;
use crate::config::{Config, Limits};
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
    config: Arc<Config>,
    models: Models,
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

/// A component and what it may do.
pub struct Plugin {
    pub name: String,
    pub rights: Rights,
    wasm: std::borrow::Cow<'static, [u8]>,
    linked: OnceLock<Result<wit::PluginPre<Sandbox>, String>>,
}

impl Plugin {
    pub fn new(name: String, wasm: std::borrow::Cow<'static, [u8]>, rights: Rights) -> Self {
        Self { name, rights, wasm, linked: OnceLock::new() }
    }

    pub fn digest(&self) -> String {
        crate::text::sha256(&self.wasm)
    }
}

impl Runtime {
    pub fn new(config: Arc<Config>) -> Self {
        Self {
            models: Models::new(&config),
            search: Search::new(&config),
            calls: Semaphore::new(config.limits.calls.get() as usize),
            guard: OnceLock::new(),
            machine: OnceLock::new(),
            config,
        }
    }

    /// Must run on a thread of its own: it blocks, and CPU time is counted by thread.
    /// `roots` saves asking the caller, where they are known already.
    pub async fn run<E: Export>(
        self: Arc<Self>,
        plugin: Arc<Plugin>,
        export: E,
        caller: Caller,
        roots: Option<Arc<Roots>>,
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
        let linked = plugin.linked.get_or_init(|| {
            self.link(machine, &plugin)
                .map_err(|error| format!("the plugin {} cannot be loaded: {error:#}", plugin.name))
        });
        let linked = linked.as_ref()?;

        let _ticking = machine.ticker.run();
        let mut store =
            Sandbox::store(linked.engine(), self.clone(), plugin.clone(), caller, roots);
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

    fn link(&self, machine: &Machine, plugin: &Plugin) -> Result<wit::PluginPre<Sandbox>> {
        let component = code_cache::load(machine.linker.engine(), &self.config.home, plugin)?;
        Ok(wit::PluginPre::new(machine.linker.instantiate_pre(&component)?)?)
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
        wit::Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |sandbox| sandbox)?;
        Ok(Self { linker, ticker: Ticker::start(&engine)? })
    }
}
