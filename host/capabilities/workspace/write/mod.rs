//! Changing one file: atomically, in turn with every other toolpen call, and with a way back.

mod attributes;
mod locks;
mod transfer;

use std::borrow::Cow;
use std::io;

use cap_fs_ext::DirExt;

pub(super) use self::attributes::Attributes;
pub(super) use self::locks::MAX_NAME_BYTES;
use super::git_dir::is_git_directory;
use super::read::choose_encoding;
use super::resolve::{Lookup, Resolved};
use super::undo::{Content, Journal};
use super::{Access, Denial, Error, Location, Problem, Result, Workspace, system};
use crate::base::hash;
use crate::base::text::{self, Encoding, Lines};

/// The state that a file must be in for a write to go ahead.
pub enum Expected {
    /// It may be missing, and so may its folders.
    Anything,
    Exists,
    Sha256(String),
}

pub struct Written {
    pub location: Location,
    pub created: bool,
    pub size: u64,
    pub sha256: String,
}

impl Workspace {
    pub fn write(
        &self,
        journal: &mut Journal,
        path: &str,
        bytes: &[u8],
        expected: &Expected,
    ) -> Result<Written> {
        self.replace(journal, path, expected, |_| Ok(bytes.into()))
    }

    /// Keeps the encoding that an existing file's byte-order mark names.
    pub fn write_text(
        &self,
        journal: &mut Journal,
        path: &str,
        text: &str,
        expected: &Expected,
    ) -> Result<Written> {
        self.replace(journal, path, expected, |place| {
            if place.metadata.is_none() {
                return Ok(text.as_bytes().into());
            }
            if text.contains(char::REPLACEMENT_CHARACTER)
                && text::decode(&self.read_whole(place)?).1 == Encoding::Unknown
            {
                return Err(Problem::UndecodedBytes.at(path));
            }
            Ok(text::encode(text, Encoding::from_bom(&place.read_start()?)))
        })
    }

    /// Keeps the encoding and the line endings of the file, which must still have that SHA-256.
    pub fn write_lines(
        &self,
        journal: &mut Journal,
        path: &str,
        text: &str,
        label: Option<&str>,
        sha256: String,
    ) -> Result<Written> {
        let chosen = choose_encoding(label)?;
        self.replace(journal, path, &Expected::Exists, |place| {
            let old_bytes = self.read_whole(place)?;
            check_hash(place, &old_bytes, &sha256)?;
            let old = Lines::in_encoding(&old_bytes, chosen);
            let name = old.encoding.name();
            if old.encode_alike(&old.text).as_ref() != Some(&old_bytes) {
                return Err(Problem::MixedEncoding(name).at(path));
            }
            let bytes =
                old.encode_alike(text).ok_or_else(|| Problem::Unencodable(name).at(path))?;
            Ok(bytes.into())
        })
    }

