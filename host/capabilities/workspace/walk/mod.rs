//! The one walker, so that every tool sees the same files.

mod ignore_rules;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use cap_std::fs::{Dir, FileType};
use rayon::prelude::*;

use self::ignore_rules::IgnoreRules;
use super::git_dir::is_git_directory;
use super::resolve::Lookup;
use super::roots::Root;
use super::spelling::{fold, fold_path};
use super::{Error, Kind, Location, Problem, Result, Workspace, git_dir, system};
use crate::base::glob::{Case, GlobSet};
use crate::base::paths;
use crate::base::skip::{Reason, Skip};
use crate::base::threads::{Unpoisoned, in_parallel};

const MAX_DEPTH: usize = 128;
pub(super) const MAX_FILES: usize = 1_000_000;

#[derive(Clone, Copy, Default)]
pub struct WalkOptions<'a> {
    /// Only the files whose relative path matches one are listed. None lists all.
    pub globs: &'a [String],
    /// The files whose relative path matches one are left out.
    pub exclude: &'a [String],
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
    fn before_listing(&self, _real: &Path) {}

    fn enters(&self, _: &Folder) -> bool {
        true
    }

    fn visit_file(&self, file: &WalkedFile);
}

impl<F: Fn(&WalkedFile) + Sync> Visitor for F {
    fn visit_file(&self, file: &WalkedFile) {
        self(file);
    }
}

pub struct Folder<'a> {
    pub real: &'a Path,
    /// Relative to where the walk began.
    pub path: &'a str,
    entries: &'a [(OsString, FileType)],
    rules: Option<&'a IgnoreRules>,
}

/// A file that the walk lists.
pub struct WalkedFile<'a> {
    pub folder: &'a Dir,
    pub name: &'a OsStr,
    /// Relative to where the walk began.
    pub path: &'a str,
    pub is_link: bool,
}

/// The files that a caller wants, by their relative paths.
pub(super) struct PathFilter {
    globs: GlobSet,
    exclude: GlobSet,
}

struct Walk<'a> {
    visitor: &'a dyn Visitor,
    workspace: &'a Workspace,
    root: &'a Root,
    filter: PathFilter,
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
    /// Lists the files at any depth below a folder.
    pub fn walk(&self, folder: &str, options: WalkOptions) -> Result<Listing> {
        let place = self.resolve(folder, Lookup::READ)?;
        if !options.takes_ignored
            && !options.takes_secrets
            && let Some(part) = self.part_of_view(&place)
        {
            return Ok(part.select(self, &PathFilter::new(options)?).into_listing(place.location));
        }
        self.visit(folder, options, &|_: &WalkedFile| {})
    }

    /// None if the link at that absolute path leads to a file that may be read.
    pub(super) fn why_link_unlistable(&self, link: &Path) -> Option<Reason> {
        match self.stat(&link.to_string_lossy()).map(|entry| entry.kind) {
            Ok(Kind::File) => None,
            Ok(Kind::Folder) => Some(Reason::LinkToFolder),
            _ => Some(Reason::BrokenLink),
        }
    }

    /// Whether the work tree around a root ignores it. A walk lists its files all the same.
    pub fn is_ignored_root(&self, folder: &Path) -> bool {
        self.roots
            .holding(folder)
            .is_some_and(|(root, _)| IgnoreRules::is_ignored_from_above(folder, root))
    }

    /// As [`Self::walk`], and shows each folder and file to `visitor` while it is open.
    pub fn visit(
        &self,
        folder: &str,
        options: WalkOptions,
        visitor: &dyn Visitor,
    ) -> Result<Listing> {
        let place = self.resolve(folder, Lookup::READ)?;
        let handle = system::open_for_listing(&place.open_folder()?, ".".as_ref())
            .map_err(|error| place.io_error(error))?;
        let root = self.roots.of(&place.location);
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
            filter: PathFilter::new(options)?,
            takes_secrets: options.takes_secrets,
            own_paths: self.protection().own_paths_below(&place.real),
            listing: Mutex::new(listing),
        };
        let top = Level { handle, real: place.real, prefix: String::new(), rules, depth: 0 };

        in_parallel(|| walk.visit(top)).flatten().map_err(|error| Error::io(folder, error))?;

        listing = walk.listing.into_unlocked();
        if listing.files.len() > MAX_FILES {
            return Err(Problem::TooManyFiles.at(folder));
        }
        listing.files.sort_unstable();

        Ok(listing)
    }
}

