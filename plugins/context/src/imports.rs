//! The tools that follow imports.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use changes::context::related_tests;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::syntax::{Dependency, Test};
use toolpen_sdk::{Json, Result, bail, page};

use crate::scope::Scope;

/// The least likely tests beyond these are only counted.
const MAX_TESTS: usize = 30;
const MAX_NAMES: usize = 4;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OneFile {
    file_path: String,
}

/// List a source file's imports and the workspace files that each names. `paths` is empty for an
/// outside package.
#[derive(Deserialize, JsonSchema)]
pub struct ResolveImports(OneFile);

/// Find a source file's tests, best first.
#[derive(Deserialize, JsonSchema)]
pub struct FindRelatedTests(OneFile);

/// List the files that import a file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetImpactedFiles {
    file_path: Option<String>,
    /// Another name for file_path.
    #[serde(rename = "filePath")]
    other_name: Option<String>,
    /// How many steps of importers to follow. Default: 1.
    depth: Option<NonZeroU32>,
    /// Files to skip, to continue.
    #[serde(default)]
    offset: usize,
}

pub fn resolve_imports(ResolveImports(file): ResolveImports) -> Result<Json<Value>> {
    let subject = Scope::of_file(&file.file_path)?;
    let found = subject.project.imports(&subject.path)?;
    let paths = |import: &Dependency| {
        import.paths.iter().map(|path| subject.shown(path)).collect::<Vec<_>>()
    };
    let (implied, written): (Vec<_>, Vec<_>) =
        found.imports.iter().partition(|import| import.specifier.is_empty());
    let describe = |import: &Dependency| json!({ "specifier": import.specifier, "line": import.line, "paths": paths(import) });
    let mut result = json!({ "imports": written.into_iter().map(describe).collect::<Value>() });
    if let Some(import) = implied.first() {
        result["samePackage"] = paths(import).into();
    }
    if let Some(reason) = found.partial {
        result["partial"] = reason.into();
    }
    Ok(Json(result))
}

pub fn find_related_tests(FindRelatedTests(file): FindRelatedTests) -> Result<Json<Value>> {
    let subject = Scope::of_file(&file.file_path)?;
    let found = related_tests::find(&subject.project, &subject.path)?;
    let describe =
        |test: &Test| json!({ "path": subject.shown(&test.path), "reason": reason(test) });
    let has_own_tests = subject.path.ends_with(".rs")
        && subject.project.read_text(&subject.path)?.contains("#[test]");
    let own = has_own_tests
        .then(|| json!({ "path": subject.shown(&subject.path), "reason": "holds its own tests" }));
    let others = found.tests.iter().take(MAX_TESTS).map(describe);
    let mut result = json!({ "tests": own.into_iter().chain(others).collect::<Value>() });
    let more = found.tests.len().saturating_sub(MAX_TESTS);
    let more = (more > 0).then(|| {
        format!(
            "{more} more, which use less of the file, were left out: find_references finds them."
        )
    });
    let skipped =
        subject.skipped_note(found.skipped).map(|note| format!("There may be more tests.\n{note}"));
    let notes: Vec<_> = more.into_iter().chain(skipped).collect();
    if !notes.is_empty() {
        result["note"] = notes.join("\n").into();
    }
    Ok(Json(result))
}

fn reason(test: &Test) -> String {
    let names = &test.names_used;
    let more = if names.len() > MAX_NAMES {
        format!(" and {} more", names.len() - MAX_NAMES)
    } else {
        String::new()
    };
    let uses = format!("uses {}{more}", names[..names.len().min(MAX_NAMES)].join(", "));
    match (test.is_named, names.is_empty(), test.imports_it) {
        (true, false, _) => format!("named after the file, and {uses}"),
        (true, true, true) => "named after the file, and imports it".into(),
        (true, true, false) => "named after the file".into(),
        (false, false, _) => uses,
        (false, true, _) => "imports the file".into(),
    }
}

pub fn get_impacted_files(arguments: GetImpactedFiles) -> Result<String> {
    let Some(path) = arguments.file_path.or(arguments.other_name) else {
        bail!("invalid arguments: missing field `file_path`");
    };
    let subject = Scope::of_file(&path)?;
    let mut seen = BTreeSet::from([subject.path.clone()]);
    let mut frontier = vec![subject.path.clone()];
    let mut lines = Vec::new();
    let mut skipped = Vec::new();
    for step in 1..=arguments.depth.map_or(1, NonZeroU32::get) {
        let found = subject.project.find_importers(&frontier)?;
        skipped.extend(found.skipped);
        let edges: Vec<_> =
            found.edges.into_iter().filter(|edge| seen.insert(edge.importer.clone())).collect();
        lines.extend(edges.iter().map(|edge| {
            let through = if step > 1 {
                format!(" (through {})", one_line(&subject.shown(&edge.imported)))
            } else {
                String::new()
            };
            format!("- {}{through}\n", one_line(&subject.shown(&edge.importer)))
        }));
        frontier = edges.into_iter().map(|edge| edge.importer).collect();
        if frontier.is_empty() {
            break;
        }
    }

    let path = subject.shown(&subject.path);
    let list = lines.get(arguments.offset..).unwrap_or_default().concat();
    let shown = page::first(&list);
    let mut result = match lines.len() {
        0 if skipped.is_empty() => {
            format!("No file imports {}.", one_line(&path))
        }
        0 => format!(
            "It is not known whether any file imports {}. Try search_text.",
            one_line(&path)
        ),
        count => format!(
            "{count} file{} impacted by {}:\n{}",
            if count == 1 { " is" } else { "s are" },
            one_line(&path),
            shown.trim_end()
        ),
    };
    if shown.len() < list.len() {
        result += &format!(
            "\n\nThe rest were left out. Continue with offset={}.",
            arguments.offset + page::count_lines(shown)
        );
    }
    result.extend(subject.skipped_note(skipped).map(|note| format!("\n\n{note}")));
    Ok(result)
}
