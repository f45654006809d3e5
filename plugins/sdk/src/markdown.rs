//! Puts untrusted text into Markdown so that it stays text.

use std::borrow::Cow;

/// A code block whose fence is longer than any run of backticks in `text`.
pub fn fence(language: &str, text: &str) -> String {
    let fence = "`".repeat(3.max(longest_backtick_run(text) + 1));
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    [&fence, language, "\n", text, end, &fence].concat()
}

fn longest_backtick_run(text: &str) -> usize {
    let mut longest = 0;
    let mut run = 0..0;
    for at in memchr::memchr_iter(b'`', text.as_bytes()) {
        if at != run.end {
            run.start = at;
        }
        run.end = at + 1;
        longest = longest.max(run.len());
    }
    longest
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
