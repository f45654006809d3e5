//! Every ordinary kind of repository works, and one that cannot be read says so.

use serde_json::json;

use crate::support::{Client, Era, Scratch, assert_has, assert_lacks, utf16_le};

fn client_in(scratch: &Scratch, folder: &str) -> Client {
    scratch.serve(&["--root", folder]).connect(Era::Legacy)
}

fn monorepo() -> Scratch {
    Scratch::repository()
        .file("pkg/a.txt", "one\n")
        .file("other/private.txt", "hidden\n")
        .committed()
}

#[test]
fn a_patch_is_what_git_prints() {
    let text: String = (0..30).map(|number| format!("{number}\n")).collect();
    let scratch = Scratch::repository()
        .file("a", &text)
        .file("gone", "x\n")
        .file("old", text.repeat(2))
        .file("bin", b"\0a")
        .committed();
    scratch.git("mv old new");
    scratch.git("rm -q gone");
    let scratch = scratch
        .file("a", text.replace("\n5\n", "\nfive\n").replace("25\n", ""))
        .file("bin", b"\0b")
        .file("é x", "y")
        .file("empty", "");
    let scratch = scratch.staged();
    assert_eq!(
        scratch.client().staged_patch().trim_end(),
        scratch.git("-c core.quotePath=false diff --staged")
    );
}

#[test]
fn head_may_be_unborn_or_detached_and_the_index_in_any_version() {
    let scratch = Scratch::repository();
    assert_eq!(scratch.client().call("get_staged_diff", json!({})).ok(), "No changes are staged.");
    let scratch = scratch.file("a", "first\n").staged();
    assert_has(&scratch.client().staged_patch(), "+first");
    let scratch = scratch.committed().file("a", "second\n").staged();
    for command in [
        "checkout -q --detach",
        "update-index --index-version 4",
        "update-index --split-index",
        "gc -q",
        "multi-pack-index write",
    ] {
        scratch.git(command);
        assert_has(&scratch.client().staged_patch(), "-first\n+second");
    }
    scratch.client().commit("detached").ok();
    assert_eq!(scratch.git("log --format=%s main..HEAD"), "detached");
}

#[test]
fn sha256_works_and_unreadable_formats_are_named() {
    let scratch = Scratch::repository();
    scratch.git("init -q --object-format=sha256 wide");
    scratch.write("wide/a", "x\n");
    scratch.git("-C wide add a");
    let mut client = client_in(&scratch, "wide");
    assert_has(&client.staged_patch(), "+x");
    assert_eq!(client.commit("wide").json()["commitSha"], scratch.git("-C wide rev-parse HEAD"));

    scratch.write(
        "wide/.git/index",
        "DIRC and then nonsense, long enough to hold a checksum of any kind",
    );
    client.call("get_staged_diff", json!({})).fails_with("index");
    scratch.append("wide/.git/config", "[extensions]\nrefStorage = reftable\n");
    client.call("get_staged_diff", json!({})).fails_with("reftable");
    Scratch::new().client().call("get_staged_diff", json!({})).fails_with("not in a git work tree");
}

#[test]
fn a_linked_worktree_has_its_own_branch() {
    let scratch = monorepo();
    scratch.git("worktree add -q -b side ../linked");
    scratch.write("../linked/pkg/a.txt", "two\n");
    scratch.git("-C ../linked add -A");
    let mut client = client_in(&scratch, "../linked");
    assert_has(&client.staged_patch(), "+two");
    client.commit("on the side").ok();
    assert_eq!(scratch.git("log --format=%s main..side"), "on the side");
}

