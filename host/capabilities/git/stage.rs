//! Changes the index, as `git add` and `git reset` do for some paths.

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufWriter;

use anyhow::Context;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::{Flags, Mode, Stat};
use gix::index::{Entry, State, write};
use gix::objs::tree::EntryKind;

use super::diff::Change;
use super::objects::Version;
use super::pathspec::{Item, Pathspec, is_within};
use super::work_tree::{Detail, Reader, WorkTreeChanges, is_racy, stat_of};
use super::{NotStaged, Repository, Result};
use crate::base::skip::{Reason, Skip};

/// What each changed path becomes. None takes it out of the index.
type Edits = BTreeMap<BString, Option<(Version, Stat)>>;

impl Repository {
    /// A file that cannot be staged is an error if it was named, and is returned if a folder or a
    /// glob took it in. On an error, the index is unchanged.
    pub fn stage(&self, paths: &[String]) -> Result<Vec<Skip>> {
        let pathspec = self.pathspec_of_some(paths)?;
        let _lock = self.lock_index()?;
        let index = self.index()?;
        let found = self.scan_work_tree(&index, &pathspec, Detail::Paths)?;
        for item in &pathspec.items {
            self.check_names_something(item, &index, &found)?;
        }

        let mut changes: Vec<_> = found.tracked.into_iter().chain(found.untracked).collect();
        self.drop_hidden(&mut changes);
        let mut edits = Edits::new();
        let mut skipped = Vec::new();
        for mut reader in self.readers(&index)? {
            let top = reader.top;
            let is_ignored = !top.is_empty() && self.workspace.is_ignored_root(&self.absolute(top));
            for change in changes.iter().filter(|change| change.path.starts_with(top)) {
                self.workspace.check_cancelled()?;
                let path = change.path.as_bstr();
                let edit = if is_ignored && index.entry_range(path).is_none() {
                    Err(Reason::Ignored)
                } else {
                    self.store(&mut reader, &index, change)?
                };
                match edit {
                    Ok(edit) => _ = edits.insert(path.into(), edit),
                    Err(reason) if pathspec.items.iter().any(|item| item.path == path) => {
                        return Err(
                            NotStaged::Refused { path: self.shown_path(path), reason }.into()
                        );
                    }
                    Err(reason) => skipped.push(reason.at(self.shown_path(path))),
                }
            }
        }
        self.write_index(index, edits)?;
        Ok(skipped)
    }

    /// Gives the paths what HEAD has. The files stay as they are.
    pub fn unstage(&self, paths: &[String]) -> Result<()> {
        let pathspec = self.pathspec_of_some(paths)?;
        let _lock = self.lock_index()?;
        let index = self.index()?;
        let staged = self.staged(self.head()?, &index)?;
        let tracked = || index.entries().iter().map(|entry| entry.path(&index));
        for item in &pathspec.items {
            let mut known = tracked().chain(staged.iter().map(|change| change.path.as_bstr()));
            if !known.any(|path| item.matches(path) && self.shows(path)) {
                return Err(NotStaged::NotInIndex(item.given.clone()).into());
            }
        }
        let announced =
            index.entries().iter().filter(|entry| entry.flags.contains(Flags::INTENT_TO_ADD));
        let mut edits: Edits = announced.map(|entry| (entry.path(&index).into(), None)).collect();
        for change in staged {
            edits.insert(change.path, change.old.map(|old| (old, Stat::default())));
        }
        edits.retain(|path, _| pathspec.matches(path.as_ref()) && self.shows(path.as_ref()));
        if let Some(path) = edits.keys().find(|path| is_in_sparse_folder(&index, path.as_ref())) {
            let path = self.shown_path(path.as_ref());
            return Err(NotStaged::Refused { path, reason: Reason::OutsideSparseCheckout }.into());
        }
        self.write_index(index, edits)
    }

    fn pathspec_of_some(&self, paths: &[String]) -> Result<Pathspec> {
        if paths.is_empty() {
            return Err(NotStaged::NoPaths.into());
        }
        self.pathspec(paths)
    }

    fn check_names_something(
        &self,
        item: &Item,
        index: &State,
        found: &WorkTreeChanges,
    ) -> Result<()> {
        let is_named = |path: &BStr| item.matches(path) && self.shows(path);
        let mut changed = found.tracked.iter().chain(&found.untracked);
        if item.path.len() < self.base.len().max(1)
            || changed.any(|change| is_named(change.path.as_ref()))
        {
            return Ok(());
        }
        let tracked: Vec<_> =
            index.entries().iter().filter(|entry| is_named(entry.path(index))).collect();
        if tracked.iter().any(|entry| !is_left_out(entry)) {
            return Ok(());
        }
        let path = item.given.clone();
        if !tracked.is_empty() {
            return Err(NotStaged::Refused { path, reason: Reason::OutsideSparseCheckout }.into());
        }
        let holds_it = |outer: &BStr| is_within(item.path.as_ref(), outer);
        if found
            .ignored
            .iter()
            .any(|ignored| holds_it(ignored.as_ref()) || is_named(ignored.as_ref()))
        {
            return Err(NotStaged::Refused { path, reason: Reason::Ignored }.into());
        }
        Err(NotStaged::NoMatch(path).into())
    }

