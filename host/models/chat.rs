//! One chat request: a whole prompt in, a whole reply out, or an error that says which failed.

use reqwest::StatusCode;
use serde_json::{Map, Value, json};

use super::server::{Model, Server};
use super::stream::Written;
use super::window::PromptSize;
use super::{Error, Result, ToolCall, ToolUse};
use crate::call::Activity;
use crate::config::Api;
use crate::wit::models::{Reply, Request, Role, Think};

/// The room planned for a reply. One that needs more is run again in a larger window.
const USUAL_REPLY_TOKENS: u32 = 1024;

/// How close to its end a window counts as full. Ollama's runners differ by a token or two.
const FULL_WITHIN: u32 = 4;

/// A request that has been checked, and lacks only its window.
pub struct Chat<'a> {
    pub model: &'a str,
    /// In Ollama's form.
    pub body: Value,
    pub size: PromptSize,
    /// The caller's own `num_ctx` and `num_predict`.
    fixed_window: Option<u32>,
    pub own_cap: Option<u32>,
}

enum Attempt {
    Replied(Written),
    /// With the server's words, if it refused.
    PromptOverflowed(Option<String>),
    ReplyOverflowed,
}

impl Server {
    pub async fn chat(&self, request: &Request, activity: &Activity) -> Result<Reply> {
        Ok(self.chat_with_tools(request, &ToolUse::default(), activity).await?.0)
    }

    /// Also returns the calls that the model wants made.
    pub async fn chat_with_tools(
        &self,
        request: &Request,
        tools: &ToolUse,
        activity: &Activity,
    ) -> Result<(Reply, Vec<ToolCall>)> {
        let chat = async {
            let (model, api) = (self.model(&request.model).await?, self.connection().api);
            let mut chat = Chat::new(request, &model, self.limits.reply_tokens.get())?;
            chat.offer(tools, &model, api)?;
            let _slot = self.slots.acquire().await.expect("the slots are never closed");
            let written = async {
                match api {
                    Api::Ollama => self.fit(chat, &model, activity).await,
                    Api::OpenAi => self.openai_chat(chat, &model, activity).await,
                }
            };
            let limit = self.limits.model_seconds;
            let written = tokio::time::timeout(limit.as_seconds(), written).await.map_err(|_| {
                let label = self.http.label();
                Error::Unfinished(format!(
                    "{label} timed out: no whole reply within {limit} s (limits.model_seconds)"
                ))
            });
            written??.into_reply()
        };
        activity.wait_for(chat).await
    }

    /// Tries larger windows until prompt and reply both fit.
    async fn fit(&self, mut chat: Chat<'_>, model: &Model, activity: &Activity) -> Result<Written> {
        let windows = &model.windows;
        let room = chat.own_cap.unwrap_or(u32::MAX).min(USUAL_REPLY_TOKENS);
        let mut window = windows.clamp(chat.fixed_window.unwrap_or(u32::MAX));
        if chat.size.at_least > window {
            return Err(chat.too_long(window, model, None));
        }
        let mut wanted = chat.size.likely.saturating_add(room);
        let mut has_rerun_reply = false;
        loop {
            let is_free = chat.fixed_window.is_none();
            window = if is_free { windows.holding(wanted) } else { window };
            let can_grow = is_free && window < windows.clamp(u32::MAX);
            match self.attempt(&mut chat, window, activity).await? {
                Attempt::Replied(reply) => {
                    if is_free {
                        windows.keep(window);
                    }
                    return Ok(reply);
                }
                Attempt::PromptOverflowed(_) if can_grow => wanted = window + 1,
                Attempt::PromptOverflowed(reason) => {
                    return Err(chat.too_long(window, model, reason));
                }
                // Only once: a model that does not stop would fill any window.
                Attempt::ReplyOverflowed if can_grow && !has_rerun_reply => {
                    (wanted, has_rerun_reply) = (window.saturating_mul(2), true);
                }
                Attempt::ReplyOverflowed => {
                    return Err(Error::Unfinished(format!(
                        "the reply is unfinished: with the prompt it filled {}. Shorten the prompt, ask \
                         for a shorter reply, or use a larger window",
                        chat.name_window(window, model)
                    )));
                }
            }
        }
    }

