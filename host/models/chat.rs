//! One chat request: a whole prompt in, a whole reply out, or an error that says which failed.

use futures_util::{StreamExt, TryStreamExt};
use reqwest::{Response, StatusCode};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use super::server::{Model, Server};
use super::window::PromptSize;
use super::{Error, Result};
use crate::call::Activity;
use crate::wit::models::{Reply, Request, Role, Think};

/// The room planned for a reply. One that needs more is run again in a larger window.
const USUAL_REPLY_TOKENS: u32 = 1024;

/// How close to its end a window counts as full. Ollama's runners differ by a token or two.
const FULL_WITHIN: u32 = 4;

/// A request that has been checked, and lacks only its window.
struct Chat<'a> {
    model: &'a str,
    body: Value,
    size: PromptSize,
    /// The caller's own `num_ctx` and `num_predict`.
    fixed_window: Option<u32>,
    own_cap: Option<u32>,
}

enum Attempt {
    Replied(Reply),
    /// With the server's words, if it refused.
    PromptOverflowed(Option<String>),
    ReplyOverflowed,
}

/// One line of the stream.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Chunk {
    message: Words,
    error: Option<Value>,
    done: bool,
    done_reason: String,
    prompt_eval_count: u32,
    eval_count: u32,
    eval_duration: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Words {
    content: String,
    thinking: String,
}

impl Server {
    pub async fn chat(&self, request: &Request, activity: &Activity) -> Result<Reply> {
        let chat = async {
            let model = self.model(&request.model).await?;
            let chat = Chat::new(request, &model, self.limits.reply_tokens.get())?;
            let _slot = self.slots.acquire().await.expect("the slots are never closed");
            let limit = self.limits.model_seconds;
            let reply = tokio::time::timeout(limit.as_seconds(), self.fit(chat, &model, activity));
            reply.await.unwrap_or_else(|_| {
                let label = self.http.label();
                Err(Error::Unfinished(format!(
                    "{label} timed out: no whole reply within {limit} s (limits.model_seconds)"
                )))
            })
        };
        activity.wait_for(chat).await
    }

    /// Tries larger windows until prompt and reply both fit.
    async fn fit(&self, mut chat: Chat<'_>, model: &Model, activity: &Activity) -> Result<Reply> {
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
            // The wording differs between versions, so an overflow is told by size alone.
            Err(refusal)
                if refusal.status == StatusCode::BAD_REQUEST && chat.size.at_most > window =>
            {
                return Ok(Attempt::PromptOverflowed(Some(refusal.reason)));
            }
            Err(refusal) => return Err(self.refused(chat.model, &refusal)),
        };
        let (words, end) = self.receive(response, activity).await?;

        // Before 0.12.6 Ollama cuts a prompt whatever it is told, and this is the only sign.
        if end.prompt_eval_count >= window && chat.size.at_most > window {
            return Ok(Attempt::PromptOverflowed(None));
        }
        let cut = end.done_reason == "length";
        if cut {
            let reached_own_cap = chat.own_cap.is_some_and(|cap| end.eval_count >= cap);
            let used = end.prompt_eval_count.saturating_add(end.eval_count);
            if !reached_own_cap && used.saturating_add(FULL_WITHIN) >= window {
                return Ok(Attempt::ReplyOverflowed);
            }
            if chat.own_cap.is_none() {
                return Err(Error::Unfinished(format!(
                    "the reply is unfinished: it was stopped for length after {} tokens (limits.reply_tokens \
                     is {}). Set options.num_predict to accept a cut reply",
                    end.eval_count, self.limits.reply_tokens
                )));
            }
        }
        let text = without_reasoning(&words.content);
        let only_reasoned = text.trim().is_empty()
            && (!words.thinking.is_empty() || text.len() < words.content.len());
        if only_reasoned && !cut {
            return Err(Error::Unfinished(
                "the model reasoned, but gave no answer: try again with think set to false".into(),
            ));
        }
        Ok(Attempt::Replied(Reply {
            text: text.to_owned(),
            cut,
            prompt_tokens: end.prompt_eval_count,
            reply_tokens: end.eval_count,
            reply_nanoseconds: end.eval_duration,
        }))
    }

    /// All that the model wrote, and the line that ended it.
    async fn receive(&self, response: Response, activity: &Activity) -> Result<(Words, Chunk)> {
        let unfinished = |cause: &str| {
            let (label, cause) = (self.http.label(), self.http.quote(cause));
            Error::Unfinished(format!("the reply from {label} is unfinished: {cause}"))
        };
        let most_bytes = self.limits.message_mib.as_bytes();
        let bytes = StreamReader::new(response.bytes_stream().map_err(std::io::Error::other));
        let mut lines = FramedRead::new(bytes, LinesCodec::new_with_max_length(most_bytes));
        let mut words = Words::default();
        while let Some(line) = lines.next().await {
            let line = line.map_err(|error| unfinished(&format!("the stream broke ({error})")))?;
            if line.trim().is_empty() {
                continue;
            }
            let chunk: Chunk = self.http.parse(line.as_bytes())?;
            if let Some(error) = &chunk.error {
                return Err(unfinished(error.as_str().unwrap_or(&line)));
            }
            activity.count_token();
            words.content += &chunk.message.content;
            words.thinking += &chunk.message.thinking;
            if words.content.len() + words.thinking.len() > most_bytes {
                return Err(unfinished("it grew too large (limits.message_mib)"));
            }
            if chunk.done {
                return Ok((words, chunk));
            }
        }
        Err(unfinished("it ended early, as Ollama ends one that repeats itself"))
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

/// Models without a thinking template put their reasoning at the start of the answer.
fn without_reasoning(content: &str) -> &str {
    let reasoning = content.trim_start().strip_prefix("<think>");
    let answer = reasoning.map(|reasoning| reasoning.split_once("</think>").unwrap_or_default().1);
    answer.map_or(content, str::trim_start)
}
