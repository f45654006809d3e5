//! The places inside a root that tools must leave alone, whatever their rights.
//!
//! Git's directory, toolpen's own files and [secrets files](secrets) can be neither read nor
//! changed. What editors, agents or git run on their own is read-only, whether it is known by its
//! [name](names), by a [link](link_table) or by a git setting.

mod link_table;
mod names;
mod secrets;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use self::link_table::LinkTable;
use self::names::{GIT_HOOKS, GIT_SETTINGS, PYTHON, PYTHON_MARKER, ProtectedNames};
pub(super) use self::names::{can_be_lifted, liftable_labels};
pub use self::secrets::SecretsFiles;
use super::git_dir::{Layout, Obeyed, Role, obeyed_paths};
use super::spelling::fold_path;
use super::{Access, Denial, Root, Roots, WorkspaceSettings};
use crate::base::paths::{self, real};

pub struct Protection {
    /// Folded.
    own_paths: Vec<PathBuf>,
    names: ProtectedNames,
    links: LinkTable,
    pub secrets: SecretsFiles,
}

/// A place that is read-only because something that runs on its own points at it.
struct Target {
    /// Folded.
    path: PathBuf,
    /// The entry of `workspace.writable` that lifts it.
    label: String,
    /// False for a word of a command, which may just happen to be a folder's name.
    may_be_folder: bool,
}

impl Protection {
    pub(super) fn new(settings: &WorkspaceSettings, own_paths: &[PathBuf]) -> Self {
        let spellings = |path: &PathBuf| [fold_path(&real(path)), fold_path(path)];
        Self {
            own_paths: own_paths.iter().flat_map(spellings).collect(),
            names: ProtectedNames::new(&settings.writable),
            links: LinkTable::default(),
            secrets: SecretsFiles::new(&settings.allow_secrets).expect("the settings were checked"),
        }
    }

    /// Checks `path`, which lies in the untrusted folder `top`, by its names alone.
    pub fn check_names(&self, top: &Path, path: &Path, access: Access) -> Result<(), Denial> {
        if cfg!(windows) && path.iter().skip(top.iter().count()).any(is_windows_alias) {
            return Err(Denial::WindowsAlias);
        }
        let folded = fold_path(path);
        if folded.iter().any(|name| name == ".git") {
            return Err(Denial::InGitDirectory);
        }
        // Bytes compare far faster than components, and rule out nearly every path.
        let bytes = folded.as_os_str().as_encoded_bytes();
        let holds_it = |own: &PathBuf| {
            bytes.starts_with(own.as_os_str().as_encoded_bytes()) && folded.starts_with(own)
        };
        if self.own_paths.iter().any(holds_it) {
            return Err(Denial::OwnFile);
        }
        if access == Access::Write
            && let Some(label) = self.names.label_for(top, path)
        {
            // Lifting the protection would not help with a secrets file.
            let is_secret = self.secrets.has_name(path);
            return Err(if is_secret { Denial::SecretsFile } else { Denial::Protected { label } });
        }
        Ok(())
    }

    /// Whether tools may learn of this path, which lies in a root.
    pub fn may_show(&self, path: &Path) -> bool {
        self.check_names(path, path, Access::Read).is_ok()
    }

    /// Checks a change to `path`, which lies in `root` and is free of links, by what is around it
    /// and what points at it.
    pub fn check_surroundings(
        &self,
        roots: &Roots,
        root: &Root,
        path: &Path,
    ) -> Result<(), Denial> {
        let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != root.anchor);
        if !self.names.is_lifted(PYTHON) && folders.any(|it| it.join(PYTHON_MARKER).exists()) {
            return Err(Denial::Protected { label: PYTHON.into() });
        }
        let mut targets = self.targets_of_git(roots, path);
        self.add_targets_of_links(roots, root, &mut targets).map_err(Denial::LinksUnknown)?;
        let folded = fold_path(path);
        match targets.iter().find(|target| target.holds(&folded)) {
            Some(target) => Err(Denial::Protected { label: target.label.clone() }),
            None => Ok(()),
        }
    }

    /// What git obeys in the repositories around `path` and around each root.
    fn targets_of_git(&self, roots: &Roots, path: &Path) -> Vec<Target> {
        let starts = roots.iter().map(|root| &*root.path).chain(path.parent());
        let mut folders: Vec<_> = starts.flat_map(Path::ancestors).collect();
        folders.sort_unstable();
        folders.dedup();
        folders.retain(|folder| folder.join(".git").symlink_metadata().is_ok());
        if folders.is_empty() {
            // The user's own settings count all the same.
            folders.push(&roots.first().path);
        }
        let target = |Obeyed { path, role }| {
            let (label, may_be_folder) = match role {
                Role::Hooks => (GIT_HOOKS, true),
                Role::Settings => (GIT_SETTINGS, false),
            };
            Target { path: fold_path(&path), label: label.into(), may_be_folder }
        };
        let obeyed = folders.into_iter().flat_map(|top| obeyed_paths(&Layout::of(top)));
        obeyed.map(target).filter(|target| !self.names.is_lifted(&target.label)).collect()
    }

    /// Adds where each protected link leads. A link inside such a place is protected in turn.
    fn add_targets_of_links(
        &self,
        roots: &Roots,
        root: &Root,
        targets: &mut Vec<Target>,
    ) -> std::io::Result<()> {
        let mut waiting = self.links.around(&roots.untrusted())?;
        let whole_root = fold_path(&root.path);
        // The user has named the root, so it stays writable even if a link leads to all of it.
        targets.retain(|target| !whole_root.starts_with(&target.path));
        loop {
            let count = waiting.len();
            waiting.retain(|link| {
                let folded = fold_path(&link.path);
                let around = targets.iter().find(|target| target.holds(&folded));
                let inherited = around.map(|target| target.label.clone());
                let Some(label) = self.names.label_for(&link.top, &link.path).or(inherited) else {
                    return true;
                };
                let stops = paths::follow_links(Path::new(""), &link.path).into_iter();
                let stops = stops.map(|stop| fold_path(&stop));
                for path in stops.filter(|stop| !whole_root.starts_with(stop)) {
                    targets.push(Target { path, label: label.clone(), may_be_folder: true });
                }
                false
            });
            if waiting.len() == count {
                return Ok(());
            }
        }
    }

    /// Those of toolpen's own paths that lie in `folder`, folded.
    pub fn own_paths_below(&self, folder: &Path) -> Vec<&Path> {
        let folder = fold_path(folder);
        self.own_paths.iter().map(PathBuf::as_path).filter(|own| own.starts_with(&folder)).collect()
    }
}

impl Target {
    fn holds(&self, folded: &Path) -> bool {
        if self.may_be_folder { folded.starts_with(&self.path) } else { folded == self.path }
    }
}

fn is_windows_alias(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.contains(&b':') || name.windows(2).any(|pair| pair[0] == b'~' && pair[1].is_ascii_digit())
}
