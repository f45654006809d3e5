//! The one way from a path to an open folder and a name in it.
//!
//! A path is opened one name at a time, from its root's handle, and the system never follows a link
//! for us. Where a link or a `..` leads elsewhere, the new path is checked from the start.

mod cursor;
mod descent;
mod resolved;

pub use self::cursor::FolderCursor;
use self::descent::{Descent, Outcome};
pub use self::resolved::{Location, Resolved, open_regular};
use super::{Error, Problem, Result, Workspace};
use crate::base::paths::MAX_LINKS;
use crate::base::text;

pub const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

/// How a path is to be resolved.
#[derive(Clone, Copy)]
pub struct Lookup {
    access: Access,
    /// Whether a link at the end of the path stands for its target, or for itself.
    follows_last_link: bool,
    /// Whether a name that is not there stands for one that looks the same.
    takes_look_alike: bool,
}

impl Lookup {
    pub const READ: Self =
        Self { access: Access::Read, follows_last_link: true, takes_look_alike: true };
    pub const WRITE: Self = Self { access: Access::Write, ..Self::READ };
    /// For a change to a folder's entry, which may be a link.
    pub const ENTRY: Self = Self { follows_last_link: false, ..Self::WRITE };
    pub const EXACT_ENTRY: Self = Self { takes_look_alike: false, ..Self::ENTRY };
}

impl Workspace {
    /// `path` is absolute, or relative to the first root.
    pub(super) fn resolve(&self, path: &str, lookup: Lookup) -> Result<Resolved> {
        if path.len() > MAX_PATH_BYTES || path.contains('\0') {
            return Err(Error::NotAPath(text::excerpt(path).into()));
        }
        let mut current = self.roots.first().path.join(path);
        let mut links = 0;
        while links <= MAX_LINKS {
            current = match Descent::start(self, &current, path, lookup)?.run()? {
                Outcome::Arrived(resolved) => return Ok(*resolved),
                Outcome::Climbed(next) => next,
                Outcome::Redirected(next) => {
                    links += 1;
                    next
                }
            };
        }
        Err(Problem::LinkLoop.at(path))
    }
}
