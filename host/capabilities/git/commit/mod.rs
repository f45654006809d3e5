//! Commits what is staged, as `git commit` would in a repository without hooks.

mod draft;
mod hooks;
mod identity;
mod index_lock;
mod signing;

use anyhow::Context;
use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::objs::tree::{Editor, EntryKind};
use gix::objs::{Commit, Tree};
use gix::refs::Target;
use gix::refs::transaction::{PreviousValue, RefEdit};
use gix::validate::path::component;

use self::draft::MARK;
use super::diff::Change;
use super::{NotCommitted, Repository, Result, Unreadable};
use crate::capabilities::workspace::git_dir;

/// The files of an operation in progress, which a commit concludes.
const CONCLUDED: [&str; 9] = [
    "MERGE_HEAD",
    "MERGE_MSG",
    "MERGE_MODE",
    "MERGE_RR",
    "AUTO_MERGE",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "SQUASH_MSG",
    MARK,
];

/// A commit message, cleaned as `git commit -m` does: no trailing spaces, no surplus blank lines.
pub struct Message(String);

impl Message {
    pub fn new(text: &str) -> Result<Self> {
        if text.contains('\0') {
            return Err(NotCommitted::NulInMessage.into());
        }
        let mut lines: Vec<_> = text.trim().lines().map(str::trim_end).collect();
        lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
        if lines.is_empty() {
            return Err(NotCommitted::EmptyMessage.into());
        }
        Ok(Self(lines.join("\n") + "\n"))
    }
}

impl Repository {
    /// What is staged on top of `head`, if it may be committed.
    pub(super) fn committable(&self, head: Option<ObjectId>) -> Result<Vec<Change>> {
        self.check_what_a_commit_writes()?;
        let changes = self.staged(head, &self.index()?)?;
        let hidden = changes.iter().filter(|change| !self.shows(change.path.as_ref())).count();
        if hidden > 0 {
            return Err(NotCommitted::StagedOutsideRoots(hidden).into());
        }
        if let Some(conflict) = changes.iter().find(|change| change.skipped.is_some()) {
            return Err(NotCommitted::Conflict(conflict.path[self.base.len()..].into()).into());
        }
        if changes.is_empty() && self.ids_in("MERGE_HEAD")?.is_empty() {
            return Err(NotCommitted::NothingStaged.into());
        }
        Ok(changes)
    }

    pub fn commit_staged(&self, Message(message): &Message) -> Result<ObjectId> {
        let message = message.as_str();
        let mut lock = self.lock_index()?;
        let head = self.head()?;
        let changes = self.committable(head)?;
        if !self.ids_in("MERGE_AUTOSTASH")?.is_empty() {
            return Err(NotCommitted::Autostash.into());
        }
        let committer = self.identity("committer")?;
        let author = match self.ids_in("CHERRY_PICK_HEAD")?.first() {
            Some(&picked) => self.commit(picked)?.author,
            None => self.identity("author")?,
        };
        let commit = self.sign(Commit {
            tree: self.write_tree(head, &changes)?,
            parents: head.into_iter().chain(self.merged_commits()?).collect(),
            author,
            committer: committer.clone(),
            encoding: None,
            message: message.into(),
            extra_headers: Vec::new(),
        })?;
        let id = self.git.write_object(&commit)?.detach();

        self.workspace.check_cancelled()?;
        lock.note_moving()?;
        let expected = head.map_or(PreviousValue::MustNotExist, |head| {
            PreviousValue::MustExistAndMatch(Target::Object(head))
        });
        let note = gix::reference::log::message("commit", message.into(), commit.parents.len());
        let name = "HEAD".try_into().expect("it is a valid name");
        let update = RefEdit::update(name, id, expected, note).with_deref(true);
        let moved =
            self.git.edit_references_as([update], Some(committer.to_ref(&mut Default::default())));
        moved.context("the branch could not be moved, so nothing was committed")?;
        self.conclude();
        Ok(id)
    }

    /// Ends the merge, cherry-pick or revert that the new commit has completed.
    pub(super) fn conclude(&self) {
        let Ok(folder) = self.git_folder() else { return };
        let was_picking = folder.exists("CHERRY_PICK_HEAD") || folder.exists("REVERT_HEAD");
        let steps = git_dir::read(&self.layout.git_dir.join("sequencer/todo"));
        if was_picking && steps.is_some_and(|steps| steps.lines().count() <= 1) {
            let _ = folder.remove_dir_all("sequencer");
        }
        // Most of them are not there.
        for name in CONCLUDED {
            let _ = folder.remove_file(name);
        }
    }

    /// As git does, it looks only for the objects that changed: a partial clone lacks others.
    fn write_tree(&self, head: Option<ObjectId>, changes: &[Change]) -> Result<ObjectId> {
        let top = match head {
            Some(head) => self.git.find_tree(self.commit(head)?.tree)?.try_into()?,
            None => Tree::empty(),
        };
        let mut editor = Editor::new(top, &self.git.objects, self.git.object_hash());
        let names =
            |change: &Change| change.path.split_str("/").map(BString::from).collect::<Vec<_>>();
        // Deletions go first, since a folder may have become a file or a file a folder.
        for change in changes.iter().filter(|change| change.new.is_none()) {
            editor.remove(names(change))?;
        }
        for (change, new) in
            changes.iter().filter_map(|change| Some((change, change.new.as_ref()?)))
        {
            if new.kind != EntryKind::Commit && !self.git.has_object(new.id) {
                return Err(NotCommitted::StagedObjectMissing(change.path.clone()).into());
            }
            let names = names(change);
            Self::check_names(&names, new.kind)?;
            editor.upsert(names, new.kind, new.id)?;
        }
        editor.write(|tree| Ok(self.git.write_object(tree)?.detach()))
    }

    /// Refuses what `git fsck` would: other spellings of `.git`, and `.gitmodules` as a link.
    fn check_names(names: &[BString], kind: EntryKind) -> Result<()> {
        let options = component::Options { protect_windows: cfg!(windows), ..Default::default() };
        for (name, number) in names.iter().zip(1..) {
            let mode = (number == names.len() && kind == EntryKind::Link)
                .then_some(component::Mode::Symlink);
            component(name.as_ref(), mode, options)
                .with_context(|| format!("the staged name {name:?} is not safe"))?;
        }
        Ok(())
    }

    /// After `git merge v1`, the file names the tag.
    fn merged_commits(&self) -> Result<Vec<ObjectId>> {
        self.ids_in("MERGE_HEAD")?.iter().map(|id| self.commit_named(&id.to_string())).collect()
    }

    /// The object ids in one of the files that record an operation in progress.
    fn ids_in(&self, name: &'static str) -> Result<Vec<ObjectId>> {
        let content = git_dir::read(&self.layout.git_dir.join(name)).unwrap_or_default();
        content
            .lines()
            .map(|line| {
                ObjectId::from_hex(line.trim()).map_err(|_| Unreadable::StateFile(name).into())
            })
            .collect()
    }
}
