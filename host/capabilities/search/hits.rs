//! From an engine's candidates to text. It always comes from the file as it is now, through the
//! root's handle, whatever the engine has read.

use std::collections::HashMap;

use super::source::Source;
use super::{Candidate, Error, Result};
use crate::base::text::after_lines;
use crate::capabilities::workspace::Workspace;

/// Only a very long line makes a chunk longer.
const MAX_CONTENT_BYTES: usize = 4000;

pub struct Hit {
    /// Relative to the repository, with `/`.
    pub path: String,
    /// Counted from 1, and inclusive.
    pub start_line: u32,
    pub end_line: u32,
    pub content: String,
    pub score: f32,
}

/// Some lines of a file, or all of them.
pub struct Passage {
    pub path: String,
    pub start_line: Option<u32>,
    pub end_line: Option<u32>,
}

/// A passage that has been read.
pub struct Sample {
    /// Relative to the repository.
    pub path: String,
    pub lines: (u32, u32),
    pub text: String,
}

/// Also says whether each file is still as it was indexed. Those that are not give no hit.
pub fn read(workspace: &Workspace, candidates: Vec<Candidate>, limit: usize) -> (Vec<Hit>, bool) {
    let mut hits = Vec::new();
    let mut is_fresh = true;
    let mut sources = HashMap::new();
    for Candidate { path, lines, score, hash } in candidates {
        let source = sources
            .entry(path.clone())
            .or_insert_with(|| Source::read_known(workspace, &path, hash));
        if hash.is_some_and(|hash| hash != source.hash) {
            is_fresh = false;
        } else if let Some(text) = source.text.as_ref().ok().and_then(|text| slice(text, lines)) {
            let cut = text.floor_char_boundary(MAX_CONTENT_BYTES);
            let content = [&text[..cut], if cut < text.len() { " […]" } else { "" }].concat();
            hits.push(Hit { path, start_line: lines.0, end_line: lines.1, content, score });
        }
        if hits.len() == limit {
            break;
        }
    }
    (hits, is_fresh)
}

impl Passage {
    pub(super) fn read(&self, workspace: &Workspace) -> Result<Sample> {
        let file = workspace.read_lines(&self.path, None)?;
        let path = file.location.relative;
        let first = self.start_line.unwrap_or(1);
        let last = self.end_line.unwrap_or(u32::MAX);
        if first == 0 || first > last {
            return Err(Error::LineOrder);
        }
        match slice(&file.text, (first, last)) {
            Some(text) if !text.trim().is_empty() => {
                Ok(Sample { path, lines: (first, last), text: text.into() })
            }
            _ => {
                let lines = file.text.lines().count() as u32;
                Err(Error::EmptyPassage { path, lines, first, last: last.min(lines).max(first) })
            }
        }
    }
}

/// Those lines, as far as they exist, without the last line break.
fn slice(text: &str, (first, last): (u32, u32)) -> Option<&str> {
    let start = after_lines(text.as_bytes(), first.checked_sub(1)? as usize)
        .filter(|&start| start < text.len())?;
    let rest = &text[start..];
    let length =
        after_lines(rest.as_bytes(), last.checked_sub(first)? as usize + 1).unwrap_or(rest.len());
    let lines = &rest[..length];
    Some(lines.strip_suffix('\n').map_or(lines, |lines| lines.strip_suffix('\r').unwrap_or(lines)))
}
