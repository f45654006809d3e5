//! `resolve_codebase_repository`, which exists for callers of the VS Code extension that toolpen
//! replaces.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::{Json, Result, bail, search, workspace};

use crate::registry::{self, path_of};

/// Pick the indexed repository that belongs to a working directory.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResolveCodebaseRepository {
    working_directory: String,
}

pub fn resolve_codebase_repository(arguments: ResolveCodebaseRepository) -> Result<Json<Value>> {
    let asked = arguments.working_directory.trim();
    if asked.is_empty() {
        bail!("working_directory is empty: give a folder's path");
    }
    // A folder above the roots, or one that does not exist, is compared as it is spelled.
    let folder = match search::locate(asked) {
        Ok(folder) => folder,
        Err(_) if workspace::is_absolute(asked) => asked.into(),
        Err(_) => workspace::join(&search::locate(".")?, asked),
    };
    let (reason, candidates, is_selected) = choose(&components(&folder), registry::visible()?);
    let mut result = json!({});
    if is_selected {
        result["selectedRepositoryPath"] = path_of(&candidates[0]).into();
    }
    result["reason"] = reason.into();
    result["needsUserSelection"] = (!is_selected).into();
    result["candidates"] = candidates.into();
    Ok(Json(result))
}

/// The reason, the candidates, and whether the first of them is selected.
fn choose(folder: &[&str], entries: Vec<Value>) -> (&'static str, Vec<Value>, bool) {
    let those = |holds: &dyn Fn(&[&str]) -> bool| -> Vec<_> {
        entries.iter().filter(|entry| holds(&components(path_of(entry)))).cloned().collect()
    };
    let same = those(&|path| path == folder);
    let below = those(&|path| path.starts_with(folder));
    let mut above = those(&|path| folder.starts_with(path));
    above.sort_by_key(|entry| Reverse(path_of(entry).len()));
    if entries.is_empty() {
        ("no-indexed-codebases", entries, false)
    } else if !same.is_empty() {
        ("exact-match", same, true)
    } else if !above.is_empty() {
        ("cwd-inside-indexed-repo", above, true)
    } else {
        match below.len() {
            0 => ("no-match", entries, false),
            1 => ("unique-child-match", below, true),
            _ => ("ambiguous", below, false),
        }
    }
}

fn components(path: &str) -> Vec<&str> {
    let mut components = Vec::new();
    for name in path.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." => drop(components.pop()),
            name => components.push(name),
        }
    }
    components
}
