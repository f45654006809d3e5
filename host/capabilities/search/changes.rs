//! What has happened in a repository since it was last looked at.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::base::file_kind;
use crate::base::threads::Unpoisoned;

/// Beyond this many files, a walk is quicker than looking at each.
pub const MAX_FILES: usize = 1000;

/// None once anything may have changed.
#[derive(Clone)]
pub struct Changes(Arc<Mutex<Option<BTreeSet<PathBuf>>>>);

impl Default for Changes {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Some(BTreeSet::new()))))
    }
}

impl Changes {
    /// What is not a source file may decide which others count.
    pub fn note(&self, path: &Path) {
        let mut changed = self.0.locked();
        let is_source = path.file_name().is_some_and(file_kind::is_source);
        changed.take_if(|files| !is_source || files.len() == MAX_FILES);
        if let Some(files) = &mut *changed {
            files.insert(path.into());
        }
    }

    pub fn note_anything(&self) {
        *self.0.locked() = None;
    }

    /// The source files that have changed, unless more may have.
    pub fn take(&self) -> Option<BTreeSet<PathBuf>> {
        self.0.locked().replace(BTreeSet::new())
    }
}
