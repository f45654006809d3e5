//! From changed paths to patches in git's format.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use gix::bstr::{BStr, BString, ByteSlice};
use rayon::prelude::*;

use super::compare::Change;
use super::{Content, DiffOptions, FileChange, Status};
use crate::base::diff::ChangedPart;
use crate::base::skip::Reason;
use crate::base::text::Encoding;
use crate::base::threads::{Unpoisoned, in_parallel};
use crate::base::{file_kind, text};
use crate::capabilities::git::objects::Version;
use crate::capabilities::git::{Repository, Result};

/// A plugin holds a diff several times over, so one may take this share of its memory.
const SHARE_OF_MEMORY: usize = 8;

/// For fewer files, starting threads takes longer than it saves.
const MIN_FILES_FOR_THREADS: usize = 8;

/// One file of the patch.
#[derive(Clone, Copy)]
struct Pair<'a> {
    old: Option<&'a Version>,
    new: Option<&'a Version>,
    path: &'a BStr,
    /// The old path, and how similar the content is.
    renamed: Option<(&'a BStr, u8)>,
    skipped: Option<&'a Reason>,
}

impl Repository {
    pub(super) fn patches(
        &self,
        mut changes: Vec<Change>,
        options: &DiffOptions,
    ) -> Result<Vec<FileChange>> {
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        let mut pairs: Vec<_> = changes.iter().map(|change| Some(self.pair(change))).collect();
        for rename in self.find_renames(&changes)? {
            if let (Some(from), Some(to)) = (pairs[rename.from].take(), &mut pairs[rename.to]) {
                (to.old, to.renamed) = (from.old, Some((from.path, rename.similarity)));
            }
        }

        let pairs: Vec<_> = pairs.into_iter().flatten().flat_map(Pair::split_type_change).collect();
        let room = AtomicUsize::new(self.room_for_diff());
        if pairs.len() < MIN_FILES_FOR_THREADS {
            return pairs.into_iter().map(|pair| self.patch(pair, options, &room)).collect();
        }
        // A handle to gix's objects serves one thread.
        let handle = Mutex::new(self.clone());
        let own_handle = || handle.locked().clone();
        let pairs = pairs.into_par_iter().with_min_len(MIN_FILES_FOR_THREADS / 2);
        in_parallel(|| {
            pairs
                .map_init(own_handle, |repository, pair| repository.patch(pair, options, &room))
                .collect()
        })?
    }

    fn patch(&self, pair: Pair, options: &DiffOptions, room: &AtomicUsize) -> Result<FileChange> {
        self.workspace.check_cancelled()?;
        let take =
            |size| room.fetch_update(Relaxed, Relaxed, |room| room.checked_sub(size)).is_ok();
        let content = match self.compare_content(&pair, options.headings)? {
            Content::Hunks(hunks) if !take(hunks.len()) => Content::Skipped(Reason::ChangeTooLarge),
            content => content,
        };
        Ok(pair.into_file(content, &options.path_prefix))
    }

    pub(in crate::capabilities::git) fn room_for_diff(&self) -> usize {
        self.workspace.limits().memory_mib.as_bytes() / SHARE_OF_MEMORY
    }

    fn pair<'a>(&self, change: &'a Change) -> Pair<'a> {
        Pair {
            old: change.old.as_ref(),
            new: change.new.as_ref(),
            path: change.path[self.base.len()..].as_bstr(),
            renamed: None,
            skipped: change.skipped.as_ref(),
        }
    }

    fn compare_content(&self, pair: &Pair, headings: bool) -> Result<Content> {
        if let Some(reason) = pair.skipped {
            return Ok(Content::Skipped(reason.clone()));
        }
        if pair.keeps_content() {
            return Ok(Content::Hunks(String::new()));
        }
        let load = |version: Option<_>| {
            version.map_or(Ok(Ok(Cow::default())), |version| self.content(version))
        };
        let (old, new) = match (load(pair.old)?, load(pair.new)?) {
            (Ok(old), Ok(new)) => (old, new),
            (Err(reason), _) | (_, Err(reason)) => return Ok(Content::Skipped(reason)),
        };
        let path = BString::from([&self.base[..], pair.path].concat());
        if !self.diffs_secrets
            && [&old, &new].iter().any(|side| self.holds_secrets(path.as_ref(), side))
        {
            return Ok(Content::Skipped(Reason::SecretsFile));
        }
        let is_source =
            file_kind::is_source(pair.path.to_path_lossy().file_name().unwrap_or_default());
        if text::is_binary(&new) {
            // A few odd bytes in a comment must not take source code out of a review.
            if is_source {
                return Ok(Content::Skipped(Reason::BinaryWithSourceName));
            }
            return Ok(Content::Binary);
        }
        if text::is_binary(&old) {
            // Nor must text escape it by taking the place of a binary file.
            return Ok(if new.is_empty() {
                Content::Binary
            } else {
                hunks(b"", &as_text(new), false)
            });
        }
        Ok(hunks(&as_text(old), &as_text(new), headings && is_source))
    }
}

