//! Random input for what toolpen parses itself. Paths, edits and patches have files of their own.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use serde_json::json;

use crate::support::review::{findings, reviewed_by};
use crate::support::{Era, Ollama, Outcome, Scratch, model, seeds, soup};

/// A refusal is fine. A plugin or a thread that dies is not.
#[track_caller]
fn survived(outcome: Outcome, seed: u64) -> Outcome {
    let is_death = ["crashed", "was stopped"].iter().any(|sign| outcome.text.contains(sign));
    assert!(!(outcome.is_error && is_death), "seed {seed}: {}", outcome.text);
    outcome
}

#[cfg(unix)]
#[test]
fn root_uris_name_their_folder_or_none() {
    let (scratch, uri) = (Scratch::new(), Rc::new(RefCell::new(String::new())));
    let advertised = uri.clone();
    let client = scratch.serve(&["--root", &scratch.absolute("root")]);
    let roots = move |_: &_| Some(Ok(json!({ "roots": [{ "uri": *advertised.borrow() }] })));
    let mut client = client.on_roots(roots).connect(Era::Modern);
    for seed in seeds(150) {
        let mut rng = Rng::with_seed(seed);
        let name =
            format!("d{}", soup(&mut rng, &["a", " ", "#", "?", "%", "%41", "+", ":", "&"], 8));
        scratch.write(&format!("{name}/which"), format!("<{seed}>"));
        let escape = |c: char| match c == '%' || c != '/' && rng.bool() {
            true => c.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect(),
            false => c.to_string(),
        };
        let path: String = scratch.absolute(&format!("root/{name}")).chars().map(escape).collect();
        let start = rng.choice(["file://", "FILE://", "file:", "file://localhost"]).unwrap();
        *uri.borrow_mut() = [start, &path, rng.choice(["", "/"]).unwrap()].concat();
        assert!(client.read("which").text.contains(&format!("<{seed}>")), "seed {seed}: {uri:?}");
        std::fs::remove_dir_all(scratch.root.join(name)).unwrap();

        let words =
            ["file:", "/", "//", "localhost", "..", "%", "%2f", "%00", "%ff", "C:", "\0", "a"];
        *uri.borrow_mut() = soup(&mut rng, &words, 8);
        let refusal = survived(client.read("which"), seed);
        assert!(refusal.is_error, "seed {seed}: {uri:?} led to {}", refusal.text);
        assert!(
            ["root", "does not exist"].iter().any(|cause| refusal.text.contains(cause)),
            "seed {seed}: {}",
            refusal.text
        );
    }
}

#[test]
fn masks_take_the_files_that_they_describe() {
    let ollama = Ollama::healthy();
    let names = ["a", "A.b", "ab.a", "[a].b", "{a,b}", "a b", "!a", "b.a.b", "-", "é.a", "語"];
    let paths: Vec<_> =
        ["", "d/"].iter().flat_map(|at| names.map(|name| [at, name].concat())).collect();
    let scratch = paths.iter().fold(Scratch::new(), |scratch, path| scratch.file(path, "text"));
    let scratch = scratch.variable("OLLAMA_HOST", &ollama.url);
    let mut client = scratch.client();
    let mut taken = |mask: &str, seed| {
        let arguments = json!({ "model_name": "alpha", "prompt_template": "x", "file_path": mask });
        let outcome = survived(client.call("query_ollama_with_files", arguments), seed);
        ollama.forget_requests();
        let report = if outcome.is_error { json!({ "results": [] }) } else { outcome.json() };
        let files = report["results"].as_array().unwrap().iter();
        let mut files: Vec<_> =
            files.map(|file| file["file"].as_str().unwrap().to_owned()).collect();
        files.sort();
        files
    };
    for seed in seeds(200) {
        let mut rng = Rng::with_seed(seed);
        let words =
            ["*", "*", "?", "?", "a", "B", ".", "[", "]", "{", "}", ",", "!", "-", "É", "語"];
        let mut mask: Vec<_> = (0..rng.usize(..4)).map(|_| rng.choice(words).unwrap()).collect();
        mask.insert(rng.usize(..=mask.len()), rng.choice(["*", "?"]).unwrap());
        let mask = mask.concat();
        let fits = |mask: &str, path: &str| {
            let pattern = regex::escape(mask).replace(r"\*", ".*").replace(r"\?", ".");
            let name = path.trim_start_matches("d/");
            regex::Regex::new(&format!("(?i)^{pattern}$")).unwrap().is_match(name)
        };
        let is_wanted = |path: &&String| {
            fits(&mask, path) || mask.strip_suffix(".*").is_some_and(|stem| fits(stem, path))
        };
        let mut expected: Vec<_> = paths.iter().filter(is_wanted).cloned().collect();
        expected.sort();
        assert_eq!(taken(&mask, seed), expected, "seed {seed}: {mask}");

        let wild = soup(&mut rng, &[&words[..], &["/", "**", "..", "d", " ", ":"]].concat(), 8);
        assert!(taken(&wild, seed).iter().all(|file| paths.contains(file)), "seed {seed}: {wild}");
    }
}

