//! `set_commit_message` and `create_commit`.

use std::rc::Rc;

use changes::change::{Change, File, listed, open};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::git::{Repository, Scope};
use toolpen_sdk::{Json, Result, bail, git, skipped};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    commit_message: String,
    repository_path: Option<String>,
}

/// Leave a draft message that `git commit` and the editor's commit box pick up. Never commits.
#[derive(Deserialize, JsonSchema)]
pub struct SetMessage(Arguments);

/// Commit exactly what is staged. Refuses a staged credential.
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
    let repository = Rc::new(open(arguments.repository_path.as_deref())?);
    let changes = repository.diff(&Scope::Staged)?;
    let staged = Change::of_changes(repository.clone(), &Scope::Staged, changes, false)?;
    refuse_credentials(&staged)?;
    let id = match git::commit(&repository, &arguments.commit_message) {
        // An agent in a worktree may have staged there.
        Err(git::Error::Failed(problem)) if staged.files.is_empty() => {
            bail!(
                "{problem}. This is the repository at {}, and repository_path names another",
                repository.folder()
            )
        }
        outcome => outcome?,
    };
    let mut result =
        json!({ "commitSha": id, "branch": repository.branch(), "folder": repository.folder() });
    let unscanned = staged.included().filter_map(File::skipped);
    if let Some(note) = skipped::note(unscanned) {
        result["note"] = format!("Not everything could be scanned for credentials.\n{note}").into();
    }
    Ok(Json(result))
}

fn refuse_credentials(staged: &Change) -> Result<()> {
    let places = |file: &'_ File| -> Vec<_> {
        file.secrets
            .iter()
            .map(|(line, kind)| format!("{}:{line} adds {kind}", file.path))
            .collect()
    };
    let found: Vec<_> = staged.files.iter().flat_map(places).collect();
    if !found.is_empty() {
        bail!(
            "nothing was committed, because a credential is staged:\n{}\nRemove it and stage the file \
             again, or unstage the file. If it is no real credential, put `gitleaks:allow` in a comment on \
             its line",
            listed(found.iter(), "\n")
        );
    }
    Ok(())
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
