//! `list_ollama_connections` and `list_ollama_models`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::{Json, Result, models};

/// List the configured Ollama servers. Passwords are masked.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListConnections {}

/// List the names of the models installed on an Ollama server.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListModels {
    /// From list_ollama_connections. Omit for the default.
    connection_name: Option<String>,
}

pub fn list_ollama_connections(_: ListConnections) -> Result<Json<Vec<Value>>> {
    let describe = |connection: models::Connection| {
        json!({
            "Name": connection.name,
            "BaseUrl": connection.base_url,
            "User": connection.user,
            "Password": connection.has_password.then_some("******"),
            "IgnoreSsl": connection.ignore_ssl,
        })
    };
    Ok(Json(models::connections()?.into_iter().map(describe).collect()))
}

pub fn list_ollama_models(arguments: ListModels) -> Result<Json<Vec<String>>> {
    let installed = models::installed(arguments.connection_name.as_deref())?;
    Ok(Json(installed.into_iter().map(|model| model.name).collect()))
}
