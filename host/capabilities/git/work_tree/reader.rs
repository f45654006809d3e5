//! Reads files of the work tree into what git would store.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::{Dir, Metadata};
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::{Entry, State};
use gix::objs::Kind;
use gix::objs::tree::EntryKind;

use super::convert::Converter;
use super::stat::{Modes, is_untouched};
use crate::base::skip::Reason;
use crate::base::text;
use crate::capabilities::git::objects::Version;
use crate::capabilities::git::{Error, Repository, Result, Unreadable};
use crate::capabilities::workspace::{FolderCursor, open_regular};

/// For the files below one root. It is quickest if they are asked for in sorted order.
pub struct Reader<'a> {
    repository: &'a Repository,
    index: &'a State,
    /// The root's folder in the repository. Empty, or ending in `/`.
    pub top: &'a BStr,
    pub(super) modes: Modes,
    cursor: FolderCursor,
    converter: Option<Converter<'a>>,
}

impl Repository {
    /// One for each root that holds a part of the work tree, and lies in no other.
    pub(in crate::capabilities::git) fn readers<'a>(
        &'a self,
        index: &'a State,
    ) -> Result<Vec<Reader<'a>>> {
        let is_outermost = |folder: &&BString| {
            !self.visible.iter().any(|other| other != *folder && folder.starts_with(other))
        };
        let reader = |top: &'a BString| {
            let cursor = self.workspace.cursor(&self.absolute(top.as_ref()).to_string_lossy())?;
            let modes = Modes::of(&self.settings);
            Ok(Reader {
                repository: self,
                index,
                top: top.as_ref(),
                modes,
                cursor,
                converter: None,
            })
        };
        self.visible.iter().filter(is_outermost).map(reader).collect()
    }

    /// The content on disk of a tracked file, for a plugin. It knows the file as `shown`.
    pub(in crate::capabilities::git) fn tracked_content(
        &self,
        path: &BStr,
        shown: &str,
    ) -> Result<Vec<u8>> {
        let index = self.index()?;
        let entries = index.entry_range(path).ok_or_else(|| Error::Untracked(shown.into()))?;
        let staged = Version::of(index.entry(entries.start));
        let reader = self.readers(&index)?.into_iter().find(|reader| path.starts_with(reader.top));
        let mut reader = reader.ok_or_else(|| Error::OutsideRoots(shown.into()))?;
        let metadata = reader.metadata(path)?.ok_or_else(|| Error::NotOnDisk(shown.into()))?;
        if !metadata.is_file() {
            return Err(Error::NotAFile(shown.into()));
        }
        let skipped = |reason| Error::Skipped { path: shown.into(), reason };
        reader.storable_content(path, &metadata, Some(&staged))?.map_err(skipped)
    }

    /// A version for content from the work tree. Of binary content, it keeps only the start.
    pub(super) fn unstored(&self, kind: EntryKind, mut content: Vec<u8>) -> Result<Version> {
        let id = gix::objs::compute_hash(self.git.object_hash(), Kind::Blob, &content)?;
        if text::is_binary(&content) {
            content.truncate(text::SNIFFED_BYTES);
            content.shrink_to_fit();
        }
        Ok(Version { kind, id, unstored: Some(Arc::new(content)) })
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

impl<'a> Reader<'a> {
    /// None if nothing is there.
    pub fn metadata(&mut self, path: &BStr) -> Result<Option<Metadata>> {
        let Some((folder, name)) = self.enter(path)? else { return Ok(None) };
        match folder.symlink_metadata(name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            outcome => Ok(Some(outcome?)),
        }
    }

    pub fn kind_of(&self, metadata: &Metadata, old: Option<&Version>) -> EntryKind {
        self.modes.kind_of(metadata, old.map(|old| old.kind))
    }

    /// What to compare with `old`, which the index has as `entry`. An error is the reason to skip the path.
    pub(super) fn version(
        &mut self,
        path: &BStr,
        entry: Option<&Entry>,
        old: Option<&Version>,
    ) -> Result<Option<Version>> {
        let repository = self.repository;
        let Some(metadata) = self.metadata(path)? else { return Ok(None) };
        if metadata.is_dir() {
            let submodule = old.filter(|old| old.kind == EntryKind::Commit);
            return Ok(submodule.map(|old| repository.checked_out(path, old)));
        }
        let kind = self.kind_of(&metadata, old);
        if let (Some(entry), Some(old)) = (entry, old)
            && old.kind == kind
            && is_untouched(entry, &metadata, self.index)
        {
            return Ok(Some(old.clone()));
        }
        match self.content(path, &metadata, old)? {
            Ok(content) => repository.unstored(kind, content).map(Some),
            Err(reason) => {
                let file = self.open(path)?;
                let version = repository.unconverted(file, metadata.len(), kind, old)?;
                version.map(Some).ok_or(Error::Skipped { path: path.to_string(), reason })
            }
        }
    }

    /// As [`Self::content`], but also refuses a secrets file.
    pub fn storable_content(
        &mut self,
        path: &BStr,
        metadata: &Metadata,
        old: Option<&Version>,
    ) -> Result<Result<Vec<u8>, Reason>> {
        Ok(match self.content(path, metadata, old)? {
            Ok(content) if self.repository.holds_secrets(path, &content) => {
                Err(Reason::SecretsFile)
            }
            outcome => outcome,
        })
    }

    /// The bytes that `git add` would store, or why toolpen cannot make them.
    fn content(
        &mut self,
        path: &BStr,
        metadata: &Metadata,
        old: Option<&Version>,
    ) -> Result<Result<Vec<u8>, Reason>> {
        if metadata.is_symlink() {
            let (folder, name) =
                self.enter(path)?.ok_or(io::Error::from(io::ErrorKind::NotFound))?;
            return Ok(Ok(folder.read_link_contents(name)?.into_os_string().into_encoded_bytes()));
        }
        let file = self.open(path)?;
        let size_check = self.repository.workspace.limits().check_size(metadata.len());
        let converter = self.converter(path)?;
        if let Some(reason) = converter.filter(path).map(Reason::NeedsFilter).or(size_check.err()) {
            return Ok(Err(reason));
        }
        let mut content = Vec::new();
        file.take(metadata.len()).read_to_end(&mut content)?;
        converter.to_git(path, content, old).map(Ok)
    }

    fn open(&mut self, path: &BStr) -> Result<cap_std::fs::File> {
        let (folder, name) = self.enter(path)?.ok_or(io::Error::from(io::ErrorKind::NotFound))?;
        Ok(open_regular(folder, name)?.0)
    }

    /// The outermost untracked folder with a `.git` of its own, on the way to the last path entered.
    pub(super) fn nested_repository(&self) -> Option<BString> {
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

    /// The folder that holds `path`, and the name in it. None if there is no such folder.
    fn enter<'p>(&mut self, path: &'p BStr) -> Result<Option<(&Dir, &'p OsStr)>> {
        let below_top = path.strip_prefix(&**self.top).ok_or(Unreadable::UnsortedIndex)?;
        match self.cursor.enter(below_top) {
            Ok(entered) => Ok(Some(entered)),
            Err(error) => match error.kind() {
                io::ErrorKind::InvalidInput => Err(Unreadable::UnsafeName.into()),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Ok(None),
                _ => Err(error.into()),
            },
        }
    }

    fn converter(&mut self, path: &BStr) -> Result<&Converter<'a>> {
        let path = path.to_path_lossy();
        let folder = path.parent().unwrap_or(Path::new(""));
        let kept = self.converter.take().filter(|converter| converter.folder == folder);
        Ok(self
            .converter
            .insert(kept.map_or_else(|| Converter::new(self.repository, self.index, folder), Ok)?))
    }
}
