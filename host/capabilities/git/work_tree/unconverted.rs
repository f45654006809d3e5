//! Files of the work tree that cannot be turned into what git would store, because they are too
//! large or need a filter. Often that is not needed to answer: they are unchanged, or binary.

use std::io::{self, Read, Seek};
use std::sync::atomic::AtomicBool;

use cap_std::fs::File;
use gix::bstr::ByteSlice;
use gix::objs::Kind;
use gix::objs::tree::EntryKind;

use crate::base::{hash, text};
use crate::capabilities::git::objects::Version;
use crate::capabilities::git::{Repository, Result};

/// Git LFS keeps its pointers below this size.
const MAX_POINTER_BYTES: u64 = 1024;

impl Repository {
    /// None if the file is text that has changed, which only converting it could show.
    pub(super) fn unconverted(
        &self,
        mut file: File,
        size: u64,
        kind: EntryKind,
        old: Option<&Version>,
    ) -> Result<Option<Version>> {
        if let Some(old) = old
            && self.is_stored_as(&mut file, size, old)?
        {
            return Ok(Some(Version { kind, ..old.clone() }));
        }
        let mut start = Vec::new();
        file.rewind()?;
        file.take(text::SNIFFED_BYTES as u64).read_to_end(&mut start)?;
        if !text::is_binary(&start) {
            return Ok(None);
        }
        // All that a diff says of a binary file is that it differs, so its id need only be another.
        start.extend(size.to_le_bytes());
        self.unstored(kind, start).map(Some)
    }

    /// Whether `version` is the file as it is, or a Git LFS pointer to it.
    fn is_stored_as(&self, file: &mut File, size: u64, version: &Version) -> Result<bool> {
        let stored_size = self.size_of(version.id)?;
        if stored_size.is_some_and(|stored| stored < MAX_POINTER_BYTES)
            && let Ok(pointer) = self.content(version)?
            && pointer.starts_with(b"version https://git-lfs.")
            && pointer.lines().any(|line| line == format!("size {size}").as_bytes())
        {
            let oid =
                format!("oid sha256:{}", hash::copy_hashed(&mut *file, size, &mut io::sink())?);
            if pointer.lines().any(|line| line == oid.as_bytes()) {
                return Ok(true);
            }
            file.rewind()?;
        }
        if stored_size != Some(size) {
            return Ok(false);
        }
        let progress = &mut gix::progress::Discard;
        let never = &AtomicBool::new(false);
        let id = gix::objs::compute_stream_hash(
            self.git.object_hash(),
            Kind::Blob,
            file,
            size,
            progress,
            never,
        )?;
        Ok(id == version.id)
    }
}
