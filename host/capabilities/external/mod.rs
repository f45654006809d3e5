//! The external capability: a model calls other MCP servers' tools, in a bounded loop.

mod client;
mod server;
mod settings;

use std::collections::BTreeMap;
use std::path::PathBuf;

use futures_util::future::join_all;
use serde_json::{Value, json};

pub use self::server::ExternalServer;
pub use self::settings::ExternalSettings;
use super::models::{Request, ToolCall, ToolUse};
use crate::base::activity::Activity;
use crate::base::home::Home;
use crate::base::text;
use crate::capabilities::models::{self};

const MAX_ROUNDS: usize = 4;
const MAX_CALLS: usize = 8;

pub struct ExternalServers(Vec<ExternalServer>);

/// What came of offering the tools to a model.
#[derive(Default)]
pub struct Consultation {
    pub calls: Vec<ExternalCall>,
    /// Servers that failed, and why the model was stopped if it was.
    pub warnings: Vec<String>,
}

pub struct ExternalCall {
    /// Empty if the model named a tool that it was not offered.
    pub server: String,
    pub tool: String,
    /// As JSON.
    pub arguments: String,
    pub outcome: ToolOutcome,
}

/// The text of a tool's result, or the text that says why there is none. The model reads either.
pub type ToolOutcome = Result<String, String>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the external server {server} did not start: {cause}")]
    NotStarted { server: String, cause: String },
    #[error("the external server {server} did not answer: {cause}")]
    NoAnswer { server: String, cause: String },
    #[error("the external server {server} has no tool named {tool}")]
    MissingTool { server: String, tool: String },
    #[error("the user has not allowed that tool")]
    NotAllowed,
    #[error("the arguments are not a JSON object")]
    ArgumentsNotAnObject,
}

/// A tool as the model is offered it.
struct OfferedTool<'a> {
    server: &'a ExternalServer,
    name: String,
    /// With the server's name in front only if another server has a tool of that name.
    alias: String,
    definition: Value,
}

impl ExternalServers {
    pub fn new(settings: &BTreeMap<String, ExternalSettings>, home: &Home) -> Self {
        let server = |(name, settings): (&String, &ExternalSettings)| {
            ExternalServer::new(name.clone(), settings.clone(), home.clone())
        };
        Self(settings.iter().map(server).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &ExternalServer> {
        self.0.iter()
    }

    /// Offers the allowed tools to the model, and runs those that it calls until it calls no more.
    /// No program in the `untrusted` folders is started.
    pub async fn consult(
        &self,
        model: &models::Server,
        request: &Request,
        max_result_bytes: usize,
        untrusted: &[PathBuf],
        activity: &Activity,
    ) -> models::Result<Consultation> {
        let Consultation { mut calls, mut warnings } = Consultation::default();
        let offered = self.offered_tools(untrusted, &mut warnings).await;
        let definitions = offered.iter().map(|tool| tool.definition.clone()).collect();
        let mut tools = ToolUse { definitions, rounds: Vec::new() };
        while !offered.is_empty() {
            if tools.rounds.len() == MAX_ROUNDS || calls.len() == MAX_CALLS {
                warnings.push(format!("the model was stopped after {} tool calls", calls.len()));
                break;
            }
            let requested = match model.chat_with_tools(request, &tools, activity).await {
                Ok((_, requested)) if requested.is_empty() => break,
                Ok((_, requested)) => requested,
                Err(error) if calls.is_empty() => return Err(error),
                Err(error) => {
                    warnings.push(error.to_string());
                    break;
                }
            };
            let mut round = Vec::new();
            for requested in requested.into_iter().take(MAX_CALLS - calls.len()) {
                let mut call = run(&offered, &requested, untrusted).await;
                let (Ok(text) | Err(text)) = &mut call.outcome;
                if text.len() > max_result_bytes {
                    text.replace_range(text.floor_char_boundary(max_result_bytes).., " […]");
                }
                let shown = call.outcome.clone().unwrap_or_else(|error| format!("Error: {error}"));
                round.push((requested, shown));
                calls.push(call);
            }
            tools.rounds.push(round);
        }
        Ok(Consultation { calls, warnings })
    }

    /// Starts every server that is not running, and adds a warning for each that fails.
    async fn offered_tools(
        &self,
        untrusted: &[PathBuf],
        warnings: &mut Vec<String>,
    ) -> Vec<OfferedTool<'_>> {
        let listings = join_all(self.iter().map(|server| server.list_tools(untrusted))).await;
        let mut offered = Vec::<OfferedTool>::new();
        for (server, listing) in self.iter().zip(listings) {
            let tools = match listing {
                Ok(tools) => tools,
                Err(error) => {
                    warnings.push(error.to_string());
                    continue;
                }
            };
            warnings.extend(server.missing_among(&tools).map(|error| error.to_string()));
            for tool in tools.into_iter().filter(|tool| server.allows(&tool.name)) {
                let alias = if offered.iter().any(|other| other.alias == tool.name) {
                    format!("{}_{}", server.name(), tool.name)
                } else {
                    tool.name.clone()
                };
                let description = text::excerpt(&tool.description);
                let function =
                    json!({ "name": alias, "description": description, "parameters": tool.schema });
                let definition = json!({ "type": "function", "function": function });
                offered.push(OfferedTool { server, name: tool.name, alias, definition });
            }
        }
        offered
    }
}

async fn run(
    offered: &[OfferedTool<'_>],
    requested: &ToolCall,
    untrusted: &[PathBuf],
) -> ExternalCall {
    let arguments = requested.arguments.to_string();
    let Some(tool) = offered.iter().find(|tool| tool.alias == requested.name) else {
        return ExternalCall {
            server: String::new(),
            tool: text::excerpt(&requested.name).into(),
            arguments,
            outcome: Err(Error::NotAllowed.to_string()),
        };
    };
    let answer = match requested.arguments.as_object() {
        Some(given) => tool.server.call(&tool.name, given.clone(), untrusted).await,
        None => Err(Error::ArgumentsNotAnObject),
    };
    let outcome = answer.unwrap_or_else(|error| Err(error.to_string()));
    ExternalCall { server: tool.server.name().into(), tool: tool.name.clone(), arguments, outcome }
}
