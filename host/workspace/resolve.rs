//! From a path to an open folder and a name in it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, Metadata, OpenOptions};

use super::guard::{Access, IN_GIT_FOLDER};
use super::spelling::appearance;
use super::{Error, Result, Workspace, secrets};
use crate::links::MOST_LINKS;
use crate::text;
use crate::wit::workspace::Location;

pub const LONGEST_PATH: usize = 4096;

/// How a path is to be read.
#[derive(Clone, Copy)]
pub struct Lookup {
    pub access: Access,
    /// Whether a link at the end of the path stands for its target, or for itself.
    pub follows_last_link: bool,
    /// Whether a name that is not there stands for one that looks the same.
    pub takes_look_alike: bool,
}

impl Lookup {
    pub const READ: Self =
        Self { access: Access::Read, follows_last_link: true, takes_look_alike: true };
    pub const WRITE: Self = Self { access: Access::Write, ..Self::READ };
    /// For a change to a folder's entry, which may be a link.
    pub const ENTRY: Self = Self { follows_last_link: false, ..Self::WRITE };
    pub const EXACT_ENTRY: Self = Self { takes_look_alike: false, ..Self::ENTRY };
}

/// A place inside a root that the guard has accepted.
pub struct Place {
    /// The deepest folder on the way that exists.
    pub folder: Dir,
    /// The folders between that one and `name`, which do not exist yet.
    pub missing: Vec<OsString>,
    /// `.` if the place is a root.
    pub name: OsString,
    /// None if nothing is there.
    pub metadata: Option<Metadata>,
    /// Absolute, and free of links.
    pub real: PathBuf,
    pub location: Location,
}

enum Step {
    Arrived(Box<Place>),
    /// The path leads on to this other one, which is judged from the start.
    Link(PathBuf),
    Up(PathBuf),
    LookAlike(PathBuf),
}

impl Workspace {
    pub(super) fn resolve(&self, path: &str, lookup: Lookup) -> Result<Place> {
        if path.len() > LONGEST_PATH || path.contains('\0') {
            let path = text::excerpt(path);
            return Err(Error::Failed(format!(
                "{path:?} is not a path: it holds a NUL or is over {LONGEST_PATH} bytes"
            )));
        }
        let mut current = self.roots.as_slice()[0].path.join(path);
        let mut links = 0;
        while links <= MOST_LINKS {
            current = match self.descend(&current, path, lookup)? {
                Step::Arrived(place) => return Ok(*place),
                Step::Up(next) => next,
                Step::Link(next) | Step::LookAlike(next) => {
                    links += 1;
                    next
                }
            };
        }
        Err(Error::Failed(format!(
            "{path} leads through a loop of links, or more than {MOST_LINKS}"
        )))
    }

    /// Goes down from a root until `path` ends, climbs or meets a link.
    fn descend(&self, path: &Path, asked: &str, lookup: Lookup) -> Result<Step> {
        let access = lookup.access;
        let denied = |problem: &str| Error::Denied(format!("{asked} {problem}"));
        let io_error = |error| Error::io(asked, error);
        let Some((index, rest)) = self.roots.pick(path) else {
            return Err(denied(&format!("leads outside the roots ({})", self.roots)));
        };
        let root = &self.roots.as_slice()[index];
        self.guard
            .check(&root.anchor, &root.path.join(rest), access)
            .map_err(|problem| denied(&problem))?;

        let mut folder = root
            .open()
            .map_err(|error| Error::io(&format!("the root {}", root.path.display()), error))?;
        let mut real = root.path.clone();
        let mut components = rest.components();
        let (mut names, metadata) = loop {
            if is_git_directory(|name| folder.symlink_metadata(name).is_ok()) {
                return Err(denied(IN_GIT_FOLDER));
            }
            let name = match components.next() {
                Some(Component::Normal(name)) => name,
                Some(Component::ParentDir) => {
                    return Ok(Step::Up(climb(real, Path::new("..").join(components))));
                }
                Some(_) => return Err(denied("is not a plain path")),
                None => break (Vec::new(), Some(folder.dir_metadata().map_err(io_error)?)),
            };
            let is_last = components.clone().next().is_none();
            let metadata = folder.symlink_metadata(name);
            // Judged before anything is said of it, so that a refusal tells nothing of what is there.
            let is_folder = !is_last || metadata.as_ref().is_ok_and(Metadata::is_dir);
            self.check_reach(&real.join(name), is_folder, access).map_err(denied)?;
            if !is_folder && self.guard.secrets.has_name(&real.join(name)) {
                return Err(denied(secrets::REFUSAL));
            }
            match metadata {
                Ok(link) if link.is_symlink() && (!is_last || lookup.follows_last_link) => {
                    let target = folder.read_link_contents(name).map_err(io_error)?;
                    return Ok(Step::Link(real.join(target).join(components)));
                }
                Ok(metadata) if is_last => break (vec![name.to_owned()], Some(metadata)),
                Ok(metadata) => {
                    self.check_reach(&real.join(name), metadata.is_dir(), access)
                        .map_err(denied)?;
                    folder = folder.open_dir_nofollow(name).map_err(io_error)?;
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    if lookup.takes_look_alike
                        && let Some(twin) = look_alike(&folder, name, asked)?
                    {
                        return Ok(Step::LookAlike(real.join(twin).join(components)));
                    }
                    if !components
                        .clone()
                        .all(|component| matches!(component, Component::Normal(_)))
                    {
                        return Err(Error::missing(asked));
                    }
                    self.check_reach(
                        &real
                            .join(name)
                            .join(components.as_path())
                            .components()
                            .collect::<PathBuf>(),
                        false,
                        access,
                    )
                    .map_err(denied)?;
                    if self.guard.secrets.has_name(&real.join(name).join(components.as_path())) {
                        return Err(denied(secrets::REFUSAL));
                    }
                    let names = std::iter::once(name).chain(components.as_path());
                    break (names.map(OsStr::to_owned).collect(), None);
                }
                Err(error) => return Err(io_error(error)),
            }
            real.push(name);
        };
        real.extend(&names);
        Ok(Step::Arrived(Box::new(Place {
            folder,
            name: names.pop().unwrap_or(".".into()),
            missing: names,
            metadata,
            location: self.locate(&real),
            real,
        })))
    }

