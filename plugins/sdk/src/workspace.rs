//! Files inside the roots. Reading and writing are separate rights.

pub use crate::bindings::toolpen::plugin::workspace::*;
pub use crate::bindings::toolpen::plugin::workspace_write::{
    Expected, Written, delete, move_ as move_file, write, write_lines, write_text,
};

/// `name` below `folder`, which may be empty for a root.
pub fn join(folder: &str, name: &str) -> String {
    match folder {
        "" | "." => name.to_owned(),
        _ => [folder.trim_end_matches('/'), "/", name].concat(),
    }
}

/// Whether the path is absolute on any platform.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.get(1..2) == Some(":")
}

/// `path` as it is if it is absolute, else below `folder`.
pub fn resolve(folder: &str, path: &str) -> String {
    if is_absolute(path) { path.to_owned() } else { join(folder, path) }
}

/// The last component of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The glob for a pattern as people write it: one without a `/` matches file names at any depth.
pub fn glob(pattern: &str) -> Option<String> {
    match pattern.trim() {
        "" => None,
        folder if folder.ends_with('/') => Some(format!("{}**", folder.trim_start_matches("./"))),
        path if path.contains('/') => Some(path.trim_start_matches("./").to_owned()),
        name => Some(format!("**/{name}")),
    }
}
