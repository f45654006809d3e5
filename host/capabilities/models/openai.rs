//! A chat through the OpenAI-compatible API, where the server alone decides the window.

use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::chat::Chat;
use super::server::{Model, Server, full_name, is_cloud};
use super::stream::RawReply;
use super::window::Windows;
use super::{Error, InstalledModel, Result, Unfinished};
use crate::base::activity::Activity;

/// No server is set up with a smaller window.
const MIN_WINDOW: u32 = 512;

/// They refuse a prompt that does not fit. Others, such as Ollama, cut it and report success.
const STRICT_SERVERS: [&str; 2] = ["vllm", "llamacpp"];

/// Tokens of filler beyond the reply's length, so that even an empty reply is checked.
const SPARE_FILLER: u32 = 8;

#[derive(Deserialize)]
pub struct ModelList {
    #[serde(deserialize_with = "Option::deserialize")]
    pub data: Option<Vec<Value>>,
}

impl Server {
    pub(super) async fn openai_installed(&self) -> Result<Vec<InstalledModel>> {
        let describe = |model: Value| {
            let name: String = model["id"].as_str()?.into();
            Some(InstalledModel { remote: is_cloud(&name), digest: String::new(), name })
        };
        Ok(self.openai_models().await?.into_iter().filter_map(describe).collect())
    }

    async fn openai_models(&self) -> Result<Vec<Value>> {
        let list: ModelList =
            self.look_up("models", None).await?.map_err(|refusal| self.http.explain(&refusal))?;
        Ok(list.data.unwrap_or_default())
    }

    pub(super) async fn openai_model(&self, name: &str) -> Result<Model> {
        let is_it =
            |model: &Value| model["id"].as_str().is_some_and(|id| full_name(id) == full_name(name));
        let model = self
            .openai_models()
            .await?
            .into_iter()
            .find(is_it)
            .ok_or_else(|| self.missing(name))?;
        let window = model["max_model_len"].as_u64().or(model["meta"]["n_ctx"].as_u64());
        let refuses_overflow = STRICT_SERVERS.iter().any(|server| model["owned_by"] == *server);
        let windows = Windows::new(window.and_then(|window| window.try_into().ok()), None);
        Ok(Model { windows, capabilities: Vec::new(), refuses_overflow })
    }

    pub(super) async fn openai_chat(
        &self,
        chat: Chat<'_>,
        model: &Model,
        activity: &Activity,
    ) -> Result<RawReply> {
        let body = translate(&chat);
        let raw = self.complete(&chat, &body, activity).await?;
        if raw.is_cut && chat.num_predict.is_none_or(|cap| raw.reply_tokens < cap) {
            return Err(Unfinished::AtServersLimit { tokens: raw.reply_tokens }.into());
        }
        let used = raw.prompt_tokens.saturating_add(raw.reply_tokens);
        if model.windows.largest.is_some_and(|window| used > window) {
            return Err(self.too_long(&chat, "it dropped part of the prompt to go on writing"));
        }
        // No proof is kept: the next request may meet another machine, with a smaller window.
        if !model.refuses_overflow
            && chat.size.at_most.saturating_add(raw.reply_tokens) > MIN_WINDOW
        {
            self.prove_whole(&chat, body, &raw, activity).await?;
        }
        Ok(raw)
    }

    /// Sends the prompt again with filler as long as the reply. If the server's count grows by
    /// that much, it had room for both.
    async fn prove_whole(
        &self,
        chat: &Chat<'_>,
        mut body: Value,
        raw: &RawReply,
        activity: &Activity,
    ) -> Result<()> {
        let filler = raw.reply_tokens + SPARE_FILLER;
        // A server that cuts drops the earliest of the user's messages first.
        let messages = body["messages"].as_array_mut().into_iter().flatten();
        let first = messages.into_iter().find(|message| message["role"] != "system");
        if let Some(Value::String(content)) = first.map(|message| &mut message["content"]) {
            *content += &" a".repeat(filler as usize);
        }
        body["max_tokens"] = 1.into();
        match self.complete(chat, &body, activity).await {
            Err(Error::TooLongForServer { .. }) => Ok(()),
            Err(error) => Err(error),
            Ok(longer) if longer.prompt_tokens == 0 => {
                Err(Error::NoTokenCounts { server: self.http.label() })
            }
            Ok(longer) if longer.prompt_tokens + SPARE_FILLER / 2 >= raw.prompt_tokens + filler => {
                Ok(())
            }
            Ok(_) => Err(self.too_long(
                chat,
                &format!("it read only {} tokens, so its reply is not used", raw.prompt_tokens),
            )),
        }
    }

    async fn complete(
        &self,
        chat: &Chat<'_>,
        body: &Value,
        activity: &Activity,
    ) -> Result<RawReply> {
        match self.http.send("chat/completions", Some(body.to_string().into())).await? {
            Ok(response) => self.receive(response, chat.num_predict, activity).await,
            // There is no code for it that servers agree on.
            Err(refusal)
                if refusal.status == StatusCode::BAD_REQUEST
                    && refusal.reason.contains("context") =>
            {
                Err(self.too_long(chat, &refusal.reason))
            }
            Err(refusal) => Err(self.refused(chat.model, &refusal)),
        }
    }

    fn too_long(&self, chat: &Chat, evidence: &str) -> Error {
        Error::TooLongForServer {
            tokens: chat.size.likely,
            server: self.http.label(),
            evidence: evidence.into(),
        }
    }
}

/// From Ollama's request. Most options have the same names, one level up.
fn translate(chat: &Chat) -> Value {
    let ollama = &chat.body;
    let mut body: Map<_, _> = ollama["options"].as_object().cloned().unwrap_or_default();
    body.retain(|key, _| {
        !matches!(&**key, "num_ctx" | "num_predict" | "truncate_prompt_tokens" | "n")
    });
    // vLLM refuses a cap that the window could not hold, so only the caller's own is sent.
    if let Some(cap) = chat.num_predict {
        body.insert("max_tokens".into(), cap.into());
    }
    body.extend(
        ["model", "messages", "tools", "stream"]
            .into_iter()
            .filter_map(|key| Some((key.into(), ollama.get(key)?.clone()))),
    );
    let mut body = Value::Object(body);
    body["stream_options"] = json!({ "include_usage": true });
    match &ollama["format"] {
        Value::Null => {}
        Value::String(_) => body["response_format"] = json!({ "type": "json_object" }),
        schema => {
            body["response_format"] = json!({ "type": "json_schema", "json_schema": { "name": "reply", "schema": schema } })
        }
    }
    match &ollama["think"] {
        Value::Null => {}
        Value::Bool(thinks) => {
            body["reasoning_effort"] = if *thinks { "medium" } else { "none" }.into()
        }
        level => body["reasoning_effort"] = level.clone(),
    }
    body
}
