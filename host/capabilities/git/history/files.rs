//! The files and folders of a commit.

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::EntryKind;

use crate::base::text;
use crate::capabilities::git::objects::Version;
use crate::capabilities::git::{Error, Repository, Result};
use crate::capabilities::workspace::Access;

impl Repository {
    pub fn read_text(&self, revision: &str, path: &str) -> Result<Option<String>> {
        let Some(version) = self.entry(revision, path, false)? else {
            return Ok(None);
        };
        if !version.is_file() {
            return Err(Error::NotAFile(path.into()));
        }
        let bytes = self.content_to_show(self.full_path(path).as_ref(), path, &version)?;
        if text::is_binary(&bytes) {
            return Err(Error::NotText(path.into()));
        }
        Ok(Some(text::decode(&bytes).0.into_owned()))
    }

    pub fn list_folder(&self, revision: &str, path: &str) -> Result<Vec<String>> {
        let Some(folder) = self.entry(revision, path, true)? else {
            return Ok(Vec::new());
        };
        if folder.kind != EntryKind::Tree {
            return Err(Error::NotAFolder(path.into()));
        }
        let is_shown = |(name, version): &(BString, Version)| {
            self.shows_as(
                self.full_path(&format!("{path}/{name}")).as_ref(),
                version.kind == EntryKind::Tree,
            )
        };
        let entries = self.tree_entries(folder.id)?.into_iter().filter(is_shown);
        let mut names: Vec<_> = entries.map(|(name, _)| name.to_string()).collect();
        names.sort_unstable();
        Ok(names)
    }

    fn entry(&self, revision: &str, path: &str, is_folder: bool) -> Result<Option<Version>> {
        let full_path = self.visible_path(path, is_folder)?;
        self.find_in_tree(self.commit(self.commit_named(revision)?)?.tree, full_path.as_ref())
    }

    /// As [`Self::full_path`], but refuses what the plugin may not see.
    pub(in crate::capabilities::git) fn visible_path(
        &self,
        path: &str,
        is_folder: bool,
    ) -> Result<BString> {
        let full_path = self.full_path(path);
        self.workspace
            .check_rights(&self.absolute(full_path.as_ref()), is_folder, Access::Read)
            .map_err(|denial| denial.at(path))?;
        if !self.shows_as(full_path.as_ref(), is_folder) || path.split('/').any(|name| name == "..")
        {
            return Err(Error::OutsideRoots(path.into()));
        }
        Ok(full_path)
    }

    pub(in crate::capabilities::git) fn find_in_tree(
        &self,
        tree: ObjectId,
        path: &BStr,
    ) -> Result<Option<Version>> {
        let mut version = Version::stored(EntryKind::Tree, tree);
        for name in path.split_str("/").filter(|name| !name.is_empty()) {
            let entries = if version.kind == EntryKind::Tree {
                self.tree_entries(version.id)?
            } else {
                Vec::new()
            };
            match entries.into_iter().find(|(entry, _)| entry == name) {
                Some((_, found)) => version = found,
                None => return Ok(None),
            }
        }
        Ok(Some(version))
    }

    /// From a path as it is shown to one below the top of the work tree.
    pub(in crate::capabilities::git) fn full_path(&self, path: &str) -> BString {
        let names: Vec<_> =
            path.split('/').filter(|name| !name.is_empty() && *name != ".").collect();
        [&self.base[..], names.join("/").as_bytes()].concat().into()
    }
}
