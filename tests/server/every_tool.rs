//! What must hold for each tool in the list, whichever are added later.

use serde_json::{Map, Value, json};

use crate::support::{Ollama, Scratch};

fn plausible(schema: &Value) -> Value {
    match (schema["type"].as_str(), &schema["enum"][0]) {
        (_, choice @ Value::String(_)) => choice.clone(),
        (Some("string"), _) => "a.py".into(),
        (Some("boolean"), _) => false.into(),
        (Some("array"), _) => json!([plausible(&schema["items"])]),
        (Some("object"), _) => required_of(schema).into(),
        _ => 1.into(),
    }
}

fn required_of(schema: &Value) -> Map<String, Value> {
    let names = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let value = |name| {
        if name == "model_name" { "alpha".into() } else { plausible(&schema["properties"][name]) }
    };
    names.map(|name| (name.to_owned(), value(name))).collect()
}

/// Empty, huge and odd values of the right type, and one of another.
fn awkward(schema: &Value) -> Vec<Value> {
    match schema["type"].as_str() {
        Some("string") => {
            vec![
                "".into(),
                " \0\u{202e}é\n".into(),
                "é*/".repeat(30_000).into(),
                ("({".repeat(20_000) + &"*})".repeat(20_000)).into(),
                json!([1]),
            ]
        }
        Some("array") => vec![
            json!([]),
            json!([null]),
            vec![plausible(&schema["items"]); 1500].into(),
            "x".into(),
        ],
        Some("object") => vec![json!({}), json!({ "num_ctx": 1e30, "": [] }), 1.into()],
        Some("boolean") => vec!["perhaps".into()],
        _ => {
            vec![0.into(), (-1).into(), u32::MAX.into(), u64::MAX.into(), 1e300.into(), "x".into()]
        }
    }
}

#[test]
fn no_argument_crashes_a_tool() {
    let ollama = Ollama::healthy();
    let scratch = Scratch::repository()
        .variable("OLLAMA_HOST", &ollama.url)
        .variable("TOOLPEN_MODEL", "alpha");
    let scratch = scratch
        .variable("TOOLPEN_SEARCH__MODEL", "none")
        .file("a.py", "a = 0\n")
        .committed()
        .file("a.py", "a = 1\n")
        .staged();
    let (mut client, mut crashes) = (scratch.client(), Vec::new());
    for tool in client.tools() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        for missing in required_of(schema).keys() {
            let mut arguments = required_of(schema);
            arguments.remove(missing);
            client.call(name, arguments.into()).fails_with(missing);
        }
        for (key, property) in schema["properties"].as_object().unwrap() {
            for value in awkward(property) {
                scratch.write("a.py", "a = 1\n");
                let mut arguments = Value::from(required_of(schema));
                arguments[key] = value;
                let outcome = client.call(name, arguments);
                if outcome.text.contains("crashed") || outcome.text.contains("was stopped") {
                    crashes.push(format!("{name} {key}: {:.300}", outcome.text));
                }
            }
        }
    }
    assert_eq!(crashes, Vec::<String>::new());
    assert!(!client.close().contains("panicked"));
}
