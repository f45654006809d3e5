//! The places inside a root that tools must leave alone.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::config::Config;

/// What editors, agents and git run without being asked. `*` stands for any start of a name.
const RUN_ON_THEIR_OWN: [&str; 15] = [
    ".vscode",
    ".idea",
    ".cursor",
    ".claude",
    ".codex",
    ".gemini",
    ".zed",
    ".devcontainer",
    ".devcontainer.json",
    "*.code-workspace",
    ".mcp.json",
    ".envrc",
    ".husky",
    ".githooks",
    ".git-hooks",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

pub struct Guard {
    own_paths: Vec<PathBuf>,
    read_only: Vec<&'static str>,
}

impl Guard {
    pub fn new(config: &Config) -> Self {
        let own_paths = config.own_paths().into_iter();
        let is_lifted = |name: &str| {
            let mut writable = config.workspace.writable.iter();
            writable.any(|lifted| fold(lifted.trim_end_matches('/').as_ref()) == name)
        };
        Self {
            own_paths: own_paths
                .flat_map(|path| [fold_path(&real(&path)), fold_path(&path)])
                .collect(),
            read_only: RUN_ON_THEIR_OWN.into_iter().filter(|name| !is_lifted(name)).collect(),
        }
    }

    /// Judges the path `rest` below `root`. An error completes a sentence that starts with the path.
    pub fn check(&self, root: &Path, rest: &Path, access: Access) -> Result<(), String> {
        if cfg!(windows) && rest.iter().any(is_windows_alias) {
            return Err(
                "holds a `:` or a short name such as `PROGRA~1`: use the plain, full name".into()
            );
        }
        let path = fold_path(&root.join(rest));
        if path.iter().any(|name| name == ".git") {
            return Err(IN_GIT_FOLDER.into());
        }
        if self.own_paths.iter().any(|own| path.starts_with(own)) {
            return Err("belongs to toolpen itself, so tools can neither read nor change it".into());
        }
        let mut names = rest.iter().map(fold).filter(|_| access == Access::Write);
        match names.find_map(|name| self.read_only.iter().find(|pattern| matches(pattern, &name))) {
            Some(pattern) => Err(format!(
                "is read-only, because editors, agents or git run what `{pattern}` holds. The user can \
                 allow it by adding \"{pattern}\" to `workspace.writable` in config.toml"
            )),
            None => Ok(()),
        }
    }

    /// The folded names in `folder` that a walk must pass over.
    pub fn hidden_in(&self, folder: &Path) -> Vec<&OsStr> {
        let folder = fold_path(folder);
        let own = self.own_paths.iter().filter(|own| own.parent() == Some(&folder));
        own.filter_map(|own| own.file_name()).chain([".git".as_ref()]).collect()
    }
}

pub const IN_GIT_FOLDER: &str =
    "is inside a git directory (.git), which tools can neither read nor change";

fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_prefix('*').map_or(pattern == name, |end| name.ends_with(end))
}

/// One spelling for all the names that some file system takes to be the same.
pub fn fold(name: &OsStr) -> String {
    let name = name.to_string_lossy();
    // Windows drops trailing dots and spaces.
    let name =
        Some(name.trim_end_matches(['.', ' '])).filter(|rest| !rest.is_empty()).unwrap_or(&name);
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    let is_ignored_by_hfs = |c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    name.replace(is_ignored_by_hfs, "").to_uppercase().to_lowercase()
}

pub fn fold_path(path: &Path) -> PathBuf {
    path.iter().map(fold).collect()
}

fn is_windows_alias(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.contains(&b':') || name.windows(2).any(|pair| pair[0] == b'~' && pair[1].is_ascii_digit())
}

/// `path` without links, as far as it exists.
fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_owned(),
    })
}
