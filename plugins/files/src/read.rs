//! `get_file_content`.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::{fence, one_line};
use toolpen_sdk::workspace::{self, Encoding};
use toolpen_sdk::{Result, bail, page};

use crate::language;

/// Read a text file, with its SHA-256. A long file comes a page at a time, and the result says
/// how to continue.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetFileContent {
    /// Absolute, or relative to the first root.
    file_path: String,
    /// The first line to read, from 1.
    start_line: Option<NonZeroUsize>,
    /// The last line to read.
    end_line: Option<NonZeroUsize>,
    /// Characters to skip from there, to continue inside a very long line.
    offset: Option<usize>,
}

pub fn get_file_content(arguments: GetFileContent) -> Result<String> {
    let file = workspace::read_text(&arguments.file_path)?;
    let path = one_line(&file.location.path);
    let total = page::count_lines(&file.text);
    let start = arguments.start_line.map_or(1, NonZeroUsize::get);
    let end = arguments.end_line.map_or(usize::MAX, NonZeroUsize::get);
    if start > total.max(1) {
        bail!("start_line is {start}, but {path} has {total} lines");
    }
    if end < start {
        bail!("end_line {end} is before start_line {start}");
    }
    let end = end.min(total);

    let from_start = &file.text[length_of_lines(&file.text, start - 1)..];
    let range = if end < total {
        &from_start[..length_of_lines(from_start, end + 1 - start)]
    } else {
        from_start
    };
    let offset = arguments.offset.unwrap_or(0);
    let (passed, wanted) = range.split_at(page::first_chars(range, offset).len());
    if offset > 0 && (wanted.is_empty() || passed.contains('\n')) {
        bail!("offset {offset} is past the end of line {start}");
    }
    let shown = page::first(wanted);

    let language = language::of(&file.location.path);
    let mut result = format!(
        "## {path}\n\n**Language:** {language} | **Lines:** {total}\n**SHA-256:** {}\n",
        file.sha256
    );
    if file.encoding == Encoding::Unknown {
        result += "**Encoding:** not valid UTF-8; each undecodable byte is shown as U+FFFD\n";
    }
    let is_cut = shown.len() < wanted.len();
    let last = if is_cut { start + page::count_lines(shown) - 1 } else { end };
    if start > 1 || last < total {
        result += &format!("**Showing:** lines {start}-{last}\n");
    }
    result += "\n";
    result += &fence(&language, shown);
    if is_cut && shown.ends_with('\n') {
        let next = last + 1;
        result +=
            &format!("\n\nLines {next}-{end} were left out. Continue with start_line={next}.");
    } else if is_cut {
        let next = offset + shown.chars().count();
        result += &format!(
            "\n\nLine {last} is longer than a page, and the rest was left out. \
             Continue with start_line={last} and offset={next}."
        );
    }
    Ok(result)
}

fn length_of_lines(text: &str, count: usize) -> usize {
    text.split_inclusive('\n').take(count).map(str::len).sum()
}
