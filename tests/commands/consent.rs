//! A command that asks at a terminal acts on a yes, and on nothing else.

use crate::support::{Ollama, PROBE, Response, Scratch, assert_has, assert_lacks};

/// A no, a bare Enter, a word that only starts like a yes, and Ctrl-D.
const NOT_YES: [&str; 4] = ["n\n", "\n", "yesterday\n", "\u{4}"];

#[test]
fn a_plugin_is_installed_only_after_its_rights_were_shown_and_accepted() {
    let scratch = Scratch::new().file("../user/probe.wasm", PROBE);
    let install = ["plugin", "install", "../user/probe.wasm"];
    for answer in NOT_YES {
        let (code, shown) = scratch.answering(&install, answer);
        assert_has(&shown, "change the workspace");
        assert_eq!(code, 2, "{answer:?}");
        assert!(!scratch.exists("../home/plugins/probe.wasm"), "{answer:?}");
    }
    assert_eq!(scratch.answering(&install, "y\n").0, 0);
    assert!(scratch.bytes("../home/plugins/probe.wasm") == PROBE);
}

#[test]
fn a_repository_is_trusted_only_after_a_yes() {
    let scratch = Scratch::repository().file("a", "1").staged();
    scratch.script(".git/hooks/pre-commit", "touch ran");
    for answer in NOT_YES {
        assert_eq!(scratch.answering(&["trust"], answer).0, 2, "{answer:?}");
    }
    let _ = scratch.run(&["call", "create_commit", "commit_message=one"]);
    assert!(!scratch.exists("ran"));

    let (code, shown) = scratch.answering(&["trust"], "YES\n");
    assert_has(&shown, scratch.root.to_str().unwrap());
    assert_eq!(code, 0);
    let scratch = scratch.file("a", "2").staged();
    scratch.run(&["call", "create_commit", "commit_message=two"]).ok();
    assert!(scratch.exists("ran"));
}

#[test]
fn a_call_is_undone_only_after_a_yes() {
    let scratch = Scratch::new().file("a.txt", "old");
    scratch.client().write("a.txt", "new").ok();
    for answer in NOT_YES {
        let (code, shown) = scratch.answering(&["undo"], answer);
        assert_has(&shown, "a.txt");
        assert_eq!((code, &*scratch.text("a.txt")), (2, "new"), "{answer:?}");
    }
    assert_eq!(scratch.answering(&["undo"], "y\n").0, 0);
    assert_eq!(scratch.text("a.txt"), "old");
}

#[test]
fn a_commit_is_made_only_after_a_yes() {
    let reply = r#"{"subject": "count to two", "type": "feat"}"#;
    let ollama = Ollama::start(|request| request.is_chat().then(|| Response::reply(reply)));
    let scratch = Scratch::repository().variable("OLLAMA_HOST", &ollama.url);
    let scratch = scratch.file("a", "1").committed().file("a", "2").staged();
    let commit = ["commit", "--model", "alpha"];
    for answer in NOT_YES {
        scratch.answering(&commit, answer);
        assert_lacks(&scratch.git("log"), "count to two");
    }
    assert_eq!(scratch.answering(&commit, "y\n").0, 0);
    assert_has(&scratch.git("log"), "feat: count to two");
}