fn hunks(old: &[u8], new: &[u8], headings: bool) -> Content {
    let part = ChangedPart::of(old, new);
    let hunks = if headings { part.hunks_with_headings() } else { part.hunks() };
    Content::Hunks(
        String::from_utf8(hunks).unwrap_or_else(|error| error.as_bytes().to_str_lossy().into()),
    )
}

/// Git calls UTF-16 binary. Here it is text, so that it can be reviewed.
fn as_text(bytes: Cow<[u8]>) -> Cow<[u8]> {
    if Encoding::from_bom(&bytes).is_utf16() {
        return text::decode(&bytes).0.into_owned().into_bytes().into();
    }
    bytes
}

impl Pair<'_> {
    /// Git shows a file that became a link, or the like, as one deleted and one added.
    fn split_type_change(self) -> Vec<Self> {
        match (self.old, self.new) {
            (Some(old), Some(new)) if old.kind != new.kind && !(old.is_file() && new.is_file()) => {
                vec![Self { new: None, ..self }, Self { old: None, ..self }]
            }
            _ => vec![self],
        }
    }

    fn keeps_content(&self) -> bool {
        self.old.map(|old| old.id) == self.new.map(|new| new.id)
    }

    fn into_file(self, content: Content, prefix: &str) -> FileChange {
        FileChange {
            path: self.path.to_string(),
            old_path: self.renamed.map(|(path, _)| path.to_string()),
            status: match (self.old, self.new) {
                _ if self.renamed.is_some() => Status::Renamed,
                (None, _) => Status::Added,
                (_, None) => Status::Deleted,
                _ => Status::Modified,
            },
            header: self.header(&content, prefix).expect("a String takes any write"),
            content,
        }
    }

    fn header(&self, content: &Content, prefix: &str) -> Result<String, std::fmt::Error> {
        let old_path = self.renamed.map_or(self.path, |(path, _)| path);
        let a = quoted(&format!("a/{prefix}"), old_path);
        let b = quoted(&format!("b/{prefix}"), self.path);
        let mut header = format!("diff --git {a} {b}\n");
        let mode = |version: Option<&Version>| version.map(|version| version.kind.as_octal_str());
        let mut same_mode = String::new();
        match (mode(self.old), mode(self.new)) {
            (None, Some(new)) => writeln!(header, "new file mode {new}")?,
            (Some(old), None) => writeln!(header, "deleted file mode {old}")?,
            (Some(old), Some(new)) if old != new => {
                writeln!(header, "old mode {old}\nnew mode {new}")?
            }
            (old, _) => same_mode = format!(" {}", old.unwrap_or_default()),
        }
        if let Some((_, similarity)) = self.renamed {
            let from = quoted(prefix, old_path);
            let to = quoted(prefix, self.path);
            writeln!(header, "similarity index {similarity}%\nrename from {from}\nrename to {to}")?;
        }
        if !self.keeps_content() {
            let id = |version: Option<&Version>| {
                version
                    .map_or("0000000".into(), |version| version.id.to_hex_with_len(7).to_string())
            };
            writeln!(header, "index {}..{}{same_mode}", id(self.old), id(self.new))?;
        }

        let a = self.old.map_or("/dev/null", |_| &a);
        let b = self.new.map_or("/dev/null", |_| &b);
        // The tab tells `patch` where a name with spaces ends.
        let end = |name: &str| if name.contains(' ') { "\t" } else { "" };
        match content {
            Content::Hunks(hunks) if !hunks.is_empty() => {
                writeln!(header, "--- {a}{}\n+++ {b}{}", end(a), end(b))?
            }
            Content::Binary => writeln!(header, "Binary files {a} and {b} differ")?,
            _ => {}
        }
        Ok(header)
    }
}

/// As git quotes a path with `core.quotePath` off: other scripts stay readable.
fn quoted(prefix: &str, path: &BStr) -> String {
    let path = [prefix.as_bytes(), path].concat();
    match path.to_str() {
        Ok(plain) if !plain.contains(|c: char| c.is_control() || c == '"' || c == '\\') => {
            plain.into()
        }
        _ => gix::quote::ansi_c::quote(path.as_bstr()).to_string(),
    }
}
