//! Which paths differ between the index and the files. Files are read through the roots' handles.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::{Dir, Metadata};
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::{Flags, Stage};
use gix::index::{Entry, State};
use gix::objs::Kind;
use gix::objs::tree::EntryKind;

use super::compare::Change;
use super::convert::Converter;
use crate::base::skip::Reason;
use crate::base::text;
use crate::capabilities::git::objects::Version;
use crate::capabilities::git::{Error, Repository, Result, Unreadable};
use crate::capabilities::workspace::{FileStamp, FolderCursor, WalkOptions, open_regular};

/// The files below one root, visited in sorted order.
struct Scan<'a> {
    repository: &'a Repository,
    index: &'a State,
    /// The root's folder in the repository. Empty, or ending in `/`.
    top: &'a BStr,
    cursor: FolderCursor,
    converter: Option<Converter<'a>>,
    /// How many more bytes of content the diff may hold.
    room: usize,
    changes: Vec<Change>,
}

impl Repository {
    pub(super) fn unstaged(&self, index: &State) -> Result<Vec<Change>> {
        let is_outermost = |folder: &&BString| {
            !self.visible.iter().any(|other| other != *folder && folder.starts_with(other))
        };
        let mut changes = Vec::new();
        let mut room = self.room_for_diff();
        for folder in self.visible.iter().filter(is_outermost) {
            let top = folder.as_ref();
            let path = self.absolute(top).to_string_lossy().into_owned();
            let cursor = self.workspace.cursor(&path)?;
            let mut scan =
                Scan { repository: self, index, top, cursor, converter: None, room, changes };
            scan.tracked()?;
            scan.untracked(&path)?;
            Scan { room, changes, .. } = scan;
        }
        Ok(changes)
    }
}

impl<'a> Scan<'a> {
    fn tracked(&mut self) -> Result<()> {
        let index = self.index;
        let entries = index.prefixed_entries(self.top).unwrap_or_default();
        let is_sparse = self.repository.settings.flag("core.sparseCheckout", false);
        for stages in entries.chunk_by(|a, b| a.path(index) == b.path(index)) {
            let entry = &stages[0];
            let path = stages[0].path(index);
            if entry.stage() != Stage::Unconflicted {
                self.changes.push(Change::skipped(
                    path.into(),
                    Some(Version::of(entry)),
                    Reason::Conflict,
                ));
                continue;
            }
            // In a sparse checkout, a file that is there after all counts.
            let is_left_out = entry.flags.contains(Flags::SKIP_WORKTREE)
                && !(is_sparse && !entry.mode.is_sparse() && self.is_present(path)?);
            if !is_left_out && !entry.flags.contains(Flags::ASSUME_VALID) {
                let old = (!entry.flags.contains(Flags::INTENT_TO_ADD)).then(|| Version::of(entry));
                self.compare(path, Some(entry), old)?;
            }
        }
        Ok(())
    }

    fn untracked(&mut self, absolute: &str) -> Result<()> {
        let options = WalkOptions { takes_secrets: true, ..WalkOptions::default() };
        let listing = self.repository.workspace.walk(absolute, options)?;
        let ignores_case = self.repository.settings.flag("core.ignoreCase", false);
        let key = |path: &BStr| {
            if ignores_case { path.to_string().to_lowercase() } else { path.to_string() }
        };
        let tracked: HashSet<_> =
            self.index.entries().iter().map(|entry| key(entry.path(self.index))).collect();

        let listed = listing.files.iter().map(|path| (path, None));
        let unlisted = listing.skipped.iter().map(|skipped| (&skipped.path, Some(&skipped.reason)));
        let mut repositories = BTreeSet::new();
        for (path, problem) in listed.chain(unlisted) {
            let path = BString::from([&**self.top, path.as_bytes()].concat());
            if tracked.contains(&key(path.as_ref())) {
                continue;
            }
            let Some((handle, name)) = self.enter(path.as_ref())? else { continue };
            let is_link = handle.symlink_metadata(name).is_ok_and(|metadata| metadata.is_symlink());
            match (self.nested_repository(), problem) {
                (Some(nested), _) => {
                    repositories.insert(nested);
                }
                (None, Some(problem)) if !is_link => {
                    self.changes.push(Change::skipped(path, None, problem.clone()))
                }
                (None, _) => {
                    self.compare(path.as_ref(), None, self.in_sparse_folder(path.as_ref())?)?
                }
            }
        }
        // Submodules were compared as pointers already.
        for path in repositories.into_iter().filter(|path| !tracked.contains(&key(path.as_ref()))) {
            self.changes.push(Change::skipped(path, None, Reason::NestedRepository));
        }
        Ok(())
    }

