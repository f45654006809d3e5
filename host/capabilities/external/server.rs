//! One external server. It is started on first use, and again after it has failed.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use serde_json::{Map, Value};
use tokio::sync::Mutex;

use super::client::{Client, RemoteTool};
use super::{Error, ExternalSettings, ToolOutcome};
use crate::base::home::Home;
use crate::base::text;

const DEFAULT_TIMEOUT_SECONDS: u32 = 30;

/// A shorter value of a variable is a switch, not a secret.
const MIN_SECRET_BYTES: usize = 8;

pub struct ExternalServer {
    name: String,
    settings: ExternalSettings,
    home: Home,
    state: Mutex<State>,
}

enum State {
    Stopped,
    Running(Arc<Client>),
    Failed(Error, Instant),
}

impl ExternalServer {
    pub(super) fn new(name: String, settings: ExternalSettings, home: Home) -> Self {
        Self { name, settings, home, state: Mutex::new(State::Stopped) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the user lets a model call that tool.
    pub(super) fn allows(&self, tool: &str) -> bool {
        self.settings.tools.iter().any(|allowed| allowed == tool)
    }

    /// All the tools that it has, allowed or not.
    pub async fn list_tools(&self, untrusted: &[PathBuf]) -> Result<Vec<RemoteTool>, Error> {
        Ok(self.client(untrusted).await?.tools.clone())
    }

    /// An error for each allowed tool that is not among these.
    pub fn missing_among(&self, tools: &[RemoteTool]) -> impl Iterator<Item = Error> {
        let is_missing = |name: &&String| tools.iter().all(|tool| tool.name != **name);
        let missing = self.settings.tools.iter().filter(is_missing);
        missing.map(|tool| Error::MissingTool { server: self.name.clone(), tool: tool.clone() })
    }

    pub(super) async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        untrusted: &[PathBuf],
    ) -> Result<ToolOutcome, Error> {
        let client = self.client(untrusted).await?;
        match self.with_timeout(client.call(tool, arguments)).await {
            Ok(Ok(text)) => Ok(Ok(self.masked(&text))),
            Ok(Err(text)) => Ok(Err(self.masked(&text))),
            Err(error) => {
                // Another call may have started a new one meanwhile.
                let mut state = self.state.lock().await;
                if matches!(&*state, State::Running(known) if Arc::ptr_eq(known, &client)) {
                    *state = State::Stopped;
                }
                Err(Error::NoAnswer { server: self.name.clone(), cause: self.quote(&error) })
            }
        }
    }

    async fn client(&self, untrusted: &[PathBuf]) -> Result<Arc<Client>, Error> {
        let asked = Instant::now();
        let mut state = self.state.lock().await;
        match &*state {
            State::Running(client) if client.is_open() => return Ok(client.clone()),
            // The attempt that this call has waited for counts as its own.
            State::Failed(error, when) if *when > asked => return Err(error.clone()),
            _ => {}
        }
        let connecting = Client::connect(&self.name, &self.settings, &self.home, untrusted);
        match self.with_timeout(connecting).await {
            Ok(client) => {
                let client = Arc::new(client);
                *state = State::Running(client.clone());
                Ok(client)
            }
            Err(error) => {
                let error =
                    Error::NotStarted { server: self.name.clone(), cause: self.quote(&error) };
                *state = State::Failed(error.clone(), Instant::now());
                Err(error)
            }
        }
    }

    async fn with_timeout<T>(
        &self,
        work: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<T> {
        let seconds = self.settings.timeout_seconds.map_or(DEFAULT_TIMEOUT_SECONDS, u32::from);
        let outcome = tokio::time::timeout(Duration::from_secs(seconds.into()), work).await;
        let name = &self.name;
        outcome
            .map_err(|_| anyhow!("it took over {seconds} s (external.{name}.timeout_seconds)"))?
    }

    /// The error's words, fit for a message.
    fn quote(&self, error: &anyhow::Error) -> String {
        text::excerpt(&self.masked(&error.to_string())).into()
    }

    /// Hides the secrets in its settings, since a server may echo what it was given.
    fn masked(&self, text: &str) -> String {
        let ExternalSettings { token, url, env, .. } = &self.settings;
        let query = url.as_ref().and_then(|url| url.split_once('?')).map(|(_, query)| query);
        let variables = env.values().filter(|value| value.len() >= MIN_SECRET_BYTES);
        let secrets = token.iter().chain(url).chain(variables).map(String::as_str).chain(query);
        text::masked(text, secrets)
    }
}
