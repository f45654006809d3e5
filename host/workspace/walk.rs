//! The one walker, so that every tool sees the same files.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use cap_std::fs::{Dir, FileType};
use rayon::prelude::*;

use super::guard::{Access, fold, fold_path};
use super::ignore_rules::IgnoreRules;
use super::name_filter::NameFilter;
use super::resolve::{LastLink, is_git_directory};
use super::roots::Root;
use super::{Error, Result, Workspace, system};
use crate::threads::{Unpoisoned, in_parallel};
use crate::wit::workspace::{Kind, Listing, Skipped};

const DEEPEST: usize = 128;
const MOST_FILES: usize = 1_000_000;

/// Looks at folders and files while the walk has them open.
pub trait Visitor: Sync {
    fn enters(&self, _: &Folder) -> bool {
        true
    }

    fn meet(&self, file: &Met);
}

impl<F: Fn(&Met) + Sync> Visitor for F {
    fn meet(&self, file: &Met) {
        self(file);
    }
}

pub struct Folder<'a> {
    pub real: &'a Path,
    /// Relative to where the walk began.
    pub path: &'a str,
    entries: &'a [(OsString, FileType)],
}

/// A file that the walk lists.
pub struct Met<'a> {
    pub folder: &'a Dir,
    pub name: &'a OsStr,
    /// Relative to where the walk began.
    pub path: &'a str,
    pub is_link: bool,
}

struct Walk<'a> {
    visitor: &'a dyn Visitor,
    workspace: &'a Workspace,
    root: &'a Root,
    globs: NameFilter,
    /// Those of toolpen's own paths that the walk could meet, folded.
    own_paths: Vec<&'a Path>,
    listing: Mutex<Listing>,
}

/// A folder on the way down.
struct Level {
    handle: Dir,
    real: PathBuf,
    /// Relative to where the walk began. Empty, or ending in `/`.
    prefix: String,
    /// None when ignored files are wanted too.
    rules: Option<IgnoreRules>,
    depth: usize,
}

impl Workspace {
    pub fn walk(&self, folder: &str, globs: &[String], include_ignored: bool) -> Result<Listing> {
        self.walk_with(folder, globs, include_ignored, &|_: &Met| {})
    }

    pub fn visit(&self, folder: &str, globs: &[String], visitor: &dyn Visitor) -> Result<Listing> {
        self.walk_with(folder, globs, false, visitor)
    }

    fn walk_with(
        &self,
        folder: &str,
        globs: &[String],
        include_ignored: bool,
        visitor: &dyn Visitor,
    ) -> Result<Listing> {
        let place = self.resolve(folder, Access::Read, LastLink::Target)?;
        let handle = system::open_for_listing(&place.open_folder()?, ".".as_ref())
            .map_err(|error| place.io_error(error))?;
        let root = &self.roots.as_slice()[place.location.root as usize];
        let mut listing =
            Listing { folder: place.location, files: Vec::new(), ignored: 0, skipped: Vec::new() };
        let rules = match (!include_ignored).then(|| IgnoreRules::above(&place.real, root)) {
            Some(None) => return Ok(Listing { ignored: 1, ..listing }),
            rules => rules.flatten(),
        };
        let walk = Walk {
            visitor,
            workspace: self,
            root,
            globs: NameFilter::new(globs).map_err(|error| Error::Failed(error.to_string()))?,
            own_paths: self.guard.own_paths_below(&place.real),
            listing: Mutex::new(listing),
        };
        let top = Level { handle, real: place.real, prefix: String::new(), rules, depth: 0 };

        in_parallel(|| walk.visit(top)).flatten().map_err(|error| Error::io(folder, error))?;

        listing = walk.listing.into_unlocked();
        if listing.files.len() > MOST_FILES {
            return Err(Error::TooLarge(format!(
                "{folder} holds over {MOST_FILES} files: name a folder inside it"
            )));
        }
        listing.files.sort_unstable();
        listing.skipped.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(listing)
    }
}

impl Walk<'_> {
    fn visit(&self, mut level: Level) -> io::Result<()> {
        self.workspace.check_still_wanted()?;
        if level.depth > DEEPEST {
            return Err(io::Error::other(format!("more than {DEEPEST} folders deep")));
        }
        let entries = system::entries(&level.handle)?;
        let folder = Folder {
            real: &level.real,
            path: level.prefix.trim_end_matches('/'),
            entries: &entries,
        };
        let has = |name: &str| folder.has(name);
        if is_git_directory(has)
            || self.listing().files.len() > MOST_FILES
            || !self.visitor.enters(&folder)
        {
            return Ok(());
        }
        if let Some(rules) = &mut level.rules {
            // A repository inside another starts afresh.
            if level.depth > 0 && has(".git") {
                *rules = IgnoreRules::at_top(&level.real, self.root);
            }
            if has(".gitignore") {
                rules.add(crate::repo::read_in(&level.handle, ".gitignore"));
            }
        }

        let mut folders = Vec::new();
        for (name, kind) in &entries {
            let path = [&level.prefix, &*name.to_string_lossy()].concat();
            let is_wanted = kind.is_dir() || self.globs.takes(&path);
            let is_reached = || {
                self.workspace.reach.read.is_none()
                    || self.workspace.reaches(&level.real.join(name), kind.is_dir())
            };
            if !is_wanted || self.is_hidden(&level, name) || !is_reached() {
                continue;
            }
            if level.rules.as_ref().is_some_and(|rules| rules.ignores(name, kind.is_dir())) {
                self.listing().ignored += 1;
            } else if let Some(reason) = self.why_unlistable(&level, name, kind) {
                self.skip(path, reason);
            } else if kind.is_dir() {
                folders.push((name, path));
            } else {
                self.visitor.meet(&Met {
                    folder: &level.handle,
                    name,
                    path: &path,
                    is_link: kind.is_symlink(),
                });
                self.listing().files.push(path);
            }
        }
        folders.into_par_iter().for_each(|(name, path)| {
            if let Err(error) = level.below(name, &path).and_then(|below| self.visit(below)) {
                self.skip(path, &error.to_string());
            }
        });
        Ok(())
    }

    fn is_hidden(&self, level: &Level, name: &OsStr) -> bool {
        fold(name) == ".git"
            || (!self.own_paths.is_empty()
                && self.own_paths.contains(&&*fold_path(&level.real.join(name))))
    }

    fn why_unlistable(&self, level: &Level, name: &OsStr, kind: &FileType) -> Option<&'static str> {
        if name.to_str().is_none() {
            return Some("its name is not valid UTF-8");
        }
        if !kind.is_symlink() {
            return (!kind.is_file() && !kind.is_dir()).then_some("not a regular file");
        }
        match self.workspace.stat(&level.real.join(name).to_string_lossy()).map(|entry| entry.kind)
        {
            Ok(Kind::File) => None,
            Ok(Kind::Folder) => Some("a link to a folder"),
            _ => Some("a link to nothing that can be read"),
        }
    }

    fn skip(&self, path: String, reason: &str) {
        self.listing().skipped.push(Skipped { path, reason: reason.into() });
    }

    fn listing(&self) -> MutexGuard<'_, Listing> {
        self.listing.locked()
    }
}

impl Folder<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.entries.iter().any(|(entry, _)| entry == name)
    }
}

impl Level {
    fn below(&self, name: &OsStr, path: &str) -> io::Result<Self> {
        Ok(Self {
            handle: system::open_for_listing(&self.handle, name)?,
            real: self.real.join(name),
            prefix: format!("{path}/"),
            rules: self.rules.as_ref().map(|rules| rules.below(name)),
            depth: self.depth + 1,
        })
    }
}
