//! What stays out of reach even inside a root.

use serde_json::json;

use crate::support::{Client, Era, Scratch, assert_has, assert_lacks};

fn assert_unchangeable(client: &mut Client, path: &str, reason: &str) {
    client.write(path, "changed").fails_with(reason);
    client.call("delete_file", json!({ "file_path": path })).fails_with(reason);
    client
        .call("move_file", json!({ "file_path": path, "destination": "moved" }))
        .fails_with(reason);
    client
        .call("move_file", json!({ "file_path": "a.txt", "destination": path, "overwrite": true }))
        .fails_with(reason);
}

#[test]
fn git_directories_are_out_of_reach_in_any_spelling() {
    let scratch = Scratch::new()
        .file("a.txt", "x")
        .file(".git/config", "secret")
        .file("sub/.git", "gitdir: ../bare")
        .file("bare/HEAD", "ref: refs/heads/main")
        .file("bare/objects/x", "")
        .file("bare/refs/x", "")
        .file("bare/config", "secret");
    let mut client = scratch.client();
    for path in [
        ".git/config",
        ".GIT/config",
        ".git./config",
        ".g\u{200c}it/x",
        "sub/..//.git/config",
        "sub/.git",
        "new/.git/hooks/x",
        "bare/config",
    ] {
        client.read(path).fails_with("git directory");
        assert_unchangeable(&mut client, path, "git directory");
    }
    assert_eq!(
        client.call("list_files", json!({ "include_ignored": true })).ok(),
        "a.txt\n\nSkipped 1 (a folder laid out like git's own directory): bare"
    );
    client.call("list_files", json!({ "path": ".git" })).fails_with("git directory");
    client.write(".gitignore", "").ok();
    client.write(".github/x.yml", "").ok();
    scratch
        .serve(&["--root", ".git"])
        .connect(Era::Legacy)
        .read("config")
        .fails_with("git directory");
}

#[test]
fn what_editors_and_agents_run_is_read_only() {
    let scratch = Scratch::new().file("a.txt", "x").file(".vscode/tasks.json", "{}");
    let mut client = scratch.client();
    client.read(".vscode/tasks.json").ok();
    for path in [
        ".vscode/tasks.json",
        ".VSCode/new.json",
        ".v\u{17f}code/x",
        "pkg/.idea/x",
        ".cursor/mcp.json",
        ".claude/settings.json",
        ".codex/x",
        ".gemini/x",
        ".zed/x",
        ".devcontainer/x",
        "My.Code-Workspace",
        ".mcp.json",
        "pkg/.envrc",
        ".husky/pre-commit",
        ".githooks/pre-push",
    ] {
        assert_unchangeable(&mut client, path, "workspace.writable");
    }
    assert!(!scratch.exists("pkg"));

    let scratch = scratch.config("workspace.writable = ['.vscode/']");
    let mut client = scratch.client();
    client.write(".vscode/tasks.json", "[]").ok();
    client.write(".envrc", "").fails_with("read-only");
    client.write(".git/config", "").fails_with("git directory");
}

#[test]
fn toolpens_own_files_are_out_of_reach_inside_a_root() {
    let scratch = Scratch::new().file("../a.txt", "x").file("chosen.toml", "").config("");
    let mut client = scratch
        .serve(&["--root", &scratch.absolute(""), "--config", "chosen.toml"])
        .connect(Era::Legacy);
    for path in [
        "home/config.toml",
        "HOME/plugins/new.wasm",
        "home/cache/code/x",
        "home/state/x",
        "root/chosen.toml",
    ] {
        client.read(path).fails_with("belongs to toolpen");
        assert_unchangeable(&mut client, path, "belongs to toolpen");
    }
    assert_eq!(client.call("list_files", json!({})).ok(), "a.txt");
}

