//! Both eras, and the way that calls wait, overlap and end.

use serde_json::{Value, json};

use crate::support::{
    Era, Ollama, Outcome, Response, Scratch, assert_has, assert_lacks, eventually,
};

fn accept(field: &str, value: &str) -> Value {
    json!({ "action": "accept", "content": { field: value } })
}

#[test]
fn the_tool_list_is_small_and_plain_in_both_eras() {
    for era in Era::BOTH {
        let tools = Scratch::new().serve(&[]).connect(era).tools();
        assert!(serde_json::to_string(&tools).unwrap().len() < 34_000);
        for tool in &tools {
            assert!(tool["description"].as_str().unwrap().len() > 10, "{tool}");
            assert!(
                tool["annotations"]["readOnlyHint"].is_boolean()
                    && tool["annotations"]["destructiveHint"].is_boolean()
            );
            assert_plain(&tool["inputSchema"]);
        }
    }
}

fn assert_plain(schema: &Value) {
    let allowed = [
        "type",
        "description",
        "properties",
        "required",
        "items",
        "default",
        "minimum",
        "maximum",
        "enum",
    ];
    assert!(
        schema.as_object().unwrap().keys().all(|key| allowed.contains(&key.as_str())),
        "{schema}"
    );
    assert!(schema["type"].is_string(), "{schema}");
    if schema["type"] == "array" {
        assert_plain(&schema["items"]);
    }
    schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|all| all.values())
        .for_each(assert_plain);
}

#[test]
fn listing_tools_compiles_nothing() {
    let scratch = Scratch::without_cache();
    assert!(!scratch.client().tools().is_empty());
    assert!(!scratch.home.join("cache").exists());
}

#[test]
fn a_discover_probe_may_hang_up() {
    let scratch = Scratch::new();
    let mut client = scratch.serve(&[]).connect(Era::Modern);
    assert_has(&client.request("server/discover", json!({})).to_string(), "2026-07-28");
    assert_eq!(client.close(), "");
}

#[test]
fn one_call_can_ask_several_questions() {
    for era in Era::BOTH {
        let scratch = Scratch::new().with_probe();
        let answer = |form: &Value| {
            let field = form["requestedSchema"]["required"][0].as_str().unwrap();
            Some(accept(field, &field.to_uppercase()))
        };
        let mut client = scratch.serve(&[]).on_question(answer).connect(era);
        assert_eq!(client.call("probe", json!({ "action": "ask_twice" })).ok(), "FIRST SECOND");
        assert_eq!(client.asked.len(), 2);
    }
}

#[test]
fn a_replayed_call_never_repeats_a_side_effect() {
    let scratch = Scratch::new().file("a.txt", "x");
    let mut client = scratch.serve(&[]).with_roots(&[]).connect(Era::Modern);
    let arguments =
        json!({ "file_path": "a.txt", "edits": [{ "old_text": "x", "new_text": "x!" }] });
    let mut params = json!({ "name": "edit_file", "arguments": arguments });
    let first = client.request_once("tools/call", params.clone())["result"].clone();
    assert_eq!(first["resultType"], "input_required");
    params["requestState"] = first["requestState"].clone();

    // Without the input it is asked for again, under a new ticket.
    let second = client.request_once("tools/call", params.clone())["result"].clone();
    assert_eq!(second["inputRequests"], first["inputRequests"]);
    params["requestState"] = second["requestState"].clone();
    params["inputResponses"] = json!({ "roots": { "roots": [{ "uri": scratch.root }] } });

    let mut other_arguments = params.clone();
    other_arguments["arguments"]["dry_run"] = true.into();
    let mut forged = params.clone();
    forged["requestState"] = "0".repeat(32).into();
    for refused in [other_arguments, forged] {
        assert_eq!(client.request_once("tools/call", refused)["error"]["code"], -32602);
    }
    assert_eq!(scratch.text("a.txt"), "x");

    Outcome::of_response(&client.request_once("tools/call", params.clone())).ok();
    assert_eq!(client.request_once("tools/call", params)["error"]["code"], -32602);
    assert_eq!(scratch.text("a.txt"), "x!");
}

#[test]
fn calls_that_a_client_abandons_do_not_fill_the_server() {
    let scratch = Scratch::new().file("a.txt", "x").config("limits.calls = 4");
    let mut client =
        scratch.serve(&[]).with_roots(&[&scratch.absolute("root")]).connect(Era::Modern);
    for _ in 0..10 {
        client.request_once("tools/call", json!({ "name": "list_files" }));
    }
    assert_eq!(client.call("list_files", json!({})).ok(), "a.txt");
}

#[test]
fn a_slow_call_reports_progress_blocks_nothing_and_can_be_cancelled() {
    for era in Era::BOTH {
        let ollama = Ollama::start(|request| request.is_chat().then_some(Response::Stall));
        let scratch = Scratch::new().file("a.txt", "x").variable("OLLAMA_HOST", &ollama.url);
        let mut client = scratch.serve(&["--root", "."]).connect(era);
        let slow =
            client.begin_call("query_ollama", json!({ "model_name": "alpha", "prompt": "hi" }));
        while client.progress.len() < 2 || ollama.chats().is_empty() {
            client.receive();
        }
        assert!(client.progress[0]["progress"].as_f64() < client.progress[1]["progress"].as_f64());
        client.read("a.txt").ok();
        assert!(!client.has_reply(slow));

        client.notify("notifications/cancelled", json!({ "requestId": slow }));
        eventually("the request to Ollama is closed", || ollama.hang_ups() == 1);
        client.read("a.txt").ok();
    }
}

