//! The models capability, through `query_ollama`: exact requests, and every way to fail.

use serde_json::{Value, json};

use crate::support::{
    Client, Era, Ollama, Outcome, Request, Response, Scratch, assert_has, assert_lacks,
};

fn client_of(ollama: &Ollama) -> (Scratch, Client) {
    let scratch = Scratch::new().variable("OLLAMA_HOST", &ollama.url);
    let client = scratch.client();
    (scratch, client)
}

fn query(client: &mut Client, prompt: &str) -> Outcome {
    client.call("query_ollama", json!({ "model_name": "alpha", "prompt": prompt }))
}

fn query_with(client: &mut Client, prompt: &str, options: Value) -> Outcome {
    client.call(
        "query_ollama",
        json!({ "model_name": "alpha", "prompt": prompt, "options": options }),
    )
}

fn windows(ollama: &Ollama) -> Vec<u64> {
    ollama.chats().iter().map(Request::window).collect()
}

#[test]
fn the_request_is_exactly_what_was_asked_and_forbids_cutting() {
    let ollama = Ollama::healthy();
    let (_scratch, mut client) = client_of(&ollama);
    let arguments = json!({
        "model_name": "ALPHA", "prompt": "hi there", "system": "be brief", "think": false,
        "format": { "type": "object" }, "options": { "temperature": 0.5 },
    });
    assert_eq!(client.call("query_ollama", arguments).ok(), "echo: hi there");
    let expected = json!({
        "model": "ALPHA",
        "messages": [{ "role": "system", "content": "be brief" }, { "role": "user", "content": "hi there" }],
        "options": { "temperature": 0.5, "num_predict": 32768, "num_ctx": 4096 },
        "stream": true, "truncate": false, "shift": false, "format": { "type": "object" }, "think": false,
    });
    assert_eq!(ollama.chats()[0].body, expected);
    query_with(&mut client, "x", json!("not an object")).ok();
    client
        .call("query_ollama", json!({ "model_name": "alpha", "prompt": "x", "think": true }))
        .fails_with("cannot think");
    assert_eq!(
        client.call("list_ollama_models", json!({})).json(),
        json!(["zeta:7b", "alpha:latest"])
    );
}

#[test]
fn a_missing_model_is_chosen_anew_in_both_eras() {
    for era in Era::BOTH {
        let ollama = Ollama::healthy();
        let scratch = Scratch::new().variable("OLLAMA_HOST", &ollama.url);
        let ask = |answer: Value| {
            let mut client =
                scratch.serve(&[]).on_question(move |_| Some(answer.clone())).connect(era);
            let outcome =
                client.call("query_ollama", json!({ "model_name": "zeta", "prompt": "hi" }));
            let field = json!({ "type": "string", "title": "Model Name", "enum": ["alpha:latest", "zeta:7b"], "default": "alpha:latest" });
            assert_eq!(
                client.asked[0]["params"]["requestedSchema"]["properties"],
                json!({ "modelName": field })
            );
            outcome
        };
        ask(json!({ "action": "accept", "content": { "modelName": "zeta:7b" } })).ok();
        ask(json!({ "action": "decline" })).fails_with("alpha:latest, zeta:7b");
        ask(json!({ "action": "accept", "content": { "modelName": "other" } }))
            .fails_with("alpha:latest, zeta:7b");
        let mut plain = scratch.serve(&[]).connect(era);
        plain
            .call("query_ollama", json!({ "model_name": "zeta", "prompt": "hi" }))
            .fails_with("alpha:latest, zeta:7b");
        assert_eq!(
            ollama.chats().iter().map(|chat| &chat.body["model"]).collect::<Vec<_>>(),
            ["zeta:7b"]
        );
    }
}

#[test]
fn a_question_that_is_never_answered_times_out() {
    let ollama = Ollama::healthy();
    let scratch =
        Scratch::new().variable("OLLAMA_HOST", &ollama.url).config("limits.question_seconds = 1");
    let mut client = scratch.serve(&[]).on_question(|_| None).connect(Era::Legacy);
    let error = client
        .call("query_ollama", json!({ "model_name": "gone", "prompt": "hi" }))
        .fails_with("in time");
    assert_has(&error, "zeta:7b");
}

#[test]
fn the_window_grows_in_few_steps_and_does_not_shrink() {
    let ollama = Ollama::healthy();
    let (_scratch, mut client) = client_of(&ollama);
    for length in [10, 5000, 12_000, 14_000, 10, 30_000] {
        query(&mut client, &"x".repeat(length)).ok();
    }
    query_with(&mut client, "x", json!({ "num_ctx": 512 })).ok();
    assert_eq!(windows(&ollama), [4096, 4096, 8192, 8192, 8192, 16_384, 512]);
}

