//! Imports, impact, tests and outlines. tests/real checks them against each language's own tools.

use serde_json::json;

use crate::support::{Client, Scratch, assert_has, utf16_le};

/// `files` is a list of `path` or `path=content`. The first one's imports must name `expected`,
/// and it must be impacted by each of those.
#[track_caller]
fn check(files: &[&str], expected: &str) {
    let split = |file: &&str| {
        file.split_once('=')
            .map_or((file.to_string(), String::new()), |(path, text)| (path.into(), text.into()))
    };
    let files: Vec<_> = files.iter().map(split).collect();
    let scratch =
        files.iter().fold(Scratch::new(), |scratch, (path, text)| scratch.file(path, text));
    let (mut client, importer) = (scratch.client(), &files[0].0);
    let result = client.call("resolve_imports", json!({ "file_path": importer })).json();
    let lists = result["imports"]
        .as_array()
        .unwrap()
        .iter()
        .map(|import| &import["paths"])
        .chain([&result["samePackage"]]);
    let paths: Vec<_> = lists
        .filter_map(|paths| paths.as_array())
        .flatten()
        .map(|path| path.as_str().unwrap())
        .collect();
    assert_eq!(paths.join(" "), expected, "{result}");
    for path in paths {
        assert_has(&(impacted(&mut client, path, 1) + "\n"), &format!("\n- {importer}\n"));
    }
}

fn impacted(client: &mut Client, path: &str, depth: u32) -> String {
    client.call("get_impacted_files", json!({ "filePath": path, "depth": depth })).ok()
}

#[test]
fn scripts_resolve_as_typescript_does() {
    check(
        &[
            "app/src/main.tsx=import a from './a.js'; import type { B } from '@/b'\nexport * from './dir'\n// import './no'\n\
             const s = \"import './no'\", c = require('lib/c'), d = import('./d.json'), e = <div/>\nimport 'react'\nimport '@org/ui/button'",
            "app/tsconfig.json={ \"extends\": [\"@tsconfig/node20/tsconfig.json\", \"../base.json\"], /* comment */ }",
            r#"base.json={ "compilerOptions": { "baseUrl": "app", "paths": { "@/*": ["src/*"] } } }"#,
            r#"ui/package.json={ "name": "@org/ui", "exports": { "./button": { "import": "./src/button.ts" } } }"#,
            "app/src/a.ts",
            "app/src/b.ts",
            "app/src/dir/index.js",
            "app/src/no.ts",
            "app/lib/c.cjs",
            "app/src/d.json={}",
            "ui/src/button.ts",
        ],
        "app/src/a.ts app/src/b.ts app/src/dir/index.js app/lib/c.cjs app/src/d.json ui/src/button.ts",
    );
    check(
        &[
            "a.js=import './b'; import '../../etc/passwd'; import '/etc/passwd'",
            "tsconfig.json={ broken",
            "b.mjs",
        ],
        "b.mjs",
    );
}

#[test]
fn python_resolves_relative_package_and_src_imports() {
    check(
        &[
            "src/app/web/view.py=from . import sibling, VALUE\nfrom ..db import (\n  models as m)\nimport json, app.util as u\n\
             '''import app.no'''\ndef f():\n    from other import *\n",
            "src/app/__init__.py",
            "src/app/web/__init__.py",
            "src/app/web/sibling.py",
            "src/app/web/json.py",
            "src/app/db/models.py",
            "src/app/util.py",
            "src/app/no.py",
            "libs/o/pyproject.toml",
            "libs/o/src/other/__init__.py",
        ],
        "src/app/web/__init__.py src/app/web/sibling.py src/app/db/models.py src/app/util.py libs/o/src/other/__init__.py",
    );
}

#[test]
fn rust_resolves_modules_uses_and_workspace_crates() {
    check(
        &[
            "app/src/net/tcp.rs=mod child;\nuse crate::{ // a comment, with a comma\nconfig::{self, Limits as L}, Top};\nuse super::udp::*;\nuse my_core::io::Read;\n\
             use std::fmt;\n// use crate::no;\n#[path = \"odd.rs\"]\nmod named;\nmod tests {\n    use super::*;\n    use super::super::Net;\n}",
            "app/Cargo.toml=[package]\nname = 'app'",
            "app/src/main.rs",
            "app/src/config.rs",
            "app/src/no.rs",
            "app/src/net/mod.rs",
            "app/src/net/udp.rs",
            "app/src/net/odd.rs",
            "app/src/net/tcp/child.rs",
            "core/Cargo.toml=[package]\nname = 'my-core'",
            "core/src/lib.rs",
            "core/src/io/mod.rs",
        ],
        "app/src/net/tcp/child.rs app/src/config.rs app/src/main.rs app/src/net/udp.rs core/src/io/mod.rs app/src/net/odd.rs app/src/net/mod.rs",
    );
}

