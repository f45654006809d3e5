//! Write a toolpen plugin as typed functions.
//!
//! A tool takes one struct and returns a [`Result`]. The struct gives the schema, and its doc
//! comments the descriptions. [`plugin!`] exports the list of tools.
#![deny(missing_docs)]

mod arguments;
mod error;
pub mod git;
pub mod markdown;
pub mod models;
mod output;
pub mod page;
mod plugin;
mod settings;
pub mod skipped;
pub mod template;
pub mod tree;
pub mod workspace;

#[doc(hidden)]
#[allow(missing_docs)]
pub mod bindings {
    wit_bindgen::generate!({
           path: "../../wit",
    world: "plugin-with-details",
           pub_export_macro: true,
           default_bindings_module: "toolpen_sdk::bindings",
       });
}

pub use arguments::NoArguments;
pub use bindings::exports::toolpen::plugin::provider::{Content, Effect, Media, Output};
pub use bindings::toolpen::plugin::settings::server as server_settings;
pub use bindings::toolpen::plugin::{diff, external, file_kinds, search, store, syntax, user};
pub use error::{Error, Result};
pub use output::{IntoOutput, Json};
#[doc(hidden)]
pub use plugin::Definition;
pub use plugin::Plugin;
pub use settings::{from_value, settings};