    /// Gives the file the bytes that `content` works out, which it does under the file's lock.
    fn replace<'a>(
        &self,
        journal: &mut Journal,
        path: &str,
        expected: &Expected,
        content: impl FnOnce(&Resolved) -> Result<Cow<'a, [u8]>>,
    ) -> Result<Written> {
        journal.attempt(|journal| {
            let ([mut place], _locks) = self.resolve_locked([(path, Lookup::WRITE)])?;
            let old = match (&place.metadata, expected) {
                (None, Expected::Anything) => None,
                _ => Some(place.open_file()?.0),
            };
            place.check_replaceable()?;
            if let Expected::Sha256(hash) = expected {
                check_hash(&place, &self.read_whole(&place)?, hash)?;
            }
            let bytes = content(&place)?;
            if old.is_some()
                && !journal.may_destroy
                && !bytes.starts_with(&self.read_whole(&place)?)
            {
                return Err(place.denied(Denial::WouldDestroy));
            }
            let sha256 = hash::sha256(&bytes);
            let size = bytes.len() as u64;
            journal.note_write(self, &place, Some(Content::file(size, sha256.clone())))?;

            let attributes = old.as_ref().map(Attributes::of).transpose();
            let written =
                attributes.and_then(|attributes| self.put(&mut place, &bytes, attributes));
            if let Err(cause) = written {
                return Err(Error::WriteFailed { path: place.location.path, cause });
            }
            Ok(Written { location: place.location, created: old.is_none(), size, sha256 })
        })
    }

    fn put(
        &self,
        place: &mut Resolved,
        bytes: &[u8],
        attributes: Option<Attributes>,
    ) -> io::Result<()> {
        place.create_folders()?;
        let new = place.prepare(bytes)?;
        if let Some(attributes) = attributes
            && !attributes.apply_to(new.as_file())?
        {
            return Err(io::Error::other("it belongs to another user, and would become yours"));
        }
        self.check_cancelled()?;
        new.replace(&place.name)
    }

    pub fn move_file(
        &self,
        journal: &mut Journal,
        path: &str,
        destination: &str,
        overwrite: bool,
    ) -> Result<(Location, Location)> {
        // A move from one spelling of a name to its look-alike is meant as written.
        let real = |path| self.resolve(path, Lookup::ENTRY).ok().map(|place| place.real);
        let lookup =
            if real(path) == real(destination) { Lookup::EXACT_ENTRY } else { Lookup::ENTRY };
        journal.attempt(|journal| {
            let ([from, mut to], _locks) =
                self.resolve_locked([(path, Lookup::ENTRY), (destination, lookup)])?;
            // Else a file could be moved to where it may be read.
            self.check_rights(&from.real, false, Access::Read).map_err(|denial| denial.at(path))?;
            check_movable(&from, &to, overwrite)?;
            if from.real == to.real {
                return Ok((from.location, to.location));
            }
            if to.metadata.is_some() && !journal.may_destroy {
                return Err(to.denied(Denial::WouldDestroy));
            }
            journal.note_move(self, &from, &to)?;
            if let Err(cause) = from.move_to(&mut to, overwrite) {
                return Err(Error::MoveFailed {
                    from: from.location.path,
                    to: to.location.path,
                    cause,
                });
            }
            Ok((from.location, to.location))
        })
    }

    pub fn delete(&self, journal: &mut Journal, path: &str) -> Result<Location> {
        journal.attempt(|journal| {
            let ([place], _locks) = self.resolve_locked([(path, Lookup::ENTRY)])?;
            if place.existing()?.is_dir() {
                return Err(place.error(Problem::DeletingAFolder));
            }
            place.check_replaceable()?;
            if !journal.may_destroy {
                return Err(place.denied(Denial::WouldDestroy));
            }
            journal.note_write(self, &place, None)?;
            place
                .folder
                .remove_file_or_symlink(&place.name)
                .map_err(|error| place.io_error(error))?;
            Ok(place.location)
        })
    }
}

fn check_hash(place: &Resolved, content: &[u8], expected: &str) -> Result<()> {
    if expected.eq_ignore_ascii_case(&hash::sha256(content)) {
        return Ok(());
    }
    Err(place.error(Problem::ChangedSinceRead))
}

fn check_movable(from: &Resolved, to: &Resolved, overwrite: bool) -> Result<()> {
    // Moving a relative link would aim it at something else.
    if !from.existing()?.is_file() {
        return Err(from.error(Problem::NotMovable));
    }
    match &to.metadata {
        Some(metadata) if metadata.is_dir() => Err(to.error(Problem::DestinationIsAFolder)),
        Some(_) if !overwrite => Err(to.error(Problem::DestinationExists)),
        _ => to.check_replaceable(),
    }
}

impl Resolved {
    /// A rename or a deletion needs only the folder to be writable, so the file is asked here.
    fn check_replaceable(&self) -> Result<()> {
        let new = self.missing_parents.first().unwrap_or(&self.name);
        let would_have = |name: &str| {
            new.eq_ignore_ascii_case(name) || self.folder.symlink_metadata(name).is_ok()
        };
        let denial = match &self.metadata {
            Some(metadata) if metadata.permissions().readonly() => Denial::MarkedReadOnly,
            Some(metadata)
                if metadata.is_file() && !system::may_write(&self.folder, &self.name) =>
            {
                Denial::NoPermission
            }
            None if is_git_directory(would_have) => Denial::WouldMakeGitDirectory,
            _ => return Ok(()),
        };
        Err(self.denied(denial))
    }
}
