//! Ordinary input that must neither fail nor raise an alarm.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::review::{bug_finder, review, reviewed_by, rows};
use crate::support::{Scratch, assert_has, assert_lacks, sha256};

/// Files of 2 MB are then too large to hold, as those of 17 MB are by default.
const SMALL_LIMIT: &str = "limits.message_mib = 1";

fn binary() -> Vec<u8> {
    b"\0\x01\x02\xff".repeat(500_000)
}

#[test]
fn a_new_modification_time_is_no_change() {
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 7\n",
        sha256(b"weights")
    );
    let ollama = bug_finder();
    let scratch =
        reviewed_by(&ollama).config(SMALL_LIMIT).file("model.bin", pointer).file("video", binary());
    let scratch = scratch
        .file("log", "line\n".repeat(400_000))
        .file(".gitattributes", "*.bin filter=lfs\n")
        .committed();
    scratch.append(".git/config", "[filter \"lfs\"]\nclean = git-lfs clean -- %f\n");
    scratch.write("model.bin", "weights");
    for name in ["model.bin", "video", "log"] {
        let file = fs::File::options().write(true).open(scratch.root.join(name)).unwrap();
        file.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
    }
    assert_has(&scratch.run(&["review", "--unstaged"]).ok(), "no changes");
}

#[test]
fn a_large_binary_is_skipped_as_binary() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama).config(SMALL_LIMIT).file("video", binary());
    assert_has(&scratch.run(&["review", "--unstaged"]).ok(), "video (binary)");
    let report = review(&mut scratch.staged().client());
    assert_eq!(
        (rows(&report["coverage"], &["reason"]), &report["complete"]),
        (vec!["binary".into()], &json!(true))
    );
}

#[test]
fn a_file_too_large_to_hold_is_paged_and_searched() {
    let log: String = (1..=200_000).map(|number| format!("entry {number}\r\n")).collect();
    let scratch = Scratch::new()
        .config(SMALL_LIMIT)
        .file("a.log", &log)
        .file("wide.log", crate::support::utf16_le(&log));
    let mut client = scratch.client();
    for path in ["a.log", "wide.log"] {
        let page = client
            .call("get_file_content", json!({ "file_path": path, "start_line": 199_999 }))
            .ok();
        assert_has(&page, "**Lines:** 200000");
        assert_has(&page, "```log\nentry 199999\r\nentry 200000\r\n```");
        assert_has(&client.read(path).ok(), "Continue with start_line=");
        assert_has(&client.grep("entry 150000"), &format!("{path}:150000:entry 150000"));
    }
}

#[test]
fn files_that_come_and_go_do_not_fail_a_search() {
    let scratch = Scratch::new().file("stays", "needle");
    std::thread::scope(|scope| {
        let searches = scope.spawn(|| {
            let mut client = scratch.client();
            for _ in 0..60 {
                assert_has(&client.grep("needle"), "stays:1:needle");
                assert_has(&client.call("list_files", json!({})).ok(), "stays");
            }
        });
        while !searches.is_finished() {
            (0..30).for_each(|number| scratch.write(&format!("checkout/{number}"), "needle"));
            fs::remove_dir_all(scratch.root.join("checkout")).unwrap();
        }
    });
}

#[test]
fn a_value_in_quotes_is_read_as_it_was_meant() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama)
        .config("[plugins.review]\ntemperature = '0.2'\ndiffFilter.ignoreFormattingOnly = 'true'")
        .file(".ollama-review.yaml", "diffFilter:\n  maxFileLines: \"1\"\nframeworks: [3]\n")
        .file("a", "one\n")
        .committed();
    let mut client = scratch.client();
    client.call("edit_file", json!({ "file_path": "a", "edits": r#"[{"old_text":"one","new_text":"two"}]"#, "dry_run": "false" })).ok();
    scratch.git("add a");
    let diff = client.call("get_staged_diff", json!({})).ok();
    assert_has(&diff, "large, but included: a (2 lines)");
    assert_lacks(&diff, "Warning");
    let config = client.call("get_config", json!({})).json();
    assert_eq!(
        (&config["temperature"], &config["diffFilter"]["ignoreFormattingOnly"]),
        (&json!(0.2), &json!(true))
    );
}

#[test]
fn a_plugins_keys_reach_it_as_they_are_written() {
    let table = "[plugins.probe]\n'X-Api-Key' = 1\n'llama3:8b' = 2\n'3' = 3\n'a.b' = { 0 = 'x', camelCase = 'y' }";
    let scratch = Scratch::new().with_probe().config(table);
    let expected =
        json!({ "X-Api-Key": 1, "llama3:8b": 2, "3": 3, "a.b": { "0": "x", "camelCase": "y" } });
    assert_eq!(scratch.client().reach("settings", "probe").json(), expected);
}

#[test]
fn a_json_config_with_no_known_section_is_an_error() {
    for content in [r#"{ "mcpServers": {} }"#, "{}"] {
        let scratch = Scratch::new().file("../user/other.json", content);
        let path = scratch.absolute("user/other.json");
        scratch.run(&["--config", &path, "call", "list_files"]).fails_with("other.json");
        assert!(scratch.run(&["--config", &path, "doctor"]).is_error);
    }
}

#[test]
fn a_broken_tsconfig_is_named_in_a_sentence() {
    for content in ["{ \"compilerOptions\": ", "{ \"compilerOptions\": { \"paths\": 3 } }"] {
        let scratch = Scratch::new().file("tsconfig.json", content).file("a.ts", "import '@/b';\n");
        let answer =
            scratch.client().call("resolve_imports", json!({ "file_path": "a.ts" })).json();
        let problem = answer["partial"].as_str().unwrap();
        assert_has(problem, ".json");
        assert!(!problem.contains(['{', '"']), "{problem}");
    }
}
