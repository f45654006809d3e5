//! The command line. Data goes to stdout, and everything else to stderr.

mod arguments;
mod call;
mod clipboard;
mod commit;
mod review;
mod search;
mod terminal;
mod tools;
mod trust;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use self::arguments::{Arguments, Command, Options};
use self::terminal::Terminal;
use crate::config::{Config, Files};
use crate::home::Home;
use crate::toolbox::Toolbox;
use crate::workspace::Boundary;
use crate::{mcp, text};

const FAILURE: u8 = 2;

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    start_logging();
    match run_to_end(arguments) {
        Ok(code) => code,
        // The reader has all that it wants, as with `| head`.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("Error: {}", text::printable(&format!("{error:#}")));
            ExitCode::from(FAILURE)
        }
    }
}

fn run_to_end(arguments: Arguments) -> Result<ExitCode> {
    // One thread carries the messages; each call has another. `limits.calls` caps those.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(1 << 16)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(run(arguments));
    // A call that is stuck in a file system must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

async fn run(Arguments { command, options, version }: Arguments) -> Result<ExitCode> {
    if version {
        return print_version(&options).map(|()| ExitCode::SUCCESS);
    }
    let config = Config::load(options.config.as_deref())?;
    let toolbox = Toolbox::load(config, &options.plugins, options.read_only).await?;
    let terminal = || Terminal::new(&toolbox, &options.roots);
    let outcome = match command.unwrap_or(Command::Serve) {
        Command::Serve => {
            let boundary = Boundary::new(&options.roots)?;
            if io::stdin().is_terminal() {
                eprintln!(
                    "toolpen is waiting for an MCP client on stdin. To try it by hand, run `toolpen tools`."
                );
            }
            mcp::serve_stdio(toolbox, boundary).await
        }
        Command::Tools { json } => tools::list(&toolbox, json),
        Command::Call(call) => call::run(&terminal()?, call).await,
        Command::Review(review) => return review::run(&terminal()?, review).await,
        Command::Commit(commit) => commit::run(&terminal()?, commit).await,
        Command::Search(search) => search::search(&terminal()?, search).await,
        Command::Index(index) => search::index(&toolbox, &options, index).await,
        Command::Trust(trust) => trust::run(&toolbox.config.home, trust),
        Command::Describe { component } => terminal::print(&serde_json::to_string_pretty(
            &toolbox.describe_file(&component).await?,
        )?),
    };
    outcome.map(|()| ExitCode::SUCCESS)
}

fn print_version(options: &Options) -> Result<()> {
    let files = Files::find(&Home::find()?, options.config.as_deref())?;
    let absent = if files.toml.exists() { "" } else { " (not there, so the defaults apply)" };
    let mut lines =
        format!("toolpen {}\nconfig: {}{absent}", env!("CARGO_PKG_VERSION"), files.toml.display());
    if let Some(appsettings) = files.appsettings.iter().find(|path| path.exists()) {
        lines += &format!("\nappsettings: {}", appsettings.display());
    }
    terminal::print(&lines)
}

fn start_logging() {
    use tracing_subscriber::filter::{LevelFilter, Targets};
    use tracing_subscriber::prelude::*;

    let level = std::env::var("TOOLPEN_LOG").ok().and_then(|level| level.parse().ok());
    // At finer levels the libraries log whole messages, and so the content of files.
    let targets = Targets::new()
        .with_default(LevelFilter::ERROR)
        .with_target("toolpen", level.unwrap_or(LevelFilter::WARN));
    let lines =
        tracing_subscriber::fmt::layer().with_writer(io::stderr).without_time().with_target(false);
    tracing_subscriber::registry().with(lines).with(targets).init();
}
