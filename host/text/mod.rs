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
    if memchr::memchr(0, start).is_none() {
        return false;
    }
    // UTF-16 is full of zero bytes, so only a zero character counts.
    let text = decode(start).0;
    text.contains('\0') && !has_only_stray_nuls(&text)
}

/// A NUL in a comment or a string does not make source code binary, though git thinks so.
fn has_only_stray_nuls(start: &str) -> bool {
    const MOST_NULS: usize = 8;
    const BYTES_A_NUL: usize = 16;
    // The last character may have been cut in two.
    let start = start.strip_suffix(char::REPLACEMENT_CHARACTER).unwrap_or(start);
    let is_odd = |c: char| {
        c == char::REPLACEMENT_CHARACTER || (c.is_control() && !"\0\t\n\r\x0c\x1b".contains(c))
    };
    let nuls = start.matches('\0').count();
    nuls <= MOST_NULS && nuls * BYTES_A_NUL <= start.len() && !start.contains(is_odd)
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
