//! `list_files`, and the ignore rules that every walk shares.

use serde_json::json;

use crate::support::{Era, Scratch, assert_has};

fn with_files(paths: &[&str]) -> Scratch {
    paths.iter().fold(Scratch::new(), |scratch, path| scratch.file(path, ""))
}

#[test]
fn files_are_sorted_and_matched_by_name_or_path() {
    let scratch = with_files(&["b.rs", "src/deep/a.RS", "src/main.rs", ".hidden", "src.toml"]);
    let mut client = scratch.client();
    let mut list = |arguments| client.call("list_files", arguments);
    assert_eq!(list(json!({})).ok(), ".hidden\nb.rs\nsrc.toml\nsrc/deep/a.RS\nsrc/main.rs");
    assert_eq!(list(json!({ "pattern": "*.rs" })).ok(), "b.rs\nsrc/deep/a.RS\nsrc/main.rs");
    assert_eq!(list(json!({ "pattern": "src/*.{rs,c}" })).ok(), "src/main.rs");
    assert_eq!(list(json!({ "path": "src/", "pattern": "deep/**" })).ok(), "src/deep/a.RS");
    assert_eq!(list(json!({ "pattern": "*.py" })).ok(), "No files found.");
    list(json!({ "pattern": "[" })).fails_with("glob");
    list(json!({ "path": "b.rs" })).fails_with("not a folder");
}

#[test]
fn every_source_of_gits_ignore_rules_applies_to_a_package_of_a_monorepo() {
    let scratch = with_files(&[
        "kept",
        "a.top",
        "a.exclude",
        "a.global",
        "a.own",
        "keep.top",
        "anchored",
        "sub/anchored",
        "build/x",
    ])
    .file("../.gitignore", "*.top\n/root/anchored\n")
    .file("../.git/info/exclude", "*.exclude")
    .file("../user/.config/git/ignore", "*.global")
    .file(".gitignore", "\u{feff}*.own\r\n!keep.top\r\nbuild/\r\n.gitignore\r\n")
    .file("nested/.git/HEAD", "")
    .file("nested/a.top", "");
    let mut client = scratch.client();
    assert_eq!(
        client.call("list_files", json!({})).ok(),
        "keep.top\nkept\nnested/a.top\nsub/anchored"
    );
    assert_eq!(
        client.call("list_files", json!({ "include_ignored": true })).ok().lines().count(),
        11
    );
    assert_eq!(client.call("list_files", json!({ "path": "build" })).ok(), "build/x");
    let mut inside = scratch.serve(&["--root", "build"]).connect(Era::Legacy);
    assert_eq!(inside.call("list_files", json!({})).ok(), "x");
    assert_has(&client.call("list_files", json!({ "pattern": "*.own" })).ok(), "include_ignored");
}

#[test]
fn a_subfolder_obeys_the_rules_above_it_without_a_repository() {
    let scratch = with_files(&["src/a.log", "src/a.rs"]).file(".gitignore", "*.log");
    assert_eq!(scratch.client().call("list_files", json!({ "path": "src" })).ok(), "src/a.rs");
}

#[test]
fn random_ignore_rules_agree_with_git() {
    let names = ["a", "b", "a.log", "b.log", "{a,b}", "x y", "é"];
    let patterns = [
        "a",
        "b/",
        "/a",
        "*.log",
        "!a.log",
        "a/b",
        "**/b",
        "a/**",
        "!b",
        "*",
        "!*/",
        "[ab]",
        "?.log",
        "{a,b}",
        "x y",
        "é",
        "# a",
        "\\{a,b\\}",
        "[[:alpha:]].log",
        "a  ",
    ];
    for seed in 0..25 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let scratch = Scratch::new();
        assert!(
            scratch
                .command("git", &["init", "-q"])
                .status()
                .expect("this test needs git")
                .success()
        );
        for folder in ["", "a/", "b/", "a/b/", "b/a/"] {
            names.iter().skip(2).for_each(|name| scratch.write(&format!("{folder}{name}"), ""));
            let rules: Vec<_> =
                (0..rng.usize(..4)).map(|_| rng.choice(patterns).unwrap()).collect();
            scratch.write(&format!("{folder}.gitignore"), rules.join("\n"));
        }
        let git = scratch
            .command("git", &["ls-files", "-z", "--others", "--exclude-standard"])
            .output()
            .unwrap();
        let expected =
            String::from_utf8(git.stdout).unwrap().trim_end_matches('\0').replace('\0', "\n");
        let listed = scratch.client().call("list_files", json!({})).ok();
        assert_eq!(
            if listed.starts_with("No files") { "" } else { &listed },
            expected,
            "seed {seed}"
        );
    }
}

#[test]
fn a_long_listing_says_how_to_continue() {
    let scratch = with_files(&["aaaa", "bbbb", "cccc"]).config("limits.page_chars = 12");
    let mut client = scratch.client();
    assert_eq!(
        client.call("list_files", json!({})).ok(),
        "aaaa\nbbbb\n\n1 of 3 files were left out. Continue with offset=2."
    );
    assert_eq!(client.call("list_files", json!({ "offset": 2 })).ok(), "cccc");
    client.call("list_files", json!({ "offset": 3 })).fails_with("there are 3 files");
}

#[test]
fn paths_in_other_roots_are_absolute_and_listed_once() {
    let scratch = with_files(&["one/a", "one/inner/b", "two/a"]);
    let mut client = scratch
        .serve(&["--root", "one", "--root", "two", "--root", "one/inner"])
        .connect(Era::Legacy);
    let other = scratch.absolute("root/two/a");
    assert_eq!(client.call("list_files", json!({})).ok(), format!("a\ninner/b\n{other}"));
    assert_has(&client.read("../two/a").ok(), &format!("## {other}"));
}

#[cfg(unix)]
#[test]
fn what_is_not_listed_is_named() {
    let scratch = with_files(&["d/a", "../secret"])
        .link("good", "d/a")
        .link("folder", "d")
        .link("out", "../secret");
    assert_eq!(
        scratch.client().call("list_files", json!({})).ok(),
        "d/a\ngood\n\nSkipped 1 (a link to a folder): folder\nSkipped 1 (a link to nothing that can be read): out"
    );
}
