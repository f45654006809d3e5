//! Branches, tags and HEAD, whether they are kept in files or in a reftable.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use anyhow::Context;
use gix::ObjectId;
use gix::actor::Signature;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::refs::Target;
use gix::refs::transaction::{PreviousValue, RefEdit};

use super::{Hazard, NotCommitted, Repository, Result, Unreadable};
use crate::capabilities::workspace::git_dir::reftable::{
    self, LockedStack, LogEntry, Stack, Update,
};

/// More than git or gix follows.
const MAX_SYMBOLIC_REFS: usize = 10;

/// The refs as they are at one moment. It reads each reftable once.
pub(super) struct Refs<'a> {
    repository: &'a Repository,
    stacks: HashMap<PathBuf, Stack>,
}

/// Where a ref leads.
pub(super) struct Resolved {
    /// The last of the refs that name each other.
    pub name: BString,
    /// None if there is no such ref, as for a branch before its first commit.
    pub id: Option<ObjectId>,
}

impl Refs<'_> {
    pub fn resolve(&mut self, name: &BStr) -> Result<Resolved> {
        let mut name = name.to_owned();
        for _ in 0..MAX_SYMBOLIC_REFS {
            match self.find(name.as_ref())? {
                None => return Ok(Resolved { name, id: None }),
                Some(Target::Object(id)) => return Ok(Resolved { name, id: Some(id) }),
                Some(Target::Symbolic(next)) if next.as_bstr().starts_with(b"refs/") => {
                    name = next.as_bstr().into();
                }
                Some(Target::Symbolic(_)) => return Err(Hazard::HeadOutsideRefs.into()),
            }
        }
        Err(Unreadable::Head.into())
    }

    /// The full name of the ref that git takes `short` for.
    pub fn full_name(&mut self, short: &str) -> Result<Option<BString>> {
        let prefixes = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"];
        let names = prefixes.map(|prefix| format!("{prefix}{short}"));
        for name in names.into_iter().chain([format!("refs/remotes/{short}/HEAD")]) {
            if self.find(name.as_str().into())?.is_some() {
                return Ok(Some(name.into()));
            }
        }
        Ok(None)
    }

    /// Only for a reftable.
    pub fn reflog(&mut self, name: &BStr) -> Result<Vec<ObjectId>> {
        Ok(self.stack_for(name)?.reflog(name)?)
    }

    fn find(&mut self, name: &BStr) -> Result<Option<Target>> {
        if self.repository.has_reftable() {
            return Ok(self.stack_for(name)?.find(name)?);
        }
        let Ok(name) = gix::refs::FullName::try_from(name) else { return Ok(None) };
        let found = self.repository.git.refs.try_find(&name).map_err(|_| Unreadable::Head)?;
        // gix completes a name that it does not find.
        Ok(found.filter(|found| found.name == name).map(|found| found.target))
    }

    fn stack_for(&mut self, name: &BStr) -> Result<&Stack> {
        Ok(match self.stacks.entry(reftable::folder_for(&self.repository.layout, name)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let stack = Stack::open(new.key())?;
                new.insert(stack)
            }
        })
    }
}

