//! What a person runs at a terminal.

mod call;
#[cfg(unix)]
mod consent;
mod review;
mod setup;
#[cfg(unix)]
mod undo;