#[test]
fn go_java_and_csharp_also_see_their_own_package() {
    check(
        &[
            "cmd/main.go=package main\nimport (\n\"fmt\"\nx \"example.com/m/store\"\n)\nfunc main() { helper() }",
            "go.mod=module example.com/m // the module",
            "store/a.go",
            "store/b.go",
            "store/a_test.go",
            "cmd/helper.go=package main\nfunc helper() {}",
            "cmd/unused.go=package main\nfunc unused() {}",
        ],
        "store/a.go store/b.go cmd/helper.go",
    );
    check(
        &[
            "src/test/java/a/b/MainTest.java=package a.b;\nimport a.c.Outer.Inner;\nimport static a.c.Util.max;\nimport a.d.*;\n\
             import java.util.List;\nclass MainTest { Main m; Used u; }",
            "src/main/java/a/b/Main.java",
            "src/main/java/a/b/Other.java",
            "src/main/java/a/c/Outer.java",
            "src/main/java/a/c/Util.java",
            "src/main/java/a/d/Used.java",
            "src/main/java/a/d/Unused.java",
        ],
        "src/main/java/a/c/Outer.java src/main/java/a/c/Util.java src/main/java/a/d/Used.java src/main/java/a/b/Main.java",
    );
    check(
        &[
            "Web/Page.cs=\u{feff}using System;\nusing App.Data;\nusing static App.Text.Format;\nusing X = App.Text.Aliased;\n\
             namespace App.Web;\nclass Page { Store s; Root r; }",
            "x/One.cs=namespace App.Data { class Store {} }",
            "x/Two.cs=namespace App.Data { class Unused {} }",
            "Format.cs=namespace App.Text; static class Format {}",
            "Aliased.cs=namespace App.Text; class Aliased {}",
            "Root.cs=namespace App; record Root;",
        ],
        "x/One.cs Format.cs Aliased.cs Root.cs",
    );
}

#[test]
fn includes_resolve_beside_the_file_and_in_include_folders() {
    check(
        &[
            "src/net/a.cpp=#include \"a.h\"\n#include \"../util.h\"\n#include <lib/api.hpp>\n#include <time.h>\n#include \"c++.inc\"\n/*\n#include \"no.h\"\n*/",
            "src/net/a.h",
            "src/a.h",
            "src/util.h",
            "include/lib/api.hpp",
            "src/time.h",
            "src/net/c++.inc",
            "src/net/no.h",
        ],
        "src/net/a.h src/util.h include/lib/api.hpp src/net/c++.inc",
    );
}

#[test]
fn impact_follows_importers_through_a_cycle_and_is_never_stale() {
    let scratch = Scratch::new()
        .file("a.py", "import c")
        .file("b.py", utf16_le("import a"))
        .file("c.py", "import b")
        .file("d.py", "import z");
    let mut client = scratch.client();
    assert_eq!(impacted(&mut client, "a.py", 1), "1 file is impacted by a.py:\n- b.py");
    assert_eq!(
        impacted(&mut client, "a.py", 1000),
        "2 files are impacted by a.py:\n- b.py\n- c.py (through b.py)"
    );
    assert_eq!(impacted(&mut client, "d.py", 1), "No file imports d.py.");
    scratch.write("e.py", "'''\nimport a\ndef in_a_string(): pass\n'''\n");
    assert_eq!(impacted(&mut client, "a.py", 1), "1 file is impacted by a.py:\n- b.py");
    scratch.write("d.py", "def f():\n    import a\ndef g(): pass\n");
    assert_has(&impacted(&mut client, "a.py", 1), "- d.py");
    client
        .call("get_impacted_files", json!({ "filePath": "gone.py" }))
        .fails_with("does not exist");
}

