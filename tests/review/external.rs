//! A review that calls other MCP servers: here, other toolpens. tests/real uses a foreign one.

use serde_json::{Value, json};

use crate::support::review::{caller_of, reviewed_by};
use crate::support::{Ollama, Scratch, assert_has, assert_lacks};

fn library(scratch: &Scratch, tools: &str) -> String {
    let (program, root, home) =
        (env!("CARGO_BIN_EXE_toolpen"), scratch.absolute("root"), scratch.absolute("home"));
    format!(
        "[external.library]\ncommand = '{program}'\nargs = ['--root', '{root}']\nenv.TOOLPEN_HOME = '{home}'\ntools = [{tools}]\n"
    )
}

fn review(ollama: &Ollama, config: &str) -> Value {
    let scratch = reviewed_by(ollama)
        .config(config)
        .variable("TOOLPEN_LIMITS__PAGE_CHARS", "5")
        .file("a.rs", "one\n")
        .staged();
    let report = scratch.client().call("review_changes", json!({})).json();
    assert_eq!(report["complete"], true, "{report}");
    report
}

#[test]
fn only_allowed_tools_run_and_their_results_reach_the_review() {
    let other = Scratch::new().file("rule.txt", "never use one");
    let ollama = caller_of(
        json!([["get_file_content", { "file_path": "rule.txt" }], ["delete_file", { "file_path": "rule.txt" }]]),
        false,
    );
    let report = review(&ollama, &library(&other, "'get_file_content'"));
    assert_eq!(
        report["tool_calls"][0],
        json!({ "server": "library", "tool": "get_file_content", "arguments": { "file_path": "rule.txt" }, "error": null })
    );
    assert_has(&report["tool_calls"][1].to_string(), "not allowed");
    assert!(other.exists("rule.txt"));

    let [first, second, last] = &ollama.chats()[..] else { panic!() };
    assert_eq!(first.body["tools"].as_array().unwrap().len(), 1);
    assert_eq!(second.body["messages"][3]["tool_name"], "get_file_content");
    // It would be cut short if the child had inherited our variables.
    assert_has(&last.body["messages"][0].to_string(), "never use one");
}

#[test]
fn a_server_over_http_gets_its_token_and_the_loop_is_bounded() {
    let other = Scratch::new().variable("TOOLPEN_TOKEN", "secret");
    let site = other.site(&[]);
    let ollama = caller_of(json!([["list_profiles", {}]]), true);
    let config = |token| {
        format!(
            "[external.web]\nurl = 'http://127.0.0.1:{}/mcp'\ntoken = '{token}'\ntools = ['list_profiles']",
            site.port
        )
    };
    let report = review(&ollama, &config("secret"));
    assert_eq!(
        report["tool_calls"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|call| call["error"].is_null())
            .count(),
        4
    );
    assert_has(&report["warnings"].to_string(), "stopped after 4");
    let warnings = review(&ollama, &config("wrong-token"))["warnings"].to_string();
    assert_has(&warnings, "web did not start");
    assert_lacks(&warnings, "wrong-token");
}

#[cfg(unix)]
#[test]
fn servers_that_hang_crash_or_are_missing_cost_a_warning_each() {
    let other = Scratch::new().with_probe();
    other.run(&["tools"]).ok();
    let broken = |name, command, arguments| {
        format!(
            "[external.{name}]\ncommand = '{command}'\nargs = [{arguments}]\ntools = ['x']\ntimeout_seconds = 1\n"
        )
    };
    let config = [
        library(&other, "'probe', 'absent'") + "timeout_seconds = 5\n",
        broken("hangs", "sleep", "'600'"),
        broken("crashes", "false", ""),
        broken("missing", "no-such-program", ""),
    ];
    let report = review(
        &caller_of(
            json!([["probe", { "action": "sleep" }], ["probe", { "action": "count" }]]),
            false,
        ),
        &config.concat(),
    );
    for part in [
        "external.hangs.timeout_seconds",
        "crashes did not start",
        "no-such-program was not found",
        "no tool named absent",
    ] {
        assert_has(&report["warnings"].to_string(), part);
    }
    assert_has(&report["tool_calls"][0]["error"].to_string(), "did not answer");
    assert!(report["tool_calls"][1]["error"].is_null());
}

#[cfg(target_os = "linux")]
#[test]
fn what_a_server_has_started_ends_with_it() {
    let other = Scratch::new();
    let record = other.absolute("root/id");
    let script = other.script("server", &format!("sleep 600 & echo $! >{record}; wait"));
    let config = format!("[external.a]\ncommand = '{script}'\ntools = ['x']\ntimeout_seconds = 2");
    review(&caller_of(json!([]), false), &config);
    let status = format!("/proc/{}/status", other.text("id").trim());
    crate::support::eventually("its child ended", || {
        std::fs::read_to_string(&status).map_or(true, |status| status.contains("zombie"))
    });
}

#[test]
fn a_model_without_tools_still_reviews() {
    let other = Scratch::new();
    let report = review(&crate::support::review::bug_finder(), &library(&other, "'list_files'"));
    assert_has(&report["warnings"].to_string(), "cannot call tools");
}

#[test]
fn mistakes_in_a_servers_table_are_named() {
    for (table, problem) in [
        ("command = 'x'", "must list"),
        ("tools = ['x']", "or `url`"),
        ("command = './x'\ntools = ['x']", "absolute path"),
    ] {
        Scratch::new().config(format!("[external.a]\n{table}")).run(&["tools"]).fails_with(problem);
    }
}
