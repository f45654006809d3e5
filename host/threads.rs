//! Spreads one call's work over the cores.

use std::io;

/// More only contend for the file system.
const MOST_THREADS: usize = 8;

/// Runs `work` with threads of its own for rayon, so that a file which hangs holds up no other call.
pub fn in_parallel<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    static CORES: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(CORES.min(MOST_THREADS)).build();
    Ok(pool.map_err(io::Error::other)?.install(work))
}
