//! Searches the files that a walk finds, each in bounded memory.

use std::io;
use std::path::Path;
use std::sync::Mutex;

use cap_std::fs::{File, Metadata};
use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{SearcherBuilder, sinks};

use super::read::OpenText;
use super::resolve::{Lookup, Place, open_regular};
use super::{Error, Met, Result, WalkOptions, Workspace};
use crate::file_kind;
use crate::skip::{self, Reason, Skip};
use crate::text::Lines;
use crate::threads::Unpoisoned;
use crate::wit::workspace::{Hit, Hits, Query};

/// A longer line is shown only around its first match.
const LONGEST_LINE: usize = 400;

/// Files that only keep an otherwise ignored folder in git.
const PLACEHOLDERS: [&str; 3] = [".gitkeep", ".keep", ".gitignore"];

/// Compiling a pattern takes time that grows faster than its length.
const LONGEST_PATTERN: usize = 10_000;

/// A larger file is searched a block at a time.
const MOST_READ_AT_ONCE: u64 = 1 << 20;

struct Search<'a> {
    workspace: &'a Workspace,
    query: &'a Query,
    matcher: RegexMatcher,
}

/// What the first pass has found, by the paths that results show.
#[derive(Default)]
struct Survey {
    /// The files that match, each with its number of matching lines.
    counts: Vec<(String, u64)>,
    skipped: Vec<Skip>,
}

impl Workspace {
    /// Counts the matches of every file, and then reads again only the files of the wanted page,
    /// so memory does not grow with the number of matches.
    pub fn grep(&self, query: &Query) -> Result<Hits> {
        let search = Search { workspace: self, query, matcher: compile(query)? };
        let place = self.resolve(&query.path, Lookup::READ)?;
        let mut survey = if place.existing()?.is_dir() {
            search.survey_folder(&place)?
        } else {
            search.survey_file(&place)?
        };
        survey.counts.sort_unstable();
        let hits = search.page(&mut survey);
        let total = survey.counts.iter().map(|(_, count)| count).sum();
        // Those two are skipped in every search, and matter only where nothing was found.
        survey
            .skipped
            .retain(|skip| total == 0 || !matches!(skip.reason, Reason::Binary | Reason::Ignored));
        Ok(Hits { hits, total, skipped: skip::to_wit(survey.skipped) })
    }
}

fn compile(query: &Query) -> Result<RegexMatcher> {
    if query.pattern.len() > LONGEST_PATTERN {
        return Err(Error::TooLarge(format!(
            "the pattern is over {LONGEST_PATTERN} bytes: search for a part of it"
        )));
    }
    RegexMatcherBuilder::new()
        .fixed_strings(!query.is_regex)
        .case_insensitive(query.ignore_case)
        .multi_line(true)
        .crlf(true)
        .build(&query.pattern)
        .map_err(|error| {
            Error::Failed(format!("the pattern is not a valid regex for one line: {error}"))
        })
}

