//! The host's side of each imported interface: check the right, then hand over to the capability.

mod diff;
mod models;
mod user;
mod workspace;
