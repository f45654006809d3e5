//! The review tools that run no model.

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, assert_lacks, utf16_le};

#[test]
fn diffs_have_their_established_labels() {
    let scratch = Scratch::repository()
        .file("a.md", "```\n")
        .file("big", "x\n".repeat(501))
        .file("Cargo.LOCK", "x")
        .staged();
    let mut client = scratch.client();
    let stats = "**Stats:** 2 of 3 files included\n**Filtered:** left out: Cargo.LOCK; large, but included: big (501 lines)\n\n````diff\n";
    assert!(
        client
            .call("get_staged_diff", json!({}))
            .ok()
            .starts_with(&format!("## Staged Changes (Filtered)\n\n{stats}"))
    );
    let scratch = scratch.committed();
    let id = scratch.git("rev-parse HEAD");
    let diff = client.call("get_commit_diff", json!({ "commit_sha": "main" })).ok();
    assert!(
        diff.starts_with(&format!("## Commit {}\n\n**Message:** saved\n\n{stats}", &id[..8])),
        "{diff}"
    );

    let bundle = client.call("get_commit_review_bundle", json!({ "commit_sha": id })).json();
    assert_eq!((&bundle["commitSha"], &bundle["commitMessage"]), (&json!(id), &json!("saved")));
    let expected = json!({ "totalFiles": 3, "includedFiles": 2, "filteredFiles": ["Cargo.LOCK"], "largeFiles": ["big (501 lines)"] });
    assert_eq!(bundle["stats"], expected);
    assert_has(bundle["promptText"].as_str().unwrap(), bundle["filteredDiff"].as_str().unwrap());

    let scratch = scratch.committed();
    let empty = client.call("get_commit_review_bundle", json!({ "commit_sha": "HEAD" })).json();
    assert!(
        empty["error"].is_string()
            && empty["stats"].is_null()
            && empty["promptText"] == ""
            && empty["commitMessage"] == ""
    );
    let _staged = scratch.file("dist/x.js", "x").staged();
    client.call("get_review_prompt", json!({})).fails_with("filter");
    client.call("get_staged_review_bundle", json!({})).fails_with("filter");
}

#[test]
fn the_filter_matches_whole_names_and_adds_to_its_defaults() {
    let paths = [
        "unlock",
        "x/unlock.rs",
        "distance/a",
        "x/dist/a.js",
        "A.MIN.JS",
        "pnpm-lock.yaml",
        "gen/a",
        "a.snap",
        "fmt.js",
        "indent.py",
    ];
    let scratch = Scratch::repository()
        .file("fmt.js", "a(b)\n")
        .file("indent.py", "a(b)\n")
        .file(".ollama-review.yaml", "diffFilter: { ignorePaths: [gen/**] }");
    let scratch = paths
        .iter()
        .fold(scratch.committed(), |scratch, path| scratch.file(path, "  a( b )\n"))
        .staged();
    let scratch = scratch.config(
        "[plugins.review.diffFilter]\nignorePatterns = ['*.snap']\nignoreFormattingOnly = true",
    );
    let bundle = scratch.client().call("get_staged_review_bundle", json!({})).json();
    assert_eq!(
        bundle["stats"]["filteredFiles"],
        json!([
            "A.MIN.JS",
            "a.snap",
            "fmt.js (formatting only)",
            "gen/a",
            "pnpm-lock.yaml",
            "x/dist/a.js"
        ])
    );
}

#[test]
fn following_the_pages_gives_the_whole_diff() {
    let scratch = Scratch::repository()
        .file("a", "é語\n".repeat(200))
        .staged()
        .config("limits.page_chars = 150");
    let mut client = scratch.client();
    let (mut whole, mut offset) = (String::new(), Some(0));
    while let Some(next) = offset {
        let page = client.call("get_staged_diff", json!({ "offset": next })).ok();
        whole += page.split("```diff\n").nth(1).unwrap().split("```").next().unwrap();
        offset = page
            .split_once("offset=")
            .map(|(_, number)| number.trim_end_matches('.').parse::<usize>().unwrap());
    }
    assert_eq!(whole.trim_end(), scratch.git("diff --staged"));
    client.call("get_staged_diff", json!({ "offset": 99_999 })).fails_with("offset");
}

