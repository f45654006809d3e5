//! The Rust side of wit/, generated.
//!
//! The world is the one with every export. Each export is looked up by itself, so a plugin may lack
//! the optional one.

use super::imports::Failure;
use crate::capabilities::{git, models, workspace};

wasmtime::component::bindgen!({
    path: "wit",
    world: "plugin-with-details",
    // An import is `async` if it may wait, and `trappable` if it may stop the plugin or fail with one
    // of the errors below.
    imports: {
        "toolpen:plugin/user": async | trappable,
        "toolpen:plugin/diff": trappable,
        "toolpen:plugin/workspace": async | trappable,
        "toolpen:plugin/workspace-write": async | trappable,
        "toolpen:plugin/git": async | trappable,
        "toolpen:plugin/git-commit": async | trappable,
        "toolpen:plugin/git-stage": async | trappable,
        "toolpen:plugin/syntax": async | trappable,
        "toolpen:plugin/models": async | trappable,
        "toolpen:plugin/search": async,
        "toolpen:plugin/external": async | trappable,
    },
    exports: { default: async },
    with: {
        "toolpen:plugin/git.diff-options": crate::capabilities::git::DiffOptions,
        "toolpen:plugin/git.repository": crate::capabilities::git::Repository,
        "toolpen:plugin/models.batch": super::imports::Batch,
        "toolpen:plugin/models.chat-options": super::imports::ChatOptions,
        "toolpen:plugin/syntax.project": crate::capabilities::code::Project,
        "toolpen:plugin/workspace.grep-options": super::imports::GrepOptions,
    },
    trappable_error_type: {
        "toolpen:plugin/workspace.error" => WorkspaceFailure,
        "toolpen:plugin/git.error" => GitFailure,
        "toolpen:plugin/models.error" => ModelsFailure,
    },
    additional_derives: [serde::Serialize, serde::Deserialize],
});

pub use exports::toolpen::plugin::{provider, tool_details};
pub use toolpen::plugin as imports;

pub type WorkspaceFailure = Failure<workspace::Error>;
pub type GitFailure = Failure<git::Error>;
pub type ModelsFailure = Failure<models::Error>;
