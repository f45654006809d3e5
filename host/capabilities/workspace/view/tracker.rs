//! Keeps a view current. An edit costs a look at that file, and any other change a new walk.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cap_fs_ext::MetadataExt;

use super::survey::{Survey, stamp_of};
use super::{FileState, View};
use crate::base::paths::{name_of, with_slashes};
use crate::capabilities::workspace::folder_watch::{Events, FolderWatch};
use crate::capabilities::workspace::resolve::Resolved;
use crate::capabilities::workspace::{FolderCursor, Result, Workspace};

/// The system reports neither a new mount nor a new hard link from elsewhere. A walk finds them.
const MAX_AGE: Duration = Duration::from_secs(300);

/// Beyond this many changes, a walk is quicker than looking at each.
const MAX_CHANGES: usize = 2000;

#[derive(Default)]
pub struct Tracker {
    last: Option<Survey>,
    /// When the last walk began, unless its result is in doubt.
    trusted_since: Option<Instant>,
    watching_has_failed: bool,
}

/// What a reported path means for a view.
enum Change {
    Nothing,
    Edit(usize, FileState),
    NeedsWalk,
}

impl Tracker {
    pub fn can_watch(&self) -> bool {
        cfg!(target_os = "linux") && !self.watching_has_failed
    }

    /// Whether the last walk still counts, with the changes that were reported since.
    pub fn is_trusted(&self) -> bool {
        let is_watched = self.last.as_ref().is_some_and(|last| last.watch.is_some());
        is_watched && self.trusted_since.is_some_and(|since| since.elapsed() < MAX_AGE)
    }

    pub fn distrust(&mut self) {
        self.trusted_since = None;
    }

    pub fn current(
        &mut self,
        workspace: &Workspace,
        place: &Resolved,
        should_watch: bool,
    ) -> Result<Arc<View>> {
        let is_trusted = self.is_trusted();
        if let Some(last) = &mut self.last
            && let Some(reported) = last.take_reports()
            && is_trusted
            && last.apply(reported, workspace, place).is_some()
        {
            return Ok(last.view.clone());
        }
        self.walk(workspace, place, should_watch && self.can_watch())
    }

    fn walk(
        &mut self,
        workspace: &Workspace,
        place: &Resolved,
        should_watch: bool,
    ) -> Result<Arc<View>> {
        let started = Instant::now();
        let (old_view, mut watch) = match self.last.take() {
            Some(last) => (Some(last.view), last.watch),
            None => (None, None),
        };
        match &mut watch {
            Some(watch) => watch.forget_folders(),
            None if should_watch => watch = FolderWatch::new(&place.real, Events::Changes),
            None => {}
        }
        let mut survey = Survey::of(workspace, place, watch)?;
        self.watching_has_failed |= should_watch && survey.watch.is_none();
        // What could not be read is tried again with the next request.
        let is_whole = !survey.view.names.skipped.iter().any(|skip| skip.reason.is_transient());
        self.trusted_since = is_whole.then_some(started);
        if let Some(old) = old_view.filter(|old| old.names == survey.view.names) {
            survey.view = old.with_files(survey.view.files.clone());
        }
        Ok(self.last.insert(survey).view.clone())
    }
}

impl Survey {
    /// The paths that the system has reported since the last call. None if it may have missed some.
    fn take_reports(&mut self) -> Option<BTreeSet<String>> {
        let Some(reports) = self.watch.as_mut()?.reports() else {
            self.watch = None;
            return None;
        };
        let relative =
            reports.iter().filter_map(|(path, ())| path.strip_prefix(&self.view.real).ok());
        Some(relative.map(with_slashes).collect())
    }

    /// Brings the view up to date. None if that takes a walk.
    fn apply(
        &mut self,
        mut changed: BTreeSet<String>,
        workspace: &Workspace,
        place: &Resolved,
    ) -> Option<()> {
        changed.extend(self.hard_links.iter().cloned());
        let has_new_rules = self.rule_files.iter().any(|(path, stamp)| stamp_of(path) != *stamp);
        if has_new_rules || changed.len() > MAX_CHANGES {
            return None;
        }
        if changed.is_empty() {
            return Some(());
        }
        let mut cursor = workspace.cursor(&place.location.path).ok()?;
        let mut edits = Vec::new();
        for path in &changed {
            match self.examine(path, &mut cursor) {
                Change::Nothing => {}
                Change::Edit(index, state) => edits.push((index, state)),
                Change::NeedsWalk => return None,
            }
        }
        if !edits.is_empty() {
            let mut files = self.view.files.clone();
            for (index, state) in edits {
                files[index] = state;
            }
            self.view = self.view.with_files(files);
        }
        Some(())
    }

    fn examine(&self, path: &str, cursor: &mut FolderCursor) -> Change {
        let names = &self.view.names;
        if matches!(name_of(path), ".gitignore" | ".git") {
            return Change::NeedsWalk;
        }
        let metadata =
            cursor.enter(path.as_bytes()).and_then(|(folder, name)| folder.symlink_metadata(name));
        let was_ignored = names.ignored.binary_search_by(|known| known.as_str().cmp(path)).is_ok();
        match (names.index_of(path), metadata) {
            (Some(index), Ok(file)) if file.is_file() => {
                let state = FileState::of(&file);
                if file.nlink() > 1 && !self.hard_links.iter().any(|known| known == path) {
                    Change::NeedsWalk
                } else if state.version == self.view.files[index].version {
                    Change::Nothing
                } else {
                    Change::Edit(index, state)
                }
            }
            // A log that grows, for example.
            (None, Ok(file)) if was_ignored && file.is_dir() == names.folders.contains(path) => {
                Change::Nothing
            }
            // A temporary file that has come and gone. A name that is not UTF-8 was reported with
            // replacement characters, and cannot be looked up.
            (None, Err(error))
                if error.kind() == ErrorKind::NotFound
                    && !was_ignored
                    && !path.contains(char::REPLACEMENT_CHARACTER)
                    && !names.folders.contains(path)
                    && !names.links.iter().any(|link| link == path)
                    && !names.skipped.iter().any(|skip| skip.path == path) =>
            {
                Change::Nothing
            }
            _ => Change::NeedsWalk,
        }
    }
}

impl View {
    /// The view with the same names and those states. It is this very one if nothing has changed.
    fn with_files(self: &Arc<Self>, files: Vec<FileState>) -> Arc<Self> {
        if self.files.iter().zip(&files).all(|(old, new)| old.version == new.version) {
            return self.clone();
        }
        Arc::new(Self { real: self.real.clone(), names: self.names.clone(), files })
    }
}