impl Repository {
    pub(super) fn refs(&self) -> Refs<'_> {
        Refs { repository: self, stacks: HashMap::new() }
    }

    pub(super) fn has_reftable(&self) -> bool {
        self.settings.text("extensions.refStorage").is_some_and(|format| format == "reftable")
    }

    pub(super) fn resolve_head(&self) -> Result<Resolved> {
        self.refs().resolve("HEAD".into())
    }

    /// None before the first commit.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        Ok(self.resolve_head()?.id)
    }

    /// None if HEAD is detached.
    pub fn branch(&self) -> Option<String> {
        let name = self.resolve_head().ok()?.name;
        (name != "HEAD").then(|| short_name(name.as_ref()))
    }

    /// The full name of the ref that tracks the branch's upstream, if it has one.
    pub(super) fn upstream_of(&self, branch: &str) -> Option<BString> {
        let remote = self.settings.text(&format!("branch.{branch}.remote"))?;
        let merged = self.settings.text(&format!("branch.{branch}.merge"))?;
        if remote == "." {
            return Some(merged.into());
        }
        let refspecs = self.settings.all.strings(&*format!("remote.{remote}.fetch"))?;
        refspecs.iter().find_map(|refspec| {
            let (source, local) = refspec.to_str().ok()?.trim_start_matches('+').split_once(':')?;
            let Some((start, end)) = source.split_once('*') else {
                return (source == merged).then(|| local.into());
            };
            Some(local.replacen('*', merged.strip_prefix(start)?.strip_suffix(end)?, 1).into())
        })
    }

    /// Moves HEAD's branch from `old` to `new`, unless someone else has moved it.
    pub(super) fn move_head(
        &self,
        old: Option<ObjectId>,
        new: ObjectId,
        committer: &Signature,
        message: BString,
    ) -> Result<()> {
        if self.has_reftable() {
            return self.move_head_in_reftable(old, new, committer, message);
        }
        let expected = match old {
            Some(old) => PreviousValue::MustExistAndMatch(Target::Object(old)),
            None => PreviousValue::MustNotExist,
        };
        let name = "HEAD".try_into().expect("it is a valid name");
        let update = RefEdit::update(name, new, expected, message).with_deref(true);
        let moved =
            self.git.edit_references_as([update], Some(committer.to_ref(&mut Default::default())));
        moved.context("the branch could not be moved, so nothing was committed")?;
        Ok(())
    }

    fn move_head_in_reftable(
        &self,
        old: Option<ObjectId>,
        new: ObjectId,
        committer: &Signature,
        message: BString,
    ) -> Result<()> {
        let branch = self.resolve_head()?.name;
        let branch_folder = reftable::folder_for(&self.layout, branch.as_ref());
        let head_folder = reftable::folder_for(&self.layout, "HEAD".into());
        let locked = LockedStack::open(&branch_folder)?;
        if locked.stack.find(branch.as_ref())? != old.map(Target::Object) {
            return Err(NotCommitted::BranchMoved.into());
        }
        let log_entry = |name: &BString| LogEntry {
            name: name.clone(),
            old: old.unwrap_or(new.kind().null()),
            new,
            committer: committer.clone(),
            message: message.clone(),
        };
        let mut update =
            Update { refs: vec![(branch.clone(), Some(new))], logs: vec![log_entry(&branch)] };
        if head_folder == branch_folder {
            if branch != "HEAD" {
                update.logs.push(log_entry(&"HEAD".into()));
            }
            return Ok(locked.add(update, new.kind())?);
        }
        let locked_head = LockedStack::open(&head_folder)?;
        locked.add(update, new.kind())?;
        // The commit is made, so a failure here must not say otherwise.
        let for_head = Update { refs: Vec::new(), logs: vec![log_entry(&"HEAD".into())] };
        if let Err(error) = locked_head.add(for_head, new.kind()) {
            tracing::warn!("HEAD's reflog lacks the new commit: {error}");
        }
        Ok(())
    }

    /// Deletes those of these refs that the work tree's own reftable has.
    pub(super) fn delete_from_reftable(&self, names: &[&str]) -> Result<()> {
        let locked = LockedStack::open(&reftable::folder_for(&self.layout, "HEAD".into()))?;
        let mut update = Update::default();
        for &name in names {
            if locked.stack.find(name.into())?.is_some() {
                update.refs.push((name.into(), None));
            }
        }
        if !update.refs.is_empty() {
            locked.add(update, self.git.object_hash())?;
        }
        Ok(())
    }

    /// The files that lock HEAD and its branch while they are moved.
    pub(super) fn head_locks(&self) -> Result<[PathBuf; 2]> {
        let branch = self.resolve_head()?.name;
        if self.has_reftable() {
            let lock = |name| reftable::lock_file(&reftable::folder_for(&self.layout, name));
            return Ok([lock("HEAD".into()), lock(branch.as_ref())]);
        }
        let of_head = self.layout.git_dir.join("HEAD.lock");
        if branch == "HEAD" {
            return Ok([of_head.clone(), of_head]);
        }
        Ok([of_head, self.layout.common_dir.join(format!("{branch}.lock"))])
    }
}

pub(super) fn short_name(name: &BStr) -> String {
    let prefixes = ["refs/heads/", "refs/remotes/", "refs/"];
    let short = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix.as_bytes()));
    short.unwrap_or(name).to_str_lossy().into()
}
