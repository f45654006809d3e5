//! Makes text from elsewhere fit for a message or a terminal.

use std::borrow::Cow;

use regex::RegexBuilder;

const MASK: &str = "******";

/// The start of a text that came from elsewhere, short enough for a message.
pub fn excerpt(text: &str) -> Cow<'_, str> {
    match text.trim().char_indices().nth(1000) {
        Some((end, _)) => format!("{}...", &text.trim()[..end]).into(),
        None => text.trim().into(),
    }
}

/// The end of a program's output, where it says why it failed.
pub fn last_lines<'a>(lines: impl Iterator<Item = &'a str>, count: usize) -> String {
    let lines: Vec<_> = lines.collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}

/// Hides each secret, also where JSON or a URL has escaped any of its characters.
pub fn masked<'a>(text: &str, secrets: impl Iterator<Item = &'a str>) -> String {
    let mut secrets: Vec<_> = secrets.filter(|secret| !secret.is_empty()).collect();
    // One may hold another.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets.into_iter().fold(text.to_owned(), |text, secret| {
        let pattern: String = secret.chars().map(spellings).collect();
        match RegexBuilder::new(&pattern).size_limit(usize::MAX).build() {
            Ok(pattern) => pattern.replace_all(&text, MASK).into(),
            Err(_) => MASK.into(),
        }
    })
}

/// A regex for the character as it is, in JSON, and percent-encoded any number of times.
fn spellings(character: char) -> String {
    let plain = character.to_string();
    let in_json = serde_json::Value::from(&*plain).to_string();
    let mut spellings = vec![regex::escape(&in_json[1..in_json.len() - 1]), regex::escape(&plain)];
    let in_url: String = plain.bytes().map(|byte| format!("%(?:25)*(?i-u:{byte:02x})")).collect();
    let in_utf16: String =
        plain.encode_utf16().map(|unit| format!(r"\\u(?i-u:{unit:04x})")).collect();
    spellings.splice(0..0, [in_url, in_utf16]);
    match character {
        ' ' => spellings.push(r"\+".into()),
        '/' => spellings.push(r"\\/".into()),
        _ => {}
    }
    format!("(?:{})", spellings.join("|"))
}

/// Spells out the characters with which a text could steer a terminal, or reorder or hide a part of
/// itself.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        match character {
            '\n' | '\t' => printable.push(character),
            _ if character.is_control() || is_deceptive(character) => {
                printable.extend(character.escape_default())
            }
            _ => printable.push(character),
        }
    }
    printable
}

/// Direction marks and invisible characters, but not the joiners that scripts and emoji need.
fn is_deceptive(character: char) -> bool {
    matches!(
        character,
        '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
    )
}
