//! git's `index.lock`, taken in such a way that the next toolpen can tell if its holder was killed.
#![expect(clippy::disallowed_methods, reason = "the git directory was checked when it was opened")]

use std::fs::File;
use std::io::{self, Read, Write};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use cap_std::fs::Dir;

use crate::base::{hash, home};
use crate::capabilities::git::{NotCommitted, Repository, Result};
use crate::capabilities::workspace::{git_dir, open_regular};

const NAME: &str = "index.lock";

/// What the file starts with. git does not read it.
const MARK: &str = "toolpen is committing ";

/// What it ends with from the moment before the branch is locked.
const MOVING: &str = " and moving the branch";

/// A lock on the branch that was made later than this after that moment is another program's.
const MOVE_TIME: Duration = Duration::from_secs(1);

/// Stops all staging until it drops.
pub struct IndexLock {
    folder: Dir,
    /// Locked in the system's way too, which ends with the process.
    held: File,
}

impl Repository {
    pub(super) fn lock_index(&self) -> Result<IndexLock> {
        let folder = self.git_folder()?;
        let held = match self.create_index_lock() {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let (left, content) = abandoned(&folder).ok_or(NotCommitted::IndexLocked)?;
                if content.ends_with(MOVING.as_bytes()) {
                    self.unlock_head(left.metadata()?.modified()? + MOVE_TIME)?;
                }
                // Nobody else takes it over while we hold it, so it is ours to replace.
                folder.remove_file(NAME)?;
                self.create_index_lock().map_err(|_| NotCommitted::IndexLocked)?
            }
            created => created.context("cannot lock git's index")?,
        };
        Ok(IndexLock { folder, held })
    }

    /// The file gets its name last, so it is never seen without its mark.
    fn create_index_lock(&self) -> io::Result<File> {
        let mut file = tempfile::NamedTempFile::new_in(&self.layout.git_dir)?;
        file.write_all([MARK, &hash::random_id()].concat().as_bytes())?;
        // Where the file system has no locks, nobody can take this one over either.
        let _ = file.as_file().try_lock();
        Ok(file.persist_noclobber(self.layout.git_dir.join(NAME))?)
    }

    /// Deletes the locks of HEAD and its branch that were made by then.
    fn unlock_head(&self, by: SystemTime) -> Result<()> {
        self.check_what_a_commit_writes()?;
        let locks = self.head_locks()?.into_iter();
        let is_old = |lock: &std::path::PathBuf| {
            lock.symlink_metadata().and_then(|it| it.modified()).is_ok_and(|made| made <= by)
        };
        Ok(locks.filter(is_old).try_for_each(|lock| home::remove(&lock))?)
    }
}

/// The lock and its content, if a toolpen left it and no longer runs.
fn abandoned(folder: &Dir) -> Option<(File, Vec<u8>)> {
    let file = open_regular(folder, NAME.as_ref()).ok()?.0.into_std();
    let mut content = Vec::new();
    (&file).take(100).read_to_end(&mut content).ok()?;
    let is_free = content.starts_with(MARK.as_bytes()) && file.try_lock().is_ok();
    // Its holder may just have ended in the usual way.
    (is_free && git_dir::read_in(folder, NAME)? == content).then_some((file, content))
}

impl IndexLock {
    pub fn note_moving(&mut self) -> io::Result<()> {
        self.held.write_all(MOVING.as_bytes())
    }
}

impl Drop for IndexLock {
    fn drop(&mut self) {
        let _ = self.folder.remove_file(NAME);
    }
}
