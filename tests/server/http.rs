//! Who gets in over HTTP, and what they reach. tests/real has the official clients and the
//! conformance suite.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::{Scratch, Site, assert_has, assert_lacks};

const EXTENSION: (&str, &str) = ("origin", "chrome-extension://abc");

fn list(site: &Site, headers: &[(&str, &str)]) -> u16 {
    site.rpc(headers, "tools/list", json!({})).status
}

fn hello(version: &str) -> Value {
    json!({ "protocolVersion": version, "capabilities": {}, "clientInfo": { "name": "test", "version": "0" } })
}

#[test]
fn a_token_is_made_once_and_is_needed() {
    let scratch = Scratch::new();
    let site = scratch.site(&[]);
    let token = scratch.text("../home/state/token");
    let refused = site.rpc(&[], "tools/list", json!({}));
    assert_eq!(refused.status, 401);
    assert!(
        refused.body.starts_with(r#"{"error":"Unauthorized","#)
            && refused.body.contains("toolpen setup")
    );
    assert_eq!(list(&site, &[("x-ocr-mcp-token", &token[1..])]), 401);
    assert_eq!(list(&site, &[("x-ocr-mcp-token", &token)]), 200);
    assert_eq!(list(&scratch.site(&[]), &[("authorization", &format!("bearer {token}"))]), 200);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&scratch.home.join("state/token").metadata().unwrap())
            & 0o077,
        0
    );

    let site = scratch.variable("TOOLPEN_TOKEN", "chosen").site(&[]);
    assert_eq!(
        [&*token, "chosen"].map(|token| list(&site, &[("x-ocr-mcp-token", token)])),
        [401, 200]
    );
}

