//! `search_text`.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::page::{self, Room};
use toolpen_sdk::workspace::{self, GrepOptions, Query, Skipped};
use toolpen_sdk::{Result, bail, skipped, user};

use crate::context_lines::ContextLines;

const DEFAULT_LIMIT: usize = 100;
const MAX_EXCLUDED: usize = 400;
const MAX_EXCLUDE_BYTES: usize = 20_000;

/// With this many lines on either side, one match still fits a page.
const MAX_CONTEXT: u32 = 50;

/// Find the lines that match, as path:line:text, sorted. Binary and git-ignored files are left out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchText {
    /// Literal text within one line, unless regex is set.
    pattern: String,
    /// Rust regex syntax: no look-around or backreferences.
    #[serde(default)]
    regex: bool,
    #[serde(default)]
    ignore_case: bool,
    /// A file or folder, even one that git ignores. Default: every root.
    path: Option<String>,
    /// Which files to search, as in list_files: *.rs or src/**/*.{ts,tsx}.
    glob: Option<String>,
    /// Names or globs to leave out.
    #[serde(default)]
    exclude: Vec<String>,
    #[serde(default)]
    include_ignored: bool,
    /// Match whole words only.
    #[serde(default)]
    word: bool,
    /// Lines to show around each match.
    #[serde(default)]
    context: u32,
    /// files gives only the paths, and count adds their numbers of matches.
    output: Option<Form>,
    /// Default: 100.
    limit: Option<NonZeroUsize>,
    #[serde(default)]
    offset: u32,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Form {
    Lines,
    Files,
    Count,
}

struct Search {
    query: Query,
    options: GrepOptions,
    places: Vec<String>,
    limit: usize,
}

/// One page of what was found. Its text is empty if nothing matches.
struct Found {
    text: String,
    footer: String,
    skipped: Vec<Skipped>,
}

pub fn search_text(arguments: SearchText) -> Result<String> {
    if arguments.pattern.is_empty() || arguments.pattern.contains('\n') {
        bail!("pattern must be one line of text, and not empty");
    }
    if arguments.context > MAX_CONTEXT {
        bail!("context is at most {MAX_CONTEXT} lines");
    }
    let search = Search::new(&arguments)?;
    let Found { mut text, footer, skipped } = match arguments.output.unwrap_or(Form::Lines) {
        Form::Lines => search.lines(arguments.context)?,
        form => search.files(form == Form::Count)?,
    };
    if text.is_empty() {
        let headline =
            if skipped.is_empty() { "No matches." } else { "No matches in what was searched." };
        text = format!("{headline}{}", search.likely_mistake(arguments.include_ignored));
    }
    if arguments.offset == 0 {
        text.extend(skipped::note(skipped).map(|note| format!("\n\n{note}")));
    }
    Ok(text + &footer)
}

impl Search {
    fn new(arguments: &SearchText) -> Result<Self> {
        if arguments.exclude.iter().any(|pattern| workspace::is_absolute(pattern)) {
            bail!("exclude takes names, or paths relative to the folder that is searched");
        }
        // Models also write several in one text. A name may be a folder's, such as `tests`.
        let patterns = arguments
            .exclude
            .iter()
            .flat_map(|text| text.split(move |c| c == ',' && !text.contains('{')));
        let globs = patterns.filter_map(workspace::glob);
        let excluded: Vec<_> = globs.flat_map(|glob| [format!("{glob}/**"), glob]).collect();
        if excluded.iter().map(String::len).sum::<usize>() > MAX_EXCLUDE_BYTES
            || excluded.len() > MAX_EXCLUDED
        {
            bail!("exclude is too long: use fewer and shorter globs");
        }
        let options = GrepOptions::new();
        options.set_whole_word(arguments.word);
        options.set_include_ignored(arguments.include_ignored);
        options.set_exclude(&excluded);
        let query = Query {
            path: String::new(),
            globs: Vec::from_iter(arguments.glob.as_deref().and_then(workspace::glob)),
            pattern: arguments.pattern.clone(),
            is_regex: arguments.regex,
            ignore_case: arguments.ignore_case,
            offset: arguments.offset,
            most_chars: user::page_size(),
        };
        let limit = arguments.limit.map_or(DEFAULT_LIMIT, NonZeroUsize::get);
        Ok(Self { query, options, places: places(arguments.path.clone())?, limit })
    }

