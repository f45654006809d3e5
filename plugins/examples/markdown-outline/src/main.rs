//! A toolpen plugin. Each tool is a function whose argument type gives its schema.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::{Effect, Plugin, Result, bail, workspace};

toolpen_sdk::plugin!(Plugin::default().tool("markdown_outline", Effect::Reads, outline));

/// List the headings of a Markdown file, each with its line number.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Outline {
    /// Absolute, or relative to the first root.
    file_path: String,
}

fn outline(Outline { file_path }: Outline) -> Result<String> {
    let text = workspace::read_text(&file_path)?.text;
    let mut headings = Vec::new();
    let mut is_in_code = false;
    for (number, line) in (1..).zip(text.lines()) {
        is_in_code ^= line.starts_with("```");
        if !is_in_code && line.starts_with('#') && line.trim_start_matches('#').starts_with(' ') {
            headings.push(format!("{number}: {line}"));
        }
    }
    if headings.is_empty() {
        bail!("{file_path} has no headings");
    }
    Ok(headings.join("\n"))
}

// toolpen never calls it. Cargo keeps a hyphen in a program's file name, but not in a library's.
fn main() {}
