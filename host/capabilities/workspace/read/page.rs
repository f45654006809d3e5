//! One page of a text file of any size.

use super::{OpenText, choose_encoding};
use crate::base::hash;
use crate::base::text::{Encoding, Lines, after_lines};
use crate::capabilities::workspace::resolve::Lookup;
use crate::capabilities::workspace::{Location, Result, Workspace};

pub struct PageRange {
    /// Counted from 1, and inclusive.
    pub start_line: u64,
    pub end_line: u64,
    /// How many characters of the first line to pass over.
    pub offset: u64,
    pub max_chars: u32,
}

pub struct Page {
    pub location: Location,
    pub text: String,
    /// Whether the range goes on after `text`.
    pub is_cut: bool,
    /// How many the whole file has.
    pub lines: u64,
    pub encoding: Encoding,
    /// None for a file that is too large to read whole.
    pub sha256: Option<String>,
}

/// Takes a text block by block. It keeps the wanted part, and counts all the lines.
struct PageCutter {
    /// Its offset and its number of characters count down.
    range: PageRange,
    line_breaks: u64,
    is_last_line_open: bool,
    /// The offset has reached beyond its line.
    has_overshot: bool,
    text: String,
    is_cut: bool,
}

impl Workspace {
    pub fn read_page(&self, path: &str, label: Option<&str>, mut range: PageRange) -> Result<Page> {
        let chosen = choose_encoding(label)?;
        let place = self.resolve(path, Lookup::READ)?;
        let max_in_memory = self.limits().message_mib.as_bytes() as u64;
        range.max_chars = range.max_chars.min(u32::try_from(max_in_memory).unwrap_or(u32::MAX));
        let mut cutter = PageCutter::new(range);
        let text = self.open_text(place.open_file()?, &place.real, chosen, max_in_memory);
        let (encoding, sha256) = match text.map_err(|reason| place.skipped(reason))? {
            OpenText::Whole(bytes) => {
                let lines = Lines::in_encoding(&bytes, chosen);
                cutter.take_in(&lines.text);
                (Encoding::after_decoding(&bytes, lines.is_malformed), Some(hash::sha256(&bytes)))
            }
            OpenText::Stream(mut stream) => {
                while let Some(block) =
                    stream.next_block().map_err(|error| place.io_error(error))?
                {
                    cutter.take_in(block);
                }
                (Encoding::after_decoding(&place.read_start()?, stream.is_malformed), None)
            }
        };
        Ok(Page {
            location: place.location,
            lines: cutter.line_breaks + u64::from(cutter.is_last_line_open),
            text: cutter.text,
            is_cut: cutter.is_cut,
            encoding,
            sha256,
        })
    }
}

impl PageCutter {
    fn new(range: PageRange) -> Self {
        Self {
            range,
            line_breaks: 0,
            is_last_line_open: false,
            has_overshot: false,
            text: String::new(),
            is_cut: false,
        }
    }

    fn take_in(&mut self, block: &str) {
        let breaks_before = self.line_breaks;
        self.line_breaks += memchr::memchr_iter(b'\n', block.as_bytes()).count() as u64;
        if !block.is_empty() {
            self.is_last_line_open = !block.ends_with('\n');
        }
        if self.is_cut || self.has_overshot {
            return;
        }
        let after_line = |line: u64| {
            if line > self.line_breaks {
                return block.len();
            }
            let lines = line.saturating_sub(breaks_before) as usize;
            after_lines(block.as_bytes(), lines).expect("they were just counted")
        };
        let start = after_line(self.range.start_line.saturating_sub(1));
        let end = after_line(self.range.end_line).max(start);
        self.keep(&block[start..end]);
    }

    fn keep(&mut self, text: &str) {
        let (passed, rest) = split_after_chars(text, self.range.offset);
        self.range.offset -= passed.chars().count() as u64;
        self.has_overshot = passed.contains('\n');
        if self.has_overshot {
            return;
        }
        let (kept, rest) = split_after_chars(rest, self.range.max_chars.into());
        self.range.max_chars -= kept.chars().count() as u32;
        self.text += kept;
        self.is_cut = !rest.is_empty();
    }
}

fn split_after_chars(text: &str, count: u64) -> (&str, &str) {
    if text.len() as u64 <= count {
        return (text, "");
    }
    text.split_at(text.char_indices().nth(count as usize).map_or(text.len(), |(at, _)| at))
}
