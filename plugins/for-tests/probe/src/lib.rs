//! A plugin that misbehaves on request, so that the tests can watch the host contain it.

mod reach;

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolpen_sdk::{Content, Effect, Media, NoArguments, Output, Plugin, Result};
use toolpen_sdk::{models, store, user, workspace};

toolpen_sdk::plugin!(
    spin_if_told()
        .tool("probe", Effect::Reads, probe)
        .tool("probe_reach", Effect::Destroys, reach::reach)
        .tool("probe_reach_reading", Effect::Reads, reach::reach)
        .tool("probe_reach_adding", Effect::Adds, reach::reach)
        .tool("probe_rich", Effect::Reads, rich_result)
        .title("A rich result")
        .output_schema::<Picture>()
        .idempotent(true)
        .open_world(false)
        .resource("probe://note", "note", "A fixed note", "text/plain", || Ok("noted".into()))
        .prompt("probe_greeting", greeting)
);

/// A test changes these bytes in the component, to get one that never describes itself.
fn spin_if_told() -> Plugin {
    while black_box("mood:calm").ends_with("wild") {}
    Plugin::default()
}

/// Do one thing that a plugin should not, or cannot.
#[derive(Deserialize, JsonSchema)]
struct Probe {
    action: Action,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Count,
    Panic,
    Spin,
    Sleep,
    Allocate,
    Recurse,
    Flood,
    FloodStdout,
    FloodLog,
    FloodProgress,
    HoardHandles,
    FillStore,
    Print,
    WasiFile,
    WasiEnvironment,
    Read,
    Write,
    Models,
    AskTwice,
}

static CALLS: AtomicU32 = AtomicU32::new(0);

fn probe(Probe { action }: Probe) -> Result<String> {
    Ok(match action {
        Action::Count => (CALLS.fetch_add(1, Ordering::Relaxed) + 1).to_string(),
        Action::Panic => panic!("the probe gave up"),
        Action::Spin => loop {
            black_box(());
        },
        Action::Sleep => loop {
            std::thread::sleep(Duration::from_secs(3600));
        },
        Action::Allocate => loop {
            black_box(vec![1u8; 1 << 20]).leak();
        },
        Action::Recurse => recurse(u32::MAX).to_string(),
        Action::Flood => "x".repeat(20 << 20),
        Action::FloodStdout => loop {
            println!("{}", "x".repeat(1000));
        },
        Action::FloodLog => {
            (0..10_000).for_each(|_| user::log(user::Level::Error, &"x".repeat(10_000)));
            "logged".into()
        }
        Action::FloodProgress => loop {
            user::progress(0, 0, "busy");
        },
        Action::HoardHandles => loop {
            std::mem::forget(wasip2::http::types::Fields::new());
        },
        Action::FillStore => {
            (0..).try_for_each(|key: u32| {
                store::set(store::Shelf::State, &key.to_string(), &vec![0; 8 << 20])
            })?;
            "filled".into()
        }
        Action::Print => {
            println!("this is not JSON-RPC");
            "printed".into()
        }
        Action::WasiFile => format!("{:?}", std::fs::read_dir("/").map(Iterator::count)),
        Action::WasiEnvironment => std::env::vars().count().to_string(),
        Action::Read => workspace::read_text("a.txt")?.text,
        Action::Write => workspace::write_text("a.txt", "", &workspace::Expected::Anything)?.sha256,
        Action::Models => models::connections()?.len().to_string(),
        Action::AskTwice => format!("{} {}", ask("first"), ask("second")),
    })
}

fn recurse(depth: u32) -> u32 {
    if depth == 0 { 0 } else { black_box(recurse(black_box(depth - 1))) + 1 }
}

fn ask(field: &str) -> String {
    let question = user::Question {
        message: format!("The {field} word?"),
        field: field.into(),
        choices: Vec::new(),
    };
    user::ask(&question).unwrap_or_else(|unanswered| format!("{unanswered:?}"))
}

#[derive(JsonSchema, Serialize)]
struct Picture {
    width: u32,
}

fn rich_result(_: NoArguments) -> Result<Output> {
    let image = Media { mime_type: "image/png".into(), bytes: b"png".to_vec() };
    Ok(Output {
        content: vec![Content::Image(image)],
        structured: Some(serde_json::to_string(&Picture { width: 1 })?),
    })
}

/// Greet someone.
#[derive(Deserialize, JsonSchema)]
struct Greeting {
    /// Who to greet.
    name: String,
}

fn greeting(Greeting { name }: Greeting) -> Result<String> {
    Ok(format!("Greet {name}."))
}
