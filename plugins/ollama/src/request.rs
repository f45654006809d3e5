//! The arguments that say how to ask a model.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use toolpen_sdk::models::{self, Message, Request, Role, Think};
use toolpen_sdk::{Result, bail};

#[derive(Deserialize, JsonSchema)]
pub struct ChatArguments {
    system: Option<String>,
    /// A JSON Schema that the reply must follow.
    #[schemars(with = "Option<Map<String, Value>>")]
    format: Option<Value>,
    /// Whether a thinking model reasons before it answers.
    #[schemars(with = "Option<bool>")]
    think: Option<Value>,
    /// Ollama's options, such as temperature or num_predict. num_ctx is chosen to fit if omitted.
    #[schemars(with = "Option<Map<String, Value>>")]
    options: Option<Value>,
    /// Omit for the default server.
    connection_name: Option<String>,
}

impl ChatArguments {
    /// As [`Self::request_for`], but the user picks another model if this one is not installed.
    pub fn request_for_installed(&self, model: &str) -> Result<Request> {
        let request = self.request_for(model.trim())?;
        Ok(Request {
            model: models::installed_or_chosen(request.connection.as_deref(), &request.model)?,
            ..request
        })
    }

    /// A request that holds only the system prompt so far.
    pub fn request_for(&self, model: &str) -> Result<Request> {
        if model.is_empty() {
            bail!("model_name is empty: list_ollama_models gives the names");
        }
        let system = self.system.as_ref().filter(|system| !system.is_empty());
        Ok(Request {
            think: self.think.as_ref().map(think).transpose()?,
            format: self.format.as_ref().map(Value::to_string),
            // The bridge that toolpen replaces ignores any other value, and its callers may send one.
            options: self
                .options
                .as_ref()
                .filter(|options| options.is_object())
                .map(Value::to_string),
            messages: Vec::from_iter(system.map(|system| Message::new(Role::System, system))),
            model: model.into(),
            connection: self.connection_name.clone().filter(|name| !name.trim().is_empty()),
        })
    }
}

fn think(value: &Value) -> Result<Think> {
    Ok(match (value.as_bool(), value.as_str()) {
        (Some(true), _) => Think::On,
        (Some(false), _) => Think::Off,
        (_, Some("low")) => Think::Low,
        (_, Some("medium")) => Think::Medium,
        (_, Some("high")) => Think::High,
        _ => bail!(r#"invalid arguments: think must be true, false, "low", "medium" or "high""#),
    })
}
