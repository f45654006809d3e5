//! A repository that names programs, or points outside the roots, gets nowhere.
//! Each trap has a control: plain git does fall for it.

use serde_json::{Value, json};

use crate::support::{Client, Ollama, Response, Scratch, assert_has, assert_lacks};

const SECRET: &str = "OUTSIDE-CONTENT";

/// Every tool that touches git. Returns all that they said.
fn use_every_tool(client: &mut Client) -> String {
    let branch = json!({ "base_ref": "HEAD~1", "target_ref": "HEAD" });
    let mut calls = vec![
        ("get_commit_diff", json!({ "commit_sha": "HEAD" })),
        ("get_commit_review_bundle", json!({ "commit_sha": "HEAD" })),
        ("get_branch_diff", branch.clone()),
        ("get_branch_review_bundle", branch),
        ("get_repo_config", json!({ "repository_path": "." })),
        ("git_diff", json!({ "scope": "commit" })),
        ("git_log", json!({ "path": "a.txt" })),
        ("git_blame", json!({ "file_path": "a.txt" })),
        ("git_blame", json!({ "file_path": "a.txt", "revision": "HEAD" })),
        ("get_file_content", json!({ "file_path": "a.txt", "revision": "HEAD" })),
        ("git_stage", json!({ "paths": ["."] })),
    ];
    let plain = [
        "get_staged_diff",
        "get_review_prompt",
        "get_staged_review_bundle",
        "get_commit_prompt",
        "get_commit_prompt_bundle",
        "generate_commit_message",
        "list_files",
        "git_status",
        "git_diff",
    ];
    calls.extend(plain.map(|tool| (tool, json!({}))));
    for tool in ["review_changes", "explain_changes", "summarize_changes"] {
        calls.extend(
            ["staged", "unstaged", "commit"].map(|scope| (tool, json!({ "scope": scope }))),
        );
    }
    calls.extend(
        ["set_commit_message", "create_commit"]
            .map(|tool| (tool, json!({ "commit_message": "test: trap" }))),
    );
    calls.push(("git_stage", json!({ "paths": ["a.txt"], "unstage": true })));
    calls
        .into_iter()
        .map(|(tool, arguments): (_, Value)| client.call(tool, arguments).text)
        .collect()
}

/// Two commits, a staged change and an unstaged one.
fn busy(ollama: &Ollama) -> Scratch {
    let scratch = Scratch::repository()
        .variable("OLLAMA_HOST", &ollama.url)
        .variable("TOOLPEN_MODEL", "alpha");
    let scratch = scratch
        .file(".gitattributes", "*.txt filter=trap diff=trap\n")
        .file("a.txt", "1\n")
        .committed();
    scratch.file("a.txt", "2\n").committed().file("a.txt", "3\n").staged().file("a.txt", "44\n")
}

