//! The tools that make and list indexes.

use chrono::Utc;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::search::{self, Readiness, Summary};
use toolpen_sdk::{Json, Result};

use crate::{add_note, registry, repository};

/// Rebuild a folder's search index, and say what was left out. Searches do not need this first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IndexCodebase {
    /// Default: the first root.
    repository_path: Option<String>,
}

/// List the indexed repositories that you may search.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListIndexedCodebases {}

/// Check that code search works, and with which engine and model.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetCodeSearchStatus {}

pub fn index_codebase(arguments: IndexCodebase) -> Result<Json<Value>> {
    let path = repository(arguments.repository_path.as_deref())?;
    let start = Utc::now();
    let Summary { chunks, skipped, note } = search::index(&path)?;
    let end = Utc::now();
    registry::record_index(&path, chunks, end)?;
    let mut result = json!({
        "repositoryPath": path,
        "chunkCount": chunks,
        "indexedAt": registry::format(end),
        "durationMs": (end - start).num_milliseconds().max(0) as u64,
    });
    add_note(&mut result, note, skipped);
    Ok(Json(result))
}

pub fn list_indexed_codebases(_: ListIndexedCodebases) -> Result<Json<Value>> {
    let mut result = json!({ "codebases": registry::visible()? });
    if let Some(damage) = registry::damage()? {
        result["note"] = damage.into();
    }
    Ok(Json(result))
}

pub fn get_code_search_status(_: GetCodeSearchStatus) -> Result<Json<Value>> {
    let Readiness { engine, model, error, note } = search::status()?;
    Ok(Json(json!({
        "available": error.is_none(),
        "error": error,
        "indexes": registry::visible()?,
        "engine": engine,
        "model": model,
        "note": note,
    })))
}
