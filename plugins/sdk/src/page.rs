//! Keeps long text within the user's page size.

use crate::{Result, bail, user};

/// One client cuts a result after 2,000 lines. A larger page has more lines in proportion.
const MIN_LINES: usize = 1900;
const CHARS_PER_LINE: usize = 14;

/// A header of this size goes beside a full page.
const FREE_HEADER_CHARS: usize = 1500;
const FREE_HEADER_LINES: usize = 30;

/// What is left of a page.
#[derive(Clone, Copy)]
pub struct Room {
    /// How many more characters fit.
    pub chars: usize,
    /// How many more lines fit.
    pub lines: usize,
    is_empty: bool,
}

/// One page of a long text.
pub struct Part<'a> {
    /// It ends after a line, unless that line alone is longer than a page.
    pub text: &'a str,
    /// Says how to get the rest. Empty on the last page.
    pub footer: String,
}

impl Room {
    /// A whole page.
    pub fn page() -> Self {
        let chars = user::page_size() as usize;
        Self { chars, lines: MIN_LINES.max(chars / CHARS_PER_LINE), is_empty: true }
    }

    /// A page that shares the result with that header. It keeps at least a quarter.
    pub fn below(header: &str) -> Self {
        let page = Self::page();
        let chars = header.chars().count().saturating_sub(FREE_HEADER_CHARS);
        let lines = count_lines(header).saturating_sub(FREE_HEADER_LINES);
        Self {
            chars: page.chars - chars.min(page.chars / 4 * 3),
            lines: page.lines - lines.min(page.lines / 4 * 3),
            ..page
        }
    }

    /// Takes room for one or more lines and a line break, if there is enough. The first always fit.
    pub fn take(&mut self, text: &str) -> bool {
        let chars = text.chars().count() + 1;
        let lines = count_lines(text).max(1);
        if !self.is_empty && (chars > self.chars || lines > self.lines) {
            return false;
        }
        *self = Self {
            chars: self.chars.saturating_sub(chars),
            lines: self.lines.saturating_sub(lines),
            is_empty: false,
        };
        true
    }

    /// The start of `text` that fits. It ends after a line, unless the first line alone is too long.
    pub fn first(self, text: &str) -> &str {
        let start = first_chars(text, self.chars);
        let last_break =
            memchr::memchr_iter(b'\n', start.as_bytes()).nth(self.lines.saturating_sub(1));
        let start = last_break.map_or(start, |at| &start[..=at]);
        if start.len() < text.len() { whole_lines(start) } else { start }
    }

    /// The page of `text` from the byte `offset` on, for a tool that has a parameter of that name.
    pub fn part(self, text: &str, offset: usize) -> Result<Part<'_>> {
        let Some(rest) = text.get(offset..).filter(|rest| offset == 0 || !rest.is_empty()) else {
            bail!("offset {offset} is not a place in this result: start again without it");
        };
        let shown = self.first(rest);
        let footer = match count_lines(&rest[shown.len()..]) {
            0 => String::new(),
            left => format!(
                "\n\n{left} more lines were left out. Continue with offset={}.",
                offset + shown.len()
            ),
        };
        Ok(Part { text: shown, footer })
    }
}

/// The start of `text` that fits a whole page.
pub fn first(text: &str) -> &str {
    Room::page().first(text)
}

/// One page of a plain text, with its footer.
pub fn of(text: &str, offset: usize) -> Result<String> {
    let part = Room::page().part(text, offset)?;
    Ok([part.text, &part.footer].concat())
}

/// One page of a list, from the item at `offset` on, with a footer that counts the rest as `noun`.
pub fn of_list(
    items: impl ExactSizeIterator<Item = String>,
    offset: usize,
    limit: usize,
    noun: &str,
) -> Result<(String, String)> {
    let total = items.len();
    if offset > 0 && offset >= total {
        bail!("offset is {offset}, but there are {total} {noun}");
    }
    let mut room = Room::page();
    let shown: Vec<_> = items.skip(offset).take(limit).take_while(|item| room.take(item)).collect();
    let next = offset + shown.len();
    let footer = match total - next {
        0 => String::new(),
        left => format!("\n\n{left} of {total} {noun} were left out. Continue with offset={next}."),
    };
    Ok((shown.join("\n"), footer))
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