#[test]
fn the_prompt_follows_the_files_of_the_repository_under_review_however_they_are_saved() {
    let settings = "Frameworks: [Axum]\ntestFramework: x\nPROMPTS:\n  review: 'Check ${frameworks}${skills} ${other}: ${code}'\n  commitMessage:\n";
    let knowledge = "decisions:\n- {id: 1, title: Pooling, decision: Reuse connections, date: 2024-01-01, tags: [database, 2]}\n\
                     - {id: 2, title: Colours, decision: Prefer green}\npatterns:\nrules: [Log nothing personal]\n";
    let savers: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        utf16_le,
    ];
    for save in savers {
        let scratch = Scratch::repository()
            .file("inner/.ollama-review.yaml", save(settings))
            .file("inner/.ollama-review-knowledge.yaml", save(knowledge))
            .file("inner/.ollama-review/rules/2-b.md", save("Second.\n"))
            .file("inner/.ollama-review/rules/1-a.MD", save("First.\n"))
            .file("inner/.ollama-review/rules/notes.txt", "Not a rule.")
            .config("plugins.review.profile = 'GDPR'");
        let in_inner = |commands: &[&str]| {
            commands.iter().for_each(|command| drop(scratch.git(&format!("-C inner {command}"))))
        };
        in_inner(&["init -q", "add -A", "commit -q -m base"]);
        scratch.write("inner/a.rs", "database(${profile});\n");
        in_inner(&["add -A", "commit -q -m change"]);
        let arguments = json!({ "repository_path": "inner", "base_ref": "HEAD~1", "target_ref": "HEAD", "prompt_mode": "light-check", "light_check_criteria": ["Typos"] });
        let bundle = scratch.client().call("get_branch_review_bundle", arguments).json();
        let mut rest = bundle["promptText"].as_str().unwrap();
        assert_lacks(rest, "green");
        for part in [
            "Check Axum ${other}: ```diff",
            "+database(${profile});",
            "profile: gdpr",
            "- Typos",
            "Log nothing personal",
            "Reuse connections",
        ] {
            rest = rest
                .split_once(part)
                .unwrap_or_else(|| panic!("{part:?} is missing or out of order in {bundle}"))
                .1;
        }
        assert_eq!(rest, "\n\n## Team Rules\n\n### 1-a\n\nFirst.\n\n### 2-b\n\nSecond.");
    }
}

#[test]
fn a_broken_repository_file_is_reported_and_does_not_stop_the_review() {
    let bomb = (0..30).fold("a0: &a0 [x, x]\n".to_owned(), |text, level| {
        text + &format!("a{0}: &a{0} [*a{level}, *a{level}]\n", level + 1)
    });
    for (yaml, cause) in [
        ("prompts: [", "line"),
        ("diffFilter: { maxFileLines: many }", "max_file_lines"),
        (&bomb, "limit"),
        (&"[".repeat(5000), ""),
    ] {
        let scratch = Scratch::repository()
            .file(".ollama-review.yaml", yaml)
            .committed()
            .file("a", "x\n")
            .staged();
        let diff = scratch.client().call("get_staged_diff", json!({})).ok();
        assert_has(
            diff.lines()
                .find(|line| line.starts_with("**Warning:** .ollama-review.yaml was not applied"))
                .unwrap(),
            cause,
        );
        assert_has(&diff, "+x");
    }
}

