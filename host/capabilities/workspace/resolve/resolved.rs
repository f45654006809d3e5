//! A path that has passed every check, and the ways to open what is there.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, Metadata, OpenOptions};

use crate::base::paths;
use crate::base::skip::Reason;
use crate::capabilities::workspace::{Denial, Error, Problem, Result, Root, Roots};

pub struct Resolved {
    /// The deepest folder on the way that exists.
    pub folder: Dir,
    /// The folders between that one and `name`, which do not exist yet.
    pub missing_parents: Vec<OsString>,
    /// `.` if the path is that of a root.
    pub name: OsString,
    /// None if nothing is there.
    pub metadata: Option<Metadata>,
    /// Absolute, and free of links.
    pub real: PathBuf,
    pub location: Location,
}

/// How results name a path.
pub struct Location {
    /// The index of the first root that holds it.
    pub root: u32,
    /// Below that root, with `/`. Empty for the root itself.
    pub relative: String,
    /// The spelling to show: relative in the first root, and absolute in the others.
    pub path: String,
}

impl Location {
    /// `real` lies in one of the roots.
    pub(super) fn of(real: &Path, roots: &Roots) -> Self {
        let below =
            |(root, index): (&Root, u32)| Some((index, real.strip_prefix(&root.path).ok()?));
        let (root, rest) = roots.iter().zip(0..).find_map(below).expect("it was built from a root");
        let relative = paths::with_slashes(rest);
        let path = match root {
            0 if relative.is_empty() => ".".into(),
            0 => relative.clone(),
            _ => real.to_string_lossy().into(),
        };
        Self { root, relative, path }
    }
}

impl Resolved {
    pub fn existing(&self) -> Result<&Metadata> {
        match &self.metadata {
            Some(metadata) => Ok(metadata),
            None if Path::new(&self.location.path).is_absolute() => {
                Err(self.error(Problem::Missing))
            }
            None => Err(self.error(Problem::MissingAs(self.real.clone()))),
        }
    }

    pub fn open_folder(&self) -> Result<Dir> {
        if !self.existing()?.is_dir() {
            return Err(self.error(Problem::NotAFolder));
        }
        self.folder.open_dir_nofollow(&self.name).map_err(|error| self.io_error(error))
    }

    pub fn open_file(&self) -> Result<(File, Metadata)> {
        match self.existing()? {
            folder if folder.is_dir() => Err(self.error(Problem::IsAFolder)),
            other if !other.is_file() => Err(self.skipped(Reason::NotRegular)),
            _ => open_regular(&self.folder, &self.name).map_err(|error| self.io_error(error)),
        }
    }

    pub fn error(&self, problem: Problem) -> Error {
        problem.at(&self.location.path)
    }

    pub fn denied(&self, denial: Denial) -> Error {
        denial.at(&self.location.path)
    }

    pub fn skipped(&self, reason: Reason) -> Error {
        Error::skipped(&self.location.path, reason)
    }

    pub fn io_error(&self, error: io::Error) -> Error {
        Error::io(&self.location.path, error)
    }
}

/// Opens a file for reading, even if a link or a pipe has just taken its name, without following
/// the one or waiting on the other.
pub fn open_regular(folder: &Dir, name: &OsStr) -> io::Result<(File, Metadata)> {
    let mut options = OpenOptions::new();
    options.read(true).follow(FollowSymlinks::No).nonblock(true);
    let file = folder.open_with(name, &options)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok((file, metadata))
}
