//! Which folders are reachable, from `--root` and from the client.

use std::cell::Cell;
use std::rc::Rc;

use serde_json::json;

use crate::support::{Era, Scratch, assert_has};

fn two_projects() -> Scratch {
    Scratch::new()
        .file("one/a.txt", "in one")
        .file("two/a.txt", "in two")
        .file("../user/a.txt", "at home")
}

#[test]
fn with_no_root_nothing_is_reachable() {
    for era in Era::BOTH {
        let scratch = two_projects();
        scratch.serve(&[]).connect(era).read("one/a.txt").fails_with("--root");
        scratch.serve(&[]).with_roots(&[]).connect(era).read("one/a.txt").fails_with("--root");
    }
}

#[test]
fn a_client_and_an_operator_reach_only_their_overlap() {
    for era in Era::BOTH {
        let scratch = two_projects();
        let [all, one, two] = ["root", "root/one", "root/two"].map(|path| scratch.absolute(path));
        for (operator, client) in [(&all, &one), (&one, &all), (&one, &one)] {
            let mut client =
                scratch.serve(&["--root", operator]).with_roots(&[client]).connect(era);
            assert_has(&client.read("a.txt").ok(), "in one");
            client.read("../two/a.txt").fails_with(&format!("outside the roots ({one})"));
        }
        scratch
            .serve(&["--root", &one])
            .with_roots(&[&two])
            .connect(era)
            .read("a.txt")
            .fails_with("do not overlap");
        scratch
            .serve(&["--root", &one])
            .with_roots(&["file:///gone"])
            .connect(era)
            .read("a.txt")
            .fails_with("/gone");
    }
}

#[test]
fn home_is_a_root_only_when_spelled_out() {
    let scratch = two_projects();
    let (home, one) = (scratch.absolute("user"), scratch.absolute("root/one"));
    for wide in [&home, "/", &scratch.absolute("")] {
        scratch
            .serve(&[])
            .with_roots(&[wide])
            .connect(Era::Legacy)
            .read("a.txt")
            .fails_with("home folder");
    }
    scratch
        .serve(&["--root", "../user"])
        .connect(Era::Legacy)
        .read("a.txt")
        .fails_with("home folder");
    assert_has(
        &scratch.serve(&["--root", &home]).connect(Era::Legacy).read("a.txt").ok(),
        "at home",
    );
    // Too wide to be a root, it can still be the ceiling.
    assert_has(
        &scratch
            .serve(&["--root", ".."])
            .with_roots(&[&one])
            .connect(Era::Legacy)
            .read("a.txt")
            .ok(),
        "in one",
    );
}

#[cfg(unix)]
#[test]
fn roots_are_read_as_clients_spell_them() {
    let scratch = Scratch::new().file("my dir #1/é/a.txt", "found").link("../alias", "root");
    let (plain, root) = (scratch.absolute("root/my dir #1/é"), scratch.absolute("root"));
    let escaped = format!("{root}/my%20dir%20%231/%C3%A9");
    for uri in [
        format!("file://{escaped}"),
        format!("file://{escaped}/"),
        format!("file://localhost{escaped}"),
        format!("FILE:{escaped}"),
        format!("file://{plain}"),
        plain.clone(),
    ] {
        let mut client =
            scratch.serve(&[]).with_roots(&["https://example.com/x", &uri]).connect(Era::Legacy);
        assert_has(&client.read("a.txt").ok(), "found");
    }
    let alias = scratch.absolute("alias/my dir #1/é");
    let mut client = scratch.serve(&[]).with_roots(&[&alias]).connect(Era::Legacy);
    client.read(&format!("{alias}/a.txt")).ok();
    client.read(&format!("{plain}/a.txt")).ok();
}

#[test]
fn changed_roots_apply_to_the_next_call() {
    for era in Era::BOTH {
        let scratch = two_projects();
        let (name, root) = (Rc::new(Cell::new("one")), scratch.root.clone());
        let current = name.clone();
        let roots =
            move |_: &_| Some(Ok(json!({ "roots": [{ "uri": root.join(current.get()) }] })));
        let mut client = scratch.serve(&[]).on_roots(roots).connect(era);
        assert_has(&client.read("a.txt").ok(), "in one");
        client.read("a.txt").ok();
        assert_eq!(client.asked.len(), if era == Era::Legacy { 1 } else { 2 });
        name.set("two");
        if era == Era::Legacy {
            client.notify("notifications/roots/list_changed", json!({}));
        }
        assert_has(&client.read("a.txt").ok(), "in two");
    }
}

#[test]
fn a_client_that_fails_to_list_roots_never_widens_them() {
    let scratch = two_projects();
    let client = |code| {
        scratch.serve(&["--root", "one"]).on_roots(move |_| Some(Err(code))).connect(Era::Legacy)
    };
    assert_has(&client(-32601).read("a.txt").ok(), "in one");
    client(-32603).read("a.txt").fails_with("did not list them");
}

#[test]
fn a_tool_that_needs_no_files_asks_for_no_roots() {
    for era in Era::BOTH {
        let scratch = Scratch::new();
        let mut client = scratch.serve(&[]).with_roots(&[]).connect(era);
        client.call("list_ollama_connections", json!({})).ok();
        assert!(client.asked.is_empty());
    }
}

#[cfg(unix)]
#[test]
fn a_root_is_the_folder_now_at_its_path_and_never_a_link() {
    let scratch = two_projects();
    let mut client = scratch.serve(&["--root", "one"]).connect(Era::Legacy);
    client.read("a.txt").ok();
    let rename =
        |from, to| std::fs::rename(scratch.root.join(from), scratch.root.join(to)).unwrap();
    rename("one", "old");
    rename("two", "one");
    assert_has(&client.read("a.txt").ok(), "in two");
    rename("one", "two");
    std::os::unix::fs::symlink(scratch.top.join("user"), scratch.root.join("one")).unwrap();
    client.read("a.txt").fails_with("the root");
}
