//! Finds the repository, and refuses one whose files point out of the roots.
#![expect(clippy::disallowed_methods, reason = "gix takes paths, so they are checked here first")]

use std::path::Path;

use anyhow::anyhow;
use gix::bstr::{BString, ByteSlice};
use gix::index::State;

use super::Repository;
use crate::repo::{self, Layout, MOST_BYTES, Settings, enclosing_work_tree, real};
use crate::wit::git::Error;
use crate::workspace::Workspace;

/// More than git or gix follows.
const MOST_SYMBOLIC_REFS: usize = 10;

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
    pub fn open(workspace: Workspace, folder: &str) -> Result<Self, Error> {
        let folder =
            workspace.real_folder(folder).map_err(|error| Error::Denied(error.into_message()))?;
        let work_tree = enclosing_work_tree(&folder).ok_or_else(|| {
            Error::NotARepository(format!(
                "{} is not in a git work tree: name one with repository_path (--root at a terminal), or run `git init`",
                folder.display()
            ))
        })?;
        let (root, _) = workspace.roots.pick(&folder).expect("it was resolved from a root");
        let layout = workspace.roots.as_slice()[root].layout_of(work_tree);
        let settings = Settings::load(&layout)?;
        let refused = |problem| {
            Error::Denied(format!(
                "the repository at {} is not opened: {problem}",
                work_tree.display()
            ))
        };
        check_pointers(&workspace, &layout, &settings).map_err(refused)?;
        check_alternates(&workspace, &layout).map_err(refused)?;
        check_format(&settings)?;
        check_not_bare(&layout, &settings)?;

        let options = gix::open::Options::isolated()
            .open_path_as_is(true)
            .with_enforced_trust(gix::sec::Trust::Full)
            .filter_config_section(|section| {
                section.source.kind() != gix::config::source::Kind::Repository
            })
            .config_overrides([
                format!("gitoxide.objects.allocLimit={MOST_BYTES}"),
                // That index names its packs by paths, which may lead anywhere.
                "core.multiPackIndex=false".into(),
                format!(
                    "core.sharedRepository={}",
                    settings.text("core.sharedRepository").as_deref().unwrap_or("umask")
                ),
            ]);
        let git = gix::open_opts(&layout.git_dir, options).map_err(|error| {
            anyhow!("{} is not a usable git directory: {error}", layout.git_dir.display())
        })?;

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

    pub(super) fn index(&self) -> anyhow::Result<State> {
        // In a hook of `git commit -a`, git names the index that is about to be committed.
        let chosen = std::env::var_os("GIT_INDEX_FILE").map(|path| real(path.as_ref()));
        let path = chosen.filter(|path| path.parent() == Some(&self.layout.git_dir));
        let path = path.unwrap_or_else(|| self.layout.git_dir.join("index"));
        if path.symlink_metadata().is_err() {
            self.check_has_no_files()?;
        }
        repo::read_index(&path, self.git.object_hash())
    }

    /// A missing index reads as an empty one, which would make each of HEAD's files seem deleted.
    fn check_has_no_files(&self) -> anyhow::Result<()> {
        let Some(head) = self.head()? else { return Ok(()) };
        anyhow::ensure!(
            self.tree_entries(self.commit(head)?.tree)?.is_empty(),
            "git's index is missing, though HEAD has files, so nothing is known to be staged. \
             `git reset` makes the index again, and `git checkout` the files too"
        );
        Ok(())
    }

    /// A commit writes the branch that HEAD names and appends to reflogs. None may lead elsewhere.
    pub(super) fn check_what_a_commit_writes(&self) -> anyhow::Result<()> {
        let mut reference = self.git.try_find_reference("HEAD")?;
        for _ in 0..MOST_SYMBOLIC_REFS {
            let Some(name) = reference
                .as_ref()
                .and_then(|found| found.target().try_name().map(ToOwned::to_owned))
            else {
                break;
            };
            anyhow::ensure!(
                name.as_bstr().starts_with(b"refs/"),
                "the repository's HEAD names something outside refs/"
            );
            reference = self.git.try_find_reference(&name)?;
        }
        let folders = [&self.layout.git_dir, &self.layout.common_dir];
        folders
            .iter()
            .try_for_each(|folder| check_links(&self.layout, &folder.join("logs"), Depth::All))
            .map_err(|problem| anyhow!(problem))
    }

    /// In the empty folder of a submodule, the parent repository would answer.
    fn check_not_in_submodule(&self, folder: &Path) -> Result<(), Error> {
        let path = inner_path(&self.layout.work_tree, folder);
        let is_empty = folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if let Some(path) = path.strip_suffix(b"/").filter(|_| is_empty)
            && self
                .index()?
                .entry_by_path(path.as_bstr())
                .is_some_and(|entry| entry.mode.is_submodule())
        {
            let folder = folder.display();
            return Err(Error::NotARepository(format!(
                "{folder} is a submodule that is not checked out: run `git submodule update --init`"
            )));
        }
        Ok(())
    }
}