    /// The outermost untracked folder with a `.git` of its own, on the way to the last path entered.
    fn nested_repository(&self) -> Option<BString> {
        self.cursor.open_folders().find_map(|(path, handle)| {
            handle.symlink_metadata(".git").ok()?;
            let mut path = BString::from([self.top, path.as_bstr()].map(|part| &**part).concat());
            if self.index.prefixed_entries(path.as_ref()).is_some() {
                return None;
            }
            path.pop();
            Some(path)
        })
    }

    fn is_present(&mut self, path: &BStr) -> Result<bool> {
        Ok(self.enter(path)?.is_some_and(|(folder, name)| folder.symlink_metadata(name).is_ok()))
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

    /// Adds a change if the file on disk differs from `old`.
    fn compare(&mut self, path: &BStr, entry: Option<&Entry>, old: Option<Version>) -> Result<()> {
        self.repository.workspace.check_cancelled()?;
        let change = match self.present_version(path, entry, old.as_ref()) {
            Ok(new)
                if old.as_ref().map(|old| (old.kind, old.id))
                    == new.as_ref().map(|new| (new.kind, new.id)) =>
            {
                return Ok(());
            }
            Ok(new) => {
                let size = new
                    .as_ref()
                    .and_then(|new| new.unstored.as_ref())
                    .map_or(0, |bytes| bytes.len());
                match self.room.checked_sub(size) {
                    Some(room) => {
                        self.room = room;
                        Change { path: path.into(), old, new, skipped: None }
                    }
                    None => Change::skipped(path.into(), old, Reason::ChangeTooLarge),
                }
            }
            Err(Error::Skipped { reason, .. }) => Change::skipped(path.into(), old, reason),
            Err(error) => Change::skipped(path.into(), old, io::Error::other(error).into()),
        };
        self.changes.push(change);
        Ok(())
    }

    /// What `git add` would put into the index. An error is the reason to skip the path.
    fn present_version(
        &mut self,
        path: &BStr,
        entry: Option<&Entry>,
        old: Option<&Version>,
    ) -> Result<Option<Version>> {
        let repository = self.repository;
        let index = self.index;
        let Some((folder, name)) = self.enter(path)? else {
            return Ok(None);
        };
        let metadata = match folder.symlink_metadata(name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            outcome => outcome?,
        };
        if metadata.is_dir() {
            return Ok(old
                .filter(|old| old.kind == EntryKind::Commit)
                .map(|old| repository.checked_out(path, old)));
        }
        let kind = repository.kind_of(&metadata, old);
        if let (Some(entry), Some(old)) = (entry, old)
            && old.kind == kind
            && is_untouched(entry, &metadata, index)
        {
            return Ok(Some(old.clone()));
        }

        let content = if metadata.is_symlink() {
            folder.read_link_contents(name)?.into_os_string().into_encoded_bytes()
        } else {
            let (file, _) = open_regular(folder, name)?;
            let converter = self.converter(path)?;
            let obstacle = match converter.filter(path) {
                Some(filter) => Some(Reason::NeedsFilter(filter)),
                None => repository.workspace.limits().check_size(metadata.len()).err(),
            };
            if let Some(reason) = obstacle {
                return match repository.unconverted(file, metadata.len(), kind, old)? {
                    Some(version) => Ok(Some(version)),
                    None => Err(Error::Skipped { path: path.to_string(), reason }),
                };
            }
            let mut content = Vec::new();
            file.take(metadata.len()).read_to_end(&mut content)?;
            converter.to_git(path, content, old)?
        };
        repository.unstored(kind, content).map(Some)
    }

    /// The folder that holds `path`, and the name in it. None if there is no such folder.
    fn enter<'p>(&mut self, path: &'p BStr) -> Result<Option<(&Dir, &'p OsStr)>> {
        let below_top = path.strip_prefix(&**self.top).ok_or(Unreadable::UnsortedIndex)?;
        match self.cursor.enter(below_top) {
            Ok(entered) => Ok(Some(entered)),
            Err(error) => match error.kind() {
                io::ErrorKind::InvalidInput => Err(Unreadable::UnsafeName.into()),
                io::ErrorKind::PermissionDenied => Err(error.into()),
                _ => Ok(None),
            },
        }
    }

