//! The git capability, on gix. It reads objects, refs and the index, and never acts on a setting
//! that names a program. Only `hooked` starts `git`, and only for a repository that the user trusts.

mod blob;
mod commit;
mod compare;
mod convert;
mod draft;
mod history;
mod hooked;
mod identity;
mod index_lock;
mod open;
mod patch;
mod renames;
mod signing;
mod snapshot;
mod unconverted;
mod work_tree;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::Kind;

pub use self::hooked::commit_with_hooks;
pub use self::snapshot::Snapshot;
use crate::repo::{Layout, Settings};
use crate::wit::git::{Changes, Error, Range, Scope};
use crate::workspace::Workspace;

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
    /// Whether a diff holds the lines of secrets files, for a plugin that only scans them.
    pub diffs_secrets: bool,
}

impl Repository {
    pub fn folder(&self) -> PathBuf {
        self.layout
            .work_tree
            .join(self.base.to_str_lossy().trim_end_matches('/'))
            .components()
            .collect()
    }

    pub fn work_tree(&self) -> &std::path::Path {
        &self.layout.work_tree
    }

    /// What a commit would run, in words.
    pub fn commit_hooks(&self) -> Vec<String> {
        self.settings.commit_hooks(&self.layout)
    }

    pub fn diff(&self, scope: &Scope) -> Result<Changes> {
        let (base, target) = match scope {
            Scope::Staged | Scope::Unstaged => (self.head()?, None),
            Scope::Commit(revision) => {
                let commit = self.commit_named(revision)?;
                (self.parent_of(commit)?, Some(commit))
            }
            Scope::Branch(Range { base, target }) => {
                let tips = (self.commit_named(base)?, self.commit_named(target)?);
                let fork = self.git.merge_base(tips.0, tips.1)?.ok_or_else(|| {
                    anyhow!("{base} and {target} share no commit. In a shallow clone, `git fetch --deepen` may find one")
                })?;
                (Some(fork.detach()), Some(tips.1))
            }
        };
        let mut changes = match (scope, target) {
            (Scope::Unstaged, _) => self.unstaged(&self.index()?)?,
            (_, Some(target)) => self.between(base, target)?,
            (_, None) => self.staged(base, &self.index()?)?,
        };
        let all = changes.len();
        changes.retain(|change| self.shows(change.path.as_ref()));
        Ok(Changes {
            base: base.map(|id| id.to_string()),
            target: target.map(|id| id.to_string()),
            outside_roots: (all - changes.len()) as u32,
            files: self.patches(changes)?,
        })
    }

    /// Whether a path of the repository is one that file tools could read too.
    fn shows(&self, path: &BStr) -> bool {
        self.shows_as(path, false)
    }

    fn shows_as(&self, path: &BStr, is_folder: bool) -> bool {
        let real = self.layout.work_tree.join(path.to_path_lossy());
        self.visible.iter().any(|folder| path.starts_with(folder))
            && self.workspace.guard.may_show(&real)
            && self.workspace.reaches(&real, is_folder)
    }

    /// Whether the file at that path of the repository is a secrets file by its name.
    fn is_secrets_file(&self, path: &BStr) -> bool {
        self.workspace.guard.secrets.has_name(&self.layout.work_tree.join(path.to_path_lossy()))
    }

    /// The same, by its name or by its content.
    fn holds_secrets(&self, path: &BStr, content: &[u8]) -> bool {
        let real = self.layout.work_tree.join(path.to_path_lossy());
        let secrets = &self.workspace.guard.secrets;
        secrets.has_name(&real) || secrets.has_content(&real, content)
    }

    fn loose_path(&self, id: ObjectId) -> PathBuf {
        let hex = id.to_string();
        self.layout.common_dir.join(format!("objects/{}/{}", &hex[..2], &hex[2..]))
    }

    /// None if the object is in a pack, or missing.
    fn loose_file(&self, id: ObjectId) -> Option<std::fs::Metadata> {
        self.loose_path(id).symlink_metadata().ok()
    }

    /// Every object whose content is shown is read here.
    fn object(&self, id: ObjectId, kind: Kind) -> Result<Vec<u8>> {
        let is_odd = self.loose_file(id).is_some_and(|metadata| !metadata.is_file());
        ensure!(!is_odd, "the git object {id} is a link or a special file, and is not followed");
        let object = self
            .git
            .try_find_object(id)?
            .ok_or_else(|| anyhow!("the git object {id} {MISSING}"))?;
        ensure!(
            object.kind == kind,
            "the git object {id} is a {}, not a {kind}: run `git fsck`",
            object.kind
        );
        Ok(object.detach().data)
    }
}

const MISSING: &str = "is not in this clone, and toolpen fetches nothing";

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(format!("{error:#}"))
    }
}

/// Cleans a message as `git commit -m` does: no trailing spaces, and no surplus blank lines.
pub fn tidy_message(message: &str) -> Result<String> {
    ensure!(!message.contains('\0'), "the commit message holds a NUL character");
    let mut lines: Vec<_> = message.trim().lines().map(str::trim_end).collect();
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    ensure!(!lines.is_empty(), "the commit message is empty");
    Ok(lines.join("\n") + "\n")
}
