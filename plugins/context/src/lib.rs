//! The tools that find the code around a file or a change.

mod compat;
mod imports;
mod outline;
mod search;

use toolpen_sdk::Effect::Reads;
use toolpen_sdk::Plugin;

toolpen_sdk::plugin!(
    Plugin::default()
        .tool("search_text", Reads, search::search_text)
        .tool("get_file_outline", Reads, outline::get_file_outline)
        .tool("resolve_imports", Reads, imports::resolve_imports)
        .tool("get_impacted_files", Reads, imports::get_impacted_files)
        .tool("find_related_tests", Reads, imports::find_related_tests)
        .tool("get_workspace_repos", Reads, compat::get_workspace_repos)
);
