//! Lists commits as `git log` does: the newest first, and for a path only those that explain how
//! it came to be as it is.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::objs::tree::EntryKind;
use gix::objs::{CommitRefIter, Kind, TreeRefIter};

use super::CommitInfo;
use crate::capabilities::git::{Error, Repository, Result};

pub const MAX_LOG_COMMITS: u32 = 1000;

#[derive(Clone, Default)]
pub struct LogQuery {
    /// A revision, `A..B` or `A...B`. Empty for HEAD.
    pub revisions: String,
    /// A file or a folder.
    pub path: Option<String>,
    pub skip: u32,
    pub count: u32,
}

/// The commits to start from, and those whose history is left out.
struct Range {
    tips: Vec<ObjectId>,
    hidden: Vec<ObjectId>,
}

/// What a commit holds at the path. None if nothing.
type Content = Option<(EntryKind, ObjectId)>;

#[derive(Clone)]
struct Node {
    seconds: i64,
    parents: Vec<ObjectId>,
    content: Content,
}

struct Walk<'a> {
    repository: &'a Repository,
    /// The names along the path. None if every commit is wanted.
    path: Option<Vec<BString>>,
    /// The commits of the range, if it leaves any out.
    members: Option<HashSet<ObjectId>>,
    hidden: Vec<ObjectId>,
    shallow_edge: Vec<ObjectId>,
    nodes: HashMap<ObjectId, Node>,
    /// By a tree and its depth on the path. Most commits leave the path's folders alone.
    contents: HashMap<(ObjectId, usize), Content>,
    queued: HashSet<ObjectId>,
    /// The newest first, and of one second the first to be found.
    queue: BinaryHeap<(i64, Reverse<usize>, ObjectId)>,
}

impl Repository {
    /// The revision and its first parents.
    pub fn first_parents(&self, revision: &str, count: u32) -> Result<Vec<CommitInfo>> {
        if count > MAX_LOG_COMMITS {
            return Err(Error::LogTooLong);
        }
        let mut next = Some(self.commit_named(revision)?);
        let mut log = Vec::new();
        while let Some(id) = next
            && log.len() < count as usize
        {
            log.push(self.commit_info(id)?);
            next = self.parent_of(id)?;
        }
        Ok(log)
    }

    pub fn log(&self, query: &LogQuery) -> Result<Vec<CommitInfo>> {
        if query.count > MAX_LOG_COMMITS {
            return Err(Error::LogTooLong);
        }
        let range = self.range_named(&query.revisions)?;
        let repository = self.for_long_walk();
        let mut walk = Walk::new(&repository, range, query.path.as_deref())?;
        let mut to_skip = query.skip;
        let mut log = Vec::new();
        while log.len() < query.count as usize
            && let Some(id) = walk.next()?
        {
            match to_skip {
                0 => log.push(repository.commit_info(id)?),
                _ => to_skip -= 1,
            }
        }
        Ok(log)
    }

    /// The commits that `tips` reach and `hidden` do not.
    pub(in crate::capabilities::git) fn commits_between(
        &self,
        hidden: &[ObjectId],
        tips: &[ObjectId],
    ) -> Result<HashSet<ObjectId>> {
        let walk = self.git.rev_walk(tips.iter().copied()).with_hidden(hidden.iter().copied());
        let mut commits = HashSet::new();
        for commit in walk.all()? {
            self.workspace.check_cancelled()?;
            commits.insert(commit?.id);
        }
        Ok(commits)
    }

    fn range_named(&self, text: &str) -> Result<Range> {
        let named =
            |name: &str| self.commit_named(if name.trim().is_empty() { "HEAD" } else { name });
        if let Some((left, right)) = text.split_once("...") {
            let tips = vec![named(left)?, named(right)?];
            let bases = self.git.merge_bases_many(tips[0], &tips[1..])?;
            Ok(Range { hidden: bases.into_iter().map(|id| id.detach()).collect(), tips })
        } else if let Some((left, right)) = text.split_once("..") {
            Ok(Range { hidden: vec![named(left)?], tips: vec![named(right)?] })
        } else {
            Ok(Range { hidden: Vec::new(), tips: vec![named(text)?] })
        }
    }
}

