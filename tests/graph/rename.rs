//! `rename_symbol`.

use serde_json::json;

use super::workspace_with;
use crate::support::{assert_has, assert_lacks, utf16_le};

/// In each text, `«old|new»` is what must change. The first file defines `old` on `line`.
#[track_caller]
fn check(line: u32, files: &[(&str, &str)]) -> String {
    let side = |text: &str, group| {
        regex::Regex::new("«(.*?)\\|(.*?)»").unwrap().replace_all(text, group).into_owned()
    };
    let before: Vec<_> = files.iter().map(|(path, text)| (*path, side(text, "$1"))).collect();
    let scratch = workspace_with(&before);
    let (_, marked) = files[0].1.lines().nth(line as usize - 1).unwrap().split_once('«').unwrap();
    let (old, new) = marked.split_once('»').unwrap().0.split_once('|').unwrap();
    let arguments = json!({ "name": old, "new_name": new, "file_path": files[0].0, "line": line });
    let answer = scratch.client().call("rename_symbol", arguments).ok();
    for (path, text) in files {
        assert_eq!(scratch.text(path), side(text, "$2"), "{answer}");
    }
    answer
}

#[test]
fn imports_follow_and_aliases_keep_their_names() {
    let answer = check(
        1,
        &[
            ("pkg/a.py", "def «load|fetch»(): pass\n__all__ = ['«load|fetch»']\n# load\n"),
            (
                "pkg/__init__.py",
                "from .a import «load|fetch»\nfrom .a import «load|fetch» as read\n",
            ),
            (
                "b.py",
                "import pkg\nfrom pkg import read\npkg.«load|fetch»(); read()\ndef f(load): load()\n",
            ),
        ],
    );
    assert_has(&answer, "Renamed load to fetch at 5 places in 3 files:\nb.py:3\n");
    assert_lacks(&answer, "Possible");
    check(
        1,
        &[
            (
                "a.ts",
                "export default function «load|fetchAll»() {}\nexport const all = { «load|load: fetchAll» }\n",
            ),
            ("b.ts", "import load, { all } from './a'\nload(); all.load()\n"),
        ],
    );
}

#[test]
fn overrides_constructors_and_shorthand_change_together() {
    check(
        2,
        &[(
            "a.ts",
            "interface Job {\n  «size|weight»: number\n}\nclass Big implements Job { «size|weight» = 1 }\n\
         function f(job: Job, size: number): Job {\n  { const { «size|weight: size» } = job }\n  return { «size|weight: size» }\n}\n",
        )],
    );
    check(
        1,
        &[(
            "A.java",
            "class «Cart|Bag» {\n  «Cart|Bag»() {}\n  «Cart|Bag» copy() { return new «Cart|Bag»(); }\n}\n",
        )],
    );
    check(
        1,
        &[(
            "a.rs",
            "struct A { «size|len»: u8 }\nfn f(size: u8) -> u8 { A { «size|len: size» }.«size|len» }\n",
        )],
    );
    check(
        2,
        &[(
            "a.go",
            "package a\ntype «base|core» struct{}\ntype b struct{ «base|core» }\nvar _ = b{}.«base|core»\n",
        )],
    );
    check(
        1,
        &[(
            "a.py",
            "def f(«size|count»):\n    «size|count» = «size|count» + 1\nsize = 1\nf(«size|count»=size)\n",
        )],
    );
}

#[test]
fn each_language_keeps_its_meaning() {
    check(
        3,
        &[(
            "a.php",
            "<?php class A {\n  private $size;\n  function «size|count»() { return $this->size + $this->«size|count»(); }\n}\n",
        )],
    );
    check(1, &[("a.rb", "«size|count» = 1\nf(«size:|size: count»)\n")]);
    check(
        2,
        &[(
            "a.ts",
            "class A {\n  constructor(private «size|count»: number) { log(«size|count», this.«size|count») }\n}\n",
        )],
    );
    check(
        2,
        &[(
            "a.py",
            "class A:\n    def f(self, «force|now»): pass\nclass B(A):\n    def f(self, «force|now»): pass\nA().f(«force|now»=1)\n",
        )],
    );
    check(
        1,
        &[
            ("src/c.rs", "pub fn «f|g»() {}\n"),
            ("src/lib.rs", "mod b; mod c; pub use b::*; pub use c::*;\n"),
            (
                "src/b.rs",
                "use super::*;\nfn a() { «f|g»() }\nmod tests { use super::*; fn t() { «f|g»() } }\n",
            ),
        ],
    );
    let answer = check(
        1,
        &[("a.rs", "fn f(«id|key»: u8) {\n    assert_eq!(route, \"/{id}\", \"{«id|key»}\");\n}\n")],
    );
    assert_has(&answer, "Possible uses");
    let answer = check(
        1,
        &[(
            "A.java",
            "class A { public void «run|go»() {} }\ninterface Job { void run(); }\nclass B extends A implements Job {}\n",
        )],
    );
    assert_has(&answer, "A.java:2:");
}