    /// How results name a path that lies inside a root.
    fn locate(&self, real: &Path) -> Location {
        let mut roots = self.roots.as_slice().iter().zip(0..);
        let holder =
            roots.find_map(|(root, index)| Some((index, real.strip_prefix(&root.path).ok()?)));
        let (root, rest) = holder.expect("the path was built from a root");
        let relative = rest.iter().map(OsStr::to_string_lossy).collect::<Vec<_>>().join("/");
        let path = match root {
            0 if relative.is_empty() => ".".into(),
            0 => relative.clone(),
            _ => real.to_string_lossy().into(),
        };
        Location { root, relative, path }
    }
}

impl Place {
    pub fn io_error(&self, error: io::Error) -> Error {
        Error::io(&self.location.path, error)
    }

    pub fn existing(&self) -> Result<&Metadata> {
        self.metadata.as_ref().ok_or_else(|| match Path::new(&self.location.path).is_absolute() {
            true => Error::missing(&self.location.path),
            // The caller may have meant another root, or the current folder.
            false => Error::NotFound(format!(
                "{} does not exist (as {})",
                self.location.path,
                self.real.display()
            )),
        })
    }

    pub fn open_folder(&self) -> Result<Dir> {
        if !self.existing()?.is_dir() {
            return Err(Error::Failed(format!("{} is a file, not a folder", self.location.path)));
        }
        self.folder.open_dir_nofollow(&self.name).map_err(|error| self.io_error(error))
    }

    pub fn open_file(&self) -> Result<(File, Metadata)> {
        let path = &self.location.path;
        match self.existing()? {
            folder if folder.is_dir() => {
                Err(Error::Failed(format!("{path} is a folder, not a file")))
            }
            other if !other.is_file() => {
                Err(Error::Failed(format!("{path} is not a regular file")))
            }
            _ => open_regular(&self.folder, &self.name).map_err(|error| self.io_error(error)),
        }
    }
}

/// The one name in `folder` that looks the same as `name`, which is not there.
fn look_alike(folder: &Dir, name: &OsStr, asked: &str) -> Result<Option<OsString>> {
    let Some(wanted) = appearance(name) else { return Ok(None) };
    let names = folder.entries().into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut twins: Vec<_> =
        names.filter(|other| appearance(other).as_ref() == Some(&wanted)).collect();
    if twins.len() > 1 {
        return Err(Error::Failed(format!(
            "{asked} does not exist, and {} names look just like it: copy one from a listing",
            twins.len()
        )));
    }
    Ok(twins.pop())
}

/// Opens a folder that a walk has listed below `top`, following no link.
pub fn open_below(top: &Dir, folder: &str) -> io::Result<Dir> {
    let mut names = folder.split('/').map(|name| if name.is_empty() { "." } else { name });
    let first = top.open_dir_nofollow(names.next().unwrap_or("."))?;
    names.try_fold(first, |above, name| above.open_dir_nofollow(name))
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

/// A `.git` file or link can make a folder of any name the git directory, so it is known by its
/// content, as git knows it.
pub fn is_git_directory(has: impl Fn(&str) -> bool) -> bool {
    has("HEAD") && (has("commondir") || has("objects") && has("refs"))
}

/// Applies the leading `..` of `rest`. That is exact, since `real` holds no links.
fn climb(mut real: PathBuf, rest: PathBuf) -> PathBuf {
    let mut components = rest.components().peekable();
    while components.next_if_eq(&Component::ParentDir).is_some() {
        real.pop();
    }
    real.extend(components);
    real
}
