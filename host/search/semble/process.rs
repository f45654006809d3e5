//! The Python process. It ends when its input does, so it cannot outlive the host.
#![expect(clippy::disallowed_methods, reason = "the one place that starts Python")]

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout};

use crate::{home, repo};

pub struct Process {
    _child: Child,
    requests: ChildStdin,
    replies: Lines<BufReader<ChildStdout>>,
}

#[derive(Deserialize)]
pub struct Reply {
    pub chunks: u32,
    /// Path, first line, last line and score.
    pub hits: Vec<(String, u32, u32, f32)>,
}

#[derive(Deserialize)]
pub struct Failure {
    /// Whether Semble and its model had loaded.
    pub is_loaded: bool,
    pub cause: String,
}

/// Where the program is, unless an agent could have written what it would import.
pub fn find(python: &str, untrusted: &[PathBuf]) -> Result<PathBuf> {
    let program = which::which_global(python)
        .or_else(|error| {
            Some(PathBuf::from(python))
                .filter(|path| path.is_absolute() && path.is_file())
                .ok_or(error)
        })
        .ok()
        .filter(|program| program.is_absolute())
        .with_context(|| {
            format!("{python} was not found: set search.python to a Python 3.10 or later")
        })?;
    // A virtual environment's python is a link out of it, so its folder counts as well.
    let places = [repo::real(&program), repo::real(program.parent().unwrap_or(&program))];
    if untrusted.iter().any(|root| places.iter().any(|place| place.starts_with(root))) {
        bail!(
            "{} lies in the workspace, so it is not run: set search.python to one outside",
            program.display()
        );
    }
    Ok(program)
}

impl Process {
    /// `folder` is its working directory, which Python imports from, and Semble's cache.
    pub fn start(program: &Path, model: &str, folder: &Path) -> Result<Self> {
        home::use_folder(folder)?;
        let mut command = std::process::Command::new(program);
        // -E ignores PYTHONPATH, which may lead into the workspace.
        command.args(["-E", "-c", include_str!("worker.py"), model]).current_dir(folder);
        command.env("SEMBLE_CACHE_LOCATION", folder).env("SEMBLE_INDEX_WORKERS", "0");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let child = tokio::process::Command::from(command).kill_on_drop(true).spawn();
        let mut child = child.with_context(|| format!("cannot start {}", program.display()))?;
        Ok(Self {
            requests: child.stdin.take().expect("stdin is piped"),
            replies: BufReader::new(child.stdout.take().expect("stdout is piped")).lines(),
            _child: child,
        })
    }

    /// None if the process has died.
    pub async fn ask(&mut self, request: &Value) -> Option<Result<Reply, Failure>> {
        self.requests.write_all(format!("{request}\n").as_bytes()).await.ok()?;
        serde_json::from_str(&self.replies.next_line().await.ok()??).ok()
    }
}
