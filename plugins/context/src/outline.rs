//! `get_file_outline`.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::syntax::{self, Symbol};
use toolpen_sdk::{Result, bail, page, workspace};

use crate::scope::with_notes;
use crate::symbols::{full_name, source_of};

/// How many definitions of one name are shown.
const MAX_SOURCES: usize = 12;

/// List a file's definitions with their lines and signatures, or get the source of one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetFileOutline {
    file_path: String,
    /// name or Owner.name
    symbol: Option<String>,
}

pub fn get_file_outline(arguments: GetFileOutline) -> Result<String> {
    let file = workspace::read_lines(&arguments.file_path, None)?;
    let path = one_line(&file.location.path);
    let outline = syntax::symbols_of(&file.location.path, &file.text);
    let caveat = outline.partial.map(|reason| format!("This answer may be partial: {reason}."));
    let Some(name) = arguments.symbol.as_deref().map(str::trim).filter(|name| !name.is_empty())
    else {
        let (mut list, mut rest) = list_of(&outline.symbols);
        if rest.is_some() {
            let mut symbols = outline.symbols;
            symbols.retain(|it| !matches!(&*it.kind, "field" | "variant" | "variable" | "macro"));
            (list, rest) = list_of(&symbols);
            rest = Some(
                format!("Fields, variables and macros were left out. {}", rest.unwrap_or_default())
                    .trim()
                    .into(),
            );
        }
        return Ok(with_notes(format!("## {path}\n\n{list}"), rest.into_iter().chain(caveat)));
    };

    let found = named(&outline.symbols, name);
    if found.is_empty() {
        let body = format!(
            "{path} does not define {name}: call without symbol to see what it does define"
        );
        bail!("{}", with_notes(body, caveat));
    }
    let source = |it: &&Symbol| {
        let title =
            format!("{} {}, lines {}-{}", it.kind, full_name(it), it.start_line, it.end_line);
        format!("## {path}: {title}\n\n{}", source_of(it, &file.text, usize::MAX))
    };
    let mut room = page::Room::page();
    let sources: Vec<_> =
        found.iter().take(MAX_SOURCES).map(source).take_while(|it| room.take(it)).collect();
    let more = found.len() - sources.len();
    let more = (more > 0)
        .then(|| format!("{more} more have that name. Call without symbol to see where."));
    Ok(with_notes(sources.join("\n\n"), more.into_iter().chain(caveat)))
}

/// As many as fit a page, and a note on the rest.
fn list_of(symbols: &[Symbol]) -> (String, Option<String>) {
    if symbols.is_empty() {
        return ("No definitions were found.".into(), None);
    }
    let entry = |it: &Symbol| {
        let end =
            if it.end_line > it.start_line { format!("-{}", it.end_line) } else { String::new() };
        format!(
            "{}{}{end} {}",
            "  ".repeat(it.depth as usize),
            it.start_line,
            one_line(&it.signature)
        )
    };
    let mut room = page::Room::page();
    let lines: Vec<_> = symbols.iter().map(entry).take_while(|line| room.take(line)).collect();
    let note = |next: &Symbol| {
        format!(
            "The definitions from line {} on were left out: find_symbol finds them.",
            next.start_line
        )
    };
    (lines.join("\n"), symbols.get(lines.len()).map(note))
}

/// Those whose name, after its owner's or those of all that enclose it, ends in `name`.
fn named<'a>(symbols: &'a [Symbol], name: &str) -> Vec<&'a Symbol> {
    let wanted = format!(".{}", name.replace("::", "."));
    let mut around = Vec::new();
    let is_it = |it: &&Symbol| {
        around.truncate(it.depth as usize);
        around.push(it.name.clone());
        [around.join("."), full_name(it)].iter().any(|whole| format!(".{whole}").ends_with(&wanted))
    };
    symbols.iter().filter(is_it).collect()
}