impl<'a> Walk<'a> {
    fn new(repository: &'a Repository, range: Range, path: Option<&str>) -> Result<Self> {
        let Range { tips, hidden } = range;
        let path = path.map(|path| repository.visible_path(path, true)).transpose()?;
        let names = |path: BString| {
            path.split_str("/").filter(|name| !name.is_empty()).map(BString::from).collect()
        };
        let members = if hidden.is_empty() {
            None
        } else {
            Some(repository.commits_between(&hidden, &tips)?)
        };
        let mut walk = Self {
            repository,
            path: path.map(names),
            members,
            hidden,
            shallow_edge: repository.shallow_edge()?,
            nodes: HashMap::new(),
            contents: HashMap::new(),
            queued: HashSet::new(),
            queue: BinaryHeap::new(),
        };
        tips.into_iter().try_for_each(|tip| walk.enqueue(tip))?;
        Ok(walk)
    }

    fn next(&mut self) -> Result<Option<ObjectId>> {
        while let Some((_, _, id)) = self.queue.pop() {
            self.repository.workspace.check_cancelled()?;
            let node = self.nodes.remove(&id).expect("it was read when it was queued");
            let (is_shown, parents) = self.simplify(node)?;
            parents.into_iter().try_for_each(|parent| self.enqueue(parent))?;
            if is_shown {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// Whether the commit is shown, and which of its parents are followed. If one has the same
    /// content at the path, the commit changed nothing, and only that parent's history matters.
    fn simplify(&mut self, node: Node) -> Result<(bool, Vec<ObjectId>)> {
        if self.path.is_none() {
            return Ok((true, node.parents));
        }
        if node.parents.is_empty() {
            return Ok((node.content.is_some(), Vec::new()));
        }
        let mut has_relevant_parent = false;
        let mut differs = false;
        for &parent in &node.parents {
            // A parent beyond the range's ends cannot stand in for those inside it.
            let is_relevant = self.is_member(parent) || self.hidden.contains(&parent);
            let is_same = self.node(parent)?.content == node.content;
            if is_same && is_relevant {
                return Ok((false, vec![parent]));
            }
            has_relevant_parent |= is_relevant;
            differs |= !is_same;
        }
        Ok((has_relevant_parent || differs, node.parents))
    }

    fn is_member(&self, id: ObjectId) -> bool {
        self.members.as_ref().is_none_or(|members| members.contains(&id))
    }

    fn enqueue(&mut self, id: ObjectId) -> Result<()> {
        if self.is_member(id) && self.queued.insert(id) {
            let seconds = self.node(id)?.seconds;
            self.queue.push((seconds, Reverse(self.queued.len()), id));
        }
        Ok(())
    }

    fn node(&mut self, id: ObjectId) -> Result<&Node> {
        if !self.nodes.contains_key(&id) {
            let bytes = self.repository.object(id, Kind::Commit)?;
            let commit = || CommitRefIter::from_bytes(&bytes, id.kind());
            let is_edge = self.shallow_edge.contains(&id);
            let node = Node {
                seconds: commit().committer()?.seconds(),
                parents: if is_edge { Vec::new() } else { commit().parent_ids().collect() },
                content: self.content_in(commit().tree_id()?, 0)?,
            };
            self.nodes.insert(id, node);
        }
        Ok(&self.nodes[&id])
    }

    /// What the tree holds at the rest of the path, from the name at `depth` on.
    fn content_in(&mut self, tree: ObjectId, depth: usize) -> Result<Content> {
        let Some(path) = &self.path else { return Ok(None) };
        let Some(name) = path.get(depth) else {
            return Ok((!tree.is_empty_tree()).then_some((EntryKind::Tree, tree)));
        };
        if let Some(known) = self.contents.get(&(tree, depth)) {
            return Ok(*known);
        }
        let is_last = depth + 1 == path.len();
        let bytes = self.repository.object(tree, Kind::Tree)?;
        let mut entries = TreeRefIter::from_bytes(&bytes, tree.kind());
        let entry = entries.find(|entry| !entry.as_ref().is_ok_and(|entry| entry.filename != name));
        let content = match entry.transpose()? {
            Some(entry) if entry.mode.is_tree() => self.content_in(entry.oid.into(), depth + 1)?,
            Some(entry) if is_last => Some((entry.mode.kind(), entry.oid.into())),
            _ => None,
        };
        self.contents.insert((tree, depth), content);
        Ok(content)
    }
}
