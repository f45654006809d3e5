//! Repositories whose refs are in a reftable, as git writes it and reads it back.

use serde_json::json;

use crate::support::{Client, Scratch, assert_has, assert_lacks};

fn newest(client: &mut Client, revision: &str) -> String {
    client.call("git_log", json!({ "revision": revision, "count": 1 })).ok()[..8].into()
}

#[test]
fn every_kind_of_revision_is_found_among_many_refs() {
    let Some(scratch) = Scratch::with_reftable() else { return };
    let scratch = scratch.file("a", "1").committed().file("a", "2").committed();
    let many =
        "seq 3000 | sed 's|.*|create refs/tags/v& HEAD~|' | git update-ref --create-reflog --stdin";
    assert!(scratch.command("sh", &["-c", many]).status().unwrap().success());
    for command in [
        "tag -a note -m note",
        "tag -d v77",
        "branch old HEAD~",
        "branch -u old",
        "pack-refs",
        "tag -d v78",
    ] {
        scratch.git(command);
    }
    let mut client = scratch.client();
    let id = scratch.git("rev-parse HEAD");
    let revisions =
        "HEAD @ main~1 v1 v1500 v999 note heads/old @{u} main@{1} HEAD@{0} v2999@{0} note^";
    for revision in revisions.split(' ').chain([&*id, &id[..7]]) {
        assert_eq!(
            newest(&mut client, revision),
            scratch.git(&format!("rev-parse {revision}^{{commit}}"))[..8],
            "{revision}"
        );
    }
    for revision in ["v77", "v78", "v", "main@{9}"] {
        client
            .call("git_log", json!({ "revision": revision }))
            .fails_with("names no single commit");
    }
    assert_has(&client.status(), "1 ahead and 0 behind old");
}

#[test]
fn a_commit_leaves_the_reflogs_that_git_would() {
    for hash in ["sha1", "sha256"] {
        let Some(scratch) = Scratch::with_reftable() else { return };
        std::fs::remove_dir_all(scratch.root.join(".git")).unwrap();
        scratch.git(&format!("init -q --ref-format=reftable --object-format={hash}"));
        let scratch =
            scratch.variable("GIT_COMMITTER_DATE", "2020-01-02T03:04:05-03:30").file("a", "1");
        let mut client = scratch.client();
        for message in ["first", &"long ".repeat(2000)] {
            scratch.append("a", "more");
            client.stage(&["a"]).ok();
            assert_eq!(client.commit(message).json()["branch"], "main");
        }
        for name in ["HEAD", "main"] {
            let reflog = scratch.git(&format!("reflog --date=iso {name}"));
            assert_has(&reflog, "2020-01-02 03:04:05 -0330}: commit (initial): first");
            assert_eq!(reflog.lines().count(), 2);
        }
        scratch.git("pack-refs");
        scratch.git("fsck --strict");
        assert_eq!(scratch.git("rev-list --count HEAD"), "2");
    }
}

#[test]
fn a_linked_worktree_and_a_detached_head_commit_too() {
    let Some(scratch) = Scratch::with_reftable() else { return };
    let scratch = scratch.file("a", "1").committed();
    scratch.git("worktree add -q -b side inner");
    let mut client = scratch.client();
    for (content, branch) in [("2", json!("side")), ("3", json!(null))] {
        scratch.write("inner/a", content);
        assert_eq!(client.stage(&["inner/a"]).ok(), "Staged:\nM inner/a");
        let arguments = json!({ "commit_message": "m", "repository_path": "inner" });
        let result = client.call("create_commit", arguments).json();
        assert_eq!(
            (&result["branch"], &result["folder"]),
            (&branch, &json!(scratch.absolute("root/inner")))
        );
        assert_eq!(result["commitSha"], scratch.git("-C inner rev-parse HEAD@{0}"));
        scratch.git("-C inner checkout -q --detach");
    }
    assert_eq!(["main", "side"].map(|branch| scratch.git(&format!("show {branch}:a"))), ["1", "2"]);
    assert_has(&client.status(), &format!("repository_path: {}", scratch.absolute("root/inner")));
}

#[test]
fn a_cherry_pick_is_seen_and_concluded() {
    let Some(scratch) = Scratch::with_reftable() else { return };
    let scratch = scratch.file("a", "1").committed();
    scratch.git("checkout -q -b side");
    let scratch = scratch.file("a", "2").staged();
    scratch.git("commit -q -m theirs --author=Other<o@example.com>");
    scratch.git("checkout -q main");
    let scratch = scratch.file("a", "3").committed();
    scratch.try_git("cherry-pick side");
    let mut client = scratch.client();
    assert_has(&client.status(), "A cherry-pick is in progress.\nConflicted:\na");
    assert_has(&client.call("git_diff", json!({})).ok(), "+<<<<<<<");
    scratch.write("a", "4");
    client.stage(&["a"]).ok();
    client.commit("picked").ok();
    assert_eq!(scratch.git("log -1 --format=%an"), "Other");
    assert_lacks(&scratch.git("status"), "cherry-pick");
}

#[test]
fn a_lock_or_damage_stops_a_commit_and_is_named() {
    let Some(scratch) = Scratch::with_reftable() else { return };
    let scratch = scratch
        .file("a", "1")
        .committed()
        .file("a", "2")
        .staged()
        .file(".git/reftable/tables.list.lock", "");
    scratch.client().commit("m").fails_with("tables.list.lock");
    assert!(scratch.exists(".git/reftable/tables.list.lock"));
    assert_eq!(scratch.git("rev-list --count HEAD"), "1");
    for list in ["../config\n", "tables.list\n"] {
        scratch.write(".git/reftable/tables.list", list);
        scratch.client().call("git_status", json!({})).fails_with("reftable is damaged");
    }
}
