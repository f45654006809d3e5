//! What `find_symbol`, `find_references` and `get_repo_map` answer, and what they say they left out.

use serde_json::json;

use super::workspace_with;
use crate::support::{Scratch, assert_has, assert_lacks};

fn shop() -> Scratch {
    workspace_with(&[
        ("shop/__init__.py", "from .cart import Cart\n"),
        (
            "shop/cart.py",
            "class Cart:\n    # Counts.\n    @cached\n    def total(self, tax=0):\n        return 1\n\ndef unused(): pass\n",
        ),
        (
            "shop/bill.py",
            "from shop import Cart\nclass Bill(Cart):\n    def total(self): pass\ndef pay(cart: Cart, other):\n    cart.total()\n    other.total()\n",
        ),
        ("tests/test_all.py", "from shop import Cart\nCart().total()\n"),
        ("tests/test_bill.py", "import shop\n"),
        ("README.md", "# Shop\n## Cart\n"),
    ])
}

#[test]
fn one_definition_comes_with_its_source_and_several_as_lines() {
    let scratch = shop();
    let mut client = scratch.client();
    let mut find = |arguments| client.call("find_symbol", arguments).ok();
    assert_eq!(
        find(json!({ "name": "total" })),
        "shop/bill.py:3: def total(self)  (in Bill)\nshop/cart.py:4: def total(self, tax=0)  (in Cart)"
    );
    assert_has(
        &find(json!({ "name": "Cart.total" })),
        "```\n    # Counts.\n    @cached\n    def total(self, tax=0):\n        return 1\n```",
    );
    assert_eq!(find(json!({ "name": "Cart" })), "shop/cart.py:1: class Cart\nREADME.md:2: ## Cart");
    assert_eq!(
        find(json!({ "name": "Cart", "kind": "class", "source": false })),
        "shop/cart.py:1: class Cart"
    );
    assert_has(
        &find(json!({ "name": "total", "path": "tests" })),
        "No definition of total was found",
    );
}

#[test]
fn references_are_sure_or_possible_and_come_in_pages() {
    let scratch = shop();
    let mut client = scratch.client();
    client
        .call("find_references", json!({ "name": "total" }))
        .fails_with("total has 2 definitions");
    let mut find = |arguments| client.call("find_references", arguments).ok();
    assert_eq!(
        find(json!({ "name": "Cart.total", "kind": "call" })),
        "2 sure and 1 possible calls of Cart.total (shop/cart.py:4):\n\
         shop/bill.py:5:cart.total()  (in pay)\n\
         tests/test_all.py:2:Cart().total()\n\
         Possible, since they may mean something else of that name:\n\
         shop/bill.py:6:other.total()  (in pay)"
    );
    assert_has(
        &find(json!({ "name": "Cart", "kind": "implements" })),
        ":\nshop/bill.py:2:class Bill(Cart):",
    );
    assert_has(
        &find(json!({ "name": "total", "file_path": "tests/test_all.py", "limit": 1 })),
        "3 were left out. Continue with offset=1",
    );
    assert_has(&find(json!({ "name": "Cart.total", "offset": 3 })), ":\nPossible");
    assert_has(&find(json!({ "name": "Cart", "path": "tests" })), "2 uses of Cart");
    assert_eq!(find(json!({ "name": "unused" })), "No uses of unused (shop/cart.py:7) were found.");
}

#[test]
fn files_that_hold_the_name_and_were_not_understood_are_named() {
    let scratch = shop()
        .file("fast.pyx", "unused()")
        .file("other.pyx", "")
        .file("big.py", "unused()\n".repeat(300_000));
    let answer = scratch.client().call("find_references", json!({ "name": "unused" })).ok();
    assert_has(&answer, "(in a language that toolpen cannot parse): fast.pyx");
    assert_has(&answer, "larger than 2 MiB): big.py");
    assert_lacks(&answer, "other.pyx");
    let scratch = shop().file(".gitignore", "out/").file("out/a/b.py", "def f(): pass");
    assert_has(
        &scratch.client().call("find_symbol", json!({ "name": "f", "path": "out/a" })).ok(),
        "(ignored by git): out",
    );
}

#[test]
fn a_namespace_that_many_files_open_is_still_followed() {
    let scratch = workspace_with(&[
        ("Base.cs", "namespace App.Core.Native { class Base {} }"),
        ("User.cs", "using App.Core.Native;\nnamespace App { class User : Base {} }"),
    ]);
    for number in 0..60 {
        scratch
            .write(&format!("{number}.cs"), "namespace App.Core {}\nnamespace App.Core.Native {}");
    }
    let answer = scratch.client().call("find_references", json!({ "name": "Base" })).ok();
    assert_has(&answer, "1 use of Native.Base (Base.cs:1):\nUser.cs:2:");
}

#[test]
fn a_name_that_an_unresolved_import_may_bring_is_possible() {
    let scratch = workspace_with(&[
        ("a.rs", "pub fn f() {}"),
        ("b/c.rs", "use crate::made_by_a_macro::*;\nfn g() { f() }"),
    ]);
    let answer = scratch.client().call("find_references", json!({ "name": "f" })).ok();
    assert_has(&answer, "0 sure and 1 possible");
}

#[test]
fn the_map_puts_what_is_used_first_and_follows_a_focus() {
    let scratch = shop();
    let mut client = scratch.client();
    let map = client.call("get_repo_map", json!({})).ok();
    assert!(map.starts_with("shop/cart.py\n 1 class Cart\n  4 def total(self, tax=0)\n"), "{map}");
    assert_has(&map, "Not read: 2 files of tests");
    let small =
        client.call("get_repo_map", json!({ "max_tokens": 14, "focus": ["pay", "absent"] })).ok();
    assert!(small.starts_with("shop/bill.py\n 4 def pay(cart: Cart, other)\n\n"), "{small}");
    assert_has(&small, "absent is neither a file nor a definition");
}

#[test]
fn a_test_is_found_through_the_package_that_exports_what_it_uses() {
    let tests =
        shop().client().call("find_related_tests", json!({ "file_path": "shop/cart.py" })).json();
    assert_eq!(tests, json!({ "tests": [{ "path": "tests/test_all.py", "reason": "uses Cart" }] }));
}

#[test]
fn a_plugin_sees_only_the_files_that_it_may_read() {
    let scratch = shop().with_probe().allowing(&["read=tests/**"]);
    let mut client = scratch.client();
    // What a built-in tool has worked out must not reach the plugin.
    client.call("find_references", json!({ "name": "Cart" })).ok();
    assert_eq!(client.reach("symbols", "Cart").ok(), "[]");
    let scratch = shop().with_probe().allowing(&["read=shop/cart.py", "read=tests/**"]);
    let answer = scratch.client().reach("symbols", "Cart").ok();
    assert_has(&answer, "shop/cart.py");
    assert_lacks(&answer, "bill");
}

#[test]
fn stored_facts_are_shared_and_a_damaged_one_is_worked_out_again() {
    let scratch =
        Scratch::new().file("a.py", format!("def f(): pass\nf()\n{}", "# more\n".repeat(200)));
    let ask = || scratch.run(&["call", "find_references", "name=f"]).ok();
    let answer = ask();
    let stored: Vec<_> = std::fs::read_dir(scratch.home.join("cache/facts"))
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    assert_eq!(stored.len(), 1);
    let whole = std::fs::read(&stored[0]).unwrap();
    std::fs::write(&stored[0], &whole[..whole.len() / 2]).unwrap();
    assert_eq!(ask(), answer);
    assert_eq!(std::fs::read(&stored[0]).unwrap(), whole);
}
