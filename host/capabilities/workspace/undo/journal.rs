//! The changes of a call that is still running.

use std::sync::Arc;

use super::record::Record;
use super::revert::Reverter;
use super::step::{Content, RootedPath, Source, Step};
use crate::capabilities::workspace::resolve::Resolved;
use crate::capabilities::workspace::{Error, Policy, Problem, Result, Workspace};

/// One call may take this share of the room, so that it cannot push out all the others.
const SHARE_OF_ROOM: u64 = 4;

/// Dropping it takes the changes back, unless [`Self::keep`] was called.
pub struct Journal {
    reverter: Reverter,
    tool: String,
    /// Whether the tool may overwrite and delete, or only add.
    pub may_destroy: bool,
    /// Made with the first step.
    record: Option<Record>,
}

impl Journal {
    pub fn new(policy: Arc<Policy>, tool: &str, may_destroy: bool) -> Self {
        Self { reverter: Reverter { policy }, tool: tool.into(), may_destroy, record: None }
    }

    /// The call has succeeded. Its record stays, for `toolpen undo`.
    pub fn keep(mut self) {
        self.record = None;
    }

    /// The call has failed. If a change cannot be taken back, the record stays.
    pub fn roll_back(mut self) -> anyhow::Result<()> {
        let outcome = self.roll_back_to(0);
        self.keep();
        outcome
    }

    /// Makes one change. If that fails, whatever it has begun is taken back.
    pub fn attempt<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let earlier_steps = self.record.as_ref().map_or(0, |record| record.steps.len());
        change(self).inspect_err(|_| {
            if let Err(error) = self.roll_back_to(earlier_steps) {
                tracing::warn!("a failed change was not cleared up: {error:#}");
            }
        })
    }

    /// `place` is about to hold `after`, or nothing.
    pub fn note_write(
        &mut self,
        workspace: &Workspace,
        place: &Resolved,
        after: Option<Content>,
    ) -> Result<()> {
        self.note(workspace, place, after, None)
    }

    pub fn note_move(
        &mut self,
        workspace: &Workspace,
        from: &Resolved,
        to: &Resolved,
    ) -> Result<()> {
        self.note(workspace, to, Content::at(from)?, Some(RootedPath::of(workspace, from)))
    }

    fn note(
        &mut self,
        workspace: &Workspace,
        place: &Resolved,
        after: Option<Content>,
        moved_from: Option<RootedPath>,
    ) -> Result<()> {
        let policy = &self.reverter.policy;
        let old = place.metadata.as_ref().map(|_| Source::open(place)).transpose()?;
        let kept =
            self.record.as_ref().map_or(0, Record::size) + old.as_ref().map_or(0, |old| old.size);
        let room = policy.limits.undo_mib;
        if kept > room.as_bytes() as u64 / SHARE_OF_ROOM {
            return Err(place.error(Problem::TooLargeToKeep(room)));
        }
        let file = RootedPath::of(workspace, place);
        let step = Step {
            file,
            before: None,
            after,
            moved_from,
            new_folders: place.missing_parents.len(),
            kept_at: 0,
        };
        let record = self.record.take().map_or_else(|| Record::create(policy, &self.tool), Ok);
        let pushed = record.and_then(|record| self.record.insert(record).push(policy, step, old));
        pushed.map_err(|error| place.error(Problem::NotKept(error)))?;
        // Keeping it may have taken long.
        workspace.check_cancelled().map_err(|_| Error::Cancelled)
    }

    fn roll_back_to(&mut self, count: usize) -> anyhow::Result<()> {
        let Some(record) = &mut self.record else { return Ok(()) };
        self.reverter.revert_to(record, count)?;
        self.record.take_if(|record| record.steps.is_empty()).map_or(Ok(()), Record::delete)
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if let Err(error) = self.roll_back_to(0) {
            tracing::warn!("a cancelled call was not rolled back: {error:#}");
        }
    }
}
