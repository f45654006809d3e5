//! The command line as plain data.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

/// An MCP server whose tools run in a sandbox. With no command, it serves on stdio.
#[derive(Parser)]
#[command(name = "toolpen")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,

    #[command(flatten)]
    pub options: Options,

    /// Print the version and where the config is read from
    #[arg(short = 'V', short_alias = 'v', long)]
    pub version: bool,
}

#[derive(Args)]
pub struct Options {
    /// A folder that tools may reach; repeat it for several
    #[arg(long = "root", value_name = "DIR", global = true)]
    pub roots: Vec<PathBuf>,

    /// Hide the tools that write, and refuse every write
    #[arg(long, global = true)]
    pub read_only: bool,

    /// Load only these plugins
    #[arg(long, value_name = "A,B", value_delimiter = ',', global = true)]
    pub plugins: Vec<String>,

    /// Read this config.toml or appsettings.json in place of the usual one
    #[arg(long, value_name = "FILE", global = true)]
    pub config: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve MCP on stdin and stdout
    Serve,
    /// List the tools
    Tools {
        /// Print them as an MCP client gets them, with their schemas
        #[arg(long)]
        json: bool,
    },
    /// Call one tool. Without --root, the root is the enclosing work tree, else this folder
    Call(Call),
    /// Print what a component offers, as host/builtin stores it
    #[command(hide = true)]
    Describe { component: PathBuf },
}

#[derive(Args)]
pub struct Call {
    pub tool: String,

    /// An argument. The value is read as JSON unless the tool takes text there
    #[arg(value_name = "KEY=VALUE")]
    pub pairs: Vec<String>,

    /// The arguments as one JSON object; pairs override it
    #[arg(long, value_name = "JSON")]
    pub args: Option<String>,
}
