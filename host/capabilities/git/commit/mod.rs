//! Commits what is staged, as `git commit` would in a repository without hooks.

mod draft;
mod hooks;
mod identity;
mod message;
mod signing;

use anyhow::Context;
use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::objs::tree::{Editor, EntryKind};
use gix::objs::{Commit, Tree};
use gix::validate::path::component;

use self::draft::MARK;
pub use self::message::Message;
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
        if changes.is_empty() && self.merged_commits()?.is_empty() {
            return Err(NotCommitted::NothingStaged.into());
        }
        Ok(changes)
    }

    pub fn commit_staged(&self, Message(message): &Message) -> Result<ObjectId> {
        let message = message.as_str();
        let mut lock = self.lock_index()?;
        let head = self.head()?;
        let changes = self.committable(head)?;
        if self.state_ref("MERGE_AUTOSTASH")?.is_some() {
            return Err(NotCommitted::Autostash.into());
        }
        let committer = self.identity("committer")?;
        let author = match self.state_ref("CHERRY_PICK_HEAD")? {
            Some(picked) => self.commit(picked)?.author,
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
        let note = gix::reference::log::message("commit", message.into(), commit.parents.len());
        self.move_head(head, id, &committer, note)?;
        self.conclude();
        Ok(id)
    }

    /// Ends the merge, cherry-pick or revert that the new commit has completed.
    pub(super) fn conclude(&self) {
        let Ok(folder) = self.git_folder() else { return };
        let is_set = |name| self.state_ref(name).is_ok_and(|id| id.is_some());
        let was_picking = is_set("CHERRY_PICK_HEAD") || is_set("REVERT_HEAD");
        let steps = git_dir::read(&self.layout.git_dir.join("sequencer/todo"));
        if was_picking && steps.is_some_and(|steps| steps.lines().count() <= 1) {
            let _ = folder.remove_dir_all("sequencer");
        }
        if self.has_reftable()
            && let Err(error) = self.delete_from_reftable(&CONCLUDED)
        {
            tracing::warn!(
                "the operation that this commit concludes still seems in progress: {error}"
            );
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
    pub(super) fn check_names(names: &[BString], kind: EntryKind) -> Result<()> {
        let options = component::Options { protect_windows: cfg!(windows), ..Default::default() };
        for (name, number) in names.iter().zip(1..) {
            let mode = (number == names.len() && kind == EntryKind::Link)
                .then_some(component::Mode::Symlink);
            component(name.as_ref(), mode, options)
                .with_context(|| format!("the name {name:?} is not safe in a repository"))?;
        }
        Ok(())
    }

    /// After `git merge v1`, the file names the tag.
    fn merged_commits(&self) -> Result<Vec<ObjectId>> {
        let content = git_dir::read(&self.layout.git_dir.join("MERGE_HEAD")).unwrap_or_default();
        let commit = |line: &[u8]| {
            let id =
                ObjectId::from_hex(line.trim()).map_err(|_| Unreadable::StateFile("MERGE_HEAD"))?;
            self.commit_named(&id.to_string())
        };
        content.lines().map(commit).collect()
    }

    /// One of the refs that record an operation in progress.
    pub(super) fn state_ref(&self, name: &'static str) -> Result<Option<ObjectId>> {
        Ok(self.refs().resolve(name.into()).map_err(|_| Unreadable::StateFile(name))?.id)
    }
}
