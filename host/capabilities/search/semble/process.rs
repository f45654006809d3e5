//! The Python process. It ends when its input does, so it cannot outlive the host.
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStdin, ChildStdout};

use crate::base::home;
use crate::base::program::{Child, Program};

pub struct Process {
    pub child: Child,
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

impl Process {
    /// `folder` is its working directory, which Python imports from, and Semble's cache.
    pub fn start(program: &Program, model: &str, folder: &Path) -> Result<Self> {
        home::use_folder(folder)?;
        // -E ignores PYTHONPATH, which may lead into the workspace.
        let mut command = program.command(&["-E", "-c", include_str!("worker.py"), model])?;
        command.current_dir(folder);
        command.env("SEMBLE_CACHE_LOCATION", folder).env("SEMBLE_INDEX_WORKERS", "0");
        let (child, (replies, requests)) = Child::start(command)?;
        Ok(Self { child, requests, replies: BufReader::new(replies).lines() })
    }

    /// None if the process has died.
    pub async fn ask(&mut self, request: &Value) -> Option<Result<Reply, Failure>> {
        self.requests.write_all(format!("{request}\n").as_bytes()).await.ok()?;
        serde_json::from_str(&self.replies.next_line().await.ok()??).ok()
    }
}
