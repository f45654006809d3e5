//! The tools that hand the client's own model a prompt, and list the profiles that shape it.

use changes::change::{Change, NO_CHANGES};
use changes::settings::{Profile, Settings};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::git::Scope;
use toolpen_sdk::{Json, Result, bail, page};

use crate::scope::ScopeArguments;
use crate::{profiles, prompt};

/// Get a prompt for reviewing the staged change yourself, with the team's rules.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetPrompt {
    /// A folder of the repository. Default: the first root.
    repository_path: Option<String>,
    /// To continue a long prompt.
    #[serde(default)]
    offset: usize,
}

/// Review a change: by default, what is staged.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SlashCommand {
    #[serde(flatten)]
    scope: ScopeArguments,
    /// Files or folders to review whole, one a line.
    #[serde(default)]
    paths: String,
    /// From list_profiles.
    profile: Option<String>,
}

/// List the review profiles.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListProfiles {}

pub fn get_review_prompt(arguments: GetPrompt) -> Result<String> {
    let change = Change::of_scope(arguments.repository_path.as_deref(), &Scope::Staged)?;
    if change.files.is_empty() {
        return Ok(
            change.explained(&format!("{NO_CHANGES} Nothing is staged. Stage the edits, or call review_changes with scope=unstaged."))
        );
    }
    page::of(&prompt::whole(&change, None, None)?, arguments.offset)
}

pub fn review(arguments: SlashCommand) -> Result<String> {
    let paths: Vec<_> =
        arguments.paths.lines().filter(|path| !path.is_empty()).map(Into::into).collect();
    let change = arguments.scope.load(&paths)?;
    if change.files.is_empty() {
        bail!("{}", change.nothing_to_review());
    }
    prompt::whole(&change, arguments.profile.as_deref(), None)
}

pub fn list_profiles(_: ListProfiles) -> Result<Json<Vec<Value>>> {
    let describe = |profile: Profile| {
        json!({
            "name": profile.name,
            "description": profile.description,
            "focusAreas": profile.focus_areas,
            "severity": profile.severity,
            "group": profile.group.as_deref().unwrap_or("built-in"),
        })
    };
    Ok(Json(profiles::all(&Settings::of_user()?).into_iter().map(describe).collect()))
}
