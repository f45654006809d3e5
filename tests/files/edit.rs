//! `edit_file`: exact replacement, and nothing else.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, seeds, utf16_le};

fn edit(old: &str, new: &str) -> Value {
    json!({ "file_path": "a", "edits": [{ "old_text": old, "new_text": new }] })
}

#[test]
fn bytes_outside_the_edit_never_change() {
    let scratch = Scratch::new();
    let mut client = scratch.client();
    let cases: [(&[u8], &str, &str, &[u8]); 10] = [
        (b"\xef\xbb\xbfa\n", "\u{feff}a", "\u{feff}b", b"\xef\xbb\xbfb\n"),
        (b"x = 1\n", "1", "$$ $& $1 \\0", b"x = $$ $& $1 \\0\n"),
        (b"a\r\nb\nc\r\n", "c", "C", b"a\r\nb\nC\r\n"),
        (b"a\r\nb\r\nc\r\n", "a\nb", "a\nnew\nb", b"a\r\nnew\r\nb\r\nc\r\n"),
        (b"a\nb\n", "a\r\nb", "x\r\ny", b"x\ny\n"),
        (b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nb\nC\nd", b"a\r\nb\nC\r\nd\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"\xef\xbb\xbfa\n", "a", "b", b"\xef\xbb\xbfb\n"),
        (b"caf\xe9 one\n", "one", "two", b"caf\xe9 two\n"),
        (&utf16_le("é\r\nb\r\n"), "é\nb", "ü\nb", &utf16_le("ü\r\nb\r\n")),
    ];
    for (before, old, new, after) in cases {
        scratch.write("a", before);
        client.call("edit_file", edit(old, new)).ok();
        assert_eq!(scratch.bytes("a"), after, "{old:?} to {new:?}");
    }
}

#[test]
fn a_doubtful_edit_changes_nothing() {
    let scratch = Scratch::new().file("a", "aaa\n  one\n  two\n  one\n");
    let mut client = scratch.client();
    client.call("edit_file", edit("one", "x")).fails_with("occurs 2 times (lines 2, 4)");
    client.call("edit_file", edit("aa", "x")).fails_with("occurs 2 times");
    client.call("edit_file", edit("two\none", "x")).fails_with("nearest text is at lines 2-3");
    client.call("edit_file", edit("", "x")).fails_with("old_text is empty");
    let edits =
        json!([{ "old_text": "two", "new_text": "2" }, { "old_text": "two", "new_text": "3" }]);
    client.call("edit_file", json!({ "file_path": "a", "edits": edits })).fails_with("edit 2");
    client.call("edit_file", json!({ "file_path": "a", "edits": [] })).fails_with("from 1 to");
    let mut stale = edit("two", "2");
    stale["expected_sha256"] = "0".repeat(64).into();
    client.call("edit_file", stale).fails_with("read it again");
    assert_eq!(scratch.text("a"), "aaa\n  one\n  two\n  one\n");

    scratch.write("a", b"caf\xe9 one");
    client.call("edit_file", edit("one", "é")).fails_with("not valid UTF-8");
    client.write("a", "caf\u{fffd} two").fails_with("would be lost");
    scratch.write("a", b"\x95\\ is one character in Shift-JIS");
    client.call("edit_file", edit("\\", "/")).fails_with("not valid UTF-8");
}

#[test]
fn edits_build_on_each_other_and_a_dry_run_only_shows_them() {
    let scratch = Scratch::new().file("a", "x\ny\nx");
    let mut client = scratch.client();
    let edits = json!([{ "old_text": "x", "new_text": "z", "replace_all": true }, { "old_text": "z\ny", "new_text": "y" }]);
    let diff = "```diff\n--- a/a\n+++ b/a\n@@ -1,3 +1,2 @@\n-x\n y\n-x\n\\ No newline at end of file\n+z\n\\ No newline at end of file\n```";
    assert_has(
        &client
            .call("edit_file", json!({ "file_path": "a", "edits": edits, "dry_run": true }))
            .ok(),
        diff,
    );
    assert_eq!(scratch.text("a"), "x\ny\nx");
    assert_has(&client.call("edit_file", json!({ "file_path": "a", "edits": edits })).ok(), diff);
    assert_eq!(scratch.text("a"), "y\nz");
}

#[test]
fn parallel_edits_from_two_servers_are_all_kept() {
    let lines = |word| (0..40).map(|number| format!("{word} {number}.\n")).collect::<String>();
    let scratch = Scratch::new().file("a", lines("old"));
    let mut clients = [scratch.client(), scratch.client()];
    let begin = |number: usize| {
        clients[number % 2]
            .begin_call("edit_file", edit(&format!("old {number}."), &format!("new {number}.")))
    };
    let ids: Vec<_> = (0..40).map(begin).collect();
    for (number, id) in ids.into_iter().enumerate() {
        clients[number % 2].finish_call(id).ok();
    }
    assert_eq!(scratch.text("a"), lines("new"));
}

#[test]
fn random_edits_keep_the_rest_and_their_diff_is_true() {
    let scratch = Scratch::new();
    let mut client = scratch.client();
    for seed in seeds(300) {
        let mut rng = Rng::with_seed(seed);
        let mut noise = |most| {
            (0..rng.usize(..most))
                .map(|_| {
                    rng.choice([
                        "a", "é", "😀", " ", "$1", "\n", "\n", "\r\n", "\t", "\u{2028}", "\\",
                    ])
                    .unwrap()
                })
                .collect::<String>()
        };
        let (before, after, old, new) =
            (noise(40), noise(40), format!("<{}>", noise(30)), format!("[{}]", noise(30)));
        let original = [&*before, &old, &after].concat();
        scratch.write("a", &original);
        let as_lf = |text: &str| text.replace("\r\n", "\n");
        let asked = if rng.bool() { as_lf(&old) } else { as_lf(&old).replace('\n', "\r\n") };
        let result = client.call("edit_file", edit(&asked, &new)).ok();

        let edited = scratch.text("a");
        let middle = edited.strip_prefix(&before).and_then(|rest| rest.strip_suffix(&after));
        assert_eq!(middle.map(as_lf), Some(as_lf(&new)), "seed {seed}");
        assert_eq!(patched(&original, &result), edited, "seed {seed}");
    }
}

/// Applies the diff in `result`, checking every line that it claims is there.
fn patched(original: &str, result: &str) -> String {
    let hunks = result.split_once("+++ b/a\n").unwrap().1.strip_suffix("```").unwrap();
    let hunks = hunks.replace("\n\\ No newline at end of file\n", "\0");
    let old: Vec<_> = original.split_inclusive('\n').collect();
    let (mut new, mut next) = (String::new(), 0);
    for line in hunks.split_inclusive(['\n', '\0']) {
        let (sign, text) = line.trim_end_matches('\0').split_at(1);
        if sign == "@" {
            let start = text[3..].split([',', ' ']).next().unwrap().parse::<usize>().unwrap() - 1;
            new.extend(old[next..start].iter().copied());
            next = start;
        }
        if sign == " " || sign == "-" {
            assert_eq!(old[next], text);
            next += 1;
        }
        if sign == " " || sign == "+" {
            new += text;
        }
    }
    new + &old[next..].concat()
}
