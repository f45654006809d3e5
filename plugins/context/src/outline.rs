//! `get_file_outline`.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::{fence, one_line};
use toolpen_sdk::syntax::{self, Definition};
use toolpen_sdk::{Result, bail, page, workspace};

/// How many definitions of one name are shown.
const MAX_SOURCES: usize = 12;

/// List a source file's definitions with their line ranges, or get the source of one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetFileOutline {
    file_path: String,
    /// A definition's name, or Outer.name.
    symbol: Option<String>,
}

pub fn get_file_outline(arguments: GetFileOutline) -> Result<String> {
    let file = workspace::read_lines(&arguments.file_path, None)?;
    let path = one_line(&file.location.path);
    let outline = syntax::outline_of(&file.location.path, &file.text);
    let caveat = outline
        .partial
        .map(|reason| format!("\n\nThis answer may be partial: {reason}."))
        .unwrap_or_default();
    let title = |found: &Definition| {
        format!(
            "{} {}, lines {}-{}",
            found.kind,
            one_line(&found.name),
            found.start_line,
            found.end_line
        )
    };

    let Some(symbol) = arguments.symbol.filter(|symbol| !symbol.trim().is_empty()) else {
        let entry = |found: &Definition| {
            format!("{}- {}\n", "  ".repeat(found.depth as usize), title(found))
        };
        let list: String = outline.definitions.iter().map(entry).collect();
        let shown = page::first(&list);
        let end = match outline.definitions.get(page::count_lines(shown)) {
            Some(next) => format!(
                "\n\nThe definitions from line {} on were left out: search_text finds them.",
                next.start_line
            ),
            None if list.is_empty() => "No definitions were found.".into(),
            None => String::new(),
        };
        return Ok(format!("## {path}\n\n{}{end}{caveat}", shown.trim_end()));
    };

    let lines: Vec<_> = file.text.split_inclusive('\n').collect();
    let mut room = page::Room::page();
    let source = |found: &Definition| {
        let text =
            lines[found.start_line as usize - 1..lines.len().min(found.end_line as usize)].concat();
        let shown = room.first(&text);
        room.take(shown);
        let next = found.start_line as usize + shown.matches('\n').count();
        let cut = if shown.len() < text.len() {
            format!(
                "\n\nThe rest was left out. Continue with get_file_content and start_line={next}."
            )
        } else {
            String::new()
        };
        format!("## {path}: {}\n\n{}{cut}", title(found), fence("", shown))
    };
    let mut found = named(&outline.definitions, symbol.trim());
    // `res.send = function () {}` stands inside nothing.
    if found.is_empty()
        && let Some((_, name)) = symbol.trim().rsplit_once('.')
    {
        found = named(&outline.definitions, name);
        found.retain(|definition| definition.depth == 0);
    }
    let more = found.len().saturating_sub(MAX_SOURCES);
    let mut sources: Vec<_> = found.into_iter().take(MAX_SOURCES).map(source).collect();
    if more > 0 {
        sources.push(format!("{more} more have that name. Call without symbol to see where."));
    }
    if sources.is_empty() {
        bail!(
            "{path} does not define {symbol}: call without symbol to see what it does define{caveat}"
        );
    }
    Ok(sources.join("\n\n") + &caveat)
}

/// Those whose name, with the names around it, ends in `symbol`.
fn named<'a>(definitions: &'a [Definition], symbol: &str) -> Vec<&'a Definition> {
    let wanted = format!(".{}", symbol.replace("::", "."));
    let mut around = Vec::new();
    let is_it = |found: &&Definition| {
        around.truncate(found.depth as usize);
        around.push(found.name.replace("::", "."));
        format!(".{}", around.join(".")).ends_with(&wanted)
    };
    definitions.iter().filter(is_it).collect()
}
