//! Which paths differ between the index and the files.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::{Flags, Stage};
use gix::index::{Entry, State};
use gix::objs::tree::EntryKind;

use super::Reader;
use super::stat::{Modes, is_untouched};
use crate::base::skip::Reason;
use crate::base::threads::Unpoisoned;
use crate::capabilities::git::diff::Change;
use crate::capabilities::git::objects::Version;
use crate::capabilities::git::pathspec::Pathspec;
use crate::capabilities::git::{Error, Repository, Result};
use crate::capabilities::workspace::{Folder, Visitor, WalkOptions, WalkedFile};

/// How much the caller needs to know of each change.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// No content is kept, and untracked files are not read.
    Paths,
    Content,
    /// Also that of files in conflict, which come as new ones.
    ContentOfConflictsToo,
}

#[derive(Default)]
pub struct WorkTreeChanges {
    pub tracked: Vec<Change>,
    pub untracked: Vec<Change>,
    /// The files and the outermost folders that git's ignore rules left out.
    pub ignored: Vec<BString>,
}

struct Scan<'a> {
    repository: &'a Repository,
    index: &'a State,
    pathspec: &'a Pathspec,
    detail: Detail,
    /// How many more bytes of content the changes may hold.
    room: usize,
    changes: WorkTreeChanges,
}

/// Sorts the files while the walk has their folders open, on all its threads.
struct Sorter<'a> {
    index: &'a State,
    pathspec: &'a Pathspec,
    top: &'a BStr,
    modes: Modes,
    /// By the number of the entry in the index.
    is_untouched: Vec<AtomicBool>,
    not_in_index: Mutex<Vec<BString>>,
}

impl Repository {
    pub(in crate::capabilities::git) fn scan_work_tree(
        &self,
        index: &State,
        pathspec: &Pathspec,
        detail: Detail,
    ) -> Result<WorkTreeChanges> {
        let changes = WorkTreeChanges::default();
        let mut scan =
            Scan { repository: self, index, pathspec, detail, room: self.room_for_diff(), changes };
        for mut reader in self.readers(index)? {
            scan.root(&mut reader)?;
        }
        Ok(scan.changes)
    }
}

impl Visitor for Sorter<'_> {
    fn enters(&self, folder: &Folder) -> bool {
        let path = [self.top, folder.path.into()].map(|part| &**part).concat();
        self.pathspec.reaches_into(path.trim_end_with(|c| c == '/').into())
    }

    fn visit_file(&self, file: &WalkedFile) {
        let path = BString::from([self.top, file.path.into()].map(|part| &**part).concat());
        let Ok(number) = self.index.entry_index_by_path(path.as_ref()) else {
            return self.not_in_index.locked().push(path);
        };
        let entry = self.index.entry(number);
        let kind = Version::of(entry).kind;
        if !entry.flags.contains(Flags::INTENT_TO_ADD)
            && self.pathspec.matches(path.as_ref())
            && let Ok(metadata) = file.folder.symlink_metadata(file.name)
            && self.modes.kind_of(&metadata, Some(kind)) == kind
            && is_untouched(entry, &metadata, self.index)
        {
            self.is_untouched[number].store(true, Relaxed);
        }
    }
}

