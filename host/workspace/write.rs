//! Changing one file: atomically, in turn with every other toolpen call, and with a way back.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::File;
use std::io;

use cap_fs_ext::DirExt;

use super::attributes::Attributes;
use super::guard::Access;
use super::read::choose_encoding;
use super::resolve::{Lookup, Place, is_git_directory};
use super::spelling::fold_path;
use super::undo::{Content, Journal};
use super::{Error, Result, Workspace, system};
use crate::text::{self, Lines};
use crate::wit::workspace::{Encoding, Location};
use crate::wit::workspace_write::{Expected, Written};

const LONGEST_NAME: usize = 255;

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
            if text.contains(char::REPLACEMENT_CHARACTER) && text::decode(&self.read_whole(place)?).1 == Encoding::Unknown {
                return Err(Error::Failed(format!(
                    "{path} is not valid UTF-8, and the new content has U+FFFD where its bytes could \
                     not be shown, so they would be lost. Edit it instead, or read it with its `encoding`"
                )));
            }
            Ok(text::encode(text, text::marked_encoding(&place.read_start()?)))
        })
    }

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
            let refusal =
                |problem| Error::Failed(format!("{path} was not changed, because {problem}"));
            if old.encode_alike(&old.text).as_ref() != Some(&old_bytes) {
                return Err(refusal(format!(
                    "not all of it is {name}, so other bytes would change too"
                )));
            }
            let bytes = old.encode_alike(text);
            Ok(bytes
                .ok_or_else(|| refusal(format!("{name} lacks a character of the new text")))?
                .into())
        })
    }

    fn replace<'a>(
        &self,
        journal: &mut Journal,
        path: &str,
        expected: &Expected,
        content: impl FnOnce(&Place) -> Result<Cow<'a, [u8]>>,
    ) -> Result<Written> {
        journal.attempt(|journal| {
            let ([mut place], _locks) = self.lock_places([(path, Lookup::WRITE)])?;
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
                return Err(only_adds(&place));
            }
            let sha256 = text::sha256(&bytes);
            let size = bytes.len() as u64;
            journal.note_write(self, &place, Some(Content::file(size, sha256.clone())))?;

            let attributes = old.as_ref().map(Attributes::of).transpose();
            attributes.and_then(|attributes| self.put(&mut place, &bytes, attributes)).map_err(
                |error| {
                    Error::Failed(format!(
                        "cannot write {}, so it was not changed: {error}",
                        place.location.path
                    ))
                },
            )?;
            Ok(Written { location: place.location, created: old.is_none(), size, sha256 })
        })
    }

    fn put(
        &self,
        place: &mut Place,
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
        self.check_still_wanted()?;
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
                self.lock_places([(path, Lookup::ENTRY), (destination, lookup)])?;
            // Else a file could be moved to where it may be read.
            self.check_reach(&from.real, false, Access::Read)
                .map_err(|problem| Error::Denied(format!("{path} {problem}")))?;
            check_movable(&from, &to, overwrite)?;
            if from.real == to.real {
                return Ok((from.location, to.location));
            }
            if to.metadata.is_some() && !journal.may_destroy {
                return Err(only_adds(&to));
            }
            journal.note_move(self, &from, &to)?;
            from.move_to(&mut to, overwrite).map_err(|error| {
                Error::Failed(format!(
                    "cannot move {} to {}: {error}",
                    from.location.path, to.location.path
                ))
            })?;
            Ok((from.location, to.location))
        })
    }

    pub fn delete(&self, journal: &mut Journal, path: &str) -> Result<Location> {
        journal.attempt(|journal| {
            let ([place], _locks) = self.lock_places([(path, Lookup::ENTRY)])?;
            if place.existing()?.is_dir() {
                let path = place.location.path;
                return Err(Error::Failed(format!(
                    "{path} is a folder: only single files can be deleted"
                )));
            }
            place.check_replaceable()?;
            if !journal.may_destroy {
                return Err(only_adds(&place));
            }
            journal.note_write(self, &place, None)?;
            place
                .folder
                .remove_file_or_symlink(&place.name)
                .map_err(|error| place.io_error(error))?;
            Ok(place.location)
        })
    }

    /// Resolves the paths while holding their locks, so what is seen stays so until those drop.
    pub(super) fn lock_places<const N: usize>(
        &self,
        paths: [(&str, Lookup); N],
    ) -> Result<([Place; N], Vec<File>)> {
        let (mut held, mut locks) = (BTreeSet::new(), Vec::new());
        loop {
            let places = paths.map(|(path, lookup)| self.resolve_for_change(path, lookup));
            let places = places.into_iter().collect::<Result<Vec<_>>>()?;
            let needed: BTreeSet<_> = places.iter().map(Place::lock_name).collect();
            if needed == held {
                self.check_still_wanted().map_err(|error| Error::Failed(error.to_string()))?;
                for place in &places {
                    let root = &self.roots.as_slice()[place.location.root as usize];
                    let verdict = self.guard.check_surroundings(&self.roots, root, &place.real);
                    verdict.map_err(|problem| {
                        Error::Denied(format!("{} {problem}", place.location.path))
                    })?;
                }
                return Ok((places.try_into().ok().expect("one place a path"), locks));
            }
            // Taken afresh and in order, so two moves cannot wait on each other.
            locks.clear();
            for name in &needed {
                let lock = self.config.home.lock(name);
                locks.push(lock.map_err(|error| Error::Failed(format!("{error:#}")))?);
            }
            held = needed;
        }
    }

    fn resolve_for_change(&self, path: &str, lookup: Lookup) -> Result<Place> {
        if path.is_empty() || path.ends_with(std::path::is_separator) {
            return Err(Error::Failed(format!(
                "{path:?} names no file: end the path with the file's name"
            )));
        }
        // The system would refuse it only after the folders above it were made.
        if cfg!(target_os = "linux") && path.split('/').any(|name| name.len() > LONGEST_NAME) {
            return Err(Error::Failed(format!(
                "{path} holds a name of over {LONGEST_NAME} bytes: shorten it"
            )));
        }
        self.resolve(path, lookup)
    }
}

