//! Pairs deleted files with added ones that have the same or mostly the same content.
//!
//! gix's tracker does the pairing, as git would. It is given no attributes, no drivers and no work
//! tree, and reads content only through [`Repository::content`].

use std::cell::Cell;
use std::collections::HashMap;
use std::convert::Infallible;
use std::ops::ControlFlow;

use gix::diff::Rewrites;
use gix::diff::blob::{Pipeline, Platform, pipeline};
use gix::diff::rewrites::Tracker;
use gix::diff::rewrites::tracker::{self, ChangeKind};
use gix::objs::tree::EntryMode;
use gix::objs::{Data, Find, FindHeader, Header, Kind};
use gix::worktree::stack::State;
use gix::{ObjectId, oid};

use super::Change;
use crate::capabilities::git::objects::Version;
use crate::capabilities::git::{Repository, Result};

/// The indexes of two changes that are one rename.
pub struct Rename {
    pub from: usize,
    pub to: usize,
    /// In percent.
    pub similarity: u8,
}

/// A deleted or an added file.
#[derive(Clone)]
struct Side<'a> {
    index: usize,
    kind: ChangeKind,
    version: &'a Version,
}

/// The content of those files. One that cannot be read seems empty, and so pairs only by its id.
struct Blobs<'a> {
    repository: &'a Repository,
    versions: HashMap<ObjectId, &'a Version>,
    /// How many more bytes may be compared. The tracker keeps a digest of each file that it reads.
    room: Cell<u64>,
}

impl Repository {
    pub(in crate::capabilities::git) fn find_renames(
        &self,
        changes: &[Change],
    ) -> Result<Vec<Rename>> {
        let sides: Vec<_> = changes.iter().enumerate().filter_map(|it| self.side_of(it)).collect();
        let has = |kind| sides.iter().any(|side| side.kind == kind);
        if !has(ChangeKind::Deletion) || !has(ChangeKind::Addition) {
            return Ok(Vec::new());
        }
        let blobs = Blobs {
            repository: self,
            versions: sides.iter().map(|side| (side.version.id, side.version)).collect(),
            room: Cell::new(self.workspace.limits().memory_mib.as_bytes() as u64),
        };
        let mut tracker = Tracker::new(Rewrites::default());
        for side in sides {
            let path = changes[side.index].path.as_ref();
            tracker.try_push_change(side, path);
        }
        let mut renames = Vec::new();
        let note = |to: tracker::visit::Destination<Side>,
                    from: Option<tracker::visit::Source<Side>>| {
            if let Some(from) = from {
                let similarity = from.similarity.map_or(100, |it| it.percentage());
                renames.push(Rename { from: from.change.index, to: to.change.index, similarity });
            }
            ControlFlow::Continue(())
        };
        let no_copy_sources = |_: &mut dyn FnMut(_, &_)| Ok::<_, Infallible>(());
        tracker.emit(
            note,
            &mut self.plain_platform(),
            &blobs,
            no_copy_sources,
            Default::default(),
        )?;
        Ok(renames)
    }

    /// None if the change cannot be a part of a rename.
    fn side_of<'a>(&self, (index, change): (usize, &'a Change)) -> Option<Side<'a>> {
        let (kind, version) = match (&change.old, &change.new) {
            (Some(old), None) => (ChangeKind::Deletion, old),
            (None, Some(new)) => (ChangeKind::Addition, new),
            _ => return None,
        };
        // The diff of a rename would show the old file's lines under the new name.
        let is_withheld = change.skipped.is_some() || self.is_secrets_file(change.path.as_ref());
        let is_comparable = version.is_file() && !version.id.is_empty_blob();
        (is_comparable && !is_withheld).then_some(Side { index, kind, version })
    }

    /// What gix compares files with. This one converts nothing and runs nothing.
    pub(in crate::capabilities::git) fn plain_platform(&self) -> Platform {
        let filters = gix::filter::plumbing::Pipeline::new(
            Default::default(),
            self.git.object_hash(),
            Default::default(),
        );
        let pipeline = Pipeline::new(Default::default(), filters, Vec::new(), Default::default());
        let attributes = State::AttributesStack(Default::default());
        let attributes =
            gix::worktree::Stack::new("", attributes, Default::default(), Vec::new(), Vec::new());
        Platform::new(Default::default(), pipeline, pipeline::Mode::ToGit, attributes)
    }
}

impl tracker::Change for Side<'_> {
    fn id(&self) -> Option<&oid> {
        Some(&self.version.id)
    }

    fn kind(&self) -> ChangeKind {
        self.kind
    }

    fn entry_mode(&self) -> EntryMode {
        self.version.kind.into()
    }
}

impl FindHeader for Blobs<'_> {
    fn try_header(&self, id: &oid) -> gix::error::Result<Option<Header>> {
        let Some(version) = self.versions.get(id) else { return Ok(None) };
        let size = match &version.unstored {
            Some(bytes) => bytes.len() as u64,
            None => self.repository.size_of(version.id).ok().flatten().unwrap_or(0),
        };
        let is_readable =
            self.repository.workspace.limits().check_size(size).is_ok() && size <= self.room.get();
        Ok(Some(Header { kind: Kind::Blob, size: if is_readable { size } else { 0 } }))
    }
}

impl Find for Blobs<'_> {
    fn try_find<'a>(
        &self,
        id: &oid,
        buffer: &'a mut Vec<u8>,
    ) -> gix::error::Result<Option<Data<'a>>> {
        self.repository.workspace.check_cancelled().map_err(gix::Error::from_error)?;
        let Some(version) = self.versions.get(id) else { return Ok(None) };
        let content = self.repository.content(version).map_err(gix::Error::from_error)?;
        *buffer = content.unwrap_or_default().into_owned();
        self.room.set(self.room.get().saturating_sub(buffer.len() as u64));
        Ok(Some(Data::new(buffer, Kind::Blob, id.kind())))
    }
}
