//! Cuts a file into passages that start where a reader would start.

use crate::base::text::definitions::{self, Definition};

/// In bytes. A chunk is longer only if one line is.
const MAX_CHUNK_BYTES: usize = 1500;
const MIN_CHUNK_BYTES: usize = 400;

/// Definitions start on short lines, and looking further would cost time.
const MAX_HEADING_BYTES: usize = 300;

const COMMENTS: [&str; 7] = ["//", "/*", "* ", "# ", "-- ", ";;", "% "];
const DOCSTRING: &str = r#"""""#;

pub struct Chunk<'a> {
    pub text: &'a str,
    /// Counted from 1, and inclusive.
    pub lines: (u32, u32),
    pub definitions: Vec<Definition<'a>>,
    /// The lines that are comments or docstrings.
    pub notes: Vec<&'a str>,
}

struct Line<'a> {
    start: usize,
    end: usize,
    is_blank: bool,
    is_note: bool,
    definition: Option<Definition<'a>>,
    /// How good a start this line makes.
    cut_score: i32,
}

pub fn of(text: &str) -> Vec<Chunk<'_>> {
    let lines = lines(text);
    let mut chunks = Vec::new();
    let mut first = 0;
    while let Some(blanks) = lines[first..].iter().position(|line| !line.is_blank) {
        first += blanks;
        let rest = &lines[first..];
        let taken = &rest[..first_cut(rest)];
        let last = taken.iter().rposition(|line| !line.is_blank).unwrap_or(0);
        chunks.push(Chunk {
            text: &text[taken[0].start..taken[last].end],
            lines: ((first + 1) as u32, (first + last + 1) as u32),
            notes: taken
                .iter()
                .filter(|line| line.is_note)
                .map(|line| &text[line.start..line.end])
                .collect(),
            definitions: taken.iter().filter_map(|line| line.definition).collect(),
        });
        first += taken.len();
    }
    chunks
}

/// How many of the lines make the next chunk.
fn first_cut(lines: &[Line]) -> usize {
    let start = lines[0].start;
    let fitting = lines.partition_point(|line| line.end - start <= MAX_CHUNK_BYTES).max(1);
    if fitting == lines.len() {
        return fitting;
    }
    let cuts = (1..=fitting).filter(|&cut| lines[cut].start - start >= MIN_CHUNK_BYTES);
    cuts.max_by_key(|&cut| lines[cut].cut_score).unwrap_or(fitting)
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = Vec::new();
    // Where the comments and attributes just above the present line began.
    let mut start = 0;
    let mut preamble = None;
    let mut in_docstring = false;
    for line in text.split_inclusive('\n') {
        let code = line.trim_ascii();
        let indent = line.len() - line.trim_ascii_start().len();
        let is_comment = !in_docstring && COMMENTS.iter().any(|mark| code.starts_with(mark));
        let quotes =
            if is_comment || !code.contains('"') { 0 } else { code.matches(DOCSTRING).count() };
        let is_note = in_docstring
            || is_comment
            || code.trim_start_matches(['r', 'f']).starts_with(DOCSTRING);
        in_docstring ^= quotes % 2 == 1;
        let definition = Some(code)
            .filter(|code| !is_note && code.len() <= MAX_HEADING_BYTES)
            .and_then(|code| definitions::on_line(code, indent == 0));
        let follows_blank = lines.last().is_some_and(|line| line.is_blank);
        let here = lines.len();
        lines.push(Line {
            start,
            end: start + line.len(),
            is_blank: code.is_empty(),
            is_note,
            definition,
            cut_score: if follows_blank && !code.is_empty() {
                100 - indent.min(99) as i32
            } else {
                0
            },
        });
        start += line.len();
        if definition.is_some() {
            lines[preamble.take().unwrap_or(here)].cut_score = 200 - indent.min(99) as i32;
        } else if code.starts_with(['/', '*', '#', '@', '[', '-']) {
            preamble.get_or_insert(here);
        } else {
            preamble = None;
        }
    }
    lines
}
