//! Reading one file.

use std::ffi::OsStr;
use std::io::Read;
use std::path::PathBuf;

use cap_std::fs::{Dir, File, Metadata};

use super::guard::Access;
use super::resolve::{LastLink, Place, open_regular};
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

    pub fn read_bytes(&self, path: &str) -> Result<Vec<u8>> {
        self.read_whole(&self.resolve(path, Access::Read, LastLink::Target)?)
    }

    /// Reads a file that a walk has listed, without resolving its path again.
    pub fn read_in(&self, folder: &Dir, name: &OsStr) -> Result<Vec<u8>> {
        let shown = name.to_string_lossy();
        self.read_within_limit(
            open_regular(folder, name).map_err(|error| Error::io(&shown, error))?,
            &shown,
        )
    }

    pub(super) fn read_whole(&self, place: &Place) -> Result<Vec<u8>> {
        self.read_within_limit(place.open_file()?, &place.location.path)
    }

    fn read_within_limit(&self, (file, metadata): (File, Metadata), path: &str) -> Result<Vec<u8>> {
        let limit = self.config.limits.message_mib;
        let most = limit.as_bytes() as u64;
        if metadata.len() <= most {
            // The file may grow while it is read.
            let bytes = read_up_to(&file, metadata.len(), most + 1)
                .map_err(|error| Error::io(path, error))?;
            if bytes.len() as u64 <= most {
                return Ok(bytes);
            }
        }
        Err(Error::TooLarge(format!("{path} is larger than {limit} MiB (limits.message_mib)")))
    }
}

impl Place {
    /// Enough to tell the encoding, or that the file is binary.
    pub fn read_start(&self) -> Result<Vec<u8>> {
        let length = text::SNIFFED_BYTES as u64;
        read_up_to(&self.open_file()?.0, length, length).map_err(|error| self.io_error(error))
    }
}

fn read_up_to(mut file: &File, likely: u64, most: u64) -> std::io::Result<Vec<u8>> {
    // One call is enough if it gives the expected length and not the byte beyond.
    let mut bytes = vec![0; most.min(likely + 1) as usize];
    let length = file.read(&mut bytes)?;
    bytes.truncate(length);
    if length as u64 != likely {
        file.take(most - length as u64).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
