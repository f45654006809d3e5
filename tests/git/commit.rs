//! Commit messages, drafts, commits, and trust in hooks.

use serde_json::{Value, json};

use crate::support::{Era, Ollama, Outcome, Response, Scratch, assert_has, assert_lacks};

fn with_staged() -> Scratch {
    Scratch::repository().file("a.txt", "old\n").committed().file("a.txt", "new\n").staged()
}

fn with_model(scratch: Scratch, ollama: &Ollama) -> Scratch {
    scratch.variable("OLLAMA_HOST", &ollama.url).variable("TOOLPEN_MODEL", "alpha")
}

#[test]
fn the_prompt_and_its_bundle_have_their_established_shape() {
    let scratch = Scratch::repository();
    let mut client = scratch.client();
    let empty = client.call("get_commit_prompt_bundle", json!({})).json();
    assert_eq!([&empty["draftMessage"], &empty["diffText"], &empty["promptText"]], [""; 3]);
    assert!(empty["error"].is_string());

    let scratch = scratch.file("Cargo.lock", "${draftMessage}\n").staged();
    let bundle = client.call("get_commit_prompt_bundle", json!({})).json();
    assert_eq!(bundle["draftMessage"], "(none provided)");
    assert_eq!(bundle["diffText"].as_str().unwrap().trim_end(), scratch.git("diff --staged"));
    let prompt = client.call("get_commit_prompt", json!({ "existing_message": " my draft " })).ok();
    assert_has(&prompt, ": my draft\n");
    assert_has(&prompt, "+${draftMessage}");
    assert_has(prompt.lines().last().unwrap(), "set_commit_message");
}

#[test]
fn a_generated_message_is_valid_whatever_the_model_says() {
    let long = "word ".repeat(30);
    for (reply, expected) in [
        (
            json!({ "type": "fix", "scope": "Parser", "subject": "Stop the crash.", "body": "It was\tbad.", "breaking": true }),
            "fix(parser)!: stop the crash\n\nIt was bad.",
        ),
        (
            json!({ "type": "Feature", "scope": "a (b)", "subject": "feat(x): README\u{1b} link\nmore" }),
            "chore: README link",
        ),
        (json!({ "type": "feat", "subject": "feat(api)!:drop v1" }), "feat!: drop v1"),
        (json!({ "type": "fix", "subject": format!("... {}", "a".repeat(80)) }), "fix: aaa"),
        (
            json!({ "type": "fix", "subject": "mend", "body": "BREAKING CHANGE: none\nWhy." }),
            "fix: mend\n\nWhy.",
        ),
        (json!({ "type": "docs", "subject": "語".repeat(80) }), "docs: 語語語"),
        (
            json!({ "type": "docs", "subject": long }),
            "docs: word word word word word word word word word word word word word\n\nword",
        ),
        (json!({ "type": "fix", "subject": " ... " }), "chore: update a.txt"),
        (json!("no object at all"), "chore: update a.txt"),
    ] {
        let ollama = Ollama::start(move |request| {
            request.is_chat().then(|| Response::reply(&format!("Sure! {reply}")))
        });
        let message = with_model(with_staged(), &ollama)
            .client()
            .call("generate_commit_message", json!({}))
            .ok();
        assert!(message.starts_with(expected), "{message:?}");
        assert!(message.lines().all(|line| line.chars().count() <= 72), "{message:?}");
    }
}

