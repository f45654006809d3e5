//! The user's settings. Nothing here is ever read from a workspace.
//!
//! Each capability owns the type of its table, and checks it. This module finds the files, puts the
//! variables on top, and says where a mistake came from.

mod appsettings;
mod connections;
mod files;
mod http;
mod merged;
mod plugins;
mod sources;
mod tools;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use heck::ToSnakeCase;
use serde::Deserialize;
use serde_aux::serde_introspection::serde_introspect;

use self::connections::ConnectionSource;
pub use self::files::Files;
pub use self::http::HttpSettings;
use self::merged::{Merged, Mistake};
use self::sources::Values;
pub use self::tools::ToolSelection;
use crate::base::home::Home;
use crate::base::invalid::InvalidSetting;
use crate::base::limits::Limits;
use crate::capabilities::external::ExternalSettings;
use crate::capabilities::models::{ConnectionSettings, Connections};
use crate::capabilities::search::{SearchSettings, SearchTable};
use crate::capabilities::workspace::WorkspaceSettings;

const VARIABLE_PREFIX: &str = "TOOLPEN_";

/// Variables with our prefix that are not settings.
const OTHER_VARIABLES: [&str; 2] = ["TOOLPEN_HOME", "TOOLPEN_LOG"];

pub struct Config {
    pub home: Home,
    pub files: Files,
    pub connections: Connections,
    /// For the tools that choose a model themselves.
    pub model: Option<String>,
    /// A table for each plugin, which only that plugin can check.
    pub plugins: serde_json::Map<String, serde_json::Value>,
    pub tools: ToolSelection,
    pub limits: Limits,
    pub search: SearchSettings,
    pub http: HttpSettings,
    /// Only `--detach-after` sets it.
    pub detach_after: Option<Duration>,
    /// For HTTP. Without it, one is made.
    pub token: Option<String>,
    pub external: BTreeMap<String, ExternalSettings>,
    pub workspace: WorkspaceSettings,
}

/// config.toml, as the user wrote it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    default_connection: Option<String>,
    model: Option<String>,
    /// Its tables are taken out beforehand. It stands here to be known as a key.
    #[serde(rename = "plugins")]
    _plugins: BTreeMap<String, serde::de::IgnoredAny>,
    tools: ToolSelection,
    connections: Vec<ConnectionSettings>,
    limits: Limits,
    search: SearchTable,
    http: HttpSettings,
    token: Option<String>,
    external: BTreeMap<String, ExternalSettings>,
    workspace: WorkspaceSettings,
}

impl Config {
    /// `chosen` is the file that `--config` names.
    pub fn load(chosen: Option<&Path>) -> Result<Self> {
        let home = Home::find()?;
        let files = Files::find(&home, chosen)?;
        let mut content =
            sources::read_file(files.toml(), sources::parse_toml)?.unwrap_or_default();
        let plugin_tables = plugins::take_from(&mut content);
        let (settings, merged) = Settings::read(files.toml(), content)?;
        settings.check(&merged)?;

        let in_toml = ConnectionSource {
            merged: &merged,
            spelling: str::to_snake_case,
            list_key: "connections",
            list: settings.connections.into_iter().map(Some).collect(),
            default_key: "default_connection",
            default: settings.default_connection,
        };
        // The replaced bridge's appsettings.json may declare connections too.
        let in_appsettings = appsettings::read(&files)?;
        let token = settings.token.as_deref().map(str::trim).filter(|token| !token.is_empty());
        Ok(Self {
            connections: connections::gather([
                in_toml,
                appsettings::connections(&in_appsettings)?,
            ])?,
            plugins: plugins::with_variables(plugin_tables)?,
            search: settings
                .search
                .check()
                .map_err(|invalid| merged.mistake_in("search", invalid))?,
            token: token.map(Into::into),
            model: settings.model,
            tools: settings.tools,
            limits: settings.limits,
            http: settings.http,
            external: settings.external,
            workspace: settings.workspace,
            detach_after: None,
            home,
            files,
        })
    }

    /// Everything that decides what toolpen does, and that no tool may therefore touch.
    pub fn own_paths(&self) -> Vec<PathBuf> {
        let Home { config, state, cache } = self.home.clone();
        let folders = [config, state, cache, self.home.plugins()];
        let files = self.files.all().cloned().chain(std::env::current_exe());
        folders.into_iter().chain(files).collect()
    }
}

impl Settings {
    /// Puts the variables on top of the file's content. An unknown key is an error in the file, and
    /// a warning in a variable, which may be meant for another program.
    fn read(path: &Path, content: serde_json::Value) -> Result<(Self, Merged)> {
        let file = Values::of_file(path, content, str::to_snake_case)?;
        let variables = Values::of_variables(key_of_variable, str::to_snake_case)?;
        let merged = Merged::new(file, variables.clone())?;
        let (settings, unknown) = merged.deserialize()?;
        for key in unknown {
            let problem =
                format!("is not a setting. Those there are: {}", keys_beside(&key).join(", "));
            let mistake = merged.mistake(InvalidSetting::new(key, problem));
            if !variables.has_origin(&mistake.origin) {
                return Err(mistake.into());
            }
            tracing::warn!("{mistake}");
        }
        Ok((settings, merged))
    }

    fn check(&self, merged: &Merged) -> Result<(), Mistake> {
        self.workspace.check().map_err(|invalid| merged.mistake_in("workspace", invalid))?;
        self.http.check().map_err(|invalid| merged.mistake_in("http", invalid))?;
        for (name, server) in &self.external {
            server
                .check()
                .map_err(|invalid| merged.mistake_in(&format!("external.{name}"), invalid))?;
        }
        let token = self.token.as_deref().unwrap_or_default().trim();
        if !token.chars().all(|character| character.is_ascii_graphic()) {
            let problem = "may hold only printable ASCII, without spaces";
            return Err(merged.mistake(InvalidSetting::new("token", problem)));
        }
        Ok(())
    }
}

fn key_of_variable(name: &str) -> Option<&str> {
    if OTHER_VARIABLES.contains(&name) || name.starts_with(plugins::VARIABLE_PREFIX) {
        return None;
    }
    name.strip_prefix(VARIABLE_PREFIX)
}

/// The keys of the table that `key` stands in.
fn keys_beside(key: &str) -> Vec<&'static str> {
    let table = if key.contains('.') { key.split(['.', '[']).next() } else { None };
    let keys = match table {
        Some("connections") => serde_introspect::<ConnectionSettings>(),
        Some("limits") => serde_introspect::<Limits>(),
        Some("search") => serde_introspect::<SearchTable>(),
        Some("http") => serde_introspect::<HttpSettings>(),
        Some("external") => serde_introspect::<ExternalSettings>(),
        Some("workspace") => serde_introspect::<WorkspaceSettings>(),
        _ => serde_introspect::<Settings>(),
    };
    // Leaves out the aliases in PascalCase, which are for appsettings.json.
    keys.iter().copied().filter(|key| key.starts_with(char::is_lowercase)).collect()
}
