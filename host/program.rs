//! Finds and runs a program that the user's config names.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::task::JoinHandle;

use crate::repo::real;
use crate::threads::Unpoisoned;

const LAST_WORDS_BYTES: usize = 600;

/// The ids of the children that have not been ended.
static RUNNING: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// Dropping it ends the program, and on Unix whatever that has started, as `npx` does.
pub struct Child {
    process: tokio::process::Child,
    last_words: JoinHandle<Vec<u8>>,
}

/// Where it is, unless that is in one of the `untrusted` folders, where an agent could have
/// written it or what it loads. `setting` is the one that names it.
pub fn find(name: &str, setting: &str, untrusted: &[PathBuf]) -> Result<PathBuf> {
    let found = which::which_in(name, std::env::var_os("PATH"), "/")
        .ok()
        .filter(|program| program.is_absolute());
    let program =
        found.with_context(|| format!("{name} was not found: install it, or change {setting}"))?;
    // A virtual environment's python is a link out of it, so its folder counts as well.
    let places = [real(&program), real(program.parent().unwrap_or(&program))];
    if untrusted.iter().any(|root| places.iter().any(|place| place.starts_with(root))) {
        bail!(
            "{} lies in the workspace, so it is not run: set {setting} to one outside",
            program.display()
        );
    }
    Ok(program)
}

impl Child {
    pub fn start(mut command: std::process::Command) -> Result<(Self, (ChildStdout, ChildStdin))> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let program = command.get_program().display().to_string();
        let process = tokio::process::Command::from(command).kill_on_drop(true).spawn();
        let mut process = process.with_context(|| format!("cannot start {program}"))?;
        RUNNING.locked().extend(process.id());
        let pipes = process.stdout.take().zip(process.stdin.take()).zip(process.stderr.take());
        let (pipes, mut log) = pipes.expect("all three are piped");
        let last_words = tokio::spawn(async move {
            let mut tail = Vec::with_capacity(8 * LAST_WORDS_BYTES);
            while log.read_buf(&mut tail).await.is_ok_and(|count| count > 0) {
                tail.drain(..tail.len().saturating_sub(LAST_WORDS_BYTES));
            }
            tail
        });
        Ok((Self { process, last_words }, pipes))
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

impl Drop for Child {
    fn drop(&mut self) {
        RUNNING.locked().extract_if(.., |id| Some(*id) == self.process.id()).for_each(end_group);
    }
}

/// For the end of the process, when not everything is dropped.
pub fn end_children() {
    RUNNING.locked().drain(..).for_each(end_group);
}

/// A child is never waited for while it is listed, so its id cannot be another process's yet.
fn end_group(_id: u32) {
    #[cfg(unix)]
    if let Some(group) = rustix::process::Pid::from_raw(_id.cast_signed()) {
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
}
