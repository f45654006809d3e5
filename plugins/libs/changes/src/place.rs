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
    /// Whether the caller named the repository.
    is_named: bool,
}

impl Place {
    /// The repository at `repository_path`, else the one that holds `path`, else the first root's.
    pub fn open(repository_path: Option<&str>, path: Option<&str>) -> Result<Self> {
        let roots = workspace::roots()?;
        let repository_path = repository_path.filter(|given| !given.trim().is_empty());
        let repository = match (repository_path, path) {
            (None, Some(path)) => Repository::open(Some(&split_at_folder(&roots, path)?.0))?,
            (given, _) => change::open(given)?,
        };
        let folder = repository.folder();
        let prefix = match below(&roots[0].path, &folder).unwrap_or(&folder) {
            "" => String::new(),
            shown => format!("{shown}/"),
        };
        Ok(Self {
            repository: repository.into(),
            folder,
            prefix,
            roots,
            is_named: repository_path.is_some(),
        })
    }

    /// If the caller named the repository, a relative path that leads elsewhere from the first root
    /// is taken to start there.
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
            None if self.is_named && !workspace::is_absolute(path) => Ok(path.into()),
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
    let whole = real_folder(roots, path).ok().flatten();
    let by_parents = split_at_parent(roots, path);
    match (whole, by_parents) {
        // Git takes a link to a folder for a file.
        (Some(folder), Ok((parent, name)))
            if !matches!(&*name, "" | "." | "..") && workspace::join(&parent, &name) != folder =>
        {
            Ok((parent, name))
        }
        (Some(folder), _) => Ok((folder, String::new())),
        (None, split) => split,
    }
}

fn split_at_parent(roots: &[Root], path: &str) -> Result<(String, String)> {
    for (slash, _) in path.rmatch_indices('/') {
        if let Some(folder) = real_folder(roots, &path[..slash.max(1)])? {
            return Ok((folder, path[slash + 1..].into()));
        }
    }
    Ok((roots[0].path.clone(), path.into()))
}

/// None if no folder is there.
fn real_folder(roots: &[Root], path: &str) -> Result<Option<String>> {
    match workspace::stat(path) {
        Ok(entry) if entry.kind == Kind::Folder => {
            let folder = workspace::join(
                &roots[entry.location.root as usize].path,
                &entry.location.relative,
            );
            Ok(Some(folder.trim_end_matches('/').into()))
        }
        Err(error @ Error::Denied(_)) => Err(error.into()),
        _ => Ok(None),
    }
}

/// The rest of `path`, if it is `folder` or lies below it.
fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        "" => Some(""),
        rest => rest.strip_prefix(['/', '\\']),
    }
}