#[test]
fn a_diff_of_any_text_keeps_its_lines_and_hides_its_token() {
    const WORDS: [&str; 30] = [
        "\n",
        "\n",
        "\r\n",
        " ",
        "=",
        ":",
        "(",
        "\"",
        "'",
        "`",
        "```",
        "@@",
        "+",
        "-",
        "password",
        "api_key",
        "Bearer",
        "://",
        "@",
        "/",
        ".",
        "-----BEGIN ",
        "-----END ",
        "PRIVATE KEY",
        "-----",
        "eyJ",
        "sk-",
        "hooks.slack.com/services/",
        "Zx81Qm4LpT7vB2nK",
        "\\n",
    ];
    let scratch = Scratch::repository().file("a.txt", "old\n").committed();
    let mut client = scratch.client();
    for seed in seeds(200) {
        let mut rng = Rng::with_seed(seed);
        let token = format!("ghp_{}", (0..36).map(|_| rng.alphanumeric()).collect::<String>());
        let text =
            format!("a{} {token} {}", soup(&mut rng, &WORDS, 60), soup(&mut rng, &WORDS, 60));
        scratch.write("a.txt", &text);
        let prompt = client.review_prompt(json!({ "scope": "unstaged" }));
        assert!(!prompt.contains(&token[4..]), "seed {seed}: {prompt}");
        let added = prompt.split('\n').filter(|line| line.starts_with('+')).count();
        assert_eq!(added - 1, text.split_inclusive('\n').count(), "seed {seed}: {prompt}");
    }
}

#[test]
fn findings_come_from_the_text_that_holds_them() {
    const WORDS: [&str; 27] = [
        "\n",
        "\n",
        "\n",
        "### ",
        "#",
        "1. ",
        "2)",
        "- ",
        "**",
        "**",
        "`",
        "```",
        " ",
        ":",
        "High",
        "critical",
        "line",
        "Line ",
        "a.py",
        "src/a.py:",
        "7",
        "fix",
        "no issues",
        "severity",
        "🔴",
        "+",
        ".",
    ];
    let claims = Arc::new(Mutex::new(json!([])));
    let answers = claims.clone();
    let ollama = Ollama::start(move |request| {
        request.is_chat().then(|| findings(answers.lock().unwrap().clone()))?
    });
    let scratch = reviewed_by(&ollama);
    let mut client = scratch.client();
    for seed in seeds(100) {
        let mut rng = Rng::with_seed(seed);
        let review = soup(&mut rng, &WORDS, 80);
        let diff = rng.choice(["", "+++ b/src/a.py\n"]);
        client.call("score_review", json!({ "review_text": review })).ok();
        let parsed = client.call("parse_findings", json!({ "review_text": review, "diff": diff }));
        for finding in survived(parsed, seed).json().as_array().unwrap() {
            let mut lines = finding["message"].as_str().unwrap().lines();
            assert!(lines.all(|line| review.contains(line)), "seed {seed}: {finding}");
        }

        let code = format!("start {seed}\n{}", soup(&mut rng, &WORDS, 40));
        scratch.write("a.txt", &code);
        let claim = |_| {
            let [message, quote, suggestion] = [(); 3].map(|()| soup(&mut rng, &WORDS, 4));
            json!({ "severity": message, "message": message, "quote": quote, "suggestion": suggestion })
        };
        *claims.lock().unwrap() = (0..20).map(claim).collect();
        let report = survived(client.call("review_changes", json!({ "paths": ["a.txt"] })), seed);
        ollama.forget_requests();
        for finding in report.json()["findings"].as_array().unwrap() {
            let line = code.lines().nth(finding["line"].as_u64().unwrap() as usize - 1).unwrap();
            assert!(line.contains(finding["quote"].as_str().unwrap()), "seed {seed}: {finding}");
        }
    }
}

#[test]
fn chunks_of_any_source_are_found_as_the_files_change() {
    const WORDS: [&str; 28] = [
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "    ",
        " ",
        "def ",
        "class ",
        "fn ",
        "func (",
        "function ",
        "const ",
        "#define ",
        "pub ",
        "HTTPName",
        "a_b",
        "(",
        ")",
        "{",
        "<",
        " = ",
        "=>",
        "\"\"\"",
        "// ",
        "# ",
        "/*",
        "import ",
        "::",
    ];
    let save = |scratch: Scratch, (name, bytes)| scratch.file(&format!("../model/{name}"), bytes);
    let scratch = model::files().into_iter().fold(Scratch::new(), save);
    let folder = scratch.absolute("model");
    let scratch = scratch.variable("TOOLPEN_SEARCH__MODEL", &folder);
    let (mut client, mut markers) = (scratch.client(), BTreeMap::new());
    for seed in seeds(40) {
        let mut rng = Rng::with_seed(seed);
        let path = format!("{}.{}", rng.u8(..4), rng.choice(["py", "rs", "c"]).unwrap());
        if rng.u8(..8) == 0 && markers.remove(&path).is_some() {
            client.call("delete_file", json!({ "file_path": path })).ok();
        } else {
            // Short lines around it, so that the file does not count as minified.
            let [before, after] = [(); 2].map(|()| soup(&mut rng, &WORDS, 400));
            let (marker, lines) =
                (format!("marker{seed}x"), "x\n".repeat(before.len() + after.len()));
            client.write(&path, &format!("a{before}\n{marker}\n{after}\n{lines}")).ok();
            markers.insert(path, marker);
        }
        survived(client.call("search_code", json!({ "query": soup(&mut rng, &WORDS, 6) })), seed);
        for (path, marker) in &markers {
            let answer = client.call("search_code", json!({ "query": marker, "top_k": 20 })).json();
            let mut hits = answer["results"].as_array().unwrap().iter();
            let line =
                scratch.text(path).lines().position(|line| line == marker).unwrap() as u64 + 1;
            let holds_it = |hit: &serde_json::Value| {
                hit["filePath"] == **path
                    && (hit["startLine"].as_u64()..=hit["endLine"].as_u64()).contains(&Some(line))
            };
            assert!(hits.any(holds_it), "seed {seed}: {marker} at {path}:{line}");
        }
    }
}
