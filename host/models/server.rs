//! One model server, and what is known about its models.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use reqwest::StatusCode;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tokio::sync::Semaphore;

use super::http::{Http, Refusal};
use super::window::Windows;
use super::{Error, Result};
use crate::config::{Api, Connection, Limits};
use crate::threads::Unpoisoned;
use crate::wit::models as wit;

/// Ollama unloads a model after this long unused, and its window is then free to shrink.
const KEEP_ALIVE: Duration = Duration::from_secs(300);

/// For the requests that need no model.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Server {
    pub(super) http: Http,
    pub(super) limits: Limits,
    pub(super) slots: Semaphore,
    is_default: bool,
    known: Mutex<HashMap<String, (Instant, Arc<Model>)>>,
}

pub(super) struct Model {
    pub windows: Windows,
    pub capabilities: Vec<String>,
    /// Rather than cutting a prompt that does not fit.
    pub refuses_overflow: bool,
}

/// The reply of `api/tags` and of `api/ps`.
#[derive(Deserialize)]
struct ModelList {
    #[serde(deserialize_with = "Option::deserialize")]
    models: Option<Vec<Listed>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    name: String,
    digest: String,
    remote_host: String,
    context_length: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Shown {
    capabilities: Option<Vec<String>>,
    model_info: Option<Map<String, Value>>,
    parameters: String,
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

    pub fn describe(&self) -> wit::Connection {
        let Connection { name, credentials, ignore_ssl, concurrency, .. } = self.connection();
        wit::Connection {
            name: name.clone(),
            base_url: self.http.address().into(),
            user: credentials.user.clone(),
            has_password: credentials.password.is_some() || credentials.token.is_some(),
            ignore_ssl: *ignore_ssl,
            concurrency: (*concurrency).into(),
            is_default: self.is_default,
        }
    }

    pub async fn installed(&self) -> Result<Vec<wit::Model>> {
        if self.connection().api == Api::OpenAi {
            let describe = |model: Value| {
                let name: String = model["id"].as_str()?.into();
                Some(wit::Model { remote: is_cloud(&name), digest: String::new(), name })
            };
            return Ok(self.openai_models().await?.into_iter().filter_map(describe).collect());
        }
        let describe = |Listed { name, digest, remote_host, .. }| wit::Model {
            remote: !remote_host.is_empty() || is_cloud(&name),
            name,
            digest,
        };
        Ok(self.list("api/tags").await?.into_iter().map(describe).collect())
    }

    pub async fn inspect(&self, name: &str) -> Result<wit::ModelDetails> {
        let model = self.model(name).await?;
        Ok(wit::ModelDetails {
            window: model.windows.largest,
            capabilities: model.capabilities.clone(),
        })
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

    async fn ollama_model(&self, name: &str) -> Result<Model> {
        let (shown, loaded) = tokio::join!(
            self.look_up("api/show", Some(json!({ "model": name }))),
            self.list("api/ps")
        );
        let shown: Shown = match shown? {
            Ok(shown) => shown,
            // A gateway may pass on only chat. If the path is wrong, the chat will say so.
            Err(Refusal { status, from_server: false, .. })
                if (403..=405).contains(&status.as_u16()) =>
            {
                Shown::default()
            }
            // Not even a valid name.
            Err(Refusal { status: StatusCode::BAD_REQUEST, from_server: true, .. }) => {
                return Err(self.missing(name));
            }
            Err(refusal) => return Err(self.refused(name, &refusal)),
        };
        let loaded = loaded
            .unwrap_or_default()
            .into_iter()
            .find(|model| full_name(&model.name) == full_name(name));
        let in_use = loaded.map(|model| model.context_length).max(shown.configured_window());
        Ok(Model {
            windows: Windows::new(shown.largest_window(), in_use),
            capabilities: shown.capabilities.unwrap_or_default(),
            refuses_overflow: true,
        })
    }

    pub(super) fn refused(&self, model: &str, refusal: &Refusal) -> Error {
        if refusal.status != StatusCode::NOT_FOUND || !refusal.from_server {
            return self.http.explain(refusal);
        }
        self.missing(model)
    }

    pub(super) fn missing(&self, model: &str) -> Error {
        self.known().remove(&full_name(model));
        let model = crate::text::excerpt(model);
        Error::MissingModel(format!("the model {model} is not installed on {}", self.http.label()))
    }

    async fn list(&self, path: &str) -> Result<Vec<Listed>> {
        let list: ModelList =
            self.look_up(path, None).await?.map_err(|refusal| self.http.explain(&refusal))?;
        Ok(list.models.unwrap_or_default())
    }

    pub(super) async fn look_up<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Option<Value>,
    ) -> Result<std::result::Result<T, Refusal>> {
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
            Err(Error::Failed(format!(
                "{} did not answer {path} within {} s",
                self.http.label(),
                timeout.as_secs()
            )))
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

impl Shown {
    fn largest_window(&self) -> Option<u32> {
        let info = self.model_info.as_ref()?;
        let architecture = info.get("general.architecture")?.as_str()?;
        let window = info.get(&format!("{architecture}.context_length"))?.as_u64()?;
        u32::try_from(window).ok().filter(|&window| window > 0)
    }

    /// The `num_ctx` of the model's Modelfile.
    fn configured_window(&self) -> Option<u32> {
        self.parameters.lines().find_map(|line| line.strip_prefix("num_ctx")?.trim().parse().ok())
    }
}

fn is_cloud(name: &str) -> bool {
    name.ends_with(":cloud") || name.ends_with("-cloud")
}

/// Names ignore case, and one without a tag means `:latest`.
pub(super) fn full_name(name: &str) -> String {
    let has_tag = name.rsplit('/').next().is_some_and(|last| last.contains(':'));
    name.to_lowercase() + if has_tag { "" } else { ":latest" }
}
