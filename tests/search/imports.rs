//! Imports, impact and tests. tests/real checks them against each language's own tools.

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
            "src/main/java/a/b/Main.java=package a.b; public class Main {}",
            "src/main/java/a/b/Other.java=package a.b; public class Other {}",
            "src/main/java/a/c/Outer.java=package a.c; public class Outer { static class Inner {} }",
            "src/main/java/a/c/Util.java=package a.c; public class Util { static int max() { return 0; } }",
            "src/main/java/a/d/Used.java=package a.d; public class Used {}",
            "src/main/java/a/d/Unused.java=package a.d; public class Unused {}",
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
fn an_earlier_question_does_not_change_the_importers() {
    let scratch = Scratch::new().file("a.py", "").file("b.py", "import os\ndef f():\n    a(((\n");
    let mut client = scratch.client();
    client.call("find_symbol", json!({ "name": "f" })).ok();
    assert_eq!(impacted(&mut client, "a.py", 1), impacted(&mut scratch.client(), "a.py", 1));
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
