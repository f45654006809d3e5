//! The tools that find the code around a file or a change.

mod compat;
mod context_lines;
mod imports;
mod outline;
mod search;

use toolpen_sdk::Effect::Reads;
use toolpen_sdk::Plugin;

toolpen_sdk::plugin!(
    Plugin::default()
        .closed_world()
        .tool("search_text", Reads, search::search_text)
        .title("Search text")
        .start_with("find exact text")
        .tool("get_file_outline", Reads, outline::get_file_outline)
        .title("Outline")
        .for_agents()
        .tool("resolve_imports", Reads, imports::resolve_imports)
        .title("Imports")
        .tool("get_impacted_files", Reads, imports::get_impacted_files)
        .title("Importers")
        .for_agents()
        .tool("find_related_tests", Reads, imports::find_related_tests)
        .title("Related tests")
        .for_agents()
        .tool("get_workspace_repos", Reads, compat::get_workspace_repos)
        .title("Roots")
);
