//! Refuses a repository whose own files point out of the roots. gix opens files by their paths and
//! follows links, so each place that it would look at is checked here first.

use std::collections::BTreeSet;
use std::path::Path;

use gix::bstr::ByteSlice;

use super::{Hazard, Repository, Result};
use crate::base::paths::real;
use crate::capabilities::workspace::Workspace;
use crate::capabilities::workspace::git_dir::{self, Layout, Settings};

pub fn check_reading(
    workspace: &Workspace,
    layout: &Layout,
    settings: &Settings,
) -> Result<(), Hazard> {
    check_pointers(workspace, layout, settings)?;
    check_alternates(workspace, layout)
}

impl Repository {
    /// A commit writes the branch that HEAD names and appends to reflogs. None may lead elsewhere.
    pub(super) fn check_what_a_commit_writes(&self) -> Result<()> {
        self.resolve_head()?;
        for folder in [&self.layout.git_dir, &self.layout.common_dir] {
            check_links(&self.layout, &folder.join("logs"), Depth::All)?;
        }
        Ok(())
    }
}

/// Checks where `.git`, `commondir` and `core.worktree` point, and the links in the git directory.
fn check_pointers(
    workspace: &Workspace,
    layout: &Layout,
    settings: &Settings,
) -> Result<(), Hazard> {
    let Layout { work_tree, git_dir, common_dir, .. } = layout;
    let named_work_tree =
        if layout.is_linked_worktree() { None } else { settings.path("core.worktree", git_dir) };
    if named_work_tree.as_ref().is_some_and(|named| named != work_tree) {
        return Err(Hazard::OtherWorkTree);
    }
    let is_own = *git_dir == work_tree.join(".git") || workspace.roots().contains(git_dir);
    if !(is_own || layout.is_linked_worktree() || named_work_tree.is_some()) {
        return Err(Hazard::ForeignGitDirectory);
    }
    if !(common_dir == git_dir
        || layout.is_linked_worktree()
        || workspace.roots().contains(common_dir))
    {
        return Err(Hazard::ForeignCommonDirectory);
    }
    for folder in BTreeSet::from([git_dir, common_dir]) {
        check_links(layout, folder, Depth::Top)?;
        check_links(layout, &folder.join("refs"), Depth::All)?;
        check_links(layout, &folder.join("reftable"), Depth::All)?;
    }
    check_links(layout, &common_dir.join("objects"), Depth::Top)?;
    ["objects/pack", "objects/info"]
        .iter()
        .try_for_each(|name| check_links(layout, &common_dir.join(name), Depth::All))
}

/// Alternates are other folders of objects, which git reads as its own.
fn check_alternates(workspace: &Workspace, layout: &Layout) -> Result<(), Hazard> {
    let objects = layout.common_dir.join("objects");
    let list = git_dir::read(&objects.join("info/alternates")).unwrap_or_default();
    for line in list.split_str("\n").filter(|line| !line.is_empty() && !line.starts_with(b"#")) {
        let alternate = real(&objects.join(line.to_path_lossy()));
        let borrows_in_turn = alternate.join("info/alternates").symlink_metadata().is_ok();
        if !alternate.is_dir()
            || !workspace.roots().contains(&alternate)
            || borrows_in_turn
            || line.starts_with(b"\"")
        {
            return Err(Hazard::ForeignAlternates);
        }
        check_links(layout, &alternate, Depth::All)?;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Top,
    All,
}

/// Refuses links and special files in `folder`.
/// Loose objects are too many to list on every call, so each is checked when it is read.
fn check_links(layout: &Layout, folder: &Path, depth: Depth) -> Result<(), Hazard> {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let Ok(kind) = entry.file_type() else { continue };
        if kind.is_dir() && depth == Depth::All {
            check_links(layout, &entry.path(), depth)?;
        } else if is_settings_file(&entry)
            && entry.metadata().is_ok_and(|file| file.len() > git_dir::MAX_FILE_BYTES)
        {
            // gix would read what our own checks did not.
            return Err(Hazard::HugeFile(entry.path()));
        } else if !kind.is_dir() && !kind.is_file() {
            let name = entry.file_name();
            let path = entry.path();
            // Hooks have rules of their own, and the socket is that of git's file watcher.
            let is_unused = name == "hooks" || name == "fsmonitor--daemon.ipc";
            let target = real(&path);
            let is_inner_link =
                kind.is_symlink() && target.starts_with(layout.common_dir.join("refs"));
            if !is_unused && !is_inner_link {
                return Err(Hazard::Link(path));
            }
        }
    }
    Ok(())
}

fn is_settings_file(entry: &std::fs::DirEntry) -> bool {
    ["config", "config.worktree", "commondir", "alternates"]
        .iter()
        .any(|name| entry.file_name() == *name)
}
