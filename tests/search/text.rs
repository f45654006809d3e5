//! `search_text` and `get_workspace_repos`.

use serde_json::json;

use crate::support::{Era, Scratch, assert_has, assert_lacks, utf16_le};

#[test]
fn lines_are_found_in_every_text_file_that_a_listing_shows() {
    let scratch = Scratch::new()
        .file("b.rs", "one\r\na.b\r\nA.B\naxb")
        .file("a/wide.txt", utf16_le("é\na.b\n"))
        .file("a/bom.txt", "\u{feff}a.b")
        .file("image", b"\0a.b")
        .file("dist/x", "a.b")
        .file(".git/config", "# a.b")
        .file(".gitignore", "dist");
    let mut client = scratch.client();
    let mut search = |arguments| client.call("search_text", arguments);
    assert_eq!(
        search(json!({ "pattern": "a.b" })).ok(),
        "a/bom.txt:1:a.b\na/wide.txt:2:a.b\nb.rs:2:a.b"
    );
    assert_eq!(
        search(json!({ "pattern": "^a.b$", "regex": true, "ignore_case": true, "glob": "*.rs" }))
            .ok(),
        "b.rs:2:a.b\nb.rs:3:A.B\nb.rs:4:axb"
    );
    assert_eq!(
        search(json!({ "pattern": "É", "ignore_case": true, "path": "a" })).ok(),
        "a/wide.txt:1:é"
    );
    assert_eq!(search(json!({ "pattern": "a.b", "path": "dist/x" })).ok(), "dist/x:1:a.b");
    assert_eq!(
        search(json!({ "pattern": "one\\s+a", "regex": true, "path": "b.rs" })).ok(),
        "No matches."
    );
    assert_eq!(
        search(json!({ "pattern": "absent" })).ok(),
        "No matches in what was searched.\n\nSkipped 1 (ignored by git): dist\nSkipped 1 (binary): image"
    );
    search(json!({ "pattern": "(", "regex": true })).fails_with("not a valid regex");
    search(json!({ "pattern": "" })).fails_with("not empty");
    search(json!({ "pattern": "a", "path": ".git" })).fails_with("git directory");
}

#[test]
fn following_the_pages_gives_every_match_across_roots() {
    let mut rng = fastrand::Rng::with_seed(3);
    let (scratch, mut expected) = (Scratch::new().config("limits.page_chars = 200"), Vec::new());
    for path in ["one/a", "one/b/c", "one/d", "two/a", "two/e"] {
        let lines: Vec<String> = (0..40)
            .map(|_| (0..rng.usize(..5)).map(|_| rng.choice(['x', 'é', ' ']).unwrap()).collect())
            .collect();
        scratch.write(path, lines.join(rng.choice(["\n", "\r\n"]).unwrap()));
        let shown =
            path.strip_prefix("one/").map_or(scratch.absolute(&format!("root/{path}")), Into::into);
        expected.extend(
            lines
                .iter()
                .zip(1..)
                .filter(|(line, _)| line.contains("xé"))
                .map(|(line, number)| format!("{shown}:{number}:{line}")),
        );
    }
    let mut client =
        scratch.serve(&["--root", "one", "--root", "two", "--root", "one/b"]).connect(Era::Legacy);
    let mut found = Vec::new();
    loop {
        let page =
            client.call("search_text", json!({ "pattern": "xé", "offset": found.len() })).ok();
        let (lines, note) = page.split_once("\n\n").unwrap_or((&page, ""));
        found.extend(lines.lines().map(String::from));
        if note.is_empty() {
            break;
        }
        assert_has(note, &format!("offset={}.", found.len()));
    }
    assert_eq!(found, expected);
}

#[test]
fn a_long_line_is_cut_around_its_match_and_one_too_long_to_hold_is_named() {
    let scratch = Scratch::new()
        .file("min.js", format!("{0}needle{0}", "é".repeat(100_000)))
        .file("huge", "needle".repeat(400_000));
    let result = scratch
        .config("limits.message_mib = 1")
        .client()
        .call("search_text", json!({ "pattern": "needle" }))
        .ok();
    assert!(result.starts_with("min.js:1:[…]é") && result.len() < 700, "{result}");
    assert_has(&result, "éneedleé");
    assert_has(&result, "(limits.message_mib)): huge");
}

#[cfg(unix)]
#[test]
fn a_search_follows_no_link_out() {
    let scratch =
        Scratch::new().file("../outside/a", "needle outside").file(".git/x", "needle in git");
    let scratch =
        scratch.link("folder", "../outside").link("file", "../outside/a").link("git", ".git/x");
    assert_lacks(
        &scratch.client().call("search_text", json!({ "pattern": "needle" })).ok(),
        "needle",
    );
}

#[test]
fn remotes_come_without_credentials() {
    let scratch = Scratch::repository().file("../plain/a", "");
    for (name, url) in [
        ("a", "https://me:s3cret@host.invalid/x?token=s3cret"),
        ("b", "https://s3cret@host.invalid/x"),
        ("c", "git@host.invalid:x"),
        ("d", "ssh://git@host.invalid/x"),
    ] {
        scratch.git(&format!("remote add {name} {url}"));
    }
    let expected = json!([
        { "name": "root", "path": scratch.root, "remotes": ["https://host.invalid/x", "git@host.invalid:x", "ssh://git@host.invalid/x"] },
        { "name": "plain", "path": scratch.top.join("plain"), "remotes": [] },
    ]);
    assert_eq!(
        scratch
            .serve(&["--root", ".", "--root", "../plain"])
            .connect(Era::Legacy)
            .call("get_workspace_repos", json!({}))
            .json(),
        expected
    );
}

#[test]
fn a_regex_that_could_run_over_many_lines_still_finds_single_ones() {
    let scratch = Scratch::new().file("a", "foo bar\n".repeat(50_000) + "foo END\nEND\n");
    assert_eq!(
        scratch
            .client()
            .call("search_text", json!({ "pattern": "foo[^;]*END", "regex": true }))
            .ok(),
        "a:50001:foo END"
    );
}