#[test]
fn a_change_of_any_size_is_read_whole_before_its_message_is_written() {
    let ollama = Ollama::start(|request| match request.body["format"] {
        _ if !request.is_chat() => None,
        Value::Null => Some(Response::reply(&"a long note ".repeat(500))),
        _ => Some(Response::reply(r#"{"type":"feat","subject":"add many lines"}"#)),
    });
    let text: String = (0..3000).map(|number| format!("line <{number}>\n")).collect();
    let scratch = with_model(with_staged().file("big.txt", text).staged(), &ollama)
        .config("plugins.review.num_ctx = 1024");
    assert_eq!(
        scratch.client().call("generate_commit_message", json!({})).ok(),
        "feat: add many lines"
    );
    let prompts: Vec<_> = ollama.chats().iter().map(|chat| chat.prompt().to_owned()).collect();
    assert!(prompts.iter().all(|prompt| prompt.len() < 2048));
    assert_eq!(prompts.concat().matches("+line <").count(), 3000);
}

#[test]
fn a_draft_is_what_git_commit_starts_from() {
    let scratch = with_staged();
    let mut client = scratch.client();
    for message in ["first draft", "  second draft \n\n\n\nbody\n"] {
        client.call("set_commit_message", json!({ "commit_message": message })).ok();
    }
    assert_has(&client.call("set_commit_message", json!({ "commit_message": " " })).ok(), "empty");
    assert_eq!(scratch.git("rev-list --count HEAD"), "1");
    scratch.git("-c core.editor=true commit -q");
    assert_eq!(scratch.git("log -1 --format=%B"), "second draft\n\nbody");

    let scratch = scratch.file("b", "").staged();
    client.call("set_commit_message", json!({ "commit_message": "draft" })).ok();
    client.commit("final").ok();
    assert!(!scratch.exists(".git/MERGE_MSG"));
}

#[test]
fn the_message_of_a_squash_is_kept() {
    let scratch = with_staged();
    scratch.git("checkout -q -b side");
    let scratch = scratch.committed();
    scratch.git("checkout -q main");
    let mut client = scratch.client();
    let early =
        client.call("set_commit_message", json!({ "commit_message": "earlier draft" })).ok();
    assert_has(&early, "no draft was set");
    scratch.git("merge -q --squash side");
    assert!(!scratch.exists(".git/MERGE_MSG"));
    client
        .call("set_commit_message", json!({ "commit_message": "draft" }))
        .fails_with("squash is in progress");
    assert_has(&scratch.text(".git/SQUASH_MSG"), "Squashed commit");
}

#[test]
fn a_commit_is_the_one_that_git_would_make() {
    let prepared = || {
        let scratch = Scratch::repository()
            .variable("GIT_AUTHOR_DATE", "1700000000 +0200")
            .variable("GIT_COMMITTER_DATE", "1700000001 -0500");
        let scratch = scratch
            .file("a/b/c", "1")
            .file("gone/x", "1")
            .committed()
            .file("a/b/c", "2")
            .file("intended", "");
        scratch.git("config user.email local@example.com");
        scratch.git("rm -rq gone");
        scratch.git("add a");
        scratch.git("add -N intended");
        scratch.file("a/b/c", "not staged").file("untracked", "")
    };
    let message = "\n-subject é  \n\n\n# kept\n";
    let (ours, theirs) = (prepared(), prepared().file("../message", message));
    theirs.git("commit -q -F ../message");
    assert_eq!(
        ours.client().commit(message).json(),
        json!({ "commitSha": theirs.git("rev-parse HEAD"), "branch": "main", "folder": ours.absolute("root") })
    );
    for command in ["status --porcelain", "reflog main", "reflog HEAD"] {
        assert_eq!(ours.git(command), theirs.git(command));
    }
}

#[test]
fn a_cherry_pick_keeps_its_author() {
    let scratch = with_staged();
    scratch.git("checkout -q -b side");
    scratch.write("b", "");
    scratch.git("add b");
    scratch.git("commit -q -m clean b");
    scratch.git("-c user.name=Other commit -q -m picked");
    scratch.git("checkout -q main");
    let scratch = scratch.file("a.txt", "clash\n").committed();
    assert!(!scratch.try_git("cherry-pick side~1 side").status.success());
    let scratch = scratch.file("a.txt", "resolved\n").staged();
    scratch.client().commit("picked").ok();
    assert_eq!(scratch.git("log -1 --format=%an/%cn"), "Other/Tester");
    assert!(!scratch.exists(".git/CHERRY_PICK_HEAD") && !scratch.exists(".git/sequencer"));
}

#[test]
fn what_stops_a_commit_is_named() {
    Scratch::repository().client().commit("x").fails_with("nothing is staged");
    let scratch = with_staged();
    scratch.client().commit(" \n").fails_with("empty");
    let mut read_only = scratch.serve(&["--root", ".", "--read-only"]).connect(Era::Legacy);
    assert!(read_only.tools().iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    read_only.commit("x").fails_with("--read-only");
    read_only
        .call("set_commit_message", json!({ "commit_message": "x" }))
        .fails_with("--read-only");
    scratch.write(".git/index.lock", "");
    scratch.client().commit("x").fails_with("index.lock");
    std::fs::remove_file(scratch.root.join(".git/index.lock")).unwrap();
    scratch.write("../user/.gitconfig", "");
    scratch.client().commit("x").fails_with("user.name");
    assert_eq!(scratch.git("rev-list --count HEAD"), "1");
}

#[cfg(unix)]
#[test]
fn the_users_own_config_signs_or_the_commit_fails() {
    let scratch = with_staged();
    let signer = "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\\n%s\\n-----END PGP SIGNATURE-----\\n' \"$3\"";
    let signer = scratch.script("../user/signer", signer);
    scratch.write(
        "../user/work",
        "[commit]\ngpgSign = true\n[user]\nsigningKey = users-key\n[gpg]\nprogram = false\n",
    );
    scratch.append(
        "../user/.gitconfig",
        &format!("[includeIf \"gitdir:{}/\"]\npath = work\n", scratch.absolute("root")),
    );
    scratch.client().commit("x").fails_with("must be signed");
    scratch.append("../user/work", &format!("program = {signer}\n"));
    scratch.client().commit("x").ok();
    assert_has(
        &scratch.git("cat-file commit HEAD"),
        "gpgsig -----BEGIN PGP SIGNATURE-----\n users-key",
    );
}

#[cfg(unix)]
#[test]
fn hooks_run_only_after_the_user_trusts_the_repository() {
    let scratch = with_staged();
    scratch.script(
        ".git/hooks/commit-msg",
        "grep -q good \"$1\" || { echo not good enough; exit 1; }; echo Checked >> \"$1\"",
    );
    let trust = |answer: &str| {
        scratch.write("../answer", answer);
        let mut command = scratch.toolpen(&["trust"]);
        command.stdin(std::fs::File::open(scratch.top.join("answer")).unwrap());
        Outcome::of_command(command)
    };
    let mut client = scratch
        .serve(&["--root", "."])
        .on_question(|_| panic!("a client is never asked"))
        .connect(Era::Legacy);
    assert_has(&client.commit("good").fails_with("toolpen trust"), "commit-msg");
    let refusal = trust("");
    assert!(refusal.is_error);
    assert_has(&refusal.text, "files that an agent has written");
    client.commit("good").fails_with("toolpen trust");

    trust("y\n").ok();
    client.commit("bad").fails_with("not good enough");
    assert_eq!(client.commit("good").json()["commitSha"], scratch.git("rev-parse HEAD"));
    assert_eq!(scratch.git("log -1 --format=%B"), "good\nChecked");
    scratch.run(&["trust", "--revoke"]).ok();
    scratch.write("b", "");
    scratch.git("add b");
    client.commit("good").fails_with("toolpen trust");
    scratch.set_executable(".git/hooks/commit-msg", false);
    client.commit("an inactive hook is no obstacle").ok();
}

#[test]
fn the_command_commits_only_when_told_to() {
    let ollama = Ollama::start(|request| {
        request.is_chat().then(|| Response::reply(r#"{"type":"fix","subject":"renew a"}"#))
    });
    let scratch = with_model(with_staged(), &ollama);
    assert_has(&scratch.run(&["commit", "--print-prompt"]).ok(), "+new");
    assert!(ollama.requests().is_empty());
    assert_eq!(scratch.run(&["commit"]).ok(), "fix: renew a\n");
    assert_lacks(&scratch.git("log --format=%s"), "renew");
    scratch.run(&["commit", "--yes"]).ok();
    assert_eq!(scratch.git("log -1 --format=%s"), "fix: renew a");
    scratch.run(&["commit", "--yes"]).fails_with("No changes are staged");
}

#[test]
fn includes_apply_as_they_do_for_git() {
    let scratch = with_staged()
        .file("../user/work", "[user]\nname = At Work\n")
        .file(".git/early", "[user]\nemail = early@example.com\n");
    scratch.append(
        "../user/.gitconfig",
        "[includeIf \"hasconfig:remote.*.url:https://work.example/**\"]\npath = work\n",
    );
    scratch.append(".git/config", "[include]\npath = early\n[user]\nemail = late@example.com\n");
    scratch.git("remote add origin https://work.example/a/b");
    scratch.client().commit("x").ok();
    assert_eq!(scratch.git("log -1 --format=%an/%ae"), "At Work/late@example.com");
}

#[test]
fn a_merge_that_stashed_work_is_left_to_git() {
    let scratch = with_staged();
    scratch.write(".git/MERGE_AUTOSTASH", scratch.git("stash create"));
    scratch.client().commit("x").fails_with("git commit");
}

#[cfg(unix)]
#[test]
fn trust_does_not_extend_to_a_signer() {
    let scratch = with_staged().file("../yes", "y\n");
    scratch.script(".git/hooks/pre-commit", "true");
    let signer = scratch.script("signer", "touch fired");
    scratch
        .append(".git/config", &format!("[commit]\ngpgSign = true\n[gpg]\nprogram = {signer}\n"));
    scratch
        .toolpen(&["trust"])
        .stdin(std::fs::File::open(scratch.top.join("yes")).unwrap())
        .output()
        .unwrap();
    scratch.client().commit("x").fails_with("sign");
    assert!(!scratch.exists("fired"));
}
