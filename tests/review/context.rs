//! The code around a change, in `get_review_context` and in prompts.

use serde_json::{Value, json};

use crate::support::review::{bug_finder, reviewed_by};
use crate::support::{Scratch, assert_has, assert_lacks};

const SHOP: &str = "from lib import tax as vat, unused\n\ndef price(x):\n    a = 1\n    b = 2\n    c = 3\n    d = 4\n    return x\n\ndef other():\n    pass\n";

/// `price` now calls `tax`, which the package `lib` passes on from `lib/rates.py`.
fn shop(scratch: Scratch) -> Scratch {
    let scratch = scratch
        .file("shop.py", SHOP)
        .file("lib/__init__.py", "from .rates import tax, unused\n")
        .file("lib/rates.py", "def tax(x):\n    return x * RATE_AS_STAGED\n\ndef unused():\n    pass\n")
        .file("cart.py", "import shop\n\ndef total():\n    return shop.price(1)\n\ndef idle():\n    pass\n")
        .file("tests/test_shop.py", "import shop\n\ndef test_price():\n    assert shop.price(1)\n\ndef test_other():\n    pass\n");
    scratch.committed().file("shop.py", SHOP.replace("return x", "return vat(x)")).staged()
}

fn related(scratch: &Scratch) -> Value {
    scratch.client().call("get_review_context", json!({})).json()["relatedFiles"].take()
}

fn rows(related: &Value) -> Vec<String> {
    let row = |file: &Value| {
        ["path", "reason", "content"]
            .map(|field| file[field].as_str().unwrap().lines().next().unwrap())
            .join(" ")
    };
    related["files"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn the_context_holds_just_what_the_change_touches_in_rank_order() {
    let related = related(&shop(Scratch::repository()));
    let expected = [
        "shop.py import def price(x):",
        "lib/rates.py import def tax(x):",
        "cart.py caller def total():",
        "tests/test_shop.py test def test_price():",
    ];
    assert_eq!(rows(&related), expected);
    for name in ["def unused", "def other", "def idle", "def test_other"] {
        assert_lacks(&related.to_string(), name);
    }
    assert_eq!(
        (&related["stats"]["filesIncluded"], &related["stats"]["testFilesFound"]),
        (&json!(4), &json!(1))
    );
}

#[test]
fn it_is_read_at_the_revision_under_review_and_reaches_every_prompt() {
    let ollama = bug_finder();
    let scratch = shop(reviewed_by(&ollama))
        .file("lib/rates.py", "def tax(x):\n    return x * RATE_ON_DISK\n");
    let mut client = scratch.client();
    client.call("review_changes", json!({})).ok();
    let mut prompts =
        vec![client.call("get_review_prompt", json!({})).ok(), ollama.chats()[0].prompt().into()];
    scratch.git("commit -q -m change");
    prompts.push(client.review_prompt(json!({ "commit_sha": "HEAD" })));
    for prompt in prompts {
        assert_has(&prompt, "def price(x):");
        assert_has(&prompt, "RATE_AS_STAGED");
        assert_lacks(&prompt, "RATE_ON_DISK");
    }
}

#[test]
fn the_budget_and_the_settings_bound_it() {
    let with = |settings: &str| {
        related(
            &shop(Scratch::repository())
                .config(format!("[plugins.review.context_gathering]\n{settings}")),
        )
    };
    let small = with("char_budget = 130");
    assert_eq!(rows(&small), ["shop.py import def price(x):", "lib/rates.py import def tax(x):"]);
    assert_eq!(small["stats"]["filesSkipped"], 2);
    assert_eq!(rows(&with("max_files = 1")).len(), 1);
    assert_eq!(rows(&with("include_tests = false\nignore_context_paths = ['LIB/**']")).len(), 2);
    assert_eq!(with("enabled = false"), Value::Null);
}

#[test]
fn a_long_definition_keeps_its_head_and_the_change_with_credentials_masked() {
    let text = format!(
        "def f():\n    api_key = (\n        'Zx81kQp0Lm3Vb7Tt2Yw8')\n{}    return 1\n",
        "    step()\n".repeat(5000)
    );
    let scratch = Scratch::repository()
        .file("a.py", &text)
        .committed()
        .file("a.py", text.replace("return 1", "return 2"))
        .staged();
    let content =
        |scratch: &Scratch| related(scratch)["files"][0]["content"].as_str().unwrap().to_owned();
    let abridged = content(&scratch);
    assert!(
        abridged.starts_with("def f():\n    api_key = (\n        '[REDACTED]')\n")
            && abridged.ends_with("return 2\n"),
        "{abridged}"
    );
    assert_has(&abridged, "[lines left out]");
    let cut = content(&scratch.config("plugins.review.context_gathering.char_budget = 300"));
    assert!(cut.len() <= 300 && cut.ends_with("step()\n[cut: the rest did not fit]\n"), "{cut}");
}

#[test]
fn the_callers_of_what_was_removed_are_shown() {
    let scratch = Scratch::repository()
        .file("a.py", "def keep():\n    pass\ndef gone():\n    pass\n")
        .file("d.py", "def deleted():\n    pass\n")
        .file("user.py", "import a, d\ndef one():\n    a.gone()\ndef two():\n    d.deleted()\n")
        .committed();
    scratch.git("rm -q d.py");
    let related = related(&scratch.file("a.py", "def keep():\n    pass\n").staged());
    assert_eq!(rows(&related), ["user.py caller def one():"]);
    assert_has(&related.to_string(), "def two():");
}

#[test]
fn every_form_of_script_import_brings_its_definition() {
    let main = "import other from './lib'\nimport { deep } from './api'\nimport d, * as ns from './m'\nimport e from './.env'\n\
                app.get('/', () => {\n  old()\n})\n";
    let scratch = Scratch::repository()
        .file("main.ts", main)
        .file("lib.ts", "export default function realName() {}")
        .file("api.ts", "export { inner as deep } from './inner'")
        .file("inner.ts", "export function inner() {}")
        .file("m.ts", "export function two() {}\nexport function three() {}")
        .file(".env", "PRIVATE=1");
    let related = related(
        &scratch
            .committed()
            .file("main.ts", main.replace("old()", "other(deep(ns.two(e)))"))
            .staged(),
    );
    let expected = [
        "main.ts import app.get('/', () => {",
        "lib.ts import export default function realName() {}",
        "inner.ts import export function inner() {}",
        "m.ts import export function two() {}",
    ];
    assert_eq!(rows(&related), expected);
    assert_lacks(&related.to_string(), "three");
}

#[test]
fn a_package_of_a_monorepo_gets_no_context_from_outside() {
    let scratch = Scratch::repository()
        .file("pkg/a.ts", "import { hidden } from '../other/b'\n")
        .file("other/b.ts", "export function hidden() { PRIVATE }");
    let scratch = scratch
        .committed()
        .file("pkg/a.ts", "import { hidden } from '../other/b'\nhidden()\n")
        .staged();
    let mut client = scratch.serve(&["--root", "pkg"]).connect(crate::support::Era::Legacy);
    assert_lacks(&client.call("get_review_prompt", json!({})).ok(), "PRIVATE");
    assert_has(&scratch.client().call("get_review_prompt", json!({})).ok(), "PRIVATE");
}
