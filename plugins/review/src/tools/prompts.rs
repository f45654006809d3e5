//! The tools that hand the client's own model a prompt, and list the profiles that shape it.

use changes::change::Change;
use changes::settings::{Profile, Settings};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::git::Scope;
use toolpen_sdk::{Json, Result, bail};

use crate::scope::ScopeArguments;
use crate::{profiles, prompt};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Staged {
    /// A folder of the repository. Default: the first root.
    pub repository_path: Option<String>,
}

/// Get a prompt for reviewing the staged change yourself, with the team's rules.
#[derive(Deserialize, JsonSchema)]
pub struct GetPrompt(Staged);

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

pub fn get_review_prompt(GetPrompt(staged): GetPrompt) -> Result<String> {
    let change = Change::of_scope(staged.repository_path.as_deref(), &Scope::Staged)?;
    if change.files.is_empty() {
        Ok(change.nothing_to_review())
    } else {
        prompt::whole(&change, None, None)
    }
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
