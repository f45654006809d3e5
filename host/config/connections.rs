//! The model servers, gathered from every source of settings.

use std::num::NonZeroU16;

use anyhow::{Result, anyhow};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use url::Url;

use super::address;
use super::layers::Layers;

const LOCAL_NAME: &str = "local";
const LOCAL_ADDRESS: &str = "http://localhost:11434";
const DEFAULT_CONCURRENCY: u16 = 4;

// No type that holds a secret derives Debug, so none can end up in a log.
#[derive(Clone)]
pub struct Connection {
    pub name: String,
    /// Ends in `/`, and holds no credentials.
    pub base_url: Url,
    pub credentials: Credentials,
    pub ignore_ssl: bool,
    pub concurrency: u16,
    pub api: Api,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Api {
    Ollama,
    OpenAi,
}

#[derive(Clone)]
pub struct Credentials {
    pub user: Option<String>,
    pub password: Option<String>,
    pub token: Option<String>,
}

/// A connection as the user wrote it. The aliases are the spellings of appsettings.json.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Entry {
    #[serde(alias = "Name")]
    name: String,
    #[serde(alias = "BaseUrl")]
    base_url: String,
    #[serde(alias = "User")]
    user: String,
    #[serde(alias = "Password")]
    password: String,
    #[serde(alias = "Token")]
    token: String,
    #[serde(alias = "IgnoreSsl")]
    ignore_ssl: bool,
    #[serde(alias = "Concurrency")]
    concurrency: Option<NonZeroU16>,
    #[serde(alias = "Api")]
    api: String,
}

#[derive(Default)]
pub struct List(Vec<Connection>);

impl Connection {
    pub fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.trim().to_lowercase()
    }
}

impl List {
    /// `key` is where in `layers` the entry stands.
    pub fn add(&mut self, entry: Entry, layers: &Layers, key: &str) -> Result<()> {
        let mistake = |field, problem: &str| layers.mistake(&layers.field(key, field), problem);
        let connection = entry.check().map_err(|(field, problem)| mistake(field, &problem))?;
        if connection.credentials.password.is_some() && connection.credentials.user.is_none() {
            tracing::warn!("{}", mistake("user", "is missing, so the password is not sent"));
        }
        if self.0.iter().any(|earlier| earlier.is_named(&connection.name)) {
            let problem =
                format!("must be unique, but two connections are named {}", connection.name);
            return Err(mistake("name", &problem));
        }
        self.0.push(connection);
        Ok(())
    }

    /// The connections and the index of the default. `default` is its name, and where that was set.
    pub fn finish(mut self, default: Option<(String, String)>) -> Result<(Vec<Connection>, usize)> {
        if self.0.is_empty() {
            let host = std::env::var("OLLAMA_HOST").ok().filter(|host| !host.trim().is_empty());
            let base_url = host.unwrap_or(LOCAL_ADDRESS.into());
            let local = Entry { base_url, ..Entry::default() }.check();
            self.0.push(local.map_err(|(_, problem)| anyhow!("OLLAMA_HOST {problem}"))?);
        }
        let Some((name, place)) = default.filter(|(name, _)| !name.trim().is_empty()) else {
            return Ok((self.0, 0));
        };
        match self.0.iter().position(|connection| connection.is_named(&name)) {
            Some(index) => Ok((self.0, index)),
            None => {
                let names: Vec<_> = self.0.iter().map(|connection| &*connection.name).collect();
                Err(anyhow!("{place} is {name}, but the connections are: {}", names.join(", ")))
            }
        }
    }
}

impl Entry {
    /// An error is the field at fault and its problem.
    fn check(self) -> Result<Connection, (&'static str, String)> {
        if self.base_url.trim().is_empty() {
            return Err(("base_url", "is missing".into()));
        }
        let mut base_url =
            address::parse(&self.base_url).map_err(|problem| ("base_url", problem))?;
        let api = match &*self.api.trim().to_lowercase() {
            "" | "ollama" => Api::Ollama,
            "openai" => Api::OpenAi,
            _ => return Err(("api", "must be `ollama` or `openai`".into())),
        };
        if api == Api::OpenAi && base_url.path() == "/" {
            base_url.set_path("/v1/");
        }
        let given = |value: &str| (!value.is_empty()).then(|| value.to_owned());
        let in_url = |value| given(&percent_decode_str(value).decode_utf8_lossy());
        let credentials = Credentials {
            user: given(&self.user).or(in_url(base_url.username())),
            password: given(&self.password).or(base_url.password().and_then(in_url)),
            token: given(self.token.trim()),
        };
        if credentials.token.is_some() && credentials.password.is_some() {
            return Err(("token", "cannot be used together with a password".into()));
        }
        if self.token.trim().contains(|character: char| !character.is_ascii_graphic()) {
            return Err(("token", "may hold only printable ASCII, without spaces".into()));
        }
        let cleared = base_url.set_username("").and(base_url.set_password(None));
        cleared.expect("an http URL has a host");
        Ok(Connection {
            name: given(self.name.trim()).unwrap_or(LOCAL_NAME.into()),
            base_url,
            credentials,
            ignore_ssl: self.ignore_ssl,
            api,
            concurrency: self.concurrency.map_or(DEFAULT_CONCURRENCY, NonZeroU16::get),
        })
    }
}
