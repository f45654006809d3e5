//! The name that Markdown fences use for a file's language.

use toolpen_sdk::file_kinds;
use toolpen_sdk::workspace::file_name;

/// The language, else the extension, else `plaintext`.
pub fn of(path: &str) -> String {
    if let Some(language) = file_kinds::classify(path).language {
        return language;
    }
    let (stem, extension) = file_name(path).rsplit_once('.').unwrap_or_default();
    // The name follows a fence, where a backtick or a line break would be markup.
    let is_word = !extension.is_empty() && extension.chars().all(char::is_alphanumeric);
    if is_word && !stem.is_empty() { extension.to_ascii_lowercase() } else { "plaintext".into() }
}
