//! The roots: the folders that a call may use.
#![expect(clippy::disallowed_methods, reason = "a root is where a path becomes a handle")]

mod server;

use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::Dir;

pub use self::server::{ClientRoot, RootsError, ServerRoots};
use super::Location;
use super::git_dir::Layout;
use crate::base::paths::real;

#[derive(Clone)]
pub struct Root {
    pub name: String,
    /// Free of links.
    pub path: PathBuf,
    /// As the user or the client knows it.
    spelling: PathBuf,
    /// The outermost folder around this one whose content nobody trusts.
    pub anchor: PathBuf,
}

/// Never empty.
pub struct Roots(Vec<Root>);

impl Root {
    fn new(spelling: &Path, name: Option<String>) -> io::Result<Self> {
        let path = dunce::canonicalize(spelling)?;
        if !path.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let folder_name = || path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into();
        Ok(Self {
            name: name.filter(|name| !name.trim().is_empty()).unwrap_or_else(folder_name),
            spelling: std::path::absolute(spelling)?,
            anchor: path.clone(),
            path,
        })
    }

    /// Opened anew each time, so a folder that was replaced is never mistaken for the root.
    /// From the anchor down no link is followed.
    pub fn open(&self) -> io::Result<Dir> {
        let trusted = self.anchor.parent().unwrap_or(&self.anchor);
        let mut names = self.path.iter().skip(trusted.iter().count());
        let start = Dir::open_ambient_dir(trusted, ambient_authority())?;
        names.try_fold(start, |folder, name| folder.open_dir_nofollow(name))
    }

    /// The layout of a work tree that lies in this root, or around it.
    pub fn layout_of(&self, work_tree: &Path) -> Layout {
        let layout = Layout::of(work_tree);
        let spelled = match work_tree.strip_prefix(&self.path) {
            _ if self.spelling == self.path => None,
            Ok(rest) => Some(self.spelling.join(rest)),
            Err(_) => self.spelling.ancestors().find(|up| real(up) == work_tree).map(Into::into),
        };
        let inner = layout.git_dir.strip_prefix(work_tree).ok();
        Layout { spelled_git_dir: spelled.zip(inner).map(|(top, inner)| top.join(inner)), ..layout }
    }
}

impl Roots {
    /// For folders that were known earlier, free of links. None may have become a link since.
    pub fn of_folders<'a>(folders: impl IntoIterator<Item = &'a Path>) -> io::Result<Self> {
        let root = |folder| match Root::new(folder, None)? {
            root if root.path == folder => Ok(root),
            _ => Err(io::ErrorKind::NotFound.into()),
        };
        folders.into_iter().map(root).collect::<io::Result<_>>().map(Self)
    }

    /// `folder` is free of links, and lies in a root.
    pub(super) fn narrowed(&self, folder: PathBuf) -> Self {
        let around = self.0.iter().find(|root| folder.starts_with(&root.path));
        let around = around.expect("the folder was resolved from a root").clone();
        let spelling = around.spelling.iter().chain(folder.iter().skip(around.path.iter().count()));
        Self(vec![Root { spelling: spelling.collect(), path: folder, ..around }])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Root> {
        self.0.iter()
    }

    /// Where a relative path starts.
    pub fn first(&self) -> &Root {
        &self.0[0]
    }

    pub fn of(&self, location: &Location) -> &Root {
        &self.0[location.root as usize]
    }

    /// The folders whose content nobody trusts. No program in them is run.
    pub fn untrusted(&self) -> Vec<PathBuf> {
        self.0.iter().map(|root| root.anchor.clone()).collect()
    }

    /// `path` is free of links.
    pub fn contains(&self, path: &Path) -> bool {
        self.0.iter().any(|root| path.starts_with(&root.path))
    }

    /// The innermost root that holds `path`, and the rest of the path.
    pub fn holding<'a>(&self, path: &'a Path) -> Option<(&Root, &'a Path)> {
        let rests = self.0.iter().filter_map(|root| {
            let rest = path.strip_prefix(&root.path).or(path.strip_prefix(&root.spelling));
            Some((root, rest.ok()?))
        });
        rests.min_by_key(|(_, rest)| rest.as_os_str().len())
    }
}

impl std::fmt::Display for Roots {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&listed(self.0.iter().map(|root| &root.path)))
    }
}

fn listed<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> String {
    paths.map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
}
