//! Shows the lines around a search's matches, as `grep -C` does.

use toolpen_sdk::markdown::one_line;
use toolpen_sdk::workspace::{self, Hit, PageRange};
use toolpen_sdk::{Result, page};

const MAX_LINE_CHARS: usize = 200;

/// How much of a file is read at a time.
const WINDOW_CHARS: u32 = 200_000;

/// Takes the hits in order, and never shows a line twice.
#[derive(Default)]
pub struct ContextLines {
    /// How many lines to show on either side of a match.
    around: u32,
    path: String,
    last_shown: u32,
    /// The part of the file that was read last, and the number of its first line.
    window: Vec<String>,
    window_start: u32,
    lines_in_file: u32,
}

impl ContextLines {
    pub fn new(around: u32) -> Self {
        Self { around, ..Self::default() }
    }

    /// The hit as `path:line:text`, between its neighbours as `path-line-text`. They stop short of `next`.
    pub fn show(&mut self, hit: &Hit, next: Option<&Hit>) -> Result<String> {
        let path = one_line(&hit.path);
        let matching = format!("{path}:{}:{}", hit.line, hit.text);
        if self.around == 0 {
            return Ok(matching);
        }
        let is_first = self.path.is_empty();
        if self.path != hit.path {
            *self =
                Self { path: hit.path.clone(), lines_in_file: u32::MAX, ..Self::new(self.around) };
        }
        let start = hit.line.saturating_sub(self.around).max(self.last_shown + 1);
        let next_match =
            next.filter(|next| next.path == hit.path).map_or(u32::MAX, |next| next.line);
        let end = hit.line.saturating_add(self.around).min(next_match - 1);
        let is_joined = self.last_shown > 0 && start == self.last_shown + 1;
        let mut lines = if is_first || is_joined { Vec::new() } else { vec!["--".to_owned()] };
        for number in start..=end {
            if number == hit.line {
                lines.push(matching.clone());
            } else if let Some(text) = self.line(number)? {
                lines.push(format!("{path}-{number}-{text}"));
            }
        }
        self.last_shown = end;
        Ok(lines.join("\n"))
    }

    fn line(&mut self, number: u32) -> Result<Option<&String>> {
        if number >= self.window_start + self.window.len() as u32 && number <= self.lines_in_file {
            let range = PageRange {
                start_line: number.into(),
                end_line: u64::MAX,
                offset: 0,
                most_chars: WINDOW_CHARS,
            };
            let read = workspace::read_page(&self.path, None, range)?;
            let text = if read.is_cut { page::whole_lines(&read.text) } else { &read.text };
            self.window = text.lines().map(shortened).collect();
            self.window_start = number;
            self.lines_in_file = read.lines.try_into().unwrap_or(u32::MAX);
        }
        Ok(self.window.get((number - self.window_start) as usize))
    }
}

fn shortened(line: &str) -> String {
    let start = page::first_chars(line, MAX_LINE_CHARS);
    [start, if start.len() < line.len() { "[…]" } else { "" }].concat()
}
