//! `git_blame`.

use std::collections::HashSet;
use std::num::NonZeroU32;

use changes::place::Place;
use changes::secrets::mask_file;
use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::page::{self, Room};
use toolpen_sdk::{Result, bail};

use crate::given;
use crate::log::{SHALLOW, short, summary};

const MAX_LINE_CHARS: usize = 400;

/// Show which commit last changed each line of a file. Give a range: a whole file is long.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitBlame {
    file_path: String,
    start_line: Option<NonZeroU32>,
    end_line: Option<NonZeroU32>,
    /// Default: the file as it is on disk.
    revision: Option<String>,
}

pub fn git_blame(arguments: GitBlame) -> Result<String> {
    let start = arguments.start_line.map_or(1, NonZeroU32::get);
    let end = arguments.end_line.map_or(u32::MAX, NonZeroU32::get);
    if end < start {
        bail!("end_line {end} is before start_line {start}");
    }
    let place = Place::open(None, Some(&arguments.file_path))?;
    let path = place.in_repository(&arguments.file_path)?;
    let mut room = Room::page();
    let last_on_page = end.min(start.saturating_add(room.lines as u32));
    let blamed = place.repository.blame(&path, given(&arguments.revision), start, last_on_page)?;
    let masked = mask_file(&path, &blamed.text);
    let text: Vec<_> = masked.lines().collect();
    if text.is_empty() {
        return Ok(format!("{} is empty.", one_line(&arguments.file_path)));
    }
    if start as usize > text.len() {
        bail!(
            "start_line is {start}, but {} has {} lines",
            one_line(&arguments.file_path),
            text.len()
        );
    }

    let mut lines = Vec::new();
    let mut described = HashSet::new();
    let mut next = start;
    'runs: for run in &blamed.runs {
        // A commit is described once, and after that only named.
        let mut heading = Some(match run.commit.map(|index| &blamed.commits[index as usize]) {
            Some(commit) if described.insert(&commit.id) => summary(commit),
            Some(commit) => short(&commit.id).into(),
            None => "Not committed".into(),
        });
        for number in run.start_line..=run.end_line {
            let line = numbered(number, text.get(number as usize - 1).unwrap_or(&""));
            let line = heading.take().map_or(line.clone(), |heading| format!("{heading}\n{line}"));
            if !room.take(&line) {
                break 'runs;
            }
            lines.push(line);
            next = number + 1;
        }
    }
    let end = end.min(text.len() as u32);
    if next <= end {
        lines.push(format!("\nLines {next}-{end} were left out. Continue with start_line={next}."));
    }
    if place.repository.is_shallow()? {
        lines.push(format!("\n{SHALLOW}"));
    }
    Ok(lines.join("\n"))
}

fn numbered(number: u32, line: &str) -> String {
    let start = page::first_chars(line, MAX_LINE_CHARS);
    format!("  {number}:{start}{}", if start.len() < line.len() { "[…]" } else { "" })
}
