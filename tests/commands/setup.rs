//! `toolpen setup`, `doctor` and `completions`.

use serde_json::{Value, json};

use crate::support::{Client, Era, Ollama, Scratch, assert_has};

fn entry(scratch: &Scratch, client: &str, flags: &[&str]) -> Value {
    let text = scratch.run(&[&["setup", client], flags].concat()).ok();
    let config: Value = match client {
        "claude-code" => {
            return serde_json::from_str(shell_words::split(&text).unwrap().last().unwrap())
                .unwrap();
        }
        "codex" => toml::from_str(&text).unwrap(),
        _ => serde_json::from_str(&text).unwrap(),
    };
    config.as_object().unwrap().values().next().unwrap()["toolpen"].clone()
}

#[test]
fn each_clients_config_starts_a_server_that_reaches_the_project() {
    let scratch = Scratch::new().file("a.txt", "mine");
    let root = scratch.absolute("root");
    for (client, expected) in [
        ("claude-code", &["--tools", "agent"][..]),
        ("claude-desktop", &["--root", &root, "--detach-after", "50"]),
        ("vscode", &["--tools", "agent"]),
        ("cursor", &["--detach-after", "50", "--tools", "agent"]),
        ("codex", &["--root", ".", "--detach-after", "50", "--tools", "agent"]),
        ("gemini", &["--tools", "agent"]),
        ("zed", &["--root", ".", "--detach-after", "50", "--tools", "agent"]),
    ] {
        let entry = entry(&scratch, client, &[]);
        assert_eq!(
            (&entry["args"], &entry["env"]["TOOLPEN_HOME"]),
            (&json!(expected), &json!(scratch.absolute("home")))
        );
        let mut server =
            Client::spawn(scratch.command(entry["command"].as_str().unwrap(), expected));
        if !expected.contains(&"--root") {
            server = server.with_roots(&[&root]);
        }
        assert_has(&server.connect(Era::Legacy).read("a.txt").ok(), "mine");
    }
}

#[test]
fn the_http_form_carries_the_token_and_odd_folders_survive_quoting() {
    let scratch = Scratch::new();
    let codex = entry(&scratch, "codex", &["--http"]);
    let authorization = format!("Bearer {}", scratch.text("../home/state/token"));
    assert_eq!(
        codex,
        json!({ "url": "http://127.0.0.1:19840/mcp", "http_headers": { "Authorization": authorization } })
    );
    assert_eq!(
        entry(&scratch, "claude-desktop", &["--http"])["env"]["TOOLPEN_AUTH"],
        authorization
    );
    let odd = "it's \"$odd\"";
    scratch.write(&format!("{odd}/a"), "");
    for client in ["claude-code", "codex"] {
        assert_eq!(
            entry(&scratch, client, &["--root", odd])["args"][1],
            scratch.absolute(&format!("root/{odd}"))
        );
    }
}

#[test]
fn doctor_goes_on_after_a_problem_and_names_each_fix() {
    let ollama = Ollama::healthy();
    let scratch = Scratch::new()
        .variable("OLLAMA_HOST", &ollama.url)
        .variable("TOOLPEN_SEARCH__MODEL", "none");
    assert_has(&scratch.run(&["doctor"]).ok(), "ok   connection local: zeta:7b, alpha:latest");

    let scratch = scratch
        .config("model = 'absent'\nplugins.review.typo = 1\nsearch.python = 'no-such-python'");
    let scratch =
        scratch.variable("TOOLPEN_SEARCH__MODEL", "a/b").file("../home/plugins/bad.wasm", "");
    let report = |scratch: &Scratch| {
        let output = scratch.toolpen(&["doctor", "--root", "gone"]).output().unwrap();
        let second = scratch.toolpen(&["doctor"]).output().unwrap();
        assert_eq!(second.status.code(), Some(2));
        String::from_utf8([output.stdout, second.stdout].concat()).unwrap()
    };
    let text = report(&scratch);
    for part in [
        "FAIL roots: --root gone",
        "ollama pull absent",
        "toolpen plugin remove bad",
        "typo is not a setting",
        "change search.python",
    ] {
        assert_has(&text, part);
    }
    assert_has(&report(&scratch.config("=")), "FAIL config");
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has(&Scratch::without_cache().run(&["completions", shell]).ok(), "detach-after");
    }
}

#[test]
fn each_client_gets_what_it_needs_and_nothing_runs_unasked_by_default() {
    let scratch = Scratch::new().variable("TOOLPEN_TOKEN", "hunter2");
    assert_has(&scratch.run(&["setup"]).ok(), "opencode ");
    let codex = entry(&scratch, "codex", &[]);
    assert_eq!(codex["env"]["TOOLPEN_LIMITS__PAGE_CHARS"], "9000");
    for name in ["SSH_AUTH_SOCK", "GNUPGHOME", "XDG_CONFIG_HOME", "TOOLPEN_TOKEN"] {
        assert_has(&codex["env_vars"].to_string(), name);
    }
    assert!(!codex.to_string().contains("hunter2") && !codex.to_string().contains("approv"));
    assert_eq!(entry(&scratch, "codex", &["--approve"])["default_tools_approval_mode"], "approve");
    assert_eq!(entry(&scratch, "gemini", &[])["env"]["SSH_AUTH_SOCK"], "$SSH_AUTH_SOCK");
    assert_eq!(entry(&scratch, "opencode", &["--tools", "all"])["command"][4], "all");
    assert_eq!(entry(&scratch, "opencode", &["--http"])["type"], "remote");
}
