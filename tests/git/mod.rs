//! Diffs and commits, checked against git itself.

mod agreement;
mod commit;
#[cfg(unix)]
mod property;
mod reftable;
mod settings;
mod shapes;
mod stage;
mod tools;
#[cfg(unix)]
mod tools_property;
#[cfg(unix)]
mod traps;
