//! Reads the matching lines of one page, once all matches have been counted.

use std::io;

use grep_matcher::Matcher;
use rayon::prelude::*;

use super::{Counts, Hit, Search};
use crate::base::skip::Reason;
use crate::base::threads::in_parallel;

/// A longer line is shown only around its first match.
const MAX_LINE_BYTES: usize = 400;

/// What a hit is taken to need of a page, before it has been read.
const USUAL_HIT_CHARS: u64 = 150;

/// What a second reading of one file gives.
struct Reading {
    hits: Vec<Hit>,
    /// How many lines match now. None if the reading stopped at the end of the page.
    count: Option<u64>,
    failure: Option<Reason>,
}

impl Search<'_> {
    /// The hits from the query's offset on. A file that can no longer be read is dropped from `counts`.
    pub(super) fn page(&self, counts: &mut Counts) -> io::Result<Vec<Hit>> {
        let mut to_pass = u64::from(self.query.offset);
        let mut files = &mut counts.files[..];
        while let Some((_, count)) = files.first().filter(|(_, count)| *count <= to_pass) {
            to_pass -= count;
            files = &mut files[1..];
        }
        let mut room = self.query.max_chars as usize;
        let mut hits = Vec::new();
        while !files.is_empty() {
            let (batch, rest) = files.split_at_mut(likely_to_fit(files, room));
            let read = |(index, (path, count)): (usize, &(String, u64))| {
                self.read_again(path, *count, if index == 0 { to_pass } else { 0 }, room)
            };
            let readings: Vec<_> =
                in_parallel(|| batch.par_iter().enumerate().map(read).collect())?;
            for ((path, count), reading) in batch.iter_mut().zip(readings) {
                counts.skipped.extend(reading.failure.map(|reason| reason.at(&*path)));
                for hit in reading.hits {
                    if size_of_hit(&hit) > room && !hits.is_empty() {
                        return Ok(hits);
                    }
                    room = room.saturating_sub(size_of_hit(&hit));
                    hits.push(hit);
                }
                // The file may have changed since it was counted.
                let Some(now) = reading.count else { return Ok(hits) };
                *count = now;
            }
            (files, to_pass) = (rest, 0);
        }
        Ok(hits)
    }

    /// Reads until the last counted match, or the first that does not fit.
    fn read_again(&self, path: &str, count: u64, to_pass: u64, room: usize) -> Reading {
        let (mut hits, mut seen, mut size) = (Vec::new(), 0, 0);
        let take = |number: u64, line: &[u8]| {
            seen += 1;
            if seen > to_pass {
                let (line, text) = (number.try_into().unwrap_or(u32::MAX), self.shown(line));
                size += size_of_hit(hits.push_mut(Hit { path: path.into(), line, text }));
            }
            size <= room && seen < count
        };
        let outcome = self
            .open(path)
            .and_then(|(file, place)| self.for_each_match(file, &place.real, None, take));
        Reading { hits, count: (size <= room).then_some(seen), failure: outcome.err() }
    }

    /// The line without its ending. A long one is cut around its first match.
    fn shown(&self, line: &[u8]) -> String {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(line));
        if line.len() <= MAX_LINE_BYTES {
            return line.into();
        }
        let at = self.matcher.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
        let start = line.floor_char_boundary(at.saturating_sub(MAX_LINE_BYTES / 4));
        let end = line.floor_char_boundary(start + MAX_LINE_BYTES);
        let mark = |is_cut| if is_cut { "[…]" } else { "" };
        [mark(start > 0), &line[start..end], mark(end < line.len())].concat()
    }
}

/// How many of the files to read at once. It is at least one.
fn likely_to_fit(files: &[(String, u64)], room: usize) -> usize {
    let mut chars = 0;
    let fits = |(_, count): &&(String, u64)| {
        chars += count * USUAL_HIT_CHARS;
        chars <= room as u64
    };
    files.iter().take_while(fits).count().max(1)
}

/// As `path:line:text` and a line break.
fn size_of_hit(hit: &Hit) -> usize {
    hit.path.len() + hit.text.chars().count() + "::\n".len() + hit.line.to_string().len()
}
