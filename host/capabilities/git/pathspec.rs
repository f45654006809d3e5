//! The paths that a diff or a staging is limited to.

use gix::bstr::{BStr, BString, ByteSlice};

use super::{Error, Repository, Result};
use crate::base::glob::{self, Case, GlobSet};

pub const MAX_PATHS: usize = 10_000;

/// With no items, it matches every path.
#[derive(Default)]
pub struct Pathspec {
    pub items: Vec<Item>,
}

/// A file, a folder or a glob.
pub struct Item {
    /// As the caller wrote it.
    pub given: String,
    /// Below the top of the work tree, with no `/` at its end. Empty for the top.
    pub path: BString,
    /// Empty unless it has a wildcard.
    glob: GlobSet,
}

impl Repository {
    pub(super) fn pathspec(&self, paths: &[String]) -> Result<Pathspec> {
        if paths.len() > MAX_PATHS {
            return Err(Error::TooManyPaths);
        }
        Ok(Pathspec { items: paths.iter().map(|path| self.item(path)).collect::<Result<_>>()? })
    }

    fn item(&self, given: &str) -> Result<Item> {
        if given.split('/').any(|name| name == "..") {
            return Err(Error::OutsideRoots(given.into()));
        }
        let path = self.full_path(given);
        let mut glob = GlobSet::default();
        // Brackets alone are more often a part of a name, as in `[id].tsx`.
        if given.contains(['*', '?']) {
            let base = glob::escape(&self.base.to_str_lossy());
            let depth = if given.contains('/') { "" } else { "**/" };
            let pattern = format!("{base}{depth}{}", path[self.base.len()..].as_bstr());
            // One that is no valid glob may still be a file's name.
            glob =
                GlobSet::new(&[format!("{pattern}/**"), pattern], Case::Exact).unwrap_or_default();
        }
        Ok(Item { given: given.into(), path: path.trim_end_with(|c| c == '/').into(), glob })
    }
}

impl Pathspec {
    pub fn matches(&self, path: &BStr) -> bool {
        self.items.is_empty() || self.items.iter().any(|item| item.matches(path))
    }

    /// Whether anything below that folder could match.
    pub fn reaches_into(&self, folder: &BStr) -> bool {
        let reaches = |item: &Item| !item.glob.is_empty() || is_within(item.path.as_ref(), folder);
        self.matches(folder) || self.items.iter().any(reaches)
    }
}

impl Item {
    pub fn matches(&self, path: &BStr) -> bool {
        is_within(path, self.path.as_ref())
            || (!self.glob.is_empty() && self.glob.matches(&path.to_str_lossy()))
    }
}

/// Whether `path` is `outer`, or lies below it.
pub fn is_within(path: &BStr, outer: &BStr) -> bool {
    let rest = path.strip_prefix(&**outer);
    outer.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(b"/"))
}
