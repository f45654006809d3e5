//! The tools that write commit messages and commit.

mod compat;
mod generate;
mod message;
mod prompt;
mod record;

use toolpen_sdk::Effect::{Adds, Reads};
use toolpen_sdk::Plugin;

toolpen_sdk::plugin!(
    Plugin::default()
        .closed_world()
        .tool("get_commit_prompt", Reads, prompt::get_commit_prompt)
        .title("Commit prompt")
        .tool("get_commit_prompt_bundle", Reads, compat::get_commit_prompt_bundle)
        .title("Prompt bundle")
        .tool("generate_commit_message", Reads, generate::generate_commit_message)
        .title("Write message")
        .open_world(true)
        .long_running()
        .tool("set_commit_message", Adds, record::set_commit_message)
        .title("Draft message")
        .idempotent(true)
        .tool("create_commit", Adds, record::create_commit)
        .title("Commit")
        .idempotent(false)
        .for_agents()
        .long_running()
        .prompt("commit", prompt::commit)
);
