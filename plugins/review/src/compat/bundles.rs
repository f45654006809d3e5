//! A change's diff, review prompt and statistics in one JSON object.

use changes::change::{Change, NO_CHANGES, commit_of};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::git::Scope;
use toolpen_sdk::{Json, Result};

use crate::prompt;
use crate::scope::Branch;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Staged {
    /// A folder of the repository. Default: the first root.
    repository_path: Option<String>,
}

/// Get the staged diff, its review prompt and statistics as JSON. Not paged: for a large change,
/// use get_staged_diff.
#[derive(Deserialize, JsonSchema)]
pub struct StagedBundle(Staged);

/// Get a branch's diff, its review prompt and statistics as JSON. Not paged: for a large change,
/// use get_branch_diff.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BranchBundle {
    #[serde(flatten)]
    branch: Branch,
    prompt_mode: Option<PromptMode>,
    /// What a light check looks for.
    light_check_criteria: Option<Vec<String>>,
    repository_path: Option<String>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum PromptMode {
    Default,
    LightCheck,
}

/// Get a commit's message, diff, review prompt and statistics as JSON. Not paged: for a large
/// change, use get_commit_diff.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommitBundle {
    commit_sha: String,
    repository_path: Option<String>,
}

pub fn get_staged_review_bundle(StagedBundle(staged): StagedBundle) -> Result<Json<Value>> {
    bundle(json!({}), &Change::of_scope(staged.repository_path.as_deref(), &Scope::Staged)?, None)
}

pub fn get_branch_review_bundle(arguments: BranchBundle) -> Result<Json<Value>> {
    let scope = Scope::Branch(arguments.branch.into());
    let change = Change::of_scope(arguments.repository_path.as_deref(), &scope)?;
    let criteria = arguments.light_check_criteria.unwrap_or_default();
    bundle(
        json!({}),
        &change,
        (arguments.prompt_mode == Some(PromptMode::LightCheck)).then_some(&criteria),
    )
}

pub fn get_commit_review_bundle(arguments: CommitBundle) -> Result<Json<Value>> {
    let change = Change::of_scope(
        arguments.repository_path.as_deref(),
        &Scope::Commit(arguments.commit_sha.clone()),
    )?;
    let message = if change.files.is_empty() { String::new() } else { commit_of(&change)?.1 };
    bundle(json!({ "commitSha": arguments.commit_sha, "commitMessage": message }), &change, None)
}

fn bundle(
    mut bundle: Value,
    change: &Change,
    light_checks: Option<&[String]>,
) -> Result<Json<Value>> {
    bundle["filteredDiff"] = change.patch().into();
    if change.files.is_empty() {
        bundle["promptText"] = "".into();
        bundle["error"] = NO_CHANGES.into();
    } else {
        bundle["promptText"] = prompt::whole(change, None, light_checks)?.into();
        bundle["stats"] = serde_json::to_value(change.stats())?;
    }
    let warnings = change.warnings();
    if !warnings.is_empty() {
        bundle["warnings"] = warnings.into();
    }
    Ok(Json(bundle))
}
