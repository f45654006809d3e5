//! A program that keeps running beside toolpen, and ends with it.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::task::JoinHandle;

const STDERR_TAIL_BYTES: usize = 600;

/// A long-lived program. Dropping it ends the program, and on Unix so does the death of toolpen.
pub struct Child {
    _process: tokio::process::Child,
    #[cfg(unix)]
    _watchdog: tokio::process::Child,
    stderr_tail: JoinHandle<Vec<u8>>,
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
        let stderr_tail = tokio::spawn(async move {
            let mut tail = Vec::with_capacity(8 * STDERR_TAIL_BYTES);
            while log.read_buf(&mut tail).await.is_ok_and(|count| count > 0) {
                tail.drain(..tail.len().saturating_sub(STDERR_TAIL_BYTES));
            }
            tail
        });
        let child = Self {
            _process: process,
            #[cfg(unix)]
            _watchdog,
            stderr_tail,
        };
        Ok((child, pipes))
    }

    /// Stops it, and gives the end of its stderr as a sentence to append. Empty if it said nothing,
    /// or was still running.
    pub async fn stop_and_quote_stderr(mut self) -> String {
        const TIME_TO_CLOSE: Duration = Duration::from_millis(200);
        let tail = tokio::time::timeout(TIME_TO_CLOSE, &mut self.stderr_tail).await;
        let bytes = tail.ok().and_then(Result::ok).unwrap_or_default();
        match String::from_utf8_lossy(&bytes).trim() {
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
