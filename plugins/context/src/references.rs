//! `find_references`.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::syntax::{Reference, ReferenceKind, ReferenceQuery};
use toolpen_sdk::{Result, bail, page};

use crate::scope::{Scope, with_notes};
use crate::symbols::{full_name, the_definition};

const DEFAULT_LIMIT: u32 = 40;

/// No page holds more.
const MAX_LIMIT: u32 = 2000;

/// Find the uses of a definition, through imports and types.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindReferences {
    /// name or Owner.name
    name: String,
    /// With line, chooses among definitions.
    file_path: Option<String>,
    line: Option<u32>,
    kind: Option<Kind>,
    path: Option<String>,
    limit: Option<NonZeroU32>,
    #[serde(default)]
    offset: u32,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Call,
    Import,
    Implements,
    Any,
}

pub fn find_references(arguments: FindReferences) -> Result<String> {
    let (scope, symbol) =
        the_definition(&arguments.name, arguments.file_path.as_deref(), arguments.line)?;
    let (kind, one, noun) = match arguments.kind.unwrap_or(Kind::Any) {
        Kind::Call => (Some(ReferenceKind::Call), "call", "calls"),
        Kind::Import => (Some(ReferenceKind::Import), "import", "imports"),
        Kind::Implements => {
            (Some(ReferenceKind::Implements), "subtype or override", "subtypes or overrides")
        }
        Kind::Any => (None, "use", "uses"),
    };
    let query = ReferenceQuery {
        kind,
        path: arguments
            .path
            .as_deref()
            .map(|path| scope.inner(path))
            .transpose()?
            .unwrap_or_default(),
        offset: arguments.offset,
        limit: arguments.limit.map_or(DEFAULT_LIMIT, NonZeroU32::get).min(MAX_LIMIT),
    };
    let found = scope.project.find_references(&symbol.place, &query)?;
    let total = (found.sure + found.possible) as usize;
    let offset = arguments.offset as usize;
    if offset > 0 && offset >= total {
        bail!("offset is {offset}, but there are {total} {noun}");
    }

    let subject = format!(
        "{noun} of {} ({}:{})",
        full_name(&symbol),
        one_line(&scope.shown(&symbol.place.path)),
        symbol.line
    );
    let mut lines = vec![match (found.sure, found.possible) {
        (0, 0) => format!("No {subject} were found."),
        (1, 0) => format!("1 {}:", subject.replacen(noun, one, 1)),
        (sure, 0) => format!("{sure} {subject}:"),
        (sure, possible) => format!("{sure} sure and {possible} possible {subject}:"),
    }];
    let mut room = page::Room::below(&lines[0]);
    let mut next = offset;
    let mut was_sure = true;
    for reference in &found.references {
        let line = line_of(&scope, reference);
        if !room.take(&line) {
            break;
        }
        if std::mem::replace(&mut was_sure, reference.is_sure) && !reference.is_sure {
            lines.push("Possible, since they may mean something else of that name:".into());
        }
        lines.push(line);
        next += 1;
    }
    let more = (next < total).then(|| {
        format!(
            "{} were left out. Continue with offset={next}, or narrow with kind or path.",
            total - next
        )
    });
    Ok(with_notes(lines.join("\n"), more.into_iter().chain(scope.skipped_note(found.skipped))))
}

pub fn line_of(scope: &Scope, reference: &Reference) -> String {
    let around =
        reference.enclosing.as_ref().filter(|it| it.line != reference.line && !it.name.is_empty());
    let around = around.map(|it| format!("  (in {})", full_name(it))).unwrap_or_default();
    format!(
        "{}:{}:{}{around}",
        one_line(&scope.shown(&reference.path)),
        reference.line,
        one_line(&reference.text)
    )
}
