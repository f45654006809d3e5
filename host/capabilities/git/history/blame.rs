//! Which commit last changed each line of a file, following renames, on gix's blame.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use anyhow::Context;
use gix::blame::{BlameRanges, Options, Start};
use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::{Data, Find, FindHeader, Header, Kind};
use gix::{ObjectId, oid};

use super::CommitInfo;
use crate::base::skip::Reason;
use crate::base::text;
use crate::capabilities::git::objects::Version;
use crate::capabilities::git::{Error, Repository, Result};

pub struct Blame {
    /// The whole file.
    pub text: String,
    /// In the order of the lines.
    pub runs: Vec<BlameRun>,
    pub commits: Vec<CommitInfo>,
}

/// Lines that follow each other, and that one commit last changed.
pub struct BlameRun {
    /// Counted from 1, and inclusive.
    pub start_line: u32,
    pub end_line: u32,
    /// An index into [`Blame::commits`]. None if the lines are not committed.
    pub commit: Option<u32>,
}

/// The repository's objects, for a walk that can be cancelled and ends where a shallow clone does.
struct Objects<'a> {
    repository: &'a Repository,
    shallow_edge: Vec<ObjectId>,
}

impl Repository {
    /// With no revision, it is the file as it is on disk.
    pub fn blame(
        &self,
        path: &str,
        revision: Option<&str>,
        lines: RangeInclusive<u32>,
    ) -> Result<Blame> {
        let full_path = self.visible_path(path, false)?;
        let (start, path_in_commit, content) = match revision {
            Some(revision) => {
                let commit = self.commit_named(revision)?;
                let version = self.file_in(commit, full_path.as_ref())?;
                let version = version.ok_or_else(|| Error::NotAtRevision(path.into()))?;
                let content = self.content_to_show(full_path.as_ref(), path, &version)?;
                (Start::Commit(commit), full_path, content)
            }
            None => {
                let head = self.commit_named("HEAD")?;
                let content = self.tracked_content(full_path.as_ref(), path)?;
                let start =
                    Start::Contents { first_suspect: head, contents: content.clone().into() };
                (start, self.path_in_head(head, full_path)?, content)
            }
        };
        // Git counts lines by their bytes, which fails for UTF-16.
        if text::is_binary(&content) || text::Encoding::from_bom(&content).is_utf16() {
            return Err(Error::Skipped { path: path.into(), reason: Reason::Binary });
        }
        let mut blame =
            Blame { text: text::decode(&content).0.into(), runs: Vec::new(), commits: Vec::new() };
        if lines.is_empty() {
            return Ok(blame);
        }
        let mut indexes = HashMap::new();
        for entry in self.for_long_walk().blame_entries(start, path_in_commit.as_ref(), lines)? {
            let id = entry.commit_id;
            if !id.is_null() && !indexes.contains_key(&id) {
                indexes.insert(id, blame.commits.len() as u32);
                blame.commits.push(self.commit_info(id)?);
            }
            let commit = indexes.get(&id).copied();
            let end_line = entry.start_in_blamed_file + entry.len.get();
            match blame.runs.last_mut() {
                Some(last) if last.commit == commit => last.end_line = end_line,
                _ => blame.runs.push(BlameRun {
                    start_line: entry.start_in_blamed_file + 1,
                    end_line,
                    commit,
                }),
            }
        }
        Ok(blame)
    }

    fn blame_entries(
        &self,
        start: Start,
        path: &BStr,
        lines: RangeInclusive<u32>,
    ) -> Result<Vec<gix::blame::BlameEntry>> {
        let objects = Objects { repository: self, shallow_edge: self.shallow_edge()? };
        let options = Options {
            diff_algorithm: gix::diff::blob::Algorithm::Myers,
            ranges: BlameRanges::from_one_based_inclusive_range(lines)?,
            rewrites: Some(Default::default()),
            ..Options::default()
        };
        let cache =
            if objects.shallow_edge.is_empty() { self.git.commit_graph().ok() } else { None };
        let outcome =
            gix::blame::file(&objects, start, cache, &mut self.plain_platform(), path, options);
        Ok(outcome.context("the file's history cannot be read")?.entries)
    }

    fn file_in(&self, commit: ObjectId, path: &BStr) -> Result<Option<Version>> {
        Ok(self.find_in_tree(self.commit(commit)?.tree, path)?.filter(Version::is_file))
    }

    /// Where HEAD has the file, which is elsewhere if a rename is staged.
    fn path_in_head(&self, head: ObjectId, path: BString) -> Result<BString> {
        if self.file_in(head, path.as_ref())?.is_some() {
            return Ok(path);
        }
        let staged = self.staged(Some(head), &self.index()?)?;
        let rename = self.find_renames(&staged)?.into_iter().find(|it| staged[it.to].path == path);
        Ok(rename.map_or(path, |rename| staged[rename.from].path.clone()))
    }
}

impl Find for Objects<'_> {
    fn try_find<'a>(
        &self,
        id: &oid,
        buffer: &'a mut Vec<u8>,
    ) -> gix::error::Result<Option<Data<'a>>> {
        self.repository.workspace.check_cancelled().map_err(gix::Error::from_error)?;
        if !self.shallow_edge.iter().any(|edge| **edge == *id) {
            return self.repository.git.objects.try_find(id, buffer);
        }
        let commit =
            self.repository.object(id.into(), Kind::Commit).map_err(gix::Error::from_error)?;
        let lines = commit.lines_with_terminator().filter(|line| !line.starts_with(b"parent "));
        *buffer = lines.flatten().copied().collect();
        Ok(Some(Data::new(buffer, Kind::Commit, id.kind())))
    }
}

impl FindHeader for Objects<'_> {
    fn try_header(&self, id: &oid) -> gix::error::Result<Option<Header>> {
        self.repository.git.objects.try_header(id)
    }
}
