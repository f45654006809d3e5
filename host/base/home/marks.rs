//! Folders that the user has singled out. Each has a file, named by its path's hash.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Home;
use crate::base::hash;
use crate::base::home::{self};

#[derive(Clone, Copy)]
pub enum Mark {
    /// Commits in that work tree run its hooks.
    Trusted,
    /// Every client may search that folder.
    Shared,
}

/// What the user must know before trusting a work tree.
pub const TRUST_WARNING: &str = "Hooks are programs that the repository chooses. They run with all your rights, outside \
    the sandbox, and they can run files that an agent has written, such as tests and build scripts.";

impl Mark {
    pub fn is_on(self, home: &Home, folder: &Path) -> bool {
        self.record(home, folder).is_file()
    }

    pub fn set(self, home: &Home, folder: &Path) -> Result<()> {
        home::write(&self.record(home, folder), folder.as_os_str().as_encoded_bytes())
    }

    pub fn clear(self, home: &Home, folder: &Path) -> Result<()> {
        home::remove(&self.record(home, folder))
    }

    fn record(self, home: &Home, folder: &Path) -> PathBuf {
        let kind = match self {
            Self::Trusted => "trusted",
            Self::Shared => "shared",
        };
        home.state.join(kind).join(hash::sha256_of_path(folder))
    }
}
