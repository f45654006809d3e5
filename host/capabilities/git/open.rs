//! Finds the repository that holds a folder, and opens it if toolpen can read it safely.

use std::path::{Path, PathBuf};

use gix::bstr::{BString, ByteSlice};
use gix::index::State;

use super::{Error, NotARepository, Repository, Result, Unreadable, hazards};
use crate::base::paths::real;
use crate::capabilities::workspace::Workspace;
use crate::capabilities::workspace::git_dir::{
    self, Layout, MAX_BYTES, Settings, enclosing_work_tree,
};

/// The repository extensions that need nothing from us, or that gix implements.
const KNOWN_EXTENSIONS: [&str; 7] = [
    "noop",
    "noop-v1",
    "objectformat",
    "partialclone",
    "preciousobjects",
    "relativeworktrees",
    "worktreeconfig",
];

impl Repository {
    pub fn open(workspace: Workspace, folder: &str) -> Result<Self> {
        let folder = workspace.real_folder(folder).map_err(Error::Folder)?;
        let Some(work_tree) = enclosing_work_tree(&folder) else {
            return Err(NotARepository::NoWorkTree(folder).into());
        };
        let (root, _) = workspace.roots().holding(&folder).expect("it was resolved from a root");
        let layout = root.layout_of(work_tree);
        let settings = Settings::load(&layout)?;
        hazards::check_reading(&workspace, &layout, &settings)
            .map_err(|hazard| Error::Unsafe { work_tree: work_tree.into(), hazard })?;
        check_format(&settings)?;
        check_not_bare(&layout, &settings)?;

        let git = gix::open_opts(&layout.git_dir, open_options(&settings))
            .map_err(|cause| Unreadable::GitDirectory { folder: layout.git_dir.clone(), cause })?;
        let visible = visible_folders(&workspace, work_tree);
        let base = shared_folder(&visible);
        let repository = Self {
            git,
            layout: layout.into(),
            settings: settings.into(),
            workspace,
            visible,
            base,
            diffs_secrets: false,
        };
        repository.check_not_in_submodule(&folder)?;
        Ok(repository)
    }

    pub(super) fn index_path(&self) -> PathBuf {
        // In a hook of `git commit -a`, git names the index that is about to be committed.
        let chosen = std::env::var_os("GIT_INDEX_FILE").map(|path| real(path.as_ref()));
        let path = chosen.filter(|path| path.parent() == Some(&self.layout.git_dir));
        path.unwrap_or_else(|| self.layout.git_dir.join("index"))
    }

    pub(super) fn index(&self) -> Result<State> {
        let path = self.index_path();
        if path.symlink_metadata().is_err() {
            self.check_has_no_files()?;
        }
        Ok(git_dir::read_index(&path, self.git.object_hash())?)
    }

    /// A missing index reads as an empty one, which would make each of HEAD's files seem deleted.
    fn check_has_no_files(&self) -> Result<()> {
        let Some(head) = self.head()? else { return Ok(()) };
        if !self.tree_entries(self.commit(head)?.tree)?.is_empty() {
            return Err(Unreadable::MissingIndex.into());
        }
        Ok(())
    }

    /// In the empty folder of a submodule, the parent repository would answer.
    fn check_not_in_submodule(&self, folder: &Path) -> Result<()> {
        let path = inner_path(&self.layout.work_tree, folder);
        let is_empty = folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if is_empty
            && let Some(path) = path.strip_suffix(b"/")
            && self
                .index()?
                .entry_by_path(path.as_bstr())
                .is_some_and(|entry| entry.mode.is_submodule())
        {
            return Err(NotARepository::EmptySubmodule(folder.into()).into());
        }
        Ok(())
    }
}

/// gix gets none of the repository's settings, and nothing from the environment.
fn open_options(settings: &Settings) -> gix::open::Options {
    gix::open::Options::isolated()
        .open_path_as_is(true)
        .with_enforced_trust(gix::sec::Trust::Full)
        .filter_config_section(|section| {
            section.source.kind() != gix::config::source::Kind::Repository
        })
        .config_overrides([
            format!("gitoxide.objects.allocLimit={MAX_BYTES}"),
            // That index names its packs by paths, which may lead anywhere.
            "core.multiPackIndex=false".into(),
            format!(
                "core.sharedRepository={}",
                settings.text("core.sharedRepository").as_deref().unwrap_or("umask")
            ),
        ])
}

/// A `.git` file may point at a bare repository, whose work trees are all elsewhere.
fn check_not_bare(layout: &Layout, settings: &Settings) -> Result<()> {
    if layout.is_linked_worktree() || !settings.flag("core.bare", false) {
        return Ok(());
    }
    let worktrees: Vec<_> = layout
        .linked_worktrees()
        .filter(|top| top.starts_with(&layout.work_tree))
        .map(|top| top.display().to_string())
        .collect();
    let folder = layout.work_tree.clone();
    if worktrees.is_empty() {
        return Err(NotARepository::Bare(folder).into());
    }
    Err(NotARepository::BareWithWorktrees { folder, worktrees: worktrees.join(", ") }.into())
}

fn check_format(settings: &Settings) -> Result<()> {
    for section in settings.all.sections_by_name("extensions").into_iter().flatten() {
        for name in section.value_names() {
            let value = section.value(&name).unwrap_or_default();
            let name = name.to_lowercase();
            match (&*name, &value[..]) {
                ("refstorage", b"files" | b"reftable") => {}
                (known, _) if KNOWN_EXTENSIONS.contains(&known) => {}
                _ => return Err(Unreadable::Extension { name, value }.into()),
            }
        }
    }
    Ok(())
}

/// The folders of the work tree that lie in the roots.
fn visible_folders(workspace: &Workspace, work_tree: &Path) -> Vec<BString> {
    if workspace.roots().contains(work_tree) {
        return vec![BString::default()];
    }
    let roots = workspace.roots().iter().filter(|root| root.path.starts_with(work_tree));
    roots.map(|root| inner_path(work_tree, &root.path)).collect()
}

/// `folder` as git spells it below `top`: empty, or ending in `/`.
fn inner_path(top: &Path, folder: &Path) -> BString {
    let names = folder.iter().skip(top.iter().count());
    names
        .flat_map(|name| [name.as_encoded_bytes(), b"/"])
        .flatten()
        .copied()
        .collect::<Vec<_>>()
        .into()
}

/// The deepest folder that holds all of these.
fn shared_folder(folders: &[BString]) -> BString {
    let first = &folders[0];
    let mut prefixes = (0..=first.len())
        .rev()
        .map(|end| &first[..end])
        .filter(|prefix| prefix.is_empty() || prefix.ends_with(b"/"));
    prefixes
        .find(|prefix| folders.iter().all(|folder| folder.starts_with(prefix)))
        .unwrap_or_default()
        .into()
}
