//! No source file ends the server, or takes its memory. The parser's unit tests cover grammars that crash.

use fastrand::Rng;
use serde_json::json;

use super::languages::{LANGUAGES, markers_in};
use super::{files_of, workspace_with};
use crate::support::{Client, Scratch, assert_has, seeds, soup};

/// The server itself, and its parsers at their caps.
#[cfg(target_os = "linux")]
const MAX_MIB: u64 = 1024;

const SIGNS: [&str; 30] = [
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<",
    ">",
    ".",
    "::",
    "->",
    "=>",
    ",",
    ";",
    ":",
    "=",
    "\"",
    "'",
    "`",
    "${",
    "#",
    "@",
    "/*",
    "<<A\n",
    "\n",
    "    ",
    " end ",
    " do ",
    " class A ",
    "\n#if A\n",
];

#[test]
fn mutated_source_in_any_language_gets_an_answer() {
    let scratch = Scratch::new();
    let mut client = scratch.client();
    for seed in seeds(2 * LANGUAGES.len() as u64) {
        let mut rng = Rng::with_seed(seed);
        let files = files_of(LANGUAGES[seed as usize % LANGUAGES.len()]);
        let mut questions = vec![("get_repo_map", json!({}))];
        for (path, text) in &files {
            scratch.write(path, mutated(&mut rng, text));
            for tool in ["get_file_outline", "resolve_imports", "get_impacted_files"] {
                questions.push((tool, json!({ "file_path": path })));
            }
        }
        for marker in markers_in(&files).iter().filter(|it| it.kind == "def") {
            let (name, path) = (marker.name(), &marker.path);
            questions.push(("find_symbol", json!({ "name": name, "source": true })));
            questions.push(("find_references", json!({ "name": name, "file_path": path })));
            questions.push((
                "rename_symbol",
                json!({ "name": name, "file_path": path, "new_name": "Other" }),
            ));
        }
        for (tool, arguments) in questions {
            let answer = client.call(tool, arguments.clone()).text;
            let has_failed = ["plugin crashed", "was stopped", "internal error", "panicked"]
                .iter()
                .any(|it| answer.contains(it));
            assert!(!has_failed, "seed {seed}: {tool} {arguments}: {answer}");
        }
        for (path, _) in &files {
            std::fs::remove_file(scratch.root.join(path)).unwrap();
        }
    }
    finish(client);
}

fn mutated(rng: &mut Rng, text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(..6) {
        let mut place = || text.floor_char_boundary(rng.usize(..=text.len()));
        let (start, elsewhere) = (place(), place());
        let part = start..text.floor_char_boundary(start + rng.usize(..60));
        let copy = text[part.clone()].to_owned();
        match rng.u8(..5) {
            0 => text.replace_range(part, ""),
            1 => text.insert_str(elsewhere, &copy),
            2 => text.insert_str(start, &copy.repeat(rng.usize(..400))),
            3 => text.insert_str(start, &soup(rng, &SIGNS, 4)),
            _ => text.insert_str(start, &soup(rng, &SIGNS, 30)),
        }
    }
    text
}

#[test]
fn huge_and_circular_source_is_capped_and_named() {
    let calls = "import { wanted } from './a';".to_owned() + &"a(b,c);".repeat(290_000);
    let doubling: String =
        (0..60).map(|n| format!("type T{} = [T{n}, T{n}] | T{n}[]\n", n + 1)).collect();
    let chain: String = (0..3000).map(|n| format!("const v{} = v{n}\n", n + 1)).collect();
    let mut files = vec![
        ("a.ts".to_owned(), "export function wanted() {}\nwanted()".to_owned()),
        ("circle.ts".into(), "class A extends B {}\nclass B extends A {}\nexport * from './circle'\nnew A().wanted()".into()),
        ("doubling.ts".into(), format!("{doubling}function f<T0>(a: T60) {{ f(a)[0].wanted() }}")),
        ("chain.ts".into(), format!("{chain}v3000.wanted()")),
    ];
    files
        .extend((0..4).map(|number| (format!("bundle{number}.js"), format!("{calls}// {number}"))));
    let scratch = workspace_with(&files);
    let mut client = scratch.client();
    let answer = client.call("find_references", json!({ "name": "wanted" })).ok();
    assert_has(&answer, "a.ts:2:wanted()");
    assert_has(&answer, "chain.ts:3001:");
    for number in 0..4 {
        assert_has(&answer, &format!("bundle{number}.js"));
    }
    finish(client);
}

fn finish(client: Client) {
    #[cfg(target_os = "linux")]
    {
        println!("peak memory: {} MiB", client.peak_mib());
        assert!(client.peak_mib() < MAX_MIB, "{} MiB", client.peak_mib());
    }
    let log = client.close();
    assert!(!log.contains("panicked"), "{log}");
}
