//! Exact requests and faults through the OpenAI-compatible API. tests/real runs two real servers.

use serde_json::{Value, json};

use crate::support::{Ollama, Outcome, Request, Response, Scratch};

/// Counts a token for each word, and silently reads no more than `window` of them.
fn server(owner: &'static str, window: usize) -> Ollama {
    Ollama::start(move |request| {
        let tokens = || request.prompt().split(' ').count().min(window);
        Some(match &*request.path {
            "/v1/models" => Response::Status(
                200,
                json!({ "data": [{ "id": "m", "owned_by": owner }] }).to_string(),
            ),
            _ if request.prompt() == "refuse" => Response::Status(
                400,
                json!({ "error": { "message": "over the context size" } }).to_string(),
            ),
            _ if request.prompt() == "break" => {
                events(&[json!({ "choices": [{ "delta": { "content": "half" } }] })])
            }
            _ => events(&[
                json!({ "choices": [{ "delta": { "content": null, "reasoning": "hm" }, "finish_reason": null }], "usage": null }),
                json!({ "choices": [{ "delta": { "content": "hello" }, "finish_reason": "stop" }] }),
                json!({ "choices": [], "usage": { "prompt_tokens": tokens(), "completion_tokens": 2 } }),
            ]),
        })
    })
}

fn events(events: &[Value]) -> Response {
    let lines: String = events.iter().map(|event| format!("data: {event}\r\n\r\n")).collect();
    Response::Status(200, format!(": keep-alive\n\n{lines}data: [DONE]\n\n"))
}

fn query(server: &Ollama, mut arguments: Value) -> Outcome {
    arguments["model_name"] = "m".into();
    let scratch = Scratch::new().config(format!(
        "[[connections]]\nbase_url = '{}'\napi = 'OpenAI'\ntoken = 'key'",
        server.url
    ));
    scratch.client().call("query_ollama", arguments)
}

fn completions(server: &Ollama) -> Vec<Request> {
    server.requests().into_iter().filter(|request| request.path == "/v1/chat/completions").collect()
}

#[test]
fn the_request_is_translated() {
    let server = server("anyone", 1000);
    let options = json!({ "temperature": 0, "num_predict": 9, "num_ctx": 99, "model": "other" });
    assert_eq!(
        query(
            &server,
            json!({ "prompt": "hi", "options": options, "format": { "type": "object" } })
        )
        .ok(),
        "hello"
    );
    let [request] = &completions(&server)[..] else {
        panic!("a short prompt needs no second request")
    };
    assert_eq!(request.headers["authorization"], "Bearer key");
    let expected = json!({
        "model": "m", "messages": [{ "role": "user", "content": "hi" }], "temperature": 0, "max_tokens": 9,
        "stream": true, "stream_options": { "include_usage": true },
        "response_format": { "type": "json_schema", "json_schema": { "name": "reply", "schema": { "type": "object" } } },
    });
    assert_eq!(request.body, expected);
}

#[test]
fn a_prompt_that_the_server_cuts_is_an_error() {
    let words = |count| json!({ "prompt": vec!["word"; count].join(" ") });
    query(&server("anyone", 1000), words(900)).ok();
    query(&server("anyone", 1000), words(1100)).fails_with("read only 1000 tokens");
    query(&server("anyone", 0), words(900)).fails_with("no token counts");
    let strict = server("vllm", 1000);
    query(&strict, words(900)).ok();
    assert_eq!(completions(&strict).len(), 1);
    query(&strict, json!({ "prompt": "refuse" })).fails_with("too long");
    query(&strict, json!({ "prompt": "break" })).fails_with("unfinished");
}
