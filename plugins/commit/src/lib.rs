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
        .tool("get_commit_prompt", Reads, prompt::get_commit_prompt)
        .tool("get_commit_prompt_bundle", Reads, compat::get_commit_prompt_bundle)
        .tool("generate_commit_message", Reads, generate::generate_commit_message)
        .long_running()
        .tool("set_commit_message", Adds, record::set_commit_message)
        .tool("create_commit", Adds, record::create_commit)
        .long_running()
        .prompt("commit", prompt::commit)
);