impl Search<'_> {
    fn survey_file(&self, place: &Place) -> Result<Survey> {
        let counted =
            self.count(place.open_file()?, &place.real).map_err(|reason| place.refusal(reason))?;
        let mut survey = Survey::default();
        survey.add(&place.location.path, Ok(counted));
        Ok(survey)
    }

    fn survey_folder(&self, place: &Place) -> Result<Survey> {
        let shown = |path: &str| match &*place.location.path {
            "." => path.to_owned(),
            folder => format!("{folder}/{path}"),
        };
        let survey = Mutex::new(Survey::default());
        let visitor = |file: &Met| {
            let counted = if file.is_link {
                self.open(&shown(file.path))
                    .and_then(|(opened, place)| self.count(opened, &place.real))
            } else {
                let opened = open_regular(file.folder, file.name).map_err(Reason::from);
                opened.and_then(|opened| self.count(opened, &place.real.join(file.path)))
            };
            if counted != Ok((0, None)) {
                survey.locked().add(&shown(file.path), counted);
            }
        };
        let mut options = WalkOptions { globs: &self.query.globs, ..WalkOptions::default() };
        let mut listing = self.workspace.visit(&self.query.path, options, &visitor)?;
        let is_root = place.location.relative.is_empty();
        let is_placeholder = |path: &String| PLACEHOLDERS.iter().any(|name| path.ends_with(name));
        if listing.files.iter().all(is_placeholder) && !listing.ignored.is_empty() && !is_root {
            // Whoever names a folder that holds only ignored files means those.
            *survey.locked() = Survey::default();
            options.takes_ignored = true;
            listing = self.workspace.visit(&self.query.path, options, &visitor)?;
        }
        let mut survey = survey.into_unlocked();
        let ignored = listing.ignored.into_iter().map(|path| Reason::Ignored.at(path));
        for Skip { path, reason } in listing.skipped.into_iter().chain(ignored) {
            survey.add(&shown(&path), Err(reason));
        }
        Ok(survey)
    }

    /// The number of matching lines, and why there may be more.
    fn count(&self, file: (File, Metadata), real: &Path) -> Result<(u64, Option<Reason>), Reason> {
        let mut count = 0;
        let is_malformed = self.for_each_match(file, real, |_, _| {
            count += 1;
            true
        })?;
        let is_only_ascii = self.query.pattern.is_ascii() && !self.query.is_regex;
        Ok((count, (is_malformed && !is_only_ascii).then_some(Reason::NotUtf8)))
    }

    /// The hits from the query's offset on. A file that can no longer be read leaves the survey.
    fn page(&self, survey: &mut Survey) -> Vec<Hit> {
        let mut to_pass = u64::from(self.query.offset);
        let mut room = self.query.most_chars as usize;
        let mut hits = Vec::new();
        let mut is_full = false;
        for (path, count) in &mut survey.counts {
            if to_pass >= *count {
                to_pass -= *count;
                continue;
            }
            let mut seen = 0;
            let take = |number: u64, line: &[u8]| {
                seen += 1;
                if seen <= to_pass {
                    return true;
                }
                let text = self.shown(line);
                let size =
                    path.len() + text.chars().count() + "::\n".len() + number.to_string().len();
                is_full = size > room && !hits.is_empty();
                if !is_full {
                    room = room.saturating_sub(size);
                    hits.push(Hit {
                        path: path.clone(),
                        line: number.try_into().unwrap_or(u32::MAX),
                        text,
                    });
                }
                !is_full && seen < *count
            };
            let outcome = self
                .open(path)
                .and_then(|(file, place)| self.for_each_match(file, &place.real, take));
            survey.skipped.extend(outcome.err().map(|reason| reason.at(&*path)));
            if is_full {
                break;
            }
            // The file may have changed since it was counted.
            *count = seen;
            to_pass = 0;
        }
        hits
    }

    fn open(&self, path: &str) -> Result<((File, Metadata), Place), Reason> {
        let place = self.workspace.resolve(path, Lookup::READ)?;
        Ok((place.open_file()?, place))
    }

    /// Hands over each matching line with its number, until `visit` returns false. Says whether
    /// some bytes could not be decoded.
    fn for_each_match(
        &self,
        file: (File, Metadata),
        real: &Path,
        mut visit: impl FnMut(u64, &[u8]) -> bool,
    ) -> Result<bool, Reason> {
        let longest_line = self.workspace.config.limits.message_mib;
        let searcher = || {
            SearcherBuilder::new()
                .line_terminator(LineTerminator::crlf())
                .bom_sniffing(false)
                .heap_limit(Some(longest_line.as_bytes()))
                .build()
        };
        let sink = sinks::Bytes(|number, line| Ok(visit(number, line)));
        match self.workspace.open_text(file, real, None, MOST_READ_AT_ONCE)? {
            OpenText::Whole(bytes) => {
                let lines = Lines::of(&bytes);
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
                    None => Reason::LineTooLong { mib: longest_line.get() },
                };
                searcher().search_reader(&self.matcher, &mut stream, sink).map_err(explain)?;
                Ok(stream.is_malformed)
            }
        }
    }

    fn shown(&self, line: &[u8]) -> String {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(line));
        if line.len() <= LONGEST_LINE {
            return line.into();
        }
        let at = self.matcher.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
        let start = line.floor_char_boundary(at.saturating_sub(LONGEST_LINE / 4));
        let end = line.floor_char_boundary(start + LONGEST_LINE);
        let mark = |is_cut| if is_cut { "[…]" } else { "" };
        [mark(start > 0), &line[start..end], mark(end < line.len())].concat()
    }
}

impl Survey {
    fn add(&mut self, path: &str, counted: Result<(u64, Option<Reason>), Reason>) {
        let (count, mut reason) = counted.unwrap_or_else(|reason| (0, Some(reason)));
        if reason == Some(Reason::Binary)
            && Path::new(path).file_name().is_some_and(file_kind::is_source)
        {
            reason = Some(Reason::BinaryWithSourceName);
        }
        if count > 0 {
            self.counts.push((path.into(), count));
        }
        // What has been deleted since it was listed holds no match.
        self.skipped
            .extend(reason.filter(|reason| !reason.has_vanished()).map(|reason| reason.at(path)));
    }
}
