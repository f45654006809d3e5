//! `query_ollama_with_files`: masks, templates and concurrency.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};

use serde_json::{Value, json};

use crate::support::{Client, Era, Ollama, Outcome, Response, Scratch, utf16_le};

fn batch(client: &mut Client, mut arguments: Value) -> Outcome {
    arguments["model_name"] = "alpha".into();
    arguments.as_object_mut().unwrap().entry("prompt_template").or_insert("{{data}}".into());
    client.call("query_ollama_with_files", arguments)
}

fn column(report: &Value, field: &str) -> Vec<String> {
    report["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result[field].as_str().unwrap().into())
        .collect()
}

#[test]
fn the_report_has_its_established_shape() {
    let ollama = Ollama::healthy();
    let scratch =
        Scratch::new().variable("OLLAMA_HOST", &ollama.url).file("d/a.md", utf16_le("héllo"));
    let expected = json!({
        "model": "alpha", "connection": "default", "placeholder": "{{data}}", "mask": "*.*", "files": 1,
        "roots": [{ "Name": "root", "Path": scratch.root }],
        "results": [{
            "file": "d/a.md", "root": "root", "status": "ok",
            "prompt_preview": "Sum up\n\n{{data}}:\nhéllo", "response": "echo: Sum up\n\n{{data}}:\nhéllo",
        }],
    });
    assert_eq!(
        batch(&mut scratch.client(), json!({ "prompt_template": "Sum up", "file_path": " " }))
            .json(),
        expected
    );
}

#[test]
fn masks_match_as_they_always_did_and_with_double_stars() {
    let ollama = Ollama::healthy();
    let files = [
        "b.md",
        "A.MD",
        "LICENSE",
        "docs/c.md",
        "docs/deep/d.md",
        "docs/e.txt",
        "app/[id].tsx",
        "app/i.tsx",
        "dist/x.md",
    ];
    let scratch = files.iter().fold(Scratch::new(), |scratch, path| scratch.file(path, "text"));
    let scratch = scratch
        .file(".gitignore", "dist")
        .file(".git/x.md", "")
        .file("a.png", b"\0")
        .variable("OLLAMA_HOST", &ollama.url);
    let mut client = scratch.client();
    for (mask, expected) in [
        ("*.md", "A.MD b.md docs/c.md docs/deep/d.md"),
        (" docs/*.md ", "docs/c.md docs/deep/d.md"),
        ("docs\\?.txt", "docs/e.txt"),
        ("**/deep/*", "docs/deep/d.md"),
        ("docs/**", "docs/c.md docs/deep/d.md docs/e.txt"),
        ("./d*/**/*.md", "docs/c.md docs/deep/d.md"),
        (&scratch.absolute("root/docs/deep/*.md"), "docs/deep/d.md"),
        ("license.*", "LICENSE"),
        (".*", ".gitignore"),
        ("[id].*", "app/[id].tsx"),
        ("dist/x.md", "dist/x.md"),
        (
            "*.*",
            ".gitignore A.MD LICENSE app/[id].tsx app/i.tsx b.md docs/c.md docs/deep/d.md docs/e.txt",
        ),
    ] {
        assert_eq!(
            column(&batch(&mut client, json!({ "file_path": mask })).json(), "file").join(" "),
            expected,
            "{mask}"
        );
    }
    let capped = batch(&mut client, json!({ "max_files": 4 })).json();
    assert_eq!((&capped["files"], &capped["not_sent"]["count"]), (&json!(4), &json!(5)));
    assert_eq!(capped["skipped"], json!([{ "file": "a.png", "root": "root", "reason": "binary" }]));
    for (mask, cause) in [
        ("c.md", "does not exist"),
        ("*.py", "no file matches"),
        ("x.*", "git ignores"),
        ("docs", "is a folder"),
        ("*.png", "binary"),
        ("../*", "outside"),
    ] {
        batch(&mut client, json!({ "file_path": mask })).fails_with(cause);
    }
    batch(&mut client, json!({ "max_files": -1 })).fails_with("max_files");
}

#[test]
fn several_roots_are_searched_in_order_without_duplicates() {
    let ollama = Ollama::healthy();
    let scratch = Scratch::new()
        .file("two/a.md", "")
        .file("two/only.md", "")
        .file("one/a.md", "")
        .file("one/in/b.md", "");
    let scratch = scratch.variable("OLLAMA_HOST", &ollama.url);
    let mut client =
        scratch.serve(&["--root", "one", "--root", "two", "--root", "one/in"]).connect(Era::Legacy);
    let report = batch(&mut client, json!({ "file_path": "*.md" })).json();
    assert_eq!(column(&report, "file"), ["a.md", "in/b.md", "a.md", "only.md"]);
    assert_eq!(column(&report, "root"), ["one", "one", "two", "two"]);
    assert_eq!(
        column(&batch(&mut client, json!({ "file_path": "only.md" })).json(), "root"),
        ["two"]
    );
    batch(&mut client, json!({ "file_path": "a.md" })).fails_with("2 roots");
}

#[test]
fn a_template_expands_in_one_pass_and_data_can_travel_apart() {
    let ollama = Ollama::healthy();
    let content = format!("{{{{file_name}}}} $& {}", "é".repeat(500));
    let scratch =
        Scratch::new().variable("OLLAMA_HOST", &ollama.url).file("d/{{data}}.md", &content);
    let mut client = scratch.client();
    let template = "{{file_name}} {{file_path}} {{other}} {{data}}|{{data}}";
    let report = batch(&mut client, json!({ "prompt_template": template })).json();
    let prompt = format!("{{{{data}}}}.md d/{{{{data}}}}.md {{{{other}}}} {content}|{content}");
    assert_eq!(ollama.chats()[0].prompt(), prompt);
    assert_eq!(
        column(&report, "prompt_preview"),
        [prompt.chars().take(400).collect::<String>() + "..."]
    );

    batch(
        &mut client,
        json!({ "prompt_template": "Check {{file_name}}", "send_data_as_user_message": true }),
    )
    .ok();
    let data = format!("[File: d/{{{{data}}}}.md]\n{content}");
    let messages = json!([{ "role": "user", "content": "Check {{data}}.md" }, { "role": "user", "content": data }]);
    assert_eq!(ollama.chats()[1].body["messages"], messages);
}

#[test]
fn one_failure_does_not_stop_the_rest() {
    let ollama = Ollama::start(|request| match request.prompt() {
        "fail" => Some(Response::error(500, "boom")),
        "cut" => Some(Response::ending("ha", "length", 1, 9)),
        _ => None,
    });
    let scratch =
        Scratch::new().variable("OLLAMA_HOST", &ollama.url).config("limits.message_mib = 1");
    let scratch =
        scratch.file("a", "fail").file("b", "x".repeat(2 << 20)).file("c", "cut").file("d", "fine");
    let report = batch(&mut scratch.client(), json!({ "options": { "num_predict": 9 } })).json();
    assert_eq!(column(&report, "status"), ["error", "read_error", "ok", "ok"]);
    let results = &report["results"];
    assert!(results[0]["response"].as_str().unwrap().starts_with("Error: "));
    assert!(results[1]["error"].as_str().unwrap().contains("limits.message_mib"));
    assert_eq!((&results[2]["cut"], &results[3]["cut"]), (&json!(true), &Value::Null));
}

#[test]
fn files_run_as_many_at_once_as_the_connection_allows_with_progress() {
    let (three, running, most) =
        (Barrier::new(3), AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let most_seen = most.clone();
    let ollama = Ollama::start(move |request| {
        if request.is_chat() {
            most_seen.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
            three.wait();
            running.fetch_sub(1, SeqCst);
        }
        None
    });
    let scratch = Scratch::new()
        .config(format!("[[connections]]\nbase_url = '{}'\nconcurrency = 3", ollama.url));
    (10..22).for_each(|number| scratch.write(&number.to_string(), number.to_string()));
    let mut client = scratch.client();
    let report = batch(&mut client, json!({})).json();
    assert_eq!(
        column(&report, "response"),
        (10..22).map(|number| format!("echo: {number}")).collect::<Vec<_>>()
    );
    assert_eq!(most.load(SeqCst), 3);
    let positions: Vec<_> =
        client.progress.iter().map(|progress| progress["progress"].as_f64().unwrap()).collect();
    assert!(positions.is_sorted_by(|a, b| a < b));
    assert_eq!(positions.iter().filter(|position| position.fract() == 0.0).count(), 12);
    assert_eq!(client.progress.last().unwrap()["total"], 12.0);
}

#[test]
fn a_batch_too_large_to_report_stops_and_keeps_its_replies() {
    let ollama =
        Ollama::start(|request| request.is_chat().then(|| Response::reply(&"x".repeat(20_000))));
    let scratch =
        Scratch::new().variable("OLLAMA_HOST", &ollama.url).config("limits.message_mib = 1");
    (100..200).for_each(|number| scratch.write(&number.to_string(), "text"));
    let report = batch(&mut scratch.client(), json!({})).json();
    assert_eq!(report["files"], ollama.chats().len());
    assert_eq!(report["not_sent"]["count"], 100 - ollama.chats().len());
    assert_eq!(report["not_sent"]["reason"], "limits.message_mib");
}
