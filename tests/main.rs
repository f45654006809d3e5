//! Drives the real binary, with its real components, from outside.
#![expect(clippy::disallowed_methods, reason = "tests set up files and start the binary")]
#![cfg_attr(not(unix), expect(unused_imports, reason = "some tests need links or a shell"))]

mod commands;
mod files;
mod git;
mod graph;
mod models;
mod plugins;
mod project;
mod review;
mod safety;
mod search;
mod server;
mod support;