    fn lines(&self, context: u32) -> Result<Found> {
        let mut query = self.query.clone();
        let mut hits = Vec::new();
        let mut skipped = Vec::new();
        let mut total = 0;
        let mut is_full = false;
        for path in &self.places {
            query.path = path.clone();
            let found = workspace::grep_with(&query, &self.options)?;
            let has_more = u64::from(query.offset) + (found.hits.len() as u64) < found.total;
            // Once the page is full, the other places are searched only to count their matches.
            if !is_full {
                hits.extend(found.hits);
            }
            is_full |= has_more;
            query.offset = u64::from(query.offset).saturating_sub(found.total) as u32;
            total += found.total;
            skipped.extend(found.skipped);
        }
        let offset = self.query.offset;
        if hits.is_empty() && offset > 0 {
            bail!("offset is {offset}, but there are {total} matches");
        }

        let mut room = Room::page();
        let mut context = ContextLines::new(context);
        let mut shown = Vec::new();
        for (index, hit) in hits.iter().enumerate().take(self.limit) {
            let lines = context.show(hit, hits.get(index + 1))?;
            if !room.take(&lines) {
                break;
            }
            shown.push(lines);
        }
        let next = u64::from(offset) + shown.len() as u64;
        let footer = match total.saturating_sub(next) {
            0 => String::new(),
            left => format!(
                "\n\noutput=count shows where the matches are. {left} of {total} matches were left out. Continue with offset={next}."
            ),
        };
        Ok(Found { text: shown.join("\n"), footer, skipped })
    }

    fn files(&self, has_counts: bool) -> Result<Found> {
        let mut files = Vec::new();
        let mut skipped = Vec::new();
        for path in &self.places {
            let query = Query { path: path.clone(), ..self.query.clone() };
            let counts = workspace::count_matches(&query, &self.options)?;
            files.extend(counts.files);
            skipped.extend(counts.skipped);
        }
        if has_counts {
            files.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        }
        let line = |(path, count): &(String, u64)| {
            if has_counts { format!("{}:{count}", one_line(path)) } else { one_line(path).into() }
        };
        let (mut text, footer) =
            page::of_list(files.iter().map(line), self.query.offset as usize, self.limit, "files")?;
        if has_counts && !files.is_empty() {
            let total: u64 = files.iter().map(|(_, count)| count).sum();
            text += &format!("\n\nMatching lines in all: {total}. Files: {}.", files.len());
        }
        Ok(Found { text, footer, skipped })
    }

    /// A sentence to append, or nothing.
    fn likely_mistake(&self, include_ignored: bool) -> &'static str {
        let Self { query, places, .. } = self;
        let selects_nothing = |place: &String| {
            workspace::walk(place, &query.globs, include_ignored)
                .is_ok_and(|listing| listing.files.is_empty())
        };
        let regex_marks = ["|", ".*", ".+", "\\b", "\\d", "\\s", "\\w", "\\("];
        if !query.globs.is_empty() && places.iter().all(selects_nothing) {
            " No file fits glob, so nothing was searched. Write it as *.py, *.{py,md} or **/tests/*.py, and set include_ignored for what git ignores."
        } else if !query.is_regex && regex_marks.iter().any(|mark| query.pattern.contains(mark)) {
            " The pattern was taken literally: set regex to have it read as one."
        } else {
            ""
        }
    }
}

/// The given path, else every root that does not lie in another.
fn places(path: Option<String>) -> Result<Vec<String>> {
    if let Some(path) = path.filter(|path| !path.is_empty()) {
        return Ok(vec![path]);
    }
    let roots: Vec<_> = workspace::roots()?.into_iter().map(|root| root.path).collect();
    let is_inside = |root: &String, other: &String| {
        root.strip_prefix(other).is_some_and(|rest| rest.starts_with(['/', '\\']))
    };
    Ok(roots
        .iter()
        .filter(|root| !roots.iter().any(|other| is_inside(root, other)))
        .cloned()
        .collect())
}
