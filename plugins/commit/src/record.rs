//! `set_commit_message` and `create_commit`.

use changes::change::open;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::git::{Repository, Scope};
use toolpen_sdk::{Json, Result, git};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    commit_message: String,
    /// A folder of the repository. Default: the first root.
    repository_path: Option<String>,
}

/// Leave a draft message that `git commit` and the editor's commit box pick up. Never commits.
#[derive(Deserialize, JsonSchema)]
pub struct SetMessage(Arguments);

/// Commit exactly what is staged. No tool here stages: run `git add` first, or ask the user to.
#[derive(Deserialize, JsonSchema)]
pub struct CreateCommit(Arguments);

pub fn set_commit_message(SetMessage(arguments): SetMessage) -> Result<String> {
    let repository = open(arguments.repository_path.as_deref())?;
    if arguments.commit_message.trim().is_empty() {
        return Ok("commit_message is empty, so no draft was set.".into());
    }
    // Git would offer the draft for whatever is committed next.
    if !has_uncommitted_change(&repository)? {
        return Ok("There is no uncommitted change to describe, so no draft was set.".into());
    }
    git::set_draft(&repository, &arguments.commit_message)?;
    Ok("The commit message is set as a draft. Nothing was committed.".into())
}

pub fn create_commit(CreateCommit(arguments): CreateCommit) -> Result<Json<Value>> {
    let repository = open(arguments.repository_path.as_deref())?;
    Ok(Json(json!({ "commitSha": git::commit(&repository, &arguments.commit_message)? })))
}

fn has_uncommitted_change(repository: &Repository) -> Result<bool> {
    for scope in [Scope::Staged, Scope::Unstaged] {
        let changes = repository.diff(&scope)?;
        if !changes.files.is_empty() || changes.outside_roots > 0 {
            return Ok(true);
        }
    }
    Ok(false)
}
