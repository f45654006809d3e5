//! `get_file_content`.

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::{fence, one_line};
use toolpen_sdk::page::{self, Room};
use toolpen_sdk::workspace::{self, Encoding, Page, PageRange};
use toolpen_sdk::{IntoOutput, Output, Result, bail, user};

use crate::{image, language, revision};

/// Read a text file, with its SHA-256, or see an image. A long file comes a page at a time.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetFileContent {
    /// Absolute, or relative to the first root.
    file_path: String,
    /// Counted from 1.
    start_line: Option<NonZeroU64>,
    end_line: Option<NonZeroU64>,
    /// Characters to skip from there, to continue inside a very long line.
    offset: Option<u64>,
    /// Such as windows-1252 or gbk. Default: UTF-8, or what a byte-order mark names.
    encoding: Option<String>,
    /// Read it as this commit, branch or tag has it.
    revision: Option<String>,
    /// Put each line's number and a tab before it.
    #[serde(default)]
    line_numbers: bool,
}

pub fn get_file_content(arguments: GetFileContent) -> Result<Output> {
    let start = arguments.start_line.map_or(1, NonZeroU64::get);
    let end = arguments.end_line.map_or(u64::MAX, NonZeroU64::get);
    let offset = arguments.offset.unwrap_or(0);
    let range =
        PageRange { start_line: start, end_line: end, offset, most_chars: user::page_size() };
    let GetFileContent { file_path, encoding, .. } = &arguments;
    let file = match arguments.revision.as_deref().filter(|revision| !revision.trim().is_empty()) {
        Some(_) if encoding.as_ref().is_some_and(|label| !label.trim().is_empty()) => {
            bail!("encoding does not go with revision: leave one out")
        }
        Some(revision) => revision::read_page(file_path, revision, range)?,
        None => match workspace::read_page(file_path, encoding.as_deref(), range) {
            Err(error @ workspace::Error::Binary(_)) => {
                return image::read(file_path)?.ok_or(error.into());
            }
            outcome => outcome?,
        },
    };
    describe(&file, range, &arguments)?.into_output()
}

/// The page with its header, and a footer that says how to go on.
fn describe(file: &Page, range: PageRange, arguments: &GetFileContent) -> Result<String> {
    let PageRange { start_line: start, end_line: end, offset, .. } = range;
    let path = one_line(&file.location.path);
    let total = file.lines;
    if start > total.max(1) {
        bail!("start_line is {start}, but {path} has {total} lines");
    }
    if end < start {
        bail!("end_line {end} is before start_line {start}");
    }
    if offset > 0 && file.text.is_empty() {
        bail!("offset {offset} is past the end of line {start}");
    }
    let end = end.min(total);
    let whole_lines = if file.is_cut { page::whole_lines(&file.text) } else { &file.text };
    let mut shown = page::first(whole_lines);
    let mut numbered = String::new();
    if arguments.line_numbers {
        let mut room = Room::page();
        let lines = shown
            .split_inclusive('\n')
            .zip(start..)
            .map(|(line, number)| format!("{number}\t{line}"));
        numbered = lines.take_while(|line| room.take(line)).collect();
        let length =
            shown.split_inclusive('\n').take(page::count_lines(&numbered)).map(str::len).sum();
        shown = &shown[..length];
    }

    let language = language::of(&file.location.path);
    let mut result = format!("## {path}\n\n**Language:** {language} | **Lines:** {total}\n");
    if let Some(sha256) = &file.sha256 {
        result += &format!("**SHA-256:** {sha256}\n");
    }
    if file.encoding == Encoding::Unknown {
        let tried = arguments.encoding.as_deref().unwrap_or("UTF-8");
        result += &format!(
            "**Encoding:** not valid {}; each undecodable byte is shown as U+FFFD. \
             Give the file's encoding to read it\n",
            one_line(tried)
        );
    }
    let is_cut = file.is_cut || shown.len() < file.text.len();
    let last = if is_cut { start + page::count_lines(shown) as u64 - 1 } else { end };
    if start > 1 || last < total {
        result += &format!("**Showing:** lines {start}-{last}\n");
    }
    if offset > 0 {
        result +=
            &format!("**Offset:** the first {offset} characters of line {start} are left out\n");
    }
    result += "\n";
    result += &fence(&language, if arguments.line_numbers { &numbered } else { shown });
    if is_cut && shown.ends_with('\n') {
        let next = last + 1;
        result +=
            &format!("\n\nLines {next}-{end} were left out. Continue with start_line={next}.");
    } else if is_cut {
        let next = offset + shown.chars().count() as u64;
        result += &format!(
            "\n\nLine {last} is longer than a page, and the rest was left out. \
             Continue with start_line={last} and offset={next}."
        );
    }
    Ok(result)
}
