//! The git capability, on gix. It reads objects, refs and the index, and never acts on a setting
//! that names a program. `git` itself is started only to run the hooks of a repository that the
//! user trusts.

mod commit;
mod diff;
mod error;
mod hazards;
mod history;
mod index_lock;
mod objects;
mod open;
mod pathspec;
mod refs;
mod remotes;
mod snapshot;
mod stage;
mod status;
mod work_tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::bstr::{BStr, BString, ByteSlice};

pub use self::diff::{Changes, Content, DiffOptions, FileChange, Scope, Status};
pub use self::error::Error;
use self::error::{Hazard, NotARepository, NotCommitted, NotStaged, Unreadable};
pub use self::history::{Blame, BlameRun, CommitInfo, LogQuery};
pub use self::remotes::Remote;
pub use self::snapshot::Snapshot;
pub use self::status::{PathChange, StatusReport, Upstream};
use super::workspace::Workspace;
use super::workspace::git_dir::{Layout, Settings};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone)]
pub struct Repository {
    git: gix::Repository,
    layout: Arc<Layout>,
    settings: Arc<Settings>,
    workspace: Workspace,
    /// The work tree's folders that lie in the roots. Each is empty, or ends in `/`.
    visible: Vec<BString>,
    /// The deepest folder that holds them all. Paths are shown relative to it.
    base: BString,
    /// Whether a diff holds the lines of secrets files.
    diffs_secrets: bool,
}

impl Repository {
    /// For a plugin that scans secrets files for credentials, and shows none of their lines.
    pub fn allow_diffs_of_secrets(&mut self) {
        self.diffs_secrets = true;
    }

    /// The folder to which the paths that are shown are relative.
    pub fn folder(&self) -> PathBuf {
        let base = self.base.to_str_lossy();
        // Collecting the components drops the `/` that an empty `base` would add.
        self.layout.work_tree.join(base.trim_end_matches('/')).components().collect()
    }

    pub fn work_tree(&self) -> &Path {
        &self.layout.work_tree
    }

    /// Where a path of the repository is on disk.
    fn absolute(&self, path: &BStr) -> PathBuf {
        self.layout.work_tree.join(path.to_path_lossy())
    }

    /// Whether a file of the repository is one that file tools could read too.
    fn shows(&self, path: &BStr) -> bool {
        self.shows_as(path, false)
    }

    fn shows_as(&self, path: &BStr, is_folder: bool) -> bool {
        let real = self.absolute(path);
        self.visible.iter().any(|folder| path.starts_with(folder))
            && self.workspace.protection().may_show(&real)
            && self.workspace.may_read(&real, is_folder)
    }

    /// Whether the file at that path of the repository is a secrets file by its name.
    fn is_secrets_file(&self, path: &BStr) -> bool {
        self.workspace.protection().secrets.has_name(&self.absolute(path))
    }

    /// The same, by its name or by its content.
    fn holds_secrets(&self, path: &BStr, content: &[u8]) -> bool {
        self.is_secrets_file(path)
            || self.workspace.protection().secrets.has_content(&self.absolute(path), content)
    }
}
