//! The user's settings. Nothing here is ever read from a workspace.

mod address;
mod appsettings;
mod connections;
mod external;
mod http;
mod layers;
mod limits;
mod plugins;
mod search;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use heck::ToSnakeCase;
use serde::Deserialize;
use serde_aux::serde_introspection::serde_introspect;

pub use self::connections::{Api, Connection, Credentials};
pub use self::external::ExternalServer;
pub use self::http::{ANY_EXTENSION, HttpSettings};
use self::layers::Layers;
pub use self::limits::{Limit, Limits};
pub use self::search::{ModelSource, SearchEngine, SearchSettings};
use crate::home::Home;

const ENVIRONMENT_PREFIX: &str = "TOOLPEN_";

/// Variables with our prefix that are not settings.
const OTHER_VARIABLES: [&str; 2] = ["TOOLPEN_HOME", "TOOLPEN_LOG"];

pub struct Config {
    pub home: Home,
    pub files: Files,
    /// Never empty.
    pub connections: Vec<Connection>,
    pub default_connection: usize,
    /// For the tools that choose a model themselves.
    pub model: Option<String>,
    /// A table for each plugin, which only that plugin can check.
    pub plugins: serde_json::Map<String, serde_json::Value>,
    pub limits: Limits,
    pub search: SearchSettings,
    pub http: HttpSettings,
    /// Only `--detach-after` sets it.
    pub detach_after: Option<std::time::Duration>,
    /// For HTTP. Without it, one is made.
    pub token: Option<String>,
    pub external: BTreeMap<String, ExternalServer>,
    pub workspace: WorkspaceSettings,
}

/// Where the settings are looked for.
pub struct Files {
    pub toml: PathBuf,
    /// The first that exists is read.
    pub appsettings: Vec<PathBuf>,
    /// Whether `--config` named that one.
    is_appsettings_chosen: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    default_connection: Option<String>,
    model: Option<String>,
    /// Its tables are taken out beforehand. It stands here to be known as a key.
    #[serde(rename = "plugins")]
    _plugins: BTreeMap<String, serde::de::IgnoredAny>,
    connections: Vec<connections::Entry>,
    limits: Limits,
    search: search::Table,
    http: HttpSettings,
    token: Option<String>,
    external: BTreeMap<String, ExternalServer>,
    workspace: WorkspaceSettings,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WorkspaceSettings {
    /// Names of editor and agent files that the file tools may write after all.
    pub writable: Vec<String>,
    /// Globs for the secrets files that tools may use after all.
    pub allow_secrets: Vec<String>,
}

impl Settings {
    fn check(&self, layers: &Layers) -> Result<()> {
        for (index, name) in self.workspace.writable.iter().enumerate() {
            crate::workspace::check_writable(name).map_err(|problem| {
                layers.mistake(&format!("workspace.writable[{index}]"), &problem)
            })?;
        }
        crate::workspace::SecretsFiles::new(&self.workspace.allow_secrets).map_err(|error| {
            layers.mistake("workspace.allow_secrets", &format!("is wrong: {error}"))
        })?;
        for (index, origin) in self.http.allowed_origins.iter().enumerate() {
            http::check_origin(origin).map_err(|problem| {
                layers.mistake(&format!("http.allowed_origins[{index}]"), problem)
            })?;
        }
        for (name, server) in &self.external {
            server.check().map_err(|(field, problem)| {
                layers.mistake(&format!("external.{name}.{field}"), problem)
            })?;
        }
        if self.token.as_ref().is_some_and(|token| {
            !token.trim().chars().all(|character| character.is_ascii_graphic())
        }) {
            return Err(layers.mistake("token", "may hold only printable ASCII, without spaces"));
        }
        Ok(())
    }
}

impl Files {
    /// `chosen` takes the place of the file of its own kind.
    pub fn find(home: &Home, chosen: Option<&Path>) -> Result<Self> {
        let executable = std::env::current_exe().ok();
        let folders = [Some(&*home.config), executable.as_deref().and_then(Path::parent)];
        let mut files = Self {
            is_appsettings_chosen: false,
            toml: home.config.join("config.toml"),
            appsettings: folders
                .iter()
                .flatten()
                .map(|folder| folder.join("appsettings.json"))
                .collect(),
        };
        if let Some(chosen) = chosen {
            if !chosen.is_file() {
                bail!("--config {}: there is no such file", chosen.display());
            }
            let chosen = std::path::absolute(chosen)?;
            if chosen.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
                files.appsettings = vec![chosen];
                files.is_appsettings_chosen = true;
            } else {
                files.toml = chosen;
            }
        }
        Ok(files)
    }
}