#[test]
fn tests_are_found_by_name_and_by_import_best_first() {
    let scratch = Scratch::new()
        .file("src/parser.ts", "")
        .file("src/user.ts", "import './parser'")
        .file("src/parser.spec.ts", "import './parser'")
        .file("__tests__/parser.js", "")
        .file("tests/e2e.test.ts", "import '../src/parser'")
        .file("tests/test_parser.py", "")
        .file("src/latest.ts", "import './parser'")
        .file("lib/Parser.cs", "")
        .file("App.Tests/ParserTests.cs", "");
    let mut client = scratch.client();
    let expected = json!({ "tests": [
        { "path": "src/parser.spec.ts", "reason": "named after the file, and imports it" },
        { "path": "__tests__/parser.js", "reason": "named after the file" },
        { "path": "tests/e2e.test.ts", "reason": "imports the file" },
    ] });
    assert_eq!(
        client.call("find_related_tests", json!({ "file_path": "src/parser.ts" })).json(),
        expected
    );
    assert_eq!(
        client.call("find_related_tests", json!({ "file_path": "lib/Parser.cs" })).json()["tests"]
            [0]["path"],
        "App.Tests/ParserTests.cs"
    );
}

#[test]
fn every_language_has_an_outline() {
    for (path, text, outline) in [
        (
            "a.py",
            "X = 1\n@wrap\nclass A:\n    def m(self):\n        pass\n",
            "- variable X, lines 1-1\n- class A, lines 2-5\n  - function m, lines 4-5",
        ),
        (
            "a.jsx",
            "export const f = () => <a/>\nclass A {\n m() {}\n}",
            "- function f, lines 1-1\n- class A, lines 2-4\n  - method m, lines 3-3",
        ),
        (
            "a.ts",
            "interface I {}\nexport const n: number = 1",
            "- type I, lines 1-1\n- variable n, lines 2-2",
        ),
        (
            "a.rs",
            "struct S;\nimpl<T> S<T> {\n fn m() {}\n}",
            "- type S, lines 1-1\n- impl S, lines 2-4\n  - function m, lines 3-3",
        ),
        (
            "a.go",
            "package a\ntype S struct{}\nfunc (s S) M() {}\n",
            "- type S, lines 2-2\n- method M, lines 3-3",
        ),
        ("A.java", "class A {\n void m() {}\n}", "- class A, lines 1-3\n  - method m, lines 2-2"),
        ("a.cs", "class A {\r\n void M() {}\r\n}", "- class A, lines 1-3\n  - method M, lines 2-2"),
        (
            "a.c",
            "#define N 1\nchar *f(void) {\n}\n",
            "- macro N, lines 1-1\n- function f, lines 2-3",
        ),
        (
            "a.CPP",
            "namespace n {\nint &A::f() {}\n}",
            "- module n, lines 1-3\n  - function A::f, lines 2-2",
        ),
    ] {
        let result = Scratch::new()
            .file(path, text)
            .client()
            .call("get_file_outline", json!({ "file_path": path }))
            .ok();
        assert_eq!(result, format!("## {path}\n\n{outline}"));
    }
}

#[test]
fn a_symbol_gives_its_source() {
    let scratch = Scratch::new().file(
        "a.py",
        "class A:\n    def run(self): return 1\nclass B:\n    def run(self): return 2\n",
    );
    let mut client = scratch.client();
    let mut source =
        |symbol| client.call("get_file_outline", json!({ "file_path": "a.py", "symbol": symbol }));
    assert_eq!(
        source("B.run").ok(),
        "## a.py: function run, lines 4-4\n\n```\n    def run(self): return 2\n```"
    );
    assert_eq!(source("run").ok().matches("return").count(), 2);
    source("un").fails_with("does not define un");
}

#[test]
fn broken_unknown_and_monstrous_sources_get_an_answer_that_says_so() {
    let scratch = Scratch::new()
        .file("broken.py", "import good\ndef fine(): pass\ndef (((\n")
        .file("good.py", "")
        .file("a.rb", "def x; end")
        .file("min.js", "import './deep';".to_owned() + &"a(b,c);".repeat(1_500_000))
        .file(
            "deep.js",
            format!("function f() {{}}\nx = {}{}", "[".repeat(10_000), "]".repeat(10_000)),
        )
        .file("open.ts", "({[".repeat(10_000));
    let mut client = scratch.client();
    for (path, part) in [
        ("broken.py", "function fine"),
        ("broken.py", "may be partial"),
        ("a.rb", "its language is not"),
        ("min.js", "larger than 2 MiB"),
        ("deep.js", "function f"),
        ("open.ts", "may be partial"),
    ] {
        assert_has(&client.call("get_file_outline", json!({ "file_path": path })).ok(), part);
    }
    let imports = client.call("resolve_imports", json!({ "file_path": "broken.py" })).json();
    assert!(imports["imports"][0]["paths"] == json!(["good.py"]) && imports["partial"].is_string());
    assert_has(&impacted(&mut client, "deep.js", 1), "was not parsed): min.js");
}
