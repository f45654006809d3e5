//! One chat request: a whole prompt in, a whole reply out, or an error that says which failed.

use serde_json::{Map, Value, json};

use super::server::{Model, Server};
use super::window::PromptSize;
use super::{
    Api, InvalidRequest, Reply, Request, Result, Role, Think, ToolCall, ToolUse, Unfinished,
};
use crate::base::activity::Activity;

/// A request that has been checked, and lacks only its window.
pub struct Chat<'a> {
    pub model: &'a str,
    /// In Ollama's form.
    pub body: Value,
    pub size: PromptSize,
    /// The caller's own `num_ctx` and `num_predict`.
    pub num_ctx: Option<u32>,
    pub num_predict: Option<u32>,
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
            let model = self.model(&request.model).await?;
            let api = self.connection().api;
            let mut chat = Chat::new(request, &model, self.limits.reply_tokens.get())?;
            chat.add_tools(tools, &model, api)?;
            let _slot = self.slots.acquire().await.expect("the slots are never closed");
            let raw = async {
                match api {
                    Api::Ollama => self.ollama_chat(chat, &model, activity).await,
                    Api::OpenAi => self.openai_chat(chat, &model, activity).await,
                }
            };
            let limit = self.limits.model_seconds;
            match tokio::time::timeout(limit.as_seconds(), raw).await {
                Ok(raw) => raw?.into_reply(),
                Err(_) => Err(Unfinished::TimedOut { server: self.http.label(), limit }.into()),
            }
        };
        activity.wait_for(chat).await
    }
}

impl<'a> Chat<'a> {
    /// `max_tokens` caps the reply, unless the request has a `num_predict` of its own.
    fn new(request: &'a Request, model: &Model, max_tokens: u32) -> Result<Self, InvalidRequest> {
        let name = &request.model;
        if model.lacks("completion") {
            return Err(InvalidRequest::CannotChat(name.clone()));
        }
        let mut options: Map<String, Value> = match &request.options {
            Some(json) => {
                serde_json::from_str(json).map_err(|_| InvalidRequest::OptionsNotAnObject)?
            }
            None => Map::new(),
        };
        let num_ctx = positive(&options, "num_ctx")?;
        let num_predict = positive(&options, "num_predict")?;
        options.insert("num_predict".into(), num_predict.unwrap_or(max_tokens).into());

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
        if let Some(format) = &request.format {
            body["format"] = parse_format(format)?;
        }
        if let Some(seconds) = request.keep_alive_seconds {
            body["keep_alive"] = seconds.into();
        }
        if let Some(think) = request.think {
            if think != Think::Off && model.lacks("thinking") {
                return Err(InvalidRequest::CannotThink(name.clone()));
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
            num_ctx,
            num_predict,
        })
    }

    /// Adds the tools that the model may call, and its calls so far.
    fn add_tools(
        &mut self,
        tools: &ToolUse,
        model: &Model,
        api: Api,
    ) -> Result<(), InvalidRequest> {
        if tools.definitions.is_empty() {
            return Ok(());
        }
        if model.lacks("tools") {
            return Err(InvalidRequest::CannotCallTools(self.model.into()));
        }
        let messages = tools.messages(api);
        self.size.add_json(
            tools.definitions.iter().chain(&messages).map(|part| part.to_string().len()).sum(),
        );
        self.body["tools"] = tools.definitions.clone().into();
        self.body["messages"].as_array_mut().expect("`new` made it a list").extend(messages);
        Ok(())
    }
}

fn parse_format(json: &str) -> Result<Value, InvalidRequest> {
    let format: Value = serde_json::from_str(json).map_err(|_| InvalidRequest::FormatNotJson)?;
    if format.is_object() || format == "json" {
        Ok(format)
    } else {
        Err(InvalidRequest::FormatNotASchema)
    }
}

/// To Ollama, zero and below mean that the option is not set.
fn positive(
    options: &Map<String, Value>,
    name: &'static str,
) -> Result<Option<u32>, InvalidRequest> {
    let Some(value) = options.get(name).filter(|value| !value.is_null()) else {
        return Ok(None);
    };
    let number = value.as_f64().ok_or(InvalidRequest::OptionNotANumber(name))?;
    Ok((number >= 1.0).then_some(number as u32))
}
