//! The command line. Data goes to stdout, and everything else to stderr.

mod arguments;
mod call;
mod clipboard;
mod commit;
mod doctor;
mod plugin;
mod review;
mod search;
mod serve;
mod setup;
mod terminal;
mod tools;
mod trust;
mod undo;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use self::arguments::{Arguments, Command, Options, Serve};
use self::terminal::Terminal;
use crate::base::home::Home;
use crate::base::text;
use crate::config::Files;
use crate::toolbox::Toolbox;

const FAILURE: u8 = 2;

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    start_logging();
    match run_to_end(arguments) {
        Ok(code) => code,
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
    let open = || Toolbox::open(options.load_config()?, &options.plugins, options.read_only);
    let terminal = || Terminal::new(&open()?, &options.roots);
    if version {
        print_version(&options)?;
        return Ok(ExitCode::SUCCESS);
    }
    match command.unwrap_or(Command::Serve(Serve::default())) {
        Command::Serve(serve) => serve::run(&options, serve).await?,
        Command::Doctor => doctor::run(&options).await?,
        Command::Setup(setup) => setup::run(&open()?, &options, setup).await?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "toolpen", &mut script);
            terminal::print(&String::from_utf8(script)?)?;
        }
        Command::Tools { name, json } => tools::list(&open()?, name, json).await?,
        Command::Plugin(command) => plugin::run(&open()?, command).await?,
        Command::Call(call) => call::run(&terminal()?, call).await?,
        Command::Review(review) => return review::run(&terminal()?, review).await,
        Command::Commit(commit) => commit::run(&terminal()?, commit).await?,
        Command::Undo(undo) => undo::run(&terminal()?, undo)?,
        Command::Search(search) => search::search(&terminal()?, search).await?,
        Command::Index(index) => search::index(&open()?, &options, index).await?,
        Command::Trust(trust) => trust::run(&Home::find()?, trust)?,
        Command::Describe { component } => {
            let wasm = crate::base::home::read(&component)?.unwrap_or_default();
            let manifest = open()?.manifest_of("built-in", wasm).await?;
            terminal::print(&serde_json::to_string_pretty(&manifest.description)?)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn print_version(options: &Options) -> Result<()> {
    let files = Files::find(&Home::find()?, options.config.as_deref())?;
    let absent = if files.toml().exists() { "" } else { " (not there, so the defaults apply)" };
    let mut lines = format!(
        "toolpen {}\nconfig: {}{absent}",
        env!("CARGO_PKG_VERSION"),
        files.toml().display()
    );
    if files.appsettings().exists() {
        lines += &format!("\nappsettings: {}", files.appsettings().display());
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
        // Its errors hold the addresses and replies of external servers.
        .with_target("rmcp::transport::worker", LevelFilter::OFF)
        .with_target("rmcp::transport::streamable_http_client", LevelFilter::OFF)
        .with_target("toolpen", level.unwrap_or(LevelFilter::WARN));
    let lines =
        tracing_subscriber::fmt::layer().with_writer(io::stderr).without_time().with_target(false);
    tracing_subscriber::registry().with(lines).with(targets).init();
}
