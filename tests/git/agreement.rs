//! In less usual settings too, diffs and commits are git's own.

use serde_json::json;

use crate::support::{Scratch, assert_has, assert_lacks};

fn with_staged() -> Scratch {
    Scratch::repository().file("a", "old\n").committed().file("a", "new\n").staged()
}

#[test]
fn a_merged_tag_becomes_a_parent_as_its_commit() {
    let scratch = Scratch::repository().file("a", "a").committed();
    scratch.git("checkout -q -b side");
    let scratch = scratch.file("b", "b").committed();
    for command in ["tag -a v1 -m v1", "checkout -q main", "merge -q --no-ff --no-commit v1"] {
        scratch.git(command);
    }
    scratch.client().commit("merge").ok();
    scratch.git("fsck --strict");
    assert_eq!(scratch.git("rev-parse HEAD^2"), scratch.git("rev-parse side"));
}

#[test]
fn settings_and_identity_come_from_the_environment_too() {
    let in_environment = |scratch: Scratch, key, value: &str| {
        let scratch = scratch.variable("GIT_CONFIG_COUNT", "1").variable("GIT_CONFIG_KEY_0", key);
        scratch.variable("GIT_CONFIG_VALUE_0", value)
    };
    let scratch = with_staged();
    scratch.script("../hooks/pre-commit", "exit 1");
    let hooks = scratch.absolute("hooks");
    in_environment(scratch, "core.hooksPath", &hooks).client().commit("m").fails_with("pre-commit");

    let scratch = with_staged().file("../user/.gitconfig", "").variable("EMAIL", "<a@example.com>");
    let scratch = in_environment(scratch, "user.name", "Name").variable("GIT_AUTHOR_DATE", "");
    scratch.client().commit("m").ok();
    assert_eq!(scratch.git("log -1 --format=%an/%ae"), "Name/a@example.com");
}

#[cfg(unix)]
#[test]
fn an_include_may_name_the_link_that_leads_to_the_repository() {
    let scratch = with_staged()
        .link("../work", "root")
        .file("../user/work", "[user]\nname = At Work\n[core]\nhooksPath = hooks");
    let link = scratch.absolute("work");
    scratch.append("../user/.gitconfig", &format!("[includeIf \"gitdir:{link}/\"]\npath = work\n"));
    let scratch = scratch.variable("PWD", &link);
    scratch.run(&["call", "create_commit", "commit_message=m"]).ok();
    assert_eq!(scratch.git("log -1 --format=%an"), "At Work");
    scratch
        .run(&["call", "write_file", "file_path=hooks/pre-commit", "content="])
        .fails_with("read-only");
}

#[cfg(unix)]
#[test]
fn a_name_that_git_fsck_refuses_is_not_committed() {
    let scratch = Scratch::repository().file("GIT~1/x", "x");
    scratch.git("-c core.protectNTFS=false add -A");
    scratch.client().commit("m").fails_with("is not safe");
}

#[test]
fn a_repository_may_take_its_ignore_rules_from_outside_but_from_no_other_file() {
    let scratch = Scratch::repository().file("secret", "x");
    for (name, is_obeyed) in [("gitignore_global", true), ("passwords", false)] {
        scratch.write(&format!("../{name}"), "secret\n");
        scratch.git(&format!("config core.excludesFile {}", scratch.absolute(name)));
        let listing = scratch.client().call("list_files", json!({})).ok();
        assert_eq!(listing != "secret", is_obeyed, "{listing}");
    }
}

#[test]
fn a_sparse_checkout_shows_edits_outside_its_cone() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let scratch = ["d/x", "e/same", "e/edited"]
            .iter()
            .fold(Scratch::repository(), |it, path| it.file(path, "old\n"));
        let scratch = scratch.committed();
        scratch.git(&format!("sparse-checkout set {index} d"));
        let patch =
            scratch.file("e/same", "old\n").file("e/edited", "new\n").client().unstaged_patch();
        assert_has(&patch, "+++ b/e/edited\n@@ -1 +1 @@\n-old\n+new");
        assert_lacks(&patch, "same");
    }
}

#[test]
fn a_clone_without_blobs_can_commit() {
    let scratch = Scratch::repository().file("a", "a").file("d/y", "old").committed();
    for command in [
        "config uploadpack.allowFilter true",
        "clone -q --no-local --filter=blob:none --no-checkout . clone",
        "-C clone sparse-checkout set --no-cone /d/",
        "-C clone checkout -q",
    ] {
        scratch.git(command);
    }
    scratch.write("clone/d/y", "new");
    scratch.git("-C clone add d/y");
    let arguments = json!({ "commit_message": "m", "repository_path": "clone" });
    scratch.client().call("create_commit", arguments).ok();
    assert_eq!(scratch.git("-C clone diff --name-only HEAD~"), "d/y");
}

#[test]
fn renames_are_paired_as_git_pairs_them() {
    let body = |number: usize| (0..20).map(|line| format!("{number} {line}\n")).collect::<String>();
    let long_line = body(0).replace('\n', " ").repeat(9);
    let write_all = |scratch: Scratch, folder: &str, [first, second]: [&str; 2], ending| {
        for number in 1..=1100 {
            scratch.write(
                &format!("{folder}/{number}"),
                format!("package {folder}\n{}", body(number)),
            );
        }
        let twins = scratch
            .file(&format!("{folder}/{first}"), "twin")
            .file(&format!("{folder}/{second}"), "twin");
        let others = twins.file(&format!("{folder}-long"), format!("{long_line}{folder}"));
        others.file(&format!("{folder}-lines"), body(2000).replace('\n', ending))
    };
    let scratch = write_all(Scratch::repository(), "p", ["x/i", "y/j"], "\r\n").committed();
    scratch.git("rm -rq .");
    let scratch = write_all(scratch, "q", ["y/j", "z/i"], "\n").staged();
    let renames = |patch: String| {
        patch.lines().filter(|line| line.starts_with("rename")).collect::<Vec<_>>().join("\n")
    };
    let expected = renames(scratch.git("diff --staged"));
    assert_eq!(expected.lines().count(), 2 * 1104);
    assert_eq!(renames(scratch.client().staged_patch()), expected);
}

#[cfg(unix)]
#[test]
fn the_locks_of_a_killed_toolpen_are_cleared_and_no_others() {
    let scratch = with_staged();
    let locks = [".git/index.lock", ".git/HEAD.lock", ".git/refs/heads/main.lock"];
    locks.iter().for_each(|lock| scratch.write(lock, ""));
    scratch.client().commit("m").fails_with("index is locked");

    scratch.write(locks[0], "toolpen is committing 1");
    let still_running = std::fs::File::open(scratch.root.join(locks[0])).unwrap();
    still_running.lock().unwrap();
    scratch.client().commit("m").fails_with("index is locked");
    assert!(locks.iter().all(|lock| scratch.exists(lock)));

    // It was killed before it came to the branch, so those locks are another program's.
    still_running.unlock().unwrap();
    scratch.client().commit("m").fails_with("could not be moved");
    assert!(!scratch.exists(locks[0]) && scratch.exists(locks[2]));

    scratch.write(locks[0], "toolpen is committing 1 and moving the branch");
    scratch.client().commit("m").ok();
    assert!(!locks.iter().any(|lock| scratch.exists(lock)));
}
