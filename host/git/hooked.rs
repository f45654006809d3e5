//! Commits through git itself, so that the hooks of a trusted repository run as they always do.
#![expect(clippy::disallowed_methods, reason = "the one place that starts git")]

use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use gix::ObjectId;
use tokio::io::AsyncWriteExt;

use super::Repository;

/// They would aim git at something other than what was checked.
const REDIRECTING_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

/// Trust covers hooks, but a signer is only ever the user's: each setting's names, and its default.
const SIGNERS: [(&[&str], &str); 4] = [
    (&["gpg.openpgp.program", "gpg.program"], "gpg"),
    (&["gpg.x509.program"], "gpgsm"),
    (&["gpg.ssh.program"], "ssh-keygen"),
    (&["gpg.ssh.defaultKeyCommand"], "false"),
];

const LAST_LINES_SHOWN: usize = 60;

pub async fn commit_with_hooks(repository: &mut Repository, message: &str) -> Result<ObjectId> {
    // Clears what a killed toolpen has left.
    drop(repository.lock_index()?);
    repository.committable(repository.head()?)?;
    let mut git = std::process::Command::new("git");
    git.arg("-C").arg(repository.work_tree());
    for (keys, default) in SIGNERS {
        let users = keys.iter().find_map(|key| repository.settings.user.string(*key));
        git.arg("-c").arg(format!("{}={}", keys[0], users.unwrap_or(default.into())));
    }
    git.args([
        "-c",
        "core.fsmonitor=false",
        "commit",
        "--quiet",
        "--cleanup=whitespace",
        "--file=-",
    ]);
    if repository.settings.user.boolean("commit.gpgSign").ok().flatten() == Some(true) {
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
