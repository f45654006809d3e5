//! Git's settings have the effect that they have for git.

use crate::support::{Scratch, assert_has};

fn with_staged() -> Scratch {
    Scratch::repository().file("a", "old\n").committed().file("a", "new\n").staged()
}

#[test]
fn a_conditional_include_chooses_the_author() {
    let cases = [
        ("../user/.gitconfig", "worktree:TOP/root", true),
        ("../user/.gitconfig", "worktree/i:ROOT", true),
        ("../user/.gitconfig", "worktree:TOP/other/", false),
        ("../user/.gitconfig", "gitdir:root/", true),
        ("../user/.gitconfig", "hasconfig:remote.*.url:https://example.com/**", true),
        (".git/config", "onbranch:ma*", true),
        (".git/config", "onbranch:side", false),
    ];
    for (file, condition, is_met) in cases {
        let work = "[user]\nname = At Work\n";
        let scratch = with_staged().file("../user/work", work).file(".git/work", work);
        scratch.git("remote add origin https://example.com/a/b");
        let condition = condition.replace("TOP", &scratch.top.to_string_lossy().replace('\\', "/"));
        scratch.append(file, &format!("[includeIf \"{condition}\"]\npath = work\n"));
        scratch.client().commit("m").ok();
        assert_eq!(scratch.git("log -1 --format=%an") == "At Work", is_met, "{condition}");
    }
}

#[test]
fn the_message_is_cleaned_as_git_cleans_it() {
    let message = "subject  \n\n\n# one\n; two\n\nbody\n\n";
    let settings = [
        "cleanup = strip",
        "cleanup = verbatim",
        "cleanup = scissors",
        "cleanup = strip\n[core]\ncommentChar = \";\"",
        "",
    ];
    for setting in settings {
        let scratch = with_staged();
        scratch.append(".git/config", &format!("[commit]\n{setting}\n"));
        let stored = || scratch.try_git("log -1 --format=%B").stdout;
        scratch.client().commit(message).ok();
        let ours = stored();
        assert!(
            scratch
                .command("git", &["commit", "-q", "--amend", "-m", message])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(String::from_utf8(ours), String::from_utf8(stored()), "{setting}");
    }
}

#[test]
fn a_repository_can_turn_signing_off() {
    let scratch = with_staged();
    scratch.append(
        "../user/.gitconfig",
        "[commit]\ngpgSign = true\n[gpg]\nprogram = no-such-signer\n",
    );
    scratch.client().commit("m").fails_with("must be signed");
    scratch.git("config commit.gpgSign false");
    scratch.client().commit("m").ok();
}

#[cfg(unix)]
#[test]
fn a_repository_chooses_the_format_and_the_key_but_not_the_program() {
    let scratch = with_staged();
    let sign =
        |label: &str| format!(r#"echo {label} "$@" > {}; exit 1"#, scratch.absolute("signed"));
    let users = scratch.script("../user/signer", &sign("user"));
    let repositorys = scratch.script("../other", &sign("repository"));
    scratch.append("../user/.gitconfig", &format!("[gpg \"x509\"]\nprogram = {users}\n"));
    let settings =
        "[commit]\ngpgSign = true\n[user]\nsigningKey = WORK\n[gpg]\nformat = x509\n[gpg \"x509\"]";
    scratch.append(".git/config", &format!("{settings}\nprogram = {repositorys}\n"));
    scratch.client().commit("m").fails_with("must be signed");
    let called = scratch.text("../signed");
    assert!(called.starts_with("user "), "{called}");
    assert_has(&called, "WORK");
}

#[test]
fn attributes_that_are_only_in_the_index_apply() {
    let scratch = Scratch::repository()
        .file(".gitattributes", "*.txt text\n")
        .file("in/a.txt", "1\n")
        .committed();
    scratch.git("sparse-checkout set --no-cone /in/");
    assert!(!scratch.exists(".gitattributes"));
    scratch.write("in/a.txt", "1\r\n2\r\n");
    scratch.client().stage(&["in"]).ok();
    assert_eq!(scratch.try_git("show :in/a.txt").stdout, b"1\n2\n");
    assert_eq!(scratch.git("diff --staged --name-only"), "in/a.txt");
}
