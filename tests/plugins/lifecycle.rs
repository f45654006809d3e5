//! Plugins as they are dropped in, installed, replaced and removed.

use std::fs;

use serde_json::json;

use crate::support::{
    Client, Era, Ollama, PROBE, Response, Scratch, assert_has, assert_lacks, eventually, patched,
    sha256,
};

const INSTALLED: &str = "../home/plugins/probe.wasm";

fn offers_probe(client: &mut Client) -> bool {
    client.tools().iter().any(|tool| tool["name"] == "probe")
}

#[test]
fn clients_of_both_eras_are_told_when_a_plugin_comes_and_goes() {
    for era in Era::BOTH {
        let scratch = Scratch::new();
        let mut client = scratch.serve(&[]).connect(era);
        if era == Era::Modern {
            client.begin(
                "subscriptions/listen",
                json!({ "notifications": { "toolsListChanged": true } }),
            );
            client.await_notice("notifications/subscriptions/acknowledged");
        }
        assert!(!offers_probe(&mut client));
        scratch.write(INSTALLED, PROBE);
        client.await_notice("notifications/tools/list_changed");
        assert!(offers_probe(&mut client));
        fs::remove_file(scratch.root.join(INSTALLED)).unwrap();
        client.await_notice("notifications/tools/list_changed");
        assert!(!offers_probe(&mut client));
    }
}

#[test]
fn a_call_in_flight_outlives_its_plugin() {
    let scratch = Scratch::new().with_probe();
    let mut client = scratch.serve(&[]).on_question(|_| None).connect(Era::Modern);
    let mut call = json!({ "name": "probe", "arguments": { "action": "ask_twice" } });
    let mut result = client.request_once("tools/call", call.clone())["result"].take();
    for (field, change) in [("first", Some("half a fi")), ("second", None)] {
        match change {
            Some(bytes) => scratch.write(INSTALLED, bytes),
            None => drop(scratch.run(&["plugin", "remove", "probe"]).ok()),
        }
        eventually("it was unloaded", || !offers_probe(&mut client));
        call["requestState"] = result["requestState"].take();
        call["inputResponses"] =
            json!({ field: { "action": "accept", "content": { field: field } } });
        result = client.request_once("tools/call", call.clone())["result"].take();
    }
    assert_eq!(result["content"][0]["text"], "first second");
}

#[test]
fn each_bad_file_is_named_with_its_cause_and_the_rest_work() {
    let scratch = Scratch::new().with_probe();
    scratch.run(&["tools"]).ok();
    let other_version = patched("provider@1.3.0", "provider@2.0.0");
    let bad: [(&str, &[u8], &str); 8] = [
        ("text", b"not wasm", "not a WebAssembly file"),
        ("core", b"\0asm\x01\0\0\0", "wasm32-wasip2"),
        ("empty", b"\0asm\x0d\0\x01\0", "not a toolpen plugin"),
        ("half", &PROBE[..PROBE.len() / 2], "partly copied"),
        ("future", &other_version, "built for toolpen:plugin 2.0.0"),
        ("a-twin", PROBE, "the tool probe belongs to the plugin probe"),
        ("Code_Search", PROBE, "a built-in plugin has that name"),
        ("..", PROBE, "letters, digits"),
    ];
    bad.iter()
        .for_each(|(name, bytes, _)| scratch.write(&format!("../home/plugins/{name}.wasm"), bytes));
    // The owner keeps its names even when it is the newer file.
    scratch.write(INSTALLED, PROBE);
    #[cfg(unix)]
    let scratch = scratch
        .file("mine.wasm", PROBE)
        .link("../home/plugins/linked.wasm", "../../root/mine.wasm");

    let list = scratch.run(&["plugin", "list"]).ok();
    for (name, _, cause) in
        bad.iter().chain(cfg!(unix).then_some(&("linked", PROBE, "it is a link")))
    {
        assert_has(list.lines().skip_while(|line| line != name).nth(1).unwrap(), cause);
    }
    let mut client = scratch.client();
    client.call("probe", json!({ "action": "count" })).ok();
    assert_has(&client.close(), "a-twin.wasm was not loaded");
}

#[test]
fn install_shows_what_it_asks_for_and_grants_nothing() {
    let scratch = Scratch::new().file("probe.wasm", PROBE).file("a.txt", "mine");
    let mut client = scratch.client();
    let declined = scratch.run(&["plugin", "install", "probe.wasm"]);
    assert!(declined.is_error && !scratch.exists(INSTALLED));
    for part in [
        &sha256(PROBE),
        "tool probe_reach: Use a capability.",
        "change the workspace",
        "http=HOST",
        "--yes",
    ] {
        assert_has(&declined.text, part);
    }
    assert_lacks(&declined.text, "external");

    scratch.run(&["plugin", "install", "probe.wasm", "--yes"]).ok();
    client
        .call("probe", json!({ "action": "read" }))
        .fails_with("`toolpen plugin allow probe read`");
    assert_has(
        &scratch.run(&["plugin", "install", "probe.wasm", "--yes", "--name", "twin"]).text,
        "belongs to the plugin probe",
    );
}

#[test]
fn a_download_must_have_the_digest_that_was_named() {
    let (scratch, site) = (Scratch::new(), Ollama::start(|_| Some(Response::Bytes(PROBE.into()))));
    let url = format!("{}/v1/probe.wasm?x=1", site.url);
    scratch.run(&["plugin", "install", &url, "--yes"]).fails_with("give --sha256");
    scratch
        .run(&["plugin", "install", &url, "--yes", "--sha256", &sha256(b"other")])
        .fails_with("was not installed");
    assert!(!scratch.exists(INSTALLED));
    scratch
        .run(&["plugin", "install", &url, "--yes", "--sha256", &sha256(PROBE).to_uppercase()])
        .ok();
    assert_eq!(scratch.bytes(INSTALLED), PROBE);
}

#[test]
fn remove_takes_the_rights_and_the_data_too() {
    let scratch = Scratch::new().with_probe().allowing(&["read"]);
    scratch.client().reach("store_set", "key").ok();
    scratch.run(&["plugin", "remove", "probe"]).ok();
    assert_lacks(&scratch.run(&["plugin", "list"]).ok(), "probe");
    for path in [
        "plugins/probe.wasm",
        "state/grants/probe.json",
        "state/store/probe",
        "cache/plugins/probe",
    ] {
        assert!(!scratch.home.join(path).exists(), "{path}");
    }
    scratch.run(&["plugin", "remove", "files"]).fails_with("built in");
    scratch.run(&["plugin", "remove", "../config"]).fails_with("no plugin named");
}

#[test]
fn new_refuses_to_overwrite_or_to_take_a_bad_name() {
    let scratch = Scratch::new();
    scratch.run(&["plugin", "new", "my-notes", "--lang", "js"]).ok();
    assert_has(&scratch.text("my-notes/plugin.js"), "name: \"my_notes\"");
    scratch.run(&["plugin", "new", "my-notes"]).fails_with("exists");
    scratch.run(&["plugin", "new", "../out"]).fails_with("letters, digits");
    scratch.run(&["plugin", "new", "files"]).fails_with("built-in");
}
