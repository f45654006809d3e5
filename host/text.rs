//! Between stored bytes and text.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use sha2::{Digest, Sha256};

use crate::wit::workspace::Encoding;

/// How much of a file's start tells whether it is binary. Git looks as far.
pub const SNIFFED_BYTES: usize = 8000;

/// UTF-8, or what a byte-order mark names.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, Encoding) {
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    (text, if is_malformed { Encoding::Unknown } else { marked_encoding(bytes) })
}

pub fn marked_encoding(start: &[u8]) -> Encoding {
    match encoding_rs::Encoding::for_bom(start) {
        Some((encoding, _)) if encoding == UTF_16LE => Encoding::Utf16Le,
        Some((encoding, _)) if encoding == UTF_16BE => Encoding::Utf16Be,
        Some(_) => Encoding::Utf8Bom,
        None => Encoding::Utf8,
    }
}

pub fn encode(text: &str, encoding: Encoding) -> Cow<'_, [u8]> {
    let utf16 = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    match encoding {
        Encoding::Utf8 | Encoding::Unknown => text.as_bytes().into(),
        Encoding::Utf8Bom => ["\u{feff}", text].concat().into_bytes().into(),
        Encoding::Utf16Le => utf16().flat_map(u16::to_le_bytes).collect(),
        Encoding::Utf16Be => utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

pub fn is_binary(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
    // UTF-16 is full of zero bytes, so only a zero character counts.
    start.contains(&0)
        && (marked_encoding(start) == Encoding::Utf8 || decode(start).0.contains('\0'))
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The start of a text that came from elsewhere, short enough for a message.
pub fn excerpt(text: &str) -> Cow<'_, str> {
    match text.trim().char_indices().nth(1000) {
        Some((end, _)) => format!("{}...", &text.trim()[..end]).into(),
        None => text.trim().into(),
    }
}

/// Hides each secret, also as JSON would spell it.
pub fn masked<'a>(text: &str, secrets: impl Iterator<Item = &'a str>) -> String {
    secrets.filter(|secret| !secret.is_empty()).fold(text.to_owned(), |text, secret| {
        let in_json = serde_json::Value::from(secret).to_string();
        text.replace(secret, "******").replace(&in_json[1..in_json.len() - 1], "******")
    })
}

/// Spells out the characters with which a text could steer a terminal.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        match character {
            '\n' | '\t' => printable.push(character),
            control if control.is_control() => printable.extend(control.escape_default()),
            _ => printable.push(character),
        }
    }
    printable
}

/// 32 hex digits that nobody can guess.
pub fn random_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
