//! Searches the files that a walk finds, each in bounded memory.

mod in_view;
mod page;
mod trigrams;

use std::io;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use cap_std::fs::{File, Metadata};
use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{SearcherBuilder, sinks};

pub(super) use self::in_view::Summaries;
use self::in_view::Summary;
use self::trigrams::Trigrams;
use super::read::OpenText;
use super::resolve::{Lookup, Resolved, open_regular};
use super::walk::PathFilter;
use super::{Error, Result, WalkOptions, WalkedFile, Workspace};
use crate::base::skip::{Reason, Skip};
use crate::base::text::Lines;
use crate::base::threads::Unpoisoned;
use crate::base::{file_kind, paths};

/// Files that only keep an otherwise ignored folder in git.
const PLACEHOLDERS: [&str; 3] = [".gitkeep", ".keep", ".gitignore"];

/// Compiling a pattern takes time that grows faster than its length.
pub(super) const MAX_PATTERN_BYTES: usize = 10_000;

/// A larger file is searched a block at a time.
const MAX_BYTES_IN_MEMORY: u64 = 1 << 20;

#[derive(Default)]
pub struct GrepQuery {
    /// A file, or a folder to search as a walk lists it.
    pub path: String,
    pub globs: Vec<String>,
    pub exclude: Vec<String>,
    pub include_ignored: bool,
    pub pattern: String,
    pub is_regex: bool,
    pub ignore_case: bool,
    pub whole_word: bool,
    /// How many matching lines to pass over.
    pub offset: u32,
    /// About how much text to return. At least one line comes back.
    pub max_chars: u32,
}

pub struct Hit {
    pub path: String,
    pub line: u32,
    pub text: String,
}

pub struct Hits {
    /// One page, sorted by path and line.
    pub hits: Vec<Hit>,
    /// How many lines match in all.
    pub total: u64,
    pub skipped: Vec<Skip>,
}

struct Search<'a> {
    workspace: &'a Workspace,
    query: &'a GrepQuery,
    matcher: RegexMatcher,
}

/// The number of a file's matching lines, and why there may be more.
type Counted = Result<(u64, Option<Reason>), Reason>;

/// What the first pass has found, by the paths that results show.
#[derive(Default)]
pub struct Counts {
    /// The files that match, each with its number of matching lines.
    pub files: Vec<(String, u64)>,
    pub skipped: Vec<Skip>,
}

impl Workspace {
    /// Counts the matches of every file, and then reads again only the files of the wanted page,
    /// so memory does not grow with the number of matches.
    pub fn grep(&self, query: &GrepQuery) -> Result<Hits> {
        let search = Search { workspace: self, query, matcher: compile(query)? };
        let mut counts = search.count_all()?;
        let hits = search.page(&mut counts).map_err(|error| Error::io(&query.path, error))?;
        let total = counts.files.iter().map(|(_, count)| count).sum();
        Ok(Hits { hits, total, skipped: counts.without_usual_skips().skipped })
    }

    pub fn count_matches(&self, query: &GrepQuery) -> Result<Counts> {
        let search = Search { workspace: self, query, matcher: compile(query)? };
        Ok(search.count_all()?.without_usual_skips())
    }
}

fn compile(query: &GrepQuery) -> Result<RegexMatcher> {
    if query.pattern.len() > MAX_PATTERN_BYTES {
        return Err(Error::PatternTooLong);
    }
    RegexMatcherBuilder::new()
        .fixed_strings(!query.is_regex)
        .case_insensitive(query.ignore_case)
        .word(query.whole_word)
        .multi_line(true)
        .crlf(true)
        .build(&query.pattern)
        .map_err(Error::InvalidPattern)
}

