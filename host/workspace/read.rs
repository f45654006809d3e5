//! Reading one file.

use std::io::Read;
use std::path::PathBuf;

use cap_std::fs::{Dir, File};

use super::guard::Access;
use super::resolve::{LastLink, Place};
use super::{Error, Result, Workspace};
use crate::text;
use crate::wit::workspace::{Entry, Kind, RawFile, TextFile};

impl Workspace {
    pub fn stat(&self, path: &str) -> Result<Entry> {
        let place = self.resolve(path, Access::Read, LastLink::Target)?;
        let metadata = place.existing()?;
        let kind = match metadata {
            file if file.is_file() => Kind::File,
            folder if folder.is_dir() => Kind::Folder,
            _ => Kind::Other,
        };
        Ok(Entry { kind, size: metadata.len(), location: place.location })
    }

    /// The path of a folder, free of links.
    pub fn real_folder(&self, path: &str) -> Result<PathBuf> {
        let place = self.resolve(path, Access::Read, LastLink::Target)?;
        place.open_folder().map(|_| place.real)
    }

    pub fn open_folder(&self, path: &str) -> Result<Dir> {
        self.resolve(path, Access::Read, LastLink::Target)?.open_folder()
    }

    pub fn read(&self, path: &str) -> Result<RawFile> {
        let place = self.resolve(path, Access::Read, LastLink::Target)?;
        let bytes = self.read_whole(&place)?;
        Ok(RawFile { sha256: text::sha256(&bytes), bytes, location: place.location })
    }

    pub fn read_text(&self, path: &str) -> Result<TextFile> {
        let place = self.resolve(path, Access::Read, LastLink::Target)?;
        let binary = || {
            Error::Binary(format!(
                "{} is not text: it is binary, or UTF-16 without a byte-order mark",
                place.location.path
            ))
        };
        let bytes = match self.read_whole(&place) {
            Err(Error::TooLarge(_)) if text::is_binary(&place.read_start()?) => {
                return Err(binary());
            }
            Ok(bytes) if text::is_binary(&bytes) => return Err(binary()),
            outcome => outcome?,
        };
        let (text, encoding) = text::decode(&bytes);
        Ok(TextFile {
            text: text.into_owned(),
            encoding,
            sha256: text::sha256(&bytes),
            location: place.location,
        })
    }

    pub(super) fn read_whole(&self, place: &Place) -> Result<Vec<u8>> {
        let limit = self.config.limits.message_mib;
        let (file, metadata) = place.open_file()?;
        let most = limit.as_bytes() as u64;
        if metadata.len() <= most {
            // The file may grow while it is read.
            let bytes = place.read_up_to(&file, metadata.len(), most + 1)?;
            if bytes.len() as u64 <= most {
                return Ok(bytes);
            }
        }
        Err(Error::TooLarge(format!(
            "{} is larger than {limit} MiB (limits.message_mib)",
            place.location.path
        )))
    }
}

impl Place {
    /// Enough to tell the encoding, or that the file is binary.
    pub fn read_start(&self) -> Result<Vec<u8>> {
        let length = text::SNIFFED_BYTES as u64;
        self.read_up_to(&self.open_file()?.0, length, length)
    }

    fn read_up_to(&self, file: &File, likely: u64, most: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(likely as usize + 1);
        file.take(most).read_to_end(&mut bytes).map_err(|error| self.io_error(error))?;
        Ok(bytes)
    }
}
