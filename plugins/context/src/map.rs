//! `get_repo_map`.

use std::collections::HashSet;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::syntax::Symbol;
use toolpen_sdk::{Result, page};

use crate::scope::{Scope, counted, with_notes};

const DEFAULT_TOKENS: u32 = 1500;

/// About what one page holds.
const MAX_TOKENS: u32 = 10_000;
const BYTES_PER_TOKEN: usize = 4;

/// No line of the map takes fewer tokens, which bounds how many definitions can be of use.
const MIN_TOKENS_PER_LINE: u32 = 3;
const MAX_SIGNATURE_CHARS: usize = 120;

/// Get an overview of a project: its most used definitions, with signatures, by file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetRepoMap {
    path: Option<String>,
    /// Files or names to centre on.
    #[serde(default)]
    focus: Vec<String>,
    /// Default: 1500.
    max_tokens: Option<NonZeroU32>,
}

pub fn get_repo_map(arguments: GetRepoMap) -> Result<String> {
    let scope = Scope::of(arguments.path.as_deref().unwrap_or("."))?;
    let tokens = arguments.max_tokens.map_or(DEFAULT_TOKENS, NonZeroU32::get).min(MAX_TOKENS);
    // What is no path is a name.
    let focus: Vec<_> =
        arguments.focus.into_iter().map(|item| scope.inner(&item).unwrap_or(item)).collect();
    let ranking =
        scope.project.rank_symbols(&scope.path, &focus, tokens / MIN_TOKENS_PER_LINE + 1)?;

    let mut room = tokens as usize * BYTES_PER_TOKEN;
    let mut paths = HashSet::new();
    let fits = |symbol: &&Symbol| {
        let heading =
            if paths.insert(symbol.place.path.clone()) { symbol.place.path.len() + 1 } else { 0 };
        let left = room.checked_sub(heading + line_of(symbol).len() + 1);
        room = left.unwrap_or(0);
        left.is_some()
    };
    let chosen: Vec<_> = ranking.symbols.iter().take_while(fits).collect();

    // Each file stands where its best definition ranks.
    let mut lines = Vec::new();
    let mut shown = HashSet::new();
    for path in chosen.iter().map(|symbol| &symbol.place.path).filter(|path| shown.insert(*path)) {
        let mut symbols: Vec<_> =
            chosen.iter().filter(|symbol| symbol.place.path == *path).collect();
        symbols.sort_by_key(|symbol| symbol.line);
        lines.push(one_line(&scope.shown(path)).into());
        lines.extend(symbols.into_iter().map(|symbol| line_of(symbol)));
    }
    // One line may define several names.
    lines.dedup();
    let body = if ranking.symbols.is_empty() {
        "No definitions were found.".into()
    } else {
        lines.join("\n")
    };

    let mut notes = Vec::new();
    if chosen.len() < ranking.symbols.len() {
        let size = format!(
            "{} from {} of {}",
            counted(chosen.len(), "definition"),
            shown.len(),
            counted(ranking.files as usize, "source file")
        );
        notes.push(format!("These are the {size} that rank first. For more, raise max_tokens, or give path or focus."));
    }
    if ranking.files_over_limit > 0 {
        notes.push(format!(
            "Not read: {} beyond the limit of one map. Give a folder as path.",
            counted(ranking.files_over_limit as usize, "file")
        ));
    } else if ranking.files_read < ranking.files {
        let left_out = counted((ranking.files - ranking.files_read) as usize, "file");
        notes.push(format!(
            "Not read: {left_out} of tests, examples and generated code. Give their folder as path."
        ));
    }
    notes.extend(
        ranking
            .unknown_focus
            .iter()
            .map(|item| format!("{} is neither a file nor a definition.", one_line(item))),
    );
    Ok(with_notes(
        page::first(&body).into(),
        notes.into_iter().chain(scope.skipped_note(ranking.skipped)),
    ))
}

fn line_of(symbol: &Symbol) -> String {
    let signature = page::first_chars(&symbol.signature, MAX_SIGNATURE_CHARS);
    let cut = if signature.len() < symbol.signature.len() { "…" } else { "" };
    let indent = if symbol.owner.is_some() { "  " } else { " " };
    format!("{indent}{} {}{cut}", symbol.line, one_line(signature))
}
