//! The tools with which an agent sees its changes and the history, and stages files.

mod blame;
mod diff;
mod log;
mod stage;
mod status;

use toolpen_sdk::Effect::{Destroys, Reads};
use toolpen_sdk::Plugin;

toolpen_sdk::plugin!(
    Plugin::default()
        .closed_world()
        .tool("git_status", Reads, status::git_status)
        .title("Git status")
        .start_with("see the branch and what has changed; git_diff shows how")
        .tool("git_diff", Reads, diff::git_diff)
        .title("Git diff")
        .for_agents()
        .tool("git_log", Reads, log::git_log)
        .title("Git log")
        .for_agents()
        .tool("git_blame", Reads, blame::git_blame)
        .title("Git blame")
        // It replaces what was staged for a path before.
        .tool("git_stage", Destroys, stage::git_stage)
        .title("Stage files")
        .idempotent(true)
        .start_with("stage files for create_commit")
);

/// Models often send an empty text for an argument that they mean to leave out.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}
