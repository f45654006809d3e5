//! All the links that could make a file of a root stand in for a protected one.
//!
//! Finding them takes a walk, and ignore rules cannot shorten it, since a tool may write those.
//! From the second change on, the system's reports of new entries save walking again.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::PYTHON_MARKER;
use super::names::CACHE_MARKER;
use crate::base::paths::real;
use crate::base::recent::Recent;
use crate::base::threads::Unpoisoned;
use crate::capabilities::workspace::folder_watch::{Events, FolderWatch};
use crate::capabilities::workspace::git_dir::enclosing_work_tree;

const MAX_DEPTH: usize = 128;
const MAX_TREES: usize = 32;

/// The system does not report a new mount.
const MAX_AGE: Duration = Duration::from_secs(30);

/// Package managers fill these with links to ordinary source code.
const UNSEARCHED: [&str; 3] = [".git", "node_modules", "site-packages"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub path: PathBuf,
    /// Its names below this folder decide whether it is protected.
    pub top: Arc<Path>,
}

/// By the outermost folder of each root.
#[derive(Default)]
pub struct LinkTable(Recent<PathBuf, Mutex<Option<Tree>>, MAX_TREES>);

struct Tree {
    links: BTreeSet<Link>,
    watch: Option<FolderWatch<Scope>>,
    walked: Instant,
}

/// What is looked for in one folder.
#[derive(Clone)]
struct Scope {
    top: Arc<Path>,
    /// How many levels of folders below it are entered.
    levels: usize,
    only_hidden: bool,
}

impl LinkTable {
    /// The links in these folders, the hidden ones above them in their work tree, and those among
    /// the user's own dotfiles. Some may have gone since.
    pub fn around(&self, folders: &[PathBuf]) -> io::Result<Vec<Link>> {
        let mut links = BTreeSet::new();
        for folder in folders {
            let slot = self.0.get(folder.clone());
            let mut slot = slot.locked();
            let tree = match slot.take() {
                None => Tree::walk(folder, None)?,
                Some(mut tree) => {
                    if tree.catch_up()? {
                        tree
                    } else {
                        Tree::walk(folder, FolderWatch::new(folder, Events::NewEntries))?
                    }
                }
            };
            links.extend(slot.insert(tree).links.iter().cloned());
        }
        Ok(links.into_iter().collect())
    }
}

impl Tree {
    fn walk(folder: &Path, watch: Option<FolderWatch<Scope>>) -> io::Result<Self> {
        let mut tree = Self { links: BTreeSet::new(), watch, walked: Instant::now() };
        let hidden_in = |top: &Path| Scope { top: top.into(), levels: 1, only_hidden: true };
        if let Ok(home) = etcetera::home_dir().map(|home| real(&home)) {
            tree.add_folder(&home, &hidden_in(&home))?;
            tree.add_folder(
                &home.join(".config"),
                &Scope { only_hidden: false, ..hidden_in(&home) },
            )?;
        }
        let work_tree = enclosing_work_tree(folder).unwrap_or(folder);
        for above in folder.ancestors().skip(1).take_while(|above| above.starts_with(work_tree)) {
            tree.add_folder(above, &hidden_in(above))?;
        }
        // Last, so that it replaces a narrower scope for the same folders.
        tree.add_folder(
            folder,
            &Scope { top: folder.into(), levels: MAX_DEPTH, only_hidden: false },
        )?;
        Ok(tree)
    }

    /// Takes in the entries that have appeared. False if only a new walk can tell.
    fn catch_up(&mut self) -> io::Result<bool> {
        if self.walked.elapsed() > MAX_AGE {
            return Ok(false);
        }
        let Some(arrivals) = self.watch.as_mut().and_then(FolderWatch::reports) else {
            return Ok(false);
        };
        for (path, scope) in arrivals {
            if let Ok(metadata) = path.symlink_metadata() {
                self.add_entry(path, metadata.file_type(), &scope)?;
            }
        }
        Ok(true)
    }

    fn add_folder(&mut self, folder: &Path, scope: &Scope) -> io::Result<()> {
        // Watched before it is listed, so that no entry falls between the two.
        self.watch.take_if(|watch| !watch.add(folder, scope.clone()));
        let entries = match folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Err(error) if is_out_of_reach(&error) => return Ok(()),
            entries => entries?,
        };
        let is_marker = |name: &OsStr| {
            name.eq_ignore_ascii_case(CACHE_MARKER) || name.eq_ignore_ascii_case(PYTHON_MARKER)
        };
        if *folder != *scope.top && entries.iter().any(|entry| is_marker(&entry.file_name())) {
            return Ok(());
        }
        for entry in entries {
            if let Ok(kind) = entry.file_type()
                && !kind.is_file()
            {
                self.add_entry(entry.path(), kind, scope)?;
            }
        }
        Ok(())
    }

    fn add_entry(
        &mut self,
        path: PathBuf,
        kind: std::fs::FileType,
        scope: &Scope,
    ) -> io::Result<()> {
        let name = path.file_name().unwrap_or_default();
        if scope.only_hidden && !name.as_encoded_bytes().starts_with(b".") {
            return Ok(());
        }
        if kind.is_symlink() {
            self.links.insert(Link { path, top: scope.top.clone() });
        } else if kind.is_dir() && scope.levels > 0 && !UNSEARCHED.iter().any(|it| name == *it) {
            let below =
                Scope { top: scope.top.clone(), levels: scope.levels - 1, only_hidden: false };
            self.add_folder(&path, &below)?;
        }
        Ok(())
    }
}

/// The user's other programs could not follow a link in such a folder either.
fn is_out_of_reach(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound
            | ErrorKind::NotADirectory
            | ErrorKind::PermissionDenied
            | ErrorKind::InvalidFilename
    )
}
