//! "None found", "complete" and exit 0 are claims about all that was asked for.

use serde_json::{Value, json};

use crate::support::exit_code;
use crate::support::review::{bug_finder, findings, review, reviewed_by, rows};
use crate::support::{Ollama, Response, Scratch, assert_has};

fn claiming(claims: Value) -> Ollama {
    Ollama::start(move |request| if request.is_chat() { findings(claims.clone()) } else { None })
}

#[test]
fn a_finding_that_starts_with_no_is_a_finding() {
    let real = [
        "No error handling found for fopen.",
        "No error checking was found.",
        "No handling of errors found.",
        "No protection against SQL injection vulnerabilities found.",
        "No error is detected for a missing file.",
        "No risk assessment found in this handler.",
        "No issues found except the unchecked result.",
    ];
    let idle = [
        "No issues found.",
        "No SQL injection risks were found in this file.",
        "No errors detected.",
    ];
    let claim =
        |message: &&str| json!({ "severity": "low", "message": message, "quote": "fopen(path);" });
    let ollama = claiming(real.iter().chain(&idle).map(claim).collect());
    let scratch = reviewed_by(&ollama).file("a.c", "fopen(path);\n").staged();
    let mut expected = real.to_vec();
    expected.sort();
    assert_eq!(rows(&review(&mut scratch.client())["findings"], &["message"]), expected);
}

#[test]
fn a_review_with_only_unverified_findings_does_not_read_as_clean() {
    for quote in ["", "code that is not there"] {
        let ollama =
            claiming(json!([{ "severity": "high", "message": "A leak.", "quote": quote }]));
        let scratch = reviewed_by(&ollama).file("a.c", "open();\n").staged();
        let report = review(&mut scratch.client());
        assert_eq!(
            (&report["score"], rows(&report["unverified"], &["message"])),
            (&Value::Null, vec!["A leak.".into()])
        );
        let schema = &ollama.chats()[0].body["format"]["properties"]["findings"]["items"];
        assert_eq!(schema["properties"]["quote"]["minLength"], 1);
        assert_has(&scratch.run(&["review"]).ok(), "No score");
        assert_has(&scratch.run(&["review", "--format", "sarif"]).ok(), "unverified: high a.c");
        assert_eq!(exit_code(&scratch, &["review", "--fail-on", "high"]), 2);
        assert_eq!(exit_code(&scratch, &["review", "--fail-on", "critical"]), 0);
    }
}

#[test]
fn source_is_told_from_build_output_by_more_than_its_folder() {
    let sources = [
        "adapter/out/Repo.java",
        "build/webpack.js",
        "coverage/control.py",
        "coverage/report.js",
        "dist/install.sh",
        "pkg/dist/src/index.js",
        "src/build/plan.rs",
        "src/coverage/report.js",
    ];
    let ollama = bug_finder();
    let scratch =
        sources.iter().fold(reviewed_by(&ollama), |scratch, path| scratch.file(path, "BUG\n"));
    let scratch = scratch
        .file("dist/app.js", "BUG\n")
        .file("out/main.js", "BUG\n//# sourceMappingURL=main.js.map\n")
        .file("Cargo.lock", "BUG\n")
        .staged();
    assert_eq!(rows(&review(&mut scratch.client())["findings"], &["file"]), sources);

    let scratch = scratch.config(
        "[plugins.review.diff_filter]\nignore_paths = ['!dist/**']\nignore_patterns = ['!*.lock']",
    );
    let found = rows(&review(&mut scratch.client())["findings"], &["file"]);
    let is_reviewed = |path: &str| found.contains(&path.into());
    assert_eq!(["dist/app.js", "Cargo.lock", "out/main.js"].map(is_reviewed), [true, true, false]);
}

#[test]
fn odd_bytes_do_not_hide_source_code() {
    let token = format!("ghp_{}", "q7Zr2Lm9X".repeat(4));
    let ollama = bug_finder();
    let scratch =
        reviewed_by(&ollama).file("a.js", format!("// \0\nconst token = '{token}';\n")).staged();
    let mut client = scratch.client();
    assert_eq!(rows(&review(&mut client)["findings"], &["severity", "line"]), ["critical 2"]);
    assert_has(&client.grep("const token"), "a.js:2:");

    let page =
        [b"<!-- \0\x01\xe9 -->\n", format!("<script>token = '{token}'</script>\n").as_bytes()]
            .concat();
    let scratch = scratch.committed().file("a.html", page).staged();
    assert_eq!(rows(&review(&mut client)["findings"], &["file"]), ["a.html"]);

    let scratch = scratch.committed().file("b.js", [&[0; 100][..], b"token"].concat()).staged();
    assert_eq!(exit_code(&scratch, &["review"]), 2);
    assert_has(&client.grep("token"), "): b.js");
}

#[test]
fn a_change_that_lies_wholly_outside_the_root_is_an_error() {
    let ollama = bug_finder();
    let scratch =
        reviewed_by(&ollama).file("inner/a", "1").file("b", "1").committed().file("b", "2");
    let scratch = scratch.staged();
    scratch.run(&["review", "--root", "inner"]).fails_with("outside the roots");
    scratch
        .committed()
        .run(&["review", "--root", "inner", "--commit", "HEAD"])
        .fails_with("outside the roots");
}

