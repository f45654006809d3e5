//! The content of one version of a file.

use std::borrow::Cow;

use anyhow::{Result, anyhow, ensure};
use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use gix::objs::Kind;
use gix::objs::tree::EntryKind;

use super::Repository;
use super::compare::Version;
use crate::skip::Reason;
use crate::{repo, text};

/// zlib shrinks nothing by more than this factor.
const BEST_COMPRESSION: u64 = 1032;

/// Enough of a loose object for its header and the bytes that tell whether it is binary.
const LOOSE_START: usize = 2 * text::SNIFFED_BYTES;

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
        let limits = &self.workspace.config.limits;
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
        let bytes = self.content(version)?.map_err(|reason| anyhow!("{shown} is {reason}"))?;
        ensure!(!self.holds_secrets(path, &bytes), "{shown} is {}", Reason::SecretsFile);
        Ok(bytes.into_owned())
    }

    /// None if the object is missing.
    pub(super) fn size_of(&self, id: ObjectId) -> Result<Option<u64>> {
        Ok(self.git.try_find_header(id)?.map(|header| header.size()))
    }

    fn start_of(&self, id: ObjectId, size: u64) -> Option<Vec<u8>> {
        let Some(compressed) = repo::read_start(&self.loose_path(id), LOOSE_START as u64) else {
            // In a pack it may be a delta, which can only be read whole.
            let fits = size <= self.workspace.config.limits.memory_mib.as_bytes() as u64;
            let bytes = fits.then(|| self.object(id, Kind::Blob).ok())??;
            return Some(bytes.get(..text::SNIFFED_BYTES)?.to_vec());
        };
        let mut object = vec![0; LOOSE_START];
        let (_, _, length) = gix::zlib::Inflate::default().prefix(&compressed, &mut object).ok()?;
        let (_header, content) = object[..length].split_once_str("\0")?;
        Some(content.to_vec())
    }
}
