//! Which model reads a change, and how much it can take at once.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::models::{self, Message, Request, Role, Think};
use toolpen_sdk::{Result, bail};

use crate::settings::Settings;

/// Beyond this a window costs much memory, and a local model attends to it poorly.
const DEFAULT_WINDOW: u32 = 16_384;
const WINDOW_IF_UNKNOWN: u32 = 8192;
const MAX_REPLY_TOKENS: u32 = 3072;

/// Diffs are dense: this holds for most, and a part that proves denser is split again.
const BYTES_PER_TOKEN: usize = 2;
const CHAT_TEMPLATE_TOKENS: u32 = 64;
const MIN_PART_BYTES: usize = 200;

#[derive(Deserialize, JsonSchema)]
pub struct ModelArguments {
    /// Default: the user's setting, else the only local model.
    model_name: Option<String>,
    connection_name: Option<String>,
}

pub struct Model {
    pub name: String,
    pub connection: Option<String>,
    /// Changes when the model does: its digest, or for want of one, its server's address.
    pub identity: String,
    /// The share of the window that is kept for the reply.
    pub reply_tokens: u32,
    window: u32,
    options: Value,
    can_think: bool,
}

impl ModelArguments {
    /// The argument, else the setting, else the only local chat model, else the user's choice.
    pub fn choose(self, settings: &Settings) -> Result<Model> {
        let given = |name: Option<String>| {
            name.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty())
        };
        let connection = given(self.connection_name);
        let server = connection.as_deref();
        let installed = models::installed(server)?;
        let name = match given(self.model_name).or(given(models::preferred_model()?)) {
            Some(name) => models::installed_or_chosen(server, &name)?,
            None => only_local_model(server, &installed)?,
        };
        let details = models::inspect(server, &name)?;
        let is_named = |model: &&models::Model| {
            [name.clone(), format!("{name}:latest")]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(&model.name))
        };

        let largest = details.window.or(settings.num_ctx).unwrap_or(WINDOW_IF_UNKNOWN);
        let window = settings.num_ctx.unwrap_or(DEFAULT_WINDOW).min(largest);
        let mut options = json!({ "temperature": settings.temperature });
        if settings.num_ctx.is_some() {
            options["num_ctx"] = window.into();
        }
        let identity = match installed.iter().find(is_named) {
            Some(model) if !model.digest.is_empty() => model.digest.clone(),
            _ => models::find_connection(server)?.base_url,
        };
        Ok(Model {
            identity,
            reply_tokens: (window / 3).min(MAX_REPLY_TOKENS),
            can_think: details.capabilities.iter().any(|capability| capability == "thinking"),
            name,
            connection,
            window,
            options,
        })
    }
}

fn only_local_model(connection: Option<&str>, installed: &[models::Model]) -> Result<String> {
    let mut names = Vec::new();
    for model in installed.iter().filter(|model| !model.remote) {
        let capabilities = models::inspect(connection, &model.name)?.capabilities;
        if capabilities.is_empty()
            || capabilities.iter().any(|capability| capability == "completion")
        {
            names.push(model.name.clone());
        }
    }
    match names.as_slice() {
        [] => bail!(
            "no local chat model is installed: get one with `ollama pull`. A cloud model is used only if model_name names it"
        ),
        [only] => Ok(only.clone()),
        _ => models::choose(
            "no model is set (`model` in config.toml), and several are installed",
            names,
        ),
    }
}

impl Model {
    /// How many bytes of a change fit beside `instructions`.
    pub fn room_beside(&self, instructions: &str) -> Result<usize> {
        let tokens = self.window.saturating_sub(self.reply_tokens + CHAT_TEMPLATE_TOKENS) as usize;
        // Prose is lighter than code.
        let room = tokens.saturating_sub(instructions.len() / 4) * BYTES_PER_TOKEN;
        if room < MIN_PART_BYTES {
            bail!(
                "the instructions and rules ({} bytes) leave no room for the change in a window of {} \
                 tokens: shorten them, or raise plugins.review.num_ctx",
                instructions.len(),
                self.window
            );
        }
        Ok(room)
    }

    /// The instructions come first and alone, so that Ollama reads them once for all requests.
    pub fn request(
        &self,
        instructions: &str,
        text: String,
        format: Option<&Value>,
        reply_tokens: u32,
    ) -> Request {
        let mut options = self.options.clone();
        options["num_predict"] = reply_tokens.min(self.reply_tokens).into();
        Request {
            connection: self.connection.clone(),
            model: self.name.clone(),
            messages: vec![
                Message::new(Role::System, instructions),
                Message::new(Role::User, text),
            ],
            format: format.map(Value::to_string),
            // Reasoning would use up the room for the reply.
            think: self.can_think.then_some(Think::Off),
            options: Some(options.to_string()),
        }
    }
}

/// The JSON object in a reply. A model that ignores `format` may put a fence or words around it.
pub fn json_in(reply: &str) -> Option<Value> {
    serde_json::from_str(reply.get(reply.find('{')?..=reply.rfind('}')?)?).ok()
}
