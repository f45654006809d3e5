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

/// The ticker runs until this drops.
pub struct Ticking {
    _running: Arc<()>,
}

impl Ticker {
    pub fn start(engine: &Engine) -> std::io::Result<Self> {
        let running = Arc::new(());
        let engine = engine.weak();
        let calls = Arc::downgrade(&running);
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

    /// An idle server does not wake up.
    pub fn run(&self) -> Ticking {
        let running = self.running.clone();
        self.thread.unpark();
        Ticking { _running: running }
    }
}