#[test]
fn what_is_uncertain_is_left_and_listed() {
    let answer = check(
        2,
        &[(
            "a.py",
            "class A:\n    def «save|store»(self): pass\nclass B(A):\n    def «save|store»(self): super().«save|store»()\n\
         def f(x):\n    x.save()\n",
        )],
    );
    assert_has(&answer, "Possible uses, left as they are (1):\na.py:6:x.save()  (in f)");
    let answer = check(
        3,
        &[(
            "a.py",
            "import json\nclass A(json.JSONEncoder):\n    def «default|other»(self): pass\n",
        )],
    );
    assert_has(&answer, "Possible breakage: A has a base from a library");
}

#[test]
fn a_name_that_collides_or_is_invalid_changes_nothing() {
    let files = [
        (
            "a.py",
            "def old(): pass\ndef beside(): pass\nclass A:\n    def run(self): pass\nclass B(A):\n    def stop(self): pass\n",
        ),
        ("b.py", "from a import old\nhere = 1\ndef f(inner):\n    old(len(here))\n"),
    ];
    let scratch = workspace_with(&files);
    let mut client = scratch.client();
    for (name, new_name, cause) in [
        ("old", "beside", "collide with the beside at a.py:2"),
        ("old", "here", "collide with the here at b.py:2"),
        ("old", "inner", "collide with the inner at b.py:3"),
        ("old", "len", "collide with the len at b.py:4"),
        ("run", "stop", "collide with the stop at a.py:6"),
        ("inner", "here", "collide with the here at b.py:4"),
        ("B.run", "walk", "No definition"),
        ("old", "class", "is a keyword"),
        ("old", "a b", "not a valid name"),
        ("old", "old", "has that name already"),
    ] {
        let mut arguments = json!({ "name": name, "new_name": new_name });
        if name == "inner" {
            (arguments["file_path"], arguments["line"]) = ("b.py".into(), 3.into());
        }
        client.call("rename_symbol", arguments).fails_with(cause);
    }
    let answer = client
        .call("rename_symbol", json!({ "name": "old", "new_name": "new", "dry_run": true }))
        .ok();
    assert_has(&answer, "Would rename old to new at 3 places in 2 files");
    assert!(files.iter().all(|(path, text)| scratch.text(path) == *text));
}

#[test]
fn a_name_is_refused_if_it_would_hide_one_in_a_file_that_does_not_change() {
    let scratch = workspace_with(&[
        ("p/a.go", "package p\nfunc size() {}\n"),
        ("p/b.go", "package p\nvar n = len(\"\")\n"),
        ("q/c.go", "package q\nvar n = cap([]int{})\n"),
        ("a.py", "def count(): pass\n"),
        ("b.py", "from a import *\nsum([])\n"),
    ]);
    let mut client = scratch.client();
    let mut rename = |name, new_name| {
        client.call("rename_symbol", json!({ "name": name, "new_name": new_name }))
    };
    rename("size", "len").fails_with("collide with the len at p/b.go:2");
    rename("count", "sum").fails_with("collide with the sum at b.py:2");
    rename("size", "cap").ok();
}

#[test]
fn files_keep_their_encoding_and_undo_restores_them_all() {
    let saved = |name: &str| {
        [
            ("a.py", format!("\u{feff}# größe\r\ndef {name}(): pass\r\n").into_bytes()),
            ("b.py", utf16_le(&format!("from a import {name}\n'語'; {name}()\n"))),
            ("c.ipynb", format!(r#"{{"cells":[{{"cell_type":"code","source":"from a import {name}\n{name}()"}}]}}"#).into_bytes()),
        ]
    };
    let scratch = workspace_with(&saved("old"));
    scratch.client().call("rename_symbol", json!({ "name": "old", "new_name": "größer" })).ok();
    assert!(saved("größer").iter().all(|(path, bytes)| scratch.bytes(path) == *bytes));
    scratch.run(&["undo", "--yes"]).ok();
    assert!(saved("old").iter().all(|(path, bytes)| scratch.bytes(path) == *bytes));
}

#[test]
fn one_file_that_cannot_be_written_stops_all() {
    let files = [("a.py", "def old(): pass\n"), ("z/.hidden/b.py", "from a import old\n")];
    let scratch = workspace_with(&files);
    scratch
        .client()
        .call("rename_symbol", json!({ "name": "old", "new_name": "new" }))
        .fails_with(".hidden");
    assert!(files.iter().all(|(path, text)| scratch.text(path) == *text));
}