    fn converter(&mut self, path: &BStr) -> Result<&Converter<'a>> {
        let path = path.to_path_lossy();
        let folder = path.parent().unwrap_or(Path::new(""));
        let kept = self.converter.take().filter(|converter| converter.folder == folder);
        Ok(self.converter.insert(kept.map_or_else(|| Converter::new(self.repository, folder), Ok)?))
    }
}

impl Repository {
    /// A version for content from the work tree. Of binary content, it keeps only the start.
    pub(super) fn unstored(&self, kind: EntryKind, mut content: Vec<u8>) -> Result<Version> {
        let id = gix::objs::compute_hash(self.git.object_hash(), Kind::Blob, &content)?;
        if text::is_binary(&content) {
            content.truncate(text::SNIFFED_BYTES);
            content.shrink_to_fit();
        }
        Ok(Version { kind, id, unstored: Some(Arc::new(content)) })
    }

    fn kind_of(&self, metadata: &Metadata, old: Option<&Version>) -> EntryKind {
        let old = old.map(|old| old.kind);
        let is_executable = match FileStamp::of(metadata).is_executable {
            Some(on_disk) if self.settings.flag("core.fileMode", true) => on_disk,
            _ => old == Some(EntryKind::BlobExecutable),
        };
        if metadata.is_symlink()
            || (old == Some(EntryKind::Link) && !self.settings.flag("core.symlinks", true))
        {
            EntryKind::Link
        } else if is_executable {
            EntryKind::BlobExecutable
        } else {
            EntryKind::Blob
        }
    }

    /// A submodule is a pointer: only the commit that it has checked out counts.
    fn checked_out(&self, path: &BStr, recorded: &Version) -> Version {
        let folder = self.absolute(path);
        let submodule = Self::open(self.workspace.clone(), &folder.to_string_lossy()).ok();
        let head = submodule
            .filter(|inner| inner.layout.work_tree == folder)
            .and_then(|inner| inner.head().ok()?);
        Version::stored(EntryKind::Commit, head.unwrap_or(recorded.id))
    }
}

/// Whether the file looks as it did when it was staged. One written in the same instant as the
/// index may have changed unseen.
fn is_untouched(entry: &Entry, metadata: &Metadata, index: &State) -> bool {
    let then = &entry.stat;
    let now = FileStamp::of(metadata);
    let is_same = |then: gix::index::entry::stat::Time, (seconds, nanoseconds): (i64, i64)| {
        then.secs == seconds as u32 && (then.nsecs == 0 || then.nsecs == nanoseconds as u32)
    };
    let written = index.timestamp();
    // Without nanoseconds, it may be from any moment of its second.
    let nanoseconds = if then.mtime.nsecs == 0 { u32::MAX } else { then.mtime.nsecs };
    let staged_time = (i64::from(then.mtime.secs), nanoseconds);
    then.size == metadata.len() as u32
        && is_same(then.mtime, now.modified)
        && now.changed.is_none_or(|changed| is_same(then.ctime, changed))
        && staged_time < (written.unix_seconds(), written.nanoseconds())
}
