//! A likely mistake gets an answer that says what to do instead.

use serde_json::json;

use crate::support::review::reviewed_by;
use crate::support::{Ollama, Response, Scratch, assert_has, assert_lacks};

#[test]
fn an_empty_search_says_what_was_probably_meant() {
    let scratch = Scratch::new().file("src/a.py", "one\n");
    let mut client = scratch.client();
    let mut search = |arguments| client.call("search_text", arguments).ok();
    assert_has(&search(json!({ "pattern": "one|two" })), "set regex");
    assert_has(&search(json!({ "pattern": "one", "glob": "py" })), "No file fits glob");
    assert_eq!(search(json!({ "pattern": "two", "glob": "*.py" })), "No matches.");
    let absolute = json!({ "pattern": scratch.absolute("root/*.py").replace('\\', "/") });
    assert_has(&client.call("list_files", absolute).ok(), "give the folder as path");
    client.read("a.py").fails_with(scratch.root.join("a.py").to_str().unwrap());
}

#[test]
fn a_review_of_nothing_does_not_look_clean() {
    let scratch = Scratch::repository().file("a", "unstaged");
    let mut client = scratch.client();
    for tool in ["review_changes", "get_review_prompt", "summarize_changes"] {
        assert_has(&client.call(tool, json!({})).ok(), "scope=unstaged");
    }
    assert_has(&scratch.run(&["review"]).ok(), "--unstaged");
}

#[test]
fn wrong_types_are_named_in_plain_words() {
    let scratch = Scratch::new().file("a", "a");
    scratch
        .run(&["call", "get_file_content", "file_path=a", "end_line=x"])
        .fails_with("a whole number from 1");
    scratch.run(&["call", "summarize_changes", "paths=absent"]).fails_with("absent does not exist");
    let arguments = json!({ "background": "perhaps" });
    scratch.client().call("index_codebase", arguments).fails_with("true or false");
    assert_has(
        &scratch.run(&["tools", "edit_file"]).ok(),
        "\n        old_text (string): Must occur",
    );
    scratch.run(&["tools", "edit"]).fails_with("no tool named edit");
}

#[test]
fn slips_in_the_review_files_are_forgiven_or_named() {
    let prompt_with = |name: &str, yaml: &str| {
        let scratch = Scratch::repository().file(name, yaml).committed().file("a", "a\n").staged();
        scratch.client().call("get_review_prompt", json!({})).ok()
    };
    let (settings, knowledge) = (".ollama-review.yaml", ".ollama-review-knowledge.yaml");
    assert_has(&prompt_with(settings, "frameworks: Flask"), "uses Flask");
    assert_has(&prompt_with(knowledge, "rules:\n- Errors: always retry"), "- Errors: always retry");
    assert_has(&prompt_with(settings, "difFilter: { maxFileLines: 9 }"), "Is it diff_filter?");
    assert_has(&prompt_with(settings, "diffFilter: { ignorePath: [x] }"), "Is it ignore_paths?");
    assert_has(&prompt_with(settings, "frameworks:\n\t- Flask"), "Indent with spaces");
    assert_lacks(&prompt_with(settings, "agentMode: { enabled: true }"), "not a setting");
}

#[test]
fn a_commit_message_is_not_the_instructions_and_a_credential_is_mentioned() {
    let reply = json!({ "type": "feat", "subject": "What the change does", "breaking": true });
    let ollama = Ollama::start(move |request| {
        request.is_chat().then(|| Response::reply(&reply.to_string()))
    });
    let scratch = reviewed_by(&ollama).file("a", ["ghp_", &"Zx81".repeat(9)].concat()).staged();
    let output = scratch.toolpen(&["commit"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "chore: add a\n");
    assert_has(&String::from_utf8_lossy(&output.stderr), "a:1 adds a GitHub token");
}

#[test]
fn private_modules_and_chained_assignments_are_understood() {
    let script = "res.set = res.header = function () {};\nexports.etag = make();\n";
    let scratch =
        Scratch::new().file("lib/_auth.py", "").file("tests/test_auth.py", "").file("a.js", script);
    let mut client = scratch.client();
    let tests = client.call("find_related_tests", json!({ "file_path": "lib/_auth.py" })).json();
    assert_eq!(tests["tests"][0]["path"], "tests/test_auth.py");
    for symbol in ["set", "res.header", "etag"] {
        client.call("get_file_outline", json!({ "file_path": "a.js", "symbol": symbol })).ok();
    }
    let review = json!({ "review_text": "### 1. **High**: eval\n`lib/_auth.py:3`" });
    let finding = &client.call("parse_findings", review).json()[0];
    assert_eq!((&finding["file"], &finding["line"]), (&json!("lib/_auth.py"), &json!(3)));
}

#[test]
fn settings_for_no_plugin_fail_the_doctor() {
    let ollama = Ollama::healthy();
    let scratch = reviewed_by(&ollama).config("[plugins.reveiw]\ntemperature = 1");
    let output = scratch.toolpen(&["doctor"]).output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stdout), "FAIL [plugins.reveiw]");
}
