//! An MCP server whose tools are sandboxed WebAssembly components. docs/architecture.md is the map.

mod call;
mod cli;
mod config;
mod diff;
mod external;
mod file_kind;
mod git;
mod home;
mod links;
mod marks;
mod mcp;
mod models;
mod net;
mod program;
mod quota;
mod repo;
mod runtime;
mod scheduler;
mod search;
mod skip;
mod store;
mod syntax;
mod system_limits;
mod text;
mod threads;
mod toolbox;
mod wit;
mod workspace;

/// Compiling, walking and diffing all make many small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