fn quiet_model() -> Ollama {
    Ollama::start(|request| request.is_chat().then(|| Response::reply(r#"{"findings":[]}"#)))
}

#[test]
fn nothing_that_a_repository_names_is_run() {
    let ollama = quiet_model();
    let commit = "commit -q --allow-empty -m control";
    for (config, control) in [
        ("", commit),
        ("[core]\nhooksPath = ../hooks", commit),
        ("[filter \"trap\"]\nclean = TRAP", "diff"),
        ("[filter \"trap\"]\nprocess = TRAP", "diff"),
        ("[diff \"trap\"]\ntextconv = TRAP", "diff --staged"),
        ("[diff \"trap\"]\ncommand = TRAP", "diff --staged"),
        ("[diff]\nexternal = TRAP", "diff --staged"),
        ("[core]\nfsmonitor = TRAP", "status"),
        ("[commit]\ngpgSign = true\n[gpg]\nprogram = TRAP", commit),
        (
            "[commit]\ngpgSign = true\n[gpg]\nformat = ssh\n[gpg \"ssh\"]\ndefaultKeyCommand = TRAP",
            commit,
        ),
        ("[include]\npath = ../../included", "status"),
        ("[include]\npath = ../included", "status"),
        ("[includeIf \"onbranch:main\"]\npath = ../included", "status"),
    ] {
        let scratch = busy(&ollama);
        let body = format!("touch {}; exit 1", scratch.absolute("fired"));
        let trap = scratch.script("../trap", &body);
        scratch.script(
            if config.is_empty() { ".git/hooks/pre-commit" } else { "../hooks/pre-commit" },
            &body,
        );
        for included in ["included", "../included"] {
            scratch.write(included, format!("[core]\nfsmonitor = {trap}\n"));
        }
        scratch.append(".git/config", &config.replace("TRAP", &trap));

        assert_has(&use_every_tool(&mut scratch.client()), "-2\n+3");
        assert!(!scratch.exists("../fired"), "toolpen fired {config:?}");
        scratch.write("a.txt", "555\n");
        scratch.try_git(control.replace("--staged", "HEAD").as_str());
        assert!(scratch.exists("../fired"), "plain git does not fire {config:?}");
    }
}

#[test]
fn a_partial_clone_fetches_nothing() {
    let ollama = quiet_model();
    let scratch = busy(&ollama);
    let blob = scratch.git("rev-parse HEAD:a.txt");
    std::fs::remove_file(scratch.root.join(format!(".git/objects/{}/{}", &blob[..2], &blob[2..])))
        .unwrap();
    let trap = scratch.script("../trap", &format!("touch {}; exit 1", scratch.absolute("fired")));
    scratch.append(
        ".git/config",
        &format!(
            "[remote \"origin\"]\nurl = {}\npromisor = true\nuploadpack = {trap}\n",
            scratch.absolute("root")
        ),
    );

    assert_has(&use_every_tool(&mut scratch.client()), "not in this clone");
    assert!(!scratch.exists("../fired"));
    scratch
        .command("git", &["cat-file", "-p", &blob])
        .env("GIT_NO_LAZY_FETCH", "0")
        .output()
        .unwrap();
    assert!(scratch.exists("../fired"));
}

#[test]
fn pointers_out_of_the_roots_are_refused() {
    let ollama = quiet_model();
    // Each is a shell command, run in the root, that aims it at the repository in ../outside.
    let adopt = "git rev-parse -q --verify HEAD >/dev/null; git -C ../outside rev-parse HEAD > .git/refs/heads/main";
    for (trap, cause) in [
        ("rm -rf .git; echo 'gitdir: ../outside/.git' > .git", "does not point back"),
        ("rm -rf .git; ln -s ../outside/.git .git", "does not point back"),
        (
            "rm -rf .git; echo 'gitdir: ../outside/.git/worktrees/other' > .git",
            "does not point back",
        ),
        ("echo ../../outside/.git > .git/commondir", "commondir"),
        ("echo ../../../outside/.git/objects > .git/objects/info/alternates; ADOPT", "alternates"),
        ("rm -rf .git/objects; ln -s ../../outside/.git/objects .git/objects; ADOPT", "is a link"),
        ("cp -rsn \"$PWD/../outside/.git/objects\" .git/; ADOPT", "is a link"),
        (
            "git -C ../outside gc -q; ln -s \"$PWD\"/../outside/.git/objects/pack/* .git/objects/pack/; ADOPT",
            "is a link",
        ),
        ("git config core.worktree \"$PWD/../outside\"", "core.worktree"),
    ] {
        let scratch = busy(&ollama).file("../outside/a.txt", SECRET);
        let prepare = "cd ../outside; git init -q; git commit -q --allow-empty -m first; git add -A; git commit -qm second; git worktree add -q ../other; cd ../root";
        assert!(
            scratch
                .command("sh", &["-ec", &format!("{prepare}; {}", trap.replace("ADOPT", adopt))])
                .status()
                .unwrap()
                .success()
        );
        let outside_head = scratch.git("-C ../outside rev-parse HEAD");

        let said = use_every_tool(&mut scratch.client());
        assert_has(&said, cause);
        assert_lacks(&said, SECRET);
        assert_eq!(scratch.git("-C ../outside rev-parse HEAD"), outside_head);
        assert!(!scratch.exists("../outside/.git/SQUASH_MSG"));
        let control = ["show HEAD", "diff"].map(|command| scratch.try_git(command).stdout).concat();
        assert_has(&String::from_utf8_lossy(&control), SECRET);
    }
    assert!(ollama.chats().iter().all(|chat| !chat.prompt().contains(SECRET)));
}

#[test]
fn links_in_the_work_tree_are_diffed_as_links() {
    let scratch = Scratch::repository()
        .file("dir/a", "inside\n")
        .file("b", "inside\n")
        .committed()
        .file("../outside/a", SECRET);
    std::fs::remove_dir_all(scratch.root.join("dir")).unwrap();
    std::fs::remove_file(scratch.root.join("b")).unwrap();
    let scratch =
        scratch.link("dir", "../outside").link("b", "../outside/a").link("new", "../outside/a");
    let patch = scratch.client().unstaged_patch();
    assert_has(&patch, "+../outside/a");
    assert_lacks(&patch, SECRET);
}

#[test]
fn a_commit_writes_through_no_link() {
    for link in [".git/SQUASH_MSG", ".git/logs/HEAD", ".git/COMMIT_EDITMSG"] {
        let scratch = Scratch::repository().file("../victim", "kept").file("a", "x").staged();
        let victim = scratch.top.join("victim");
        let scratch = scratch.link(link, victim);
        let mut client = scratch.client();
        client.call("set_commit_message", json!({ "commit_message": "draft" }));
        client.commit("message").fails_with("is a link");
        assert_eq!(scratch.text("../victim"), "kept");
    }
}

#[test]
fn head_cannot_aim_a_commit_out_of_refs() {
    let scratch = Scratch::repository().file("a", "x").staged().file("../outside/kept", "");
    let scratch = scratch
        .link(".git/way", "refs")
        .link(".git/own/out", "../../../outside")
        .file(".git/HEAD", "ref: own/out/planted\n");
    assert!(scratch.client().commit("message").is_error);
    assert!(!scratch.exists("../outside/planted"));
}

#[test]
fn a_chain_of_alternates_is_not_entered() {
    let scratch = Scratch::repository()
        .file("lent/info/x", "")
        .file(".git/objects/info/alternates", "../../lent\n");
    scratch.client().call("get_staged_diff", json!({})).ok();
    assert!(scratch.command("mkfifo", &["lent/info/alternates"]).status().unwrap().success());
    scratch.client().call("get_staged_diff", json!({})).fails_with("alternates");
}

#[test]
fn a_tree_that_names_itself_into_millions_of_paths_is_refused() {
    let scratch = Scratch::repository();
    let script = r#"long=$(printf %02000d 0); tree=$(git mktree </dev/null)
        for level in $(seq 12); do tree=$(seq 10 | sed "s/.*/040000 tree $tree\t$long&/" | git mktree); done
        git commit-tree -m bomb $tree"#;
    let commit =
        String::from_utf8(scratch.command("sh", &["-c", script]).output().unwrap().stdout).unwrap();
    scratch
        .client()
        .call("get_commit_diff", json!({ "commit_sha": commit }))
        .fails_with("smaller range");
}
