//! What is known of a project at one moment, and how much of that outlasts a change.

use std::any::Any;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::contents::Entry;
use super::{Layout, Project, Source};
use crate::base::recent::Recent;
use crate::base::threads::Unpoisoned;
use crate::capabilities::workspace::{PerFile, View};

const MAX_FOLDERS: usize = 8;

/// A folder that holds more in texts and facts starts afresh with the next question.
const MAX_BYTES_KEPT: usize = 768 << 20;

const MAX_REMEMBERED: usize = 4096;

/// The folders on disk that were asked about last.
#[derive(Default)]
pub struct Folders(Recent<PathBuf, Mutex<Folder>, MAX_FOLDERS>);

#[derive(Default)]
struct Folder {
    last: Option<(Arc<View>, Arc<State>)>,
    entries: PerFile<Entry>,
}

pub struct State {
    pub layout: Arc<Layout>,
    /// One for each file.
    pub(super) entries: Arc<[Arc<Entry>]>,
    pub(super) upkeep: Arc<Upkeep>,
    /// What has been worked out from many files, by the question that it answers.
    remembered: Mutex<HashMap<String, Arc<dyn Any + Send + Sync>>>,
}

/// Tells when a folder's entries should be dropped.
#[derive(Default)]
pub(super) struct Upkeep {
    pub bytes: AtomicUsize,
    /// Some file could not be read or parsed, for a reason that may pass.
    pub has_mishap: AtomicBool,
}

impl Folders {
    pub(super) fn state_of(&self, view: &Arc<View>, source: Source) -> Arc<State> {
        let folder = self.0.get(view.real.clone());
        let mut folder = folder.locked();
        if folder.last.as_ref().is_some_and(|(_, state)| state.upkeep.is_due()) {
            *folder = Folder::default();
        }
        let (layout, upkeep) = match &folder.last {
            Some((old, state)) if Arc::ptr_eq(old, view) => return state.clone(),
            Some((old, state)) => {
                let layout = state.layout.holds_for(old, view).then(|| state.layout.clone());
                (layout, state.upkeep.clone())
            }
            None => Default::default(),
        };
        let layout = layout.unwrap_or_else(|| Arc::new(Layout::of_view(view, |_| true, source)));
        let entries = folder.entries.follow(view);
        let state = Arc::new(State { layout, entries, upkeep, remembered: Mutex::default() });
        folder.last = Some((view.clone(), state.clone()));
        state
    }
}

impl State {
    /// One that shares nothing with any other.
    pub(super) fn new(layout: Layout) -> Self {
        Self::with_entries(layout.files.paths.iter().map(|_| Arc::default()).collect(), layout)
    }

    pub(super) fn with_entries(entries: Arc<[Arc<Entry>]>, layout: Layout) -> Self {
        Self {
            entries,
            layout: Arc::new(layout),
            upkeep: Arc::default(),
            remembered: Mutex::default(),
        }
    }
}

impl Upkeep {
    fn is_due(&self) -> bool {
        self.has_mishap.load(Ordering::Relaxed)
            || self.bytes.load(Ordering::Relaxed) > MAX_BYTES_KEPT
    }
}

impl Project {
    /// The outcome of `work`, which runs again only after some file has changed.
    pub(in crate::capabilities::code) fn remember<T: Any + Send + Sync>(
        &self,
        question: String,
        work: impl FnOnce() -> T,
    ) -> Arc<T> {
        let known = self.state.remembered.locked().get(&question).cloned();
        if let Some(known) = known.and_then(|known| known.downcast().ok()) {
            return known;
        }
        let outcome = Arc::new(work());
        if !self.is_cancelled() {
            let mut remembered = self.state.remembered.locked();
            if remembered.len() == MAX_REMEMBERED {
                remembered.clear();
            }
            remembered.insert(question, outcome.clone());
        }
        outcome
    }
}
