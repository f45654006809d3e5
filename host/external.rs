//! The external capability: a model calls other MCP servers' tools, in a bounded loop.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::call::Activity;
use crate::config::{Config, ExternalServer};
use crate::home::Home;
use crate::mcp::Client;
use crate::models::{self, ToolCall, ToolUse};
use crate::text;
use crate::wit::external::{Call, Consultation};
use crate::wit::models::{Error, Request};

const MOST_ROUNDS: usize = 4;
const MOST_CALLS: usize = 8;
const USUAL_TIMEOUT_SECONDS: u32 = 30;

pub struct Externals(pub Vec<External>);

/// It is started on first use, and again after it has failed.
pub struct External {
    pub name: String,
    settings: ExternalServer,
    home: Home,
    state: Mutex<State>,
}

enum State {
    Stopped,
    Running(Arc<Client>),
    Failed(String, Instant),
}

/// A tool as the model is offered it.
struct Offered<'a> {
    server: &'a External,
    tool: String,
    /// With the server's name in front only if another has a tool of that name.
    alias: String,
    definition: Value,
}

impl Externals {
    pub fn new(config: &Config) -> Self {
        let server = |(name, settings): (&String, &ExternalServer)| External {
            name: name.clone(),
            settings: settings.clone(),
            home: config.home.clone(),
            state: Mutex::new(State::Stopped),
        };
        Self(config.external.iter().map(server).collect())
    }

    pub async fn consult(
        &self,
        model: &models::Server,
        request: &Request,
        result_bytes: usize,
        untrusted: &[PathBuf],
        activity: &Activity,
    ) -> Result<Consultation, Error> {
        let (mut calls, mut warnings) = (Vec::new(), Vec::new());
        let offered = self.offer(untrusted, &mut warnings).await;
        let definitions = offered.iter().map(|tool| tool.definition.clone()).collect();
        let mut tools = ToolUse { definitions, rounds: Vec::new() };
        while !offered.is_empty() {
            if tools.rounds.len() == MOST_ROUNDS || calls.len() == MOST_CALLS {
                warnings.push(format!("the model was stopped after {} tool calls", calls.len()));
                break;
            }
            let wanted = match model.chat_with_tools(request, &tools, activity).await {
                Ok((_, wanted)) if wanted.is_empty() => break,
                Ok((_, wanted)) => wanted,
                Err(error) if calls.is_empty() => return Err(error),
                Err(error) => {
                    warnings.push(error.into_message());
                    break;
                }
            };
            let mut round = Vec::new();
            for wanted in wanted.into_iter().take(MOST_CALLS - calls.len()) {
                let mut call = run(&offered, &wanted, untrusted).await;
                let (Ok(text) | Err(text)) = &mut call.outcome;
                if text.len() > result_bytes {
                    text.replace_range(text.floor_char_boundary(result_bytes).., " […]");
                }
                round.push((
                    wanted,
                    call.outcome.clone().unwrap_or_else(|problem| format!("Error: {problem}")),
                ));
                calls.push(call);
            }
            tools.rounds.push(round);
        }
        Ok(Consultation { calls, warnings })
    }

    async fn offer(&self, untrusted: &[PathBuf], warnings: &mut Vec<String>) -> Vec<Offered<'_>> {
        let clients = join_all(self.0.iter().map(|server| server.client(untrusted))).await;
        let mut offered = Vec::<Offered>::new();
        for (server, client) in self.0.iter().zip(clients) {
            let Ok(client) = client.inspect_err(|error| warnings.push(format!("{error:#}"))) else {
                continue;
            };
            warnings.extend(server.missing_tools(&client));
            for tool in
                client.tools.iter().filter(|tool| server.settings.tools.contains(&tool.name))
            {
                let is_taken = offered.iter().any(|other| other.alias == tool.name);
                let alias = if is_taken {
                    format!("{}_{}", server.name, tool.name)
                } else {
                    tool.name.clone()
                };
                let function = json!({ "name": alias, "description": text::excerpt(&tool.description), "parameters": tool.schema });
                let definition = json!({ "type": "function", "function": function });
                offered.push(Offered { server, tool: tool.name.clone(), alias, definition });
            }
        }
        offered
    }
}

