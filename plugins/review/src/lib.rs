//! The review tools: diffs and prompts for the client's own model, and reviews by a local one.

mod compat;
mod finding;
mod history;
mod profiles;
mod prompt;
mod run;
mod scope;
mod score;
mod tools;

use toolpen_sdk::Effect::Reads;
use toolpen_sdk::Plugin;

use crate::compat::{bundles, config, prose_tools};
use crate::tools::{context, diffs, model, prompts};

const JSON: &str = "application/json";

toolpen_sdk::plugin!(
    Plugin::default()
        .closed_world()
        .tool("review_changes", Reads, model::review_changes)
        .title("Review")
        .open_world(true)
        .start_with("have a local model review a change")
        .long_running()
        .tool("explain_changes", Reads, model::explain_changes)
        .title("Explain change")
        .open_world(true)
        .long_running()
        .tool("summarize_changes", Reads, model::summarize_changes)
        .title("Sum up change")
        .open_world(true)
        .long_running()
        .tool("get_staged_diff", Reads, diffs::get_staged_diff)
        .title("Staged diff")
        .tool("get_commit_diff", Reads, diffs::get_commit_diff)
        .title("Commit diff")
        .tool("get_branch_diff", Reads, diffs::get_branch_diff)
        .title("Branch diff")
        .tool("get_review_prompt", Reads, prompts::get_review_prompt)
        .title("Review prompt")
        .tool("get_review_context", Reads, context::get_review_context)
        .title("Review context")
        .tool("get_staged_review_bundle", Reads, bundles::get_staged_review_bundle)
        .title("Staged bundle")
        .tool("get_branch_review_bundle", Reads, bundles::get_branch_review_bundle)
        .title("Branch bundle")
        .tool("get_commit_review_bundle", Reads, bundles::get_commit_review_bundle)
        .title("Commit bundle")
        .tool("score_review", Reads, prose_tools::score_review)
        .title("Score review")
        .tool("parse_findings", Reads, prose_tools::parse_findings)
        .title("Parse findings")
        .tool("list_profiles", Reads, prompts::list_profiles)
        .title("Profiles")
        .tool("get_config", Reads, config::get_config)
        .title("Review settings")
        .tool("get_repo_config", Reads, config::get_repo_config)
        .title("Base branch")
        .resource(
            "review://config",
            "extension-config",
            "The review settings",
            JSON,
            config::resource
        )
        .resource(
            "review://scores",
            "review-scores",
            "The scores of the latest reviews",
            JSON,
            history::resource
        )
        .prompt("review", prompts::review)
);
