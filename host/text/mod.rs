//! Between stored bytes and text.

mod display;
mod lines;
mod stream;

use std::borrow::Cow;
use std::io::{self, Read, Write};

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use sha2::{Digest, Sha256};

pub use self::display::{excerpt, masked, printable};
pub use self::lines::{Lines, after_lines};
pub use self::stream::TextStream;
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

pub fn has_utf16_mark(start: &[u8]) -> bool {
    matches!(marked_encoding(start), Encoding::Utf16Le | Encoding::Utf16Be)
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
    let zeros = memchr::memchr_iter(0, start).count();
    if zeros == 0 {
        return false;
    }
    // UTF-16 is full of zero bytes, so there only a zero character counts.
    if !has_utf16_mark(start) && zeros > most_stray_controls(start.len()) {
        return true;
    }
    let text = decode(start).0;
    text.contains('\0') && !has_only_stray_controls(&text)
}

/// A NUL in a comment or a string does not make source code binary, though git thinks so.
fn has_only_stray_controls(start: &str) -> bool {
    const BYTES_AN_UNDECODED: usize = 20;
    let is_stray = |c: &char| c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\x0c' | '\x1b');
    let undecoded = start.matches(char::REPLACEMENT_CHARACTER).count();
    start.chars().filter(is_stray).count() <= most_stray_controls(start.len())
        && undecoded * BYTES_AN_UNDECODED <= start.len()
}

/// A few, or in a longer text one in a hundred.
fn most_stray_controls(length: usize) -> usize {
    (length / 16).min(8).max(length / 100)
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Copies exactly `size` bytes, and returns their SHA-256.
pub fn copy_hashed(mut from: impl Read, size: u64, to: &mut impl Write) -> io::Result<String> {
    let mut hash = Sha256::new();
    let mut buffer = vec![0; size.min(256 << 10) as usize];
    let mut left = size;
    while left > 0 {
        let length = left.min(buffer.len() as u64);
        let block = &mut buffer[..length as usize];
        from.read_exact(block)?;
        hash.update(&*block);
        to.write_all(block)?;
        left -= length;
    }
    Ok(hex::encode(hash.finalize()))
}

/// 32 hex digits that nobody can guess.
pub fn random_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
