//! A plugin that goes wrong costs one call.

use serde_json::json;

use crate::support::{Client, Era, Outcome, Scratch, assert_has};

fn probe(client: &mut Client, action: &str) -> Outcome {
    client.call("probe", json!({ "action": action }))
}

#[test]
fn each_fault_names_its_cause_and_the_next_call_works() {
    let scratch = Scratch::new().with_probe().config("[limits]\ncpu_seconds = 1\nmemory_mib = 64");
    let mut client = scratch.client();
    for (action, cause) in [
        ("panic", "the probe gave up"),
        ("spin", "limits.cpu_seconds"),
        ("allocate", "limits.memory_mib"),
        ("recurse", "stack"),
        ("flood", "limits.message_mib"),
    ] {
        probe(&mut client, action).fails_with(cause);
        assert_eq!(probe(&mut client, "count").ok(), "1", "every call has a fresh instance");
    }
}

#[test]
fn a_call_that_only_waits_is_stopped_too() {
    let scratch = Scratch::new().with_probe().config("limits.work_seconds = 1");
    probe(&mut scratch.client(), "sleep").fails_with("limits.work_seconds");
}

#[test]
fn spinning_calls_block_nothing_and_stop_when_cancelled() {
    let scratch = Scratch::new()
        .with_probe()
        .config("[limits]\ncalls = 4\ncpu_seconds = 1000\nwork_seconds = 1000");
    let mut client = scratch.client();
    let spin = |client: &mut Client| {
        let id = client.begin_call("probe", json!({ "action": "spin" }));
        while !client.progress.iter().any(|progress| progress["progressToken"] == id) {
            client.receive();
        }
        id
    };
    let mut spinning = vec![spin(&mut client), spin(&mut client), spin(&mut client)];
    probe(&mut client, "count").ok();
    spinning.push(spin(&mut client));
    probe(&mut client, "count").fails_with("limits.calls");

    for id in spinning {
        client.notify("notifications/cancelled", json!({ "requestId": id }));
    }
    assert!(
        (0..100_000).any(|_| !probe(&mut client, "count").is_error),
        "the cancelled calls never ended"
    );
}

#[test]
fn a_dropped_in_plugin_can_only_compute() {
    let scratch = Scratch::new().with_probe().file("a.txt", "mine").variable("SECRET", "1");
    let mut client = scratch.client();
    probe(&mut client, "read").fails_with("no right to read the workspace");
    probe(&mut client, "write").fails_with("no right to change the workspace");
    probe(&mut client, "models").fails_with("no right to use models");
    assert_has(&probe(&mut client, "wasi_file").ok(), "Err(");
    assert_eq!(probe(&mut client, "wasi_environment").ok(), "0");
    assert_eq!(probe(&mut client, "print").ok(), "printed");
    assert_eq!(scratch.text("a.txt"), "mine");
}

#[test]
fn a_bad_component_is_named_and_the_rest_work() {
    let scratch = Scratch::new()
        .with_probe()
        .file("../home/plugins/broken.wasm", "not wasm")
        .file("../home/plugins/twin.wasm", include_bytes!("fixtures/probe.wasm"));
    let mut client = scratch.client();
    probe(&mut client, "count").ok();
    let log = client.close();
    assert_has(&log, "broken.wasm was not loaded");
    assert_has(&log, "twin.wasm was not loaded: probe belongs to the plugin probe");
}

#[test]
fn damaged_compiled_code_is_never_run() {
    let scratch = Scratch::new().with_probe();
    for entry in std::fs::read_dir(scratch.home.join("cache/code")).unwrap() {
        let path = entry.unwrap().path();
        let mut code = std::fs::read(&path).unwrap();
        code[20_000..200_000].fill(0xff);
        std::fs::write(path, code).unwrap();
    }
    assert_eq!(probe(&mut scratch.client(), "count").ok(), "1");
}

#[test]
fn read_only_hides_the_writing_tools_and_the_host_refuses_them() {
    let scratch = Scratch::new().file("a.txt", "x");
    let mut client =
        scratch.serve(&["--root", ".", "--read-only", "--plugins", "files"]).connect(Era::Legacy);
    let names: Vec<_> = client.tools().iter().map(|tool| tool["name"].clone()).collect();
    assert_eq!(names, ["get_file_content", "list_files"]);
    for (tool, arguments) in [
        ("write_file", json!({ "file_path": "b.txt", "content": "y" })),
        ("update_file", json!({ "file_path": "a.txt", "content": "\u{feff}y" })),
        (
            "edit_file",
            json!({ "file_path": "a.txt", "edits": [{ "old_text": "x", "new_text": "y" }] }),
        ),
        ("move_file", json!({ "file_path": "a.txt", "destination": "b.txt" })),
        ("delete_file", json!({ "file_path": "a.txt" })),
    ] {
        client.call(tool, arguments).fails_with("--read-only");
    }
    assert_eq!(client.call("list_files", json!({})).ok(), "a.txt");
    assert_eq!(scratch.text("a.txt"), "x");
}