#[test]
fn the_window_of_a_loaded_model_is_kept() {
    let loaded =
        json!({ "models": [{ "name": "alpha:latest", "context_length": 10_000 }] }).to_string();
    let ollama = Ollama::start(move |request| {
        (request.path == "/api/ps").then(|| Response::Status(200, loaded.clone()))
    });
    query(&mut client_of(&ollama).1, "hi").ok();
    assert_eq!(windows(&ollama), [10_000]);
}

#[test]
fn a_prompt_denser_than_it_looks_gets_a_larger_window_or_a_clear_error() {
    // One token a byte. A server that ignores `truncate` shows the cut only in its count.
    for refuses in [true, false] {
        let ollama = Ollama::start(move |request| {
            (request.is_chat() && request.prompt().len() as u64 > request.window()).then(|| {
                match refuses {
                    true => Response::error(400, "no"),
                    false => Response::ending("guess", "stop", request.window(), 1),
                }
            })
        });
        let (_scratch, mut client) = client_of(&ollama);
        assert_has(&query(&mut client, &"x".repeat(6000)).ok(), "echo");
        query(&mut client, &"x".repeat(17_000))
            .fails_with("largest context window of alpha, 16384 tokens");
        query_with(&mut client, &"x".repeat(600), json!({ "num_ctx": 512 }))
            .fails_with("(num_ctx) of 512");
        query(&mut client, &"x ".repeat(50_000)).fails_with("too long");
        query(&mut client, "a failure leaves the window as it was").ok();
        assert_eq!(windows(&ollama), [4096, 8192, 8192, 16_384, 512, 8192]);
    }
}

#[test]
fn only_the_callers_own_cap_may_cut_a_reply() {
    let ollama = Ollama::start(|request| match request.prompt() {
        "capped" => Some(Response::ending(
            "half",
            "length",
            10,
            request.body["options"]["num_predict"].as_u64()?,
        )),
        "long" if request.window() < 8192 => {
            Some(Response::ending("half", "length", 10, request.window() - 10))
        }
        "endless" => Some(Response::ending("half", "length", 10, request.window() - 10)),
        _ => None,
    });
    let scratch =
        Scratch::new().variable("OLLAMA_HOST", &ollama.url).config("limits.reply_tokens = 100");
    let mut client = scratch.client();
    assert_eq!(
        query_with(&mut client, "capped", json!({ "num_predict": 5 })).ok(),
        "half\n\n[The reply was cut: it reached num_predict.]"
    );
    query(&mut client, "capped").fails_with("limits.reply_tokens");
    assert_eq!(
        query_with(&mut client, "long", json!({ "num_predict": 99_999 })).ok(),
        "echo: long"
    );
    query_with(&mut client, "endless", json!({ "num_predict": 99_999 })).fails_with("unfinished");
}

#[test]
fn each_fault_is_named_and_the_next_call_works() {
    let ollama = Ollama::start(|request| match request.prompt() {
        "401" => Some(Response::Status(401, "who are you".into())),
        "500" => Some(Response::error(500, "out of memory")),
        "307" => Some(Response::Status(307, "/elsewhere/api/chat".into())),
        "crash" => {
            Some(Response::Lines(vec![Response::words("half"), json!({ "error": "runner died" })]))
        }
        "early" => Some(Response::Lines(vec![Response::words("half")])),
        "html" => Some(Response::Status(200, "<html>".into())),
        "stall" => Some(Response::Stall),
        "musing" => {
            Some(Response::Lines(vec![json!({ "message": { "thinking": "hm" }, "done": true })]))
        }
        "tags" => Some(Response::reply("<think>hm</think>\n\nanswer")),
        _ => None,
    });
    let scratch =
        Scratch::new().variable("OLLAMA_HOST", &ollama.url).config("limits.model_seconds = 3");
    let mut client = scratch.client();
    for (prompt, cause) in [
        ("401", "401 Unauthorized: who are you"),
        ("500", "500 Internal Server Error: out of memory"),
        ("307", "Redirects are not followed"),
        ("crash", "unfinished: runner died"),
        ("early", "unfinished: it ended early"),
        ("html", "other than the expected JSON"),
        ("stall", "limits.model_seconds"),
        ("musing", "gave no answer"),
    ] {
        query(&mut client, prompt).fails_with(cause);
        assert_eq!(query(&mut client, "fine").ok(), "echo: fine");
    }
    assert_eq!(query(&mut client, "tags").ok(), "answer");
}