impl Scan<'_> {
    fn root(&mut self, reader: &mut Reader) -> Result<()> {
        let top = reader.top;
        let sorter = Sorter {
            index: self.index,
            pathspec: self.pathspec,
            top,
            modes: reader.modes,
            is_untouched: self.index.entries().iter().map(|_| false.into()).collect(),
            not_in_index: Mutex::default(),
        };
        let options = WalkOptions { takes_secrets: true, ..WalkOptions::default() };
        let folder = self.repository.absolute(top);
        let listing =
            self.repository.workspace.visit(&folder.to_string_lossy(), options, &sorter)?;

        for number in self.index.prefixed_entries_range(top).unwrap_or_default() {
            let entry = self.index.entry(number);
            if entry.stage() != Stage::Unconflicted || !sorter.is_untouched[number].load(Relaxed) {
                self.tracked(reader, number)?;
            }
        }

        let in_repository = |path: &String| BString::from([&**top, path.as_bytes()].concat());
        let listed = sorter.not_in_index.into_unlocked().into_iter().map(|path| (path, None));
        let unlisted =
            listing.skipped.into_iter().map(|skip| (in_repository(&skip.path), Some(skip.reason)));
        let mut others: Vec<_> = listed.chain(unlisted).collect();
        others.sort_by(|a, b| a.0.cmp(&b.0));
        self.changes.ignored.extend(listing.ignored.iter().map(in_repository));
        self.untracked(reader, others)
    }

    fn tracked(&mut self, reader: &mut Reader, number: usize) -> Result<()> {
        let entry = self.index.entry(number);
        let path = entry.path(self.index);
        // A conflict has up to three entries.
        let is_repeat = number > 0 && self.index.entry(number - 1).path(self.index) == path;
        if is_repeat || !self.pathspec.matches(path) || entry.flags.contains(Flags::ASSUME_VALID) {
            return Ok(());
        }
        let change = if entry.stage() != Stage::Unconflicted {
            let ours = self.index.entry_by_path(path).unwrap_or(entry);
            if self.detail == Detail::ContentOfConflictsToo && !ours.mode.is_submodule() {
                let deletion = Change { path: path.into(), old: None, new: None, skipped: None };
                self.compare(reader, path, None, None)?.or(Some(deletion))
            } else {
                Some(Change::skipped(path.into(), Some(Version::of(ours)), Reason::Conflict))
            }
        } else if self.is_left_out(reader, entry)? {
            None
        } else {
            let old = (!entry.flags.contains(Flags::INTENT_TO_ADD)).then(|| Version::of(entry));
            self.compare(reader, path, Some(entry), old)?
        };
        self.changes.tracked.extend(change);
        Ok(())
    }

    /// In a sparse checkout, a file that is there after all counts.
    fn is_left_out(&self, reader: &mut Reader, entry: &Entry) -> Result<bool> {
        if !entry.flags.contains(Flags::SKIP_WORKTREE) {
            return Ok(false);
        }
        let is_sparse_file =
            self.repository.settings.flag("core.sparseCheckout", false) && !entry.mode.is_sparse();
        Ok(!is_sparse_file || reader.metadata(entry.path(self.index))?.is_none())
    }

    /// `found` is sorted, and gives with each path why the walk could not list it.
    fn untracked(
        &mut self,
        reader: &mut Reader,
        found: Vec<(BString, Option<Reason>)>,
    ) -> Result<()> {
        let index = self.index;
        let mut in_lower_case = HashSet::new();
        if !found.is_empty() && self.repository.settings.flag("core.ignoreCase", false) {
            in_lower_case
                .extend(index.entries().iter().map(|entry| entry.path(index).to_lowercase()));
        }
        let is_tracked = |path: &BStr| {
            index.entry_range(path).is_some() || in_lower_case.contains(&path.to_lowercase())
        };
        let mut repositories = BTreeSet::new();
        for (path, problem) in found {
            let path = self.precomposed(path);
            if !self.pathspec.matches(path.as_ref())
                || is_tracked(path.as_ref())
                || self.is_in_submodule(path.as_ref())
            {
                continue;
            }
            let metadata = reader.metadata(path.as_ref());
            let is_link = matches!(metadata, Ok(Some(metadata)) if metadata.is_symlink());
            if let Some(nested) = reader.nested_repository() {
                repositories.insert(nested);
            } else if !is_link && let Some(problem) = problem {
                self.changes.untracked.push(Change::skipped(path, None, problem));
            } else if let Some(old) = self.in_sparse_folder(path.as_ref())? {
                let change = self.compare(reader, path.as_ref(), None, Some(old))?;
                self.changes.tracked.extend(change);
            } else if self.detail == Detail::Paths {
                let unread = Version::stored(EntryKind::Blob, self.index.object_hash().null());
                self.changes.untracked.push(Change {
                    path,
                    old: None,
                    new: Some(unread),
                    skipped: None,
                });
            } else {
                let change = self.compare(reader, path.as_ref(), None, None)?;
                self.changes.untracked.extend(change);
            }
        }
        // Submodules were compared as pointers already.
        for path in repositories.into_iter().filter(|path| !is_tracked(path.as_ref())) {
            self.changes.untracked.push(Change::skipped(path, None, Reason::NestedRepository));
        }
        Ok(())
    }

    /// Git never looks into the folder of a submodule, even if it holds no repository.
    fn is_in_submodule(&self, path: &BStr) -> bool {
        let mut folders =
            path.find_iter("/").filter_map(|slash| self.index.entry_by_path(&path[..slash]));
        folders.any(|entry| entry.mode.is_submodule())
    }

    /// macOS may give a name with its accents split off, and git there puts them back.
    fn precomposed(&self, path: BString) -> BString {
        if cfg!(target_os = "macos")
            && self.repository.settings.flag("core.precomposeUnicode", false)
        {
            return gix::utils::str::precompose_bstr(path.into()).into_owned();
        }
        path
    }

    /// A sparse index holds a whole folder as one entry, so its files only seem to be untracked.
    fn in_sparse_folder(&self, path: &BStr) -> Result<Option<Version>> {
        let mut splits = path.find_iter("/").map(|slash| path.split_at(slash + 1));
        let found = splits
            .find_map(|(folder, rest)| Some((self.index.entry_by_path(folder.into())?, rest)));
        let Some((folder, rest)) = found else { return Ok(None) };
        Ok(self
            .repository
            .find_in_tree(folder.id, rest.into())?
            .filter(|found| found.kind != EntryKind::Tree))
    }

    /// None if the file on disk is the same as `old`.
    fn compare(
        &mut self,
        reader: &mut Reader,
        path: &BStr,
        entry: Option<&Entry>,
        old: Option<Version>,
    ) -> Result<Option<Change>> {
        self.repository.workspace.check_cancelled()?;
        let skipped = |reason| Ok(Some(Change::skipped(path.into(), old.clone(), reason)));
        let mut new = match reader.version(path, entry, old.as_ref()) {
            Ok(new) if Version::are_same(old.as_ref(), new.as_ref()) => return Ok(None),
            Ok(new) => new,
            Err(Error::Skipped { reason, .. }) => return skipped(reason),
            Err(error) => return skipped(io::Error::other(error).into()),
        };
        if let Some(new) = &mut new {
            if self.detail == Detail::Paths {
                new.unstored = None;
            }
            let size = new.unstored.as_ref().map_or(0, |bytes| bytes.len());
            let Some(room) = self.room.checked_sub(size) else {
                return skipped(Reason::ChangeTooLarge);
            };
            self.room = room;
        }
        Ok(Some(Change { path: path.into(), old, new, skipped: None }))
    }
}
