//! The host's side of each imported interface: check the right, then hand over to the capability.

mod diff;
mod external;
mod git;
mod http;
mod models;
mod search;
mod settings;
mod store;
mod syntax;
mod user;
mod workspace;

pub use self::http::Network;
