//! `get_workspace_repos`, which exists for callers of the VS Code extension that toolpen replaces.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::git::{self, Repository};
use toolpen_sdk::workspace::{self, Root};
use toolpen_sdk::{Error, Json, Result};

/// List the roots, each with the URLs of its git remotes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetWorkspaceRepos {}

pub fn get_workspace_repos(_: GetWorkspaceRepos) -> Result<Json<Vec<Value>>> {
    let describe = |root: Root| {
        let mut entry = json!({ "name": root.name, "path": root.path, "remotes": [] });
        match Repository::open(Some(&root.path)) {
            Ok(repository) => {
                let mut seen = std::collections::BTreeSet::new();
                entry["remotes"] = repository
                    .remotes()
                    .into_iter()
                    .map(|remote| remote.url)
                    .filter(|url| seen.insert(url.clone()))
                    .collect();
            }
            Err(git::Error::NotARepository(_)) => {}
            Err(error) => entry["error"] = Error::from(error).to_string().into(),
        }
        entry
    };
    Ok(Json(workspace::roots()?.into_iter().map(describe).collect()))
}
