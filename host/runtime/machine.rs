//! The WebAssembly engine, with its pool of instances and the host's imports.

use anyhow::{Context, Result, anyhow};
use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Enabled, Engine, InstanceAllocationStrategy, OptLevel, PoolingAllocationConfig};

use super::epoch::Ticker;
use super::sandbox::Sandbox;
use crate::config::Limits;
use crate::wit;

/// What one component may hold. Toolchains for dynamic languages link a few dozen modules.
pub const MODULES_A_COMPONENT: u32 = 64;
pub const TABLES_A_COMPONENT: u32 = 4;
pub const TABLE_ELEMENTS: usize = 100_000;

/// This much of a finished instance's memory is wiped in place, which beats unmapping it.
const KEEP_RESIDENT: usize = 2 << 20;

/// Where address space is scarce, an instance reserves this much more than it uses.
const ROOM_TO_GROW: u64 = 32 << 20;

pub struct Machine {
    pub linker: Linker<Sandbox>,
    pub ticker: Ticker,
}

impl Machine {
    pub fn new(limits: &Limits) -> Result<Self> {
        let mut config = wasmtime::Config::new();
        // Nothing shows a guest's stack, and without the maps for that, code is half the size.
        config.epoch_interruption(true).wasm_backtrace_max_frames(None).generate_address_map(false);
        // A plugin comes optimised already. A second pass would only delay its first call.
        config.cranelift_opt_level(OptLevel::None);
        let pooling = InstanceAllocationStrategy::Pooling(pool(limits.calls.get()));
        // The pool reserves address space up front, which `ulimit -v` and small kernels refuse.
        let engine = Engine::new(config.clone().allocation_strategy(pooling))
            .or_else(|_| {
                config.memory_reservation(0).memory_reservation_for_growth(ROOM_TO_GROW);
                Engine::new(config.memory_guard_size(64 << 10))
            })
            .map_err(|error| anyhow!(error))
            .context("the WebAssembly engine cannot start")?;

        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
        wit::Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |sandbox| sandbox)?;
        Ok(Self { linker, ticker: Ticker::start(&engine)? })
    }
}

fn pool(calls: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(calls)
        .total_stacks(calls)
        .total_memories(calls)
        .total_tables(calls.saturating_mul(TABLES_A_COMPONENT))
        .total_core_instances(calls.saturating_mul(MODULES_A_COMPONENT))
        .max_memories_per_component(1)
        .max_tables_per_component(TABLES_A_COMPONENT)
        .max_tables_per_module(TABLES_A_COMPONENT)
        .max_core_instances_per_component(MODULES_A_COMPONENT)
        .table_elements(TABLE_ELEMENTS)
        .max_unused_warm_slots(8)
        .linear_memory_keep_resident(KEEP_RESIDENT)
        .table_keep_resident(KEEP_RESIDENT)
        .pagemap_scan(Enabled::Auto);
    pool
}
