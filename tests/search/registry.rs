//! The list of indexed repositories, and who may see which.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Client, Era, Scratch, assert_has, assert_lacks, utf16_le};

const FOLDER: &str = "../home/state/store/code-search";
const REGISTRY: &str = "../home/state/store/code-search/code-search-indexes.json";

fn scratch() -> Scratch {
    Scratch::new().variable("TOOLPEN_SEARCH__MODEL", "none")
}

fn paths(entries: &Value) -> Vec<&str> {
    let path = |entry| Value::as_str(entry).unwrap().rsplit_once("root/").unwrap_or_default().1;
    entries.as_array().unwrap().iter().map(|entry| path(&entry["repositoryPath"])).collect()
}

fn listed(client: &mut Client) -> Value {
    client.call("list_indexed_codebases", json!({})).json()["codebases"].take()
}

#[test]
fn the_resolver_gives_the_first_reason_that_applies() {
    let scratch = ["a/x.py", "a/in/x.py", "a/in/deep/x.py", "ab/x.py", "p/q/x.py"]
        .iter()
        .fold(scratch(), |it, path| it.file(path, "x = 1"));
    let mut client = scratch.client();
    let resolve = |client: &mut Client, folder: &str| {
        client.call("resolve_codebase_repository", json!({ "working_directory": folder })).json()
    };
    assert_eq!(
        resolve(&mut client, "a"),
        json!({ "reason": "no-indexed-codebases", "needsUserSelection": true, "candidates": [] })
    );
    for folder in ["p/q", "a/in", "a"] {
        client.call("index_codebase", json!({ "repository_path": folder })).ok();
    }
    for (folder, reason, candidates, is_selected) in [
        ("root/a/", "exact-match", &["a"][..], true),
        ("root/a/in/deep", "cwd-inside-indexed-repo", &["a/in", "a"], true),
        ("root/a/gone/../missing", "cwd-inside-indexed-repo", &["a"], true),
        ("root/p", "unique-child-match", &["p/q"], true),
        ("", "ambiguous", &["a", "a/in", "p/q"], false),
        ("root/ab", "no-match", &["a", "a/in", "p/q"], false),
    ] {
        let answer = resolve(&mut client, &scratch.absolute(folder));
        assert_eq!(
            (&answer["reason"], &paths(&answer["candidates"])[..]),
            (&json!(reason), candidates)
        );
        assert_eq!(answer["needsUserSelection"], !is_selected);
        assert_eq!(
            answer.get("selectedRepositoryPath"),
            is_selected.then(|| &answer["candidates"][0]["repositoryPath"])
        );
    }
}

#[test]
fn a_copied_registry_opens_and_keeps_what_it_holds() {
    let scratch = scratch().file("a/x.py", "x = 1").file("b/x.py", "x = 1");
    let entry = json!({ "repositoryPath": scratch.absolute("root/a"), "name": "a", "chunkCount": 7, "indexedAt": "2025-01-01T00:00:00.000Z" });
    let items = json!([entry, { "repositoryPath": scratch.absolute("root/b") }, 5, { "repositoryPath": "/elsewhere", "indexedAt": "", "x": 1 }]);
    let text = format!("{items:#}").replace('\n', "\r\n");
    for saved in
        [text.clone().into_bytes(), format!("\u{feff}{text}").into_bytes(), utf16_le(&text)]
    {
        scratch.write(REGISTRY, saved);
        let mut client = scratch.client();
        assert_eq!(listed(&mut client), json!([entry]));
        client.found("x");
        let stored: Vec<Value> = serde_json::from_str(&scratch.text(REGISTRY)).unwrap();
        assert_eq!(stored[..4], items.as_array().unwrap()[..]);
        assert!(stored[4]["lastUsedAt"].as_str().unwrap().ends_with('Z'));
    }
}

#[test]
fn each_damaged_registry_is_set_aside() {
    let scratch = scratch().file("x.py", "x = 1");
    for damaged in ["[{\"repos", "{}"] {
        scratch.write(REGISTRY, damaged);
        let mut client = scratch.client();
        assert_eq!(listed(&mut client), json!([]));
        assert_has(&client.call("list_indexed_codebases", json!({})).ok(), "is damaged");
        client.found("x");
        assert_eq!(listed(&mut client)[0]["name"], "root");
    }
    let files = fs::read_dir(scratch.root.join(FOLDER)).unwrap();
    let kept: Vec<_> =
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!(kept.len() == 3 && kept.contains(&"{}".into()) && kept.contains(&"[{\"repos".into()));
}

#[test]
fn processes_that_index_at_once_lose_no_entry() {
    let scratch = scratch();
    let index = |number: u8| {
        scratch.write(&format!("{number}/x.py"), "x = 1");
        let mut client = scratch.client();
        (
            client.begin_call(
                "index_codebase",
                json!({ "repository_path": (number % 5).to_string() }),
            ),
            client,
        )
    };
    let running: Vec<_> = (0..8).map(index).collect();
    running.into_iter().for_each(|(id, mut client)| drop(client.finish_call(id).ok()));
    assert_eq!(paths(&listed(&mut scratch.client())), ["0", "1", "2", "3", "4"]);
}

#[test]
fn a_repository_outside_the_roots_is_searchable_only_while_it_is_shared() {
    let scratch = scratch()
        .file("../other/secret.py", "pelican = 1\n")
        .file("../private.py", "pelican = 2\n");
    #[cfg(unix)]
    let scratch = scratch.link("../other/out.py", "../private.py").link("door", "../other");
    let (other, mut client) = (scratch.absolute("other"), scratch.client());
    let search = json!({ "query": "pelican", "repository_path": other });
    let is_hidden = |client: &mut Client| {
        client.call("search_code", search.clone()).fails_with("toolpen index --share");
        client
            .call("index_codebase", json!({ "repository_path": other }))
            .fails_with("outside the roots");
        assert!(client.found("pelican").is_empty());
        assert_lacks(&client.call("get_code_search_status", json!({})).ok(), "other");
    };
    assert_has(&scratch.run(&["index", "../other"]).ok(), "1 chunks");
    is_hidden(&mut client);

    scratch.run(&["index", "../other", "--share"]).ok();
    for client in [&mut client, &mut scratch.serve(&[]).connect(Era::Modern)] {
        assert_eq!(
            client.call("search_code", search.clone()).json()["results"].as_array().unwrap().len(),
            1
        );
        assert_has(&listed(client).to_string(), "other");
        assert!(client.read(&format!("{other}/secret.py")).is_error);
        for path in ["../private.py", "out.py"] {
            assert!(
                client
                    .call(
                        "find_related_code",
                        json!({ "file_path": path, "repository_path": other })
                    )
                    .is_error
            );
        }
        assert!(
            client
                .call(
                    "search_code",
                    json!({ "query": "pelican", "repository_path": format!("{other}/..") })
                )
                .is_error
        );
    }
    scratch.run(&["index", "../other", "--unshare"]).ok();
    is_hidden(&mut client);
}