#[test]
fn there_are_twelve_profiles_and_custom_ones_join_or_replace_them() {
    let profiles = |scratch: Scratch| {
        scratch.client().call("list_profiles", json!({})).json().as_array().unwrap().clone()
    };
    let brief = |profile: &Value| {
        ["name", "severity", "group"].map(|field| profile[field].as_str().unwrap()).join(" ")
    };
    let built_in: Vec<_> = profiles(Scratch::new()).iter().map(brief).collect();
    let general = [
        "general balanced",
        "security strict",
        "performance balanced",
        "accessibility balanced",
        "educational lenient",
        "strict strict",
    ];
    let compliance = ["owasp-top10", "pci-dss", "gdpr", "hipaa", "soc2", "nist-csf"];
    assert_eq!(
        built_in,
        [
            general.map(|text| format!("{text} built-in")),
            compliance.map(|name| format!("{name} strict Compliance"))
        ]
        .concat()
    );

    let config = "[plugins.review]\ncustom_profiles = [{ name = 'strict', severity = 'lenient' }, { name = 'mine', focusAreas = ['x'], group = 'Team' }]";
    let custom = profiles(Scratch::new().config(config));
    assert_eq!(
        (custom.len(), &*brief(&custom[5]), &*brief(&custom[12])),
        (13, "strict lenient built-in", "mine balanced Team")
    );
}

#[test]
fn the_settings_are_shown_and_a_mistake_in_them_is_named() {
    let scratch = Scratch::new()
        .config("model = 'm'\n[plugins.review]\ndefault_base_branch = 'dev'")
        .variable("TOOLPEN_PLUGINS__REVIEW__TEMPERATURE", "0.5");
    let mut client = scratch.client();
    let config = client.call("get_config", json!({})).json();
    assert_eq!(
        (&config["model"], &config["temperature"], &config["frameworks"]),
        (&json!("m"), &json!(0.5), &json!([]))
    );
    assert_eq!(config["endpoint"], "http://localhost:11434/api/generate");
    let resource = client.request("resources/read", json!({ "uri": "review://config" }));
    let resource: Value =
        serde_json::from_str(resource["result"]["contents"][0]["text"].as_str().unwrap()).unwrap();
    assert_eq!(
        resource.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["model", "endpoint", "temperature", "frameworks", "mcp"]
    );
    assert_eq!(
        client.call("get_repo_config", json!({ "repository_path": "." })).json(),
        json!({ "defaultBaseBranch": "dev" })
    );
    Scratch::new()
        .config("plugins.review.profil = 'x'")
        .client()
        .call("get_config", json!({}))
        .fails_with("[plugins.review] in config.toml: profil");
}

#[test]
fn a_score_counts_marked_lines_once() {
    let review = "**Critical** and high\nSeverity: moderate\n🟢 minor thing\n🔴 low with the wrong badge\nhigh but unmarked\n**highlight**\n\
                  **No critical issues found.**\n"
        .to_owned()
        + &"**Note**\n".repeat(30);
    let expected = "## Review Quality Score: 73/100\n\n### Finding Counts\n- Critical: 1\n- High: 0\n- Medium: 1\n- Low: 1\n- Info: 20\n\n\
                    ### Sub-Scores\n- Correctness: 91/100\n- Security: 92/100\n- Maintainability: 95/100\n- Performance: 96/100";
    assert_eq!(
        Scratch::new().client().call("score_review", json!({ "review_text": review })).ok(),
        expected
    );
}

#[test]
fn findings_are_parsed_from_prose() {
    let review = "Intro.\n### 1. SQL injection in `db.rs:12`\nBad:\n```\n1. **not a heading**\n```\nUse this instead:\n```rust\nbind(x)\n```\n\
                  2. **Naming** in **src/b.rs**, line 7\n- **Security**: No security issues found.\n## **Summary**\nNo issues found.\n\
                  - **Bug**: no error handling in `b.rs.bak`\n- **Issue**: No problems in the parser, but the cache is never cleared";
    let diff = "diff --git a/src/db.rs b/src/db.rs\n+++ b/src/db.rs\n+++ b/src/b.rs\n";
    let findings = Scratch::new()
        .client()
        .call("parse_findings", json!({ "review_text": review, "diff": diff }))
        .json();
    let brief = |finding: &Value| {
        json!([finding["severity"], finding["file"], finding["line"], finding["suggestion"]])
    };
    let expected = json!([
        ["critical", "src/db.rs", 12, "bind(x)"],
        ["low", "src/b.rs", 7, null],
        ["high", null, null, null],
        ["info", null, null, null]
    ]);
    assert_eq!(findings.as_array().unwrap().iter().map(brief).collect::<Value>(), expected);
    assert_eq!(findings[1]["message"], "**Naming** in **src/b.rs**, line 7");
}
