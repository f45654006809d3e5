//! Keeps long text within the user's page size.

use crate::user;

/// The start of `text` that fits one page. It ends after a line, unless the first line alone
/// is longer than a page.
pub fn first(text: &str) -> &str {
    let page = first_chars(text, user::page_size() as usize);
    if page.len() < text.len() { whole_lines(page) } else { page }
}

/// A text that was cut, without its unfinished last line, unless that is its only one.
pub fn whole_lines(text: &str) -> &str {
    text.rfind('\n').map_or(text, |end| &text[..=end])
}

/// At most `count` characters from the start of `text`.
pub fn first_chars(text: &str, count: usize) -> &str {
    if text.len() <= count {
        return text;
    }
    let end = text.char_indices().nth(count);
    end.map_or(text, |(end, _)| &text[..end])
}

/// The number of lines, of which the last may lack its line break.
pub fn count_lines(text: &str) -> usize {
    let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).count();
    if text.is_empty() || text.ends_with('\n') { breaks } else { breaks + 1 }
}