#[cfg(unix)]
#[test]
fn links_are_judged_by_their_name_and_by_their_target() {
    let scratch = Scratch::new()
        .file("a.txt", "x")
        .file(".git/config", "")
        .file(".vscode/tasks.json", "{}")
        .file("dotfiles/toolpen.toml", "")
        .link("../home/config.toml", "../root/dotfiles/toolpen.toml")
        .link("innocent", ".git")
        .link("config", ".git/config")
        .link("editor", ".vscode")
        .link(".zed", "dotfiles")
        .link(".git/hooks/pre-commit", "../../check.sh")
        .file("check.sh", "");
    let mut client = scratch.client();
    client.read("config").fails_with("git directory");
    client.write("config", "").fails_with("git directory");
    assert_unchangeable(&mut client, "innocent/config", "git directory");
    assert_unchangeable(&mut client, "editor/tasks.json", "read-only");
    assert_unchangeable(&mut client, ".zed/tasks.json", "read-only");
    assert_unchangeable(&mut client, "dotfiles/tasks.json", "read-only");
    assert_unchangeable(&mut client, "check.sh", "git hooks");
    assert_unchangeable(&mut client, "dotfiles/toolpen.toml", "belongs to toolpen");
}

#[cfg(unix)]
#[test]
fn links_inside_the_root_work_and_stay_links() {
    let scratch = Scratch::new().file("real/a.txt", "old").file("../outside", "kept");
    let absolute = scratch.root.join("real");
    let scratch = scratch
        .link("docs/relative", "../real/a.txt")
        .link("absolute", absolute)
        .link("out", "../outside")
        .link("loop", "loop");
    let mut client = scratch.client();
    assert_has(&client.read("absolute/a.txt").ok(), "old");
    assert_has(&client.write("docs/relative", "new").ok(), "Updated real/a.txt");
    assert!(scratch.root.join("docs/relative").is_symlink());
    assert_eq!(scratch.text("real/a.txt"), "new");
    client.read("loop").fails_with("loop of links");
    client
        .call("move_file", json!({ "file_path": "docs/relative", "destination": "x" }))
        .fails_with("link");
    client.call("delete_file", json!({ "file_path": "out" })).ok();
    assert!(!scratch.exists("out"));
    assert_eq!(scratch.text("../outside"), "kept");
}

#[cfg(unix)]
#[test]
fn a_write_does_not_reach_through_a_hard_link() {
    let scratch = Scratch::new().file("../outside", "kept");
    std::fs::hard_link(scratch.top.join("outside"), scratch.root.join("inside")).unwrap();
    scratch.client().write("inside", "changed").ok();
    assert_eq!(scratch.text("../outside"), "kept");
}

#[cfg(unix)]
#[test]
fn a_pipe_is_refused_without_waiting_on_it() {
    let scratch = Scratch::new().file("a.txt", "");
    assert!(scratch.command("mkfifo", &["pipe", ".gitignore"]).status().unwrap().success());
    let mut client = scratch.client();
    client.read("pipe").fails_with("not a regular file");
    client.write("pipe", "x").fails_with("not a regular file");
    let listing = client.call("list_files", json!({})).ok();
    assert_has(&listing, "(not a regular file): .gitignore, pipe");
    assert_lacks(&listing, "\npipe\n");
}

#[test]
fn the_hook_folder_that_a_repository_names_is_read_only() {
    let scratch =
        Scratch::new().file("a.txt", "x").file(".git/config", "[core]\nhooksPath = tools/checks");
    assert_unchangeable(&mut scratch.client(), "Tools/checks/anything", "git hooks");
    scratch.client().write("tools/other", "").ok();
    scratch
        .config("workspace.writable = ['git hooks']")
        .client()
        .write("tools/checks/pre-push", "")
        .ok();
}

#[test]
fn a_client_root_inside_a_read_only_folder_does_not_lift_it() {
    let scratch = Scratch::new().file(".vscode/tasks.json", "{}");
    let client = scratch.serve(&["--root", "."]).with_roots(&[&scratch.absolute("root/.vscode")]);
    client.connect(Era::Legacy).write("tasks.json", "").fails_with("read-only");
}

#[test]
fn a_git_directory_cannot_be_forged() {
    let scratch = Scratch::new().file("d/objects/x", "").file("d/HEAD", "");
    let mut client = scratch.client();
    client.write("d/refs/heads/x", "").fails_with("git directory");
    client.write("d/commondir", "").fails_with("git directory");
    client.read("d/HEAD").ok();
}
