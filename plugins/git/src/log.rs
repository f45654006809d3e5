//! `git_log`.

use std::num::NonZeroU32;

use changes::place::Place;
use changes::secrets::mask_text;
use chrono::DateTime;
use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::git::LogEntry;
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::page::{self, Room};
use toolpen_sdk::{Result, bail};

use crate::given;

const DEFAULT_COUNT: u32 = 20;

/// The host lists 1,000 at a time, and one more than is shown tells whether the log goes on.
const MAX_COUNT: u32 = 999;

const MAX_SUBJECT_CHARS: usize = 200;
const MAX_AUTHOR_CHARS: usize = 60;

pub const SHALLOW: &str =
    "This clone is shallow: its oldest commits stand for all that came before.";

/// List commits, newest first: id, date, author, subject. git_diff with commit_sha shows one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitLog {
    /// A branch, tag, hash or range such as main..HEAD. Default: HEAD.
    revision: Option<String>,
    /// Only commits that changed this file or folder.
    path: Option<String>,
    /// Default: 20.
    count: Option<NonZeroU32>,
    #[serde(default)]
    offset: u32,
    repository_path: Option<String>,
}

pub fn git_log(arguments: GitLog) -> Result<String> {
    let path = given(&arguments.path);
    if path.is_some_and(|path| path.contains('*')) {
        bail!("path is one file or folder, and cannot be a glob");
    }
    let place = Place::open(given(&arguments.repository_path), path)?;
    let revision = given(&arguments.revision);
    if revision.is_none() && place.repository.head()?.is_none() {
        return Ok("There is no commit yet.".into());
    }
    let inner_path = path.map(|path| place.in_repository(path)).transpose()?;
    let count = arguments.count.map_or(DEFAULT_COUNT, NonZeroU32::get).min(MAX_COUNT);
    let offset = arguments.offset;
    let commits = place.repository.history(
        revision.unwrap_or("HEAD"),
        inner_path.as_deref(),
        offset,
        count + 1,
    )?;

    let mut room = Room::page();
    let lines = commits.iter().take(count as usize).map(summary);
    let mut lines: Vec<_> = lines.take_while(|line| room.take(line)).collect();
    if lines.len() < commits.len() {
        lines.push(format!(
            "\nThere are more. Continue with offset={}.",
            offset as usize + lines.len()
        ));
        return Ok(lines.join("\n"));
    }
    if commits.is_empty() {
        lines.push(match path {
            _ if offset > 0 => format!("There are no more than {offset} such commits."),
            Some(path) => format!("No commit there changed {}.", one_line(path)),
            None => "No commit lies in that range.".into(),
        });
    }
    if place.repository.is_shallow()? {
        lines.push(format!("\n{SHALLOW}"));
    }
    Ok(lines.join("\n"))
}

pub fn short(id: &str) -> &str {
    page::first_chars(id, 8)
}

/// The id, the author's date, the author and the subject.
pub fn summary(commit: &LogEntry) -> String {
    let local_seconds = commit.unix_seconds.saturating_add(commit.utc_offset_seconds.into());
    let date = DateTime::from_timestamp(local_seconds, 0).unwrap_or_default().date_naive();
    // As for git, the subject is the first paragraph.
    let lines = commit.message.lines().map(str::trim_end).skip_while(|line| line.is_empty());
    let subject = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    let subject = mask_text(&subject).replace('\n', " ");
    let start = page::first_chars(&subject, MAX_SUBJECT_CHARS);
    let cut = if start.len() < subject.len() { "…" } else { "" };
    let author = mask_text(&commit.author);
    let author = one_line(page::first_chars(&author, MAX_AUTHOR_CHARS));
    format!("{} {date} {author}: {}{cut}", short(&commit.id), one_line(start))
}
