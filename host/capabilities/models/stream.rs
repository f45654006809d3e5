//! Reads a streamed reply in either API.

use futures_util::{StreamExt, TryStreamExt};
use reqwest::Response;
use serde::Deserialize;
use serde_json::Value;
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use super::server::Server;
use super::{Api, Error, Reply, Result, ToolCall, Unfinished};
use crate::base::activity::Activity;

const MAX_TOOL_CALLS: usize = 64;

/// All that the model wrote, with its reasoning.
#[derive(Default)]
pub struct RawReply {
    content: String,
    thinking_bytes: usize,
    pub calls: Vec<ToolCall>,
    /// It stopped for length.
    pub is_cut: bool,
    pub prompt_tokens: u32,
    pub reply_tokens: u32,
    pub reply_nanoseconds: u64,
    has_ended: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OllamaLine {
    message: OllamaMessage,
    error: Option<Value>,
    done: bool,
    done_reason: String,
    prompt_eval_count: u32,
    eval_count: u32,
    eval_duration: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OllamaMessage {
    content: String,
    thinking: String,
    tool_calls: Option<Vec<Value>>,
}

impl Server {
    pub(super) async fn receive(
        &self,
        response: Response,
        num_predict: Option<u32>,
        activity: &Activity,
    ) -> Result<RawReply> {
        let unfinished = |cause: &str| {
            let cause = self.http.quote(cause);
            Error::from(Unfinished::StreamEnded { server: self.http.label(), cause })
        };
        let api = self.connection().api;
        let max_bytes = self.limits.message_mib.as_bytes();
        let bytes = StreamReader::new(response.bytes_stream().map_err(std::io::Error::other));
        let mut lines = FramedRead::new(bytes, LinesCodec::new_with_max_length(max_bytes));
        let mut raw = RawReply::default();
        let mut first_word = None;
        let mut pieces = 0;
        while let Some(line) = lines.next().await {
            let line = line.map_err(|error| unfinished(&format!("the stream broke ({error})")))?;
            let error = match (api, line.strip_prefix("data:").map(str::trim)) {
                (Api::Ollama, _) if !line.trim().is_empty() => {
                    raw.add_line(self.http.parse(line.as_bytes())?)
                }
                (Api::OpenAi, Some("[DONE]")) => break,
                (Api::OpenAi, Some(event)) => raw.add_event(self.http.parse(event.as_bytes())?),
                _ => continue,
            };
            if let Some(error) = error {
                return Err(unfinished(
                    error.as_str().or(error["message"].as_str()).unwrap_or(&line),
                ));
            }
            activity.count_token();
            let first_word = first_word.get_or_insert_with(std::time::Instant::now);
            if raw.size() > max_bytes {
                return Err(unfinished("it grew too large (limits.message_mib)"));
            }
            pieces += 1;
            if api == Api::OpenAi
                && num_predict.is_none()
                && !raw.has_ended
                && pieces > self.limits.reply_tokens.get()
            {
                return Err(unfinished("it grew too long (limits.reply_tokens)"));
            }
            match api {
                Api::Ollama if raw.has_ended => return Ok(raw),
                Api::Ollama => {}
                Api::OpenAi => raw.reply_nanoseconds = first_word.elapsed().as_nanos() as u64,
            }
        }
        if !raw.has_ended {
            return Err(unfinished(match api {
                Api::Ollama => "it ended early, as Ollama ends one that repeats itself",
                Api::OpenAi => "it ended early",
            }));
        }
        for call in &mut raw.calls {
            let text = call.arguments.as_str().filter(|text| !text.is_empty()).unwrap_or("{}");
            call.arguments = serde_json::from_str(text).unwrap_or_else(|_| text.into());
        }
        Ok(raw)
    }
}

impl RawReply {
    pub fn into_reply(self) -> Result<(Reply, Vec<ToolCall>)> {
        let text = without_reasoning(&self.content);
        let only_reasoned =
            text.trim().is_empty() && (self.thinking_bytes > 0 || text.len() < self.content.len());
        if only_reasoned && !self.is_cut && self.calls.is_empty() {
            return Err(Unfinished::OnlyReasoning.into());
        }
        let Self { is_cut: cut, prompt_tokens, reply_tokens, reply_nanoseconds, .. } = self;
        Ok((
            Reply { text: text.into(), cut, prompt_tokens, reply_tokens, reply_nanoseconds },
            self.calls,
        ))
    }

    /// Returns the server's error, if the line holds one.
    fn add_line(&mut self, line: OllamaLine) -> Option<Value> {
        self.content += &line.message.content;
        self.thinking_bytes += line.message.thinking.len();
        let calls = line.message.tool_calls.into_iter().flatten().map(|mut call| ToolCall {
            id: text(&call["id"]).into(),
            name: text(&call["function"]["name"]).into(),
            arguments: call.pointer_mut("/function/arguments").map(Value::take).unwrap_or_default(),
        });
        self.calls.extend(calls.take(MAX_TOOL_CALLS - self.calls.len()));
        (self.has_ended, self.is_cut) = (line.done, line.done_reason == "length");
        (self.prompt_tokens, self.reply_tokens) = (line.prompt_eval_count, line.eval_count);
        self.reply_nanoseconds = line.eval_duration;
        line.error
    }

    /// Any field may be null, and a tool call's arguments come as pieces of text.
    fn add_event(&mut self, event: Value) -> Option<Value> {
        let choice = &event["choices"][0];
        let count = |key| event["usage"][key].as_u64().map(|count| count as u32);
        let delta = &choice["delta"];
        self.content += text(&delta["content"]);
        self.thinking_bytes +=
            text(&delta["reasoning"]).len() + text(&delta["reasoning_content"]).len();
        for piece in delta["tool_calls"].as_array().into_iter().flatten() {
            let index = (piece["index"].as_u64().unwrap_or(0) as usize).min(MAX_TOOL_CALLS);
            self.calls.resize_with(self.calls.len().max(index + 1), ToolCall::default);
            let call = &mut self.calls[index];
            call.id += text(&piece["id"]);
            call.name += text(&piece["function"]["name"]);
            call.arguments =
                [text(&call.arguments), text(&piece["function"]["arguments"])].concat().into();
        }
        if let Some(reason) = choice["finish_reason"].as_str() {
            (self.has_ended, self.is_cut) = (true, reason == "length");
        }
        self.prompt_tokens = count("prompt_tokens").unwrap_or(self.prompt_tokens);
        self.reply_tokens = count("completion_tokens").unwrap_or(self.reply_tokens);
        event.get("error").filter(|error| !error.is_null()).cloned()
    }

    fn size(&self) -> usize {
        let calls = self
            .calls
            .iter()
            .map(|call| call.id.len() + call.name.len() + text(&call.arguments).len());
        self.content.len() + self.thinking_bytes + calls.sum::<usize>()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Models without a thinking template put their reasoning at the start of the answer.
fn without_reasoning(content: &str) -> &str {
    let reasoning = content.trim_start().strip_prefix("<think>");
    let answer = reasoning.map(|reasoning| reasoning.split_once("</think>").unwrap_or_default().1);
    answer.map_or(content, str::trim_start)
}
