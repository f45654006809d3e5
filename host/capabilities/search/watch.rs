//! Learns from the system that a repository has changed, so that a query need not walk it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use notify::event::{CreateKind, ModifyKind};
use notify::{Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, Watcher};

use super::changes::Changes;
use crate::base::file_kind;
use crate::capabilities::workspace::git_dir::{Settings, enclosing_work_tree};
use crate::capabilities::workspace::{FileStamp, Root};

/// Elsewhere one watch covers a tree. On Linux it would cost one for each ignored folder too.
const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

/// They decide what else is indexed.
const MARKERS: [&str; 3] = [".gitignore", "CACHEDIR.TAG", "pyvenv.cfg"];

pub struct Watch {
    _watcher: RecommendedWatcher,
    folders: Arc<HashSet<PathBuf>>,
    /// A folder has gone, so another of that name would not be watched.
    is_broken: Arc<AtomicBool>,
    /// The top folder and the ignore files that are not watched, as they were.
    outside: Vec<(PathBuf, Option<u64>)>,
}

impl Watch {
    /// Notes whatever happens in `folders` that may bear on the index.
    pub fn start(root: &Root, folders: &[PathBuf], changes: Changes) -> notify::Result<Self> {
        let folders = Arc::new(HashSet::from_iter(folders.iter().cloned()));
        let is_broken = Arc::default();
        let (known, broken): (Arc<HashSet<PathBuf>>, Arc<AtomicBool>) =
            (folders.clone(), Arc::clone(&is_broken));
        let on_event = move |event: notify::Result<Event>| {
            let event = event.ok().filter(|event| !event.need_rescan());
            let breaks = event.as_ref().is_none_or(|event| {
                matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)))
                    && event.paths.iter().any(|path| known.contains(path))
            });
            broken.fetch_or(breaks, SeqCst);
            match event {
                Some(event) if !breaks => {
                    that_matter(&event, &known).for_each(|path| changes.note(path))
                }
                _ => changes.note_anything(),
            }
        };
        let outside = outside_files(root).map(|path| (path.clone(), identity(&path))).collect();
        let config = notify::Config::default().with_follow_symlinks(false);
        let mut watcher =
            RecommendedWatcher::new(on_event, config.with_event_kinds(EventKindMask::CORE))?;
        let watches = if WATCHES_EACH_FOLDER {
            folders.iter().map(PathOp::watch_non_recursive).collect()
        } else {
            vec![PathOp::watch_recursive(&root.path)]
        };
        watcher.update_paths(watches)?;
        Ok(Self { _watcher: watcher, folders, is_broken, outside })
    }

    /// False once something has changed of which the system reports nothing.
    pub fn is_current(&self) -> bool {
        self.outside.iter().all(|(path, known)| identity(path) == *known)
    }

    pub fn covers(&self, folders: &[PathBuf]) -> bool {
        !self.is_broken.load(SeqCst) && folders.iter().all(|folder| self.folders.contains(folder))
    }
}

/// The root itself, and the ignore rules and settings that reach it from elsewhere.
fn outside_files(root: &Root) -> impl Iterator<Item = PathBuf> {
    let work_tree = enclosing_work_tree(&root.path).unwrap_or(&root.path);
    let layout = root.layout_of(work_tree);
    let settings = Settings::load(&layout).ok();
    let sections = settings.iter().flat_map(|settings| settings.user.sections());
    let users: BTreeSet<_> = sections.filter_map(|section| section.meta().path.clone()).collect();
    let excludes = settings.and_then(|settings| settings.excludes_file(&layout));
    let above =
        root.path.ancestors().skip(1).take_while(move |folder| folder.starts_with(work_tree));
    above
        .map(|folder| folder.join(".gitignore"))
        .chain(layout.info_file("exclude"))
        .chain(excludes)
        // What is tracked is never ignored.
        .chain([layout.git_dir.join("index")])
        .chain(users)
        .chain([root.path.clone()])
}

/// A folder's stamp changes with each new entry, so it is known by its birth.
fn identity(path: &Path) -> Option<u64> {
    let metadata = path.symlink_metadata().ok()?;
    match metadata.created() {
        Ok(born) if metadata.is_dir() => {
            Some(born.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos() as u64)
        }
        _ => Some(FileStamp::hash(&cap_std::fs::Metadata::from_just_metadata(metadata))),
    }
}

fn that_matter<'a>(
    event: &'a Event,
    folders: &HashSet<PathBuf>,
) -> impl Iterator<Item = &'a PathBuf> {
    event.paths.iter().filter(|path| {
        let is_new_folder = || match event.kind {
            EventKind::Create(CreateKind::File) | EventKind::Modify(ModifyKind::Data(_)) => false,
            _ => path.is_dir(),
        };
        path.parent().is_some_and(|folder| folders.contains(folder))
            && (path.file_name().is_some_and(file_kind::is_source)
                || MARKERS.iter().any(|marker| path.ends_with(marker))
                || is_new_folder())
    })
}
