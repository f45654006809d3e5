//! Reads git's objects: trees, and the content of one version of a file.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::Entry;
use gix::objs::tree::EntryKind;
use gix::objs::{Kind, TreeRefIter};

use super::{Error, Hazard, Repository, Result, Unreadable};
use crate::base::skip::Reason;
use crate::base::text;
use crate::capabilities::workspace::git_dir;

/// zlib shrinks nothing by more than this factor.
const BEST_COMPRESSION: u64 = 1032;

/// Enough of a loose object for its header and the bytes that tell whether it is binary.
const LOOSE_START: usize = 2 * text::SNIFFED_BYTES;

/// One version of a file, a link, a folder or a submodule.
#[derive(Clone)]
pub struct Version {
    pub kind: EntryKind,
    pub id: ObjectId,
    /// The content, if it comes from the work tree and is in no object.
    pub unstored: Option<Arc<Vec<u8>>>,
}

impl Version {
    pub fn stored(kind: EntryKind, id: ObjectId) -> Self {
        Self { kind, id, unstored: None }
    }

    pub fn of(entry: &Entry) -> Self {
        let kind = entry.mode.to_tree_entry_mode().map_or(EntryKind::Blob, |mode| mode.kind());
        Self::stored(kind, entry.id)
    }

    /// None stands for a path that is not there.
    pub fn are_same(a: Option<&Self>, b: Option<&Self>) -> bool {
        a.map(|a| (a.kind, a.id)) == b.map(|b| (b.kind, b.id))
    }

    pub fn is_file(&self) -> bool {
        matches!(self.kind, EntryKind::Blob | EntryKind::BlobExecutable)
    }
}

impl Repository {
    /// The bytes that a diff compares, or why there are none. Of a large binary file, only its start.
    pub(super) fn content<'a>(
        &self,
        version: &'a Version,
    ) -> Result<Result<Cow<'a, [u8]>, Reason>> {
        if let Some(bytes) = &version.unstored {
            return Ok(Ok(Cow::Borrowed(bytes)));
        }
        if version.kind == EntryKind::Commit {
            return Ok(Ok(format!("Subproject commit {}\n", version.id).into_bytes().into()));
        }
        let limits = self.workspace.limits();
        // Asking a loose object for its size costs nearly as much as reading it.
        let is_small = |file: std::fs::Metadata| {
            limits.check_size(file.len().saturating_mul(BEST_COMPRESSION)).is_ok()
        };
        if self.loose_file(version.id).is_some_and(is_small)
            && let Ok(bytes) = self.object(version.id, Kind::Blob)
        {
            return Ok(Ok(bytes.into()));
        }
        let Some(size) = self.size_of(version.id)? else { return Ok(Err(Reason::NotFetched)) };
        if let Err(reason) = limits.check_size(size) {
            let start = self.start_of(version.id, size).filter(|start| text::is_binary(start));
            return Ok(start.map(Cow::Owned).ok_or(reason));
        }
        Ok(Ok(self.object(version.id, Kind::Blob)?.into()))
    }

    /// The content of the file at that path of the repository, for a plugin. It knows it as `shown`.
    pub(super) fn content_to_show(
        &self,
        path: &BStr,
        shown: &str,
        version: &Version,
    ) -> Result<Vec<u8>> {
        let skipped = |reason| Error::Skipped { path: shown.into(), reason };
        let bytes = self.content(version)?.map_err(skipped)?;
        if self.holds_secrets(path, &bytes) {
            return Err(skipped(Reason::SecretsFile));
        }
        Ok(bytes.into_owned())
    }

    /// None if the object is missing.
    pub(super) fn size_of(&self, id: ObjectId) -> Result<Option<u64>> {
        Ok(self.git.try_find_header(id)?.map(|header| header.size()))
    }

    /// The first bytes of a blob that is too large to read whole.
    fn start_of(&self, id: ObjectId, size: u64) -> Option<Vec<u8>> {
        let Some(compressed) = git_dir::read_start(&self.loose_path(id), LOOSE_START as u64) else {
            // In a pack it may be a delta, which can only be read whole.
            let fits = size <= self.workspace.limits().memory_mib.as_bytes() as u64;
            let bytes = fits.then(|| self.object(id, Kind::Blob).ok())??;
            return Some(bytes.get(..text::SNIFFED_BYTES)?.to_vec());
        };
        let mut object = vec![0; LOOSE_START];
        let (_, _, length) = gix::zlib::Inflate::default().prefix(&compressed, &mut object).ok()?;
        let (_header, content) = object[..length].split_once_str("\0")?;
        Some(content.to_vec())
    }

    pub(super) fn tree_entries(&self, id: ObjectId) -> Result<Vec<(BString, Version)>> {
        let tree = self.object(id, Kind::Tree)?;
        let mut entries = Vec::new();
        for entry in TreeRefIter::from_bytes(&tree, id.kind()) {
            let entry = entry?;
            if entry.filename.contains(&b'/') {
                return Err(Unreadable::SlashInName(id).into());
            }
            check_name(entry.filename)?;
            let version = Version::stored(entry.mode.kind(), entry.oid.to_owned());
            entries.push((entry.filename.to_owned(), version));
        }
        Ok(entries)
    }

    fn loose_path(&self, id: ObjectId) -> PathBuf {
        let hex = id.to_string();
        self.layout.common_dir.join(format!("objects/{}/{}", &hex[..2], &hex[2..]))
    }

    /// None if the object is in a pack, or missing.
    fn loose_file(&self, id: ObjectId) -> Option<std::fs::Metadata> {
        self.loose_path(id).symlink_metadata().ok()
    }

    /// Every object whose content is shown is read here.
    pub(super) fn object(&self, id: ObjectId, wanted: Kind) -> Result<Vec<u8>> {
        if self.loose_file(id).is_some_and(|metadata| !metadata.is_file()) {
            return Err(Hazard::LinkedObject(id).into());
        }
        let object = self.git.try_find_object(id)?.ok_or(Unreadable::MissingObject(id))?;
        if object.kind != wanted {
            return Err(Unreadable::WrongKind { id, found: object.kind, wanted }.into());
        }
        Ok(object.detach().data)
    }
}

/// Git never writes such a name, and one could make a path seem to lie inside the roots.
pub fn check_name(name: &BStr) -> Result<()> {
    if matches!(&**name, b"" | b"." | b"..") {
        return Err(Unreadable::UnsafeName.into());
    }
    Ok(())
}
