//! The `[[connections]]` tables: the user's model servers.

use std::num::NonZeroU16;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use url::Url;

use super::address;
use crate::base::invalid::InvalidSetting;

const LOCAL_NAME: &str = "local";
const DEFAULT_CONCURRENCY: u16 = 4;

pub struct Connections {
    /// Never empty.
    pub all: Vec<Connection>,
    /// An index into `all`.
    pub default: usize,
}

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
pub struct ConnectionSettings {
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

impl Connection {
    pub fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.trim().to_lowercase()
    }
}

impl ConnectionSettings {
    pub fn for_address(base_url: String) -> Self {
        Self { base_url, ..Self::default() }
    }

    pub fn check(self) -> Result<Connection, InvalidSetting> {
        if self.base_url.trim().is_empty() {
            return Err(InvalidSetting::new("base_url", "is missing"));
        }
        let mut base_url = address::parse(&self.base_url)
            .map_err(|problem| InvalidSetting::new("base_url", problem))?;
        let api = match &*self.api.trim().to_lowercase() {
            "" | "ollama" => Api::Ollama,
            "openai" => Api::OpenAi,
            _ => return Err(InvalidSetting::new("api", "must be `ollama` or `openai`")),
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
            return Err(InvalidSetting::new("token", "cannot be used together with a password"));
        }
        if self.token.trim().contains(|character: char| !character.is_ascii_graphic()) {
            return Err(InvalidSetting::new(
                "token",
                "may hold only printable ASCII, without spaces",
            ));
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
