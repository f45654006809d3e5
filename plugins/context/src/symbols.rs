//! `find_symbol`, and the choice of the one definition that other tools work on.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::file_kinds::{Role, classify};
use toolpen_sdk::markdown::{fence, one_line};
use toolpen_sdk::syntax::Symbol;
use toolpen_sdk::{Result, bail, page};

use crate::scope::{Scope, counted, with_notes};

const PAGE_SIZE: usize = 50;

/// How many definitions an error offers to choose from.
const MAX_CHOICES: usize = 20;

/// A longer definition is cut, unless its source was asked for.
const MAX_UNASKED_LINES: usize = 80;

const KINDS: [&str; 12] = [
    "function", "method", "class", "type", "module", "macro", "variable", "field", "property",
    "variant", "callback", "heading",
];

/// Find where a name is defined. One match comes with its source.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindSymbol {
    /// name or Owner.name
    name: String,
    path: Option<String>,
    /// Such as function, method or class.
    kind: Option<String>,
    /// Show the source of all matches, or of none.
    source: Option<bool>,
    #[serde(default)]
    offset: usize,
}

pub fn find_symbol(arguments: FindSymbol) -> Result<String> {
    let name = checked(&arguments.name)?;
    let kind = arguments.kind.as_deref().map(|kind| match kind {
        "interface" | "struct" | "enum" | "trait" => "type",
        other => other,
    });
    if let Some(kind) = kind.filter(|kind| !KINDS.contains(kind)) {
        bail!("{kind:?} is no kind: use one of {}", KINDS.join(", "));
    }
    let scopes = Scope::each(arguments.path.as_deref())?;
    let mut found = Vec::new();
    let mut notes = Vec::new();
    for scope in &scopes {
        let search = scope.project.find_symbols(name, &scope.path)?;
        found.extend(search.symbols.into_iter().map(|symbol| (scope, symbol)));
        notes.extend(scope.skipped_note(search.skipped));
    }
    let of_any_kind = found.len();
    found.retain(|(_, symbol)| kind.is_none_or(|kind| is_of_kind(symbol, kind)));
    found.sort_by_cached_key(|(_, symbol)| rank(symbol));
    if found.is_empty() {
        let body = match of_any_kind {
            0 => not_found(name),
            others => format!(
                "None of the {} of {} is of that kind.",
                counted(others, "definition"),
                one_line(name)
            ),
        };
        return Ok(with_notes(body, notes));
    }

    let max_lines = match arguments.source {
        Some(true) => usize::MAX,
        None if found.len() == 1 => MAX_UNASKED_LINES,
        _ => 0,
    };
    let describe =
        |(scope, symbol): &(&Scope, Symbol)| match scope.project.read_text(&symbol.place.path) {
            Ok(text) if max_lines > 0 => {
                format!("{}\n{}", line_of(scope, symbol), source_of(symbol, &text, max_lines))
            }
            _ => line_of(scope, symbol),
        };
    let (list, footer) =
        page::of_list(found.iter().map(describe), arguments.offset, PAGE_SIZE, "definitions")?;
    Ok(with_notes(list, [footer.trim().to_owned()].into_iter().chain(notes)))
}

