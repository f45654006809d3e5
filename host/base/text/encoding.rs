//! The encodings that a byte-order mark can name, and those that a caller can.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// Names that people use and the WHATWG's list of labels lacks.
const WINDOWS_CODE_PAGES: [(&str, &str); 4] =
    [("cp932", "shift_jis"), ("cp936", "gbk"), ("cp949", "euc-kr"), ("cp950", "big5")];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
    /// Some bytes could not be decoded.
    Unknown,
}

impl Encoding {
    /// What the byte-order mark at the start of a file names, or UTF-8 if there is none.
    pub fn from_bom(start: &[u8]) -> Self {
        match encoding_rs::Encoding::for_bom(start) {
            Some((encoding, _)) if encoding == UTF_16LE => Self::Utf16Le,
            Some((encoding, _)) if encoding == UTF_16BE => Self::Utf16Be,
            Some(_) => Self::Utf8Bom,
            None => Self::Utf8,
        }
    }

    /// What a file with that start has turned out to be, once it is decoded.
    pub fn after_decoding(start: &[u8], is_malformed: bool) -> Self {
        if is_malformed { Self::Unknown } else { Self::from_bom(start) }
    }

    pub fn is_utf16(self) -> bool {
        matches!(self, Self::Utf16Le | Self::Utf16Be)
    }
}

/// Decodes UTF-8, or what a byte-order mark names. Bytes that fit neither become U+FFFD.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, Encoding) {
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    (text, Encoding::after_decoding(bytes, is_malformed))
}

/// The reverse of [`decode`], with the byte-order mark.
pub fn encode(text: &str, encoding: Encoding) -> Cow<'_, [u8]> {
    let utf16 = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    match encoding {
        Encoding::Utf8 | Encoding::Unknown => text.as_bytes().into(),
        Encoding::Utf8Bom => ["\u{feff}", text].concat().into_bytes().into(),
        Encoding::Utf16Le => utf16().flat_map(u16::to_le_bytes).collect(),
        Encoding::Utf16Be => utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

/// The encoding with that label, as browsers, Windows, Python or Java spell it.
pub fn encoding_named(label: &str) -> Option<&'static encoding_rs::Encoding> {
    let code_page = WINDOWS_CODE_PAGES.iter().find(|(page, _)| label.eq_ignore_ascii_case(page));
    let label = code_page.map_or(label, |(_, name)| name);
    // Python and Java write `latin-1`, `utf_16_le` and `euc_kr`.
    let spellings = [label.to_owned(), label.replace('_', "-"), label.replace(['-', '_'], "")];
    spellings.iter().find_map(|it| encoding_rs::Encoding::for_label_no_replacement(it.as_bytes()))
}
