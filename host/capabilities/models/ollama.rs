//! Ollama's own API, where toolpen picks the context window for each request.

use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::chat::Chat;
use super::http::Refusal;
use super::server::{Model, Server, full_name, is_cloud};
use super::stream::RawReply;
use super::window::Windows;
use super::{Error, InstalledModel, Result, Unfinished};
use crate::base::activity::Activity;

/// The room planned for a reply. One that needs more is run again in a larger window.
const DEFAULT_REPLY_TOKENS: u32 = 1024;

/// How close to its end a window counts as full. Ollama's runners differ by a token or two.
const FULL_WITHIN: u32 = 4;

/// The reply of `api/tags` and of `api/ps`.
#[derive(Deserialize)]
struct ModelList {
    #[serde(deserialize_with = "Option::deserialize")]
    models: Option<Vec<Listed>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    name: String,
    digest: String,
    remote_host: String,
    context_length: u32,
}

/// The reply of `api/show`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Shown {
    capabilities: Option<Vec<String>>,
    model_info: Option<Map<String, Value>>,
    parameters: String,
}

enum Attempt {
    Replied(RawReply),
    /// With the server's words, if it refused.
    PromptOverflowed(Option<String>),
    ReplyOverflowed,
}

impl Server {
    pub(super) async fn ollama_installed(&self) -> Result<Vec<InstalledModel>> {
        let describe = |Listed { name, digest, remote_host, .. }| InstalledModel {
            remote: !remote_host.is_empty() || is_cloud(&name),
            name,
            digest,
        };
        Ok(self.list("api/tags").await?.into_iter().map(describe).collect())
    }

    pub(super) async fn ollama_model(&self, name: &str) -> Result<Model> {
        let (shown, loaded) = tokio::join!(
            self.look_up("api/show", Some(json!({ "model": name }))),
            self.list("api/ps")
        );
        let shown: Shown = match shown? {
            Ok(shown) => shown,
            // A gateway may pass on only chat. If the path is wrong, the chat will say so.
            Err(Refusal { status, from_server: false, .. })
                if (403..=405).contains(&status.as_u16()) =>
            {
                Shown::default()
            }
            // Not even a valid name.
            Err(Refusal { status: StatusCode::BAD_REQUEST, from_server: true, .. }) => {
                return Err(self.missing(name));
            }
            Err(refusal) => return Err(self.refused(name, &refusal)),
        };
        let loaded = loaded
            .unwrap_or_default()
            .into_iter()
            .find(|model| full_name(&model.name) == full_name(name));
        let in_use = loaded.map(|model| model.context_length).max(shown.configured_window());
        Ok(Model {
            windows: Windows::new(shown.largest_window(), in_use),
            capabilities: shown.capabilities.unwrap_or_default(),
            refuses_overflow: true,
        })
    }

    async fn list(&self, path: &str) -> Result<Vec<Listed>> {
        let list: ModelList =
            self.look_up(path, None).await?.map_err(|refusal| self.http.explain(&refusal))?;
        Ok(list.models.unwrap_or_default())
    }

    /// Tries larger windows until prompt and reply both fit.
    pub(super) async fn ollama_chat(
        &self,
        mut chat: Chat<'_>,
        model: &Model,
        activity: &Activity,
    ) -> Result<RawReply> {
        let windows = &model.windows;
        let room = chat.num_predict.unwrap_or(u32::MAX).min(DEFAULT_REPLY_TOKENS);
        let largest = windows.clamp(chat.num_ctx.unwrap_or(u32::MAX));
        if chat.size.at_least > largest {
            return Err(chat.too_long(largest, model, None));
        }
        let mut wanted = chat.size.likely.saturating_add(room);
        let mut has_rerun_reply = false;
        // The caller's own `num_ctx` is used as it is.
        let is_free = chat.num_ctx.is_none();
        loop {
            let window = if is_free { windows.holding(wanted) } else { largest };
            let can_grow = window < largest;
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
                    wanted = window.saturating_mul(2);
                    has_rerun_reply = true;
                }
                Attempt::ReplyOverflowed => {
                    return Err(
                        Unfinished::WindowFull { window: chat.name_window(window, model) }.into()
                    );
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
            // An overflow has no code, and its wording differs between versions. So it is told by
            // size, unless the server complains of `think`, which has no code either.
            Err(refusal)
                if refusal.status == StatusCode::BAD_REQUEST
                    && chat.size.at_most > window
                    && !refusal.reason.contains("think") =>
            {
                return Ok(Attempt::PromptOverflowed(Some(refusal.reason)));
            }
            Err(refusal) => return Err(self.refused(chat.model, &refusal)),
        };
        let raw = self.receive(response, chat.num_predict, activity).await?;

        // Before 0.12.6 Ollama cuts a prompt whatever it is told, and this is the only sign.
        // A higher count comes from a runner that ignores the window.
        if raw.prompt_tokens == window && chat.size.at_most > window {
            return Ok(Attempt::PromptOverflowed(None));
        }
        if raw.is_cut {
            let reached_num_predict = chat.num_predict.is_some_and(|cap| raw.reply_tokens >= cap);
            let used = raw.prompt_tokens.saturating_add(raw.reply_tokens);
            if !reached_num_predict && used.saturating_add(FULL_WITHIN) >= window {
                return Ok(Attempt::ReplyOverflowed);
            }
            if chat.num_predict.is_none() {
                let limit = self.limits.reply_tokens;
                return Err(Unfinished::AtOwnLimit { tokens: raw.reply_tokens, limit }.into());
            }
        }
        Ok(Attempt::Replied(raw))
    }
}

impl Chat<'_> {
    fn too_long(&self, window: u32, model: &Model, reason: Option<String>) -> Error {
        let reason = reason.map(|reason| format!(" (Ollama: {reason})")).unwrap_or_default();
        Error::TooLongForWindow {
            tokens: self.size.likely.max(window),
            window: self.name_window(window, model) + &reason,
        }
    }

    fn name_window(&self, window: u32, model: &Model) -> String {
        if model.windows.largest == Some(window) {
            format!("the largest context window of {}, {window} tokens", self.model)
        } else {
            format!("a context window (num_ctx) of {window} tokens")
        }
    }
}

impl Shown {
    fn largest_window(&self) -> Option<u32> {
        let info = self.model_info.as_ref()?;
        let architecture = info.get("general.architecture")?.as_str()?;
        let window = info.get(&format!("{architecture}.context_length"))?.as_u64()?;
        u32::try_from(window).ok().filter(|&window| window > 0)
    }

    /// The `num_ctx` of the model's Modelfile.
    fn configured_window(&self) -> Option<u32> {
        self.parameters.lines().find_map(|line| line.strip_prefix("num_ctx")?.trim().parse().ok())
    }
}
