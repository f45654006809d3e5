//! The WebAssembly engine, with its pool of instances and the host's imports.

use anyhow::{Context, Result, anyhow, bail, ensure};
use wasmtime::component::{Component, InstancePre, Linker};
use wasmtime::{Enabled, InstanceAllocationStrategy, OptLevel, PoolingAllocationConfig};

use super::bindings::{provider, tool_details};
use super::instance::InstanceState;
use super::{Plugin, imports};
use crate::base::home::Home;
use crate::base::limits::Limits;
use crate::base::threads::in_parallel;
use crate::base::wasm::{Ticker, Ticking, code_cache};

/// What one component may hold. Toolchains for dynamic languages link a few dozen modules.
pub const MAX_MODULES: u32 = 64;
pub const MAX_TABLES: u32 = 4;
pub const MAX_TABLE_ELEMENTS: usize = 100_000;

/// This much of a finished instance's memory is wiped in place, which beats unmapping it.
const KEEP_RESIDENT: usize = 2 << 20;

/// Where address space is scarce, an instance reserves this much more than it uses.
const ROOM_TO_GROW: u64 = 32 << 20;

pub struct Engine {
    linker: Linker<InstanceState>,
    ticker: Ticker,
}

/// A component that is compiled, and whose imports and exports have been found.
#[derive(Clone)]
pub struct Linked {
    pub component: InstancePre<InstanceState>,
    pub provider: provider::GuestIndices,
    pub tool_details: Option<tool_details::GuestIndices>,
}

impl Engine {
    pub fn new(limits: &Limits) -> Result<Self> {
        let mut config = wasmtime::Config::new();
        // Nothing shows a guest's stack, and without the maps for that, code is half the size.
        config.epoch_interruption(true).wasm_backtrace_max_frames(None).generate_address_map(false);
        // A plugin comes optimised already. A second pass would only delay its first call.
        config.cranelift_opt_level(OptLevel::None);
        let pooling = InstanceAllocationStrategy::Pooling(pool(limits.calls.get()));
        // The pool reserves address space up front, which `ulimit -v` and small kernels refuse.
        let engine = wasmtime::Engine::new(config.clone().allocation_strategy(pooling))
            .or_else(|_| {
                config.memory_reservation(0).memory_reservation_for_growth(ROOM_TO_GROW);
                wasmtime::Engine::new(config.memory_guard_size(64 << 10))
            })
            .map_err(|error| anyhow!(error))
            .context("the WebAssembly engine cannot start")?;

        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
        imports::add_to_linker(&mut linker)?;
        Ok(Self { linker, ticker: Ticker::start(&engine)? })
    }

    /// Compiles the plugin, unless its code is in the cache.
    pub fn link(&self, plugin: &Plugin, home: &Home) -> Result<Linked> {
        let engine = self.linker.engine();
        let component =
            code_cache::load(engine, home, &plugin.code_name(), || compile(engine, plugin))?;
        check_version(&component)?;
        let link = || {
            let component = self.linker.instantiate_pre(&component)?;
            let provider = provider::GuestIndices::new(&component)?;
            let tool_details = tool_details::GuestIndices::new(&component).ok();
            wasmtime::Result::Ok(Linked { component, provider, tool_details })
        };
        link()
            .map_err(|error: wasmtime::Error| anyhow!(error))
            .context("it needs an interface that this toolpen lacks, or another version of one")
    }

    /// Interrupts running guests at intervals, until the result drops.
    pub fn keep_ticking(&self) -> Ticking {
        self.ticker.run()
    }
}

fn compile(engine: &wasmtime::Engine, plugin: &Plugin) -> Result<Component> {
    let wasm = plugin.wasm()?;
    // Wasmtime's own words for the usual mistakes are hard to read.
    ensure!(wasm.starts_with(b"\0asm"), "it is not a WebAssembly file");
    ensure!(
        wasm.get(4..8) != Some(&[1, 0, 0, 0]),
        "it is a core module, not a component: build it for wasm32-wasip2"
    );
    // On threads of its own, so that a large component holds up no other.
    in_parallel(|| Component::from_binary(engine, &wasm))?.map_err(anyhow::Error::from).context(
        "it does not compile: it is damaged, is only partly copied, or uses Wasm exceptions, threads or GC",
    )
}

fn check_version(component: &Component) -> Result<()> {
    const EXPORT: &str = "toolpen:plugin/provider@";
    let engine = component.engine();
    let shape = component.component_type();
    match shape.exports(engine).find_map(|(name, _)| name.strip_prefix(EXPORT)) {
        Some(version) if version.starts_with("1.") => Ok(()),
        Some(version) => {
            bail!("it was built for toolpen:plugin {version}, and this toolpen runs 1.x")
        }
        None => bail!("it is not a toolpen plugin: it does not export toolpen:plugin/provider"),
    }
}

fn pool(calls: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(calls)
        .total_stacks(calls)
        .total_memories(calls)
        .total_tables(calls.saturating_mul(MAX_TABLES))
        .total_core_instances(calls.saturating_mul(MAX_MODULES))
        .max_memories_per_component(1)
        .max_tables_per_component(MAX_TABLES)
        .max_tables_per_module(MAX_TABLES)
        .max_core_instances_per_component(MAX_MODULES)
        .table_elements(MAX_TABLE_ELEMENTS)
        .max_unused_warm_slots(8)
        .linear_memory_keep_resident(KEEP_RESIDENT)
        .table_keep_resident(KEEP_RESIDENT)
        .pagemap_scan(Enabled::Auto);
    pool
}
