//! Commits through git itself, so that the hooks of a trusted repository run as they always do.
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use gix::ObjectId;
use tokio::io::AsyncWriteExt;

use super::Repository;
use crate::program::Program;

/// They would aim git at something other than what was checked.
const REDIRECTING_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

const LAST_LINES_SHOWN: usize = 60;

pub async fn commit_with_hooks(repository: &mut Repository, message: &str) -> Result<ObjectId> {
    // Clears what a killed toolpen has left.
    drop(repository.lock_index()?);
    repository.committable(repository.head()?)?;
    let program = Program::find("git", &repository.untrusted_folders());
    let mut git = program.context("running the hooks needs git")?.command(&["-C"])?;
    git.arg(repository.work_tree());
    // Trust covers the hooks, which expect the user's whole PATH, but never a signer.
    git.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    for setting in repository.signer_overrides() {
        git.arg("-c").arg(setting);
    }
    git.args([
        "-c",
        "core.fsmonitor=false",
        "commit",
        "--quiet",
        "--cleanup=whitespace",
        "--file=-",
    ]);
    if repository.user_wants_signature()? {
        git.arg("--gpg-sign");
    }
    for name in REDIRECTING_VARIABLES {
        git.env_remove(name);
    }
    git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());

    // Not killed if the call is cancelled: git would leave its lock files behind.
    let mut git = tokio::process::Command::from(git)
        .spawn()
        .context("cannot start git, which running the hooks needs")?;
    let mut input = git.stdin.take().expect("stdin is piped");
    // If git ends without reading, its own words say why.
    let feed = async move { drop(input.write_all(message.as_bytes()).await) };
    let ((), output) = tokio::join!(feed, git.wait_with_output());
    let output = output?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let lines: Vec<_> = said.lines().collect();
    let last_lines = lines[lines.len().saturating_sub(LAST_LINES_SHOWN)..].join("\n");
    ensure!(
        output.status.success(),
        "git or a hook refused the commit. It ended with:\n{last_lines}"
    );
    repository.conclude();
    repository.head()?.context("git made no commit")
}
