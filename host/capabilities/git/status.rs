//! What `git status` tells: the branch, an operation in progress, and the changed paths.

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};

use super::diff::Change;
use super::pathspec::Pathspec;
use super::refs::short_name;
use super::work_tree::Detail;
use super::{Repository, Result, Status};
use crate::base::skip::{Reason, Skip};

/// Each list is sorted by path.
#[derive(Default)]
pub struct StatusReport {
    pub upstream: Option<Upstream>,
    /// The git command that is in the middle of its work, such as `rebase`.
    pub operation: Option<String>,
    pub staged: Vec<PathChange>,
    pub unstaged: Vec<PathChange>,
    pub untracked: Vec<String>,
    pub conflicted: Vec<String>,
    /// What could not be compared with the index, and so may have changed.
    pub skipped: Vec<Skip>,
    pub outside_roots: u32,
    /// The repository's other work trees that lie in the roots.
    pub worktrees: Vec<String>,
}

pub struct Upstream {
    pub name: String,
    /// How many commits the branch is ahead and behind. None if the upstream is gone.
    pub distance: Option<(u32, u32)>,
}

pub struct PathChange {
    pub path: String,
    pub old_path: Option<String>,
    pub status: Status,
}

/// The git directory has this file or folder while that command is in progress.
const OPERATION_FILES: [(&str, &str); 5] = [
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("rebase-merge", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("BISECT_LOG", "bisect"),
];
const OPERATION_REFS: [(&str, &str); 2] =
    [("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")];

impl Repository {
    pub fn status(&self) -> Result<StatusReport> {
        let head = self.head()?;
        let index = self.index()?;
        let mut staged = self.staged(head, &index)?;
        let mut found = self.scan_work_tree(&index, &Pathspec::default(), Detail::Paths)?;
        let hidden = self.drop_hidden(&mut staged) + self.drop_hidden(&mut found.tracked);
        let mut report = StatusReport {
            upstream: self.upstream(head)?,
            operation: self.operation()?.map(Into::into),
            staged: self.path_changes(staged)?,
            outside_roots: hidden as u32,
            worktrees: self.other_worktrees(),
            ..StatusReport::default()
        };
        found.tracked.sort_by(|a, b| a.path.cmp(&b.path));
        for change in found.tracked {
            let path = self.shown_path(change.path.as_ref());
            match change.skipped {
                Some(Reason::Conflict) => report.conflicted.push(path),
                Some(reason) => report.skipped.push(reason.at(path)),
                None => report.unstaged.push(PathChange {
                    path,
                    old_path: None,
                    status: change.status(),
                }),
            }
        }
        for change in found.untracked.into_iter().filter(|change| self.shows(change.path.as_ref()))
        {
            let path = self.shown_path(change.path.as_ref());
            match change.skipped {
                None => report.untracked.push(path),
                Some(Reason::NestedRepository) => report.untracked.push(path + "/"),
                // Git keeps no pipes or sockets.
                Some(Reason::NotRegular) => {}
                Some(reason) => report.skipped.push(reason.at(path)),
            }
        }
        report.untracked.sort();
        Ok(report)
    }

    /// What a commit would hold. It does not look at the work tree.
    pub fn staged_paths(&self) -> Result<Vec<PathChange>> {
        let mut staged = self.staged(self.head()?, &self.index()?)?;
        self.drop_hidden(&mut staged);
        self.path_changes(staged)
    }

    /// Pairs the renames, and leaves out conflicts.
    fn path_changes(&self, mut changes: Vec<Change>) -> Result<Vec<PathChange>> {
        changes.retain(|change| change.skipped.is_none());
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        let describe = |change: &Change| {
            Some(PathChange {
                path: self.shown_path(change.path.as_ref()),
                old_path: None,
                status: change.status(),
            })
        };
        let mut paths: Vec<_> = changes.iter().map(describe).collect();
        for rename in self.find_renames(&changes)? {
            if let (Some(from), Some(to)) = (paths[rename.from].take(), &mut paths[rename.to]) {
                to.old_path = Some(from.path);
                to.status = Status::Renamed;
            }
        }
        Ok(paths.into_iter().flatten().collect())
    }

    pub(super) fn shown_path(&self, path: &BStr) -> String {
        path[self.base.len()..].to_str_lossy().into()
    }

    fn upstream(&self, head: Option<ObjectId>) -> Result<Option<Upstream>> {
        let Some(name) = self.branch().and_then(|branch| self.upstream_of(&branch)) else {
            return Ok(None);
        };
        let mut distance = None;
        if let (Some(ours), Some(theirs)) = (head, self.refs().resolve(name.as_ref())?.id) {
            let ahead = self.commits_between(&[theirs], &[ours])?.len();
            let behind = self.commits_between(&[ours], &[theirs])?.len();
            distance = Some((ahead as u32, behind as u32));
        }
        Ok(Some(Upstream { name: short_name(name.as_ref()), distance }))
    }

    fn operation(&self) -> Result<Option<&'static str>> {
        let is_there = |name: &str| self.layout.git_dir.join(name).symlink_metadata().is_ok();
        if let Some((_, command)) = OPERATION_FILES.into_iter().find(|(name, _)| is_there(name)) {
            return Ok(Some(command));
        }
        for (name, command) in OPERATION_REFS {
            if self.state_ref(name)?.is_some() {
                return Ok(Some(command));
            }
        }
        Ok(None)
    }

    fn other_worktrees(&self) -> Vec<String> {
        let is_shown = |top: &std::path::PathBuf| {
            *top != self.layout.work_tree
                && self.workspace.real_folder(&top.to_string_lossy()).is_ok()
        };
        let tops = self.layout.linked_worktrees().filter(is_shown);
        let mut tops: Vec<_> = tops.map(|top| top.to_string_lossy().into_owned()).collect();
        tops.sort();
        tops
    }
}
