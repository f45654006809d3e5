//! Translates between the workspace's paths, which callers use, and those of a repository.

use std::rc::Rc;

use toolpen_sdk::git::Repository;
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::workspace::{self, Error, Kind, Root};
use toolpen_sdk::{Result, bail};

use crate::change;

pub struct Place {
    pub repository: Rc<Repository>,
    /// The absolute folder that the repository's paths start at.
    pub folder: String,
    /// What turns a path of the repository into one of the workspace. Empty, or ending in `/`.
    pub prefix: String,
    roots: Vec<Root>,
}

impl Place {
    /// The repository at `repository_path`, else the one that holds `path`, else the first root's.
    pub fn open(repository_path: Option<&str>, path: Option<&str>) -> Result<Self> {
        let roots = workspace::roots()?;
        let repository = match (repository_path.filter(|given| !given.trim().is_empty()), path) {
            (None, Some(path)) => Repository::open(Some(&split_at_folder(&roots, path)?.0))?,
            (given, _) => change::open(given)?,
        };
        let folder = repository.folder();
        let prefix = match below(&roots[0].path, &folder).unwrap_or(&folder) {
            "" => String::new(),
            shown => format!("{shown}/"),
        };
        Ok(Self { repository: repository.into(), folder, prefix, roots })
    }

    /// A relative path that leads elsewhere from the first root is taken to start at the repository.
    pub fn in_repository(&self, path: &str) -> Result<String> {
        if path.is_empty() {
            bail!("a path is empty. `.` stands for everything");
        }
        let (folder, rest) = split_at_folder(&self.roots, path)?;
        match below(&self.folder, &workspace::join(&folder, &rest)) {
            Some("") => Ok(".".into()),
            // Without a `/`, a glob would match at any depth.
            Some(inner) if !inner.contains('/') && path.contains('/') => Ok(format!("./{inner}")),
            Some(inner) => Ok(inner.into()),
            None if !workspace::is_absolute(path) => Ok(path.into()),
            None => {
                bail!("{} is not in the repository at {}", one_line(path), one_line(&self.folder))
            }
        }
    }

    pub fn in_workspace(&self, path: &str) -> String {
        [&self.prefix, path].concat()
    }
}

/// The deepest folder on the path that exists, as an absolute path free of links, and the rest of
/// the path. That may name a deleted file, a link or a glob.
fn split_at_folder(roots: &[Root], path: &str) -> Result<(String, String)> {
    let path = if path.len() > 1 { path.trim_end_matches('/') } else { path };
    let name = workspace::file_name(path);
    let ends = [path.len()].into_iter().chain(path.rmatch_indices('/').map(|(at, _)| at.max(1)));
    for end in ends {
        let is_whole = end == path.len();
        let location = match workspace::stat(&path[..end]) {
            Ok(entry) if entry.kind == Kind::Folder => entry.location,
            Err(error @ Error::Denied(_)) if !is_whole => return Err(error.into()),
            _ => continue,
        };
        let folder = workspace::join(&roots[location.root as usize].path, &location.relative);
        let folder = folder.trim_end_matches('/');
        // Git takes a link to a folder for a file.
        let is_link = !matches!(name, "." | "..")
            && !location.relative.is_empty()
            && workspace::file_name(folder) != name;
        if !(is_whole && is_link) {
            return Ok((folder.into(), path[end..].trim_start_matches('/').into()));
        }
    }
    Ok((roots[0].path.clone(), path.into()))
}

/// The rest of `path`, if it is `folder` or lies below it.
fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        "" => Some(""),
        rest => rest.strip_prefix(['/', '\\']),
    }
}
