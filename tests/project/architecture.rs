//! The invariants of docs/architecture.md that can be read from the source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;

/// Each part of the host may use only those before it, so there can be no cycle.
const LAYERS: [&str; 7] = ["base", "capabilities", "config", "runtime", "toolbox", "mcp", "cli"];

/// Each capability, and the others that it may use.
const CAPABILITIES: [(&str, &[&str]); 7] = [
    ("workspace", &[]),
    ("git", &["workspace"]),
    ("code", &["git", "workspace"]),
    ("search", &["git", "workspace"]),
    ("models", &[]),
    ("external", &["models"]),
    ("store", &[]),
];

fn host() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("host")
}

/// The code of each Rust file, without comments and unit tests, by its path below `host/`.
fn sources() -> BTreeMap<String, String> {
    let mut sources = BTreeMap::new();
    let mut folders = vec![host()];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let text = fs::read_to_string(&path).unwrap();
                let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
                let code: Vec<_> = lines.filter(|line| !line.trim().starts_with("//")).collect();
                let name = path.strip_prefix(host()).unwrap().to_str().unwrap().replace('\\', "/");
                sources.insert(name, code.join("\n"));
            }
        }
    }
    sources
}

/// The files in which the pattern occurs. It must occur somewhere, or it would check nothing.
fn files_with(pattern: &str) -> Vec<String> {
    let regex = Regex::new(pattern).unwrap();
    let matching = sources().into_iter().filter(|(_, code)| regex.is_match(code));
    let files: Vec<_> = matching.map(|(path, _)| path).collect();
    assert!(!files.is_empty(), "nothing matches {pattern}");
    files
}

#[track_caller]
fn assert_only_in(pattern: &str, places: &[&str]) {
    for file in files_with(pattern) {
        assert!(places.iter().any(|place| file.starts_with(place)), "{file} has {pattern}");
    }
}

/// The modules that a file names, each as its first two names below `crate`.
fn modules_used(path: &str, code: &str) -> Vec<(String, String)> {
    let mut own_module: Vec<_> = path.trim_end_matches(".rs").split('/').collect();
    own_module.pop_if(|name| *name == "mod");
    let reference =
        Regex::new(r"\b(crate::|(?:super::)+)(\{[^;]*|\w+(?:::\{[^;]*|::\w+)?)").unwrap();
    let word = Regex::new(r"\w+").unwrap();
    let mut used = Vec::new();
    for found in reference.captures_iter(code) {
        let steps_up = found[1].matches("super").count();
        let start = if steps_up == 0 { &[] } else { &own_module[..own_module.len() - steps_up] };
        // Every word of a `{…}` group counts, which errs on the strict side.
        let words: Vec<_> = word.find_iter(&found[2]).map(|word| word.as_str()).collect();
        match start {
            [] if found[2].starts_with('{') => panic!("{path}: import each layer on its own line"),
            [] => {
                let inner = words[1..].iter().chain([&""]);
                used.extend(inner.map(|inner| (words[0].into(), (*inner).into())));
            }
            [layer] => used.extend(words.iter().map(|inner| ((*layer).into(), (*inner).into()))),
            [layer, inner, ..] => used.push(((*layer).into(), (*inner).into())),
        }
    }
    used
}

/// Why a file may not use what it does. Empty if it may.
fn upward_arrows(path: &str, code: &str) -> Vec<String> {
    let rank = |layer: &str| LAYERS.iter().position(|known| *known == layer).expect(layer);
    let mut names = path.split('/');
    let own_layer = names.next().unwrap();
    let own_part = names.next().unwrap();
    let own_capability = CAPABILITIES.iter().find(|(name, _)| *name == own_part);
    let mut arrows = BTreeSet::new();
    for (layer, part) in modules_used(path, code) {
        if rank(&layer) > rank(own_layer) {
            arrows.insert(format!("{path} → {layer}"));
        }
        if (own_layer, &*layer) == ("capabilities", "capabilities")
            && let Some((_, allowed)) = own_capability
            && CAPABILITIES.iter().any(|(name, _)| *name == part)
            && part != own_part
            && !allowed.contains(&&*part)
        {
            arrows.insert(format!("{path} → {part}"));
        }
    }
    arrows.into_iter().collect()
}

