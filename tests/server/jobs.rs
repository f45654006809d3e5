//! Calls that outlast their request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::{Client, Era, Ollama, Response, Scratch, assert_has, eventually};

/// Answers no chat until the flag is set.
fn held_ollama() -> (Ollama, Arc<AtomicBool>) {
    let is_released = Arc::new(AtomicBool::new(false));
    let flag = is_released.clone();
    let ollama = Ollama::start(move |request| {
        eventually("the chat was let go", || !request.is_chat() || flag.load(SeqCst));
        None
    });
    (ollama, is_released)
}

fn result_of(client: &mut Client, job: &Value) -> crate::support::Outcome {
    loop {
        let outcome = client.call("get_job", json!({ "job_id": job["job_id"] }));
        if !outcome.text.contains("\"running\"") {
            return outcome;
        }
    }
}

#[test]
fn a_background_call_has_its_clients_roots_in_either_era() {
    for era in Era::BOTH {
        let (ollama, is_released) = held_ollama();
        let scratch = Scratch::new().variable("OLLAMA_HOST", &ollama.url).file("a.md", "apples");
        let mut client = scratch.serve(&[]).with_roots(&[&scratch.absolute("root")]).connect(era);
        let batch =
            json!({ "model_name": "alpha", "prompt_template": "{{data}}", "background": true });
        let job = client.call("query_ollama_with_files", batch).json();
        assert_eq!(
            client.call("get_job", json!({ "job_id": job["job_id"] })).json()["status"],
            "running"
        );
        is_released.store(true, SeqCst);
        for _ in 0..2 {
            assert_eq!(
                result_of(&mut client, &job).json()["results"][0]["response"],
                "echo: apples"
            );
        }
    }
}

#[test]
fn a_slow_call_becomes_a_job_by_itself_and_a_failed_job_is_an_error() {
    let (ollama, is_released) = held_ollama();
    let scratch = Scratch::new().variable("OLLAMA_HOST", &ollama.url);
    let mut client = scratch
        .serve(&["--detach-after", "1"])
        .on_question(|_| panic!("a job asked"))
        .connect(Era::Legacy);
    let job = client
        .call("query_ollama", json!({ "model_name": "alpha", "prompt": "hi", "background": false }))
        .json();
    is_released.store(true, SeqCst);
    assert_eq!(result_of(&mut client, &job).ok(), "echo: hi");

    let job = client
        .call("query_ollama", json!({ "model_name": "absent", "prompt": "hi", "background": true }))
        .json();
    result_of(&mut client, &job).fails_with("alpha:latest");
    client.call("get_job", json!({ "job_id": "guess" })).fails_with("no such job");
    client.call("get_job", json!({})).fails_with("job_id");
}

#[test]
fn cancelling_a_job_stops_its_request_and_makes_room() {
    let ollama = Ollama::start(|request| request.is_chat().then_some(Response::Stall));
    let scratch = Scratch::new().variable("OLLAMA_HOST", &ollama.url);
    let mut client = scratch.client();
    let query = json!({ "model_name": "alpha", "prompt": "hi", "background": true });
    let first = client.call("query_ollama", query.clone()).json();
    eventually("it reached the model", || ollama.chats().len() == 1);
    (1..64).for_each(|_| drop(client.call("query_ollama", query.clone()).ok()));
    client.call("query_ollama", query.clone()).fails_with("64 jobs");
    assert_has(
        &client.call("get_job", json!({ "job_id": first["job_id"], "cancel": true })).ok(),
        "cancelled",
    );
    eventually("the request was dropped", || ollama.hang_ups() == 1);
    client.call("query_ollama", query).ok();
}
