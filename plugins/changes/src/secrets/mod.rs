//! Finds credentials in text by their shape, and masks them.

mod assignments;
mod private_keys;
mod tokens;

use std::ops::Range;

use self::private_keys::KeyTracker;
pub use self::private_keys::PRIVATE_KEY;

const MASK: &str = "[REDACTED]";

/// Where a credential stands, and what it is.
type Found = (Range<usize>, &'static str);

/// Reads a text line by line, since a private key spans several.
#[derive(Default)]
pub struct Scanner {
    keys: KeyTracker,
    /// The end of the last line, if that stopped short of its value.
    unfinished: String,
}

impl Scanner {
    /// The line with its credentials masked, and what the first of them is. None if it has none.
    /// A line that only looks like the middle of a key is masked without a name.
    pub fn mask(&mut self, line: &str) -> Option<(String, Option<&'static str>)> {
        let wrapped = self.wrapped_value(line).map(|(range, kind)| (range, Some(kind)));
        if wrapped.is_none() && !self.keys.is_in_key() && is_plain(line) {
            return None;
        }
        let Some((key, kind)) = self.keys.find(line).or(wrapped) else {
            return mask_words(line).map(|(masked, kind)| (masked, Some(kind)));
        };
        let line = [&line[..key.start], MASK, &line[key.end..]].concat();
        Some((mask_words(&line).map_or(line, |(masked, _)| masked), kind))
    }

    /// Formatters move a long value to the line after its name.
    fn wrapped_value(&mut self, line: &str) -> Option<Found> {
        const LONGEST_NAME: usize = 60;
        let (before, value, end) =
            (std::mem::take(&mut self.unfinished), line.trim_start(), line.trim_end());
        if end.ends_with(['=', ':', '(']) {
            self.unfinished =
                end[end.ceil_char_boundary(end.len().saturating_sub(LONGEST_NAME))..].into();
        }
        if before.is_empty() || !value.starts_with(['"', '\'']) {
            return None;
        }
        let (range, kind) = next_secret(&[&before, value].concat(), 0)?;
        let in_line = |at: usize| Some(at.checked_sub(before.len())? + line.len() - value.len());
        Some((in_line(range.start)?..in_line(range.end)?, kind))
    }
}

pub fn mask_text(text: &str) -> String {
    let mut scanner = Scanner::default();
    let lines = text
        .split('\n')
        .map(|line| scanner.mask(line).map_or(line.to_owned(), |(masked, _)| masked));
    lines.collect::<Vec<_>>().join("\n")
}

/// Rules out most lines at a glance. Every token and key is a long run of characters, or follows a
/// mark or a name.
fn is_plain(line: &str) -> bool {
    let (mut run, mut last) = (0, 0);
    for &byte in line.as_bytes() {
        run = if IN_A_RUN[byte as usize] { run + 1 } else { 0 };
        if run == tokens::SHORTEST || matches!((last, byte), (b':', b'/') | (b'-', b'-')) {
            return false;
        }
        last = byte;
    }
    !assignments::may_name_credential(line)
}

/// By byte: whether it can be part of a token, a URL or Base64.
const IN_A_RUN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'+' | b'/' | b'=');
        byte += 1;
    }
    table
};

fn mask_words(line: &str) -> Option<(String, &'static str)> {
    let (mut masked, mut copied, mut first) = (String::new(), 0, None);
    while let Some((range, kind)) = next_secret(line, copied) {
        masked.extend([&line[copied..range.start], MASK]);
        copied = range.end;
        first = first.or(Some(kind));
    }
    first.map(|kind| (masked + &line[copied..], kind))
}

/// Each word may be a credential, or say that one follows.
fn next_secret(line: &str, from: usize) -> Option<Found> {
    let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
    let shifted = |by: usize| move |(range, kind): Found| (by + range.start..by + range.end, kind);
    let mut start = from;
    while start < line.len() {
        let end = start + line.as_bytes()[start..].iter().take_while(is_word).count();
        if end > start {
            let (word, rest) = (&line[start..end], &line[end..]);
            let follows = || tokens::in_url(word, rest).or_else(|| assignments::value(word, rest));
            if let Some(found) =
                tokens::in_word(word).map(shifted(start)).or_else(|| follows().map(shifted(end)))
            {
                return Some(found);
            }
        }
        start = end + 1;
    }
    None
}

/// Whether the text switches between digits, capitals and small letters as often as a generated
/// key does. Names switch only between words.
fn is_random(text: &str) -> bool {
    let class = |byte: u8| {
        [byte.is_ascii_digit(), byte.is_ascii_uppercase(), byte.is_ascii_lowercase()]
            .iter()
            .position(|&is| is)
    };
    let is_switch = |pair: &&[u8]| matches!((class(pair[0]), class(pair[1])), (Some(from), Some(to)) if from != to && (from, to) != (1, 2));
    let switches = text.as_bytes().windows(2).filter(is_switch).count();
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    text.len() >= 16 && switches * if digits > 1 { 6 } else { 4 } > text.len()
}

/// Whether the text is a variable, a template or a sample, in place of a real value.
fn is_stand_in(text: &str) -> bool {
    const WORDS: [&str; 11] = [
        "example",
        "changeme",
        "change_me",
        "placeholder",
        "your",
        "xxxx",
        "dummy",
        "redacted",
        "****",
        "sample",
        "fake",
    ];
    let lower = text.to_lowercase();
    let is_variable = text.starts_with(['$', '%', '<', '{', '[']) && !is_random(text);
    is_variable
        || ["${", "{{", "://"].iter().any(|mark| text.contains(mark))
        || (!is_random(text) && WORDS.iter().any(|word| lower.contains(word)))
}