    async fn attempt(
        &self,
        chat: &mut Chat<'_>,
        window: u32,
        activity: &Activity,
    ) -> Result<Attempt> {
        chat.body["options"]["num_ctx"] = window.into();
        let body = serde_json::to_vec(&chat.body).expect("a JSON value always serialises");
        let response = match self.http.send("api/chat", Some(body)).await? {
            Ok(response) => response,
            // The wording of an overflow differs between versions, so it is told by size.
            Err(refusal)
                if refusal.status == StatusCode::BAD_REQUEST
                    && chat.size.at_most > window
                    && !refusal.reason.contains("think") =>
            {
                return Ok(Attempt::PromptOverflowed(Some(refusal.reason)));
            }
            Err(refusal) => return Err(self.refused(chat.model, &refusal)),
        };
        let written = self.receive(response, chat.own_cap, activity).await?;

        // Before 0.12.6 Ollama cuts a prompt whatever it is told, and this is the only sign.
        // A higher count comes from a runner that ignores the window.
        if written.prompt_tokens == window && chat.size.at_most > window {
            return Ok(Attempt::PromptOverflowed(None));
        }
        if written.is_cut {
            let reached_own_cap = chat.own_cap.is_some_and(|cap| written.reply_tokens >= cap);
            let used = written.prompt_tokens.saturating_add(written.reply_tokens);
            if !reached_own_cap && used.saturating_add(FULL_WITHIN) >= window {
                return Ok(Attempt::ReplyOverflowed);
            }
            if chat.own_cap.is_none() {
                return Err(Error::Unfinished(format!(
                    "the reply is unfinished: it was stopped for length after {} tokens (limits.reply_tokens \
                     is {}). Set options.num_predict to accept a cut reply",
                    written.reply_tokens, self.limits.reply_tokens
                )));
            }
        }
        Ok(Attempt::Replied(written))
    }
}

impl<'a> Chat<'a> {
    fn new(request: &'a Request, model: &Model, default_cap: u32) -> Result<Self> {
        let name = &request.model;
        if model.lacks("completion") {
            return Err(Error::Failed(format!(
                "the model {name} cannot chat: choose one that is not for embeddings"
            )));
        }
        let mut options: Map<String, Value> =
            parse(&request.options, "options must be a JSON object")?.unwrap_or_default();
        let (fixed_window, own_cap) =
            (positive(&options, "num_ctx")?, positive(&options, "num_predict")?);
        options.insert("num_predict".into(), own_cap.unwrap_or(default_cap).into());

        let messages = request.messages.iter().map(|message| {
            let role = match message.role {
                Role::System => "system",
                Role::User => "user",
                Role::Assistant => "assistant",
            };
            json!({ "role": role, "content": message.content })
        });
        let mut body = json!({
            "model": name,
            "messages": messages.collect::<Value>(),
            "options": options,
            "stream": true,
            // Otherwise Ollama drops the start of a prompt that does not fit, and reports success.
            "truncate": false,
            "shift": false,
        });
        if let Some(format) = parse::<Value>(&request.format, "format must be JSON")? {
            if !format.is_object() && format != "json" {
                return Err(Error::Failed(
                    r#"format must be a JSON Schema object, or "json""#.into(),
                ));
            }
            body["format"] = format;
        }
        if let Some(think) = request.think {
            if think != Think::Off && model.lacks("thinking") {
                return Err(Error::Failed(format!(
                    "the model {name} cannot think: leave `think` out"
                )));
            }
            body["think"] = match think {
                Think::Off => false.into(),
                Think::On => true.into(),
                Think::Low => "low".into(),
                Think::Medium => "medium".into(),
                Think::High => "high".into(),
            };
        }
        Ok(Self {
            model: name,
            body,
            size: PromptSize::of(&request.messages),
            fixed_window,
            own_cap,
        })
    }

    fn offer(&mut self, tools: &ToolUse, model: &Model, api: Api) -> Result<()> {
        if tools.definitions.is_empty() {
            return Ok(());
        }
        if model.lacks("tools") {
            return Err(Error::Failed(format!("the model {} cannot call tools", self.model)));
        }
        let messages = tools.messages(api);
        self.size.add_json(
            tools.definitions.iter().chain(&messages).map(|part| part.to_string().len()).sum(),
        );
        self.body["tools"] = tools.definitions.clone().into();
        self.body["messages"].as_array_mut().expect("`new` made it a list").extend(messages);
        Ok(())
    }

    fn too_long(&self, window: u32, model: &Model, reason: Option<String>) -> Error {
        let reason = reason.map(|reason| format!(" (Ollama: {reason})")).unwrap_or_default();
        Error::TooLong(format!(
            "the prompt is too long: about {} tokens do not fit {}{reason}. Nothing was cut. Shorten or \
             split it, or use a larger window",
            self.size.likely.max(window),
            self.name_window(window, model)
        ))
    }

    fn name_window(&self, window: u32, model: &Model) -> String {
        if model.windows.largest == Some(window) {
            format!("the largest context window of {}, {window} tokens", self.model)
        } else {
            format!("a context window (num_ctx) of {window} tokens")
        }
    }
}

fn parse<T: serde::de::DeserializeOwned>(
    json: &Option<String>,
    problem: &str,
) -> Result<Option<T>> {
    let parsed = json.as_deref().map(serde_json::from_str).transpose();
    parsed.map_err(|_| Error::Failed(problem.into()))
}

/// To Ollama, zero and below mean that the option is not set.
fn positive(options: &Map<String, Value>, name: &str) -> Result<Option<u32>> {
    let Some(value) = options.get(name).filter(|value| !value.is_null()) else {
        return Ok(None);
    };
    let number =
        value.as_f64().ok_or_else(|| Error::Failed(format!("options.{name} must be a number")))?;
    Ok((number >= 1.0).then_some(number as u32))
}
