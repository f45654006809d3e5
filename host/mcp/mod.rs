//! The Model Context Protocol, in both of its eras. Only this module knows rmcp.
#![expect(deprecated, reason = "the protocol deprecates roots, but clients still send them")]

mod backlog;
mod client;
mod convert;
mod envelope;
mod http;
mod lines;
mod needs;
mod parked;
mod root_uri;
mod server;
mod session;
mod stdio;

pub use self::client::Client;
pub use self::convert::{content, tool};
pub use self::http::{serve_http, token};
pub use self::stdio::serve_stdio;

fn implementation() -> rmcp::model::Implementation {
    rmcp::model::Implementation::new("toolpen", env!("CARGO_PKG_VERSION"))
}
