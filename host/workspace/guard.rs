//! The places inside a root that tools must leave alone.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::roots::Root;
use crate::config::Config;
use crate::repo::{Settings, enclosing_work_tree, real};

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

/// Stands in `workspace.writable` for wherever a repository keeps its hooks.
const HOOKS: &str = "git hooks";

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

pub struct Guard {
    own_paths: Vec<PathBuf>,
    read_only: Vec<&'static str>,
    guards_hooks: bool,
}

impl Guard {
    pub fn new(config: &Config) -> Self {
        let own_paths = config.own_paths().into_iter();
        let is_lifted = |name: &str| {
            let mut writable = config.workspace.writable.iter();
            writable.any(|lifted| lifts(lifted, name))
        };
        Self {
            own_paths: own_paths
                .flat_map(|path| [fold_path(&real(&path)), fold_path(&path)])
                .collect(),
            guards_hooks: !is_lifted(HOOKS),
            read_only: RUN_ON_THEIR_OWN.into_iter().filter(|name| !is_lifted(name)).collect(),
        }
    }

    /// Judges `path`, which lies in the untrusted folder `top`. An error completes a sentence that
    /// starts with the path.
    pub fn check(&self, top: &Path, path: &Path, access: Access) -> Result<(), String> {
        let depth = top.iter().count();
        if cfg!(windows) && path.iter().skip(depth).any(is_windows_alias) {
            return Err(
                "holds a `:` or a short name such as `PROGRA~1`: use the plain, full name".into()
            );
        }
        let path = fold_path(path);
        if path.iter().any(|name| name == ".git") {
            return Err(IN_GIT_FOLDER.into());
        }
        // Bytes compare far faster than components, and rule out nearly every path.
        let bytes = path.as_os_str().as_encoded_bytes();
        let holds_it = |own: &PathBuf| {
            bytes.starts_with(own.as_os_str().as_encoded_bytes()) && path.starts_with(own)
        };
        if self.own_paths.iter().any(holds_it) {
            return Err("belongs to toolpen itself, so tools can neither read nor change it".into());
        }
        let mut names = path.iter().skip(depth).filter(|_| access == Access::Write);
        let hit = names.find_map(|name| {
            self.read_only.iter().find(|pattern| matches(pattern, &name.to_string_lossy()))
        });
        hit.map_or(Ok(()), |pattern| Err(read_only(pattern)))
    }

    /// Whether tools may learn of this path, which lies in a root.
    pub fn may_show(&self, path: &Path) -> bool {
        self.check(path, path, Access::Read).is_ok()
    }

    /// Judges a change to `path`, free of links, by what points at it: git's hook settings, and
    /// links with a read-only name at the top of its root.
    pub fn check_pointers(&self, root: &Root, path: &Path) -> Result<(), String> {
        let folded = fold_path(path);
        let holds_it =
            |target: &Path| folded.starts_with(fold_path(target)) && !root.path.starts_with(target);
        for name in &self.read_only {
            let link = root.path.join(name);
            if link.is_symlink() && holds_it(&real(&link)) {
                return Err(read_only(name));
            }
        }
        if let Some(layout) =
            enclosing_work_tree(path).filter(|_| self.guards_hooks).map(|top| root.layout_of(top))
            && let Ok(settings) = Settings::load(&layout)
            && settings.hook_paths(&layout).iter().any(|hook| holds_it(hook))
        {
            return Err(read_only(HOOKS));
        }
        Ok(())
    }

    /// Folded.
    pub fn own_paths_below(&self, folder: &Path) -> Vec<&Path> {
        let folder = fold_path(folder);
        self.own_paths.iter().map(PathBuf::as_path).filter(|own| own.starts_with(&folder)).collect()
    }
}

pub const IN_GIT_FOLDER: &str =
    "is inside a git directory (.git), which tools can neither read nor change";

fn read_only(name: &str) -> String {
    format!(
        "is read-only, because editors, agents or git run it on their own. The user can allow it by \
         adding \"{name}\" to `workspace.writable` in config.toml"
    )
}

/// Checks an entry of `workspace.writable`.
pub fn check_writable(entry: &str) -> Result<(), String> {
    let names: Vec<_> = RUN_ON_THEIR_OWN.into_iter().chain([HOOKS]).collect();
    let is_known = names.iter().any(|name| lifts(entry, name));
    is_known.then_some(()).ok_or_else(|| format!("must be one of: {}", names.join(", ")))
}

fn lifts(entry: &str, name: &str) -> bool {
    entry.trim_end_matches('/').eq_ignore_ascii_case(name)
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_prefix('*').map_or(pattern == name, |end| name.ends_with(end))
}

/// One spelling for all the names that some file system takes to be the same.
pub fn fold(name: &OsStr) -> Cow<'_, str> {
    let name = name.to_string_lossy();
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !byte.is_ascii_uppercase();
    if name.bytes().all(is_plain) && !name.ends_with('.') {
        return name;
    }
    // Windows drops trailing dots and spaces.
    let name =
        Some(name.trim_end_matches(['.', ' '])).filter(|rest| !rest.is_empty()).unwrap_or(&name);
    if name.is_ascii() {
        return name.to_ascii_lowercase().into();
    }
    let is_ignored_by_hfs = |c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    name.replace(is_ignored_by_hfs, "").to_uppercase().to_lowercase().into()
}

pub fn fold_path(path: &Path) -> PathBuf {
    let mut folded = PathBuf::with_capacity(path.as_os_str().len());
    path.iter().for_each(|name| folded.push(&*fold(name)));
    folded
}

fn is_windows_alias(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.contains(&b':') || name.windows(2).any(|pair| pair[0] == b'~' && pair[1].is_ascii_digit())
}
