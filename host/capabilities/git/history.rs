//! Commits, the files in them, and remotes.

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::EntryKind;
use gix::objs::{Commit, CommitRef, Kind};

use super::objects::Version;
use super::{Error, Repository, Result, Unreadable};
use crate::base::text;
use crate::capabilities::workspace::Access;

const MAX_REVISION_BYTES: usize = 1000;
pub const MAX_LOG_COMMITS: u32 = 1000;

pub struct CommitInfo {
    pub id: String,
    pub message: String,
    pub author: String,
    pub unix_seconds: i64,
}

pub struct Remote {
    pub name: String,
    /// Without credentials.
    pub url: String,
}

impl Repository {
    pub fn branch(&self) -> Option<String> {
        Some(self.git.head_name().ok()??.shorten().to_string())
    }

    pub fn head(&self) -> Result<Option<ObjectId>> {
        let head = self.git.head().and_then(|mut head| head.try_peel_to_id());
        Ok(head.map_err(|_| Unreadable::Head)?.map(|id| id.detach()))
    }

    pub(super) fn commit_named(&self, revision: &str) -> Result<ObjectId> {
        let revision = revision.trim();
        let unknown = || Error::UnknownRevision(text::excerpt(revision).into());
        // A `:` would search messages or look into trees, which may lie outside the roots.
        if revision.len() > MAX_REVISION_BYTES || revision.contains(':') || revision.contains("^{/")
        {
            return Err(unknown());
        }
        let mut git = self.git.clone();
        if revision.contains("@{") {
            git.config_snapshot_mut()
                .append_config(self.upstream_settings(), gix::config::Source::Api)?;
        }
        let id = git.rev_parse_single(&*format!("{revision}^{{commit}}")).map_err(|_| unknown())?;
        Ok(id.detach())
    }

    /// What `@{upstream}` needs of the repository's settings, which gix is otherwise not shown.
    fn upstream_settings(&self) -> Vec<String> {
        let mut settings = Vec::new();
        for (name, key) in
            [("branch", "remote"), ("branch", "merge"), ("remote", "fetch"), ("remote", "url")]
        {
            for section in self.settings.all.sections_by_name(name).into_iter().flatten() {
                let which =
                    section.header().subsection_name().filter(|which| !which.contains(&b'='));
                let values = section.values(key).into_iter();
                settings.extend(
                    values.filter_map(|value| Some(format!("{name}.{}.{key}={value}", which?))),
                );
            }
        }
        settings
    }

    pub(super) fn commit(&self, id: ObjectId) -> Result<Commit> {
        Ok(CommitRef::from_bytes(&self.object(id, Kind::Commit)?, id.kind())?.into_owned()?)
    }

    /// As for git, a commit at the edge of a shallow clone has no parent.
    pub(super) fn parent_of(&self, id: ObjectId) -> Result<Option<ObjectId>> {
        let is_edge = self.git.shallow_commits()?.is_some_and(|edge| edge.contains(&id));
        let commit = self.commit(id)?;
        Ok(if is_edge { None } else { commit.parents.first().copied() })
    }

    pub fn log(&self, revision: &str, count: u32) -> Result<Vec<CommitInfo>> {
        if count > MAX_LOG_COMMITS {
            return Err(Error::LogTooLong);
        }
        let mut next = Some(self.commit_named(revision)?);
        let mut log = Vec::new();
        while let Some(id) = next
            && log.len() < count as usize
        {
            let Commit { message, author, .. } = self.commit(id)?;
            log.push(CommitInfo {
                id: id.to_string(),
                message: message.to_string(),
                author: author.name.to_string(),
                unix_seconds: author.time.seconds,
            });
            next = self.parent_of(id)?;
        }
        Ok(log)
    }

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
        let full_path = self.full_path(path);
        self.workspace
            .check_rights(&self.absolute(full_path.as_ref()), is_folder, Access::Read)
            .map_err(|denial| denial.at(path))?;
        if !self.shows_as(full_path.as_ref(), is_folder) {
            return Err(Error::OutsideRoots(path.into()));
        }
        self.find_in_tree(self.commit(self.commit_named(revision)?)?.tree, full_path.as_ref())
    }

    pub(super) fn find_in_tree(&self, tree: ObjectId, path: &BStr) -> Result<Option<Version>> {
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
    pub(super) fn full_path(&self, path: &str) -> BString {
        let names: Vec<_> =
            path.split('/').filter(|name| !name.is_empty() && *name != ".").collect();
        [&self.base[..], names.join("/").as_bytes()].concat().into()
    }

    pub fn remotes(&self) -> Vec<Remote> {
        let mut remotes = Vec::new();
        for section in self.settings.all.sections_by_name("remote").into_iter().flatten() {
            let name = section.header().subsection_name().unwrap_or_default().to_string();
            let urls = ["url", "pushurl"].into_iter().flat_map(|key| section.values(key));
            remotes.extend(
                urls.map(|url| Remote {
                    name: name.clone(),
                    url: without_credentials(url.as_ref()),
                }),
            );
        }
        remotes
    }
}

/// A token may stand in for the user or sit in the query, so both go. The `git@` of SSH stays.
fn without_credentials(url: &BStr) -> String {
    let url = url.to_string();
    let Some((scheme, rest)) = url.split_once("://") else {
        return url;
    };
    let (user, place) = rest.rsplit_once('@').unwrap_or(("", rest));
    let user = if scheme == "ssh" && !user.is_empty() && !user.contains(':') {
        format!("{user}@")
    } else {
        String::new()
    };
    format!("{scheme}://{user}{}", place.split(['?', '#']).next().unwrap_or_default())
}
