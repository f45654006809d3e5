//! Reading one file.

mod page;

use std::ffi::OsStr;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, File, Metadata};

pub use self::page::{Page, PageRange};
use super::resolve::{Lookup, Resolved, open_regular};
use super::{Error, Location, Result, Workspace};
use crate::base::hash;
use crate::base::skip::Reason;
use crate::base::text::{self, Encoding, Lines, TextStream};

pub struct Entry {
    pub location: Location,
    pub kind: Kind,
    pub size: u64,
}

pub enum Kind {
    File,
    Folder,
    Other,
}

pub struct RawFile {
    pub location: Location,
    pub bytes: Vec<u8>,
    pub sha256: String,
}

pub struct TextFile {
    pub location: Location,
    /// Without the byte-order mark.
    pub text: String,
    pub encoding: Encoding,
    /// Of the stored bytes.
    pub sha256: String,
}

/// An encoding that the caller has named.
pub type Chosen = Option<&'static encoding_rs::Encoding>;

/// A text file, in memory if it is small.
pub(super) enum OpenText<'a> {
    Whole(Vec<u8>),
    Stream(Box<TextStream<Cancellable<'a>>>),
}

/// A file that stops giving bytes once the call is cancelled.
pub(super) struct Cancellable<'a> {
    file: File,
    workspace: &'a Workspace,
}

impl Workspace {
    pub fn stat(&self, path: &str) -> Result<Entry> {
        let place = self.resolve(path, Lookup::READ)?;
        let metadata = place.existing()?;
        let kind = match metadata {
            file if file.is_file() => Kind::File,
            folder if folder.is_dir() => Kind::Folder,
            _ => Kind::Other,
        };
        Ok(Entry { kind, size: metadata.len(), location: place.location })
    }

    pub fn link_count(&self, path: &str) -> Result<u64> {
        Ok(self.resolve(path, Lookup::READ)?.open_file()?.1.nlink())
    }

    /// The path of a folder, free of links.
    pub fn real_folder(&self, path: &str) -> Result<PathBuf> {
        let place = self.resolve(path, Lookup::READ)?;
        place.open_folder().map(|_| place.real)
    }

    pub fn read(&self, path: &str) -> Result<RawFile> {
        let place = self.resolve(path, Lookup::READ)?;
        let bytes = self.read_whole(&place)?;
        Ok(RawFile { sha256: hash::sha256(&bytes), bytes, location: place.location })
    }

    /// Up to `length` bytes from `offset` on, of a file of any size.
    pub fn read_range(&self, path: &str, offset: u64, length: u32) -> Result<Vec<u8>> {
        let place = self.resolve(path, Lookup::READ)?;
        let (mut file, metadata) = place.open_file()?;
        let length = u64::from(length).min(metadata.len().saturating_sub(offset));
        self.limits().check_size(length).map_err(|reason| place.skipped(reason))?;
        if self.protection().secrets.has_content(&place.real, &place.read_start()?) {
            return Err(place.skipped(Reason::SecretsFile));
        }
        file.seek(SeekFrom::Start(offset.min(metadata.len())))
            .and_then(|_| read_up_to(&file, length, length))
            .map_err(|error| place.io_error(error))
    }

    pub fn read_text(&self, path: &str) -> Result<TextFile> {
        let place = self.resolve(path, Lookup::READ)?;
        let bytes = self.read_whole_text(&place, None)?;
        let (text, encoding) = text::decode(&bytes);
        Ok(TextFile {
            text: text.into_owned(),
            encoding,
            sha256: hash::sha256(&bytes),
            location: place.location,
        })
    }

    pub fn read_lines(&self, path: &str, label: Option<&str>) -> Result<TextFile> {
        let chosen = choose_encoding(label)?;
        let place = self.resolve(path, Lookup::READ)?;
        let bytes = self.read_whole_text(&place, chosen)?;
        let lines = Lines::in_encoding(&bytes, chosen);
        Ok(TextFile {
            encoding: Encoding::after_decoding(&bytes, lines.is_malformed),
            text: lines.text.into_owned(),
            sha256: hash::sha256(&bytes),
            location: place.location,
        })
    }

    pub fn read_bytes(&self, path: &str) -> Result<Vec<u8>> {
        self.read_whole(&self.resolve(path, Lookup::READ)?)
    }

