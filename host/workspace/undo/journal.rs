//! The changes of a call that is still running.

use std::sync::Arc;

use super::record::Record;
use super::revert::Reverter;
use super::step::{Content, Source, Spot, Step};
use crate::config::Config;
use crate::workspace::resolve::Place;
use crate::workspace::{Error, Guard, Result, Workspace};

/// One call may take this share of the room, so that it cannot push out all the others.
const SHARE_OF_ROOM: u64 = 4;

/// Dropping it takes the changes back, unless [`Self::keep`] was called.
pub struct Journal {
    reverter: Reverter,
    tool: String,
    /// Whether the tool may overwrite and delete, or only add.
    pub(in crate::workspace) may_destroy: bool,
    /// Made with the first step.
    record: Option<Record>,
}

impl Journal {
    pub fn new(config: Arc<Config>, guard: Arc<Guard>, tool: &str, may_destroy: bool) -> Self {
        Self { reverter: Reverter { config, guard }, tool: tool.into(), may_destroy, record: None }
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
    pub(in crate::workspace) fn attempt<T>(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let earlier_steps = self.record.as_ref().map_or(0, |record| record.steps.len());
        change(self).inspect_err(|_| {
            if let Err(error) = self.roll_back_to(earlier_steps) {
                tracing::warn!("a failed change was not cleared up: {error:#}");
            }
        })
    }

    /// `place` is about to hold `after`, or nothing.
    pub(in crate::workspace) fn note_write(
        &mut self,
        workspace: &Workspace,
        place: &Place,
        after: Option<Content>,
    ) -> Result<()> {
        self.note(workspace, place, after, None)
    }

    pub(in crate::workspace) fn note_move(
        &mut self,
        workspace: &Workspace,
        from: &Place,
        to: &Place,
    ) -> Result<()> {
        self.note(workspace, to, Content::at(from)?, Some(Spot::of(workspace, from)))
    }

    fn note(
        &mut self,
        workspace: &Workspace,
        place: &Place,
        after: Option<Content>,
        moved_from: Option<Spot>,
    ) -> Result<()> {
        let (config, shown) = (&self.reverter.config, &place.location.path);
        let old = place.metadata.as_ref().map(|_| Source::open(place)).transpose()?;
        let kept =
            self.record.as_ref().map_or(0, Record::size) + old.as_ref().map_or(0, |old| old.size);
        if kept > config.limits.undo_mib.as_bytes() as u64 / SHARE_OF_ROOM {
            return Err(Error::TooLarge(format!(
                "{shown} was not changed, because it is too large to keep for `toolpen undo`: one \
                 call may keep a quarter of {} MiB (limits.undo_mib)",
                config.limits.undo_mib
            )));
        }
        let file = Spot::of(workspace, place);
        let step = Step {
            file,
            before: None,
            after,
            moved_from,
            new_folders: place.missing.len(),
            kept_at: 0,
        };
        let record = self.record.take().map_or_else(|| Record::create(config, &self.tool), Ok);
        record.and_then(|record| self.record.insert(record).push(config, step, old)).map_err(|error| {
            Error::Failed(format!("{shown} was not changed, because it cannot be kept for `toolpen undo`: {error:#}"))
        })?;
        // Keeping it may have taken long.
        workspace.check_still_wanted().map_err(|error| Error::Failed(error.to_string()))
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
