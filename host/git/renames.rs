//! Pairs deleted files with added ones that have the same or mostly the same content.

use std::collections::HashMap;
use std::hash::Hash;

use anyhow::Result;
use gix::bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use super::Repository;
use super::compare::{Change, Version};

/// Git's thresholds, in percent. Files that keep their name are paired first, and must be closer.
const LEAST_SIMILARITY: usize = 50;
const LEAST_FOR_A_NAMESAKE: usize = 75;

/// Beyond this many pairs or deleted spans, the rest show as deleted and added.
const MOST_PAIRS: usize = 1_000_000;
const MOST_SPANS: usize = 1_000_000;

/// Texts are compared by lines, and long lines by pieces of this length, as in git.
const LONGEST_SPAN: usize = 64;

/// The indexes of two changes that are one rename.
pub struct Rename {
    pub from: usize,
    pub to: usize,
    pub similarity: usize,
}

/// A deleted or an added file.
#[derive(Clone, Copy)]
struct Side<'a> {
    index: usize,
    name: &'a [u8],
    version: &'a Version,
}

struct Pairing<'a> {
    repository: &'a Repository,
    /// Those that have no partner yet.
    deleted: Vec<Side<'a>>,
    added: Vec<Side<'a>>,
    is_paired: Vec<bool>,
    renames: Vec<Rename>,
}

/// The sorted hashes of a text's spans, each with its length.
struct Fingerprint {
    spans: Vec<(u64, usize)>,
    size: usize,
}

impl Repository {
    pub(super) fn find_renames(&self, changes: &[Change]) -> Result<Vec<Rename>> {
        let empty = gix::ObjectId::empty_blob(self.git.object_hash());
        let (mut deleted, mut added) = (Vec::new(), Vec::new());
        for (index, change) in changes.iter().enumerate() {
            let (list, version) = match (&change.old, &change.new) {
                (Some(old), None) => (&mut deleted, old),
                (None, Some(new)) => (&mut added, new),
                _ => continue,
            };
            // The diff of a rename would show the old file's lines under the new name.
            let is_withheld =
                change.skipped.is_some() || self.is_secrets_file(change.path.as_ref());
            if !is_withheld && version.is_file() && version.id != empty {
                let name = change.path.rsplit_str("/").next().unwrap_or_default();
                list.push(Side { index, name, version });
            }
        }
        let is_paired = vec![false; changes.len()];
        let mut pairing =
            Pairing { repository: self, deleted, added, is_paired, renames: Vec::new() };
        pairing.identical(|side| (side.version.id, side.name));
        pairing.identical(|side| side.version.id);
        pairing.namesakes()?;
        pairing.similar()?;
        Ok(pairing.renames)
    }
}

impl<'a> Pairing<'a> {
    fn identical<K: Hash + Eq>(&mut self, key: fn(&Side<'a>) -> K) {
        let mut sources = grouped(&self.deleted, key);
        let partner = |new: &Side<'a>| {
            let from = sources.get_mut(&key(new))?.pop()?.index;
            Some(Rename { from, to: new.index, similarity: 100 })
        };
        self.accept(self.added.iter().filter_map(partner).collect());
    }

    /// This finds a moved folder's files without comparing each with all.
    fn namesakes(&mut self) -> Result<()> {
        let [sources, targets] =
            [&self.deleted, &self.added].map(|all| grouped(all, |side| side.name));
        let mut renames = Vec::new();
        for (name, targets) in targets {
            if let (Some([old]), [new]) = (sources.get(name).map(Vec::as_slice), &targets[..]) {
                let similarity = self.fingerprint(old)?.similarity(&self.fingerprint(new)?);
                renames.push(Rename { from: old.index, to: new.index, similarity });
            }
        }
        renames.retain(|rename| rename.similarity >= LEAST_FOR_A_NAMESAKE);
        self.accept(renames);
        Ok(())
    }

    fn similar(&mut self) -> Result<()> {
        if !(1..=MOST_PAIRS).contains(&self.deleted.len().saturating_mul(self.added.len())) {
            return Ok(());
        }
        let (mut sources, mut spans) = (Vec::new(), 0);
        for old in &self.deleted {
            let source = self.fingerprint(old)?;
            spans += source.spans.len();
            if spans > MOST_SPANS {
                return Ok(());
            }
            sources.push((old.index, source));
        }
        let mut renames = Vec::new();
        for new in &self.added {
            let target = self.fingerprint(new)?;
            let scored = sources.iter().map(|(from, source)| Rename {
                from: *from,
                to: new.index,
                similarity: source.similarity(&target),
            });
            renames.extend(scored.filter(|rename| rename.similarity >= LEAST_SIMILARITY));
        }
        renames.sort_by_key(|rename| std::cmp::Reverse(rename.similarity));
        self.accept(renames);
        Ok(())
    }

    /// Takes each, in order, whose files are both still free.
    fn accept(&mut self, renames: Vec<Rename>) {
        for rename in renames {
            if !self.is_paired[rename.from] && !self.is_paired[rename.to] {
                (self.is_paired[rename.from], self.is_paired[rename.to]) = (true, true);
                self.renames.push(rename);
            }
        }
        self.deleted.retain(|side| !self.is_paired[side.index]);
        self.added.retain(|side| !self.is_paired[side.index]);
    }

    fn fingerprint(&self, side: &Side) -> Result<Fingerprint> {
        self.repository.workspace.check_still_wanted()?;
        Ok(Fingerprint::of(&self.repository.content(side.version)?.unwrap_or_default()))
    }
}

/// Each group has its first member last.
fn grouped<'a, K: Hash + Eq>(
    sides: &[Side<'a>],
    key: fn(&Side<'a>) -> K,
) -> HashMap<K, Vec<Side<'a>>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    sides.iter().rev().for_each(|side| groups.entry(key(side)).or_default().push(*side));
    groups
}

impl Fingerprint {
    fn of(content: &[u8]) -> Self {
        let with_lf = content.replace("\r\n", "\n");
        let spans = with_lf.lines_with_terminator().flat_map(|line| line.chunks(LONGEST_SPAN));
        let mut spans: Vec<_> = spans.map(|span| (xxh3_64(span), span.len())).collect();
        spans.sort_unstable();
        Self { spans, size: content.len() }
    }

    /// The share of the larger text that the other has too. Never 100, which means identical.
    fn similarity(&self, other: &Self) -> usize {
        let larger = self.size.max(other.size).max(1);
        if self.size.min(other.size) * 100 < larger * LEAST_SIMILARITY {
            return 0;
        }
        let mut theirs = other.spans.iter().peekable();
        let is_shared = |span: &&(u64, usize)| {
            while theirs.next_if(|their| their < span).is_some() {}
            theirs.next_if_eq(span).is_some()
        };
        let shared: usize = self.spans.iter().filter(is_shared).map(|(_, length)| length).sum();
        (shared * 100 / larger).min(99)
    }
}
