//! Changing one file: atomically, and in turn with every other toolpen call.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};

use cap_fs_ext::DirExt;
use cap_tempfile::TempFile;

use super::guard::{Access, fold_path};
use super::resolve::{LastLink, Place, is_git_directory};
use super::{Error, Result, Workspace, system};
use crate::text;
use crate::wit::workspace::{Encoding, Location};
use crate::wit::workspace_write::{Expected, Written};

impl Workspace {
    pub fn write(&self, path: &str, bytes: &[u8], expected: &Expected) -> Result<Written> {
        self.replace(path, expected, |_| Ok(bytes.into()))
    }

    pub fn write_text(&self, path: &str, text: &str, expected: &Expected) -> Result<Written> {
        self.replace(path, expected, |old| {
            let Some(old) = old else { return Ok(text.as_bytes().into()) };
            if text.contains(char::REPLACEMENT_CHARACTER) && text::decode(&self.read_whole(old)?).1 == Encoding::Unknown {
                return Err(Error::Failed(format!(
                    "{path} is not valid UTF-8, and the new content has U+FFFD where its bytes could \
                     not be shown, so they would be lost. Change it with edit_file, which keeps them"
                )));
            }
            Ok(text::encode(text, text::marked_encoding(&old.read_start()?)))
        })
    }

    fn replace<'a>(
        &self,
        path: &str,
        expected: &Expected,
        content: impl FnOnce(Option<&Place>) -> Result<Cow<'a, [u8]>>,
    ) -> Result<Written> {
        let ([mut place], _turn) = self.take_turn([path], LastLink::Target)?;
        let shown = place.location.path.clone();
        let old = match (&place.metadata, expected) {
            (None, Expected::Anything) => None,
            _ => Some(place.open_file()?),
        };
        place.check_replaceable()?;
        if let Expected::Sha256(hash) = expected
            && !hash.eq_ignore_ascii_case(&text::sha256(&self.read_whole(&place)?))
        {
            return Err(Error::Conflict(format!(
                "{shown} no longer has the expected SHA-256, and was not changed: read it again first"
            )));
        }
        let bytes = content(old.as_ref().and(Some(&place)))?;

        let created = old.is_none();
        let write = || -> io::Result<()> {
            place.create_folders()?;
            let mut new = TempFile::new(&place.folder)?;
            if let Some((old, _)) = old {
                system::copy_attributes(&old.into_std(), &new.as_file().try_clone()?.into_std())?;
            }
            new.write_all(&bytes)?;
            new.as_file().sync_data()?;
            self.check_still_wanted()?;
            new.replace(&place.name)
        };
        write().map_err(|error| {
            Error::Failed(format!("cannot write {shown}, so it was not changed: {error}"))
        })?;
        Ok(Written {
            location: place.location,
            created,
            size: bytes.len() as u64,
            sha256: text::sha256(&bytes),
        })
    }

    pub fn move_file(
        &self,
        path: &str,
        destination: &str,
        overwrite: bool,
    ) -> Result<(Location, Location)> {
        let ([from, mut to], _turn) = self.take_turn([path, destination], LastLink::Itself)?;
        let (source, target) = (from.location.path.clone(), to.location.path.clone());
        // Else a file could be moved to where it may be read.
        self.check_reach(&from.real, false, Access::Read)
            .map_err(|problem| Error::Denied(format!("{path} {problem}")))?;
        // Moving a relative link would aim it at something else.
        if !from.existing()?.is_file() {
            return Err(Error::Failed(format!(
                "{source} is a folder or a link: only single files can be moved"
            )));
        }
        if to.metadata.as_ref().is_some_and(|metadata| metadata.is_dir()) {
            return Err(Error::Failed(format!(
                "{target} is a folder: give the destination's file name too"
            )));
        }
        to.check_replaceable()?;
        let moved = to.create_folders().and_then(|()| match overwrite {
            true => from.rename_over(&to),
            false => system::rename_if_free(&from.folder, &from.name, &to.folder, &to.name),
        });
        match moved {
            Ok(()) => Ok((from.location, to.location)),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(Error::Conflict(
                format!("{target} already exists: set overwrite to replace it"),
            )),
            Err(error) => Err(Error::Failed(format!("cannot move {source} to {target}: {error}"))),
        }
    }

    pub fn delete(&self, path: &str) -> Result<Location> {
        let ([place], _turn) = self.take_turn([path], LastLink::Itself)?;
        if place.existing()?.is_dir() {
            let path = place.location.path;
            return Err(Error::Failed(format!(
                "{path} is a folder: only single files can be deleted"
            )));
        }
        place.folder.remove_file_or_symlink(&place.name).map_err(|error| place.io_error(error))?;
        Ok(place.location)
    }

    /// Resolves the paths while holding their locks, so what is seen stays so until those drop.
    fn take_turn<const N: usize>(
        &self,
        paths: [&str; N],
        last_link: LastLink,
    ) -> Result<([Place; N], Vec<File>)> {
        let (mut held, mut locks) = (BTreeSet::new(), Vec::new());
        loop {
            let places = paths.map(|path| self.resolve_for_change(path, last_link));
            let places = places.into_iter().collect::<Result<Vec<_>>>()?;
            let needed: BTreeSet<_> = places.iter().map(Place::lock_name).collect();
            if needed == held {
                self.check_still_wanted().map_err(|error| Error::Failed(error.to_string()))?;
                for place in &places {
                    let root = &self.roots.as_slice()[place.location.root as usize];
                    let verdict = self.guard.check_pointers(root, &place.real);
                    verdict.map_err(|problem| {
                        Error::Denied(format!("{} {problem}", place.location.path))
                    })?;
                }
                return Ok((places.try_into().ok().expect("one place a path"), locks));
            }
            // Taken afresh and in order, so two moves cannot wait on each other.
            locks.clear();
            for name in &needed {
                locks.push(
                    self.config
                        .home
                        .lock(name)
                        .map_err(|error| Error::Failed(format!("{error:#}")))?,
                );
            }
            held = needed;
        }
    }

    fn resolve_for_change(&self, path: &str, last_link: LastLink) -> Result<Place> {
        if path.is_empty() || path.ends_with(std::path::is_separator) {
            return Err(Error::Failed(format!(
                "{path:?} names no file: end the path with the file's name"
            )));
        }
        self.resolve(path, Access::Write, last_link)
    }
}

