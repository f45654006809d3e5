//! The one walker, so that every tool sees the same files.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use cap_std::fs::{Dir, FileType};
use rayon::prelude::*;

use super::ignore_rules::IgnoreRules;
use super::name_filter::NameFilter;
use super::resolve::{Lookup, is_git_directory};
use super::roots::Root;
use super::spelling::{fold, fold_path};
use super::{Error, Result, Workspace, system};
use crate::skip::{self, Reason, Skip};
use crate::threads::{Unpoisoned, in_parallel};
use crate::wit::workspace::{self as wit, Kind, Location};

const DEEPEST: usize = 128;
const MOST_FILES: usize = 1_000_000;

#[derive(Clone, Copy, Default)]
pub struct WalkOptions<'a> {
    /// Only the files whose relative path matches one are listed. None lists all.
    pub globs: &'a [String],
    pub takes_ignored: bool,
    /// For a caller that shows the content of none.
    pub takes_secrets: bool,
}

/// All paths are relative to `folder`.
pub struct Listing {
    pub folder: Location,
    /// Sorted.
    pub files: Vec<String>,
    /// The folders and matching files that git's ignore rules left out.
    pub ignored: Vec<String>,
    pub skipped: Vec<Skip>,
}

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
    takes_secrets: bool,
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
    pub fn walk(&self, folder: &str, options: WalkOptions) -> Result<Listing> {
        self.visit(folder, options, &|_: &Met| {})
    }

    pub fn visit(
        &self,
        folder: &str,
        options: WalkOptions,
        visitor: &dyn Visitor,
    ) -> Result<Listing> {
        let place = self.resolve(folder, Lookup::READ)?;
        let handle = system::open_for_listing(&place.open_folder()?, ".".as_ref())
            .map_err(|error| place.io_error(error))?;
        let root = &self.roots.as_slice()[place.location.root as usize];
        let mut listing = Listing {
            folder: place.location,
            files: Vec::new(),
            ignored: Vec::new(),
            skipped: Vec::new(),
        };
        // An ignored folder has no rules: it was named, so all of it is wanted.
        let rules =
            if options.takes_ignored { None } else { IgnoreRules::above(&place.real, root) };
        let walk = Walk {
            visitor,
            workspace: self,
            root,
            globs: NameFilter::new(options.globs)
                .map_err(|error| Error::Failed(error.to_string()))?,
            takes_secrets: options.takes_secrets,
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

        Ok(listing)
    }
}

impl From<Listing> for wit::Listing {
    fn from(Listing { folder, files, ignored, skipped }: Listing) -> Self {
        Self { folder, files, ignored: ignored.len() as u32, skipped: skip::to_wit(skipped) }
    }
}

impl Walk<'_> {
    fn visit(&self, mut level: Level) -> io::Result<()> {
        self.workspace.check_still_wanted()?;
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
        let is_named_subfolder = level.depth == 0 && level.real != self.root.path && !has(".git");
        level.rules.take_if(|rules| is_named_subfolder && rules.ignores_every_name());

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
                self.listing().ignored.push(path);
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
                self.skip(path, error.into());
            }
        });
        Ok(())
    }

    fn is_hidden(&self, level: &Level, name: &OsStr) -> bool {
        fold(name) == ".git"
            || (!self.own_paths.is_empty()
                && self.own_paths.contains(&&*fold_path(&level.real.join(name))))
    }

    fn why_unlistable(&self, level: &Level, name: &OsStr, kind: &FileType) -> Option<Reason> {
        if name.to_str().is_none() {
            return Some(Reason::NameNotUtf8);
        }
        if kind.is_dir() {
            return (level.depth == DEEPEST).then_some(Reason::TooDeep { folders: DEEPEST });
        }
        let real = level.real.join(name);
        if !self.takes_secrets && self.workspace.guard.secrets.has_name(&real) {
            return Some(Reason::SecretsFile);
        }
        if !kind.is_symlink() {
            return (!kind.is_file()).then_some(Reason::NotRegular);
        }
        match self.workspace.stat(&real.to_string_lossy()).map(|entry| entry.kind) {
            Ok(Kind::File) => None,
            Ok(Kind::Folder) => Some(Reason::LinkToFolder),
            _ => Some(Reason::BrokenLink),
        }
    }

    fn skip(&self, path: String, reason: Reason) {
        self.listing().skipped.push(reason.at(path));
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
