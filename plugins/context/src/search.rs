//! `search_text`.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::workspace::{self, Query};
use toolpen_sdk::{Result, bail, skipped, user};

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
    /// Matches to skip, to continue.
    #[serde(default)]
    offset: u32,
}

pub fn search_text(arguments: SearchText) -> Result<String> {
    if arguments.pattern.is_empty() || arguments.pattern.contains('\n') {
        bail!("pattern must be one line of text, and not empty");
    }
    let mut query = Query {
        path: String::new(),
        globs: Vec::from_iter(arguments.glob.as_deref().and_then(workspace::glob)),
        pattern: arguments.pattern,
        is_regex: arguments.regex,
        ignore_case: arguments.ignore_case,
        offset: arguments.offset,
        most_chars: user::page_size(),
    };
    let mut lines = Vec::new();
    let mut skipped = Vec::new();
    let mut total = 0;
    let mut is_full = false;
    let places = places(arguments.path)?;
    for path in &places {
        query.path = path.clone();
        let found = workspace::grep(&query)?;
        // Once the page is full, the other places are searched only to count their matches.
        if !is_full {
            for hit in &found.hits {
                let line = format!("{}:{}:{}", one_line(&hit.path), hit.line, hit.text);
                query.most_chars = query.most_chars.saturating_sub(line.chars().count() as u32 + 1);
                lines.push(line);
            }
        }
        is_full |= u64::from(query.offset) + (found.hits.len() as u64) < found.total;
        query.offset = u64::from(query.offset).saturating_sub(found.total) as u32;
        total += found.total;
        skipped.extend(found.skipped);
    }

    let next = u64::from(arguments.offset) + lines.len() as u64;
    if lines.is_empty() && arguments.offset > 0 {
        bail!("offset is {}, but there are {total} matches", arguments.offset);
    }
    if lines.is_empty() {
        let headline =
            if skipped.is_empty() { "No matches." } else { "No matches in what was searched." };
        lines.push(format!("{headline}{}", likely_mistake(&query, &places)));
    }
    if arguments.offset == 0 {
        lines.extend(skipped::note(skipped).map(|note| format!("\n{note}")));
    }
    if next < total {
        let left = total - next;
        lines.push(format!(
            "\n{left} of {total} matches were left out. Continue with offset={next}."
        ));
    }
    Ok(lines.join("\n"))
}

/// A sentence to append, or nothing.
fn likely_mistake(query: &Query, places: &[String]) -> &'static str {
    let selects_nothing = |place: &String| {
        workspace::walk(place, &query.globs, false).is_ok_and(|listing| listing.files.is_empty())
    };
    let regex_marks = ["|", ".*", ".+", "\\b", "\\d", "\\s", "\\w", "\\("];
    if !query.globs.is_empty() && places.iter().all(selects_nothing) {
        " No file fits glob, so nothing was searched. Write it as *.py, *.{py,md} or **/tests/*.py, and give a folder that git ignores as path."
    } else if !query.is_regex && regex_marks.iter().any(|mark| query.pattern.contains(mark)) {
        " The pattern was taken literally: set regex to have it read as one."
    } else {
        ""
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