fn check_hash(place: &Place, content: &[u8], expected: &str) -> Result<()> {
    if expected.eq_ignore_ascii_case(&text::sha256(content)) {
        return Ok(());
    }
    Err(Error::Conflict(format!(
        "{} no longer has the expected SHA-256, and was not changed: read it again first",
        place.location.path
    )))
}

fn check_movable(from: &Place, to: &Place, overwrite: bool) -> Result<()> {
    let (source, target) = (&from.location.path, &to.location.path);
    // Moving a relative link would aim it at something else.
    if !from.existing()?.is_file() {
        return Err(Error::Failed(format!(
            "{source} is a folder or a link: only single files can be moved"
        )));
    }
    match &to.metadata {
        Some(metadata) if metadata.is_dir() => Err(Error::Failed(format!(
            "{target} is a folder: give the destination's file name too"
        ))),
        Some(_) if !overwrite => {
            Err(Error::Conflict(format!("{target} already exists: set overwrite to replace it")))
        }
        _ => to.check_replaceable(),
    }
}

fn only_adds(place: &Place) -> Error {
    Error::Denied(format!(
        "{} would lose content, which only a tool whose effect is `destroys` may cause",
        place.location.path
    ))
}

impl Place {
    /// Files share 256 locks, so that lock files do not pile up.
    fn lock_name(&self) -> String {
        format!("file-{}", &text::sha256(fold_path(&self.real).as_os_str().as_encoded_bytes())[..2])
    }

    /// A rename or a deletion needs only the folder to be writable, so the file is asked here.
    fn check_replaceable(&self) -> Result<()> {
        let new = self.missing.first().unwrap_or(&self.name);
        let has = |name: &str| {
            new.eq_ignore_ascii_case(name) || self.folder.symlink_metadata(name).is_ok()
        };
        let problem = match &self.metadata {
            Some(metadata) if metadata.permissions().readonly() => {
                "is marked read-only: make it writable first"
            }
            Some(metadata)
                if metadata.is_file() && !system::may_write(&self.folder, &self.name) =>
            {
                "is read-only for you: its owner can give you the permission to write it"
            }
            None if is_git_directory(has) => {
                "would turn its folder into a git directory, whose settings git obeys"
            }
            _ => return Ok(()),
        };
        Err(Error::Denied(format!("{} {problem}", self.location.path)))
    }
}
