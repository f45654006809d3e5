//! Reading one file.

use std::ffi::OsStr;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, File, Metadata};

use super::resolve::{Lookup, Place, open_regular};
use super::{Error, Result, Workspace};
use crate::skip::Reason;
use crate::text::{self, Lines, TextStream};
use crate::wit::workspace::{Encoding, Entry, Kind, RawFile, TextFile};

/// Those that the WHATWG's list of labels lacks.
const WINDOWS_CODE_PAGES: [(&str, &str); 4] =
    [("cp932", "shift_jis"), ("cp936", "gbk"), ("cp949", "euc-kr"), ("cp950", "big5")];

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

    pub fn open_folder(&self, path: &str) -> Result<Dir> {
        self.resolve(path, Lookup::READ)?.open_folder()
    }

    pub fn read(&self, path: &str) -> Result<RawFile> {
        let place = self.resolve(path, Lookup::READ)?;
        let bytes = self.read_whole(&place)?;
        Ok(RawFile { sha256: text::sha256(&bytes), bytes, location: place.location })
    }

    pub fn read_text(&self, path: &str) -> Result<TextFile> {
        let place = self.resolve(path, Lookup::READ)?;
        let bytes = self.read_whole_text(&place, None)?;
        let (text, encoding) = text::decode(&bytes);
        Ok(TextFile {
            text: text.into_owned(),
            encoding,
            sha256: text::sha256(&bytes),
            location: place.location,
        })
    }

    pub fn read_lines(&self, path: &str, label: Option<&str>) -> Result<TextFile> {
        let chosen = choose_encoding(label)?;
        let place = self.resolve(path, Lookup::READ)?;
        let bytes = self.read_whole_text(&place, chosen)?;
        let lines = Lines::in_encoding(&bytes, chosen);
        Ok(TextFile {
            encoding: encoding_found(&bytes, lines.is_malformed),
            text: lines.text.into_owned(),
            sha256: text::sha256(&bytes),
            location: place.location,
        })
    }

    pub fn read_bytes(&self, path: &str) -> Result<Vec<u8>> {
        self.read_whole(&self.resolve(path, Lookup::READ)?)
    }

    /// Reads a file that a walk has listed, without resolving its path again. It is not checked for
    /// being a private key, so the content must not be shown.
    pub fn read_in(&self, folder: &Dir, name: &OsStr) -> Result<Vec<u8>, Reason> {
        let (file, metadata) = open_regular(folder, name)?;
        self.read_within_limit(&file, &metadata)
    }

    pub(super) fn read_whole(&self, place: &Place) -> Result<Vec<u8>> {
        let (file, metadata) = place.open_file()?;
        let bytes =
            self.read_within_limit(&file, &metadata).map_err(|reason| place.refusal(reason))?;
        if self.guard.secrets.has_content(&place.real, &bytes) {
            return Err(place.refusal(Reason::SecretsFile));
        }
        Ok(bytes)
    }

    fn read_whole_text(&self, place: &Place, chosen: Chosen) -> Result<Vec<u8>> {
        let most = self.config.limits.message_mib.as_bytes() as u64;
        match self.open_text(place.open_file()?, &place.real, chosen, most) {
            Ok(OpenText::Whole(bytes)) => Ok(bytes),
            Ok(OpenText::Stream(_)) => Err(place.refusal(self.config.limits.too_large())),
            Err(reason) => Err(place.refusal(reason)),
        }
    }

    /// A file of up to `most_whole` bytes is read at once.
    pub(super) fn open_text(
        &self,
        (mut file, metadata): (File, Metadata),
        real: &Path,
        chosen: Chosen,
        most_whole: u64,
    ) -> Result<OpenText<'_>, Reason> {
        let is_small = metadata.len() <= most_whole;
        let most = if is_small { most_whole + 1 } else { text::SNIFFED_BYTES as u64 };
        let start = read_up_to(&file, metadata.len(), most)?;
        let is_utf16 =
            chosen.is_some_and(|it| it == encoding_rs::UTF_16LE || it == encoding_rs::UTF_16BE);
        if text::is_binary(&start) && !is_utf16 {
            return Err(Reason::Binary);
        }
        if self.guard.secrets.has_content(real, &start) {
            return Err(Reason::SecretsFile);
        }
        // The file may have grown while it was read.
        if is_small && start.len() as u64 <= most_whole {
            return Ok(OpenText::Whole(start));
        }
        file.rewind()?;
        Ok(OpenText::Stream(Box::new(TextStream::new(
            Cancellable { file, workspace: self },
            chosen,
        ))))
    }

    fn read_within_limit(&self, file: &File, metadata: &Metadata) -> Result<Vec<u8>, Reason> {
        let limits = &self.config.limits;
        limits.check_size(metadata.len())?;
        // The file may grow while it is read.
        let bytes = read_up_to(file, metadata.len(), limits.message_mib.as_bytes() as u64 + 1)?;
        limits.check_size(bytes.len() as u64)?;
        Ok(bytes)
    }
}

impl Place {
    /// Enough to tell the encoding, or that the file is binary.
    pub fn read_start(&self) -> Result<Vec<u8>> {
        let length = text::SNIFFED_BYTES as u64;
        read_up_to(&self.open_file()?.0, length, length).map_err(|error| self.io_error(error))
    }

    /// What a listing would skip is an error for a file that was asked for by name.
    pub fn refusal(&self, reason: Reason) -> Error {
        let path = &self.location.path;
        match reason {
            Reason::Binary => Error::Binary(format!(
                "{path} is not text: it is binary, or UTF-16 without a byte-order mark (the encoding utf-16le)"
            )),
            Reason::SecretsFile => Error::Denied(format!("{path} {}", super::secrets::REFUSAL)),
            Reason::TooLarge { .. } => Error::TooLarge(format!("{path} is {reason}")),
            _ => Error::Failed(format!("{path} is {reason}")),
        }
    }
}

impl Read for Cancellable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.workspace.check_still_wanted()?;
        self.file.read(buffer)
    }
}

pub(super) fn choose_encoding(label: Option<&str>) -> Result<Chosen> {
    let Some(label) = label.filter(|label| !label.trim().is_empty()) else { return Ok(None) };
    let label = WINDOWS_CODE_PAGES
        .iter()
        .find(|(page, _)| label.eq_ignore_ascii_case(page))
        .map_or(label, |(_, name)| name);
    // Python and Java write `latin-1`, `utf_16_le` and `euc_kr`.
    let spellings = [label.to_owned(), label.replace('_', "-"), label.replace(['-', '_'], "")];
    let known = spellings
        .iter()
        .find_map(|it| encoding_rs::Encoding::for_label_no_replacement(it.as_bytes()));
    known.map(Some).ok_or_else(|| {
        Error::Failed(format!(
            "{:?} is not an encoding that toolpen knows. Give one such as windows-1252, \
             iso-8859-2, gbk, big5, shift_jis, euc-kr or utf-16le",
            text::excerpt(label)
        ))
    })
}

pub(super) fn encoding_found(start: &[u8], is_malformed: bool) -> Encoding {
    if is_malformed { Encoding::Unknown } else { text::marked_encoding(start) }
}

fn read_up_to(mut file: &File, likely: u64, most: u64) -> io::Result<Vec<u8>> {
    // One call is enough if it gives the expected length and not the byte beyond.
    let mut bytes = vec![0; most.min(likely + 1) as usize];
    let length = file.read(&mut bytes)?;
    bytes.truncate(length);
    if length as u64 != likely {
        file.take(most - length as u64).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
