//! Gathers the model servers of config.toml, appsettings.json and `OLLAMA_HOST` into one list.

use anyhow::{Result, anyhow};

use super::merged::Merged;
use super::sources::Spelling;
use crate::base::invalid::InvalidSetting;
use crate::capabilities::models::{Connection, ConnectionSettings, Connections};

const LOCAL_ADDRESS: &str = "http://localhost:11434";

/// The connections of one kind of file, with its variables.
pub struct ConnectionSource<'a> {
    pub merged: &'a Merged,
    pub spelling: Spelling,
    pub list_key: &'static str,
    /// Variables may leave gaps between the indexes.
    pub list: Vec<Option<ConnectionSettings>>,
    pub default_key: &'static str,
    pub default: Option<String>,
}

/// Where several name a default, the first counts.
pub fn gather(mut sources: [ConnectionSource; 2]) -> Result<Connections> {
    let mut all = Vec::new();
    for source in &mut sources {
        source.add_to(&mut all)?;
    }
    if all.is_empty() {
        all.push(from_ollama_host()?);
    }
    let default = match sources.iter().find(|source| source.default.is_some()) {
        Some(source) => source.default_among(&all)?,
        None => 0,
    };
    Ok(Connections { all, default })
}

impl ConnectionSource<'_> {
    fn add_to(&mut self, all: &mut Vec<Connection>) -> Result<()> {
        for (index, settings) in std::mem::take(&mut self.list).into_iter().enumerate() {
            let Some(settings) = settings else { continue };
            let table = format!("{}[{index}]", self.list_key);
            let mistake = |InvalidSetting { key, problem }| {
                self.merged
                    .mistake_in(&table, InvalidSetting { key: (self.spelling)(&key), problem })
            };
            let connection = settings.check().map_err(mistake)?;
            if connection.credentials.password.is_some() && connection.credentials.user.is_none() {
                let unsent = InvalidSetting::new("user", "is missing, so the password is not sent");
                tracing::warn!("{}", mistake(unsent));
            }
            if all.iter().any(|earlier| earlier.is_named(&connection.name)) {
                let problem =
                    format!("must be unique, but two connections are named {}", connection.name);
                return Err(mistake(InvalidSetting::new("name", problem)).into());
            }
            all.push(connection);
        }
        Ok(())
    }

    fn default_among(&self, all: &[Connection]) -> Result<usize> {
        let name = self.default.as_deref().unwrap_or_default();
        if name.trim().is_empty() {
            return Ok(0);
        }
        all.iter().position(|connection| connection.is_named(name)).ok_or_else(|| {
            let names: Vec<_> = all.iter().map(|connection| &*connection.name).collect();
            let problem = format!("is {name}, but the connections are: {}", names.join(", "));
            self.merged.mistake(InvalidSetting::new(self.default_key, problem)).into()
        })
    }
}

fn from_ollama_host() -> Result<Connection> {
    let host = std::env::var("OLLAMA_HOST").ok().filter(|host| !host.trim().is_empty());
    let settings = ConnectionSettings::for_address(host.unwrap_or(LOCAL_ADDRESS.into()));
    settings.check().map_err(|invalid| anyhow!("OLLAMA_HOST {}", invalid.problem))
}
