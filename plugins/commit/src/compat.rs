//! `get_commit_prompt_bundle`, which exists for callers of the VS Code extension that toolpen
//! replaces.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::{Json, Result};

use crate::prompt::{NO_DRAFT, NOTHING_STAGED, Staged, prompt};

/// As get_commit_prompt, in JSON with the draft and the diff. Not paged.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetBundle {
    #[serde(flatten)]
    staged: Staged,
}

pub fn get_commit_prompt_bundle(arguments: GetBundle) -> Result<Json<Value>> {
    let (change, draft) = arguments.staged.load()?;
    let draft = draft.as_deref();
    if change.files.is_empty() {
        return Ok(Json(json!({
            "error": change.explained(NOTHING_STAGED),
            "draftMessage": draft.unwrap_or_default(),
            "diffText": "",
            "promptText": "",
        })));
    }
    Ok(Json(json!({
        "draftMessage": draft.unwrap_or(NO_DRAFT),
        "diffText": change.patch(),
        "promptText": prompt(&change, draft),
    })))
}
