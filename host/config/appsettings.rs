//! The `Ollama` section of a .NET appsettings.json, and the `Ollama__*` variables above it.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_aux::serde_introspection::serde_introspect;

use super::Files;
use super::connections::ConnectionSource;
use super::merged::Merged;
use super::sources::{self, Values};
use crate::base::invalid::InvalidSetting;
use crate::capabilities::models::ConnectionSettings;

const VARIABLE_PREFIX: &str = "Ollama__";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct AppSettings {
    ollama: Section,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Section {
    default_server_name: Option<String>,
    servers: Vec<Option<ConnectionSettings>>,
}

pub fn read(files: &Files) -> Result<Merged> {
    let path = files.appsettings();
    let content = sources::read_file(path, sources::parse_jsonc)?.unwrap_or_default();
    let file = Values::of_file(path, content, spell)?;
    ensure!(
        !files.is_appsettings_chosen() || file.has_table("Ollama"),
        "--config {}: it has no `Ollama` section with settings in it, and only that is read from JSON. \
         All other settings go in a TOML file",
        path.display()
    );
    Merged::new(file, Values::of_variables(key_of_variable, spell)?)
}

fn key_of_variable(name: &str) -> Option<&str> {
    let start = name.get(..VARIABLE_PREFIX.len())?;
    start.eq_ignore_ascii_case(VARIABLE_PREFIX).then_some(name)
}

pub fn connections(merged: &Merged) -> Result<ConnectionSource<'_>> {
    let (AppSettings { ollama }, unknown) = merged.deserialize()?;
    // Other sections, such as Logging, belong to .NET.
    for key in unknown.into_iter().filter(|key| key.starts_with("Ollama")) {
        tracing::warn!("{}", merged.mistake(InvalidSetting::new(key, "is not a setting")));
    }
    Ok(ConnectionSource {
        merged,
        spelling: spell,
        list_key: "Ollama.Servers",
        list: ollama.servers,
        default_key: "Ollama.DefaultServerName",
        default: ollama.default_server_name,
    })
}

/// The key as .NET's own examples write it, if it is one that we know.
fn spell(key: &str) -> String {
    let plain = key.replace('_', "");
    let keys = [
        serde_introspect::<AppSettings>(),
        serde_introspect::<Section>(),
        serde_introspect::<ConnectionSettings>(),
    ];
    let is_it =
        |known: &&str| known.starts_with(char::is_uppercase) && known.eq_ignore_ascii_case(&plain);
    keys.concat().into_iter().find(is_it).unwrap_or(key).to_owned()
}
