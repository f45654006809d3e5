//! Diffs: first which paths differ, then which of those are renames, then each file's patch.

mod compare;
mod convert;
mod patch;
mod renames;
mod unconverted;
mod work_tree;

use gix::ObjectId;

pub(super) use self::compare::{Change, MAX_CHANGES, MAX_DEPTH, MAX_PATH_BYTES};
use super::{Error, Repository, Result};
use crate::base::skip::Reason;

/// What to compare. Revisions are written as git takes them.
pub enum Scope {
    Staged,
    /// With untracked files.
    Unstaged,
    /// Against its first parent.
    Commit(String),
    /// From the merge base to the target.
    Branch {
        base: String,
        target: String,
    },
}

pub struct Changes {
    /// The commit that the changes were made on. None before the first.
    pub base: Option<ObjectId>,
    /// The commit that holds them, if they are committed.
    pub target: Option<ObjectId>,
    /// Sorted by path.
    pub files: Vec<FileChange>,
    /// How many more paths changed that may not be shown.
    pub outside_roots: usize,
}

pub struct FileChange {
    pub path: String,
    pub old_path: Option<String>,
    pub status: Status,
    /// The lines of git's patch that come before the hunks.
    pub header: String,
    pub content: Content,
}

pub enum Status {
    Added,
    Modified,
    Deleted,
    Renamed,
}

pub enum Content {
    /// Empty if only the name or the mode changed.
    Hunks(String),
    Binary,
    Skipped(Reason),
}

impl Repository {
    pub fn diff(&self, scope: &Scope) -> Result<Changes> {
        let (base, target) = self.ends_of(scope)?;
        let mut changes = match (scope, target) {
            (Scope::Unstaged, _) => self.unstaged(&self.index()?)?,
            (_, Some(target)) => self.between(base, target)?,
            (_, None) => self.staged(base, &self.index()?)?,
        };
        let all = changes.len();
        changes.retain(|change| self.shows(change.path.as_ref()));
        let outside_roots = all - changes.len();
        Ok(Changes { base, target, outside_roots, files: self.patches(changes)? })
    }

    /// The commits that become [`Changes::base`] and [`Changes::target`].
    fn ends_of(&self, scope: &Scope) -> Result<(Option<ObjectId>, Option<ObjectId>)> {
        match scope {
            Scope::Staged | Scope::Unstaged => Ok((self.head()?, None)),
            Scope::Commit(revision) => {
                let commit = self.commit_named(revision)?;
                Ok((self.parent_of(commit)?, Some(commit)))
            }
            Scope::Branch { base, target } => {
                let base_tip = self.commit_named(base)?;
                let target_tip = self.commit_named(target)?;
                match self.git.merge_base(base_tip, target_tip)? {
                    Some(fork) => Ok((Some(fork.detach()), Some(target_tip))),
                    None => Err(Error::NoMergeBase { base: base.clone(), target: target.clone() }),
                }
            }
        }
    }
}
