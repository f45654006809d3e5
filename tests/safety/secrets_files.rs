//! No tool hands out a secrets file, unless the user's config allows it.

use serde_json::json;

use crate::support::review::{bug_finder, review, reviewed_by, rows};
use crate::support::{Ollama, Scratch, assert_has, assert_lacks};

const NAMES: [&str; 8] = [
    ".env",
    "api/.env.production",
    ".ENV.local",
    ".netrc",
    ".npmrc",
    "id_ed25519",
    "tls/server.key",
    ".aws/credentials",
];

/// No scanner would know it for a secret.
const CONTENT: &str = "plain marker\n";

#[test]
fn every_tool_leaves_a_secrets_file_out_and_names_it() {
    let ollama = Ollama::healthy();
    let scratch =
        NAMES.iter().fold(reviewed_by(&ollama), |scratch, name| scratch.file(name, CONTENT));
    let scratch = scratch.file(".env.example", "KEY=\n").file("a.txt", "text\n");
    let mut client = scratch.client();
    let batch = |mask: &str| json!({ "model_name": "alpha", "prompt_template": "Sum up", "file_path": mask });
    for name in NAMES {
        client.read(name).fails_with("workspace.allow_secrets");
        client.move_file(name, "plain.txt").fails_with("secrets file");
        client.edit(name, "plain", "x").fails_with("secrets file");
        client.call("get_file_outline", json!({ "file_path": name })).fails_with("secrets file");
        client.call("query_ollama_with_files", batch(name)).fails_with("secrets file");
        client.call("review_changes", json!({ "paths": [name] })).fails_with("secrets file");
        assert_lacks(
            &client.call("search_text", json!({ "pattern": "plain", "path": name })).text,
            "marker",
        );
    }
    assert_has(&client.read(".env.example").ok(), "KEY=");
    client
        .call("query_ollama_with_files", batch("*.key"))
        .fails_with("Skipped 1 (a secrets file): tls/server.key");

    let mut answers = vec![
        client.grep("plain"),
        client.call("list_files", json!({})).ok(),
        client.call("query_ollama_with_files", batch("")).ok(),
        client.review_prompt(json!({ "scope": "unstaged" })),
        client.call("explain_changes", json!({ "paths": ["."] })).ok(),
    ];
    scratch.git("add -A");
    for tool in
        ["get_staged_diff", "get_staged_review_bundle", "get_commit_prompt", "summarize_changes"]
    {
        answers.push(client.call(tool, json!({})).ok());
    }
    for answer in &answers {
        assert_has(answer, "a secrets file");
        assert_lacks(answer, "marker");
    }
    ollama.chats().iter().for_each(|chat| assert_lacks(&chat.body.to_string(), "marker"));
}

#[test]
fn a_private_key_is_a_secrets_file_under_any_name() {
    let scratch = Scratch::new().file("deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\nmarker\n");
    let mut client = scratch.client();
    client.read("deploy").fails_with("secrets file");
    assert_has(&client.grep("marker"), "Skipped 1 (a secrets file): deploy");
}

#[cfg(unix)]
#[test]
fn a_link_does_not_open_a_secrets_file() {
    let scratch = Scratch::new().file(".env", CONTENT).link("notes.txt", ".env");
    let mut client = scratch.client();
    client.read("notes.txt").fails_with("secrets file");
    assert_lacks(&client.grep("plain"), "marker");
}

#[test]
fn a_review_reports_a_credential_in_a_secrets_file_without_quoting_it() {
    let ollama = bug_finder();
    let scratch =
        reviewed_by(&ollama).file(".env", "HOST=marker\nDB_PASSWORD=Tr0ub4dor3x\n").staged();
    let report = review(&mut scratch.client());
    assert_eq!(
        rows(&report["findings"], &["severity", "file", "line", "quote"]),
        ["critical .env 2 null"]
    );
    assert!(ollama.chats().is_empty());
}

#[test]
fn the_user_can_allow_one() {
    let scratch = Scratch::new()
        .config("workspace.allow_secrets = ['.env.test']")
        .file("api/.env.test", CONTENT)
        .file(".env", "");
    let mut client = scratch.client();
    assert_has(&client.read("api/.env.test").ok(), CONTENT);
    client.read(".env").fails_with("secrets file");
    client.delete("api/.env.test").ok();
    scratch.run(&["undo", "--yes"]).ok();
    client.write(".env.test", "A=1").ok();
}
