//! The tools, resources and prompts that the MCP conformance suite expects of a server.

use serde_json::{Value, json};
use toolpen_sdk::bindings::exports::toolpen::plugin::provider::{
    Body, Description, Document, DocumentInfo, Guest, Prompt, PromptParameter, Tool,
};
use toolpen_sdk::bindings::exports::toolpen::plugin::tool_details;
use toolpen_sdk::{Content, Effect, Error, Media, Output, user, workspace};

type Contents = Result<Vec<Content>, String>;
type Fixture = fn(&Value) -> Contents;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

const TOOLS: [(&str, Fixture); 17] = [
    ("simple_text", |_| say("This is a simple text response for testing.")),
    ("image_content", |_| Ok(vec![image()])),
    ("audio_content", |_| {
        Ok(vec![Content::Audio(Media { mime_type: "audio/wav".into(), bytes: b"RIFF".into() })])
    }),
    ("embedded_resource", |_| Ok(vec![embedded("test://embedded-resource")])),
    ("multiple_content_types", |_| {
        Ok(vec![Content::Text("Three kinds:".into()), image(), embedded("test://mixed")])
    }),
    ("error_handling", |_| Err("This tool always fails.".into())),
    ("tool_with_progress", |_| {
        [0, 50, 100].into_iter().for_each(|done| user::progress(done, 100, "counting"));
        say("Counted.")
    }),
    ("elicitation", |_| ask("username")),
    ("streaming_elicitation", |_| ask("name")),
    ("logging_tool", |_| {
        user::log(user::Level::Info, "only in the server's own log");
        say("Logged.")
    }),
    ("trigger_tool_change", |_| ask_for_a_change()),
    ("trigger_prompt_change", |_| ask_for_a_change()),
    ("input_required_result_elicitation", |_| ask("user_name")),
    // The host lets a call go on only if its ticket is right.
    ("input_required_result_request_state", |_| ask("ok").and_then(|_| say("state-ok"))),
    ("input_required_result_tampered_state", |_| ask("ok")),
    ("input_required_result_multi_round", |_| ask("name").and_then(|_| ask("color"))),
    ("input_required_result_list_roots", |_| say(&format!("{:?}", workspace::roots()))),
];

const PROMPTS: [(&str, &[&str], Fixture); 5] = [
    ("simple_prompt", &[], |_| say("This is a simple prompt for testing.")),
    ("prompt_with_arguments", &["arg1", "arg2"], |arguments| {
        say(&format!("Prompt with arguments: {arguments}"))
    }),
    ("prompt_with_embedded_resource", &["resourceUri"], |arguments| {
        Ok(vec![
            embedded(arguments["resourceUri"].as_str().unwrap_or_default()),
            Content::Text("Read it.".into()),
        ])
    }),
    ("prompt_with_image", &[], |_| Ok(vec![image(), Content::Text("Describe it.".into())])),
    ("input_required_result_prompt", &[], |_| ask("context")),
];

const DOCUMENTS: [&str; 3] =
    ["test://static-text", "test://static-binary", "test://template/{id}/data"];

struct Fixtures;

toolpen_sdk::bindings::export!(Fixtures);

impl tool_details::Guest for Fixtures {
    fn describe_details() -> Vec<tool_details::Details> {
        Vec::new()
    }
}

impl Guest for Fixtures {
    fn describe() -> Description {
        let description = || "A fixture of the conformance suite.".to_owned();
        let tool = |(name, _): (&str, _)| Tool {
            name: format!("test_{name}"),
            description: description(),
            input_schema: json!({ "type": "object" }).to_string(),
            effect: if name.starts_with("trigger_") { Effect::Adds } else { Effect::Reads },
            long_running: false,
        };
        let parameter = |name: &&str| PromptParameter {
            name: (*name).into(),
            description: description(),
            required: true,
        };
        let prompt = |(name, parameters, _): (&str, &[&str], _)| Prompt {
            name: format!("test_{name}"),
            description: description(),
            parameters: parameters.iter().map(parameter).collect(),
        };
        let info = |uri: &str| DocumentInfo {
            uri: uri.into(),
            name: uri.into(),
            description: description(),
            mime_type: document(uri).mime_type,
        };
        Description {
            tools: TOOLS.map(tool).into(),
            prompts: PROMPTS.map(prompt).into(),
            documents: DOCUMENTS.map(info).into(),
        }
    }

    fn call_tool(name: String, arguments: String) -> Result<Output, String> {
        Ok(Output { content: run(TOOLS, &name, &arguments)?, structured: None })
    }

    fn read_document(uri: String) -> Result<Document, String> {
        Ok(document(&uri))
    }

    fn get_prompt(name: String, arguments: String) -> Contents {
        run(PROMPTS.map(|(name, _, fixture)| (name, fixture)), &name, &arguments)
    }
}

fn run<const N: usize>(fixtures: [(&str, Fixture); N], name: &str, arguments: &str) -> Contents {
    let found = fixtures.into_iter().find(|(known, _)| name.strip_prefix("test_") == Some(known));
    found.ok_or("there is no such fixture")?.1(&serde_json::from_str(arguments).unwrap_or_default())
}

fn document(uri: &str) -> Document {
    let (mime_type, body) = match uri {
        "test://static-binary" => ("image/png", Body::Bytes(PNG.into())),
        _ => ("text/plain", Body::Text(format!("This is {uri}."))),
    };
    Document { uri: uri.into(), mime_type: mime_type.into(), body }
}

fn say(text: &str) -> Contents {
    Ok(vec![Content::Text(text.into())])
}

fn ask(field: &str) -> Contents {
    let question = user::Question {
        message: format!("Your {field}?"),
        field: field.into(),
        choices: Vec::new(),
    };
    say(&format!("The answer: {:?}", user::ask(&question)))
}

/// No plugin can change the lists. The test sees this file, and drops another plugin in.
fn ask_for_a_change() -> Contents {
    workspace::write_text("change", "", &workspace::Expected::Anything)
        .map_err(|error| Error::from(error).to_string())?;
    say("Asked.")
}

fn image() -> Content {
    Content::Image(Media { mime_type: "image/png".into(), bytes: PNG.into() })
}

fn embedded(uri: &str) -> Content {
    Content::Document(document(uri))
}
