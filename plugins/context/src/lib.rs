//! The tools that find the code around a file or a change.

mod compat;
mod context_lines;
mod imports;
mod map;
mod outline;
mod references;
mod rename;
mod scope;
mod search;
mod symbols;

use toolpen_sdk::Effect::{Destroys, Reads};
use toolpen_sdk::Plugin;

toolpen_sdk::plugin!(
    Plugin::default()
        .closed_world()
        .tool("search_text", Reads, search::search_text)
        .title("Search text")
        .start_with("find exact text")
        .tool("find_symbol", Reads, symbols::find_symbol)
        .title("Find definition")
        .start_with("find a definition; find_references finds its callers")
        .tool("find_references", Reads, references::find_references)
        .title("Find references")
        .for_agents()
        .tool("get_repo_map", Reads, map::get_repo_map)
        .title("Repository map")
        .for_agents()
        .tool("rename_symbol", Destroys, rename::rename_symbol)
        .title("Rename")
        .idempotent(true)
        .for_agents()
        .tool("get_file_outline", Reads, outline::get_file_outline)
        .title("Outline")
        .for_agents()
        .tool("resolve_imports", Reads, imports::resolve_imports)
        .title("Imports")
        .tool("get_impacted_files", Reads, imports::get_impacted_files)
        .title("Importers")
        .tool("find_related_tests", Reads, imports::find_related_tests)
        .title("Related tests")
        .for_agents()
        .tool("get_workspace_repos", Reads, compat::get_workspace_repos)
        .title("Roots")
);