#[test]
fn a_credential_is_reported_even_if_the_model_is_out_of_reach() {
    let broken = Ollama::start(|_| Some(Response::error(500, "out of memory")));
    for host in ["http://127.0.0.1:9", &broken.url] {
        let scratch = Scratch::repository()
            .variable("OLLAMA_HOST", host)
            .file("app.ini", "password = Tr0ub4dor&3\n")
            .staged();
        let report = review(&mut scratch.client());
        assert_eq!(rows(&report["findings"], &["severity", "file"]), ["critical app.ini"]);
        assert_eq!((&report["complete"], &report["score"]), (&json!(false), &Value::Null));
        assert_has(&report["coverage"].to_string(), "the review failed");
        assert_eq!(exit_code(&scratch, &["review"]), 2);
    }
}

#[test]
fn a_batch_or_an_evaluation_in_which_everything_fails_is_an_error() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama).file("a.txt", "CRASH").file("b.txt", "CRASH");
    let mut client = scratch.client();
    let batch = json!({ "model_name": "alpha", "prompt_template": "Sum up", "file_path": "*.txt" });
    assert_has(
        &client.call("query_ollama_with_files", batch.clone()).fails_with("all 2 files failed"),
        "runner died",
    );
    let evaluation = json!({ "model_names": ["alpha"], "prompt_template": "Sum up", "cases": [{ "data": "CRASH" }] });
    client.call("evaluate_prompt", evaluation).fails_with("runner died");
    scratch.write("c.txt", "fine");
    client.call("query_ollama_with_files", batch).ok();
}

#[test]
fn an_ignored_folder_is_searched_when_it_is_named() {
    let scratch =
        Scratch::repository().file(".gitignore", "logs/\n").file("logs/old/a.log", "needle\n");
    let mut client = scratch.client();
    for path in ["logs", "logs/old", "logs/old/a.log"] {
        assert_eq!(
            client.call("search_text", json!({ "pattern": "needle", "path": path })).ok(),
            "logs/old/a.log:1:needle"
        );
    }
    assert_eq!(client.call("list_files", json!({ "path": "logs" })).ok(), "logs/old/a.log");
    assert_has(&client.grep("needle"), "Skipped 1 (ignored by git): logs");

    let scratch = scratch.file(".gitignore", "logs/*\n!.gitkeep\n").file("logs/.gitkeep", "");
    let answer =
        scratch.client().call("search_text", json!({ "pattern": "needle", "path": "logs" }));
    assert_eq!(answer.ok(), "logs/old/a.log:1:needle");
}

#[test]
fn tracked_files_are_never_ignored() {
    let scratch = Scratch::repository()
        .variable("TOOLPEN_SEARCH__MODEL", "none")
        .file("web/src/lib/api.ts", "export const needle = 1;\n")
        .file("web/src/main.ts", "import './lib/api';\n")
        .committed()
        .file(".gitignore", "lib/\n")
        .file("web/src/lib/untracked.ts", "needle\n");
    let mut client = scratch.client();
    assert_eq!(
        client.call("list_files", json!({ "pattern": "*.ts" })).ok(),
        "web/src/lib/api.ts\nweb/src/main.ts"
    );
    assert_eq!(client.grep("needle"), "web/src/lib/api.ts:1:export const needle = 1;");
    assert_eq!(client.found("needle"), ["web/src/lib/api.ts"]);
    let imports = client.call("resolve_imports", json!({ "file_path": "web/src/main.ts" })).json();
    assert_eq!(imports["imports"][0]["paths"], json!(["web/src/lib/api.ts"]));
}

#[test]
fn a_search_for_importers_says_what_it_could_not_read() {
    let scratch = Scratch::new()
        .file("lib/cart.zig", "")
        .file("store.ts", "export const a = 1;\n")
        .file("App.astro", "---\nimport { a } from './store';\n---\n")
        .file("price.py", "")
        .file("broken.py", "def (((:\n from price imp ort\n");
    let mut client = scratch.client();
    for (path, unread) in
        [("lib/cart.zig", "lib/cart.zig"), ("store.ts", "App.astro"), ("price.py", "broken.py")]
    {
        let impact = client.call("get_impacted_files", json!({ "filePath": path })).ok();
        assert_has(&impact, "It is not known");
        assert_has(&impact, unread);
        let tests = client.call("find_related_tests", json!({ "file_path": path })).json();
        assert_has(tests["note"].as_str().unwrap(), unread);
    }
}

#[test]
fn a_stated_severity_wins_over_the_words_of_a_finding() {
    let mut client = Scratch::new().client();
    for (text, severity) in [
        ("### 1. **Low**: typo in error message", "low"),
        ("### 1. [Minor] the security notice has a typo", "low"),
        ("### 1. Crash in the demo\n**Severity:** medium", "medium"),
        ("- **Low severity** - critical section is misnamed", "low"),
        ("### 1. **Low**: bad default for `severity: high`", "low"),
        ("### 1. `log(info)` leaks tokens **Critical**", "critical"),
        ("### 1. Low severity typo in error message", "low"),
        ("### 1. A bug on low memory", "high"),
    ] {
        let parsed = client.call("parse_findings", json!({ "review_text": text })).json();
        assert_eq!(parsed[0]["severity"], severity, "{text}");
    }
}
