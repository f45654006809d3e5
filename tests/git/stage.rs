//! What `git_stage` and `create_commit` refuse. `tools_property` compares the rest with git.

use serde_json::json;

use crate::support::{Scratch, assert_has};

fn token() -> String {
    ["ghp", "_k3Jd8Qw1Zx7Lm2Vb9Nc4Rt6Yp0Hs5Fg8Ae2U"].concat()
}

#[test]
fn ignored_secret_and_filtered_files_are_never_staged() {
    let key = ["-----BEGIN ", "PRIVATE KEY-----\nabc\n"].concat();
    let scratch = Scratch::repository()
        .file(".gitignore", "out/\n*.log\n")
        .file(".gitattributes", "*.big filter=lfs\n")
        .committed()
        .file("out/a", "")
        .file("a.log", "")
        .file(".env", "A=1")
        .file("innocent", key)
        .file("a.big", "text")
        .file("good", "");
    let mut client = scratch.client();
    for (path, cause) in [
        ("out", "ignored by git"),
        ("out/a", "ignored by git"),
        ("a.log", "ignored by git"),
        (".env", "a secrets file"),
        ("innocent", "a secrets file"),
        ("a.big", "filter \"lfs\""),
        ("typo", "matches no file"),
        ("../user/.gitconfig", "outside the roots"),
    ] {
        client.stage(&["good", path]).fails_with(cause);
        assert_eq!(scratch.git("diff --staged --name-only"), "", "{path}");
    }
    let staged = client.stage(&["."]).ok();
    assert_has(&staged, "Staged:\nA good\nSkipped 2 (a secrets file): .env, innocent\nSkipped 1");
    assert_eq!(scratch.git("diff --staged --name-only"), "good");
}

#[test]
fn globs_folders_and_roots_limit_what_is_staged() {
    let scratch = Scratch::repository()
        .file("a.py", "")
        .file("in/b.py", "")
        .file("in/[id].ts", "")
        .file("in/i.ts", "");
    let mut client = scratch.client();
    assert_eq!(
        client.stage(&["*.py", "in/[id].ts"]).ok(),
        "Staged:\nA a.py\nA in/[id].ts\nA in/b.py"
    );
    let unstage = json!({ "paths": ["."], "unstage": true });
    assert_eq!(client.call("git_stage", unstage).ok(), "Nothing in the roots is staged.");
    scratch.run(&["call", "git_stage", "--root", "in", "paths=."]).ok();
    assert_eq!(scratch.git("ls-files"), "in/[id].ts\nin/b.py\nin/i.ts");
    scratch.run(&["call", "git_stage", "--read-only", "paths=."]).fails_with("--read-only");
}

#[test]
fn staging_keeps_a_sparse_split_or_newer_index_sound() {
    let set_ups = [
        "sparse-checkout set --sparse-index in",
        "update-index --split-index",
        "update-index --index-version 4",
        "add -N later",
    ];
    for set_up in set_ups {
        let scratch = Scratch::repository()
            .file("in/a", "1")
            .file("out/b", "1")
            .committed()
            .file("later", "");
        scratch.git(set_up);
        scratch.write("in/a", "2");
        let before = scratch.git("status --short -- later out");
        let mut client = scratch.client();
        assert_eq!(client.stage(&["in"]).ok(), "Staged:\nM in/a", "{set_up}");
        assert_eq!(scratch.git("status --short -- later out"), before, "{set_up}");
        scratch.git("commit -q -m m");
        assert_eq!(scratch.git("show --format= --name-only"), "in/a", "{set_up}");
        scratch.git("fsck --strict");
    }
}

#[test]
fn staging_is_a_right_of_its_own() {
    let scratch = Scratch::repository()
        .with_probe()
        .file("a", "")
        .allowing(&["read", "write", "git", "commit"]);
    scratch.client().reach("stage", "a").fails_with("allow probe stage");
    let scratch = scratch.allowing(&["stage"]);
    let reading = json!({ "with": "stage", "target": "a" });
    scratch.client().call("probe_reach_reading", reading).fails_with("only a tool whose effect");
    assert_eq!(scratch.git("ls-files"), "");
    scratch.client().reach("stage", "a").ok();
    assert_eq!(scratch.git("ls-files"), "a");
}

#[test]
fn a_staged_credential_stops_a_commit_unless_it_is_marked() {
    for path in ["app.py", ".env", "yarn.lock"] {
        let scratch = Scratch::repository().file(path, format!("\nKEY = '{}'\n", token())).staged();
        let refusal = scratch.client().commit("m").fails_with(&format!("{path}:2 adds"));
        assert!(!refusal.contains(&token()) && !scratch.try_git("log").status.success());
        let scratch =
            scratch.file(path, format!("KEY = '{}' # gitleaks:allow\n", token())).staged();
        scratch.client().commit("m").ok();
    }
}

#[cfg(unix)]
#[test]
fn only_what_was_named_is_staged() {
    let scratch = Scratch::repository()
        .file("site/docs/a", "")
        .link("docs", "site/docs")
        .file("lib/x", "")
        .file("lib/y", "");
    scratch.git("-C lib init -q");
    let mut client = scratch.client();
    assert_eq!(client.stage(&["docs"]).ok(), "Staged:\nA docs");
    client.stage(&["lib/x", "y"]).fails_with("is not in the repository at");
    assert_eq!(scratch.git("-C lib ls-files"), "");
}

#[test]
fn a_submodule_stays_one_even_if_its_folder_holds_other_files() {
    let scratch = Scratch::repository().committed().file("sub/stray", "");
    scratch.git(&format!(
        "update-index --add --cacheinfo 160000,{},sub",
        scratch.git("rev-parse HEAD")
    ));
    assert_eq!(scratch.client().stage(&["."]).ok(), "Staged:\nA sub");
}

#[test]
fn a_file_outside_a_sparse_checkout_is_refused_and_never_seems_deleted() {
    let scratch = Scratch::repository()
        .file("in/a", "")
        .file("out/b", "1")
        .committed()
        .file("out/b", "2")
        .committed();
    scratch.git("sparse-checkout set in");
    scratch.git("reset -q --soft HEAD~");
    let mut client = scratch.client();
    client.stage(&["out/b"]).fails_with("sparse checkout");
    client.call("git_stage", json!({ "paths": ["."], "unstage": true })).ok();
    assert_eq!(scratch.git("status --short"), "");
}
