//! The command line as plain data.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use serde::Deserialize;

use crate::config::{Config, ToolSelection};
use crate::runtime::Right;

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

    /// The tools to offer clients: all, agent, names, +name to add one and -name to drop one
    #[arg(long, value_name = "A,B", allow_hyphen_values = true, global = true)]
    pub tools: Vec<String>,

    /// Turn a tool call that is still running after this long into a job
    #[arg(long, value_name = "SECONDS", global = true)]
    pub detach_after: Option<std::num::NonZeroU32>,

    /// Read this config.toml or appsettings.json in place of the usual one
    #[arg(long, value_name = "FILE", global = true)]
    pub config: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve MCP on stdin and stdout, or over HTTP
    Serve(Serve),
    /// List the tools, or show one with its parameters
    Tools {
        name: Option<String>,
        /// Print them as an MCP client gets them, with their schemas
        #[arg(long)]
        json: bool,
    },
    /// Call one tool. Without --root, the root is the enclosing work tree, else this folder
    Call(Call),
    /// Review a change with a local model: by default, what is staged
    #[command(
        after_help = "Exit codes: 0 success, 1 findings at or above --fail-on, 2 an error or an incomplete review"
    )]
    Review(Review),
    /// Have a local model write the message for what is staged, and commit
    Commit(Commit),
    /// Take back the newest call that changed files here, or list those that can be
    Undo(Undo),
    /// Find code by what it does
    Search(Search),
    /// Index a folder for search anew. Searching does it on demand, so this is mainly for --share
    Index(Index),
    /// Let commits made by toolpen run this repository's hooks
    Trust(Trust),
    /// Write, install and manage plugins
    #[command(subcommand)]
    Plugin(PluginCommand),
    /// Print the config or command that adds toolpen to a client
    Setup(Setup),
    /// Check the config, roots, model servers, plugins and search
    Doctor,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print what a component offers, as host/builtin stores it
    #[command(hide = true)]
    Describe { component: PathBuf },
}

#[derive(Subcommand)]
pub enum PluginCommand {
    /// Write a small, working plugin into ./NAME
    New {
        name: String,
        #[arg(long, value_enum, default_value = "rust")]
        lang: Language,
    },
    /// Show what a component offers and asks for, and copy it into the plugins folder
    Install(Install),
    /// Show each plugin with its rights, its digest and why it did not load
    List,
    /// Give rights to a plugin, for as long as its bytes stay the same
    #[command(
        after_help = "Rights: read[=GLOB] write[=GLOB] git stage commit models search external http=HOST[:PORT] settings=PLUGIN\n\
        Example: toolpen plugin allow notes 'read=docs/**' http=example.com"
    )]
    Allow {
        name: String,
        #[arg(required = true)]
        rights: Vec<Right>,
        /// Take these rights back
        #[arg(long)]
        revoke: bool,
    },
    /// Delete a plugin with its rights and its data
    Remove { name: String },
}

#[derive(Args, Default)]
pub struct Serve {
    /// Serve Streamable HTTP on 127.0.0.1, in place of stdio
    #[arg(long)]
    pub http: bool,

    /// 0 picks a free one [default: the `http.port` setting, else 19840]
    #[arg(long, requires = "http")]
    pub port: Option<u16>,

    /// Ask for no token, so that any program on this machine can use the tools
    #[arg(long, requires = "http")]
    pub no_auth: bool,

    /// If an earlier toolpen of yours has the port, stop it
    #[arg(long, requires = "http")]
    pub take_over: bool,
}

#[derive(Args)]
pub struct Setup {
    /// Leave it out to list the clients
    #[arg(value_enum, ignore_case = true)]
    pub client: Option<Client>,

    /// Have Codex or Gemini run the tools that write without asking, as an unattended run needs
    #[arg(long)]
    pub approve: bool,

    /// Connect to `toolpen serve --http`, with its token
    #[arg(long)]
    pub http: bool,