#[test]
fn a_package_of_a_monorepo_sees_and_commits_only_itself() {
    let scratch = monorepo().file("pkg/a.txt", "two\n").file("other/new.txt", "hidden\n");
    let mut client = client_in(&scratch, "pkg");
    assert_eq!(client.unstaged_patch().matches("diff --git a/a.txt b/a.txt").count(), 1);
    assert_lacks(&client.unstaged_patch(), "hidden");
    scratch.git("mv other/private.txt pkg/moved.txt");
    scratch.git("add -A");
    let diff = client.call("get_staged_diff", json!({})).ok();
    assert_has(&diff, "2 more changed files lie outside the roots");
    assert_lacks(&diff, "other");
    assert_lacks(&client.commit("all").fails_with("outside the roots"), "other");
    assert_lacks(&client.call("get_commit_diff", json!({ "commit_sha": "HEAD" })).ok(), "hidden");
    client
        .call("get_commit_diff", json!({ "commit_sha": "HEAD:other/private.txt" }))
        .fails_with("names no single commit");
    client
        .call("get_staged_diff", json!({ "repository_path": ".." }))
        .fails_with("outside the roots");

    scratch.git("reset -q -- other");
    client.commit("only the package").ok();
    assert_eq!(scratch.git("show --format= --name-only"), "pkg/a.txt\npkg/moved.txt");
}

#[test]
fn a_submodule_is_a_pointer_and_a_repository_of_its_own() {
    let scratch = monorepo();
    scratch.git("clone -q . ../library");
    scratch.git("submodule -q add ../library sub");
    assert_has(&scratch.client().staged_patch(), "+Subproject commit");
    let scratch =
        scratch.committed().file("sub/pkg/a.txt", "inner\n").file("sub/untracked", "inner\n");
    assert_eq!(scratch.client().unstaged_patch(), "");
    scratch.git("-C sub add -A");
    let mut inner = client_in(&scratch, "sub");
    assert_has(&inner.staged_patch(), "+inner");
    inner.commit("inside").ok();
    assert_has(
        &scratch.client().unstaged_patch(),
        &format!("+Subproject commit {}", scratch.git("-C sub rev-parse HEAD")),
    );

    scratch.git("submodule -q deinit -f sub");
    scratch
        .client()
        .call("get_staged_diff", json!({ "repository_path": "sub" }))
        .fails_with("not checked out");
    assert_eq!(scratch.client().unstaged_patch(), "");
}

#[test]
fn shallow_and_sparse_clones_work() {
    let scratch = monorepo().file("pkg/a.txt", "two\n").committed();
    scratch
        .git(&format!("clone -q --depth 1 --sparse file://{} ../clone", scratch.absolute("root")));
    scratch.git("-C ../clone sparse-checkout set --sparse-index pkg");
    let mut client = client_in(&scratch, "../clone");
    assert_has(&client.call("get_commit_diff", json!({ "commit_sha": "HEAD" })).ok(), "+two");
    client.call("get_branch_diff", json!({ "base_ref": "@{u}", "target_ref": "HEAD" })).ok();
    assert_eq!(client.unstaged_patch(), "");
    scratch.write("../clone/pkg/a.txt", "three\n");
    scratch.git("-C ../clone add -A");
    assert_eq!(client.staged_patch().trim_end(), scratch.git("-C ../clone diff --staged"));
    client.commit("sparse").ok();
    assert_eq!(
        scratch.git("-C ../clone ls-tree -r --name-only HEAD"),
        "other/private.txt\npkg/a.txt"
    );
}

#[test]
fn a_branch_diff_starts_at_the_merge_base() {
    let scratch = monorepo();
    scratch.git("checkout -q -b side");
    let scratch = scratch.file("side.txt", "ours\n").committed();
    scratch.git("checkout -q main");
    let scratch = scratch.file("main.txt", "theirs\n").committed();
    let mut client = scratch.client();
    let diff =
        client.call("get_branch_diff", json!({ "base_ref": "main", "target_ref": "side" })).ok();
    let head = "## Branch Diff: main → side\n\n**Files changed:** 1\n\n**Stats:** 1 of 1 files included\n\n**Changed files:**\n- side.txt\n\n```diff\n";
    assert!(diff.starts_with(head), "{diff}");
    scratch.git("merge -q side -m merged");
    assert_has(&client.call("get_commit_diff", json!({ "commit_sha": "HEAD" })).ok(), "+ours");
    for revision in ["nothing", "--output=x", "main..side", "", "HEAD~99"] {
        client
            .call("get_commit_diff", json!({ "commit_sha": revision }))
            .fails_with("names no single commit");
    }
}