async fn run(offered: &[Offered<'_>], wanted: &ToolCall, untrusted: &[PathBuf]) -> Call {
    let arguments = wanted.arguments.to_string();
    let Some(Offered { server, tool, .. }) = offered.iter().find(|tool| tool.alias == wanted.name)
    else {
        let tool = text::excerpt(&wanted.name).into();
        return Call {
            server: String::new(),
            tool,
            arguments,
            outcome: Err("the user has not allowed that tool".into()),
        };
    };
    let outcome = match wanted.arguments.as_object() {
        Some(given) => server
            .call(tool, given.clone(), untrusted)
            .await
            .unwrap_or_else(|error| Err(format!("{error:#}"))),
        None => Err("the arguments are not a JSON object".into()),
    };
    Call { server: server.name.clone(), tool: tool.clone(), arguments, outcome }
}

impl External {
    pub async fn client(&self, untrusted: &[PathBuf]) -> Result<Arc<Client>> {
        let asked = Instant::now();
        let mut state = self.state.lock().await;
        match &*state {
            State::Running(client) if client.is_open() => return Ok(client.clone()),
            // The attempt that this call has waited for counts as its own.
            State::Failed(problem, when) if *when > asked => return Err(anyhow!("{problem}")),
            _ => {}
        }
        let started = self
            .in_time("start", Client::connect(&self.name, &self.settings, &self.home, untrusted));
        let started = started.await.map(Arc::new);
        *state = match &started {
            Ok(client) => State::Running(client.clone()),
            Err(error) => State::Failed(error.to_string(), Instant::now()),
        };
        started
    }

    pub fn missing_tools(&self, client: &Client) -> Vec<String> {
        let missing = self
            .settings
            .tools
            .iter()
            .filter(|name| client.tools.iter().all(|tool| tool.name != **name));
        missing
            .map(|tool| format!("the external server {} has no tool named {tool}", self.name))
            .collect()
    }

    async fn call(
        &self,
        tool: &str,
        arguments: crate::toolbox::Arguments,
        untrusted: &[PathBuf],
    ) -> Result<Result<String, String>> {
        let client = self.client(untrusted).await?;
        let outcome = self.in_time("answer", client.call(tool, arguments)).await;
        if outcome.is_err() {
            let mut state = self.state.lock().await;
            if matches!(&*state, State::Running(known) if Arc::ptr_eq(known, &client)) {
                *state = State::Stopped;
            }
        }
        Ok(outcome?.map(|text| self.masked(text)).map_err(|text| self.masked(text)))
    }

    async fn in_time<T>(&self, verb: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        let (name, seconds) =
            (&self.name, self.settings.timeout_seconds.map_or(USUAL_TIMEOUT_SECONDS, u32::from));
        let outcome = tokio::time::timeout(Duration::from_secs(seconds.into()), work).await;
        let outcome = outcome.unwrap_or_else(|_| {
            Err(anyhow!("it took over {seconds} s (external.{name}.timeout_seconds)"))
        });
        outcome.map_err(|error| {
            let cause = self.masked(Client::explain(&error));
            anyhow!("the external server {name} did not {verb}: {}", text::excerpt(&cause))
        })
    }

    /// A server may echo what it was given. Shorter values are switches, not secrets.
    fn masked(&self, text: String) -> String {
        let ExternalServer { token, url, env, .. } = &self.settings;
        let query = url.as_ref().and_then(|url| url.split_once('?')).map(|(_, query)| query);
        let secrets = token.iter().chain(url).map(String::as_str).chain(query);
        let secrets =
            secrets.chain(env.values().map(String::as_str).filter(|value| value.len() >= 8));
        text::masked(&text, secrets)
    }
}
