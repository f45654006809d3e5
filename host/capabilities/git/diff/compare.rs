//! Which paths differ between two commits, or between a commit and the index.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::index::entry::{Flags, Stage};
use gix::index::extension::Tree as CachedTree;
use gix::index::{Entry, State};
use gix::objs::tree::EntryKind;

use super::Status;
use crate::base::skip::Reason;
use crate::capabilities::git::objects::{Version, check_name};
use crate::capabilities::git::{Error, Repository, Result, Unreadable};

pub const MAX_DEPTH: usize = 256;
pub const MAX_CHANGES: usize = 500_000;

/// A few small trees can name one another into an endless one, so the paths compared are capped too.
pub const MAX_PATH_BYTES: usize = 128 << 20;

pub struct Change {
    pub path: BString,
    pub old: Option<Version>,
    pub new: Option<Version>,
    /// Why the content cannot be compared.
    pub skipped: Option<Reason>,
}

/// What stands under one name, on either side.
enum Node<'a> {
    Stored(Version),
    /// The index's entries below a folder, and what git has cached about them.
    Folder(&'a [Entry], Option<&'a CachedTree>),
    Conflict,
}

struct Comparison<'a> {
    repository: &'a Repository,
    index: Option<&'a State>,
    changes: Vec<Change>,
    path_bytes: usize,
}

impl Change {
    /// Before renames are paired.
    pub fn status(&self) -> Status {
        match (&self.old, &self.new) {
            (None, _) => Status::Added,
            (_, None) => Status::Deleted,
            _ => Status::Modified,
        }
    }

    pub fn skipped(path: BString, old: Option<Version>, reason: Reason) -> Self {
        Self { path, new: old.clone(), old, skipped: Some(reason) }
    }
}

impl Repository {
    /// With no `old`, every file is new.
    pub(in crate::capabilities::git) fn between(
        &self,
        old: Option<ObjectId>,
        new: ObjectId,
    ) -> Result<Vec<Change>> {
        self.compare(None, old, self.top_of(new)?)
    }

    pub(in crate::capabilities::git) fn staged(
        &self,
        head: Option<ObjectId>,
        index: &State,
    ) -> Result<Vec<Change>> {
        self.compare(Some(index), head, Node::Folder(index.entries(), index.tree()))
    }

    fn compare<'a>(
        &'a self,
        index: Option<&'a State>,
        old: Option<ObjectId>,
        new: Node<'a>,
    ) -> Result<Vec<Change>> {
        let mut comparison =
            Comparison { repository: self, index, changes: Vec::new(), path_bytes: 0 };
        comparison.folders(
            &mut BString::default(),
            old.map(|old| self.top_of(old)).transpose()?,
            Some(new),
        )?;
        Ok(comparison.changes)
    }

    fn top_of(&self, commit: ObjectId) -> Result<Node<'static>> {
        Ok(Node::Stored(Version::stored(EntryKind::Tree, self.commit(commit)?.tree)))
    }
}

impl Node<'_> {
    fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(..) | Self::Stored(Version { kind: EntryKind::Tree, .. }))
    }

    /// For a folder of the index, known only while git's cache of it is valid.
    fn identity(&self) -> Option<(EntryKind, ObjectId)> {
        match self {
            Self::Stored(version) => Some((version.kind, version.id)),
            Self::Folder(entries, Some(cached))
                if cached.num_entries == Some(entries.len() as u32) =>
            {
                Some((EntryKind::Tree, cached.id))
            }
            _ => None,
        }
    }

    fn into_version(self) -> Option<Version> {
        if let Self::Stored(version) = self { Some(version) } else { None }
    }
}

impl<'a> Comparison<'a> {
    /// Compares two folders, either of which may be missing. `path` is empty or ends in `/`.
    fn folders(
        &mut self,
        path: &mut BString,
        old: Option<Node<'a>>,
        new: Option<Node<'a>>,
    ) -> Result<()> {
        if path.find_iter("/").count() > MAX_DEPTH {
            return Err(Unreadable::TooDeep.into());
        }
        if self.changes.len() > MAX_CHANGES {
            return Err(Error::TooManyChanges);
        }
        self.repository.workspace.check_cancelled()?;

        // With a `/` after each folder, a file and a folder of one name are two entries, in git's order.
        let mut pairs: BTreeMap<BString, [Option<Node>; 2]> = BTreeMap::new();
        for (side, folder) in [old, new].into_iter().enumerate() {
            for (mut name, node) in self.children(folder, path.len())? {
                if node.is_folder() {
                    name.push(b'/');
                }
                pairs.entry(name).or_default()[side] = Some(node);
            }
        }
        for (name, [old, new]) in pairs {
            let identity = |node: &Option<Node>| node.as_ref().and_then(Node::identity);
            if identity(&old).is_some() && identity(&old) == identity(&new) {
                continue;
            }
            path.extend_from_slice(&name);
            self.path_bytes += path.len();
            if self.path_bytes > MAX_PATH_BYTES {
                return Err(Error::PathsTooLong);
            }
            if name.ends_with(b"/") {
                self.folders(path, old, new)?;
            } else if matches!(new, Some(Node::Conflict)) {
                self.changes.push(Change::skipped(
                    path.clone(),
                    old.and_then(Node::into_version),
                    Reason::Conflict,
                ));
            } else {
                let [old, new] = [old, new].map(|node| node.and_then(Node::into_version));
                self.changes.push(Change { path: path.clone(), old, new, skipped: None });
            }
            let parent = path.len() - name.len();
            path.truncate(parent);
        }
        Ok(())
    }

    /// The entries of a folder whose path has that length.
    fn children(
        &self,
        folder: Option<Node<'a>>,
        path_length: usize,
    ) -> Result<Vec<(BString, Node<'a>)>> {
        let (mut entries, cached, index) = match (folder, self.index) {
            (Some(Node::Folder(entries, cached)), Some(index)) => (entries, cached, index),
            (Some(Node::Stored(tree)), _) => {
                let entries = self.repository.tree_entries(tree.id)?.into_iter();
                return Ok(entries.map(|(name, version)| (name, Node::Stored(version))).collect());
            }
            _ => return Ok(Vec::new()),
        };
        let mut children = Vec::new();
        while let Some(first) = entries.first() {
            let path = first.path(index);
            let rest = path.get(path_length..).unwrap_or_default();
            let name = rest.split_str("/").next().unwrap_or_default();
            check_name(name.as_bstr())?;
            let mut taken = 1;
            // A sparse index holds a whole folder as one entry, whose path ends in `/`.
            let node = if rest.len() > name.len() + usize::from(first.mode.is_sparse()) {
                let folder = &path[..path_length + name.len() + 1];
                taken =
                    entries.partition_point(|entry| entry.path(index).starts_with(folder)).max(1);
                let cached = cached.and_then(|cached| {
                    cached.children.iter().find(|child| child.name[..] == *name)
                });
                Some(Node::Folder(&entries[..taken], cached))
            } else if first.stage() != Stage::Unconflicted {
                Some(Node::Conflict)
            } else {
                (!first.flags.contains(Flags::INTENT_TO_ADD))
                    .then(|| Node::Stored(Version::of(first)))
            };
            children.extend(node.map(|node| (name.into(), node)));
            entries = &entries[taken..];
        }
        Ok(children)
    }
}