impl Config {
    pub fn load(chosen: Option<&Path>) -> Result<Self> {
        let home = Home::find()?;
        let files = Files::find(&home, chosen)?;

        let mut layers = Layers::new(str::to_snake_case);
        let mut plugin_tables = serde_json::Map::new();
        layers.add_file(&files.toml, |text| {
            let mut file = parse_toml(text)?;
            plugin_tables = plugins::take_from(&mut file);
            Ok(file)
        })?;
        layers.add_variables(|name| {
            let is_setting =
                !OTHER_VARIABLES.contains(&name) && !name.starts_with(plugins::VARIABLE_PREFIX);
            name.strip_prefix(ENVIRONMENT_PREFIX).filter(|_| is_setting)
        })?;
        let (settings, unknown) = layers.read::<Settings>()?;
        for key in unknown {
            let known = keys_beside(&key).join(", ");
            let mistake =
                layers.mistake(&key, &format!("is not a setting. Those there are: {known}"));
            if !layers.origin(&key).starts_with(ENVIRONMENT_PREFIX) {
                return Err(mistake);
            }
            tracing::warn!("{mistake}");
        }

        settings.check(&layers)?;

        let mut list = connections::List::default();
        for (index, entry) in settings.connections.into_iter().enumerate() {
            list.add(entry, &layers, &format!("connections[{index}]"))?;
        }
        let dotnet = appsettings::load(&files, &mut list)?;
        let (connections, default_connection) = list.finish(match settings.default_connection {
            Some(name) => Some((name, layers.place("default_connection"))),
            None => dotnet,
        })?;
        Ok(Self {
            home,
            files,
            connections,
            default_connection,
            model: settings.model,
            plugins: plugins::with_variables(plugin_tables)?,
            limits: settings.limits,
            http: settings.http,
            detach_after: None,
            token: settings
                .token
                .map(|token| token.trim().into())
                .filter(|token: &String| !token.is_empty()),
            external: settings.external,
            search: settings.search.check(&layers)?,
            workspace: settings.workspace,
        })
    }

    /// Everything that decides what toolpen does, and that no tool may therefore touch.
    pub fn own_paths(&self) -> Vec<PathBuf> {
        let Home { config, state, cache } = self.home.clone();
        let paths = [config, state, cache, self.home.plugins(), self.files.toml.clone()];
        let others = self.files.appsettings.iter().cloned().chain(std::env::current_exe());
        paths.into_iter().chain(others).collect()
    }
}

/// The keys of the table that `key` stands in.
fn keys_beside(key: &str) -> Vec<&'static str> {
    let table = key.contains('.').then(|| key.split(['.', '[']).next()).flatten();
    let keys = match table {
        Some("connections") => serde_introspect::<connections::Entry>(),
        Some("limits") => serde_introspect::<Limits>(),
        Some("search") => serde_introspect::<search::Table>(),
        Some("http") => serde_introspect::<HttpSettings>(),
        Some("external") => serde_introspect::<ExternalServer>(),
        Some("workspace") => serde_introspect::<WorkspaceSettings>(),
        _ => serde_introspect::<Settings>(),
    };
    // The others are the spellings of appsettings.json.
    keys.iter().copied().filter(|key| key.starts_with(char::is_lowercase)).collect()
}

fn parse_toml(text: &str) -> Result<serde_json::Value, String> {
    // The error's own display quotes the line, which may hold a password.
    toml::from_str(text).map_err(|error| {
        let before = text.get(..error.span().map_or(0, |span| span.start));
        let line = before.unwrap_or(text).split('\n').count();
        format!("line {line}: {}", error.message())
    })
}
