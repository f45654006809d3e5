//! Names that are spelled differently, and yet mean or look the same.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// One spelling for all the names that some file system takes to be the same.
pub fn fold(name: &OsStr) -> Cow<'_, str> {
    let name = name.to_string_lossy();
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !byte.is_ascii_uppercase();
    if name.bytes().all(is_plain) && !name.ends_with('.') {
        return name;
    }
    // Windows drops trailing dots and spaces.
    let name =
        Some(name.trim_end_matches(['.', ' '])).filter(|rest| !rest.is_empty()).unwrap_or(&name);
    if name.is_ascii() {
        return name.to_ascii_lowercase().into();
    }
    let is_ignored_by_hfs = |c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    name.replace(is_ignored_by_hfs, "").to_uppercase().to_lowercase().into()
}

pub fn fold_path(path: &Path) -> PathBuf {
    let mut folded = PathBuf::with_capacity(path.as_os_str().len());
    path.iter().for_each(|name| folded.push(&*fold(name)));
    folded
}

/// One spelling for all the names that a reader cannot tell apart: composed or not, and with any
/// kind of space or apostrophe. None if `name` has nothing that could be spelled another way.
pub fn appearance(name: &OsStr) -> Option<String> {
    let name = name.to_str().filter(|name| !name.is_ascii() || name.contains([' ', '\'']))?;
    let plain = |character: char| match character {
        '\u{2019}' | '\u{2bc}' => '\'',
        space if space.is_whitespace() && !space.is_control() => ' ',
        other => other,
    };
    Some(name.nfc().map(plain).collect())
}
