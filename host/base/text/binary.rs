//! Tells text from binary content.

use super::{Encoding, decode};

/// How much of a file's start tells whether it is binary. Git looks as far.
pub const SNIFFED_BYTES: usize = 8000;

/// Text has at most one byte that cannot be decoded in this many.
const MIN_BYTES_PER_UNDECODED: usize = 20;

/// Git calls whatever holds a NUL binary. Here, UTF-16 with a byte-order mark is text, and so is
/// source code with a NUL in a comment or a string.
pub fn is_binary(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
    let zeros = memchr::memchr_iter(0, start).count();
    if zeros == 0 {
        return false;
    }
    // UTF-16 is full of zero bytes, so there only a zero character counts.
    if !Encoding::from_bom(start).is_utf16() && zeros > max_stray_controls(start.len()) {
        return true;
    }
    let text = decode(start).0;
    text.contains('\0') && !is_mostly_printable(&text)
}

fn is_mostly_printable(start: &str) -> bool {
    let is_stray = |c: &char| c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\x0c' | '\x1b');
    let undecoded = start.matches(char::REPLACEMENT_CHARACTER).count();
    start.chars().filter(is_stray).count() <= max_stray_controls(start.len())
        && undecoded * MIN_BYTES_PER_UNDECODED <= start.len()
}

/// How many control characters a text of that length may hold: a few, or one in a hundred.
fn max_stray_controls(length: usize) -> usize {
    (length / 16).min(8).max(length / 100)
}
