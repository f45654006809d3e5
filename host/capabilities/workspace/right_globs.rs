//! The files to which a plugin's rights to read and to write are narrowed.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use super::{Access, Denial, Workspace};
use crate::base::glob::{self, Case, GlobSet};

/// None stands for every file in the roots.
#[derive(Default)]
pub struct RightGlobs {
    pub read: Option<AllowedPaths>,
    pub write: Option<AllowedPaths>,
}

/// The globs of one right. They match paths below a root, in their exact letter case, and one that
/// names a folder covers all of it.
pub struct AllowedPaths {
    set: GlobSet,
    /// The folders that each glob starts with, before any wildcard.
    prefixes: Vec<PathBuf>,
    /// What to say of any other path. It completes a sentence that starts with that path.
    denial: String,
}

#[derive(Debug, thiserror::Error)]
pub enum GlobError {
    #[error("a glob is relative to the root, as in `docs/**`")]
    NotRelative,
    #[error(transparent)]
    Invalid(#[from] glob::Error),
}

impl AllowedPaths {
    pub fn new(globs: &[&str], denial: String) -> Result<Self, GlobError> {
        let mut patterns = Vec::new();
        let mut prefixes = Vec::new();
        for glob in globs {
            let glob = glob.trim_start_matches("./").trim_end_matches('/');
            let is_plain = |part| matches!(part, Component::Normal(_));
            if glob.is_empty() || !Path::new(glob).components().all(is_plain) {
                return Err(GlobError::NotRelative);
            }
            let has_no_wildcard = |name: &&str| !name.contains(['*', '?', '[', '{', '\\']);
            let prefix: PathBuf = glob.split('/').take_while(has_no_wildcard).collect();
            if prefix == Path::new(glob) {
                patterns.push(format!("{glob}/**"));
            }
            patterns.push(glob.to_owned());
            prefixes.push(prefix);
        }
        Ok(Self { set: GlobSet::new(&patterns, Case::Exact)?, prefixes, denial })
    }

    /// A folder is covered if a file in it could be.
    fn covers(&self, path: &Path, is_folder: bool) -> bool {
        if is_folder {
            self.prefixes.iter().any(|prefix| prefix.starts_with(path) || path.starts_with(prefix))
        } else {
            self.set.matches_path(path)
        }
    }
}

impl Workspace {
    /// `real` is absolute, and free of links.
    pub fn check_rights(&self, real: &Path, is_folder: bool, access: Access) -> Result<(), Denial> {
        let globs = match access {
            Access::Read => &self.rights.read,
            Access::Write => &self.rights.write,
        };
        let Some(globs) = globs else { return Ok(()) };
        let mut below_roots =
            self.roots.iter().filter_map(|root| real.strip_prefix(&root.path).ok());
        if below_roots.any(|path| globs.covers(path, is_folder)) {
            return Ok(());
        }
        Err(Denial::BeyondRights(globs.denial.clone()))
    }

    /// Whether the plugin's rights let it learn of this absolute path.
    pub fn may_read(&self, real: &Path, is_folder: bool) -> bool {
        self.check_rights(real, is_folder, Access::Read).is_ok()
    }

    /// As [`Self::may_read`]. Most plugins have no globs, and for them the path is never built.
    pub fn may_read_in(&self, folder: &Path, relative: &OsStr, is_folder: bool) -> bool {
        !self.has_read_globs() || self.may_read(&folder.join(relative), is_folder)
    }

    /// Whether globs keep the plugin from reading some of the roots.
    pub fn has_read_globs(&self) -> bool {
        self.rights.read.is_some()
    }
}