impl Search<'_> {
    fn count_all(&self) -> Result<Counts> {
        let place = self.workspace.resolve(&self.query.path, Lookup::READ)?;
        let is_folder = place.existing()?.is_dir();
        let mut counts =
            if is_folder { self.count_in_folder(&place)? } else { self.count_in_file(&place)? };
        counts.files.sort_unstable();
        Ok(counts)
    }

    fn count_in_file(&self, place: &Resolved) -> Result<Counts> {
        let counted = self
            .count(place.open_file()?, &place.real, None)
            .map_err(|reason| place.skipped(reason))?;
        let mut counts = Counts::default();
        counts.add(&place.location.path, Ok(counted));
        Ok(counts)
    }

    fn count_in_folder(&self, place: &Resolved) -> Result<Counts> {
        let mut options = WalkOptions {
            globs: &self.query.globs,
            exclude: &self.query.exclude,
            takes_ignored: self.query.include_ignored,
            ..WalkOptions::default()
        };
        if !options.takes_ignored
            && let Some(part) = self.workspace.part_of_view(place)
            && let Some(counts) = self.count_in_view(place, &part, &PathFilter::new(options)?)?
        {
            return Ok(counts);
        }
        let counts = Mutex::new(Counts::default());
        let visitor = |file: &WalkedFile| {
            let counted = if file.is_link {
                self.count_through_link(place, file.path)
            } else {
                let opened = open_regular(file.folder, file.name).map_err(Reason::from);
                opened.and_then(|opened| self.count(opened, &place.real.join(file.path), None))
            };
            if counted != Ok((0, None)) {
                counts.locked().add_in(place, file.path, counted);
            }
        };
        let mut listing = self.workspace.visit(&self.query.path, options, &visitor)?;
        if means_ignored_files(place, listing.files.iter().map(String::as_str), &listing.ignored) {
            *counts.locked() = Counts::default();
            options.takes_ignored = true;
            listing = self.workspace.visit(&self.query.path, options, &visitor)?;
        }
        let mut counts = counts.into_unlocked();
        counts.add_left_out(place, listing.skipped, listing.ignored);
        Ok(counts)
    }

    fn count_through_link(&self, folder: &Resolved, path: &str) -> Counted {
        let (file, place) = self.open(&paths::below(&folder.location.path, path))?;
        self.count(file, &place.real, None)
    }

    /// Also fills in the file's summary, if it is given one.
    fn count(
        &self,
        file: (File, Metadata),
        real: &Path,
        summary: Option<&OnceLock<Summary>>,
    ) -> Counted {
        let mut count = 0;
        let outcome = self.for_each_match(file, real, summary, |_, _| {
            count += 1;
            true
        });
        if let (Some(summary), Err(Reason::Binary)) = (summary, &outcome) {
            summary.get_or_init(|| Summary::Binary);
        }
        Ok((count, self.doubt(outcome?)))
    }

    /// Why a file may hold more matches than were found.
    fn doubt(&self, is_malformed: bool) -> Option<Reason> {
        let is_only_ascii = || self.query.pattern.is_ascii() && !self.query.is_regex;
        (is_malformed && !is_only_ascii()).then_some(Reason::NotUtf8)
    }

    fn open(&self, path: &str) -> Result<((File, Metadata), Resolved), Reason> {
        let place = self.workspace.resolve(path, Lookup::READ)?;
        Ok((place.open_file()?, place))
    }

    /// Hands over each matching line with its number, until `visit` returns false. Says whether
    /// some bytes could not be decoded.
    fn for_each_match(
        &self,
        file: (File, Metadata),
        real: &Path,
        summary: Option<&OnceLock<Summary>>,
        mut visit: impl FnMut(u64, &[u8]) -> bool,
    ) -> Result<bool, Reason> {
        let max_line = self.workspace.limits().message_mib;
        let searcher = || {
            SearcherBuilder::new()
                .line_terminator(LineTerminator::crlf())
                .bom_sniffing(false)
                .heap_limit(Some(max_line.as_bytes()))
                .build()
        };
        let sink = sinks::Bytes(|number, line| Ok(visit(number, line)));
        match self.workspace.open_text(file, real, None, MAX_BYTES_IN_MEMORY)? {
            OpenText::Whole(bytes) => {
                let lines = Lines::of(&bytes);
                if let Some(summary) = summary {
                    summary.get_or_init(|| Summary::Text {
                        trigrams: Trigrams::of(&lines.text),
                        is_malformed: lines.is_malformed,
                    });
                }
                // Most files have no match, and need no searcher with its buffers.
                if self
                    .matcher
                    .find_candidate_line(lines.text.as_bytes())
                    .is_ok_and(|line| line.is_some())
                {
                    searcher().search_slice(&self.matcher, lines.text.as_bytes(), sink)?;
                }
                Ok(lines.is_malformed)
            }
            OpenText::Stream(mut stream) => {
                // The searcher's only error of its own is that its buffer is full.
                let explain = |error: io::Error| match error.raw_os_error() {
                    Some(_) => error.into(),
                    None => Reason::LineTooLong { mib: max_line.get() },
                };
                searcher().search_reader(&self.matcher, &mut stream, sink).map_err(explain)?;
                Ok(stream.is_malformed)
            }
        }
    }
}

/// Whoever names a folder that holds only ignored files means those.
fn means_ignored_files<'a>(
    folder: &Resolved,
    mut files: impl Iterator<Item = &'a str>,
    ignored: &[String],
) -> bool {
    let is_placeholder = |path: &str| PLACEHOLDERS.iter().any(|name| path.ends_with(name));
    !folder.location.relative.is_empty() && !ignored.is_empty() && files.all(is_placeholder)
}

impl Counts {
    /// Every search skips binary and ignored files, so they are named only if nothing was found.
    fn without_usual_skips(mut self) -> Self {
        if self.files.iter().any(|(_, count)| *count > 0) {
            self.skipped.retain(|skip| !matches!(skip.reason, Reason::Binary | Reason::Ignored));
        }
        self
    }

    fn add_left_out(&mut self, folder: &Resolved, skipped: Vec<Skip>, ignored: Vec<String>) {
        let ignored = ignored.into_iter().map(|path| Reason::Ignored.at(path));
        for Skip { path, reason } in skipped.into_iter().chain(ignored) {
            self.add_in(folder, &path, Err(reason));
        }
    }

    /// `path` is relative to the folder.
    fn add_in(&mut self, folder: &Resolved, path: &str, counted: Counted) {
        if counted != Ok((0, None)) {
            self.add(&paths::below(&folder.location.path, path), counted);
        }
    }

    fn add(&mut self, path: &str, counted: Counted) {
        let (count, mut reason) = counted.unwrap_or_else(|reason| (0, Some(reason)));
        if reason == Some(Reason::Binary)
            && Path::new(path).file_name().is_some_and(file_kind::is_source)
        {
            reason = Some(Reason::BinaryWithSourceName);
        }
        if count > 0 {
            self.files.push((path.into(), count));
        }
        // What has been deleted since it was listed holds no match.
        if let Some(reason) = reason
            && !reason.has_vanished()
        {
            self.skipped.push(reason.at(path));
        }
    }
}
