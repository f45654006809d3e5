//! Commits through git itself, so that the hooks of a trusted repository run as they always do.

use std::process::{Command, Stdio};

use anyhow::Context;
use gix::ObjectId;
use tokio::io::AsyncWriteExt;

use super::Message;
use crate::base::program::Program;
use crate::base::text;
use crate::capabilities::git::{NotCommitted, Repository, Result};

/// They would aim git at something other than what was checked.
const REDIRECTING_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

const LAST_LINES_SHOWN: usize = 60;

impl Repository {
    /// What a commit would run, in words. Empty if nothing.
    pub fn commit_hooks(&self) -> Vec<String> {
        self.settings.commit_hooks(&self.layout)
    }

    /// The caller has made sure that the user trusts the repository.
    /// (`self` is borrowed mutably because a repository cannot be shared between threads.)
    pub async fn commit_with_hooks(&mut self, Message(message): &Message) -> Result<ObjectId> {
        // Clears what a killed toolpen has left.
        drop(self.lock_index()?);
        self.committable(self.head()?)?;

        // Not killed if the call is cancelled: git would leave its lock files behind.
        let mut git = tokio::process::Command::from(self.git_commit_command()?)
            .spawn()
            .context("cannot start git, which running the hooks needs")?;
        let mut input = git.stdin.take().expect("stdin is piped");
        // If git ends without reading, its own words say why.
        let feed = async move { drop(input.write_all(message.as_bytes()).await) };
        let ((), output) = tokio::join!(feed, git.wait_with_output());
        let output = output?;
        if !output.status.success() {
            let said = [output.stdout, output.stderr].concat();
            let end = text::last_lines(String::from_utf8_lossy(&said).lines(), LAST_LINES_SHOWN);
            return Err(NotCommitted::RefusedByGit(end).into());
        }
        self.conclude();
        Ok(self.head()?.context("git made no commit")?)
    }

    /// `git commit`, with the message to come on its stdin.
    fn git_commit_command(&self) -> anyhow::Result<Command> {
        let program = Program::find("git", &self.untrusted_folders());
        let mut git = program.context("running the hooks needs git")?.command(&["-C"])?;
        git.arg(self.work_tree());
        // Trust covers the hooks, which expect the user's whole PATH, but never a signer.
        if let Some(path) = std::env::var_os("PATH") {
            git.env("PATH", path);
        }
        for setting in self.signer_overrides() {
            git.arg("-c").arg(setting);
        }
        git.args(["-c", "core.fsmonitor=false"]);
        git.args(["commit", "--quiet", "--file=-"]);
        for name in REDIRECTING_VARIABLES {
            git.env_remove(name);
        }
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(git)
    }
}
