//! Git's index: the files that it tracks.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use gix::hash::Kind;
use gix::index::State;

use super::{Layout, Settings};

/// No object or index may make gix allocate more than this at once.
pub const MAX_BYTES: usize = 512 << 20;

/// A missing index reads as an empty one.
pub fn read_index(path: &Path, hash: Kind) -> Result<State> {
    let options = gix::index::decode::Options {
        thread_limit: Some(1),
        alloc_limit_bytes: Some(MAX_BYTES),
        ..Default::default()
    };
    let index = gix::index::File::at_or_default(path, hash, true, options);
    Ok(index.context("git's index is damaged, or in a format that toolpen cannot read")?.into())
}

/// The tracked paths of a work tree. They are read when the first is asked for.
pub struct Tracked {
    path: PathBuf,
    hash: Kind,
    index: OnceLock<Option<State>>,
}

impl Tracked {
    pub fn of(layout: &Layout, settings: Option<&Settings>) -> Self {
        let format = settings.and_then(|settings| settings.text("extensions.objectFormat"));
        Self {
            path: layout.git_dir.join("index"),
            hash: format.and_then(|format| format.parse().ok()).unwrap_or(Kind::Sha1),
            index: OnceLock::new(),
        }
    }

    /// `path` is relative to the top of the work tree. A folder is tracked if a file in it is.
    pub fn has(&self, path: &[u8], is_folder: bool) -> bool {
        let Some(index) = self.index.get_or_init(|| self.read()) else { return false };
        index.entry_range(path.into()).is_some()
            || (is_folder && index.prefixed_entries([path, b"/"].concat()[..].into()).is_some())
    }

    fn read(&self) -> Option<State> {
        self.path.symlink_metadata().ok().filter(|metadata| metadata.is_file())?;
        let index = read_index(&self.path, self.hash);
        index
            .inspect_err(|error| tracing::warn!("ignore rules may hide tracked files: {error}"))
            .ok()
    }
}
