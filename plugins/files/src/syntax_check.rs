//! Notices a syntax error that an edit brings in.

use toolpen_sdk::markdown::one_line;
use toolpen_sdk::{page, syntax};

/// Parsing a larger file would take many times as long as the edit.
const MAX_BYTES: usize = 256 << 10;

/// A line for the result, if `new` has more syntax errors than `old`.
pub fn warning(path: &str, old: &str, new: &str) -> Option<String> {
    if new.len() > MAX_BYTES {
        return None;
    }
    let errors = error_lines(path, new)?;
    if errors.is_empty() || errors.len() <= error_lines(path, old)?.len() {
        return None;
    }
    // Errors that the file had before are likely to lie elsewhere.
    let first_changed = old.lines().zip(new.lines()).take_while(|(a, b)| a == b).count() as u32 + 1;
    let line = errors.into_iter().min_by_key(|line| line.abs_diff(first_changed))?;
    let text = new.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default().trim();
    let text = one_line(page::first_chars(text, 120));
    Some(format!(
        "\n**Warning:** this edit brings in a syntax error, at or after line {line}: {text}"
    ))
}

fn error_lines(path: &str, text: &str) -> Option<Vec<u32>> {
    if !path.to_lowercase().ends_with(".json") {
        return syntax::error_lines(path, text);
    }
    let parsed = serde_json::from_str::<serde::de::IgnoredAny>(text);
    Some(Vec::from_iter(parsed.err().map(|error| error.line() as u32)))
}
