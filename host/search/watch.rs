//! Learns from the system that a repository has changed, so that a query need not walk it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use notify::event::{CreateKind, ModifyKind};
use notify::{Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, Watcher};

use super::sources;

/// Elsewhere one watch covers a tree. On Linux it would cost one for each ignored folder too.
const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

pub struct Watch {
    _watcher: RecommendedWatcher,
    folders: Arc<HashSet<PathBuf>>,
    /// A folder has gone, so another of that name would not be watched.
    is_broken: Arc<AtomicBool>,
}

impl Watch {
    /// Sets `changed` whenever something happens in `folders` that may bear on the index.
    pub fn start(
        top: &Path,
        folders: &[PathBuf],
        changed: Arc<AtomicBool>,
    ) -> notify::Result<Self> {
        let (folders, is_broken) =
            (Arc::new(HashSet::from_iter(folders.iter().cloned())), Arc::default());
        let (known, broken): (Arc<HashSet<PathBuf>>, Arc<AtomicBool>) =
            (folders.clone(), Arc::clone(&is_broken));
        let on_event = move |event: notify::Result<Event>| {
            let event = event.ok().filter(|event| !event.need_rescan());
            let breaks = event.as_ref().is_none_or(|event| {
                matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)))
                    && event.paths.iter().any(|path| known.contains(path))
            });
            broken.fetch_or(breaks, SeqCst);
            changed.fetch_or(breaks || event.is_some_and(|event| matters(&event, &known)), SeqCst);
        };
        let config = notify::Config::default().with_follow_symlinks(false);
        let mut watcher =
            RecommendedWatcher::new(on_event, config.with_event_kinds(EventKindMask::CORE))?;
        let watches = match WATCHES_EACH_FOLDER {
            true => folders.iter().map(PathOp::watch_non_recursive).collect(),
            false => vec![PathOp::watch_recursive(top)],
        };
        watcher.update_paths(watches)?;
        Ok(Self { _watcher: watcher, folders, is_broken })
    }

    pub fn covers(&self, folders: &[PathBuf]) -> bool {
        !self.is_broken.load(SeqCst) && folders.iter().all(|folder| self.folders.contains(folder))
    }
}

fn matters(event: &Event, folders: &HashSet<PathBuf>) -> bool {
    event.paths.iter().any(|path| {
        let is_new_folder = || match event.kind {
            EventKind::Create(CreateKind::File) | EventKind::Modify(ModifyKind::Data(_)) => false,
            _ => path.is_dir(),
        };
        path.parent().is_some_and(|folder| folders.contains(folder))
            && (path.file_name().is_some_and(sources::is_source)
                || path.ends_with(".gitignore")
                || is_new_folder())
    })
}
