//! The tools that follow imports.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use changes::context::related_tests::{self, Test};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::syntax::{Dependency, Project};
use toolpen_sdk::workspace::{self, Kind, Skipped};
use toolpen_sdk::{Json, Result, bail, page, skipped};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OneFile {
    file_path: String,
}

/// List a source file's imports and the workspace files that each names. `paths` is empty for an
/// outside package.
#[derive(Deserialize, JsonSchema)]
pub struct ResolveImports(OneFile);

/// Find a source file's tests, best first, by their names and by what they import.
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

/// A file, in the project that its root holds.
struct Subject {
    project: Project,
    path: String,
    /// What results put before a path of the project.
    prefix: String,
}

impl Subject {
    fn open(path: &str) -> Result<Self> {
        let entry = workspace::stat(path)?;
        if entry.kind != Kind::File {
            bail!("{path} is not a file");
        }
        let root = workspace::roots()?.swap_remove(entry.location.root as usize).path;
        let prefix = if entry.location.root == 0 { String::new() } else { root.clone() };
        Ok(Self { project: Project::open(&root)?, path: entry.location.relative, prefix })
    }

    fn shown(&self, path: &str) -> String {
        workspace::join(&self.prefix, path)
    }

    /// Names each file once, however many steps of a search skipped it.
    fn skipped_note(&self, skipped: Vec<Skipped>) -> Option<String> {
        let reasons: BTreeMap<_, _> =
            skipped.into_iter().map(|file| (self.shown(&file.path), file.reason)).collect();
        skipped::note(reasons.into_iter().map(|(path, reason)| Skipped { path, reason }))
    }
}

pub fn resolve_imports(ResolveImports(file): ResolveImports) -> Result<Json<Value>> {
    let subject = Subject::open(&file.file_path)?;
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
    let subject = Subject::open(&file.file_path)?;
    let found = subject.project.find_importers(std::slice::from_ref(&subject.path))?;
    let importers: Vec<_> = found.edges.into_iter().map(|edge| edge.importer).collect();
    let describe = |test: Test| {
        let reason = match (test.is_named, test.imports_it) {
            (true, true) => "named after the file, and imports it",
            (true, false) => "named after the file",
            _ => "imports the file",
        };
        json!({ "path": subject.shown(&test.path), "reason": reason })
    };
    let has_own_tests = subject.path.ends_with(".rs")
        && subject.project.read_text(&subject.path)?.contains("#[test]");
    let own = has_own_tests
        .then(|| json!({ "path": subject.shown(&subject.path), "reason": "holds its own tests" }));
    let others = related_tests::related(
        &subject.path,
        &related_tests::among(&subject.project.sources()),
        &importers,
    )
    .into_iter()
    .map(describe);
    let mut result = json!({ "tests": own.into_iter().chain(others).collect::<Value>() });
    if let Some(note) = subject.skipped_note(found.skipped) {
        result["note"] = format!("There may be more tests.\n{note}").into();
    }
    Ok(Json(result))
}

pub fn get_impacted_files(arguments: GetImpactedFiles) -> Result<String> {
    let Some(path) = arguments.file_path.or(arguments.other_name) else {
        bail!("invalid arguments: missing field `file_path`");
    };
    let subject = Subject::open(&path)?;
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
