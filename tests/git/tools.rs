//! The answers of `git_status`, `git_diff`, `git_log` and `git_blame`, and files at a revision.

use serde_json::json;

use crate::support::{Era, Scratch, assert_has, assert_lacks};

const SOURCE: &str = "class Cart:\n    def total(self):\n        a = 1\n        b = 2\n        c = 3\n        d = 4\n        return a\n";

#[test]
fn an_agent_sees_its_edit_stages_it_and_finds_it_in_the_history() {
    let scratch = Scratch::repository().variable("GIT_AUTHOR_DATE", "2020-01-01T23:30:00-05:00");
    let scratch = scratch.file("cart.py", SOURCE).committed().file("new.txt", "new\n");
    let mut client = scratch.client();
    client.edit("cart.py", "return a", "return b").ok();
    let root = scratch.absolute("root");
    assert_eq!(
        client.status(),
        format!("On main in {root}\nUnstaged:\nM cart.py\nUntracked:\nnew.txt")
    );
    assert_has(&client.call("git_diff", json!({})).ok(), "@@ -4,4 +4,4 @@ def total\n");
    assert_eq!(client.stage(&["cart.py"]).ok(), "Staged:\nM cart.py");
    for (scope, expected) in [
        ("all", "2 files, +2 -1\nM cart.py +1 -1\nA new.txt +1 -0\n"),
        ("staged", "1 file, +1 -1\nM cart.py +1 -1\n"),
        ("unstaged", "1 file, +1 -0\nA new.txt +1 -0\n"),
    ] {
        assert_eq!(client.call("git_diff", json!({ "scope": scope, "stat": true })).ok(), expected);
    }
    let id = client.commit("Return b\n\nIt is right.").json()["commitSha"].as_str().unwrap()[..8]
        .to_owned();
    let line = format!("{id} 2020-01-01 Tester: Return b");
    assert_eq!(
        client.call("git_log", json!({ "count": 1 })).ok(),
        format!("{line}\n\nThere are more. Continue with offset=1.")
    );
    assert_has(
        &client.call("git_diff", json!({ "commit_sha": id })).ok(),
        &format!("{line}\n    It is right.\n\ndiff --git"),
    );
    let blame = client.call("git_blame", json!({ "file_path": "cart.py", "start_line": 7 })).ok();
    assert_eq!(blame, format!("{line}\n  7:        return b"));
    let old = json!({ "file_path": "cart.py", "revision": "HEAD~", "start_line": 7, "line_numbers": true });
    assert_has(&client.call("get_file_content", old).ok(), "```python\n7\t        return a\n```");
    assert_has(&client.call("git_diff", json!({ "paths": ["typo"] })).ok(), "typo does not exist");
}

#[test]
fn paths_of_an_inner_repository_can_be_passed_to_any_tool() {
    let scratch = Scratch::repository().file("inner/a.py", "1\n");
    for command in ["init -q", "add -A", "commit -q -m first"] {
        scratch.git(&format!("-C inner {command}"));
    }
    scratch.write("inner/a.py", "2\n");
    let mut client = scratch.client();
    assert_has(&client.status(), "Untracked:\ninner/");
    assert_has(
        &client.call("git_status", json!({ "repository_path": "inner" })).ok(),
        "M inner/a.py",
    );
    assert_has(
        &client.call("git_diff", json!({ "paths": ["inner/a.py"] })).ok(),
        "+++ b/inner/a.py",
    );
    assert_has(
        &client.call("git_log", json!({ "repository_path": "inner", "path": "a.py" })).ok(),
        "first",
    );
    assert_has(
        &client.call("git_blame", json!({ "file_path": "inner/a.py" })).ok(),
        "Not committed\n  1:2",
    );
}

#[test]
fn history_shows_no_credential_and_nothing_outside_the_roots() {
    let token = ["ghp", "_k3Jd8Qw1Zx7Lm2Vb9Nc4Rt6Yp0Hs5Fg8Ae2U"].concat();
    let scratch = Scratch::repository()
        .file("in/a.py", format!("key = '{token}'\n"))
        .file("in/.env", "HIDDEN=1\n");
    let scratch = scratch.file("outside", "HIDDEN\n").staged();
    scratch.git(&format!("commit -q -m {token}"));
    let scratch = scratch.file("in/.env", "HIDDEN=2\n").file("outside", "HIDDEN too\n").staged();
    let mut client = scratch.serve(&["--root", "in"]).connect(Era::Legacy);
    let mut said = client.status();
    assert_has(&said, "outside the roots, which are not shown: 1.");
    for path in ["a.py", ".env", "../outside"] {
        said += &client.call("git_blame", json!({ "file_path": path })).text;
        said += &client.call("git_blame", json!({ "file_path": path, "revision": "HEAD" })).text;
        said +=
            &client.call("get_file_content", json!({ "file_path": path, "revision": "HEAD" })).text;
        said += &client.call("git_log", json!({ "path": path })).text;
    }
    for scope in ["all", "commit"] {
        said += &client.call("git_diff", json!({ "scope": scope })).ok();
    }
    assert_has(&said, "1:key = '[REDACTED]'");
    assert_lacks(&said, &token);
    assert_lacks(&said, "HIDDEN");
}

#[test]
fn blame_follows_a_rename_and_a_shallow_clone_says_where_it_ends() {
    let scratch = Scratch::repository().file("old.py", SOURCE).committed();
    let first = scratch.git("rev-parse --short=8 HEAD");
    scratch.git("mv old.py new.py");
    let blame = |path: &str| scratch.client().call("git_blame", json!({ "file_path": path })).ok();
    assert!(blame("new.py").starts_with(&first));
    scratch.git("commit -q -m moved");
    assert!(blame("new.py").starts_with(&first));
    scratch.git(&format!("clone -q --depth 1 file://{} shallow", scratch.absolute("root")));
    assert_has(&blame("shallow/new.py"), "Tester: moved\n");
    assert_has(&blame("shallow/new.py"), "shallow");
    assert_has(
        &scratch.client().call("git_log", json!({ "path": "shallow/new.py" })).ok(),
        "moved\n\nThis clone is shallow",
    );
}
