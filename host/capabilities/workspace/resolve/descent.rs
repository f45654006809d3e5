//! One pass down from a root, until the path ends, climbs or meets a link.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Components, Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};

use super::{Location, Lookup, Resolved};
use crate::capabilities::workspace::git_dir::is_git_directory;
use crate::capabilities::workspace::spelling::appearance;
use crate::capabilities::workspace::{Denial, Error, Problem, Result, Workspace};

pub enum Outcome {
    Arrived(Box<Resolved>),
    /// A `..` leads on to this path.
    Climbed(PathBuf),
    /// A link, or a name that looks the same as a missing one, leads on to this path.
    Redirected(PathBuf),
}

pub struct Descent<'a> {
    workspace: &'a Workspace,
    /// The path as the caller wrote it, for messages.
    asked: &'a str,
    lookup: Lookup,
    /// The folder that has been reached, and its path without links.
    folder: Dir,
    real: PathBuf,
    /// The names that are still to come.
    rest: Components<'a>,
}

impl<'a> Descent<'a> {
    /// Opens the root that holds the absolute `path`. Refuses a path outside the roots, or with a
    /// protected name. Each link starts a new descent, so its target is checked too.
    pub fn start(
        workspace: &'a Workspace,
        path: &'a Path,
        asked: &'a str,
        lookup: Lookup,
    ) -> Result<Self> {
        let Some((root, rest)) = workspace.roots.holding(path) else {
            return Err(Denial::OutsideRoots(workspace.roots.to_string()).at(asked));
        };
        workspace
            .protection()
            .check_names(&root.anchor, &root.path.join(rest), lookup.access)
            .map_err(|denial| denial.at(asked))?;
        let folder = root
            .open()
            .map_err(|error| Error::io(&format!("the root {}", root.path.display()), error))?;
        Ok(Self {
            workspace,
            asked,
            lookup,
            folder,
            real: root.path.clone(),
            rest: rest.components(),
        })
    }

    pub fn run(mut self) -> Result<Outcome> {
        loop {
            if is_git_directory(|name| self.folder.symlink_metadata(name).is_ok()) {
                return Err(Denial::InGitDirectory.at(self.asked));
            }
            let name = match self.rest.next() {
                Some(Component::Normal(name)) => name,
                Some(Component::ParentDir) => return Ok(self.climb()),
                Some(_) => return Err(Denial::NotPlain.at(self.asked)),
                None => return self.arrive_at_root(),
            };
            let is_last = self.rest.clone().next().is_none();
            let metadata = self.folder.symlink_metadata(name);
            // The check comes before any error about the entry, which would reveal whether a
            // forbidden file exists.
            let is_folder = !is_last || metadata.as_ref().is_ok_and(Metadata::is_dir);
            self.check(&self.real.join(name), is_folder)?;
            match metadata {
                Ok(link) if link.is_symlink() && (!is_last || self.lookup.follows_last_link) => {
                    return self.follow_link(name);
                }
                Ok(metadata) if is_last => {
                    return Ok(self.arrive(vec![name.into()], Some(metadata)));
                }
                Ok(metadata) => self.enter(name, &metadata)?,
                Err(error) if error.kind() == io::ErrorKind::NotFound => return self.miss(name),
                Err(error) => return Err(self.io_error(error)),
            }
        }
    }

    /// Checks the plugin's rights to that absolute path, and that it is no secrets file.
    fn check(&self, path: &Path, is_folder: bool) -> Result<()> {
        self.check_rights(path, is_folder)?;
        if !is_folder && self.workspace.protection().secrets.has_name(path) {
            return Err(Denial::SecretsFile.at(self.asked));
        }
        Ok(())
    }

    fn check_rights(&self, path: &Path, is_folder: bool) -> Result<()> {
        let verdict = self.workspace.check_rights(path, is_folder, self.lookup.access);
        verdict.map_err(|denial| denial.at(self.asked))
    }

    fn enter(&mut self, name: &OsStr, metadata: &Metadata) -> Result<()> {
        self.real.push(name);
        // It was checked as a folder. Check it as what it really is, or the error "not a
        // directory" would reveal a forbidden file.
        self.check_rights(&self.real, metadata.is_dir())?;
        self.folder = self.folder.open_dir_nofollow(name).map_err(|error| self.io_error(error))?;
        Ok(())
    }

    fn follow_link(self, name: &OsStr) -> Result<Outcome> {
        let target = self.folder.read_link_contents(name).map_err(|error| self.io_error(error))?;
        Ok(Outcome::Redirected(self.real.join(target).join(self.rest)))
    }

    /// Applies the `..` that was just read, and those right after it. That is exact, since the path
    /// so far holds no links.
    fn climb(mut self) -> Outcome {
        let mut rest = self.rest.peekable();
        self.real.pop();
        while rest.next_if_eq(&Component::ParentDir).is_some() {
            self.real.pop();
        }
        self.real.extend(rest);
        Outcome::Climbed(self.real)
    }

    /// `name` is not there. It may stand for a look-alike, or else start the path of a new file.
    fn miss(self, name: &OsStr) -> Result<Outcome> {
        if self.lookup.takes_look_alike
            && let Some(twin) = self.look_alike(name)?
        {
            return Ok(Outcome::Redirected(self.real.join(twin).join(self.rest)));
        }
        let mut names = vec![name.to_owned()];
        for component in self.rest.clone() {
            let Component::Normal(name) = component else {
                return Err(Problem::Missing.at(self.asked));
            };
            names.push(name.to_owned());
        }
        self.check(&self.real.join(PathBuf::from_iter(&names)), false)?;
        Ok(self.arrive(names, None))
    }

    /// The one name in the folder that looks the same as `name`.
    fn look_alike(&self, name: &OsStr) -> Result<Option<OsString>> {
        let Some(wanted) = appearance(name) else { return Ok(None) };
        let entries = self.folder.entries().into_iter().flatten().flatten();
        let mut twins: Vec<_> = entries
            .map(|entry| entry.file_name())
            .filter(|other| appearance(other).as_ref() == Some(&wanted))
            .collect();
        if twins.len() > 1 {
            return Err(Problem::LookAlikes(twins.len()).at(self.asked));
        }
        Ok(twins.pop())
    }

    fn arrive_at_root(self) -> Result<Outcome> {
        let metadata = self.folder.dir_metadata().map_err(|error| self.io_error(error))?;
        Ok(self.arrive(Vec::new(), Some(metadata)))
    }

    /// `names` lead from the open folder to the end of the path.
    fn arrive(mut self, mut names: Vec<OsString>, metadata: Option<Metadata>) -> Outcome {
        self.real.extend(&names);
        Outcome::Arrived(Box::new(Resolved {
            folder: self.folder,
            name: names.pop().unwrap_or(".".into()),
            missing_parents: names,
            metadata,
            location: Location::of(&self.real, &self.workspace.roots),
            real: self.real,
        }))
    }

    fn io_error(&self, error: io::Error) -> Error {
        Error::io(self.asked, error)
    }
}