    /// Writes the file's content as an object, and gives its entry, or why it is not staged.
    fn store(
        &self,
        reader: &mut Reader,
        index: &State,
        change: &Change,
    ) -> Result<Result<Option<(Version, Stat)>, Reason>> {
        let path = change.path.as_bstr();
        if let Some(reason) = change.skipped.clone().filter(|reason| *reason != Reason::Conflict) {
            return Ok(Err(reason));
        }
        if index.entry_by_path(path).is_some_and(is_left_out) || is_in_sparse_folder(index, path) {
            return Ok(Err(Reason::OutsideSparseCheckout));
        }
        let Some(metadata) = reader.metadata(path)? else { return Ok(Ok(None)) };
        if metadata.is_dir() {
            return Ok(match &change.new {
                Some(new) if new.kind != EntryKind::Commit => Ok(None),
                // Which commit resolves it is for git to find out.
                Some(_) if change.skipped.is_some() => Err(Reason::NestedRepository),
                submodule => Ok(submodule.clone().map(|version| (version, Stat::default()))),
            });
        }
        let kind = reader.kind_of(&metadata, change.old.as_ref());
        let names: Vec<_> = path.split_str("/").map(BString::from).collect();
        Self::check_names(&names, kind)?;
        let content = match reader.storable_content(path, &metadata, change.old.as_ref()) {
            Ok(Ok(content)) => content,
            Ok(Err(reason)) => return Ok(Err(reason)),
            Err(error) => return Ok(Err(std::io::Error::other(error).into())),
        };
        let id = self.git.write_blob(content)?.detach();
        Ok(Ok(Some((Version::stored(kind, id), stat_of(&metadata)))))
    }

    /// The caller holds the index's lock.
    fn write_index(&self, mut index: State, edits: Edits) -> Result<()> {
        if edits.is_empty() {
            return Ok(());
        }
        // The new index is younger, and would vouch for these. A size of 0 has git read them again.
        for number in 0..index.entries().len() {
            if is_racy(index.entry(number), &index) {
                index.entries_mut()[number].stat.size = 0;
            }
        }
        let removed: Vec<_> = index
            .entries()
            .iter()
            .map(|entry| entry.path(&index))
            .filter(|path| is_replaced(path, &edits))
            .map(BString::from)
            .collect();
        // A file that a sparse checkout leaves out must not come to seem deleted.
        let is_left_out =
            |path: &&BString| index.entry_by_path(path.as_ref()).is_some_and(is_left_out);
        let left_out: BTreeSet<_> = edits.keys().filter(is_left_out).cloned().collect();
        for path in removed.iter().chain(edits.keys()) {
            forget_cached_trees(&mut index, path.as_ref());
        }
        index.remove_entries(|_, path, _| {
            removed.binary_search_by(|gone| gone.as_bstr().cmp(path)).is_ok()
        });
        for (path, edit) in edits {
            if let Some((version, stat)) = edit {
                let mode = Mode::from(gix::objs::tree::EntryMode::from(version.kind));
                let flags = if left_out.contains(&path) {
                    Flags::SKIP_WORKTREE | Flags::EXTENDED
                } else {
                    Flags::empty()
                };
                index.dangerously_push_entry(stat, version.id, flags, mode, path.as_ref());
            }
        }
        index.sort_entries();
        self.workspace.check_cancelled()?;
        Ok(self
            .replace_index(index)
            .context("git's index could not be written, so it is as it was")?)
    }

    fn replace_index(&self, index: State) -> anyhow::Result<()> {
        let path = self.index_path();
        let name = path.file_name().unwrap_or_default().to_owned();
        let folder = self.git_folder()?;
        let mut file = BufWriter::new(cap_tempfile::TempFile::new(&folder)?);
        // The cache of untracked files is left for git to make again.
        let extensions = write::Extensions::Given {
            tree_cache: true,
            untracked_cache: false,
            end_of_index_entry: false,
        };
        gix::index::File::from_state(index, path)
            .write_to(&mut file, write::Options { extensions, skip_hash: false })?;
        let file = file.into_inner().map_err(|error| error.into_error())?;
        if let Ok(old) = folder.metadata(&name) {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(file.replace(name)?)
    }
}

/// Whether an entry is edited, or is in the way of a new one: a file where a folder is now, or the reverse.
fn is_replaced(path: &BStr, edits: &Edits) -> bool {
    let is_file_now = |folder: &[u8]| edits.get(folder.as_bstr()).is_some_and(Option::is_some);
    let as_folder = BString::from([&**path, b"/"].concat());
    let mut below =
        edits.range(as_folder.clone()..).take_while(|(new, _)| new.starts_with(&as_folder));
    edits.contains_key(path)
        || path.find_iter("/").any(|slash| is_file_now(&path[..slash]))
        || below.any(|(_, edit)| edit.is_some())
}

fn is_left_out(entry: &Entry) -> bool {
    entry.flags.contains(Flags::SKIP_WORKTREE)
}

/// A sparse index holds a folder that is not checked out as one entry.
fn is_in_sparse_folder(index: &State, path: &BStr) -> bool {
    index.is_sparse()
        && path.find_iter("/").any(|slash| index.entry_by_path(&path[..=slash]).is_some())
}

/// The index remembers the tree of each unchanged folder, which is no longer true of those above `path`.
fn forget_cached_trees(index: &mut State, path: &BStr) {
    let mut tree = index.tree_mut();
    let mut names = path.split_str("/");
    while let Some(cached) = tree {
        cached.num_entries = None;
        let name = names.next();
        tree = cached.children.iter_mut().find(|child| Some(&child.name[..]) == name);
    }
}
