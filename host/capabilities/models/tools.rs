//! Tools that a model is offered, and its calls so far, in either API's words.

use serde_json::{Value, json};

use super::Api;

#[derive(Default)]
pub struct ToolUse {
    pub definitions: Vec<Value>,
    /// The calls of each reply, with their results.
    pub rounds: Vec<Vec<(ToolCall, String)>>,
}

#[derive(Default)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

impl ToolUse {
    pub(super) fn messages(&self, api: Api) -> Vec<Value> {
        let mut messages = Vec::new();
        for round in &self.rounds {
            let call = |(ToolCall { id, name, arguments }, _): &(ToolCall, String)| {
                let arguments = if api == Api::Ollama {
                    arguments.clone()
                } else {
                    arguments.to_string().into()
                };
                json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } })
            };
            messages.push(json!({ "role": "assistant", "content": "", "tool_calls": round.iter().map(call).collect::<Value>() }));
            messages.extend(round.iter().map(|(call, result)| match api {
                Api::Ollama => json!({ "role": "tool", "tool_name": call.name, "content": result }),
                Api::OpenAi => {
                    json!({ "role": "tool", "tool_call_id": call.id, "content": result })
                }
            }));
        }
        messages
    }
}
