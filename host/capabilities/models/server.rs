//! One model server, and what is known about its models.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use reqwest::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::http::{Http, Refusal};
use super::window::Windows;
use super::{Api, Connection, Error, Result};
use crate::base::limits::Limits;
use crate::base::text;
use crate::base::threads::Unpoisoned;

/// Ollama unloads a model after this long unused, and its window is then free to shrink.
const KEEP_ALIVE: Duration = Duration::from_secs(300);

/// For the requests that need no model.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Server {
    pub(super) http: Http,
    pub(super) limits: Limits,
    pub(super) slots: Semaphore,
    is_default: bool,
    /// By full name, each with the time of its last use.
    known: Mutex<HashMap<String, (Instant, Arc<Model>)>>,
}

pub struct InstalledModel {
    pub name: String,
    pub digest: String,
    /// The server passes prompts for this model on to another machine.
    pub remote: bool,
}

pub struct ModelDetails {
    /// The largest window in tokens, if the server tells.
    pub window: Option<u32>,
    pub capabilities: Vec<String>,
}

/// What a chat needs to know of a model.
pub(super) struct Model {
    pub windows: Windows,
    pub capabilities: Vec<String>,
    /// Whether the server refuses a prompt that does not fit, rather than cutting it.
    pub refuses_overflow: bool,
}

impl Server {
    pub fn new(connection: Connection, limits: Limits, is_default: bool) -> Self {
        Self {
            slots: Semaphore::new(connection.concurrency.into()),
            http: Http::new(connection),
            limits,
            is_default,
            known: Mutex::default(),
        }
    }

    pub fn connection(&self) -> &Connection {
        &self.http.connection
    }

    /// The connection's URL, as messages show it.
    pub fn address(&self) -> &str {
        self.http.address()
    }

    pub fn is_default(&self) -> bool {
        self.is_default
    }

    pub async fn installed(&self) -> Result<Vec<InstalledModel>> {
        match self.connection().api {
            Api::Ollama => self.ollama_installed().await,
            Api::OpenAi => self.openai_installed().await,
        }
    }

    pub async fn inspect(&self, name: &str) -> Result<ModelDetails> {
        let model = self.model(name).await?;
        Ok(ModelDetails { window: model.windows.largest, capabilities: model.capabilities.clone() })
    }

    pub(super) async fn model(&self, name: &str) -> Result<Arc<Model>> {
        let key = full_name(name);
        if let Some((used, model)) = self.known().get_mut(&key)
            && used.elapsed() < KEEP_ALIVE
        {
            *used = Instant::now();
            return Ok(model.clone());
        }
        let model = Arc::new(match self.connection().api {
            Api::Ollama => self.ollama_model(name).await?,
            Api::OpenAi => self.openai_model(name).await?,
        });
        self.known().insert(key, (Instant::now(), model.clone()));
        Ok(model)
    }

    pub(super) fn refused(&self, model: &str, refusal: &Refusal) -> Error {
        if refusal.status != StatusCode::NOT_FOUND || !refusal.from_server {
            return self.http.explain(refusal);
        }
        self.missing(model)
    }

    pub(super) fn missing(&self, model: &str) -> Error {
        self.known().remove(&full_name(model));
        Error::MissingModel { model: text::excerpt(model).into(), server: self.http.label() }
    }

    /// A request that runs no model, and so must be answered soon.
    pub(super) async fn look_up<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Option<Value>,
    ) -> Result<Result<T, Refusal>> {
        let request = async {
            Ok(match self.http.send(path, body.map(|body| body.to_string().into())).await? {
                Ok(response) => {
                    Ok(self.http.json(response, self.limits.message_mib.as_bytes()).await?)
                }
                Err(refusal) => Err(refusal),
            })
        };
        let timeout = LOOKUP_TIMEOUT.min(self.limits.model_seconds.as_seconds());
        tokio::time::timeout(timeout, request).await.unwrap_or_else(|_| {
            Err(Error::Silent {
                server: self.http.label(),
                path: path.into(),
                seconds: timeout.as_secs(),
            })
        })
    }

    fn known(&self) -> std::sync::MutexGuard<'_, HashMap<String, (Instant, Arc<Model>)>> {
        self.known.locked()
    }
}

impl Model {
    /// Whether the server says that the model cannot do this.
    pub fn lacks(&self, capability: &str) -> bool {
        !self.capabilities.is_empty() && !self.capabilities.iter().any(|has| has == capability)
    }
}

/// Whether the name is that of a model which Ollama runs on its own servers.
pub(super) fn is_cloud(name: &str) -> bool {
    name.ends_with(":cloud") || name.ends_with("-cloud")
}

/// Names ignore case, and one without a tag means `:latest`.
pub(super) fn full_name(name: &str) -> String {
    let has_tag = name.rsplit('/').next().is_some_and(|last| last.contains(':'));
    name.to_lowercase() + if has_tag { "" } else { ":latest" }
}
