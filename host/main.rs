//! An MCP server whose tools are sandboxed WebAssembly components.
//!
//! Each module below uses only those that follow it. docs/architecture.md is the map.

// Reads the command line, and plays the client's part at a terminal.
mod cli;

// Speaks the protocol, over stdio and HTTP.
mod mcp;

// Knows which plugins are loaded and what they offer, and follows each call to its end.
mod toolbox;

// Runs a plugin's code, and lends it the capabilities that its rights allow.
mod runtime;

// Reads the user's settings.
mod config;

// Does the work: files, git, code, search, models, external servers and stored data.
mod capabilities;

// Helps all of the above, and knows nothing of them.
mod base;

/// Compiling, walking and diffing all make many small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
