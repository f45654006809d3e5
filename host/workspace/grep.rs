//! Searches the files that a walk finds.

use std::sync::Mutex;

use regex::bytes::{Regex, RegexBuilder};

use super::{Error, Met, Result, Workspace};
use crate::text;
use crate::threads::Unpoisoned;
use crate::wit::workspace::{Encoding, Hit, Hits, Kind, Query, Skipped};

/// A longer line is shown only around its first match.
const LONGEST_LINE: usize = 400;

/// Compiling a pattern takes time that grows faster than its length.
const LONGEST_PATTERN: usize = 10_000;

impl Workspace {
    /// Counts the matches of every file, and then reads again only the files of the wanted page,
    /// so memory does not grow with the number of matches.
    pub fn grep(&self, query: &Query) -> Result<Hits> {
        if query.pattern.len() > LONGEST_PATTERN {
            return Err(Error::TooLarge(format!(
                "the pattern is over {LONGEST_PATTERN} bytes: search for a part of it"
            )));
        }
        let pattern =
            if query.is_regex { query.pattern.clone() } else { regex::escape(&query.pattern) };
        let regex = RegexBuilder::new(&pattern)
            .case_insensitive(query.ignore_case)
            .multi_line(true)
            .crlf(true)
            .build();
        let regex = regex
            .map_err(|error| Error::Failed(format!("the pattern is not a valid regex: {error}")))?;
        let entry = self.stat(&query.path)?;
        let in_folder = |path: &str| match &*entry.location.path {
            "." => path.to_owned(),
            folder => format!("{folder}/{path}"),
        };

        let (counts, mut skipped) = if entry.kind == Kind::Folder {
            let (counts, unread) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
            let search = |file: &Met| {
                let content = match file.is_link {
                    true => self.read_bytes(&in_folder(file.path)),
                    false => self.read_in(file.folder, file.name),
                };
                match content.map(|bytes| matching_lines(&regex, &searchable(bytes)).count()) {
                    Ok(0) => {}
                    Ok(count) => counts.locked().push((in_folder(file.path), count)),
                    Err(error) => unread
                        .locked()
                        .push(Skipped { path: file.path.into(), reason: error.into_message() }),
                }
            };
            let listing = self.visit(&query.path, &query.globs, &search)?;
            let mut skipped = unread.into_unlocked();
            skipped.extend(listing.skipped);
            skipped.iter_mut().for_each(|skipped| skipped.path = in_folder(&skipped.path));
            let mut counts = counts.into_unlocked();
            counts.sort_unstable();
            (counts, skipped)
        } else {
            let count =
                matching_lines(&regex, self.read_text(&query.path)?.text.as_bytes()).count();
            (vec![(entry.location.path.clone(), count)], Vec::new())
        };
        skipped.sort_unstable_by(|a, b| a.path.cmp(&b.path));

        let total = counts.iter().map(|(_, count)| *count as u64).sum();
        let (mut to_pass, mut room, mut hits) =
            (query.offset as usize, query.most_chars as usize, Vec::new());
        for (path, count) in counts {
            if to_pass >= count {
                to_pass -= count;
                continue;
            }
            let bytes = searchable(self.read_bytes(&path)?);
            let (mut number, mut counted) = (1, 0);
            for (start, line) in matching_lines(&regex, &bytes).skip(std::mem::take(&mut to_pass)) {
                number +=
                    bytes[counted..start].iter().filter(|&&byte| byte == b'\n').count() as u32;
                counted = start;
                let text = shown(&regex, line);
                let size =
                    path.len() + text.chars().count() + "::\n".len() + number.to_string().len();
                if size > room && !hits.is_empty() {
                    return Ok(Hits { hits, total, skipped });
                }
                room = room.saturating_sub(size);
                hits.push(Hit { path: path.clone(), line: number, text });
            }
        }
        Ok(Hits { hits, total, skipped })
    }
}

/// The text as UTF-8 or as it is stored. Empty for a binary file.
fn searchable(bytes: Vec<u8>) -> Vec<u8> {
    match text::marked_encoding(&bytes) {
        _ if text::is_binary(&bytes) => Vec::new(),
        Encoding::Utf8 => bytes,
        _ => text::decode(&bytes).0.into_owned().into_bytes(),
    }
}

/// Each line that matches, with its offset. The regex runs over the whole text, which is faster.
fn matching_lines<'a>(regex: &'a Regex, text: &'a [u8]) -> impl Iterator<Item = (usize, &'a [u8])> {
    let (mut next, mut one_by_one_until) = (0, 0);
    std::iter::from_fn(move || {
        while next < text.len() {
            let found =
                if next < one_by_one_until { None } else { Some(regex.find_at(text, next)?) };
            let at = found.map_or(next, |found| found.start());
            let start = text[..at].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
            let end = text[at..]
                .iter()
                .position(|&byte| byte == b'\n')
                .map_or(text.len(), |length| at + length);
            next = end + 1;
            let line = text[start..end].strip_suffix(b"\r").unwrap_or(&text[start..end]);
            // A match that runs over line breaks does not count. Its lines are tried singly, since
            // each search from among them would run as far again.
            one_by_one_until = found.map_or(one_by_one_until, |found| found.end());
            let is_within = found.is_some_and(|found| found.end() <= start + line.len());
            if start < text.len() && (is_within || regex.is_match(line)) {
                return Some((start, line));
            }
        }
        None
    })
}

fn shown(regex: &Regex, line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    if line.len() <= LONGEST_LINE {
        return line.into();
    }
    let at = regex.find(line.as_bytes()).map_or(0, |found| found.start());
    let start = line.floor_char_boundary(at.saturating_sub(LONGEST_LINE / 4));
    let end = line.floor_char_boundary(start + LONGEST_LINE);
    let mark = |is_cut| if is_cut { "[…]" } else { "" };
    [mark(start > 0), &line[start..end], mark(end < line.len())].concat()
}
