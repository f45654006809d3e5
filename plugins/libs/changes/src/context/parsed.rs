//! One source file, and the snippets that can be cut from it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use memchr::memmem;
use toolpen_sdk::syntax::{self, Definition};

use crate::change::File;
use crate::lines::Sign;
use crate::secrets::mask_file;

/// A longer definition is abridged to its head and the parts that matter.
const MAX_UNABRIDGED_LINES: u32 = 160;
const HEAD_LINES: u32 = 5;

/// The budget is long used up before this many changed places have been shown.
const MAX_PLACES: usize = 1000;

pub type Words = BTreeSet<String>;
pub type Lines = RangeInclusive<u32>;

pub struct Parsed {
    pub path: String,
    text: String,
    line_starts: Vec<usize>,
    pub definitions: Vec<Definition>,
}

impl Parsed {
    pub fn new(path: &str, text: String) -> Self {
        let definitions = syntax::outline_of(path, &text).definitions;
        let after_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let line_starts =
            [0].into_iter().chain(after_breaks).filter(|&at| at < text.len()).collect();
        Self { path: path.into(), text, line_starts, definitions }
    }

    pub fn all_lines(&self) -> Lines {
        1..=self.line_starts.len() as u32
    }

    pub fn words_in(&self, lines: Lines) -> Words {
        words(self.slice(lines))
    }

    /// The masked text of `lines`. If they are many, only their head and `parts`, with each gap marked.
    pub fn text(&self, lines: &Lines, parts: &[Lines]) -> String {
        let is_whole =
            parts.is_empty() || lines.end().saturating_sub(*lines.start()) < MAX_UNABRIDGED_LINES;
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

    /// Those that no other definition but a module holds.
    pub fn outermost(&self) -> impl Iterator<Item = &Definition> {
        let mut taken_to = 0;
        let not_modules = self.definitions.iter().filter(|definition| definition.kind != "module");
        not_modules.filter(move |definition| {
            let is_outermost = definition.depth == 0 || definition.start_line > taken_to;
            taken_to = taken_to.max(definition.end_line);
            is_outermost
        })
    }

    /// The functions that hold one of `names`, other than those names' own.
    pub fn mentioning(&self, names: &Words) -> impl Iterator<Item = &Definition> {
        let is_in_word = |c: Option<char>| c.is_some_and(is_word_character);
        let is_whole = |at: usize, name: &String| {
            !is_in_word(self.text[..at].chars().next_back())
                && !is_in_word(self.text[at + name.len()..].chars().next())
        };
        let mentions = names.iter().filter(|name| !name.is_empty()).flat_map(|name| {
            memmem::find_iter(self.text.as_bytes(), name).filter(move |&at| is_whole(at, name))
        });
        let lines: BTreeSet<_> = mentions
            .map(|at| self.line_starts.partition_point(|&start| start <= at) as u32)
            .collect();
        let is_user = move |found: &&Definition| {
            is_function(found)
                && !names.contains(short_name(found))
                && lines
                    .range(found.start_line..)
                    .next()
                    .is_some_and(|&line| line <= found.end_line)
        };
        self.definitions.iter().filter(is_user)
    }

    /// For each changed line, the outermost function around it, else the innermost definition.
    pub fn enclosing(&self, file: &File) -> Vec<&Definition> {
        let mut removed_at_top = None;
        let mut found: Vec<&Definition> = Vec::new();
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
            let started = &self.definitions
                [..self.definitions.partition_point(|definition| definition.start_line <= number)];
            let mut around = started
                .iter()
                .filter(|definition| definition.end_line >= number && definition.kind != "module");
            found.extend(
                around
                    .clone()
                    .find(|definition| is_function(definition))
                    .or_else(|| around.next_back()),
            );
        }
        found.sort_by_key(|definition| (definition.start_line, definition.end_line));
        found.dedup_by_key(|definition| span(definition));
        found
    }
}

pub fn span(definition: &Definition) -> Lines {
    definition.start_line..=definition.end_line
}

/// `run` for `Task::run`.
pub fn short_name(definition: &Definition) -> &str {
    definition.name.rsplit("::").next().unwrap_or_default()
}

fn is_function(definition: &Definition) -> bool {
    matches!(&*definition.kind, "function" | "method" | "callback")
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

pub fn words<'a>(lines: impl Iterator<Item = &'a str>) -> Words {
    let words = lines.flat_map(|line| line.split(|c| !is_word_character(c)));
    words.filter(|word| !word.is_empty()).map(Into::into).collect()
}
