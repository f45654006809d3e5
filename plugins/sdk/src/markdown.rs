//! Puts untrusted text into Markdown so that it stays text.

use std::borrow::Cow;

/// A code block whose fence is longer than any run of backticks in `text`.
pub fn fence(language: &str, text: &str) -> String {
    let (mut longest, mut run, mut run_ends) = (0, 0, 0);
    for at in memchr::memchr_iter(b'`', text.as_bytes()) {
        run = if at == run_ends { run + 1 } else { 1 };
        (longest, run_ends) = (longest.max(run), at + 1);
    }
    let fence = "`".repeat(3.max(longest + 1));
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    [&fence, language, "\n", text, end, &fence].concat()
}

/// A name that fits on one line and reads as it is stored. If it holds control characters, or
/// marks that reverse the direction of text, it is given as a JSON string.
pub fn one_line(name: &str) -> Cow<'_, str> {
    let is_direction_mark =
        |c: char| matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !name.contains(|c: char| c.is_control() || is_direction_mark(c)) {
        return name.into();
    }
    let escape =
        |c: char| if is_direction_mark(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    serde_json::Value::from(name).to_string().chars().map(escape).collect::<String>().into()
}
