//! One table of a folder's files, on which listing, grep, search and the code graph all stand.
//!
//! A view is never stale. Before one is handed out, the system's pending reports of changes are
//! taken in. Where the system makes none, the folder is walked again.

mod listing;
mod per_file;
mod survey;
mod tracker;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use cap_std::fs::Metadata;
use foldhash::HashSet;

pub use self::per_file::PerFile;
use self::tracker::Tracker;
use super::grep::Summaries;
use super::resolve::{Lookup, Resolved};
use super::{FileStamp, Location, Result, Workspace};
use crate::base::recent::Recent;
use crate::base::skip::Skip;
use crate::base::threads::Unpoisoned;

const MAX_FOLDERS: usize = 32;

/// A file system's clock may tick this slowly, so a younger file can change and keep its stamp.
const SETTLED_SECONDS: i64 = 2;

/// A folder's files at one moment. It holds all of them, whatever the caller's rights.
pub struct View {
    /// The folder, free of links.
    pub real: PathBuf,
    /// Views share it for as long as no name comes or goes.
    pub names: Arc<Names>,
    /// One for each of the paths.
    pub files: Vec<FileState>,
}

/// All paths are relative to the folder.
#[derive(Default, PartialEq)]
pub struct Names {
    /// The regular files, sorted.
    pub paths: Vec<String>,
    /// Where a link leads can change unreported, so each caller looks for itself.
    pub links: Vec<String>,
    /// What git's ignore rules left out, sorted.
    pub ignored: Vec<String>,
    pub skipped: Vec<Skip>,
    /// The folders that a tool has filled, such as `node_modules`. They were not entered.
    pub foreign: Vec<Skip>,
    /// Every folder that was seen, entered or not.
    folders: HashSet<String>,
    /// The folders that list the same files when a walk starts in them.
    plain_folders: HashSet<String>,
}

#[derive(Clone, Copy)]
pub struct FileState {
    /// It differs between two views if the content may.
    pub version: u64,
    /// Whether another process would find the same version for the same content.
    pub is_settled: bool,
    pub size: u64,
}

/// By the folder, and the root whose ignore rules reach it.
pub(super) type Views = Recent<(PathBuf, PathBuf), Slot, MAX_FOLDERS>;

#[derive(Default)]
pub(super) struct Slot {
    was_asked: AtomicBool,
    tracker: Mutex<Tracker>,
    pub summaries: Mutex<Summaries>,
}

/// The part of a root's view that lies in one folder.
pub(super) struct Part {
    pub view: Arc<View>,
    pub slot: Arc<Slot>,
    /// The folder's path in the view. Empty, or ending in `/`.
    pub prefix: String,
}

impl Workspace {
    pub fn view(&self, folder: &str) -> Result<(Location, Arc<View>)> {
        let place = self.resolve(folder, Lookup::READ)?;
        let view = self.current_view(&self.slot_of(&place), &place)?;
        Ok((place.location, view))
    }

    /// Makes the next view of that folder come from a walk.
    pub fn distrust_view(&self, folder: &str) {
        if let Ok(place) = self.resolve(folder, Lookup::READ) {
            self.slot_of(&place).tracker.locked().distrust();
        }
    }

    /// The root's view of that folder, where that is quicker than a walk and lists the same files.
    /// The first request gets none, so that a command that asks once pays for no view.
    pub(super) fn part_of_view(&self, folder: &Resolved) -> Option<Part> {
        let root = &self.roots.of(&folder.location).path;
        let top = self.resolve(root.to_str()?, Lookup::READ).ok()?;
        let slot = self.slot_of(&top);
        if !slot.was_asked.swap(true, Ordering::Relaxed) || !slot.tracker.locked().can_watch() {
            return None;
        }
        // A question about one folder does not pay for a walk of the whole root.
        if !folder.location.relative.is_empty() && !slot.tracker.locked().is_trusted() {
            return None;
        }
        let view = self.current_view(&slot, &top).ok()?;
        let prefix = match &*folder.location.relative {
            "" => String::new(),
            relative if view.names.plain_folders.contains(relative) => format!("{relative}/"),
            _ => return None,
        };
        let has_gaps = view.names.foreign.iter().any(|skip| skip.path.starts_with(&prefix));
        (!has_gaps).then_some(Part { view, slot, prefix })
    }

    fn slot_of(&self, place: &Resolved) -> Arc<Slot> {
        self.policy.views.get((place.real.clone(), self.roots.of(&place.location).path.clone()))
    }

    fn current_view(&self, slot: &Slot, place: &Resolved) -> Result<Arc<View>> {
        let unrestricted = self.clone().with_rights(Arc::default());
        let should_watch = slot.was_asked.swap(true, Ordering::Relaxed);
        slot.tracker.locked().current(&unrestricted, place, should_watch)
    }
}

impl Names {
    pub fn index_of(&self, path: &str) -> Option<usize> {
        self.paths.binary_search_by(|known| known.as_str().cmp(path)).ok()
    }
}

impl FileState {
    fn of(metadata: &Metadata) -> Self {
        static UNSETTLED: AtomicU64 = AtomicU64::new(0);
        let FileStamp { modified, changed, .. } = FileStamp::of(metadata);
        let age = jiff::Timestamp::now().as_second() - changed.unwrap_or(modified).0;
        let is_settled = age.abs() > SETTLED_SECONDS;
        let version = if is_settled {
            FileStamp::hash(metadata)
        } else {
            UNSETTLED.fetch_add(1, Ordering::Relaxed)
        };
        Self { version, is_settled, size: metadata.len() }
    }
}
