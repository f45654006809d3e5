//! Files that are not UTF-8, or whose lines end in a lone CR.

use serde_json::json;

use crate::support::{Scratch, assert_has};

#[test]
fn a_search_counts_the_files_that_are_not_utf8() {
    let scratch = Scratch::new()
        .file("de.txt", b"Gr\xf6\xdfe: 3\n")
        .file("zh.txt", b"\xb4\xf3\xd0\xa1\n")
        .file("a", "ü");
    let mut client = scratch.client();
    let answer = client.grep("Größe");
    assert_has(&answer, "Skipped 2 (not UTF-8");
    assert_has(&answer, "de.txt, zh.txt");
    assert_has(&client.grep(": 3"), "de.txt:1:");
}

#[test]
fn a_named_encoding_reads_and_edits_a_file() {
    for (encoding, before, old, new, after) in [
        ("windows-1252", &b"Gr\xf6\xdfe \x80\r\n"[..], "Größe", "Maße", &b"Ma\xdfe \x80\r\n"[..]),
        ("gbk", b"\xb4\xf3\xd0\xa1 = 1\n", "大小", "中", b"\xd6\xd0 = 1\n"),
        ("cp932", b"\x95\x5c\n", "表", "あ", b"\x82\xa0\n"),
    ] {
        let scratch = Scratch::new().file("a", before);
        let mut client = scratch.client();
        assert_has(&client.read("a").ok(), "not valid UTF-8");
        client.edit("a", old, new).fails_with("encoding");
        assert_has(
            &client
                .call("get_file_content", json!({ "file_path": "a", "encoding": encoding }))
                .ok(),
            old,
        );
        let mut edit = |new: &str| {
            let edits = json!([{ "old_text": old, "new_text": new }]);
            client.call(
                "edit_file",
                json!({ "file_path": "a", "edits": edits, "encoding": encoding }),
            )
        };
        edit("😀").fails_with("lacks a character");
        edit(new).ok();
        assert_eq!(scratch.bytes("a"), after);
        client
            .call("get_file_content", json!({ "file_path": "a", "encoding": "klingon" }))
            .fails_with("not an encoding");
    }
}

#[test]
fn a_lone_cr_ends_a_line() {
    let scratch = Scratch::new().file("a.py", "def one():\r    pass\rdef two():\r    pass\r");
    let mut client = scratch.client();
    assert_has(&client.read("a.py").ok(), "**Lines:** 4");
    assert_eq!(client.grep("two"), "a.py:3:def two():");
    assert_has(&client.call("get_file_outline", json!({ "file_path": "a.py" })).ok(), "3-4");
    client.edit("a.py", "two():\n    pass", "two():\n    return 2").ok();
    assert_eq!(scratch.text("a.py"), "def one():\r    pass\rdef two():\r    return 2\r");
}

#[test]
fn without_an_encoding_nothing_is_guessed_and_a_conversion_is_named() {
    let scratch = Scratch::new().file("a", b"# \xd6\xd0\nx = 1\n");
    let mut client = scratch.client();
    assert_has(&client.edit("a", "= 1", "= 2").ok(), " # \u{fffd}\u{fffd}\n");
    assert_has(&client.write("a", "中").ok(), "was not UTF-8");
}
