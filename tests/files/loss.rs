//! Cases in which a careless tool would lose or misplace the user's work.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use serde_json::json;

use crate::support::{Client, Era, Scratch, assert_has, assert_lacks, eventually, skip};

#[test]
fn the_top_of_a_bare_clone_with_worktrees_takes_no_commit() {
    let origin = Scratch::repository().file("a", "1").committed();
    let scratch = Scratch::repository();
    fs::remove_dir_all(scratch.root.join(".git")).unwrap();
    scratch.git(&format!("clone -q --bare {} .bare", origin.absolute("root")));
    scratch.write(".git", "gitdir: ./.bare\n");
    scratch.git("worktree add -q main");
    let mut client = scratch.client();
    assert_has(&client.commit("x").fails_with("bare"), "main");
    assert_eq!(scratch.git("ls-tree --name-only main"), "a");

    scratch.write("main/b", "");
    scratch.git("-C main add b");
    client.call("create_commit", json!({ "commit_message": "x", "repository_path": "main" })).ok();
    assert_eq!(scratch.git("ls-tree --name-only main"), "a\nb");
}

#[test]
fn a_missing_index_is_not_an_empty_one() {
    let scratch = Scratch::repository().file("a", "1").committed();
    fs::remove_file(scratch.root.join(".git/index")).unwrap();
    scratch.client().commit("x").fails_with("index");
    assert_eq!(scratch.git("ls-tree --name-only HEAD"), "a");
}

#[test]
fn an_edit_of_millions_of_lines_happens_once_or_not_at_all() {
    let text = "a\n".repeat(2_200_000) + "end\n";
    for config in ["", "limits.memory_mib = 16"] {
        let scratch = Scratch::new().config(config).file("big", &text);
        let outcome = scratch.client().edit("big", "end", "more\nend");
        assert_eq!(outcome.is_error, !config.is_empty(), "{}", outcome.text);
        let added = if outcome.is_error { 0 } else { "more\n".len() };
        assert_eq!(scratch.bytes("big").len(), text.len() + added);
    }
}

#[test]
fn a_call_that_fails_after_writing_has_changed_nothing() {
    let scratch = Scratch::new().with_probe().file("a", "mine").allowing(&["write"]);
    let mut client = scratch.client();
    for failure in ["write_then_fail", "write_then_panic"] {
        client.reach(failure, "a").fails_with("the probe");
        assert_eq!(scratch.text("a"), "mine");
        assert!(!scratch.exists("new"));
    }
}

#[test]
fn a_read_only_file_is_not_replaced_or_deleted() {
    let scratch = Scratch::new().file("a", "mine").file("b", "");
    fs::set_permissions(scratch.root.join("a"), fs::Permissions::from_mode(0o444)).unwrap();
    let mut client = scratch.client();
    client.delete("a").fails_with("read-only");
    client.write("a", "x").fails_with("read-only");
    client.edit("a", "mine", "x").fails_with("read-only");
    client
        .call("move_file", json!({ "file_path": "b", "destination": "a", "overwrite": true }))
        .fails_with("read-only");
    assert_eq!(scratch.text("a"), "mine");
}

#[test]
fn another_users_file_is_not_replaced() {
    let scratch = Scratch::new().file("theirs", "old").file("shared", "old").file("mine", "old");
    let mut command = scratch.toolpen(&["--root", "."]);
    if !scratch.hand_to_stranger(&mut command, 54_321) {
        return;
    }
    fs::set_permissions(scratch.root.join("shared"), fs::Permissions::from_mode(0o666)).unwrap();
    let mut client = Client::spawn(command).connect(Era::Legacy);
    for (name, cause) in [("theirs", "read-only for you"), ("shared", "belongs to another user")] {
        std::os::unix::fs::chown(scratch.root.join(name), Some(0), Some(0)).unwrap();
        client.write(name, "new").fails_with(cause);
        assert_eq!(
            (&*scratch.text(name), scratch.root.join(name).metadata().unwrap().uid()),
            ("old", 0)
        );
    }
    client.write("mine", "new").ok();
}

#[test]
fn a_file_moves_to_another_file_system_and_back_by_undo() {
    let scratch = Scratch::new().file("a", "mine");
    scratch.set_executable("a", true);
    let is_apart = |other: &tempfile::TempDir| {
        other.path().metadata().unwrap().dev() != scratch.root.metadata().unwrap().dev()
    };
    let Some(other) = tempfile::tempdir_in("/dev/shm").ok().filter(is_apart) else {
        return skip("/dev/shm is not a second file system");
    };
    let roots = ["--root", ".", "--root", other.path().to_str().unwrap()];
    let moved = other.path().join("new/folder/a");
    scratch.serve(&roots).connect(Era::Legacy).move_file("a", moved.to_str().unwrap()).ok();
    assert_eq!(
        (&*fs::read_to_string(&moved).unwrap(), moved.metadata().unwrap().mode() & 0o777),
        ("mine", 0o755)
    );
    assert!(!scratch.exists("a"));

    scratch.run(&["undo", "--yes"]).ok();
    assert_eq!(scratch.text("a"), "mine");
    assert_eq!(fs::read_dir(other.path()).unwrap().count(), 0);
}

