//! Pairs deleted files with added ones that have the same or mostly the same content.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;

use super::Repository;
use super::compare::{Change, Version};

/// Git's threshold, in percent.
const LEAST_SIMILARITY: usize = 50;

/// Beyond this many pairs or deleted lines only exact renames are found. The rest show as
/// deleted and added.
const MOST_PAIRS: usize = 100_000;
const MOST_LINES: usize = 1_000_000;

/// The indexes of two changes that are one rename.
pub struct Rename {
    pub from: usize,
    pub to: usize,
    pub similarity: usize,
}

/// The sorted hashes of a text's lines, each with its length.
struct Fingerprint {
    lines: Vec<(u64, usize)>,
    size: usize,
}

impl Repository {
    pub(super) fn find_renames(&self, changes: &[Change]) -> Result<Vec<Rename>> {
        let empty = gix::ObjectId::empty_blob(self.git.object_hash());
        let (mut deleted, mut added) = (Vec::new(), Vec::new());
        for (index, change) in
            changes.iter().enumerate().filter(|(_, change)| change.skipped.is_none())
        {
            match (&change.old, &change.new) {
                (Some(old), None) if old.is_file() && old.id != empty => deleted.push((index, old)),
                (None, Some(new)) if new.is_file() && new.id != empty => added.push((index, new)),
                _ => {}
            }
        }

        let mut by_id: HashMap<_, Vec<usize>> = HashMap::new();
        deleted.iter().rev().for_each(|(index, old)| by_id.entry(old.id).or_default().push(*index));
        let exact = |(to, new): &(usize, &Version)| {
            Some(Rename { from: by_id.get_mut(&new.id)?.pop()?, to: *to, similarity: 100 })
        };
        let mut renames: Vec<_> = added.iter().filter_map(exact).collect();
        let mut is_paired = vec![false; changes.len()];
        renames
            .iter()
            .for_each(|rename| (is_paired[rename.from], is_paired[rename.to]) = (true, true));
        deleted.retain(|(index, _)| !is_paired[*index]);
        added.retain(|(index, _)| !is_paired[*index]);
        if !(1..=MOST_PAIRS).contains(&deleted.len().saturating_mul(added.len())) {
            return Ok(renames);
        }

        let fingerprint = |version| -> Result<_> {
            Ok(Fingerprint::of(&self.content(version)?.unwrap_or_default()))
        };
        let (mut sources, mut lines) = (Vec::<Fingerprint>::new(), 0);
        for (_, old) in &deleted {
            sources.push(fingerprint(old)?);
            lines += sources[sources.len() - 1].lines.len();
            if lines > MOST_LINES {
                return Ok(renames);
            }
        }
        let mut candidates = Vec::new();
        for (to, new) in added {
            self.workspace.check_still_wanted()?;
            let target = fingerprint(new)?;
            let scored = deleted.iter().zip(&sources).map(|(&(from, _), source)| Rename {
                from,
                to,
                similarity: source.similarity(&target),
            });
            candidates.extend(scored.filter(|rename| rename.similarity >= LEAST_SIMILARITY));
        }
        candidates.sort_by_key(|rename| std::cmp::Reverse(rename.similarity));
        for rename in candidates {
            if !is_paired[rename.from] && !is_paired[rename.to] {
                (is_paired[rename.from], is_paired[rename.to]) = (true, true);
                renames.push(rename);
            }
        }
        Ok(renames)
    }
}

impl Fingerprint {
    fn of(content: &[u8]) -> Self {
        let describe = |line: &[u8]| {
            let mut hasher = DefaultHasher::new();
            line.hash(&mut hasher);
            (hasher.finish(), line.len())
        };
        let mut lines: Vec<_> =
            content.split_inclusive(|&byte| byte == b'\n').map(describe).collect();
        lines.sort_unstable();
        Self { lines, size: content.len() }
    }

    /// The share of the larger text that the other has too. Never 100, which means identical.
    fn similarity(&self, other: &Self) -> usize {
        let larger = self.size.max(other.size).max(1);
        if self.size.min(other.size) * 100 < larger * LEAST_SIMILARITY {
            return 0;
        }
        let mut theirs = other.lines.iter().peekable();
        let is_shared = |line: &&(u64, usize)| {
            while theirs.next_if(|their| their < line).is_some() {}
            theirs.next_if_eq(line).is_some()
        };
        let shared: usize = self.lines.iter().filter(is_shared).map(|(_, length)| length).sum();
        (shared * 100 / larger).min(99)
    }
}