    #[arg(long, requires = "http")]
    pub port: Option<u16>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    #[value(alias = "vs-code")]
    Vscode,
    Cursor,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
    Opencode,
    Zed,
}

#[derive(Args)]
pub struct Install {
    #[arg(value_name = "FILE|URL")]
    pub source: String,

    /// Refuse it unless it has this digest
    #[arg(long, value_name = "HEX")]
    pub sha256: Option<String>,

    /// [default: the file's name]
    #[arg(long)]
    pub name: Option<String>,

    /// Install without asking
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
    Python,
    Js,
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

#[derive(Args)]
pub struct Review {
    #[command(flatten)]
    pub scope: Scope,

    /// The model [default: the `model` setting, else the only local one]
    #[arg(long, short)]
    pub model: Option<String>,

    /// What to concentrate on, such as security or performance
    #[arg(long, short)]
    pub profile: Option<String>,

    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,

    /// Exit with 1 if a finding is this severe, or worse
    #[arg(long, value_enum, value_name = "SEVERITY", ignore_case = true)]
    pub fail_on: Option<Severity>,

    #[command(flatten)]
    pub prompt: PromptOnly,
}

#[derive(Args)]
#[group(multiple = false)]
pub struct Scope {
    /// Review what is staged
    #[arg(long)]
    pub staged: bool,

    /// Review what is not staged, untracked files included
    #[arg(long)]
    pub unstaged: bool,

    /// Review one commit
    #[arg(long, value_name = "REV")]
    pub commit: Option<String>,

    /// Review what HEAD changed since it left REV
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,

    /// Review these files or folders whole
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Commit {
    /// The model [default: the `model` setting, else the only local one]
    #[arg(long, short)]
    pub model: Option<String>,

    /// Commit without asking
    #[arg(long, short)]
    pub yes: bool,

    #[command(flatten)]
    pub prompt: PromptOnly,
}

#[derive(Args)]
pub struct PromptOnly {
    /// Print the whole prompt, and call no model
    #[arg(long)]
    pub print_prompt: bool,

    /// Copy the whole prompt to the clipboard, and call no model
    #[arg(long)]
    pub copy: bool,
}

#[derive(Args)]
pub struct Search {
    #[arg(required = true)]
    pub query: Vec<String>,

    /// How many hits to show, up to 20
    #[arg(long, short = 'n', value_name = "COUNT", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=20))]
    pub top: u32,

    /// Print the result of search_code as it is
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Index {
    /// [default: the enclosing work tree, else this folder]
    pub path: Option<PathBuf>,

    /// Let every client search this folder, even from other roots
    #[arg(long)]
    pub share: bool,

    /// Take --share back, and index nothing
    #[arg(long, conflicts_with = "share")]
    pub unshare: bool,
}

#[derive(Args)]
pub struct Undo {
    /// The call's id, from --list [default: the newest]
    #[arg(conflicts_with = "list")]
    pub id: Option<String>,

    /// List the calls, the newest first, and undo nothing
    #[arg(long)]
    pub list: bool,

    /// Print what that file held before the call, and undo nothing
    #[arg(long, value_name = "FILE", conflicts_with = "list")]
    pub print: Option<PathBuf>,

    /// Undo without asking
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Args)]
pub struct Trust {
    #[arg(default_value = ".")]
    pub path: PathBuf,

    /// Take the trust back
    #[arg(long)]
    pub revoke: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
}

/// The worst comes first.
#[derive(Clone, Copy, Deserialize, PartialEq, PartialOrd, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Critical,
    High,
    Medium,
    Low,
    Info,
}

impl PromptOnly {
    pub fn is_wanted(&self) -> bool {
        self.print_prompt || self.copy
    }
}

impl std::fmt::Display for Severity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.to_possible_value().expect("no severity is hidden").get_name())
    }
}

impl Options {
    /// The user's settings, with these flags on top.
    pub fn load_config(&self) -> anyhow::Result<Config> {
        let mut config = Config::load(self.config.as_deref())?;
        config.tools.apply(ToolSelection::parse(&self.tools));
        Ok(config)
    }
}
