//! Files inside the roots. Reading and writing are separate rights.

pub use crate::bindings::toolpen::plugin::workspace::*;
pub use crate::bindings::toolpen::plugin::workspace_write::{
    Expected, Written, delete, move_ as move_file, write, write_text,
};

/// `name` below `folder`, which may be empty for a root.
pub fn join(folder: &str, name: &str) -> String {
    match folder {
        "" | "." => name.to_owned(),
        _ => [folder.trim_end_matches('/'), "/", name].concat(),
    }
}

/// The last component of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
