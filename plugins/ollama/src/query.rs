//! `query_ollama`.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::models::{self, Message, Role};
use toolpen_sdk::{Result, bail};

use crate::request::ChatArguments;

/// Send a prompt to an Ollama model and get its reply.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Query {
    prompt: String,
    /// From list_ollama_models.
    model_name: String,
    #[serde(flatten)]
    chat: ChatArguments,
}

pub fn query_ollama(arguments: Query) -> Result<String> {
    if arguments.prompt.trim().is_empty() {
        bail!("prompt is empty");
    }
    let mut request = arguments.chat.request_for_installed(&arguments.model_name)?;
    request.messages.push(Message::new(Role::User, arguments.prompt));
    let reply = models::chat(&request)?;
    if reply.cut {
        return Ok(reply.text + "\n\n[The reply was cut: it reached num_predict.]");
    }
    Ok(reply.text)
}
