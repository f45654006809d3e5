//! From an engine's candidates to text. It always comes from the file as it is now, through the
//! root's handle, whatever the engine has read.

use anyhow::{Result, ensure};

use super::sources::Source;
use super::{Candidate, Job};
use crate::text::after_lines;
use crate::wit::search::{Hit, Passage};
use crate::wit::workspace::Error;

/// In bytes. Only a very long line makes a chunk longer.
const LONGEST_CONTENT: usize = 4000;

/// Also says whether each file is still as it was indexed. Those that are not give no hit.
pub fn read(job: &Job, candidates: Vec<Candidate>, most: usize) -> (Vec<Hit>, bool) {
    let (mut hits, mut is_fresh) = (Vec::new(), true);
    let mut sources = std::collections::HashMap::new();
    for Candidate { path, lines, score, hash } in candidates {
        let source = sources
            .entry(path.clone())
            .or_insert_with(|| Source::read_known(&job.workspace, &path, hash));
        if hash.is_some_and(|hash| hash != source.hash) {
            is_fresh = false;
        } else if let Some(text) = source.text.as_ref().ok().and_then(|text| slice(text, lines)) {
            let cut = text.floor_char_boundary(LONGEST_CONTENT);
            let content = [&text[..cut], if cut < text.len() { " […]" } else { "" }].concat();
            hits.push(Hit { path, start_line: lines.0, end_line: lines.1, content, score });
        }
        if hits.len() == most {
            break;
        }
    }
    (hits, is_fresh)
}

/// The passage's path in the repository, its lines and its text.
pub fn read_seed(job: &Job, passage: &Passage) -> Result<(String, (u32, u32), String)> {
    let file = job.workspace.read_lines(&passage.path, None).map_err(Error::plain)?;
    let (path, count) = (file.location.relative, file.text.lines().count() as u32);
    let (first, last) = (passage.start_line.unwrap_or(1), passage.end_line.unwrap_or(u32::MAX));
    ensure!(
        first >= 1 && first <= last,
        "start_line must be at least 1, and no later than end_line"
    );
    let text = slice(&file.text, (first, last)).filter(|text| !text.trim().is_empty());
    let text = text.ok_or_else(|| {
        anyhow::anyhow!(
            "{path} has {count} lines, and no code from line {first} to {}",
            last.min(count).max(first)
        )
    })?;
    Ok((path, (first, last), text.into()))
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
