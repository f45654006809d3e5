//! The arguments that say which model to ask, and how.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use toolpen_sdk::models::{self, Message, Request, Role, Think};
use toolpen_sdk::{Result, bail};

#[derive(Deserialize, JsonSchema)]
pub struct ModelArguments {
    /// From list_ollama_models.
    model_name: String,
    /// A system prompt.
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
    /// From list_ollama_connections. Omit for the default.
    connection_name: Option<String>,
}

impl ModelArguments {
    /// A request for an installed model, holding only the system prompt so far.
    pub fn into_request(self) -> Result<Request> {
        let model = self.model_name.trim();
        if model.is_empty() {
            bail!("model_name is empty: list_ollama_models gives the names");
        }
        let connection = self.connection_name.filter(|name| !name.trim().is_empty());
        let system = self.system.filter(|system| !system.is_empty());
        Ok(Request {
            think: self.think.as_ref().map(think).transpose()?,
            format: self.format.map(|format| format.to_string()),
            options: self.options.filter(Value::is_object).map(|options| options.to_string()),
            messages: Vec::from_iter(system.map(|system| Message::new(Role::System, system))),
            model: models::installed_or_chosen(connection.as_deref(), model)?,
            connection,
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
