//! Where a client departs from the protocol, and what the server does about it.

use rmcp::model::CallToolResult;
use serde_json::{Value, json};

use super::client_requests::Context;
use crate::toolbox::Arguments;

pub struct Quirks {
    /// Arguments that the client adds to every tool, for its own use.
    own_arguments: &'static [&'static str],
    /// It takes a first text that is JSON for the structured content, and fails if that is no object.
    parses_text: bool,
}

const NONE: Quirks = Quirks { own_arguments: &[], parses_text: false };

/// By the name that the client gives itself.
const KNOWN: &[(&str, Quirks)] = &[(
    "gemini-cli-mcp-client",
    Quirks { own_arguments: &["wait_for_previous"], parses_text: true },
)];

impl Quirks {
    pub fn of(context: &Context) -> &'static Self {
        let Some(client) = context.client_info() else { return &NONE };
        KNOWN.iter().find(|(name, _)| *name == client.name).map_or(&NONE, |(_, quirks)| quirks)
    }

    pub fn fix_arguments(&self, arguments: &mut Arguments) {
        arguments.retain(|name, _| !self.own_arguments.contains(&name.as_str()));
    }

    pub fn fix_result(&self, mut result: CallToolResult) -> CallToolResult {
        if self.parses_text
            && result.structured_content.is_none()
            && let Some(first) = result.content.iter().find_map(|block| block.as_text())
            && first.text.parse::<Value>().is_ok_and(|json| !json.is_object())
        {
            result.structured_content = Some(json!({}));
        }
        result
    }
}
