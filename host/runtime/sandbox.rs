//! The state of one instance, and the caps that it runs under.

use std::sync::Arc;

use cpu_time::ThreadTime;
use tokio::sync::Semaphore;
use wasmtime::component::{Resource, ResourceTable, ResourceTableError};
use wasmtime::{Engine, ResourceLimiter, Trap, UpdateDeadline, bail};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{I32Exit, WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use super::gate::Gate;
use super::imports::Network;
use super::machine::{MODULES_A_COMPONENT, TABLE_ELEMENTS, TABLES_A_COMPONENT};
use super::{Grant, Plugin, Runtime, Store};
use crate::call::Caller;
use crate::config::Limits;
use crate::skip::Skip;
use crate::text;
use crate::workspace::{Journal, Reach, Roots};

const MOST_HANDLES: usize = 2000;
const MOST_LARGE_HANDLES: u32 = 16;
const MOST_HEADER_BYTES: usize = 32 << 10;
const MOST_PRINTED_BYTES: usize = 1 << 20;

pub struct Sandbox {
    pub(super) runtime: Arc<Runtime>,
    pub(super) plugin: Arc<Plugin>,
    pub(super) gate: Arc<Gate>,
    /// Made on first use.
    pub(super) reach: Option<Arc<Reach>>,
    pub(super) caller: Caller,
    /// Fixed by the first use, for the whole call.
    pub(super) roots: Option<Result<Arc<Roots>, String>>,
    /// Made with the first change to a file.
    pub(super) journal: Option<Journal>,
    /// What the last code search could not look at.
    pub(super) search_skipped: Vec<Skip>,
    pub(super) handles: ResourceTable,
    pub(super) request_room: Arc<Semaphore>,
    pub(super) lines_logged: u32,
    pub(super) steps_reported: u32,
    pub(super) last_step: std::time::Instant,
    pub(super) questions_asked: u32,
    large_handles: u32,
    wasi: WasiCtx,
    http: WasiHttpCtx,
    network: Network,
    printed: MemoryOutputPipe,
}

impl Sandbox {
    pub(super) fn store(
        engine: &Engine,
        runtime: Arc<Runtime>,
        plugin: Arc<Plugin>,
        gate: Arc<Gate>,
        caller: Caller,
        roots: Option<Result<Arc<Roots>, String>>,
    ) -> Store {
        let limits = runtime.config.limits;
        let printed = MemoryOutputPipe::new(MOST_PRINTED_BYTES);
        // Clocks and random numbers, but no files, sockets, variables or arguments.
        let mut wasi = WasiCtx::builder();
        wasi.stdout(printed.clone()).stderr(printed.clone());
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        let mut handles = ResourceTable::new();
        handles.set_max_capacity(MOST_HANDLES);
        let mut http = WasiHttpCtx::new();
        http.set_field_size_limit(MOST_HEADER_BYTES);
        let sandbox = Self {
            network: Network::new(gate.clone(), limits.message_mib.as_bytes()),
            http,
            gate,
            reach: None,
            journal: None,
            search_skipped: Vec::new(),
            runtime,
            plugin,
            caller,
            roots,
            handles,
            request_room: Arc::new(Semaphore::new(limits.memory_mib.as_bytes())),
            lines_logged: 0,
            questions_asked: 0,
            large_handles: 0,
            steps_reported: 0,
            last_step: std::time::Instant::now(),
            wasi: wasi.build(),
            printed,
        };

        let mut store = Store::new(engine, sandbox);
        store.limiter(|sandbox| sandbox);
        store.set_hostcall_fuel(limits.memory_mib.as_bytes());
        let cpu_deadline = ThreadTime::now().as_duration() + limits.cpu_seconds.as_seconds();
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |store| {
            if store.data().caller.cancelled.is_cancelled() {
                bail!("the call was cancelled");
            }
            if ThreadTime::now().as_duration() > cpu_deadline {
                bail!("it used more than {} s of CPU (limits.cpu_seconds)", limits.cpu_seconds);
            }
            Ok(UpdateDeadline::Continue(1))
        });
        store
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.runtime.config.limits
    }

    pub(super) fn check(&self, wanted: impl Into<Grant>) -> Result<(), String> {
        self.gate.check(wanted)
    }

    /// For a resource whose size grows with the workspace.
    pub(super) fn keep_large<T: Send + 'static>(
        &mut self,
        value: T,
    ) -> wasmtime::Result<Resource<T>> {
        self.large_handles += 1;
        if self.large_handles > MOST_LARGE_HANDLES {
            bail!("it holds more than {MOST_LARGE_HANDLES} repositories and projects open");
        }
        Ok(self.handles.push(value)?)
    }

    pub(super) fn drop_large<T: 'static>(&mut self, handle: Resource<T>) -> wasmtime::Result<()> {
        self.handles.delete(handle)?;
        self.large_handles -= 1;
        Ok(())
    }

    /// Why the instance was stopped. A panic's message is among what it printed.
    pub(super) fn explain(&self, error: &wasmtime::Error) -> String {
        let name = &self.plugin.name;
        if let Some(ResourceTableError::Full) = error.downcast_ref() {
            return format!(
                "the plugin {name} was stopped: it holds more than {MOST_HANDLES} handles"
            );
        }
        let cause = error.root_cause();
        if !error.is::<Trap>() && !error.is::<I32Exit>() {
            return format!("the plugin {name} was stopped: {cause}");
        }
        let printed = self.printed.contents();
        if printed.len() == MOST_PRINTED_BYTES {
            return format!(
                "the plugin {name} crashed after it had printed more than {} MiB",
                MOST_PRINTED_BYTES >> 20
            );
        }
        let printed = String::from_utf8_lossy(&printed);
        let lines: Vec<_> =
            printed.lines().filter(|line| !line.contains("RUST_BACKTRACE")).collect();
        let last_lines = lines[lines.len().saturating_sub(8)..].join("\n");
        format!("the plugin {name} crashed ({cause})\n{}", text::excerpt(&last_lines))
            .trim_end()
            .into()
    }
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.handles }
    }
}

impl WasiHttpView for Sandbox {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.network, table: &mut self.handles, ctx: &mut self.http }
    }
}

impl ResourceLimiter for Sandbox {
    fn memory_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let limit = self.limits().memory_mib;
        if desired > limit.as_bytes() {
            bail!("it needs more than {limit} MiB of memory (limits.memory_mib)");
        }
        Ok(true)
    }

    fn table_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if desired > TABLE_ELEMENTS {
            bail!("it needs a table of more than {TABLE_ELEMENTS} elements");
        }
        Ok(true)
    }

    fn memories(&self) -> usize {
        1
    }

    fn tables(&self) -> usize {
        TABLES_A_COMPONENT as usize
    }

    fn instances(&self) -> usize {
        MODULES_A_COMPONENT as usize
    }
}