#[test]
fn a_change_of_one_hard_link_says_that_the_others_keep_the_old_content() {
    let scratch = Scratch::new().file("a", "old").file("b", "old");
    for name in ["a", "b"] {
        fs::hard_link(scratch.root.join(name), scratch.root.join(format!("{name}2"))).unwrap();
    }
    let mut client = scratch.client();
    assert_has(&client.edit("a", "old", "new").ok(), "2 names (hard links)");
    assert_has(&client.write("b", "new").ok(), "2 names (hard links)");
    assert_eq!(scratch.text("a2"), "old");
    assert_lacks(&client.write("a", "newer").ok(), "hard link");
}

#[test]
fn the_one_look_alike_of_a_name_is_used() {
    for (stored, asked) in [
        ("cafe\u{301}.txt", "caf\u{e9}.txt"),
        ("Shot 9.41\u{202f}AM.txt", "Shot 9.41 AM.txt"),
        ("caf\u{e9}/menu", "cafe\u{301}/menu"),
    ] {
        let scratch = Scratch::new().file(stored, "old");
        let mut client = scratch.client();
        assert_has(&client.read(asked).ok(), "old");
        client.write(asked, "new").ok();
        assert_eq!(scratch.text(stored), "new");
        assert_eq!(fs::read_dir(&scratch.root).unwrap().count(), 1);
    }
}

#[test]
fn a_draft_does_not_reach_the_commit_of_another_change() {
    for operation in ["cherry-pick side", "merge side", "revert --no-edit HEAD~1"] {
        let scratch = Scratch::repository().file("a", "1\n").committed();
        scratch.git("checkout -q -b side");
        let scratch = scratch.file("a", "2\n").committed();
        scratch.git("checkout -q main");
        let scratch =
            scratch.file("a", "3\n").committed().file("a", "4\n").committed().file("b", "");
        scratch.client().call("set_commit_message", json!({ "commit_message": "old draft" })).ok();
        assert!(!scratch.try_git(operation).status.success());
        scratch.git("add a");
        scratch.git("-c core.editor=true commit -q");
        assert_lacks(&scratch.git("log -1 --format=%B"), "old draft");
    }
}

#[test]
fn a_file_that_could_not_be_read_is_named_and_indexed_later() {
    let scratch =
        Scratch::new().variable("TOOLPEN_SEARCH__MODEL", "none").file("a.py", "apple = 1");
    let scratch = scratch.file("b.py", "banana = 1").file("lib/c.py", "cherry = 1");
    let mut command = scratch.toolpen(&["--root", "."]);
    let is_root = scratch.root.metadata().unwrap().uid() == 0;
    if is_root && !scratch.hand_to_stranger(&mut command, 54_322) {
        return;
    }
    let set_modes = |mode| {
        ["b.py", "lib"].map(|name| {
            fs::set_permissions(scratch.root.join(name), fs::Permissions::from_mode(mode)).unwrap()
        })
    };
    set_modes(0);
    let mut client = Client::spawn(command).connect(Era::Legacy);
    let answer = client.call("search_code", json!({ "query": "banana" })).json();
    set_modes(0o755);
    for name in ["): b.py", "): lib"] {
        assert_has(answer["note"].as_str().unwrap(), name);
    }
    eventually("both are found", || client.found("banana cherry").len() == 2);
}

#[test]
fn a_folder_that_is_away_during_the_first_indexing_is_not_lost() {
    let scratch =
        Scratch::new().variable("TOOLPEN_SEARCH__MODEL", "none").file("lib/z.py", "zebra = 1");
    (0..400)
        .for_each(|number| scratch.write(&format!("lib/{number}.py"), "value = 1\n".repeat(50)));
    let mut client = scratch.client();
    let (here, away) = (scratch.root.join("lib"), scratch.top.join("away"));
    std::thread::scope(|scope| {
        let first_search = scope.spawn(|| scratch.client().found("zebra"));
        while !first_search.is_finished() {
            for (from, to) in [(&here, &away), (&away, &here)] {
                fs::rename(from, to).unwrap();
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
        }
    });
    eventually("it is found", || client.found("zebra") == ["lib/z.py"]);
}