/// The one thing that a name means. If there are several, the error lists them.
pub fn the_definition(
    name: &str,
    file_path: Option<&str>,
    line: Option<u32>,
) -> Result<(Scope, Symbol)> {
    let name = checked(name)?;
    if line.is_some() && file_path.is_none() {
        bail!("line needs file_path");
    }
    let mut scopes = Scope::each(file_path)?;
    let mut found = Vec::new();
    let mut notes = Vec::new();
    for (index, scope) in scopes.iter().enumerate() {
        let search = scope.project.identify(name, &scope.path, line)?;
        found.extend(search.symbols.into_iter().map(|symbol| (index, symbol)));
        notes.extend(scope.skipped_note(search.skipped));
    }
    // A title in the documentation is not what a name in code means, nor is a test's stand-in.
    let is_aside = |it: &Symbol| {
        is_title(it)
            || (matches!(&*it.kind, "method" | "field") && it.owner.is_none() && rank(it).1)
    };
    if found.iter().any(|(_, symbol)| !is_aside(symbol)) {
        found.retain(|(_, symbol)| !is_aside(symbol));
    }
    match (found.len(), file_path) {
        (1, _) => {
            let (index, symbol) = found.remove(0);
            Ok((scopes.swap_remove(index), symbol))
        }
        (0, None) => bail!("{}", with_notes(not_found(name), notes)),
        (0, Some(path)) => {
            let place = line.map_or_else(
                || one_line(path).into(),
                |line| format!("Line {line} of {}", one_line(path)),
            );
            let body = format!(
                "{place} neither defines {0} nor surely uses a definition of it. find_symbol shows where {0} is defined.",
                one_line(name)
            );
            bail!("{}", with_notes(body, notes))
        }
        (count, _) => {
            found.sort_by_cached_key(|(_, symbol)| rank(symbol));
            let choices: Vec<_> = found
                .iter()
                .take(MAX_CHOICES)
                .map(|(index, symbol)| line_of(&scopes[*index], symbol))
                .collect();
            let more = (count > MAX_CHOICES).then(|| "find_symbol lists the rest.".into());
            let body = format!(
                "{} has {count} definitions. Choose one as Owner.name, or with file_path and line:\n{}",
                one_line(name),
                choices.join("\n")
            );
            bail!("{}", with_notes(body, more))
        }
    }
}

/// `Owner.name`, or `name`.
pub fn full_name(symbol: &Symbol) -> String {
    let owner = symbol.owner.as_ref().map(|owner| format!("{owner}.")).unwrap_or_default();
    one_line(&(owner + &symbol.name)).into()
}

/// The source of a definition in a fence. If it is cut, a line says how to get the rest.
pub fn source_of(symbol: &Symbol, text: &str, max_lines: usize) -> String {
    let (first, last) = (symbol.start_line as usize, symbol.end_line as usize);
    let lines = text.split_inclusive('\n').skip(first - 1).take(max_lines.min(last + 1 - first));
    let source: String = lines.collect();
    let shown = page::first(&source);
    let next = first + shown.matches('\n').count();
    let is_whole = shown.len() == source.len() && first + page::count_lines(shown) > last;
    if is_whole {
        return fence("", shown);
    }
    format!(
        "{}\nThe rest was left out. Continue with get_file_content, start_line={next} and end_line={last}.",
        fence("", shown)
    )
}

fn line_of(scope: &Scope, symbol: &Symbol) -> String {
    let owner = symbol
        .owner
        .as_ref()
        .map(|owner| format!("  (in {})", one_line(owner)))
        .unwrap_or_default();
    format!(
        "{}:{}: {}{owner}",
        one_line(&scope.shown(&symbol.place.path)),
        symbol.line,
        one_line(&symbol.signature)
    )
}

fn checked(name: &str) -> Result<&str> {
    match name.trim().trim_end_matches("()") {
        "" => bail!("name is empty"),
        name => Ok(name),
    }
}

fn not_found(name: &str) -> String {
    let hint = if name.contains(['.', ':', '/']) {
        "Try the last name alone, since it may be inherited."
    } else {
        "Names are exact, and those of libraries are not known: try search_text."
    };
    format!("No definition of {} was found. {hint}", one_line(name))
}

/// A method is a function too, and a class a type.
fn is_of_kind(symbol: &Symbol, kind: &str) -> bool {
    symbol.kind == kind
        || matches!(
            (&*symbol.kind, kind),
            ("method", "function") | ("class", "type") | ("type", "class")
        )
}

fn is_title(symbol: &Symbol) -> bool {
    matches!(&*symbol.kind, "heading" | "callback")
}

/// The product's own functions and types come first.
fn rank(symbol: &Symbol) -> (bool, bool, bool) {
    let is_data = matches!(&*symbol.kind, "field" | "variable");
    (is_title(symbol), classify(&symbol.place.path).role != Role::Product, is_data)
}
