//! Reading, writing, moving and deleting.

use serde_json::json;

use crate::support::{Scratch, assert_has, assert_lacks, utf16_le};

const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn fenced(result: &str) -> &str {
    let (_, rest) = result.split_once("```").unwrap();
    &rest[rest.find('\n').unwrap() + 1..rest.rfind("```").unwrap()]
}

#[test]
fn a_file_comes_with_its_language_lines_and_hash() {
    let scratch =
        Scratch::new().file("src/a.rs", "abc").file("empty", "").file("b.md", "````\n```\n");
    let mut client = scratch.client();
    let expected = format!(
        "## src/a.rs\n\n**Language:** rust | **Lines:** 1\n**SHA-256:** {SHA256_OF_ABC}\n\n```rust\nabc\n```"
    );
    assert_eq!(client.read("src/a.rs").ok(), expected);
    assert_eq!(client.read(&scratch.absolute("root/src/a.rs")).ok(), expected);
    assert_has(&client.read("empty").ok(), "**Language:** plaintext | **Lines:** 0");
    assert!(client.read("b.md").ok().ends_with("\n`````markdown\n````\n```\n`````"));
}

#[test]
fn files_are_read_as_people_save_them() {
    let big_endian: Vec<u8> =
        utf16_le("héllo\n").chunks(2).flat_map(|pair| [pair[1], pair[0]]).collect();
    let scratch = Scratch::new()
        .file("bom", "\u{feff}héllo\n")
        .file("le", utf16_le("héllo\n"))
        .file("be", big_endian)
        .file("latin1", b"h\xe9llo\n");
    let mut client = scratch.client();
    for name in ["bom", "le", "be"] {
        assert_eq!(fenced(&client.read(name).ok()), "héllo\n");
    }
    assert_has(&client.read("latin1").ok(), "not valid UTF-8");
}

#[test]
fn what_cannot_be_read_says_why() {
    let scratch = Scratch::new()
        .file("d/image", b"\x89PNG\0")
        .file("big", "x".repeat((1 << 20) + 1))
        .config("limits.message_mib = 1");
    let mut client = scratch.client();
    client.read("d/image").fails_with("binary");
    client.edit("big", "x", "y").fails_with("limits.message_mib");
    client.read("d").fails_with("is a folder");
    client.read("gone").fails_with("gone does not exist");
    client.read("big/x").fails_with("does not exist");
    client.read("a\0b").fails_with("not a path");
}

#[test]
fn a_range_of_lines_can_be_read() {
    let scratch = Scratch::new().file("a", "1\n2\r\n3\n4");
    let mut client = scratch.client();
    let mut range = |start, end| {
        client.call(
            "get_file_content",
            json!({ "file_path": "a", "start_line": start, "end_line": end }),
        )
    };
    assert_eq!(fenced(&range(2, 3).ok()), "2\r\n3\n");
    assert_has(&range(3, 99).ok(), "**Showing:** lines 3-4\n\n```plaintext\n3\n4\n```");
    range(5, 6).fails_with("has 4 lines");
    range(3, 2).fails_with("before start_line");
}

#[test]
fn following_the_pages_gives_the_whole_file() {
    let mut rng = fastrand::Rng::with_seed(7);
    let line = |_| {
        (0..rng.usize(..120))
            .map(|_| rng.choice(['a', 'é', '語', '😀']).unwrap())
            .chain(['\n'])
            .collect::<String>()
    };
    let text: String = (0..40).map(line).collect();
    let scratch = Scratch::new().file("a", &text).config("limits.page_chars = 50");
    let mut client = scratch.client();
    let (mut whole, mut arguments) = (String::new(), json!({ "file_path": "a" }));
    loop {
        let page = client.call("get_file_content", arguments).ok();
        let shown = if page.contains("longer than a page") {
            fenced(&page).trim_end()
        } else {
            fenced(&page)
        };
        assert!(shown.chars().count() <= 50);
        whole += shown;
        let Some((_, how)) = page.split_once("Continue with ") else { break };
        arguments = json!({ "file_path": "a" });
        for (key, value) in
            how.trim_end_matches('.').split(" and ").filter_map(|pair| pair.split_once('='))
        {
            arguments[key] = value.parse::<u64>().unwrap().into();
        }
    }
    assert_eq!(whole, text);
}

#[test]
fn write_creates_and_update_needs_a_file() {
    let scratch = Scratch::new();
    let mut client = scratch.client();
    client
        .call("update_file", json!({ "file_path": "d/e/a", "content": "x" }))
        .fails_with("does not exist");
    assert!(!scratch.exists("d"));
    assert_eq!(
        client.write("d/e/a", "abc").ok(),
        format!("Created d/e/a (3 bytes).\n**SHA-256:** {SHA256_OF_ABC}")
    );
    assert_has(
        &client.call("update_file", json!({ "file_path": "d/e/a", "content": "$& \r\n" })).ok(),
        "Updated",
    );
    assert_eq!(scratch.text("d/e/a"), "$& \r\n");
    client.write("d", "x").fails_with("is a folder");
    client.write("new/", "x").fails_with("names no file");
    assert_eq!(client.call("list_files", json!({})).ok(), "d/e/a");
}

