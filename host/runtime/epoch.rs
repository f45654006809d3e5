//! Interrupts running guests at intervals, so that their limits can be checked.

use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(50);

pub struct Ticker {
    /// Each running call holds a clone.
    running: Arc<()>,
    thread: Thread,
}

impl Ticker {
    pub fn start(engine: &Engine) -> std::io::Result<Self> {
        let running = Arc::new(());
        let (engine, calls) = (engine.weak(), Arc::downgrade(&running));
        let tick = move || {
            while let Some(engine) = engine.upgrade() {
                engine.increment_epoch();
                if calls.strong_count() <= 1 {
                    thread::park();
                }
                thread::sleep(TICK);
            }
        };
        let thread = thread::Builder::new().name("epoch".into()).spawn(tick)?.thread().clone();
        Ok(Self { running, thread })
    }

    /// Ticks until the returned value drops. An idle server does not wake up.
    pub fn run(&self) -> impl Drop + use<> {
        let running = self.running.clone();
        self.thread.unpark();
        running
    }
}
