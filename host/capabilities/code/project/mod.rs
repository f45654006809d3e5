//! A set of files, of which only those are read that a question needs.

mod contents;
mod layout;
mod source;
mod state;
mod words;

use std::sync::Arc;

pub use self::contents::File;
pub use self::layout::{FileId, Files, Layout, module_name};
use self::source::Source;
pub use self::state::Folders;
use self::state::State;
pub use self::words::Blobs;
use super::{Code, Error, Result};
use crate::base::skip::{Reason, Skip};
use crate::base::text;
use crate::base::threads::in_parallel;
use crate::capabilities::git::Snapshot;
use crate::capabilities::workspace::Workspace;

/// One call's handle on a set of files. All paths are relative to their top folder.
pub struct Project {
    code: Arc<Code>,
    pub(super) state: Arc<State>,
    /// Reads the same files as the layout's source, and knows when the call is cancelled.
    source: Arc<Source>,
}

impl Project {
    pub fn on_disk(code: Arc<Code>, workspace: Workspace, folder: &str) -> Result<Self> {
        let (location, view) = workspace.view(folder)?;
        let lasting =
            Source::Disk { workspace: workspace.detached(), folder: location.path.clone() };
        // Nothing that was worked out from all files may reach a plugin that may read only some.
        let state = if workspace.has_read_globs() {
            let may_read = |path: &str| workspace.may_read_in(&view.real, path.as_ref(), false);
            Arc::new(State::new(Layout::of_view(&view, may_read, lasting)))
        } else {
            code.folders.state_of(&view, lasting)
        };
        Ok(Self {
            code,
            state,
            source: Arc::new(Source::Disk { workspace, folder: location.path }),
        })
    }

    pub fn in_git(code: Arc<Code>, snapshot: Snapshot) -> Self {
        let paths = snapshot.paths().cloned().collect();
        let entries = code.blobs.entries_of(&snapshot);
        let source = Arc::new(Source::git(snapshot));
        let state = Arc::new(State::with_entries(entries, Layout::new(paths, source.clone())));
        Self { code, state, source }
    }

    /// The files whose names tell a programming language that toolpen reads.
    pub fn sources(&self) -> Vec<String> {
        self.layout().sources().map(|id| self.path_of(id).to_owned()).collect()
    }

    /// For a file that has been parsed, it is the text to which the answers refer.
    pub fn read_text(&self, path: &str) -> Result<String> {
        if let Some(text) = self.id_of(path).and_then(|id| self.parsed_text(id)) {
            return Ok(text.to_owned());
        }
        let bytes = self.source.read(path)?;
        if text::is_binary(&bytes) {
            return Err(Error::NotText(path.into()));
        }
        Ok(text::Lines::of(&bytes).text.into_owned())
    }

    pub(super) fn layout(&self) -> &Layout {
        &self.state.layout
    }

    pub(super) fn id_of(&self, path: &str) -> Option<FileId> {
        self.layout().files.id_of(path)
    }

    pub(super) fn path_of(&self, id: FileId) -> &str {
        &self.layout().files.paths[id]
    }

    /// What no answer looks at.
    pub(super) fn unlisted(&self) -> Vec<Skip> {
        self.layout().unlisted.clone()
    }

    /// What no answer looks at in a file or folder, which may itself lie in such a place.
    pub(super) fn unlisted_at(&self, path: &str) -> Vec<Skip> {
        let ignored = self.layout().ignored.iter().filter(|ignored| lies_in(path, ignored));
        let mut unlisted = self.unlisted();
        unlisted.retain(|skip| lies_in(&skip.path, path) || lies_in(path, &skip.path));
        unlisted.extend(ignored.map(|path| Reason::Ignored.at(path)));
        unlisted
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.source.check_cancelled().is_err()
    }

    /// Runs a question on rayon's threads. Work stops early once the call is cancelled, so its
    /// outcome is then dropped.
    pub(super) fn answer<T: Send>(&self, question: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let outcome = in_parallel(question)?;
        self.source.check_cancelled()?;
        outcome
    }
}

/// True also for the folder itself. Everything lies in the empty path.
pub fn lies_in(path: &str, folder: &str) -> bool {
    std::path::Path::new(path).starts_with(folder)
}