    /// Reads a file that a walk has listed, without resolving its path again.
    pub fn read_in(&self, folder: &Dir, name: &OsStr) -> Result<Vec<u8>, Reason> {
        let (file, metadata) = open_regular(folder, name)?;
        let bytes = self.read_within_limit(&file, &metadata)?;
        if self.protection().secrets.has_content(name.as_ref(), &bytes) {
            return Err(Reason::SecretsFile);
        }
        Ok(bytes)
    }

    pub(super) fn read_whole(&self, place: &Resolved) -> Result<Vec<u8>> {
        let (file, metadata) = place.open_file()?;
        let bytes =
            self.read_within_limit(&file, &metadata).map_err(|reason| place.skipped(reason))?;
        if self.protection().secrets.has_content(&place.real, &bytes) {
            return Err(place.skipped(Reason::SecretsFile));
        }
        Ok(bytes)
    }

    fn read_whole_text(&self, place: &Resolved, chosen: Chosen) -> Result<Vec<u8>> {
        let limit = self.limits().message_mib.as_bytes() as u64;
        match self.open_text(place.open_file()?, &place.real, chosen, limit) {
            Ok(OpenText::Whole(bytes)) => Ok(bytes),
            Ok(OpenText::Stream(_)) => Err(place.skipped(self.limits().too_large())),
            Err(reason) => Err(place.skipped(reason)),
        }
    }

    /// A file of up to `max_in_memory` bytes is read at once.
    pub(super) fn open_text(
        &self,
        (mut file, metadata): (File, Metadata),
        real: &Path,
        chosen: Chosen,
        max_in_memory: u64,
    ) -> Result<OpenText<'_>, Reason> {
        let is_small = metadata.len() <= max_in_memory;
        let limit = if is_small { max_in_memory + 1 } else { text::SNIFFED_BYTES as u64 };
        let start = read_up_to(&file, metadata.len(), limit)?;
        let is_utf16 =
            chosen.is_some_and(|it| it == encoding_rs::UTF_16LE || it == encoding_rs::UTF_16BE);
        if text::is_binary(&start) && !is_utf16 {
            return Err(Reason::Binary);
        }
        if self.protection().secrets.has_content(real, &start) {
            return Err(Reason::SecretsFile);
        }
        // The file may have grown while it was read.
        if is_small && start.len() as u64 <= max_in_memory {
            return Ok(OpenText::Whole(start));
        }
        file.rewind()?;
        Ok(OpenText::Stream(Box::new(TextStream::new(
            Cancellable { file, workspace: self },
            chosen,
        ))))
    }

    fn read_within_limit(&self, file: &File, metadata: &Metadata) -> Result<Vec<u8>, Reason> {
        let limits = self.limits();
        limits.check_size(metadata.len())?;
        // The file may grow while it is read.
        let bytes = read_up_to(file, metadata.len(), limits.message_mib.as_bytes() as u64 + 1)?;
        limits.check_size(bytes.len() as u64)?;
        Ok(bytes)
    }
}

impl Resolved {
    /// Enough to tell the encoding, or that the file is binary.
    pub fn read_start(&self) -> Result<Vec<u8>> {
        let length = text::SNIFFED_BYTES as u64;
        read_up_to(&self.open_file()?.0, length, length).map_err(|error| self.io_error(error))
    }
}

impl Read for Cancellable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.workspace.check_cancelled()?;
        self.file.read(buffer)
    }
}

/// A blank label chooses none.
pub(super) fn choose_encoding(label: Option<&str>) -> Result<Chosen> {
    let Some(label) = label.filter(|label| !label.trim().is_empty()) else { return Ok(None) };
    match text::encoding_named(label) {
        Some(encoding) => Ok(Some(encoding)),
        None => Err(Error::UnknownEncoding(text::excerpt(label).into())),
    }
}

/// Reads at most `limit` bytes of a file that is `likely` to have that many.
fn read_up_to(mut file: &File, likely: u64, limit: u64) -> io::Result<Vec<u8>> {
    // One call is enough if it gives the expected length and not the byte beyond.
    let mut bytes = vec![0; limit.min(likely + 1) as usize];
    let length = file.read(&mut bytes)?;
    bytes.truncate(length);
    if length as u64 != likely {
        file.take(limit - length as u64).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
