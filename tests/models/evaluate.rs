//! `evaluate_prompt`.

use serde_json::json;

use crate::support::{Ollama, Response, Scratch, assert_has};

#[test]
fn models_are_run_one_after_another_and_each_failure_stays_its_own() {
    let ollama = Ollama::start(|request| {
        (request.is_chat()
            && request.body["model"] == "zeta:7b"
            && request.prompt().contains("pears"))
        .then(|| Response::error(500, "died"))
    });
    let scratch = Scratch::new().variable("OLLAMA_HOST", &ollama.url).file("a.txt", "pears");
    let cases = json!([{ "data": "{{data}}", "expect": "plums" }, { "file_path": "a.txt", "expect": "PEARS" }, { "data": "free" }]);
    let mut client = scratch.client();
    let mut evaluate = |models, cases| {
        client.call(
            "evaluate_prompt",
            json!({ "prompt_template": "Say {{data}}", "model_names": models, "cases": cases }),
        )
    };
    let report = evaluate(json!(["alpha", "absent", "zeta:7b"]), cases).json();

    let asked: Vec<_> = ollama.chats().iter().map(|chat| chat.body["model"].clone()).collect();
    assert_eq!(asked, ["alpha", "alpha", "alpha", "zeta:7b", "zeta:7b", "zeta:7b"]);
    let [alpha, absent, zeta] = &report["models"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_eq!((&alpha["pass_rate"], &zeta["pass_rate"]), (&json!(0.5), &json!(0.0)));
    assert_eq!(alpha["results"][0]["reply"], "echo: Say {{data}}");
    assert!(alpha["results"][2]["passed"].is_null() && alpha["median_latency_ms"].is_u64());
    assert_has(&absent["error"].to_string(), "not installed");
    assert_has(&zeta["results"][1]["error"].to_string(), "died");

    evaluate(json!(["alpha"]), json!([{ "data": "a" }, {}])).fails_with("cases[1] needs");
    evaluate(json!(["absent"]), json!([{ "data": "a" }])).fails_with("no model could be run");
    evaluate(json!([]), json!([{ "data": "a" }])).fails_with("at least one");
    assert_eq!(ollama.chats().len(), 6);
}
