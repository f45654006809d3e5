//! A folder that has been searched, and whether what is known of its files is still true.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::Mutex;

use super::SearchCall;
use super::changes::Changes;
use super::embedded::Indexed;
use super::scan::Scan;
use super::watch::Watch;

/// How long the result of a walk is reused where the system cannot watch.
const WITHOUT_WATCH: Duration = Duration::from_millis(900);

/// A network file system does not report what other machines do, so even a watch is checked.
const WITH_WATCH: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Repository {
    pub state: Mutex<State>,
    pub changes: Changes,
}

#[derive(Default)]
pub struct State {
    /// The last that the engine has caught up with.
    pub scan: Option<Arc<Scan>>,
    pub indexed: Indexed,
    watch: Option<Watch>,
    /// When the last walk began, if watching has failed.
    unwatched_since: Option<Instant>,
    last_walk: Option<Instant>,
}

impl Repository {
    /// The repository's files as they are now, or none if nothing has changed since the last scan.
    /// The caller puts the scan into `state` once it has updated the index.
    ///
    /// A walk's result can be reused only if all its folders were watched before it began, or a
    /// change could fall between the two. Watching starts with the second query, so that a command
    /// that asks once never pays for it.
    pub fn scan_if_changed(
        &self,
        state: &mut State,
        call: &SearchCall,
        is_forced: bool,
    ) -> Result<Option<Scan>> {
        state.watch.take_if(|watch| !watch.is_current());
        let is_covered = match state.unwatched_since {
            Some(walked) => walked.elapsed() < WITHOUT_WATCH,
            None => {
                state.watch.is_some() && state.last_walk.is_some_and(|at| at.elapsed() < WITH_WATCH)
            }
        };
        let noted = self.changes.take();
        let changed = if is_covered && !is_forced { noted } else { None };
        if changed.as_ref().is_some_and(BTreeSet::is_empty) && state.scan.is_some() {
            return Ok(None);
        }
        let last = state.scan.take();
        if let (Some(last), Some(changed)) = (&last, &changed)
            && let Some(revised) = last.revised(&call.workspace, changed)
        {
            return Ok(Some(revised));
        }
        if let (Some(last), None, None) = (last, &state.watch, state.unwatched_since) {
            match Watch::start(call.workspace.roots().first(), &last.folders, self.changes.clone())
            {
                Ok(watch) => state.watch = Some(watch),
                // A folder has gone since. The next query tries again.
                Err(error) if matches!(error.kind, notify::ErrorKind::PathNotFound) => {}
                Err(error) => {
                    tracing::warn!(
                        "{} cannot be watched, so searches walk it: {error}",
                        call.folder().display()
                    );
                    state.unwatched_since = Some(Instant::now());
                }
            }
        }
        state.unwatched_since = state.unwatched_since.map(|_| Instant::now());
        state.last_walk = Some(Instant::now());
        let scan = Scan::of(&call.workspace)?;
        state.watch.take_if(|watch| !watch.covers(&scan.folders));
        Ok(Some(scan))
    }
}
