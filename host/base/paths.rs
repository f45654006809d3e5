//! Where a path leads through links, and the parts of a relative path that is written with `/`.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

/// As many as Linux follows.
pub const MAX_LINKS: usize = 40;

/// Each link that the system would pass on its way from `folder` to `path`, and then the place
/// where it ends, whether or not anything is there. Whoever can change one of them decides what
/// `path` means. `folder` is free of links.
pub fn follow_links(folder: &Path, path: &Path) -> Vec<PathBuf> {
    let mut stops = Vec::new();
    let mut here = folder.to_owned();
    let mut rest = path.to_owned();
    loop {
        let mut components = rest.components();
        let Some(component) = components.next() else { break };
        let mut after = components.as_path().to_owned();
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(here.pop()),
            Component::Prefix(_) | Component::RootDir => here.push(component),
            Component::Normal(name) => {
                here.push(name);
                if stops.len() < MAX_LINKS
                    && let Ok(target) = here.read_link()
                {
                    stops.push(here.clone());
                    here.pop();
                    after = target.join(after);
                }
            }
        }
        rest = after;
    }
    stops.push(here);
    stops
}

/// `path` without links, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    let mut missing = Vec::new();
    for start in path.ancestors() {
        match (dunce::canonicalize(start), start.file_name()) {
            (Err(_), Some(name)) => missing.push(name),
            (found, _) => {
                let mut real = found.unwrap_or_else(|_| start.to_owned());
                real.extend(missing.into_iter().rev());
                return real;
            }
        }
    }
    path.to_owned()
}

/// A relative path as results and globs write it, with `/` on every platform.
pub fn with_slashes(path: &Path) -> String {
    path.iter().map(OsStr::to_string_lossy).collect::<Vec<_>>().join("/")
}

/// `src/cli` for `src/cli/main.rs`, and nothing for `main.rs`.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `main.rs` for `src/cli/main.rs`.
pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `src/main.rs` for `src` and `main.rs`. An empty folder, or `.`, adds nothing.
pub fn below(folder: &str, path: &str) -> String {
    if matches!(folder, "" | ".") { path.into() } else { [folder, "/", path].concat() }
}

/// How many folders two files have in common, counted from the top.
pub fn shared_folders(a: &str, b: &str) -> usize {
    folder_of(a)
        .split('/')
        .zip(folder_of(b).split('/'))
        .take_while(|(a, b)| a == b && !a.is_empty())
        .count()
}
