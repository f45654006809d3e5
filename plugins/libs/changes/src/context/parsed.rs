//! One source file, and the snippets that can be cut from it.

use std::ops::RangeInclusive;

use toolpen_sdk::syntax::{self, Symbol};

use crate::change::File;
use crate::lines::Sign;
use crate::secrets::mask_file;

/// What an abridged definition keeps of its start.
const HEAD_LINES: u32 = 5;

/// The budget is long used up before this many changed places have been shown.
const MAX_PLACES: usize = 1000;

pub type Lines = RangeInclusive<u32>;

pub struct Parsed {
    pub path: String,
    text: String,
    line_starts: Vec<usize>,
    pub definitions: Vec<Symbol>,
}

impl Parsed {
    pub fn new(path: &str, text: String) -> Self {
        let mut definitions = syntax::symbols_of(path, &text).symbols;
        // Those tell little without their type.
        definitions.retain(|it| !matches!(&*it.kind, "field" | "variant"));
        let after_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let line_starts =
            [0].into_iter().chain(after_breaks).filter(|&at| at < text.len()).collect();
        Self { path: path.into(), text, line_starts, definitions }
    }

    pub fn all_lines(&self) -> Lines {
        1..=self.line_starts.len() as u32
    }

    /// The line that has that text, apart from its indentation, and is nearest to the given one.
    pub fn line_with(&self, text: &str, near: u32) -> Option<u32> {
        let same = (1u32..).zip(self.text.lines()).filter(|(_, line)| line.trim() == text);
        same.map(|(number, _)| number).min_by_key(|number| number.abs_diff(near))
    }

    /// The masked text of `lines`. If there are `parts`, only those and the head, with each gap marked.
    pub fn text(&self, lines: &Lines, parts: &[Lines]) -> String {
        let is_whole = parts.is_empty();
        let is_kept = |number: u32| {
            is_whole
                || number < lines.start() + HEAD_LINES
                || parts.iter().any(|part| part.contains(&number))
        };
        let mut kept = Vec::new();
        for (line, number) in self.slice(lines.clone()).zip(lines.clone()) {
            if is_kept(number) {
                kept.push(line);
            } else if is_kept(number - 1) {
                kept.push("[lines left out]");
            }
        }
        mask_file(&self.path, &kept.join("\n")) + "\n"
    }

    fn slice(&self, lines: Lines) -> impl Iterator<Item = &str> {
        let start = self.line_starts.get(*lines.start() as usize - 1);
        self.text[*start.unwrap_or(&self.text.len())..].lines().take(lines.count())
    }

    /// The outermost function around a line, else the innermost definition.
    pub fn around(&self, line: u32) -> Option<&Symbol> {
        let started =
            &self.definitions[..self.definitions.partition_point(|it| it.start_line <= line)];
        let mut around = started.iter().filter(|it| it.end_line >= line && it.kind != "module");
        around.clone().find(|it| is_function(it)).or_else(|| around.next_back())
    }

    /// What lies around each changed line.
    pub fn enclosing(&self, file: &File) -> Vec<&Symbol> {
        let mut removed_at_top = None;
        let mut found: Vec<&Symbol> = Vec::new();
        let mut places = 0;
        for line in
            file.lines().filter(|line| line.sign != Sign::Context && !line.text.trim().is_empty())
        {
            if places == MAX_PLACES
                || found
                    .last()
                    .is_some_and(|last| is_function(last) && span(last).contains(&line.number))
            {
                continue;
            }
            places += 1;
            // A removed line has the number of its successor. If it was indented, it belongs to what
            // came before, unless that was removed too.
            let is_removed = line.sign == Sign::Removed;
            if is_removed
                && (!line.text.starts_with([' ', '\t']) || removed_at_top == Some(line.number))
            {
                removed_at_top = Some(line.number);
                continue;
            }
            let number = if is_removed { line.number.saturating_sub(1) } else { line.number };
            found.extend(self.around(number));
        }
        found.sort_by_key(|definition| (definition.start_line, definition.end_line));
        found.dedup_by_key(|definition| span(definition));
        found
    }
}

pub fn span(definition: &Symbol) -> Lines {
    definition.start_line..=definition.end_line
}

fn is_function(definition: &Symbol) -> bool {
    matches!(&*definition.kind, "function" | "method" | "property" | "callback")
}
