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

/// A name that fits on one line: as it is, or as a JSON string if it holds control characters.
pub fn one_line(name: &str) -> Cow<'_, str> {
    if name.contains(char::is_control) {
        serde_json::Value::from(name).to_string().into()
    } else {
        name.into()
    }
}
