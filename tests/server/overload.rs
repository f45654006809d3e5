//! Under load, or under the system's limits, calls wait their turn and memory stays bounded.

use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::review::{bug_finder, review, reviewed_by};
use crate::support::{Client, Era, Scratch, Site, assert_has, eventually};

fn call_at_once(client: &mut Client, tool: &str, arguments: impl Iterator<Item = Value>) {
    let calls: Vec<_> = arguments.map(|arguments| client.begin_call(tool, arguments)).collect();
    for id in calls {
        client.finish_call(id).ok();
    }
}

fn read_at_once(client: &mut Client, count: usize) {
    call_at_once(
        client,
        "get_file_content",
        std::iter::repeat_n(json!({ "file_path": "a" }), count),
    );
}

#[test]
fn calls_wait_when_threads_are_few() {
    let scratch = Scratch::new().file("a", "x");
    let mut command = scratch.limited("-u 64", &["--root", "."]);
    if !scratch.hand_to_stranger(&mut command, 54_323) {
        return;
    }
    let mut client = Client::spawn(command).connect(Era::Legacy);
    read_at_once(&mut client, 200);
    client.close();
}

#[test]
fn calls_wait_when_address_space_or_descriptors_are_few() {
    for limit in ["-v 4000000", "-n 128"] {
        let scratch = Scratch::new().file("a", "x");
        let mut client =
            Client::spawn(scratch.limited(limit, &["--root", "."])).connect(Era::Legacy);
        read_at_once(&mut client, 200);
        client.close();
    }
}

#[test]
fn parallel_edits_of_one_file_all_land_in_bounded_memory() {
    const EDITS: usize = 60;
    let marks: String = (0..EDITS).map(|number| format!("<{number}>\n")).collect();
    let scratch = Scratch::new().file("a", marks + &format!("{}\n", "x".repeat(999)).repeat(1000));
    let mut client = scratch.client();
    client.edit("a", "<0>", "done").ok();
    let before = client.peak_mib();
    let edit = |number| json!({ "file_path": "a", "edits": [{ "old_text": format!("<{number}>"), "new_text": "done" }] });
    call_at_once(&mut client, "edit_file", (1..EDITS).map(edit));
    assert_eq!(scratch.text("a").matches("done").count(), EDITS);
    // The calls that run at once take 80 to 170 MiB, by how they overlap.
    assert!(client.peak_mib() < before + 250, "{before} MiB grew to {}", client.peak_mib());
}

#[test]
fn a_client_that_stops_reading_is_not_queued_for_and_the_server_ends_with_its_input() {
    const CALLS: usize = 400;
    let scratch =
        Scratch::new().config("limits.page_chars = 1000000").file("a", "x".repeat(1_000_000));
    let mut server = scratch
        .toolpen(&["--root", "."])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = server.stdin.take().unwrap();
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    for id in 0..CALLS {
        let params =
            json!({ "name": "get_file_content", "arguments": { "file_path": "a" }, "_meta": meta });
        writeln!(
            input,
            "{}",
            json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
        )
        .unwrap();
    }
    let megabytes_read = || {
        let counters = fs::read_to_string(format!("/proc/{}/io", server.id())).unwrap();
        counters.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() / 1_000_000
    };
    let mut history = Vec::new();
    eventually("it stops working", || {
        history.push(megabytes_read());
        history.len() > 200
            && history.last() == history.get(history.len() - 200)
            && megabytes_read() > 10
    });
    assert!(megabytes_read() < CALLS / 4, "it read {} MB for nobody", megabytes_read());
    drop(input);
    eventually("it ends", || server.try_wait().unwrap().is_some());
}

#[test]
fn an_external_server_ends_however_toolpen_does() {
    let ollama = crate::support::review::caller_of(json!([]), false);
    for signal in ["TERM", "INT", "HUP", "KILL"] {
        let scratch = reviewed_by(&ollama).file("a", "1\n").staged();
        // It never reads its input, and has a child of its own.
        let server = scratch.script(
            "../user/server",
            &format!("sleep 300 & echo $! >{}; wait", scratch.absolute("child")),
        );
        let scratch = scratch.config(format!("[external.x]\ncommand = '{server}'\ntools = ['x']"));
        let mut client = scratch.client();
        client.begin_call("review_changes", json!({}));
        eventually("it starts", || {
            scratch.exists("../child") && scratch.text("../child").ends_with('\n')
        });
        let status = format!("/proc/{}/status", scratch.text("../child").trim());
        let is_alive =
            || fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie"));
        assert!(is_alive());
        let kill = format!("kill -s {signal} {}", client.process_id());
        assert!(scratch.command("sh", &["-c", &kill]).status().unwrap().success());
        eventually("it ends", || !is_alive());
    }
}

#[test]
fn silent_connections_do_not_lock_clients_out() {
    let scratch = Scratch::new().variable("TOOLPEN_TOKEN", "secret");
    let site = Site::start(scratch.limited("-n 256", &["serve", "--http", "--port", "0"]));
    let connect = |number: usize| {
        let mut stream = TcpStream::connect(format!("127.0.0.1:{}", site.port)).unwrap();
        // Half of them start a request, and never finish it.
        stream.write_all(&b"POST /mcp HTTP/1.1\r\n"[..number % 2 * 20]).unwrap();
        stream
    };
    let _silent: Vec<_> = (0..300).map(connect).collect();
    assert_eq!(site.rpc(&[("x-ocr-mcp-token", "secret")], "tools/list", json!({})).status, 200);
}

#[test]
fn an_index_that_is_damaged_under_a_server_is_rebuilt() {
    for is_overwritten in [false, true] {
        let scratch = Scratch::new().variable("TOOLPEN_SEARCH__MODEL", "none");
        (0..200).for_each(|number| {
            scratch.write(&format!("{number}.py"), format!("word{number} = 1\n").repeat(40))
        });
        scratch.write("z.py", "zebra = 1\n");
        scratch.run(&["index"]).ok();
        let mut client = scratch.client();
        assert_eq!(client.found("zebra"), ["z.py"]);
        let damage = if is_overwritten { "echo junk >\"$1\"" } else { ": >\"$1\"" };
        let folder = scratch.absolute("home/cache/search");
        let damaged = scratch
            .command(
                "find",
                &[&folder, "-type", "f", "-print", "-exec", "sh", "-c", damage, "-", "{}", ";"],
            )
            .output()
            .unwrap();
        assert!(!damaged.stdout.is_empty());
        assert_eq!(client.found("zebra"), ["z.py"]);
        assert_eq!(scratch.client().found("zebra"), ["z.py"]);
    }
}

#[test]
fn a_full_cache_makes_room_for_new_reviews() {
    const MOST_ENTRIES: usize = 20_000;
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama).file("a", "one\n").staged();
    review(&mut scratch.client());
    let folder = scratch.home.join("cache/store/review");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    (0..MOST_ENTRIES)
        .for_each(|number| fs::write(folder.join(format!("{number:064}")), "{}").unwrap());
    (0..50).for_each(|number| scratch.write(&format!("{number}"), "new\n"));
    scratch.git("add -A");
    let mut client = scratch.client();
    review(&mut client);
    let asked = ollama.chats().len();
    assert_has(&review(&mut client).to_string(), "\"complete\":true");
    assert_eq!(ollama.chats().len(), asked, "the new replies were not kept");
}
