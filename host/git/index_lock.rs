//! git's `index.lock`, taken in such a way that the next toolpen can tell if its holder was killed.

use std::fs::File;
use std::io::{self, Read, Write};

use anyhow::{Context, Result};
use cap_std::fs::Dir;

use super::Repository;
use crate::workspace::open_regular;
use crate::{repo, text};

const NAME: &str = "index.lock";

/// What the file starts with. git does not read it.
const MARK: &str = "toolpen is committing ";

/// Stops all staging until it drops.
pub struct IndexLock {
    folder: Dir,
    /// Locked in the system's way too, which ends with the process.
    _held: File,
}

impl Repository {
    pub(super) fn lock_index(&self) -> Result<IndexLock> {
        let folder = self.git_folder()?;
        let held = match self.create_index_lock() {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let held = abandoned(&folder).context(
                    "git's index is locked: wait for the other git to end, or delete a stale index.lock",
                )?;
                self.unlock_head()?;
                held
            }
            created => created.context("cannot lock git's index")?,
        };
        Ok(IndexLock { folder, _held: held })
    }

    /// The file gets its name last, so it is never seen without its mark.
    fn create_index_lock(&self) -> io::Result<File> {
        let mut file = tempfile::NamedTempFile::new_in(&self.layout.git_dir)?;
        file.write_all([MARK, &text::random_id()].concat().as_bytes())?;
        // Where the file system has no locks, nobody can take this one over either.
        let _ = file.as_file().try_lock();
        Ok(file.persist_noclobber(self.layout.git_dir.join(NAME))?)
    }

    /// The killed commit may have been moving the branch.
    fn unlock_head(&self) -> Result<()> {
        self.check_what_a_commit_writes()?;
        let branch = self.git.head_name()?.map(|name| format!("{name}.lock"));
        let branch = branch.map(|lock| self.layout.common_dir.join(lock));
        let mut locks = branch.into_iter().chain([self.layout.git_dir.join("HEAD.lock")]);
        locks.try_for_each(|lock| crate::home::remove(&lock))
    }
}

/// The lock, now ours, if a toolpen left it and no longer runs.
fn abandoned(folder: &Dir) -> Option<File> {
    let file = open_regular(folder, NAME.as_ref()).ok()?.0.into_std();
    let mut content = Vec::new();
    (&file).take(100).read_to_end(&mut content).ok()?;
    let is_free = content.starts_with(MARK.as_bytes()) && file.try_lock().is_ok();
    // Its holder may just have ended in the usual way.
    (is_free && repo::read_in(folder, NAME)? == content).then_some(file)
}

impl Drop for IndexLock {
    fn drop(&mut self) {
        let _ = self.folder.remove_file(NAME);
    }
}
