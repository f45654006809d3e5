//! The Model Context Protocol, as a server.
//!
//! It has two eras. A *legacy* client (up to 2025-11-25) shakes hands, keeps a session, and can be
//! sent requests. A *modern* one (from 2026-07-28) does none of that: it is told that input is
//! required, and repeats its own request with that input.
#![expect(deprecated, reason = "the protocol deprecates roots, but clients still send them")]

mod client_requests;
mod client_roots;
mod convert;
mod http;
mod instructions;
mod quirks;
mod root_uri;
mod server;
mod session;
mod stdio;
mod suspended;

pub use self::convert::{content, tool};
pub use self::http::{serve_http, token};
pub use self::stdio::serve_stdio;