impl Place {
    /// Files share 256 locks, so that lock files do not pile up.
    fn lock_name(&self) -> String {
        format!("file-{}", &text::sha256(fold_path(&self.real).as_os_str().as_encoded_bytes())[..2])
    }

    fn check_replaceable(&self) -> Result<()> {
        let new = self.missing.first().unwrap_or(&self.name);
        let has = |name: &str| {
            new.eq_ignore_ascii_case(name) || self.folder.symlink_metadata(name).is_ok()
        };
        let problem = match &self.metadata {
            Some(metadata) if metadata.permissions().readonly() => {
                "is marked read-only: make it writable first"
            }
            None if is_git_directory(has) => {
                "would turn its folder into a git directory, whose settings git obeys"
            }
            _ => return Ok(()),
        };
        Err(Error::Denied(format!("{} {problem}", self.location.path)))
    }

    fn rename_over(&self, target: &Self) -> io::Result<()> {
        self.folder.rename(&self.name, &target.folder, &target.name)?;
        // Between two hard links to one file, a rename does nothing and reports success.
        if fold_path(&self.real) != fold_path(&target.real)
            && let (Ok(left), Some(old)) =
                (self.folder.symlink_metadata(&self.name), &target.metadata)
            && system::is_same_file(&left, old)
        {
            self.folder.remove_file(&self.name)?;
        }
        Ok(())
    }

    fn create_folders(&mut self) -> io::Result<()> {
        for name in std::mem::take(&mut self.missing) {
            match self.folder.create_dir(&name) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => self.folder = self.folder.open_dir_nofollow(&name)?,
            }
        }
        Ok(())
    }
}
