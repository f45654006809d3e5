//! Which paths differ between two commits, or between a commit and the index.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::{Flags, Stage};
use gix::index::extension::Tree as CachedTree;
use gix::index::{Entry, State};
use gix::objs::tree::EntryKind;
use gix::objs::{Kind, TreeRefIter};

use super::Repository;
use crate::skip::Reason;

const DEEPEST: usize = 256;
const MOST_CHANGES: usize = 500_000;

/// A few small trees can name one another into an endless one, so the paths compared are capped too.
const MOST_PATH_BYTES: usize = 128 << 20;

#[derive(Clone)]
pub struct Version {
    pub kind: EntryKind,
    pub id: ObjectId,
    /// The content, if it comes from the work tree and is in no object.
    pub unstored: Option<Arc<Vec<u8>>>,
}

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

impl Version {
    pub fn stored(kind: EntryKind, id: ObjectId) -> Self {
        Self { kind, id, unstored: None }
    }

    pub fn of(entry: &Entry) -> Self {
        let kind = entry.mode.to_tree_entry_mode().map_or(EntryKind::Blob, |mode| mode.kind());
        Self::stored(kind, entry.id)
    }

    pub fn is_file(&self) -> bool {
        matches!(self.kind, EntryKind::Blob | EntryKind::BlobExecutable)
    }
}

impl Change {
    pub fn skipped(path: BString, old: Option<Version>, reason: Reason) -> Self {
        Self { path, new: old.clone(), old, skipped: Some(reason) }
    }
}

impl Repository {
    pub(super) fn between(&self, old: Option<ObjectId>, new: ObjectId) -> Result<Vec<Change>> {
        self.compare(None, old, self.top_of(new)?)
    }

    pub(super) fn staged(&self, head: Option<ObjectId>, index: &State) -> Result<Vec<Change>> {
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

    pub(super) fn tree_entries(&self, id: ObjectId) -> Result<Vec<(BString, Version)>> {
        let tree = self.object(id, Kind::Tree)?;
        let entries = TreeRefIter::from_bytes(&tree, id.kind()).map(|entry| {
            let entry = entry?;
            ensure!(
                !entry.filename.contains(&b'/'),
                "the git tree {id} holds an invalid name: run `git fsck`"
            );
            check_name(entry.filename)?;
            Ok((
                entry.filename.to_owned(),
                Version::stored(entry.mode.kind(), entry.oid.to_owned()),
            ))
        });
        entries.collect()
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
    /// `path` is empty or ends in `/`.
    fn folders(
        &mut self,
        path: &mut BString,
        old: Option<Node<'a>>,
        new: Option<Node<'a>>,
    ) -> Result<()> {
        ensure!(
            path.find_iter("/").count() <= DEEPEST,
            "the repository has folders more than {DEEPEST} deep"
        );
        ensure!(
            self.changes.len() <= MOST_CHANGES,
            "more than {MOST_CHANGES} files changed: compare a smaller range"
        );
        self.repository.workspace.check_still_wanted()?;

        // With a `/` after each folder, a file and a folder of one name are two entries, in git's order.
        let mut pairs: BTreeMap<BString, [Option<Node>; 2]> = BTreeMap::new();
        for (side, folder) in [old, new].into_iter().enumerate() {
            for (mut name, node) in self.children(folder, path.len())? {
                name.extend(node.is_folder().then_some(b'/'));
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
            ensure!(
                self.path_bytes <= MOST_PATH_BYTES,
                "the changed paths take over {} MiB: compare a smaller range",
                MOST_PATH_BYTES >> 20
            );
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

/// Git never writes such a name, and one could make a path seem to lie inside the roots.
pub fn check_name(name: &BStr) -> Result<()> {
    ensure!(
        !matches!(&**name, b"" | b"." | b".."),
        "the repository holds a path with `..` or an empty name: run `git fsck`"
    );
    Ok(())
}
