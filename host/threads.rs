//! Spreads one call's work over the cores.

use std::io;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// More only contend for the file system.
const MOST_THREADS: usize = 8;

/// How many threads one call may keep busy.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    CORES.min(MOST_THREADS)
}

/// Runs `work` with threads of its own for rayon, so that a file which hangs holds up no other call.
pub fn in_parallel<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cores()).build();
    Ok(pool.map_err(io::Error::other)?.install(work))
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
