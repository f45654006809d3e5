//! Git repositories in the workspace. Reading, staging and committing are separate rights.

pub use crate::bindings::toolpen::plugin::git::*;
pub use crate::bindings::toolpen::plugin::git_commit::{commit, set_draft};
pub use crate::bindings::toolpen::plugin::git_stage::{stage, unstage};
