//! The three folders of a repository.

use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;

use super::read;
use crate::base::paths::real;

/// What the files claim, free of links. Whether the claim may be followed is the reader's to judge.
pub struct Layout {
    pub work_tree: PathBuf,
    /// This work tree's own HEAD and index.
    pub git_dir: PathBuf,
    /// The objects, refs and settings that all work trees share.
    pub common_dir: PathBuf,
    /// `git_dir` by way of the link through which the user reaches it. An `includeIf` may name that.
    pub spelled_git_dir: Option<PathBuf>,
}

/// The nearest folder at or above `folder` that has a `.git`.
pub fn enclosing_work_tree(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").symlink_metadata().is_ok())
}

/// Whether a folder that `has` those names is a git directory. A `.git` file or link can make a
/// folder of any name one, so it is known by its content, as git knows it.
pub fn is_git_directory(has: impl Fn(&str) -> bool) -> bool {
    has("HEAD") && (has("commondir") || has("objects") && has("refs"))
}

impl Layout {
    pub fn of(work_tree: &Path) -> Self {
        let dot_git = work_tree.join(".git");
        let git_dir = pointer(&dot_git, "gitdir:").unwrap_or_else(|| real(&dot_git));
        let common_dir = pointer(&git_dir.join("commondir"), "").unwrap_or(git_dir.clone());
        Self { work_tree: work_tree.to_owned(), git_dir, common_dir, spelled_git_dir: None }
    }

    /// Whether the git directory knows this folder as a linked worktree of its own.
    pub fn is_linked_worktree(&self) -> bool {
        self.git_dir.parent() == Some(&self.common_dir.join("worktrees"))
            && pointer(&self.git_dir.join("gitdir"), "") == Some(self.work_tree.join(".git"))
    }

    /// The top folders of the linked worktrees.
    pub fn linked_worktrees(&self) -> impl Iterator<Item = PathBuf> {
        let records = self.common_dir.join("worktrees").read_dir().into_iter().flatten().flatten();
        records.filter_map(|record| {
            Some(pointer(&record.path().join("gitdir"), "")?.parent()?.to_owned())
        })
    }

    pub fn contains(&self, path: &Path) -> bool {
        path.starts_with(&self.work_tree) || path.starts_with(&self.common_dir)
    }

    /// Whether the repository may take ignore rules or attributes from that path, free of links.
    /// Any other file's lines could be guessed from the names that they hide.
    pub fn may_hold_rules(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        self.contains(path)
            || ["ignore", "exclude", "attributes"].iter().any(|word| name.contains(word))
    }

    /// Where `info/exclude` or `info/attributes` is. It may be a link.
    pub fn info_file(&self, name: &str) -> Option<PathBuf> {
        let path = self.common_dir.join("info").join(name);
        let path = if path.is_symlink() { real(&path) } else { path };
        self.may_hold_rules(&path).then_some(path)
    }
}

/// The path that a one-line file holds.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let content = read(file)?;
    let target = content.strip_prefix(prefix.as_bytes())?.trim_ascii().to_path().ok()?;
    Some(real(&file.parent()?.join(target)))
}
