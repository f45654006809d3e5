//! Commits what is staged, as `git commit` would in a repository without hooks.

use anyhow::{Context, Result, anyhow, bail, ensure};
use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::objs::tree::{Editor, EntryKind};
use gix::objs::{Commit, Tree};
use gix::refs::Target;
use gix::refs::transaction::{PreviousValue, RefEdit};
use gix::validate::path::component;

use super::compare::Change;
use super::draft::MARK;
use super::{MISSING, Repository};
use crate::repo;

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
        ensure!(
            hidden == 0,
            "{hidden} staged paths lie outside the roots. Unstage them, or commit with git itself"
        );
        if let Some(conflict) = changes.iter().find(|change| change.skipped.is_some()) {
            bail!(
                "{:?} has an unresolved merge conflict: resolve it and `git add` it",
                conflict.path[self.base.len()..].as_bstr()
            );
        }
        ensure!(
            !changes.is_empty() || !self.ids_in("MERGE_HEAD")?.is_empty(),
            "nothing is staged: `git add` the changes first"
        );
        Ok(changes)
    }

    pub fn commit_staged(&self, message: &str) -> Result<ObjectId> {
        let mut lock = self.lock_index()?;
        let head = self.head()?;
        let changes = self.committable(head)?;
        ensure!(
            self.ids_in("MERGE_AUTOSTASH")?.is_empty(),
            "this merge has stashed your uncommitted work, which only `git commit` puts back: use that"
        );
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

        self.workspace.check_still_wanted()?;
        lock.note_moving()?;
        let expected = head.map_or(PreviousValue::MustNotExist, |head| {
            PreviousValue::MustExistAndMatch(Target::Object(head))
        });
        let note = gix::reference::log::message("commit", message.into(), commit.parents.len());
        let update = RefEdit::update("HEAD".try_into()?, id, expected, note).with_deref(true);
        let moved =
            self.git.edit_references_as([update], Some(committer.to_ref(&mut Default::default())));
        moved.context("the branch could not be moved, so nothing was committed")?;
        self.conclude();
        Ok(id)
    }

    pub(super) fn conclude(&self) {
        let Ok(folder) = self.git_folder() else { return };
        let was_picking = folder.exists("CHERRY_PICK_HEAD") || folder.exists("REVERT_HEAD");
        let steps = repo::read(&self.layout.git_dir.join("sequencer/todo"));
        if was_picking && steps.is_some_and(|steps| steps.lines().count() <= 1) {
            let _ = folder.remove_dir_all("sequencer");
        }
        // Most of them are not there.
        CONCLUDED.iter().for_each(|name| drop(folder.remove_file(name)));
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
            ensure!(
                new.kind == EntryKind::Commit || self.git.has_object(new.id),
                "what is staged for {:?} {MISSING}: `git add` it again",
                change.path
            );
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

    fn ids_in(&self, name: &str) -> Result<Vec<ObjectId>> {
        let content = repo::read(&self.layout.git_dir.join(name)).unwrap_or_default();
        content
            .lines()
            .map(|line| ObjectId::from_hex(line.trim()).map_err(|_| anyhow!("{name} is damaged")))
            .collect()
    }
}
