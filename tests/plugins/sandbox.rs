//! A plugin that goes wrong costs one call.

use serde_json::json;

use crate::support::{Client, Era, Outcome, PROBE, Scratch, assert_has, patched};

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
        ("flood_stdout", "printed more than"),
        ("flood_progress", "limits.cpu_seconds"),
        ("hoard_handles", "handles"),
    ] {
        probe(&mut client, action).fails_with(cause);
        assert_eq!(probe(&mut client, "count").ok(), "1", "every call has a fresh instance");
    }
    probe(&mut client, "flood_log").ok();
    #[cfg(target_os = "linux")]
    assert!(client.peak_mib() < 256, "the server took {} MiB", client.peak_mib());
    assert!(client.progress.len() < 1500 && client.close().len() < 200_000);
}

/// Filling it takes about a second of CPU time, so it runs under the default limits.
#[test]
fn a_full_store_names_its_cause_and_the_next_call_works() {
    let scratch = Scratch::new().with_probe();
    let mut client = scratch.client();
    probe(&mut client, "fill_store").fails_with("store is full");
    assert_eq!(probe(&mut client, "count").ok(), "1");
    #[cfg(target_os = "linux")]
    assert!(client.peak_mib() < 256, "the server took {} MiB", client.peak_mib());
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
    let waiting = client.begin_call("probe", json!({ "action": "count" }));
    client.request("tools/list", json!({}));
    assert!(!client.has_reply(waiting), "a fifth call ran beside four others");

    for id in spinning {
        client.notify("notifications/cancelled", json!({ "requestId": id }));
    }
    assert_eq!(client.finish_call(waiting).ok(), "1");
}

#[test]
fn a_dropped_in_plugin_can_only_compute() {
    let scratch = Scratch::new().with_probe().file("a.txt", "mine").variable("SECRET", "1");
    let mut client = scratch.client();
    probe(&mut client, "read").fails_with("no right to read the workspace");
    client
        .call("probe_reach", json!({ "with": "write", "target": "a.txt" }))
        .fails_with("no right to change the workspace");
    probe(&mut client, "models").fails_with("no right to use models");
    assert_has(&probe(&mut client, "wasi_file").ok(), "Err(");
    assert_eq!(probe(&mut client, "wasi_environment").ok(), "0");
    assert_eq!(probe(&mut client, "print").ok(), "printed");
    assert_eq!(scratch.text("a.txt"), "mine");
}

/// The probe with one more core module, which runs when the component is instantiated.
fn starting_with(fields: &str, code: &str) -> Vec<u8> {
    let probe = wasmprinter::print_bytes(PROBE).unwrap();
    let (open, _) = probe.rsplit_once(')').unwrap();
    let module = format!("(core module $bad {fields} (func $run {code}) (start $run))");
    wat::parse_str(format!("{open} {module} (core instance (instantiate $bad)))")).unwrap()
}

#[test]
fn a_plugin_that_misbehaves_while_it_loads_holds_up_nothing() {
    let bad = [
        ("describes", patched("mood:calm", "mood:wild"), "limits.cpu_seconds"),
        ("starts", starting_with("", "(loop (br 0))"), "limits.cpu_seconds"),
        (
            "tables",
            starting_with(
                "(table 1 funcref)",
                "(loop (drop (table.grow (ref.null func) (i32.const 9999))) (br 0))",
            ),
            "table",
        ),
        ("memories", starting_with("(memory 60000)", ""), "memories"),
    ];
    let scratch = Scratch::new().config("limits.cpu_seconds = 1").file("a.txt", "mine");
    bad.iter()
        .for_each(|(name, bytes, _)| scratch.write(&format!("../home/plugins/{name}.wasm"), bytes));
    let mut client = scratch.client();
    client.read("a.txt").ok();
    // An unknown name waits for the plugins that are still loading.
    assert!(client.request("tools/call", json!({ "name": "probe" }))["error"].is_object());
    client.read("a.txt").ok();
    let log = client.close();
    for (name, _, cause) in bad {
        assert_has(
            log.split_once(&format!("{name}.wasm was not loaded"))
                .unwrap()
                .1
                .lines()
                .next()
                .unwrap(),
            cause,
        );
    }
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

#[test]
fn a_plugin_that_failed_to_describe_itself_is_not_run_again_until_it_changes() {
    let path = "../home/plugins/probe.wasm";
    let scratch = Scratch::new()
        .file(path, patched("mood:calm", "mood:wild"))
        .config("limits.cpu_seconds = 1");
    assert_has(&scratch.run(&["plugin", "list"]).text, "limits.cpu_seconds");
    // Running it again would have to compile it first.
    let compiled = scratch.home.join("cache/code");
    std::fs::remove_dir_all(&compiled).unwrap();
    assert_has(&scratch.run(&["plugin", "list"]).text, "limits.cpu_seconds");
    assert!(!compiled.exists());
    scratch.write(path, PROBE);
    assert_eq!(scratch.run(&["call", "probe", "action=count"]).ok().trim(), "1");
}