#[test]
fn line_ending_conversion_is_no_change() {
    let scratch = Scratch::repository()
        .file("auto", "a\nb\n")
        .file("d/.gitattributes", "*.txt text\n")
        .file("d/x.txt", "a\n")
        .committed();
    let scratch = scratch.file("d/x.txt", "a\r\n");
    assert_eq!(scratch.client().unstaged_patch(), "");
    scratch.git("config core.autocrlf true");
    let scratch = scratch.file("auto", "a\r\nB\r\n");
    assert!(scratch.client().unstaged_patch().ends_with(" a\n-b\n+B\n"));
}

#[test]
fn what_cannot_be_diffed_is_named() {
    let scratch = Scratch::repository()
        .file("kept.lfs", "pointer\n")
        .file("big", "")
        .file(".gitattributes", "*.lfs filter=lfs\n")
        .committed();
    let scratch = scratch
        .file("kept.lfs", "plain secret\n")
        .file("new.lfs", "plain secret\n")
        .file("big", "x".repeat(2 << 20));
    let scratch = scratch
        .file("utf16.ps1", utf16_le("dir\r\n"))
        .file("intended", "soon\n")
        .file("inner/x", "")
        .config("limits.message_mib = 1");
    scratch.git("add -N intended");
    scratch.git("init -q inner");
    let mut client = scratch.client();
    let prompt = client.review_prompt(json!({ "scope": "unstaged" }));
    for part in [
        "(in need of the filter \"lfs\", which toolpen does not run): kept.lfs, new.lfs",
        "limits.message_mib",
        "+dir",
        "+soon",
        "(a repository of its own): inner",
    ] {
        assert_has(&prompt, part);
    }
    assert_lacks(&prompt, "plain secret");
    assert_eq!(client.staged_patch(), "");
}

#[test]
fn a_conflict_is_named_and_a_merge_is_concluded() {
    let scratch = monorepo();
    scratch.git("checkout -q -b side");
    let scratch = scratch.file("pkg/a.txt", "side\n").committed();
    scratch.git("checkout -q main");
    let scratch = scratch.file("pkg/a.txt", "main\n").committed();
    assert!(!scratch.try_git("merge side").status.success());
    let mut client = scratch.client();
    assert_has(
        &client.call("get_staged_diff", json!({})).ok(),
        "Skipped 1 (in an unresolved merge conflict): pkg/a.txt",
    );
    client.commit("too early").fails_with("unresolved merge conflict");
    let message = scratch.text(".git/MERGE_MSG");
    client
        .call("set_commit_message", json!({ "commit_message": "draft" }))
        .fails_with("in progress");
    assert_eq!(scratch.text(".git/MERGE_MSG"), message);

    let parents = scratch.git("rev-parse main side");
    let scratch = scratch.file("pkg/a.txt", "main\n").staged();
    client.commit("merged").ok();
    assert_eq!(scratch.git("rev-parse HEAD^1 HEAD^2"), parents);
    assert!(!scratch.exists(".git/MERGE_HEAD") && !scratch.exists(".git/MERGE_MSG"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_quoted_as_git_does() {
    use std::os::unix::ffi::OsStrExt;
    let scratch = Scratch::repository();
    std::fs::write(scratch.root.join(std::ffi::OsStr::from_bytes(b"caf\xe9")), "x\n").unwrap();
    let scratch = scratch.staged();
    assert_eq!(scratch.client().staged_patch().trim_end(), scratch.git("diff --staged"));
}

#[test]
fn toolpens_own_config_stays_hidden_in_a_repository() {
    let scratch =
        Scratch::repository().file("mine.toml", "model = 'private'").file("a", "x\n").staged();
    let mut client = scratch.serve(&["--root", ".", "--config", "mine.toml"]).connect(Era::Legacy);
    assert_lacks(&client.staged_patch(), "private");
}
