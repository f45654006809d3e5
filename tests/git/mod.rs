//! Diffs and commits, checked against git itself.

mod agreement;
mod commit;
#[cfg(unix)]
mod property;
mod shapes;
#[cfg(unix)]
mod traps;
