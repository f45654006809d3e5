//! `toolpen review`: formats, exit codes, hooks and clipboard mode.

use crate::support::review::{bug_finder, reviewed_by};
use crate::support::{assert_has, assert_lacks, exit_code};

#[test]
fn each_format_shows_the_finding_and_keeps_its_text_inert() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama)
        .file("my_dir/a b.rs", "ok\nBUG(\u{1b}[2J```<b>);\n")
        .file("a.lock", "x")
        .staged();
    let text = "high my_dir/a b.rs:2\n  A bug.\n  - BUG(\\u{1b}[2J```<b>);\n  + fixed()\n\n\
                skipped: a.lock (filtered by **/*.lock)\n1 finding. 1 of 2 files reviewed by alpha. Score 90/100.\n";
    assert_eq!(scratch.run(&["review"]).ok(), text);
    assert_eq!(scratch.run(&["review", "--format", "json"]).json()["findings"][0]["line"], 2);
    let markdown = scratch.run(&["review", "--format", "markdown"]).ok();
    assert_has(&markdown, "### high: my\\_dir/a b.rs:2\n\nA bug.\n\nThe line:\n\n    BUG(");
    let result = &scratch.run(&["review", "--format", "sarif"]).json()["runs"][0]["results"][0];
    assert_eq!(result["level"], "error");
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "my_dir/a%20b.rs"
    );
}

#[test]
fn a_reader_that_has_gone_does_not_change_the_exit_code() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama).file("a", "BUG\n").staged();
    let (_, closed) = std::io::pipe().unwrap();
    let status = scratch.toolpen(&["review", "--fail-on", "high"]).stdout(closed).status();
    assert_eq!(status.unwrap().code(), Some(1));
}

#[test]
fn the_exit_code_tells_findings_from_an_incomplete_review() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama);
    assert_eq!(exit_code(&scratch, &["review", "--fail-on", "info"]), 0);
    let scratch = scratch.file("a", "BUG\n").file("b.png", b"\0").staged();
    for (flags, code) in [
        (&[][..], 0),
        (&["--fail-on", "critical"], 0),
        (&["--fail-on", "high"], 1),
        (&["--fail-on", "LOW"], 1),
    ] {
        assert_eq!(exit_code(&scratch, &[&["review"], flags].concat()), code, "{flags:?}");
    }
    let scratch = scratch.file("c", "CRASH\n").staged();
    assert_eq!(exit_code(&scratch, &["review", "--fail-on", "high"]), 2);
    assert_eq!(exit_code(&scratch, &["review", "--staged", "--unstaged"]), 2);
}

#[test]
fn each_flag_picks_its_change() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama)
        .committed()
        .file("d/committed", "x\n")
        .committed()
        .file("staged", "x\n")
        .staged()
        .file("unstaged", "x\n");
    for (flags, file) in [
        (&["--staged"][..], "staged"),
        (&["--unstaged"], "unstaged"),
        (&["--commit", "HEAD"], "d/committed"),
        (&["--base", "HEAD~1"], "d/committed"),
        (&["../staged"], "staged"),
    ] {
        let run = |more: &[&str]| {
            let mut command = scratch.toolpen(&[&["review"], flags, more].concat());
            command.current_dir(scratch.root.join("d"));
            crate::support::Outcome::of_command(command)
        };
        let coverage = &run(&["--format", "json"]).json()["coverage"];
        assert_eq!((&coverage[0]["file"], coverage.as_array().unwrap().len()), (&file.into(), 1));
        assert_has(&run(&["--print-prompt"]).ok(), &format!("+++ b/{file}\n"));
    }
}

#[cfg(unix)]
#[test]
fn as_a_pre_commit_hook_it_reviews_what_is_about_to_be_committed() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama).file("a", "fine\n").committed().file("a", "BUG\n");
    scratch.script(
        ".git/hooks/pre-commit",
        &format!("exec '{}' review --fail-on high", env!("CARGO_BIN_EXE_toolpen")),
    );
    let refused = scratch.try_git("commit -q -a -m bad");
    assert_has(&String::from_utf8_lossy(&refused.stderr), "high a:1");
    assert!(!refused.status.success());
    scratch.file("a", "better\n").git("commit -q -a -m good");
}

#[cfg(target_os = "linux")]
#[test]
fn copy_puts_the_whole_prompt_on_the_clipboard_and_calls_no_model() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama).file("a", "é\n").staged();
    let tools = scratch.absolute("tools");
    let scratch = scratch.variable("PATH", &tools);
    scratch.run(&["review", "--copy"]).fails_with("--print-prompt");
    scratch.script("../tools/xclip", "/bin/cat > ../clipboard");
    assert_lacks(&scratch.run(&["review", "--copy"]).ok(), "+é");
    assert_eq!(
        scratch.text("../clipboard") + "\n",
        scratch.run(&["review", "--print-prompt"]).ok()
    );
    assert!(ollama.requests().is_empty());
}

#[test]
fn a_mark_that_reverses_text_is_shown_escaped() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama).file("a\u{2066}.rs", "BUG(); /* \u{202e} */\n").staged();
    for flags in [&[][..], &["--format", "markdown"]] {
        let shown = scratch.run(&[&["review"], flags].concat()).ok();
        assert_has(&shown, "\\u{202e}");
        assert!(!shown.contains(['\u{202e}', '\u{2066}']), "{shown}");
    }
}
