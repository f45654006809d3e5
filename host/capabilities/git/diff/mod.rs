//! Diffs: first which paths differ, then which of those are renames, then each file's patch.

mod compare;
mod patch;
mod renames;

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::index::State;

pub(super) use self::compare::{Change, MAX_CHANGES, MAX_DEPTH, MAX_PATH_BYTES};
use super::objects::Version;
use super::pathspec::Pathspec;
use super::work_tree::Detail;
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

#[derive(Clone, Default)]
pub struct DiffOptions {
    /// Files, folders and globs. None stands for all.
    pub paths: Vec<String>,
    /// Has [`Scope::Unstaged`] start from HEAD, and not from the index.
    pub from_head: bool,
    /// Whether a hunk's header names the definition around it.
    pub headings: bool,
    /// Stands before each path in a file's header.
    pub path_prefix: String,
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

#[derive(Clone, Copy)]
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
    pub fn diff(&self, scope: &Scope, options: &DiffOptions) -> Result<Changes> {
        let pathspec = self.pathspec(&options.paths)?;
        let (base, target) = self.ends_of(scope)?;
        let mut changes = match (scope, target) {
            (Scope::Unstaged, _) if options.from_head => {
                self.uncommitted(base, &self.index()?, &pathspec)?
            }
            (Scope::Unstaged, _) => self.unstaged(&self.index()?, &pathspec, Detail::Content)?,
            (_, Some(target)) => self.between(base, target)?,
            (_, None) => self.staged(base, &self.index()?)?,
        };
        changes.retain(|change| pathspec.matches(change.path.as_ref()));
        let outside_roots = self.drop_hidden(&mut changes);
        Ok(Changes { base, target, outside_roots, files: self.patches(changes, options)? })
    }

    /// Takes out the changes that may not be shown, and says how many they were.
    pub(super) fn drop_hidden(&self, changes: &mut Vec<Change>) -> usize {
        changes.extract_if(.., |change| !self.shows(change.path.as_ref())).count()
    }

    fn unstaged(&self, index: &State, pathspec: &Pathspec, detail: Detail) -> Result<Vec<Change>> {
        let found = self.scan_work_tree(index, pathspec, detail)?;
        Ok(found.tracked.into_iter().chain(found.untracked).collect())
    }

    /// From HEAD to the files: the unstaged changes on top of the staged ones.
    fn uncommitted(
        &self,
        head: Option<ObjectId>,
        index: &State,
        pathspec: &Pathspec,
    ) -> Result<Vec<Change>> {
        let staged = self.staged(head, index)?.into_iter();
        let mut by_path: BTreeMap<_, _> =
            staged.map(|change| (change.path.clone(), change)).collect();
        for mut change in self.unstaged(index, pathspec, Detail::ContentOfConflictsToo)? {
            if let Some(staged) = by_path.remove(&change.path) {
                change.old = staged.old;
            }
            if change.skipped.is_some()
                || !Version::are_same(change.old.as_ref(), change.new.as_ref())
            {
                by_path.insert(change.path.clone(), change);
            }
        }
        Ok(by_path.into_values().collect())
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
