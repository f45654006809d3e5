//! Counts matches among the files of a view, reading only those that may match.

use std::sync::OnceLock;

use super::trigrams::{Requirement, Trigrams};
use super::{Counts, Search};
use crate::base::skip::Reason;
use crate::base::threads::Unpoisoned;
use crate::capabilities::workspace::resolve::{Resolved, open_regular};
use crate::capabilities::workspace::view::Part;
use crate::capabilities::workspace::walk::PathFilter;
use crate::capabilities::workspace::{PerFile, Result};

pub type Summaries = PerFile<OnceLock<Summary>>;

/// What an earlier search learned of a file.
pub enum Summary {
    Binary,
    Text { trigrams: Trigrams, is_malformed: bool },
}

impl Search<'_> {
    /// None if the folder holds nothing but ignored files, for which a walk has its own rule.
    pub(super) fn count_in_view(
        &self,
        place: &Resolved,
        part: &Part,
        filter: &PathFilter,
    ) -> Result<Option<Counts>> {
        let selection = part.select(self.workspace, filter);
        let paths = selection.files.iter().map(|(_, path)| *path);
        if super::means_ignored_files(place, paths, &selection.ignored) {
            return Ok(None);
        }
        let summaries = part.slot.summaries.locked().follow(&part.view);
        let requirement = Requirement::of(&self.query.pattern, self.query.is_regex);
        let mut counts = Counts::default();
        let mut unread = Vec::new();
        for &(index, path) in &selection.files {
            match summaries[index].get() {
                Some(Summary::Binary) => counts.add_in(place, path, Err(Reason::Binary)),
                Some(Summary::Text { trigrams, is_malformed })
                    if !trigrams.may_satisfy(&requirement) =>
                {
                    counts.add_in(place, path, Ok((0, self.doubt(*is_malformed))));
                }
                _ => unread.push((path, &*summaries[index])),
            }
        }

        let counted = self.workspace.cursor(&place.location.path)?.each(
            self.workspace,
            &unread,
            |(path, _)| path,
            |&(path, summary), entered| {
                let (folder, name) = entered?;
                self.count(open_regular(folder, name)?, &place.real.join(path), Some(summary))
            },
        )?;
        for ((path, _), counted) in unread.iter().zip(counted) {
            counts.add_in(place, path, counted);
        }
        for link in selection.links {
            counts.add_in(place, link, self.count_through_link(place, link));
        }
        counts.add_left_out(place, selection.skipped, selection.ignored);
        Ok(Some(counts))
    }
}
