//! The draft of a commit message, kept in the file that `git commit` and editors start from.
#![expect(clippy::disallowed_methods, reason = "the git directory was checked when it was opened")]

use std::io::{self, Write};

use anyhow::Context;
use cap_std::fs::Dir;
use cap_tempfile::TempFile;

use super::Message;
use crate::base::hash;
use crate::capabilities::git::{NotCommitted, Repository, Result};
use crate::capabilities::workspace::git_dir;

/// A merge, cherry-pick, revert or rebase replaces this file with its own message, and a reset or
/// a switch deletes it. `git restore` and `git merge --squash` leave it in place.
const DRAFT: &str = "MERGE_MSG";

/// Holds the hashes of our last drafts, which tell one from a message of git's own.
pub const MARK: &str = "TOOLPEN_DRAFT";

impl Repository {
    pub fn set_draft(&self, Message(message): &Message) -> Result<()> {
        let _turn = self.workspace.home().lock("git-draft")?;
        let folder = self.git_folder()?;
        let present = git_dir::read_in(&folder, DRAFT).map(|draft| hash::sha256(&draft));
        let ours = String::from_utf8_lossy(&git_dir::read_in(&folder, MARK).unwrap_or_default())
            .into_owned();
        if folder.exists("SQUASH_MSG") {
            return Err(NotCommitted::SquashInProgress.into());
        }
        if folder.exists("MERGE_HEAD") || present.as_ref().is_some_and(|hash| !ours.contains(hash))
        {
            return Err(NotCommitted::MergeInProgress.into());
        }
        // The mark names both drafts, so a crash between the two writes leaves either as ours.
        let mark =
            format!("{}\n{}\n", hash::sha256(message.as_bytes()), present.unwrap_or_default());
        replace(&folder, MARK, &mark)
            .and_then(|()| replace(&folder, DRAFT, message))
            .context("cannot write the draft")?;
        Ok(())
    }

    pub(in crate::capabilities::git) fn git_folder(&self) -> io::Result<Dir> {
        Dir::open_ambient_dir(&self.layout.git_dir, cap_std::ambient_authority())
    }
}

fn replace(folder: &Dir, name: &str, content: &str) -> io::Result<()> {
    let mut file = TempFile::new(folder)?;
    file.write_all(content.as_bytes())?;
    file.replace(name)
}
