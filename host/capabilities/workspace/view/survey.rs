//! The walk that makes a view.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use cap_fs_ext::MetadataExt;

use super::{FileState, Names, View};
use crate::base::skip::Reason;
use crate::base::threads::Unpoisoned;
use crate::capabilities::workspace::folder_watch::FolderWatch;
use crate::capabilities::workspace::git_dir::{Layout, Settings, enclosing_work_tree};
use crate::capabilities::workspace::resolve::Resolved;
use crate::capabilities::workspace::{
    FileStamp, Folder, Result, Root, Visitor, WalkOptions, WalkedFile, Workspace,
};

/// What tools install or build, where no ignore file says so.
const FOREIGN_FOLDERS: [&str; 7] =
    ["node_modules", "bower_components", "site-packages", ".next", ".nuxt", ".tox", ".yarn"];

pub struct Survey {
    pub view: Arc<View>,
    /// None if some change could go unreported.
    pub watch: Option<FolderWatch<()>>,
    /// The files with a second name, through which they can change unreported.
    pub hard_links: Vec<String>,
    /// The ignore rules and settings that lie where nothing is watched, with their stamps.
    pub rule_files: Vec<(PathBuf, Option<u64>)>,
}

struct Surveyor<'a> {
    root: &'a Root,
    watch: Mutex<Option<FolderWatch<()>>>,
    found: Mutex<Found>,
}

#[derive(Default)]
struct Found {
    files: Vec<(String, FileState)>,
    names: Names,
    hard_links: Vec<String>,
    rule_files: Vec<(PathBuf, Option<u64>)>,
}

impl Survey {
    pub fn of(
        workspace: &Workspace,
        place: &Resolved,
        watch: Option<FolderWatch<()>>,
    ) -> Result<Self> {
        let root = workspace.roots.of(&place.location);
        let surveyor = Surveyor { root, watch: Mutex::new(watch), found: Mutex::default() };
        surveyor.note_rules_above(&place.real);
        let listing = workspace.visit(&place.location.path, WalkOptions::default(), &surveyor)?;

        let Found { mut files, mut names, hard_links, rule_files } = surveyor.found.into_unlocked();
        files.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let (paths, files) = files.into_iter().unzip();
        names.paths = paths;
        names.ignored = listing.ignored;
        names.ignored.sort_unstable();
        for skip in listing.skipped {
            match skip.reason {
                Reason::LinkToFolder | Reason::BrokenLink => names.links.push(skip.path),
                _ => names.skipped.push(skip),
            }
        }
        names.links.sort_unstable();
        for skips in [&mut names.skipped, &mut names.foreign] {
            skips.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        }
        let view = Arc::new(View { real: place.real.clone(), names: Arc::new(names), files });
        Ok(Self { view, watch: surveyor.watch.into_unlocked(), hard_links, rule_files })
    }
}

impl Surveyor<'_> {
    /// Notes the stamps of the files that bear on what is ignored in `folder`, and lie above it or
    /// in git's directory.
    fn note_rules_above(&self, folder: &Path) {
        if self.watch.locked().is_none() {
            return;
        }
        let work_tree = enclosing_work_tree(folder).unwrap_or(&self.root.path);
        let layout = self.root.layout_of(work_tree);
        let mut paths = BTreeSet::new();
        for above in folder.ancestors().skip(1).take_while(|above| above.starts_with(work_tree)) {
            paths.insert(above.join(".gitignore"));
        }
        paths.extend(layout.info_file("exclude"));
        // What is tracked is never ignored, so the index counts too.
        paths.extend(["index", "config"].map(|name| layout.git_dir.join(name)));
        if let Ok(settings) = Settings::load(&layout) {
            let sections = settings.user.sections();
            paths.extend(sections.filter_map(|section| section.meta().path.clone()));
            paths.extend(settings.excludes_file(&layout));
        }
        let stamped = paths.into_iter().map(|path| (path.clone(), stamp_of(&path)));
        self.found.locked().rule_files.extend(stamped);
    }
}

impl Visitor for Surveyor<'_> {
    /// A folder is watched before it is listed, so that no change falls between the two.
    fn before_listing(&self, real: &Path) {
        self.watch.locked().take_if(|watch| !watch.add(real, ()));
    }

    fn enters(&self, folder: &Folder) -> bool {
        let is_top = folder.path.is_empty();
        if !is_top && let Some(what) = why_foreign(folder) {
            let skip = Reason::NotHandWritten(what.into()).at(folder.path);
            self.found.locked().names.foreign.push(skip);
            return false;
        }
        if !is_top && folder.has(".git") {
            self.note_rules_above(folder.real);
        }
        let is_plain = !folder.ignores_every_name();
        let subfolders: Vec<_> = folder.subfolders().collect();
        let names = &mut self.found.locked().names;
        names.folders.extend(subfolders);
        if is_plain {
            names.plain_folders.insert(folder.path.into());
        }
        true
    }

    fn visit_file(&self, file: &WalkedFile) {
        let path = file.path.to_owned();
        if file.is_link {
            return self.found.locked().names.links.push(path);
        }
        let metadata = file.folder.symlink_metadata(file.name);
        let mut found = self.found.locked();
        match metadata {
            Ok(metadata) => {
                if metadata.nlink() > 1 {
                    found.hard_links.push(path.clone());
                }
                found.files.push((path, FileState::of(&metadata)));
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            Err(error) => found.names.skipped.push(Reason::from(error).at(path)),
        }
    }
}

pub fn stamp_of(path: &Path) -> Option<u64> {
    Some(FileStamp::hash(&cap_std::fs::Metadata::from_just_metadata(path.metadata().ok()?)))
}

fn why_foreign(folder: &Folder) -> Option<&'static str> {
    let is_named = |name: &&str| folder.real.ends_with(name);
    let is_worktree =
        |top: &Path| Layout::of(top).git_dir.parent().is_some_and(|up| up.ends_with("worktrees"));
    let is_beside = |name: &&str| folder.real.with_file_name(name).symlink_metadata().is_ok();
    let is_a_package_build =
        is_named(&"dist") && ["package.json", "pyproject.toml", "setup.py"].iter().any(is_beside);
    if is_a_package_build
        || FOREIGN_FOLDERS.iter().any(is_named)
        || folder.has("pyvenv.cfg")
        || folder.has("CACHEDIR.TAG")
    {
        Some("installed or built by a tool")
    } else {
        (folder.has(".git") && is_worktree(folder.real)).then_some("a linked worktree")
    }
}