#[test]
fn the_browser_client_needs_no_session() {
    let scratch = Scratch::new().variable("TOOLPEN_TOKEN", "secret").file("a.txt", "mine");
    let site = scratch.site(&["--root", "."]);
    let preflight = site.send(
        "OPTIONS",
        "/any",
        &[EXTENSION, ("access-control-request-private-network", "true")],
        "",
    );
    assert_eq!(preflight.status, 204);
    for (name, value) in [
        ("allow-origin", EXTENSION.1),
        ("allow-private-network", "true"),
        ("allow-headers", "X-OCR-MCP-Token"),
    ] {
        assert_has(preflight.headers[format!("access-control-{name}")].to_str().unwrap(), value);
    }
    assert_eq!(
        site.send("GET", "/health", &[], "").body,
        r#"{"status":"ok","server":"ollama-code-review-mcp"}"#
    );
    assert_eq!(
        site.send("POST", "/retire", &[("x-ocr-mcp-token", "secret")], "").body,
        r#"{"error":"Not found"}"#
    );

    let headers =
        [EXTENSION, ("x-ocr-mcp-token", "secret"), ("mcp-protocol-version", "2024-11-05")];
    assert!(
        !site
            .rpc(&headers, "initialize", hello("2024-11-05"))
            .headers
            .contains_key("mcp-session-id")
    );
    let call = |name, arguments| {
        site.rpc(&headers, "tools/call", json!({ "name": name, "arguments": arguments }))
    };
    let reply = call("get_file_content", json!({ "file_path": "a.txt" }));
    assert!(reply.body.contains("mine") && reply.headers["vary"] == "Origin");
    let config = call("get_config", json!({})).body;
    assert!(config.contains(r#"\"authTokenConfigured\": true"#) && !config.contains("secret"));
}

#[test]
fn host_and_origin_are_enforced() {
    let scratch = Scratch::new().config(
        "token = 't'\nhttp.allowed_origins = ['https://app.example', 'chrome-extension://*']",
    );
    let (closed, open) = (scratch.site(&[]), scratch.site(&["--no-auth"]));
    for (header, statuses) in [
        (("origin", "https://app.example"), [200, 200]),
        (EXTENSION, [200, 403]),
        (("origin", "https://app.example.other"), [403, 403]),
        (("origin", "null"), [403, 403]),
        (("host", "other.example"), [403, 403]),
        (("host", "localhost"), [200, 200]),
    ] {
        assert_eq!(
            [list(&closed, &[header, ("x-ocr-mcp-token", "t")]), list(&open, &[header])],
            statuses,
            "{header:?}"
        );
    }
    let scratch = scratch.config("token = 't'\nhttp.allowed_origins = []");
    assert_eq!(list(&scratch.site(&[]), &[EXTENSION, ("x-ocr-mcp-token", "t")]), 403);
    scratch
        .config("http.allowed_origins = ['https://*']")
        .run(&["tools"])
        .fails_with("no wildcard");
}

#[test]
fn a_client_can_narrow_the_roots_but_never_choose_them() {
    let scratch =
        Scratch::new().file("a/x.txt", "in a").file("b/x.txt", "in b").file("../x.txt", "outside");
    let read = |site: &Site, root: &str| {
        let headers = [
            ("mcp-protocol-version", "2026-07-28"),
            ("mcp-method", "tools/call"),
            ("mcp-name", "get_file_content"),
        ];
        let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": { "roots": {} } });
        let mut params = json!({ "name": "get_file_content", "arguments": { "file_path": "x.txt" }, "_meta": meta });
        let mut first: Value =
            serde_json::from_str(&site.rpc(&headers, "tools/call", params.clone()).body).unwrap();
        params["requestState"] = first["result"]["requestState"].take();
        params["inputResponses"] = json!({ "roots": { "roots": [{ "uri": format!("file://{}", scratch.absolute(root)) }] } });
        site.rpc(&headers, "tools/call", params).body
    };
    let site = scratch.site(&["--no-auth", "--root", "."]);
    assert_has(&read(&site, "root/a"), "in a");
    assert_has(&read(&site, "root/b"), "in b");
    assert_lacks(&read(&site, ""), "outside");
    assert_has(&read(&scratch.site(&["--no-auth"]), "root/a"), "--root FOLDER");
}

#[test]
fn bodies_and_sessions_are_capped() {
    let scratch = Scratch::new().config("limits.message_mib = 1");
    let site = scratch.site(&["--no-auth"]);
    assert_has(
        &site.send("POST", "/mcp", &[], &" ".repeat((1 << 20) + 1)).body,
        "limits.message_mib",
    );
    assert!((400..500).contains(&site.send("POST", "/mcp", &[], "{").status));
    let open = || site.rpc(&[], "initialize", hello("2025-11-25"));
    let first = open().headers["mcp-session-id"].to_str().unwrap().to_owned();
    assert_eq!((1..).find(|_| open().status == 503), Some(1024));
    site.send("DELETE", "/mcp", &[("mcp-session-id", &first)], "");
    assert_eq!(list(&site, &[("mcp-session-id", &first)]), 404);
    assert_eq!(open().status, 200);
}

#[test]
fn only_an_earlier_toolpen_gives_up_its_port() {
    let scratch = Scratch::new();
    let mut earlier = scratch.site(&[]);
    let port = earlier.port.clone();
    scratch.run(&["serve", "--http", "--root", ".", "--port", &port]).fails_with("another toolpen");
    let later = scratch.site(&["--port", &port, "--take-over"]);
    assert!(earlier.process.wait().unwrap().success());
    assert_eq!(later.send("GET", "/health", &[], "").status, 200);

    let stranger = TcpListener::bind("127.0.0.1:0").unwrap();
    stranger.set_nonblocking(true).unwrap();
    let port = stranger.local_addr().unwrap().port().to_string();
    scratch
        .run(&["serve", "--http", "--root", ".", "--port", &port, "--take-over"])
        .fails_with("another program");
    assert!(stranger.accept().is_err());
}

#[cfg(unix)]
#[test]
fn it_ends_cleanly_when_asked() {
    let scratch = Scratch::new();
    let mut site = scratch.site(&["--no-auth"]);
    site.rpc(&[], "initialize", hello("2025-11-25"));
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&site.process),
        rustix::process::Signal::TERM,
    )
    .unwrap();
    assert!(site.process.wait().unwrap().success());
}
