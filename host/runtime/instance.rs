//! One instance of a plugin, and the caps that it runs under.

use cpu_time::ThreadTime;
use tokio_util::sync::CancellationToken;
use wasmtime::component::ResourceTableError;
use wasmtime::{ResourceLimiter, Trap, UpdateDeadline, bail};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{I32Exit, WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtxView, WasiHttpView};

use super::CallError;
use super::engine::{Engine, Linked, MAX_MODULES, MAX_TABLE_ELEMENTS, MAX_TABLES};
use super::exports::{Export, Guest, Size};
use super::imports::Imports;
use crate::base::limits::{Limit, Limits};
use crate::base::text;
use crate::base::wasm::Ticking;

pub const MAX_PRINTED_BYTES: usize = 1 << 20;
const PRINTED_LINES_SHOWN: usize = 8;

pub type Store = wasmtime::Store<InstanceState>;

/// All that one call holds.
pub struct Instance {
    plugin: String,
    linked: Linked,
    store: Store,
    /// What the plugin has written to stdout and stderr.
    printed: MemoryOutputPipe,
    max_result_bytes: usize,
    _ticking: Ticking,
}

/// What wasmtime keeps beside the instance.
pub struct InstanceState {
    pub imports: Imports,
    wasi: WasiCtx,
    caps: Caps,
}

struct Caps {
    memory_mib: Limit,
}

impl Instance {
    /// Must be called on the thread that will run it.
    pub(super) fn new(
        engine: &Engine,
        linked: Linked,
        plugin: &str,
        imports: Imports,
        limits: Limits,
        cancelled: CancellationToken,
    ) -> Self {
        let printed = MemoryOutputPipe::new(MAX_PRINTED_BYTES);
        // Clocks and random numbers, but no files, sockets, variables or arguments.
        let mut wasi = WasiCtx::builder();
        wasi.stdout(printed.clone()).stderr(printed.clone());
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        let caps = Caps { memory_mib: limits.memory_mib };
        let state = InstanceState { imports, wasi: wasi.build(), caps };

        let mut store = Store::new(linked.component.engine(), state);
        store.limiter(|state| &mut state.caps);
        // This caps what the plugin can make the host copy in one import.
        store.set_hostcall_fuel(limits.memory_mib.as_bytes());
        limit_cpu_time(&mut store, limits.cpu_seconds, cancelled);
        Self {
            plugin: plugin.into(),
            linked,
            store,
            printed,
            max_result_bytes: limits.result_bytes(),
            _ticking: engine.keep_ticking(),
        }
    }

    /// Calls the export. If that fails, its changes to files are rolled back.
    pub(super) async fn call_or_roll_back<E: Export>(
        &mut self,
        export: E,
    ) -> Result<E::Output, CallError> {
        let outcome = self.call(export).await;
        let Some(journal) = self.store.data_mut().imports.take_journal() else { return outcome };
        match outcome {
            Ok(output) => {
                journal.keep();
                Ok(output)
            }
            Err(error) => match journal.roll_back() {
                Ok(()) => Err(error),
                Err(cause) => Err(CallError::NotRolledBack { error: Box::new(error), cause }),
            },
        }
    }

    async fn call<E: Export>(&mut self, export: E) -> Result<E::Output, CallError> {
        let outcome = match Guest::instantiate(&self.linked, &mut self.store).await {
            Ok(guest) => export.call(&guest, &mut self.store).await,
            Err(trap) => Err(trap),
        };
        let outcome = outcome.map_err(|trap| self.explain(&trap))?;
        let size = match &outcome {
            Ok(output) => output.size(),
            Err(CallError::Plugin(words)) => words.size(),
            Err(_) => 0,
        };
        if size > self.max_result_bytes {
            return Err(CallError::ResultTooLarge { max_bytes: self.max_result_bytes });
        }
        outcome
    }

    /// Why the instance was stopped. A panic's message is among what it printed.
    fn explain(&self, trap: &wasmtime::Error) -> CallError {
        let plugin = self.plugin.clone();
        if let Some(ResourceTableError::Full) = trap.downcast_ref() {
            return CallError::TooManyHandles { plugin };
        }
        let cause = text::excerpt(&trap.root_cause().to_string()).into_owned();
        // Neither a Wasm trap nor an exit, so it was the host that stopped it.
        if !trap.is::<Trap>() && !trap.is::<I32Exit>() {
            return CallError::Stopped { plugin, cause };
        }
        let printed = self.printed.contents();
        if printed.len() == MAX_PRINTED_BYTES {
            return CallError::PrintedTooMuch { plugin };
        }
        let printed = String::from_utf8_lossy(&printed);
        // A plugin has no variables, so the advice to set that one is no use.
        let lines = printed.lines().filter(|line| !line.contains("RUST_BACKTRACE"));
        let output = match &*text::excerpt(&text::last_lines(lines, PRINTED_LINES_SHOWN)) {
            "" => String::new(),
            lines => format!("\n{lines}"),
        };
        CallError::Crashed { plugin, cause, output }
    }
}

/// Stops the guest at the first tick after its time has run out or its call has been cancelled.
fn limit_cpu_time(store: &mut Store, seconds: Limit, cancelled: CancellationToken) {
    let deadline = ThreadTime::now().as_duration() + seconds.as_seconds();
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(move |_| {
        if cancelled.is_cancelled() {
            bail!("the call was cancelled");
        }
        if ThreadTime::now().as_duration() > deadline {
            bail!("it used more than {seconds} s of CPU (limits.cpu_seconds)");
        }
        Ok(UpdateDeadline::Continue(1))
    });
}

impl WasiView for InstanceState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: self.imports.resource_table() }
    }
}

impl WasiHttpView for InstanceState {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        self.imports.http_view()
    }
}

impl ResourceLimiter for Caps {
    fn memory_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let limit = self.memory_mib;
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
        if desired > MAX_TABLE_ELEMENTS {
            bail!("it needs a table of more than {MAX_TABLE_ELEMENTS} elements");
        }
        Ok(true)
    }

    fn memories(&self) -> usize {
        1
    }

    fn tables(&self) -> usize {
        MAX_TABLES as usize
    }

    fn instances(&self) -> usize {
        MAX_MODULES as usize
    }
}
