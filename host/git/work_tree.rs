//! Which paths differ between the index and the files. Files are read through the roots' handles.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::{Flags, Stage};
use gix::index::{Entry, State};
use gix::objs::Kind;
use gix::objs::tree::EntryKind;

use super::Repository;
use super::compare::{Change, Version, check_name};
use super::convert::Converter;
use crate::skip::Reason;
use crate::text;
use crate::wit::workspace::Error;
use crate::workspace::{Stamp, WalkOptions, open_regular};

/// The files below one root, visited in sorted order.
struct Scan<'a> {
    repository: &'a Repository,
    index: &'a State,
    /// The open folders from the root down to the last path, each with its path in the repository.
    folders: Vec<(BString, Dir)>,
    converter: Option<Converter<'a>>,
    room: usize,
    changes: Vec<Change>,
}

impl Repository {
    pub(super) fn unstaged(&self, index: &State) -> Result<Vec<Change>> {
        let is_outermost = |folder: &&BString| {
            !self.visible.iter().any(|other| other != *folder && folder.starts_with(other))
        };
        let mut scan = Scan {
            repository: self,
            index,
            folders: Vec::new(),
            converter: None,
            room: self.room_for_diff(),
            changes: Vec::new(),
        };
        for folder in self.visible.iter().filter(is_outermost) {
            let path =
                self.layout.work_tree.join(folder.to_path_lossy()).to_string_lossy().into_owned();
            scan.folders =
                vec![(folder.clone(), self.workspace.open_folder(&path).map_err(Error::plain)?)];
            scan.tracked(folder.as_ref())?;
            scan.untracked(folder.as_ref(), &path)?;
        }
        Ok(scan.changes)
    }
}

impl<'a> Scan<'a> {
    fn tracked(&mut self, folder: &BStr) -> Result<()> {
        let index = self.index;
        let entries = index.prefixed_entries(folder).unwrap_or_default();
        let is_sparse = self.repository.settings.flag("core.sparseCheckout", false);
        for stages in entries.chunk_by(|a, b| a.path(index) == b.path(index)) {
            let (entry, path) = (&stages[0], stages[0].path(index));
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

    fn untracked(&mut self, folder: &BStr, absolute: &str) -> Result<()> {
        let options = WalkOptions { takes_secrets: true, ..WalkOptions::default() };
        let listing = self.repository.workspace.walk(absolute, options).map_err(Error::plain)?;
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
            let path = BString::from([&**folder, path.as_bytes()].concat());
            if tracked.contains(&key(path.as_ref())) {
                continue;
            }
            let Some((handle, name)) = self.enter(path.as_ref())? else { continue };
            let is_link = handle.symlink_metadata(name).is_ok_and(|metadata| metadata.is_symlink());
            let inner = self.folders[1..].iter().find(|(folder, handle)| {
                handle.symlink_metadata(".git").is_ok()
                    && self.index.prefixed_entries(folder.as_ref()).is_none()
            });
            match (inner, problem) {
                (Some((inner, _)), _) => {
                    repositories.insert(BString::from(&inner[..inner.len() - 1]));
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

    fn compare(&mut self, path: &BStr, entry: Option<&Entry>, old: Option<Version>) -> Result<()> {
        self.repository.workspace.check_still_wanted()?;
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
            Err(error) => {
                let reason =
                    error.downcast().unwrap_or_else(|other| io::Error::other(other).into());
                Change::skipped(path.into(), old, reason)
            }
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
        let (repository, index) = (self.repository, self.index);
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
                None => repository.workspace.config.limits.check_size(metadata.len()).err(),
            };
            if let Some(reason) = obstacle {
                return repository.unconverted(file, metadata.len(), kind, old, reason).map(Some);
            }
            let mut content = Vec::new();
            file.take(metadata.len()).read_to_end(&mut content)?;
            converter.to_git(path, content, old)?
        };
        repository.unstored(kind, content).map(Some)
    }

    /// The folder that holds `path`, and the name in it. None if there is no such folder.
    fn enter<'p>(&mut self, path: &'p BStr) -> Result<Option<(&Dir, &'p OsStr)>> {
        while self.folders.len() > 1
            && self.folders.last().is_some_and(|(folder, _)| !path.starts_with(folder))
        {
            self.folders.pop();
        }
        loop {
            let (folder, handle) = self.folders.last().expect("the root stays");
            let rest = path
                .strip_prefix(&folder[..])
                .ok_or_else(|| anyhow!("git's index is not sorted: run `git fsck`"))?;
            let Some((name, _)) = rest.split_once_str("/") else {
                check_name(rest.as_bstr())?;
                break;
            };
            check_name(name.as_bstr())?;
            let inner = match handle.open_dir_nofollow(name.to_os_str()?) {
                Ok(inner) => inner,
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    return Err(error.into());
                }
                Err(_) => return Ok(None),
            };
            self.folders.push((path[..folder.len() + name.len() + 1].into(), inner));
        }
        let (folder, handle) = self.folders.last().expect("the root stays");
        Ok(Some((handle, path[folder.len()..].to_os_str()?)))
    }

    fn converter(&mut self, path: &BStr) -> Result<&Converter<'a>> {
        let path = path.to_path_lossy();
        let folder = path.parent().unwrap_or(Path::new(""));
        let kept = self.converter.take().filter(|converter| converter.folder == folder);
        Ok(self.converter.insert(kept.map_or_else(|| Converter::new(self.repository, folder), Ok)?))
    }
}

impl Repository {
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
        let is_executable = match Stamp::of(metadata).is_executable {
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
        let folder = self.layout.work_tree.join(path.to_path_lossy());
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
    let (then, now) = (&entry.stat, Stamp::of(metadata));
    let is_same = |then: gix::index::entry::stat::Time, (seconds, nanoseconds): (i64, i64)| {
        then.secs == seconds as u32 && (then.nsecs == 0 || then.nsecs == nanoseconds as u32)
    };
    let written = index.timestamp();
    then.size == metadata.len() as u32
        && is_same(then.mtime, now.modified)
        && now.changed.is_none_or(|changed| is_same(then.ctime, changed))
        && (
            i64::from(then.mtime.secs),
            if then.mtime.nsecs == 0 { u32::MAX } else { then.mtime.nsecs },
        ) < (written.unix_seconds(), written.nanoseconds())
}
