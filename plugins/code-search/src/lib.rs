//! The tools that find code by what it does, and keep the list of indexed repositories.

mod compat;
mod find;
mod indexes;
mod registry;

use serde_json::Value;
use toolpen_sdk::Effect::Reads;
use toolpen_sdk::Plugin;
use toolpen_sdk::workspace::Skipped;

toolpen_sdk::plugin!(
    Plugin::default()
        .closed_world()
        .tool("search_code", Reads, find::search_code)
        .title("Search code")
        .start_with("find code by what it does")
        .tool("find_related_code", Reads, find::find_related_code)
        .title("Similar code")
        .tool("index_codebase", Reads, indexes::index_codebase)
        .title("Rebuild index")
        .long_running()
        .tool("list_indexed_codebases", Reads, indexes::list_indexed_codebases)
        .title("Indexes")
        .tool("resolve_codebase_repository", Reads, compat::resolve_codebase_repository)
        .title("Pick index")
        .tool("get_code_search_status", Reads, indexes::get_code_search_status)
        .title("Search status")
);

/// The folder that a `repository_path` names: by default, the first root.
fn repository(path: Option<&str>) -> toolpen_sdk::Result<String> {
    let path = path.filter(|path| !path.trim().is_empty());
    toolpen_sdk::search::locate(path.unwrap_or(".")).or_else(|problem| {
        toolpen_sdk::bail!("index_codebase and the searches cannot use that folder: {problem}")
    })
}

/// Gives a result its `note`, if the engine has one or has skipped something.
fn add_note(result: &mut Value, note: Option<String>, skipped: Vec<Skipped>) {
    let lines: Vec<_> = note.into_iter().chain(toolpen_sdk::skipped::lines(skipped)).collect();
    if !lines.is_empty() {
        result["note"] = lines.join("\n").into();
    }
}
