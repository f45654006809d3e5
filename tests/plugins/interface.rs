//! The WIT grows by addition: older plugins keep running, and each addition works.

use serde_json::json;

use crate::support::{Ollama, Scratch, assert_has};

#[test]
fn plugins_built_for_earlier_interfaces_still_run() {
    let builds: [&[u8]; 2] = [
        include_bytes!("../fixtures/probe-1.0.0.wasm"),
        include_bytes!("../fixtures/probe-1.1.0.wasm"),
    ];
    for build in builds {
        let scratch =
            Scratch::new().file("../home/plugins/probe.wasm", build).file("a.txt", "mine");
        let scratch = scratch.allowing(&["read"]);
        assert_eq!(scratch.run(&["call", "probe", "action=read"]).ok(), "mine\n");
    }
}

#[test]
fn a_tools_details_reach_the_client() {
    let scratch = Scratch::new().with_probe();
    let mut client = scratch.client();
    client.call("probe", json!({ "action": "count" })).ok();
    let listed = client.request("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    let tool = |name: &str| tools.iter().find(|tool| tool["name"] == name).unwrap();
    let rich = tool("probe_rich");
    assert_eq!(rich["title"], "A rich result");
    assert_eq!(rich["outputSchema"]["required"], json!(["width"]));
    let hints =
        ["readOnlyHint", "idempotentHint", "openWorldHint"].map(|hint| &rich["annotations"][hint]);
    assert_eq!(hints, [true, true, false]);
    assert!(tool("probe").get("title").is_none() && tool("probe").get("outputSchema").is_none());
}

#[test]
fn a_ranged_read_has_the_bounds_of_any_other() {
    let scratch = Scratch::new()
        .with_probe()
        .file("long", "0123456789")
        .file("short", "012")
        .file("empty", "")
        .file(".env", "KEY=value")
        .file("../user/other", "0123456789");
    scratch.client().reach("read_range", "long").fails_with("has no right to");
    let scratch = scratch.allowing(&["read"]);
    let mut client = scratch.client();
    for (file, expected) in [("long", "234"), ("short", "2"), ("empty", "")] {
        assert_eq!(client.reach("read_range", file).ok(), expected);
    }
    client.reach("read_range", ".env").fails_with("secrets file");
    client.reach("read_range", "../user/other").fails_with("outside the roots");
}

#[test]
fn grep_takes_whole_words_ignored_files_and_exclusions() {
    let scratch = Scratch::repository()
        .with_probe()
        .file(".gitignore", "ignored\n")
        .file("ignored", "a cat\n")
        .file("inside", "concatenate cat_food écat\n")
        .file("whole", "(cat)\n")
        .file("deep/left.skip", "cat\n")
        .file(".env", "cat\n")
        .allowing(&["read"]);
    assert_eq!(scratch.client().reach("grep_with", "cat").ok(), "ignored whole");
}

#[test]
fn chat_options_reach_the_server() {
    let ollama = Ollama::healthy();
    let scratch =
        Scratch::new().variable("OLLAMA_HOST", &ollama.url).with_probe().allowing(&["models"]);
    assert_eq!(scratch.client().reach("chat_with", "alpha").ok(), "echo: hello echo: hello");
    let kept: Vec<_> = ollama.chats().iter().map(|chat| chat.body["keep_alive"].clone()).collect();
    assert_eq!(kept, [90, 90]);
}

#[test]
fn stored_keys_can_be_listed_and_deleted() {
    let scratch = Scratch::new().with_probe();
    let mut client = scratch.client();
    assert_eq!(client.reach("store_keys", "").ok(), "");
    for key in ["b", "a.json", "c"] {
        client.reach("store_set", key).ok();
    }
    client.reach("store_delete", "b").ok();
    client.reach("store_delete", "never-set").ok();
    assert!(client.reach("store_delete", "../../../config.toml").is_error);
    assert_eq!(client.reach("store_keys", "").ok(), "a.json c");
    assert_eq!(client.reach("store_get", "b").ok(), "None");
}

#[test]
fn a_path_is_classified_without_any_right() {
    let scratch = Scratch::new().with_probe();
    let kind = scratch.client().reach("classify", "web/parser.spec.tsx").ok();
    for part in [r#"language: Some("typescript")"#, "Role::Test", r#"Some("parser")"#] {
        assert_has(&kind, part);
    }
}