#[test]
fn no_arrow_points_up() {
    let in_layers = sources().into_iter().filter(|(path, _)| path != "main.rs");
    let arrows: Vec<_> = in_layers.flat_map(|(path, code)| upward_arrows(&path, &code)).collect();
    assert_eq!(arrows, [""; 0]);
}

#[test]
fn an_arrow_is_seen_however_it_is_spelled() {
    let cases = [
        ("base/a.rs", "use crate::mcp::Server;", true),
        ("base/a.rs", "let x = crate::config::load();", true),
        ("base/a.rs", "use super::super::runtime;", true),
        ("capabilities/git/mod.rs", "use super::search::Hit;", true),
        ("capabilities/git/a.rs", "use crate::capabilities::{workspace, models};", true),
        ("capabilities/git/a.rs", "use crate::capabilities::workspace::Root;", false),
        ("capabilities/git/a.rs", "use super::models;", false),
        ("cli/a.rs", "use crate::base::text;", false),
    ];
    for (path, code, points_up) in cases {
        assert_eq!(!upward_arrows(path, code).is_empty(), points_up, "{path}: {code}");
    }
}

#[test]
fn the_folders_are_the_layers_and_the_capabilities() {
    let names_in = |folder: &str| -> BTreeSet<String> {
        let entries = fs::read_dir(host().join(folder)).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    };
    let layers = LAYERS.into_iter().chain(["builtin", "main.rs"]);
    assert_eq!(names_in(""), layers.map(String::from).collect());
    let capabilities = CAPABILITIES.map(|(name, _)| name).into_iter().chain(["mod.rs"]);
    assert_eq!(names_in("capabilities"), capabilities.map(String::from).collect());
}

#[test]
fn each_library_and_authority_has_one_owner() {
    assert_only_in(r#"[^"\w]rmcp::"#, &["mcp/", "capabilities/external/client.rs"]);
    assert_only_in(r"\bwasmtime\w*::", &["runtime/", "base/wasm/", "capabilities/code/parser/"]);
    assert_only_in(r"\btantivy::", &["capabilities/search/embedded/"]);
    assert_only_in(r"\bglobset::", &["base/glob.rs"]);
    assert_only_in(r"\bCommand::new\(", &["base/program/"]);
}

#[test]
fn no_parser_is_linked_into_the_host() {
    assert!(!include_str!("../../Cargo.lock").contains("tree-sitter"));
}

#[test]
fn the_server_names_no_plugins_tool_or_parameter() {
    let mut names = BTreeSet::new();
    for path in fs::read_dir(host().join("builtin")).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_none_or(|extension| extension != "json") {
            continue;
        }
        let description: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        for tool in description["tools"].as_array().unwrap() {
            let schema: Value =
                serde_json::from_str(tool["input_schema"].as_str().unwrap()).unwrap();
            names.insert(tool["name"].as_str().unwrap().to_owned());
            names.extend(schema["properties"].as_object().unwrap().keys().cloned());
        }
    }
    // A single word, such as `path`, is no plugin's own.
    let names: Vec<_> = names.into_iter().filter(|name| name.contains('_')).collect();
    let name = Regex::new(&format!(r"(?:^|[^{{\w])({})\b", names.join("|"))).unwrap();
    let literal = Regex::new(r#"'\\?"'|"((?s:[^"\\]|\\.)*)""#).unwrap();
    let mut naming = BTreeMap::new();
    for (path, code) in sources() {
        let texts = literal.captures_iter(&code).filter_map(|found| found.get(1));
        if let Some(found) = texts.into_iter().find_map(|text| name.captures(text.as_str())) {
            naming.insert(path, found[1].to_owned());
        }
    }
    // The commands are clients of the built-in tools.
    assert!(naming.contains_key("cli/commit.rs"));
    naming.retain(|path, _| !path.starts_with("cli/"));
    // OpenAI's API has a field of the same name.
    assert_eq!(naming.remove("capabilities/models/openai.rs").unwrap(), "max_tokens");
    assert_eq!(naming, BTreeMap::new());
}
