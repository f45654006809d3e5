//! Spreads one call's work over the cores.

use std::io;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// More only contend for the file system.
const MAX_THREADS: usize = 8;

/// Syntax trees are read by recursion. Only the part that is used takes memory.
const STACK_BYTES: usize = 16 << 20;

const WAIT_FOR_THREADS: Duration = Duration::from_secs(30);

/// How many threads one call may keep busy.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    CORES.min(MAX_THREADS)
}

/// Starting threads takes as long as a small job, so one pool is kept for the next.
static SPARE: Mutex<Option<ThreadPool>> = Mutex::new(None);

/// Runs `work` with threads of its own for rayon, so that a file which hangs holds up no other call.
pub fn in_parallel<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    let pool = take_pool()?;
    let outcome = pool.install(work);
    *SPARE.locked() = Some(pool);
    Ok(outcome)
}

/// Where the system has no threads left, it waits for another call to finish with its own.
fn take_pool() -> io::Result<ThreadPool> {
    let deadline = Instant::now() + WAIT_FOR_THREADS;
    loop {
        if let Some(pool) = SPARE.locked().take() {
            return Ok(pool);
        }
        match ThreadPoolBuilder::new().num_threads(cores()).stack_size(STACK_BYTES).build() {
            Err(_) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(10)),
            pool => return pool.map_err(io::Error::other),
        }
    }
}

/// A panic costs one call, and not every later call that takes the same lock.
pub trait Unpoisoned<T> {
    fn locked(&self) -> MutexGuard<'_, T>;
    fn into_unlocked(self) -> T;
}

impl<T> Unpoisoned<T> for Mutex<T> {
    fn locked(&self) -> MutexGuard<'_, T> {
        self.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn into_unlocked(self) -> T {
        self.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
