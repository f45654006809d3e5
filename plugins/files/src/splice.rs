//! Replaces text without touching a byte outside the replacement.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::fence;
use toolpen_sdk::page;

use crate::nearest;

/// How many places of an ambiguous match are named.
const PLACES_SHOWN: usize = 5;

const MAX_NEAREST_CHARS: usize = 1500;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// Must occur exactly once, unless replace_all is set.
    old_text: String,
    /// Inserted literally.
    new_text: String,
    #[serde(default)]
    replace_all: bool,
}

impl Edit {
    /// Whether it is right for these bytes in any encoding that extends ASCII.
    pub fn is_safe_for(&self, bytes: &[u8]) -> bool {
        // In Shift-JIS, GBK and Big5, a byte from `@` up may be the second half of a character.
        let start = self.old_text.lines().next().unwrap_or_default().as_bytes();
        let could_split = start.first().is_some_and(|&first| first >= b'@')
            && bytes
                .windows(start.len() + 1)
                .any(|window| !window[0].is_ascii() && window[1..] == *start);
        self.old_text.is_ascii() && self.new_text.is_ascii() && !could_split
    }
}

/// Applies each edit to the result of the one before.
pub fn apply(text: &str, edits: &[Edit]) -> Result<String, String> {
    edits.iter().zip(1..).try_fold(text.to_owned(), |text, (edit, number)| {
        apply_one(&text, edit).map_err(|problem| format!("in edit {number}, {problem}"))
    })
}

fn apply_one(text: &str, edit: &Edit) -> Result<String, String> {
    let view = LfView::of(text);
    // The file's own byte-order mark is not part of `text`, and stays as it is.
    let [old, new] = [&edit.old_text, &edit.new_text]
        .map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
    let places = view.find(&old, edit.replace_all)?;

    // What old and new share at either end is only context, and keeps its own line endings.
    let head = shared_length(old.chars(), new.chars());
    let tail = shared_length(old[head..].chars().rev(), new[head..].chars().rev());
    let with_lf = &new[head..new.len() - tail];
    let with_crlf = with_lf.replace('\n', "\r\n");

    let mut edited = String::with_capacity(text.len());
    let mut copied = 0;
    for place in places {
        let start = place + head;
        edited += &text[copied..view.original_offset(start)];
        let is_crlf = view.is_crlf_at(start).unwrap_or(edit.new_text.contains("\r\n"));
        edited += if is_crlf { &with_crlf } else { with_lf };
        copied = view.original_offset(place + old.len() - tail);
    }
    Ok(edited + &text[copied..])
}

fn shared_length(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}

/// A text with each CRLF read as LF, and the way back.
struct LfView {
    text: String,
    /// The offset in `text` of every line break, and of those that were CRLF.
    breaks: Vec<usize>,
    crlf_breaks: Vec<usize>,
}

impl LfView {
    fn of(original: &str) -> Self {
        let mut text = String::with_capacity(original.len());
        let mut breaks = Vec::new();
        let mut crlf_breaks = Vec::new();
        for line in original.split_inclusive('\n') {
            if let Some(content) = line.strip_suffix("\r\n") {
                text.extend([content, "\n"]);
                crlf_breaks.push(text.len() - 1);
            } else {
                text += line;
            }
            if line.ends_with('\n') {
                breaks.push(text.len() - 1);
            }
        }
        Self { text, breaks, crlf_breaks }
    }

    fn original_offset(&self, offset: usize) -> usize {
        offset + self.crlf_breaks.partition_point(|&at| at < offset)
    }

    fn line_index(&self, offset: usize) -> usize {
        self.breaks.partition_point(|&at| at < offset)
    }

    /// How the line at `offset` ends, or the line before it. None if the text has no line break.
    fn is_crlf_at(&self, offset: usize) -> Option<bool> {
        let nearest = self.breaks.get(self.line_index(offset)).or(self.breaks.last())?;
        Some(self.crlf_breaks.binary_search(nearest).is_ok())
    }

    fn find(&self, old: &str, all: bool) -> Result<Vec<usize>, String> {
        let Some(first_char) = old.chars().next() else {
            return Err("old_text is empty: give the text next to the place to insert at".into());
        };
        let mut places: Vec<_> = self.text.match_indices(old).map(|(at, _)| at).collect();
        if !all && let [only] = places[..] {
            // A second match that overlaps the first is just as ambiguous.
            let after = only + first_char.len_utf8();
            places.extend(self.text[after..].find(old).map(|at| after + at));
        }
        match places.len() {
            0 => Err(format!("old_text was not found{}", self.near_miss(old))),
            count if count > 1 && !all => {
                let line = |&at: &usize| (self.line_index(at) + 1).to_string();
                let lines: Vec<_> = places.iter().take(PLACES_SHOWN).map(line).collect();
                Err(format!(
                    "old_text occurs {count} times (lines {}): include more of the text around \
                     it, or set replace_all",
                    lines.join(", ")
                ))
            }
            _ => Ok(places),
        }
    }

    fn near_miss(&self, old: &str) -> String {
        let lines: Vec<_> = self.text.lines().collect();
        let Some(nearest) = nearest::lines_like(&lines, old) else {
            return ": read the file again and copy the text exactly".into();
        };
        let text = lines[nearest.clone()].join("\n");
        let shown = page::first_chars(&text, MAX_NEAREST_CHARS);
        let cut = if shown.len() < text.len() { ", of which this is the start" } else { "" };
        let place = match nearest.len() {
            1 => format!("line {}", nearest.end),
            _ => format!("lines {}-{}", nearest.start + 1, nearest.end),
        };
        format!(
            ". The nearest text is at {place}{cut}. Copy it exactly, with its indentation:\n{}",
            fence("", shown)
        )
    }
}
