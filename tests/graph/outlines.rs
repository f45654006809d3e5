//! `get_file_outline`.

use serde_json::json;

use super::workspace_with;
use crate::support::{Scratch, assert_has};

#[test]
fn every_kind_of_file_has_an_outline_with_signatures() {
    let cases = [
        (
            "a.py",
            "X = 1\n@wrap\nclass A:\n    def m(self,\n          n) -> int:\n        self.x = 1\n",
            "1 X\n2-6 class A\n  4-6 def m(self, n) -> int",
        ),
        (
            "a.jsx",
            "export const f = () => <a/>\nclass A {\n m() {}\n}",
            "1 export const f = ()\n2-4 class A\n  3 m()",
        ),
        (
            "b.js",
            "export const o = {\n cancel() {}\n}\nmodule.exports = {\n a() {}\n}",
            "1-3 export const o\n  2 cancel()\n5 a()",
        ),
        (
            "c.js",
            "describe('cart', () => {\n test('adds', () => {})\n})",
            "1-3 describe('cart'\n  2 test('adds'",
        ),
        ("a.ts", "interface I {\n n: number\n}", "1-3 interface I\n  2 n: number"),
        (
            "a.rs",
            "/// Doc.\n#[derive(Clone)]\nstruct S;\nimpl<T> S<T> {\n fn m() {}\n}",
            "1-3 struct S\n4-6 impl<T> S<T>\n  5 fn m()",
        ),
        (
            "a.go",
            "package a\ntype S struct{}\nfunc (s S) M() {}\n",
            "2 type S struct\n3 func (s S) M()",
        ),
        ("A.java", "class A {\n void m() {}\n}", "1-3 class A\n  2 void m()"),
        ("a.cs", "class A {\r\n void M() {}\r\n}", "1-3 class A\n  2 void M()"),
        ("a.c", "#define N 1\nAPI char *f(void) {\n}\n", "1 #define N 1\n2-3 char *f(void)"),
        ("b.CPP", "namespace n {\nclass API A : B {};\n}", "1-3 namespace n\n  2 class API A : B"),
        ("a.vue", "<template/>\n<script>\nfunction f() {}\n</script>", "3 function f()"),
        ("a.md", "# One\n```\n# no\n```\n## Two\n# Three\n", "1-5 # One\n  5 ## Two\n6 # Three"),
        ("run", "#!/bin/sh\n\nf() { :; }\n", "3 f()"),
    ];
    let scratch = workspace_with(&cases.map(|(path, text, _)| (path, text)));
    let mut client = scratch.client();
    let answers =
        cases.map(|(path, ..)| client.call("get_file_outline", json!({ "file_path": path })).ok());
    assert_eq!(answers, cases.map(|(path, _, outline)| format!("## {path}\n\n{outline}")));
}

#[test]
fn a_symbol_gives_its_source() {
    let scratch = workspace_with(&[
        ("a.py", "class A:\n    def run(self): return 1\nclass B:\n    def run(self): return 2\n"),
        ("a.go", "package a\nfunc (a A) Run() {}\n// Run runs.\nfunc (b *B) Run() {}\n"),
    ]);
    let mut client = scratch.client();
    let mut source = |path, symbol| {
        client.call("get_file_outline", json!({ "file_path": path, "symbol": symbol }))
    };
    assert_eq!(
        source("a.py", "B.run").ok(),
        "## a.py: method B.run, lines 4-4\n\n```\n    def run(self): return 2\n```"
    );
    assert_eq!(
        source("a.go", "B.Run").ok(),
        "## a.go: method B.Run, lines 3-4\n\n```\n// Run runs.\nfunc (b *B) Run() {}\n```"
    );
    assert_eq!(source("a.py", "run").ok().matches("return").count(), 2);
    source("a.py", "un").fails_with("does not define un");
}

#[test]
fn broken_unknown_and_monstrous_sources_get_an_answer_that_says_so() {
    let scratch = Scratch::new()
        .file("broken.py", "import good\ndef fine(): pass\ndef (((\n")
        .file("good.py", "")
        .file("a.zig", "fn x() void {}")
        .file("min.js", "import './deep';".to_owned() + &"a(b,c);".repeat(1_500_000))
        .file(
            "deep.js",
            format!("function f() {{}}\nx = {}{}", "[".repeat(10_000), "]".repeat(10_000)),
        )
        .file("open.ts", "({[".repeat(10_000));
    let mut client = scratch.client();
    for (path, part) in [
        ("broken.py", "def fine()"),
        ("broken.py", "may be partial"),
        ("a.zig", "does not know its language"),
        ("min.js", "larger than 2 MiB"),
        ("deep.js", "function f"),
        ("open.ts", "may be partial"),
    ] {
        assert_has(&client.call("get_file_outline", json!({ "file_path": path })).ok(), part);
    }
    let imports = client.call("resolve_imports", json!({ "file_path": "broken.py" })).json();
    assert!(imports["imports"][0]["paths"] == json!(["good.py"]) && imports["partial"].is_string());
    assert_has(
        &client.call("get_impacted_files", json!({ "file_path": "deep.js" })).ok(),
        "2 MiB): min.js",
    );
}