#[test]
fn a_server_that_is_down_is_named_and_works_once_it_is_up() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let scratch = Scratch::new().variable("OLLAMA_HOST", &format!("localhost:{port}"));
    let mut client = scratch.client();
    assert_has(
        &query(&mut client, "hi").fails_with(&format!("http://localhost:{port}")),
        "ollama serve",
    );
    let _ollama = Ollama::healthy_on(port);
    query(&mut client, "hi").ok();
}

#[test]
fn a_self_signed_certificate_needs_ignore_ssl_or_the_systems_trust() {
    let ollama = Ollama::self_signed();
    let url = &ollama.url;
    let scratch = Scratch::new()
        .config(format!("connections = [{{ name = 'strict', base_url = '{url}' }}, {{ name = 'lax', base_url = '{url}', ignore_ssl = true }}]"))
        .file("trusted.pem", &ollama.certificate);
    let list = |client: &mut Client, name| {
        client.call("list_ollama_models", json!({ "connection_name": name }))
    };
    let mut client = scratch.client();
    list(&mut client, "strict").fails_with("ignore_ssl");
    list(&mut client, "LAX").ok();
    list(&mut client, "strict").fails_with("certificate");
    list(&mut client, "other").fails_with("strict, lax");
    if cfg!(target_os = "linux") {
        list(&mut scratch.variable("SSL_CERT_FILE", "trusted.pem").client(), "strict").ok();
    }
}

#[test]
fn credentials_are_sent_and_never_shown() {
    let ollama = Ollama::start(|request| {
        let echo =
            format!("{} is wrong, as are hunter2 and t0ken", request.headers["authorization"]);
        (request.prompt() == "refuse").then_some(Response::Status(401, echo))
    });
    let (url, host) = (&ollama.url, ollama.url.trim_start_matches("http://"));
    let scratch = Scratch::new().variable("TOOLPEN_LOG", "trace").config(format!(
        "connections = [
            {{ name = 'basic', base_url = '{url}/proxy/ollama/', user = 'me', password = 'hunter2' }},
            {{ name = 'inline', base_url = 'http://me:hunter%32@{host}' }},
            {{ name = 'bearer', base_url = '{url}', token = 't0ken' }},
        ]"
    ));
    let mut client = scratch.client();
    let mut shown = client.call("list_ollama_connections", json!({})).ok();
    for (name, path, header, secret) in [
        ("basic", "/proxy/ollama/api/chat", "Basic bWU6aHVudGVyMg==", "hunter2"),
        ("inline", "/api/chat", "Basic bWU6aHVudGVyMg==", "hunter2"),
        ("bearer", "/api/chat", "Bearer t0ken", "t0ken"),
    ] {
        assert_lacks(&shown, secret);
        let arguments =
            json!({ "model_name": "alpha", "prompt": "refuse", "connection_name": name });
        let error = client.call("query_ollama", arguments).fails_with("401");
        assert_lacks(&error, secret);
        assert_lacks(&error, header);
        let chat = ollama.chats().pop().unwrap();
        assert_eq!((&*chat.path, &*chat.headers["authorization"]), (path, header));
    }
    shown += &client.close();
    for secret in ["hunter", "t0ken", "bWU6"] {
        assert_lacks(&shown, secret);
    }
}

#[test]
fn the_proxy_is_used_except_for_loopback() {
    let (proxy, local) = (Ollama::healthy(), Ollama::healthy());
    let config = format!(
        "connections = [{{ name = 'far', base_url = 'http://ollama.invalid' }}, {{ base_url = '{}' }}]",
        local.url
    );
    let scratch = Scratch::new().config(config).variable("HTTP_PROXY", &proxy.url);
    for name in ["far", "local"] {
        scratch.run(&["call", "list_ollama_models", &format!("connection_name={name}")]).ok();
    }
    assert_eq!(
        proxy.requests().iter().map(|request| &request.path).collect::<Vec<_>>(),
        ["http://ollama.invalid/api/tags"]
    );
    assert_eq!(local.requests().len(), 1);
}

#[test]
fn a_wrong_path_is_not_taken_for_a_missing_model() {
    let ollama = Ollama::start(|_| Some(Response::Status(404, "404 page not found".into())));
    query(&mut client_of(&ollama).1, "hi").fails_with("base_url");
}

#[test]
fn a_token_is_masked_in_a_redirect_however_it_is_encoded() {
    for encoded in ["s3%2Fcr%2Bt%3D", "s3%2fcr%2bt%3d", "s3%252Fcr%252Bt%253D"] {
        let ollama =
            Ollama::start(move |_| Some(Response::Status(307, format!("/login?token={encoded}"))));
        let scratch = Scratch::new()
            .config(format!("[[connections]]\nbase_url = '{}'\ntoken = 's3/cr+t='", ollama.url));
        query(&mut scratch.client(), "hi").fails_with("/login?token=******");
    }
}