fn check_pointers(
    workspace: &Workspace,
    layout: &Layout,
    settings: &Settings,
) -> Result<(), String> {
    let Layout { work_tree, git_dir, common_dir, .. } = layout;
    let named_work_tree =
        settings.path("core.worktree", git_dir).filter(|_| !layout.is_linked_worktree());
    if named_work_tree.as_ref().is_some_and(|named| named != work_tree) {
        return Err("its core.worktree names another folder".into());
    }
    let is_own = *git_dir == work_tree.join(".git") || workspace.roots.contains(git_dir);
    if !(is_own || layout.is_linked_worktree() || named_work_tree.is_some()) {
        return Err(
            "its .git points outside the roots, to a git directory that does not point back".into(),
        );
    }
    if !(common_dir == git_dir
        || layout.is_linked_worktree()
        || workspace.roots.contains(common_dir))
    {
        return Err("its commondir points outside the roots".into());
    }
    for folder in std::iter::once(git_dir).chain((common_dir != git_dir).then_some(common_dir)) {
        check_links(layout, folder, Depth::Top)?;
        check_links(layout, &folder.join("refs"), Depth::All)?;
    }
    check_links(layout, &common_dir.join("objects"), Depth::Top)?;
    ["objects/pack", "objects/info"]
        .iter()
        .try_for_each(|name| check_links(layout, &common_dir.join(name), Depth::All))
}

/// A `.git` file may point at a bare repository, whose work trees are all elsewhere.
fn check_not_bare(layout: &Layout, settings: &Settings) -> Result<(), Error> {
    if layout.is_linked_worktree() || !settings.flag("core.bare", false) {
        return Ok(());
    }
    let worktrees: Vec<_> =
        layout.linked_worktrees().map(|top| top.display().to_string()).collect();
    let advice = if worktrees.is_empty() {
        "add one with `git worktree add`".into()
    } else {
        format!("name one of its worktrees with repository_path: {}", worktrees.join(", "))
    };
    Err(Error::NotARepository(format!(
        "{} is a bare repository, which has no work tree: {advice}",
        layout.work_tree.display()
    )))
}

fn check_alternates(workspace: &Workspace, layout: &Layout) -> Result<(), String> {
    let objects = layout.common_dir.join("objects");
    let list = repo::read(&objects.join("info/alternates")).unwrap_or_default();
    for line in list.split_str("\n").filter(|line| !line.is_empty() && !line.starts_with(b"#")) {
        let alternate = real(&objects.join(line.to_path_lossy()));
        let borrows_in_turn = alternate.join("info/alternates").symlink_metadata().is_ok();
        if !alternate.is_dir()
            || !workspace.roots.contains(&alternate)
            || borrows_in_turn
            || line.starts_with(b"\"")
        {
            return Err("it borrows objects from outside the roots, or through a chain (alternates). Add that \
                repository as a root, or copy the objects in with `git repack -a -d` and delete \
                objects/info/alternates".into());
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

/// Loose objects are too many to list on every call, so each is checked when it is read.
fn check_links(layout: &Layout, folder: &Path, depth: Depth) -> Result<(), String> {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(kind) = entry.file_type() else { continue };
        if kind.is_dir() && depth == Depth::All {
            check_links(layout, &entry.path(), depth)?;
        } else if is_settings_file(&entry)
            && entry.metadata().is_ok_and(|file| file.len() > repo::LONGEST_FILE)
        {
            // gix would read what our own checks did not.
            return Err(format!("{} is too large", entry.path().display()));
        } else if !kind.is_dir() && !kind.is_file() {
            let (name, path) = (entry.file_name(), entry.path());
            // Hooks have rules of their own, and the socket is that of git's file watcher.
            let is_unused = name == "hooks" || name == "fsmonitor--daemon.ipc";
            let target = real(&path);
            let is_inner_link =
                kind.is_symlink() && target.starts_with(layout.common_dir.join("refs"));
            if !is_unused && !is_inner_link {
                return Err(format!(
                    "{} is a link or a special file, and is not followed",
                    path.display()
                ));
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

fn check_format(settings: &Settings) -> anyhow::Result<()> {
    for section in settings.all.sections_by_name("extensions").into_iter().flatten() {
        for name in section.value_names() {
            let value = section.value(&name).unwrap_or_default();
            let name = name.to_lowercase();
            anyhow::ensure!(
                KNOWN_EXTENSIONS.contains(&&*name) || (name == "refstorage" && value == "files"),
                "the repository uses extensions.{name} = {value}, a format that toolpen cannot read{}",
                if value == "reftable" {
                    ". `git refs migrate --ref-format=files` converts it"
                } else {
                    ""
                }
            );
        }
    }
    Ok(())
}

fn visible_folders(workspace: &Workspace, work_tree: &Path) -> Vec<BString> {
    if workspace.roots.contains(work_tree) {
        return vec![BString::default()];
    }
    let roots = workspace.roots.as_slice().iter().filter(|root| root.path.starts_with(work_tree));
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