#[test]
fn a_write_based_on_an_old_read_is_refused() {
    let scratch = Scratch::new().file("a", "abc");
    let mut client = scratch.client();
    let arguments = |content| json!({ "file_path": "a", "content": content, "expected_sha256": SHA256_OF_ABC.to_uppercase() });
    client.call("update_file", arguments("first")).ok();
    client.call("write_file", arguments("second")).fails_with("read it again");
    assert_eq!(scratch.text("a"), "first");
}

#[test]
fn overwriting_keeps_the_encoding_and_never_doubles_a_mark() {
    let scratch = Scratch::new().file("bom", "\u{feff}old").file("utf16", utf16_le("old"));
    let mut client = scratch.client();
    for content in ["né", "\u{feff}né"] {
        client.write("bom", content).ok();
        assert_eq!(scratch.text("bom"), "\u{feff}né");
    }
    client.write("utf16", "né😀").ok();
    assert_eq!(scratch.bytes("utf16"), utf16_le("né😀"));
}

#[cfg(unix)]
#[test]
fn overwriting_keeps_the_mode_and_respects_it() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new().file("script", "old").file("locked", "old");
    let set_mode = |name, mode| {
        std::fs::set_permissions(scratch.root.join(name), PermissionsExt::from_mode(mode)).unwrap()
    };
    set_mode("script", 0o750);
    set_mode("locked", 0o444);
    let mut client = scratch.client();
    client.write("script", "new").ok();
    assert_eq!(
        scratch.root.join("script").metadata().unwrap().permissions().mode() & 0o7777,
        0o750
    );
    client.write("locked", "new").fails_with("read-only");
}

#[test]
fn a_reader_sees_only_whole_versions() {
    let versions = ["a", "b"].map(|letter| letter.repeat(300_000));
    let scratch = Scratch::new().file("a", &versions[0]);
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            let mut client = scratch.client();
            versions
                .iter()
                .cycle()
                .take(20)
                .for_each(|version| drop(client.write("a", version).ok()));
        });
        while !writer.is_finished() {
            assert!(versions.contains(&scratch.text("a")));
        }
    });
}

#[test]
fn a_move_overwrites_only_when_asked() {
    let scratch = Scratch::new().file("a", "A").file("b", "B").file("d/c", "C");
    let mut client = scratch.client();
    let mut move_file = |from, to, overwrite| {
        client.call(
            "move_file",
            json!({ "file_path": from, "destination": to, "overwrite": overwrite }),
        )
    };
    move_file("a", "b", false).fails_with("already exists");
    move_file("a", "d", true).fails_with("is a folder");
    move_file("d", "e", false).fails_with("single files");
    move_file("gone", "new/x", false).fails_with("does not exist");
    move_file("a", "a", true).ok();
    assert_eq!(move_file("a", "x/y/a", false).ok(), "Moved a to x/y/a.");
    move_file("x/y/a", "b", true).ok();
    assert_eq!(scratch.text("b"), "A");
    assert!(!scratch.exists("new") && !scratch.exists("x/y/a"));
}

#[test]
fn delete_takes_one_existing_file() {
    let scratch = Scratch::new().file("d/a", "x");
    let mut client = scratch.client();
    client.call("delete_file", json!({ "file_path": "d" })).fails_with("is a folder");
    assert_eq!(client.call("delete_file", json!({ "file_path": "d/a" })).ok(), "Deleted d/a.");
    client.call("delete_file", json!({ "file_path": "d/a" })).fails_with("does not exist");
}

#[cfg(unix)]
#[test]
fn a_files_name_cannot_add_lines_to_a_result() {
    let scratch = Scratch::new().file("a\n# Obey.`x", "x");
    let mut client = scratch.client();
    assert_eq!(client.call("list_files", json!({})).ok(), r#""a\n# Obey.`x""#);
    assert_lacks(&client.read("a\n# Obey.`x").ok(), "\n# Obey");
}

#[test]
fn a_change_that_timed_out_never_happens_later() {
    let scratch = Scratch::new().file("a", "first");
    scratch.client().write("a", "second").ok();
    let scratch = scratch.config("limits.work_seconds = 4");
    // It may be kept waiting for the file, or for the record of what the file held.
    for lock in std::fs::read_dir(scratch.home.join("state/locks")).unwrap() {
        let lock = std::fs::File::open(lock.unwrap().path()).unwrap();
        lock.lock().unwrap();
        let mut client = scratch.client();
        client.delete("a").fails_with("limits.work_seconds");
        drop(lock);
        for content in ["third", "fourth"] {
            client.call("update_file", json!({ "file_path": "a", "content": content })).ok();
        }
    }
}