impl Walk<'_> {
    fn visit(&self, mut level: Level) -> io::Result<()> {
        self.workspace.check_cancelled()?;
        self.visitor.before_listing(&level.real);
        let entries = system::entries(&level.handle)?;
        let has = |name: &str| entries.iter().any(|(entry, _)| entry == name);
        if is_git_directory(has) {
            let path = level.prefix.strip_suffix('/').unwrap_or(".");
            self.skip(path.into(), Reason::GitDirectory);
            return Ok(());
        }
        self.update_rules(&mut level, has(".git"), has(".gitignore"));
        let folder = Folder {
            real: &level.real,
            path: level.prefix.trim_end_matches('/'),
            entries: &entries,
            rules: level.rules.as_ref(),
        };
        if self.listing().files.len() > MAX_FILES || !self.visitor.enters(&folder) {
            return Ok(());
        }
        self.list_files(&level, &entries).into_par_iter().for_each(|(name, path)| {
            if let Err(error) = level.below(name, &path).and_then(|below| self.visit(below)) {
                self.skip(path, error.into());
            }
        });
        Ok(())
    }

    /// Adds the folder's own ignore rules to those that reach it from above.
    fn update_rules(&self, level: &mut Level, is_repository: bool, has_gitignore: bool) {
        let Some(rules) = &mut level.rules else { return };
        // A repository inside another starts afresh.
        if level.depth > 0 && is_repository {
            *rules = IgnoreRules::at_top(&level.real, self.root);
        }
        if has_gitignore {
            rules.add(git_dir::read_in(&level.handle, ".gitignore"));
        }
        // Whoever names a folder in which everything is ignored means those files.
        let is_named_subfolder = level.depth == 0 && level.real != self.root.path && !is_repository;
        if is_named_subfolder && rules.ignores_every_name() {
            level.rules = None;
        }
    }

    /// Lists the files among a folder's entries. Returns the subfolders to enter, with their paths.
    fn list_files<'e>(
        &self,
        level: &Level,
        entries: &'e [(OsString, FileType)],
    ) -> Vec<(&'e OsStr, String)> {
        let mut folders = Vec::new();
        for (name, kind) in entries {
            let path = [&level.prefix, &*name.to_string_lossy()].concat();
            let is_wanted = kind.is_dir() || self.filter.matches(&path);
            if !is_wanted
                || self.is_hidden(level, name)
                || !self.workspace.may_read_in(&level.real, name, kind.is_dir())
            {
                continue;
            }
            if level.rules.as_ref().is_some_and(|rules| rules.ignores(name, kind.is_dir())) {
                self.listing().ignored.push(path);
            } else if let Some(reason) = self.why_unlistable(level, name, kind) {
                self.skip(path, reason);
            } else if kind.is_dir() {
                folders.push((&**name, path));
            } else {
                let is_link = kind.is_symlink();
                self.visitor.visit_file(&WalkedFile {
                    folder: &level.handle,
                    name,
                    path: &path,
                    is_link,
                });
                self.listing().files.push(path);
            }
        }
        folders
    }

    /// Whether it is git's directory or toolpen's own, which no listing mentions.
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
            return (level.depth == MAX_DEPTH).then_some(Reason::TooDeep { folders: MAX_DEPTH });
        }
        let real = level.real.join(name);
        if !self.takes_secrets && self.workspace.protection().secrets.has_name(&real) {
            return Some(Reason::SecretsFile);
        }
        if !kind.is_symlink() {
            return (!kind.is_file()).then_some(Reason::NotRegular);
        }
        self.workspace.why_link_unlistable(&real)
    }

    fn skip(&self, path: String, reason: Reason) {
        self.listing().skipped.push(reason.at(path));
    }

    fn listing(&self) -> MutexGuard<'_, Listing> {
        self.listing.locked()
    }
}

impl PathFilter {
    pub fn new(options: WalkOptions) -> Result<Self> {
        Ok(Self {
            globs: GlobSet::new(options.globs, Case::Ignored)?,
            exclude: GlobSet::new(options.exclude, Case::Ignored)?,
        })
    }

    pub fn matches(&self, path: &str) -> bool {
        (self.globs.is_empty() || self.globs.matches(path)) && !self.exclude.matches(path)
    }
}

impl Folder<'_> {
    /// Their paths, relative to where the walk began.
    pub(super) fn subfolders(&self) -> impl Iterator<Item = String> {
        let folders = self.entries.iter().filter(|(_, kind)| kind.is_dir());
        folders.map(|(name, _)| paths::below(self.path, &name.to_string_lossy()))
    }

    pub(super) fn ignores_every_name(&self) -> bool {
        self.rules.is_some_and(IgnoreRules::ignores_every_name)
    }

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