#[test]
fn bad_arguments_are_tool_errors_that_name_the_argument() {
    let scratch = Scratch::new().file("a.txt", "x");
    let mut client = scratch.client();
    client.call("get_file_content", json!({})).fails_with("file_path");
    client.call("get_file_content", json!({ "file_path": 7 })).fails_with("file_path");
    client
        .call("get_file_content", json!({ "file_path": "a.txt", "start_line": 0 }))
        .fails_with("start_line");
    client
        .call("write_file", json!({ "file_path": "a.txt", "content": "", "expected_sha": "1" }))
        .fails_with("expected_sha");
    client
        .call("edit_file", json!({ "file_path": "a.txt", "edits": [{ "old_text": "x" }] }))
        .fails_with("new_text");
    client.call("query_ollama", json!({ "model_name": 1, "prompt": "x" })).fails_with("model_name");
    client
        .call("query_ollama", json!({ "model_name": "m", "prompt": "x", "temprature": 1 }))
        .fails_with("temprature");
    client.call("list_files", json!({ "path": null, "offset": null })).ok();
    assert_eq!(client.request("tools/call", json!({ "name": "nothing" }))["error"]["code"], -32602);
    assert_eq!(scratch.text("a.txt"), "x");
}

#[test]
fn malformed_and_oversized_messages_cost_only_themselves() {
    let scratch = Scratch::new().config("limits.message_mib = 1");
    let mut client = scratch.client();
    for (line, code) in [
        ("{ not json", -32700),
        ("{}", -32600),
        (r#"[7, "ping"]"#, -32600),
        (r#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#, -32600),
    ] {
        client.send_line(line);
        assert_eq!(client.finish(0)["error"]["code"], code, "{line}");
    }
    for method in ["resources/read", "prompts/get"] {
        assert_eq!(client.request(method, json!({ "uri": 1 }))["error"]["code"], -32602);
    }
    let content = "x".repeat(20 << 20);
    let id = client.begin_call("write_file", json!({ "file_path": "a", "content": content }));
    assert_has(&client.finish(id).to_string(), "limits.message_mib");
    let huge = json!({ "name": "write_file", "arguments": { "file_path": "a", "content": "private".repeat(200_000) } });
    client.send_line(
        &json!({ "method": "tools/call", "params": huge, "jsonrpc": "2.0", "id": 900 }).to_string(),
    );
    assert_has(&client.finish(900).to_string(), "limits.message_mib");
    client.send_line(&content);
    assert_has(&client.finish(0).to_string(), "limits.message_mib");
    client.send_line(
        r#"{"jsonrpc":"2.0","id":901,"method":"tools/call","params":{"name":"\ud83d"}}"#,
    );
    assert_has(&client.finish(901).to_string(), "not valid JSON");
    assert!(!scratch.exists("a"));
    client.write("a", "small").ok();
    assert_lacks(&client.close(), "private");
}

#[test]
fn a_response_to_nothing_does_not_end_the_server() {
    let scratch = Scratch::new();
    let mut client = scratch.serve(&[]);
    client.send_line(r#"{"jsonrpc":"2.0","id":77,"result":{}}"#);
    assert!(!client.connect(Era::Legacy).tools().is_empty());
}

#[test]
fn a_cancelled_call_withdraws_its_question() {
    let ollama = Ollama::start(|request| {
        request.path.ends_with("/show").then(|| Response::error(404, "not found"))
    });
    let scratch = Scratch::new().variable("OLLAMA_HOST", &ollama.url);
    let mut client = scratch.serve(&[]).on_question(|_| None).connect(Era::Legacy);
    let id = client.begin_call("query_ollama", json!({ "model_name": "absent", "prompt": "x" }));
    while client.asked.is_empty() {
        client.receive();
    }
    client.notify("notifications/cancelled", json!({ "requestId": id }));
    client.await_notice("notifications/cancelled");
}

#[test]
fn a_plugin_offers_rich_results_resources_and_prompts() {
    for era in Era::BOTH {
        let scratch = Scratch::new().with_probe();
        let mut client = scratch.serve(&["--plugins", "probe"]).connect(era);
        let mut result = |method, params| client.request(method, params)["result"].clone();
        let rich = result("tools/call", json!({ "name": "probe_rich" }));
        assert_eq!(
            rich["content"],
            json!([{ "type": "image", "data": "cG5n", "mimeType": "image/png" }])
        );
        assert_eq!(rich["structuredContent"], json!({ "width": 1 }));
        assert_eq!(result("resources/list", json!({}))["resources"][0]["uri"], "probe://note");
        assert_eq!(
            result("resources/read", json!({ "uri": "probe://note" }))["contents"][0]["text"],
            "noted"
        );
        let parameter = json!({ "name": "name", "description": "Who to greet.", "required": true });
        assert_eq!(
            result("prompts/list", json!({}))["prompts"][0]["arguments"],
            json!([parameter])
        );
        let prompt = result(
            "prompts/get",
            json!({ "name": "probe_greeting", "arguments": { "name": "all" } }),
        );
        assert_eq!(prompt["messages"][0]["content"]["text"], "Greet all.");
    }
}
