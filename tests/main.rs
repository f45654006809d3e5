//! Drives the real binary, with its real components, from outside.
#![expect(clippy::disallowed_methods, reason = "tests set up files and start the binary")]

mod batch;
mod boundary;
mod cli;
mod config;
mod edit;
mod files;
mod listing;
mod models;
#[cfg(unix)]
mod path_property;
mod protocol;
mod roots;
mod sandbox;
mod support;
