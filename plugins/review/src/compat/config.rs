//! The tools that show the settings.

use changes::settings::Settings;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::{Json, Result, models, workspace};

/// Show the user's review settings.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetConfig {}

/// Show the default base branch for a repository.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetRepoConfig {
    repository_path: Option<String>,
}

pub fn get_config(_: GetConfig) -> Result<Json<Value>> {
    let settings = Settings::of_user()?;
    let filter = &settings.diff_filter;
    let server = toolpen_sdk::server_settings();
    Ok(Json(json!({
        "model": models::preferred_model()?.unwrap_or_default(),
        "customModel": "",
        "endpoint": format!("{}/api/generate", models::find_connection(None)?.base_url),
        "temperature": settings.temperature,
        "frameworks": settings.frameworks,
        "diffFilter": {
            "ignorePaths": filter.paths().collect::<Vec<_>>(),
            "ignorePatterns": filter.names().collect::<Vec<_>>(),
            "maxFileLines": filter.large_lines(),
            "ignoreFormattingOnly": filter.ignore_formatting_only == Some(true),
        },
        "contextGathering": settings.context_gathering,
        "knowledgeBase": settings.knowledge_base,
        // Clients read it. toolpen has no such mode.
        "agentMode": {},
        "mcp": {
            "enabled": server.http,
            "port": server.port,
            "autoKillPortConflicts": server.takes_over_port,
            "allowedOrigins": server.allowed_origins,
            "authTokenConfigured": server.needs_token,
            "semblePythonPathConfigured": server.has_python,
        },
    })))
}

pub fn resource() -> Result<String> {
    let Json(mut config) = get_config(GetConfig {})?;
    let shown = ["model", "endpoint", "temperature", "frameworks", "mcp"]
        .map(|key| (key, config[key].take()));
    Ok(serde_json::to_string_pretty(&Value::from_iter(shown))?)
}

pub fn get_repo_config(arguments: GetRepoConfig) -> Result<Json<Value>> {
    workspace::stat(&arguments.repository_path.unwrap_or_default())?;
    Ok(Json(json!({ "defaultBaseBranch": Settings::of_user()?.default_base_branch })))
}
