//! The one door for programs. Whatever toolpen or a library starts is found here, and never in a
//! folder that nobody trusts.
#![expect(clippy::disallowed_methods, reason = "this module owns the starting of programs")]

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::task::JoinHandle;

use crate::{file_kind, links};

const LAST_WORDS_BYTES: usize = 600;

/// A program that lies outside the untrusted folders.
pub struct Program {
    pub path: PathBuf,
    /// `PATH` without those folders, for whatever the program starts in turn.
    pub search_path: OsString,
    untrusted: Vec<PathBuf>,
}

impl Program {
    /// `name` is an absolute path, or a name on `PATH`.
    pub fn find(name: impl AsRef<OsStr>, untrusted: &[PathBuf]) -> Result<Self> {
        let name = name.as_ref();
        let whole_path = std::env::var_os("PATH").unwrap_or_default();
        // A relative entry follows the working directory into a workspace.
        let trusted_folders = std::env::split_paths(&whole_path)
            .filter(|folder| folder.is_absolute() && !leads_into(folder, untrusted));
        let search_path = std::env::join_paths(trusted_folders)?;
        let look_up = |folders| which::which_in(name, Some(folders), "/").ok();
        // The second look-up only finds what to name in the refusal.
        let found = look_up(&search_path).or_else(|| look_up(&whole_path));
        let Some(path) = found.filter(|path| path.is_absolute()) else {
            bail!("{} was not found", name.display());
        };
        check_outside(&path, untrusted)?;
        Ok(Self { path, search_path, untrusted: untrusted.to_vec() })
    }

    /// It starts in its own folder, because many programs load code from where they start.
    /// A script among the arguments is a program too.
    pub fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Result<Command> {
        for path in arguments.iter().map(Path::new).filter(|path| is_script(path)) {
            check_outside(path, &self.untrusted)?;
        }
        let mut command = Command::new(&self.path);
        command.args(arguments).env("PATH", &self.search_path);
        command.current_dir(self.path.parent().unwrap_or(&self.path));
        Ok(command)
    }
}

fn check_outside(path: &Path, untrusted: &[PathBuf]) -> Result<()> {
    ensure!(
        !leads_into(path, untrusted),
        "{} lies in the workspace, so it is not run",
        path.display()
    );
    Ok(())
}

/// A link on the way counts too: a virtual environment's `python` is a link out of it.
fn leads_into(path: &Path, untrusted: &[PathBuf]) -> bool {
    let stops = links::follow(Path::new(""), path);
    stops.iter().any(|stop| untrusted.iter().any(|folder| stop.starts_with(folder)))
}

fn is_script(path: &Path) -> bool {
    let is_code = |metadata: std::fs::Metadata| {
        let has_source_name = path.file_name().is_some_and(file_kind::is_source);
        metadata.is_file() && (has_source_name || gix::fs::is_executable(&metadata))
    };
    path.is_absolute() && path.metadata().is_ok_and(is_code)
}

/// A long-lived program. Dropping it ends the program, and on Unix so does the death of toolpen.
pub struct Child {
    _process: tokio::process::Child,
    #[cfg(unix)]
    _watchdog: tokio::process::Child,
    last_words: JoinHandle<Vec<u8>>,
}

impl Child {
    pub fn start(command: Command) -> Result<(Self, (ChildStdout, ChildStdin))> {
        let program = command.get_program().display().to_string();
        let mut command = tokio::process::Command::from(command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        let _watchdog = start_watchdog(&mut command)?;
        let process = command.kill_on_drop(true).spawn();
        let mut process = process.with_context(|| format!("cannot start {program}"))?;
        let pipes = process.stdout.take().zip(process.stdin.take()).zip(process.stderr.take());
        let (pipes, mut log) = pipes.expect("all three are piped");
        let last_words = tokio::spawn(async move {
            let mut tail = Vec::with_capacity(8 * LAST_WORDS_BYTES);
            while log.read_buf(&mut tail).await.is_ok_and(|count| count > 0) {
                tail.drain(..tail.len().saturating_sub(LAST_WORDS_BYTES));
            }
            tail
        });
        let child = Self {
            _process: process,
            #[cfg(unix)]
            _watchdog,
            last_words,
        };
        Ok((child, pipes))
    }

    /// The end of its stderr, as a sentence to append. Empty if it said nothing, or still runs.
    pub async fn last_words(mut self) -> String {
        let tail = tokio::time::timeout(Duration::from_millis(200), &mut self.last_words).await;
        match String::from_utf8_lossy(&tail.ok().and_then(Result::ok).unwrap_or_default()).trim() {
            "" => String::new(),
            words => format!(". Its last words: {words}"),
        }
    }
}

/// Starts a shell that leads a new process group, and has `command` join it. The shell kills the
/// group when its input closes, which happens however toolpen ends, even by SIGKILL. That also
/// ends what the program has started, as `npx` does.
#[cfg(unix)]
fn start_watchdog(command: &mut tokio::process::Command) -> Result<tokio::process::Child> {
    let watchdog = tokio::process::Command::new("/bin/sh")
        .args(["-c", "read -r line; kill -s KILL 0"])
        .env_clear()
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .context("cannot start /bin/sh")?;
    command.process_group(watchdog.id().expect("nobody has waited for it").cast_signed());
    Ok(watchdog)
}
