//! A file's text for work with lines, and the way back to bytes of the same form.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

pub struct Lines<'a> {
    /// Without a byte-order mark. If the file's lines end in a lone CR, these end in LF.
    pub text: Cow<'a, str>,
    /// Whether some bytes could not be decoded, and stand as U+FFFD.
    pub is_malformed: bool,
    pub encoding: &'static Encoding,
    mark: &'a [u8],
    has_cr_ends: bool,
    ends_in_lf: bool,
}

impl<'a> Lines<'a> {
    /// UTF-8, or what a byte-order mark names.
    pub fn of(bytes: &'a [u8]) -> Self {
        Self::in_encoding(bytes, None)
    }

    pub fn in_encoding(bytes: &'a [u8], chosen: Option<&'static Encoding>) -> Self {
        let (encoding, mark_length) = encoding_of(bytes, chosen);
        let (mark, rest) = bytes.split_at(mark_length);
        let (mut text, is_malformed) = encoding.decode_without_bom_handling(rest);
        let has_cr_ends = has_cr_ends(text.as_bytes());
        let ends_in_lf = text.ends_with('\n');
        if has_cr_ends {
            text = text.replace('\r', "\n").into();
        }
        Self { text, is_malformed, encoding, mark, has_cr_ends, ends_in_lf }
    }

    /// `text` as this file would store it. None if its encoding lacks one of the characters.
    pub fn encode_alike(&self, text: &str) -> Option<Vec<u8>> {
        let mut text = Cow::Borrowed(text);
        if self.has_cr_ends {
            // Some editors add one LF at the very end.
            let last = if self.ends_in_lf && text.ends_with('\n') { "\n" } else { "" };
            text = (text[..text.len() - last.len()].replace('\n', "\r") + last).into();
        }
        let mut bytes = self.mark.to_vec();
        if self.encoding == UTF_16LE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
        } else if self.encoding == UTF_16BE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
        } else {
            let (encoded, _, lacks_a_character) = self.encoding.encode(&text);
            if lacks_a_character {
                return None;
            }
            bytes.extend_from_slice(&encoded);
        }
        Some(bytes)
    }
}

/// The encoding of a file that starts so, and the length of its byte-order mark. The mark of
/// UTF-16 wins over the chosen encoding, since no text in another starts with it.
pub(super) fn encoding_of(
    start: &[u8],
    chosen: Option<&'static Encoding>,
) -> (&'static Encoding, usize) {
    let chosen = chosen.unwrap_or(UTF_8);
    match Encoding::for_bom(start) {
        Some((marked, length)) if marked == chosen || marked != UTF_8 => (marked, length),
        _ => (chosen, 0),
    }
}

/// Whether lines end in a lone CR, as on the classic Mac OS.
pub(super) fn has_cr_ends(text: &[u8]) -> bool {
    let inside = text.strip_suffix(b"\n").unwrap_or(text);
    memchr::memchr(b'\n', inside).is_none()
        && memchr::memchr(b'\r', inside.trim_ascii_end()).is_some()
}

/// Where the text goes on after that many line breaks. None if it has fewer.
pub fn after_lines(bytes: &[u8], mut lines: usize) -> Option<usize> {
    // Counting line breaks by the block is many times quicker than visiting each.
    const BLOCK: usize = 1024;
    if lines == 0 {
        return Some(0);
    }
    for (start, block) in (0..).step_by(BLOCK).zip(bytes.chunks(BLOCK)) {
        let breaks = || memchr::memchr_iter(b'\n', block);
        match breaks().count() {
            count if count < lines => lines -= count,
            _ => return breaks().nth(lines - 1).map(|at| start + at + 1),
        }
    }
    None
}
