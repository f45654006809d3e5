//! The work trees whose commit hooks the user allows. Each has a file, named by its path's hash.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::home::{self, Home};
use crate::text;

/// What the user must know before saying yes.
pub const WARNING: &str = "Hooks are programs that the repository chooses. They run with all your rights, outside \
    the sandbox, and they can run files that an agent has written, such as tests and build scripts.";

pub fn is_trusted(home: &Home, work_tree: &Path) -> bool {
    record(home, work_tree).is_file()
}

pub fn grant(home: &Home, work_tree: &Path) -> Result<()> {
    home::write(&record(home, work_tree), work_tree.as_os_str().as_encoded_bytes())
}

pub fn revoke(home: &Home, work_tree: &Path) -> Result<()> {
    home::remove(&record(home, work_tree))
}

fn record(home: &Home, work_tree: &Path) -> PathBuf {
    home.state.join("trusted").join(text::sha256(work_tree.as_os_str().as_encoded_bytes()))
}
