//! Models that review, and ways to read their reports.

use serde_json::{Value, json};

use super::{Client, Ollama, Response, Scratch};

/// A model's reply with these findings.
pub fn findings(list: Value) -> Option<Response> {
    Some(Response::reply(&json!({ "findings": list }).to_string()))
}

/// Reports each added line that says `BUG`, and fails on one that says `CRASH`.
pub fn bug_finder() -> Ollama {
    Ollama::start(|request| match request.prompt() {
        _ if !request.is_chat() => None,
        prompt if prompt.contains("CRASH") => Some(Response::error(500, "runner died")),
        prompt => {
            let bugs = prompt.lines().filter(|line| line.starts_with('+') && line.contains("BUG"));
            findings(bugs.map(|line| json!({ "severity": "high", "message": "A bug.", "quote": line, "suggestion": "fixed()" })).collect())
        }
    })
}

pub fn reviewed_by(ollama: &Ollama) -> Scratch {
    Scratch::repository().variable("OLLAMA_HOST", &ollama.url).variable("TOOLPEN_MODEL", "alpha")
}

pub fn review(client: &mut Client) -> Value {
    client.call("review_changes", json!({})).json()
}

/// Each item of a JSON list as one line, made of the values of `fields`.
pub fn rows(list: &Value, fields: &[&str]) -> Vec<String> {
    let cell = |value: &Value| value.as_str().map_or(value.to_string(), Into::into);
    let row =
        |item: &Value| fields.iter().map(|field| cell(&item[field])).collect::<Vec<_>>().join(" ");
    list.as_array().unwrap().iter().map(row).collect()
}

/// A model that calls these tools, in every round if `insists`.
pub fn caller_of(calls: Value, insists: bool) -> Ollama {
    Ollama::start(move |request| match &*request.path {
        "/api/show" => Some(Response::Status(
            200,
            json!({ "capabilities": ["completion", "tools"] }).to_string(),
        )),
        "/api/chat" if request.body.get("tools").is_none() => findings(json!([])),
        "/api/chat" if insists || request.body["messages"].as_array().unwrap().len() == 2 => {
            let calls = calls
                .as_array()
                .unwrap()
                .iter()
                .map(|call| json!({ "function": { "name": call[0], "arguments": call[1] } }));
            Some(Response::Lines(vec![
                json!({ "message": { "tool_calls": calls.collect::<Value>() }, "done": true }),
            ]))
        }
        _ => None,
    })
}
