//! Answers that are sized and shaped for a model.

use serde_json::json;

use crate::support::{Scratch, assert_has, assert_lacks};

#[test]
fn a_listing_of_more_than_a_page_starts_with_the_tree() {
    let scratch =
        Scratch::new().file("README", "").file("zoo/last.py", "").config("limits.page_chars = 300");
    (0..100).for_each(|number| scratch.write(&format!("app/many/{number}.py"), ""));
    let mut client = scratch.client();
    let listing = client.call("list_files", json!({})).ok();
    assert!(
        listing.starts_with("README\napp/many/ (100 files)\nzoo/last.py\n\nThese 102 files"),
        "{listing}"
    );
    assert!(
        client
            .call("list_files", json!({ "offset": 0 }))
            .ok()
            .starts_with("README\napp/many/0.py\n")
    );
    assert_eq!(
        client.call("list_files", json!({ "depth": 1 })).ok(),
        "README\napp/ (100 files)\nzoo/ (1 file)"
    );
    assert_eq!(
        client.call("list_files", json!({ "depth": 1, "path": "app" })).ok(),
        "app/many/ (100 files)"
    );
}

#[test]
fn a_search_gives_context_files_or_counts() {
    let scratch = Scratch::repository()
        .file("a", "1\ncat\n3\ncat\n5\n6\n7\ncat\n")
        .file("tests/b", "cats\n")
        .file(".gitignore", "hidden\n")
        .file("hidden", "cat\n");
    let mut client = scratch.client();
    let cases = [
        (
            json!({ "context": 1 }),
            "a-1-1\na:2:cat\na-3-3\na:4:cat\na-5-5\n--\na-7-7\na:8:cat\n--\ntests/b:1:cats",
        ),
        (json!({ "output": "files" }), "a\ntests/b"),
        (json!({ "output": "count" }), "a:3\ntests/b:1\n\nMatching lines in all: 4. Files: 2."),
        (json!({ "output": "files", "word": true, "include_ignored": true }), "a\nhidden"),
        (json!({ "output": "files", "exclude": ["docs,tests"] }), "a"),
        (
            json!({ "output": "files", "limit": 1 }),
            "a\n\n1 of 2 files were left out. Continue with offset=1.",
        ),
        (json!({ "limit": 2, "offset": 2 }), "a:8:cat\ntests/b:1:cats"),
    ];
    for (mut arguments, expected) in cases {
        arguments["pattern"] = "cat".into();
        assert_eq!(client.call("search_text", arguments).ok(), expected);
    }
    scratch.write("common", "dog\n".repeat(150));
    assert_has(&client.grep("dog"), "50 of 150 matches were left out. Continue with offset=100.");
}

#[test]
fn an_edit_reports_only_a_syntax_error_that_it_brings_in() {
    let scratch =
        Scratch::new().file("a.py", "def f(a):\n    return a\n").file("a.json", "{\n\"a\": 1\n}\n");
    let mut client = scratch.client();
    assert_lacks(&client.edit("a.py", "return a", "return [a]").ok(), "syntax");
    assert_has(&client.edit("a.py", "f(a):", "f(a:").ok(), "syntax error, at or after line 1");
    assert_lacks(&client.edit("a.py", "[a]", "[b]").ok(), "syntax");
    assert_has(&client.edit("a.json", "1", "1,").ok(), "syntax error, at or after line 3");
}

#[test]
fn an_edit_that_misses_shows_the_nearest_text() {
    let scratch = Scratch::new().file("a.py", "x = 1\ndef total(items):\n\treturn sum(items)\n");
    let miss = scratch.client().edit("a.py", "def total(items):\n    return sum(item)", "");
    assert_has(&miss.fails_with("lines 2-3"), "```\ndef total(items):\n\treturn sum(items)\n```");
}

#[test]
fn an_image_comes_as_an_image_and_other_binary_files_do_not() {
    let scratch = Scratch::new().file("logo", b"\x89PNG\r\n\x1a\n\0\0").file("fake.png", b"\0\0");
    let mut client = scratch.client();
    let call = json!({ "name": "get_file_content", "arguments": { "file_path": "logo" } });
    let image = client.request("tools/call", call)["result"]["content"][1].take();
    assert_eq!(
        image,
        json!({ "type": "image", "data": "iVBORw0KGgoAAA==", "mimeType": "image/png" })
    );
    client.read("fake.png").fails_with("binary");
}
