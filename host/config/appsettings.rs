//! The `Ollama` section of a .NET appsettings.json, and the `Ollama__*` variables above it.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_aux::serde_introspection::serde_introspect;

use super::Files;
use super::connections::{Entry, List};
use super::layers::Layers;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct AppSettings {
    ollama: Section,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Section {
    default_server_name: Option<String>,
    /// Variables may leave gaps between the indexes.
    servers: Vec<Option<Entry>>,
}

/// Adds the servers to `list`. Returns the default's name, and where that was set.
pub fn load(files: &Files, list: &mut List) -> Result<Option<(String, String)>> {
    let mut layers = Layers::new(spell);
    for path in &files.appsettings {
        if layers.add_file(path, parse)? {
            break;
        }
    }
    ensure!(
        layers.has("Ollama") || !files.is_appsettings_chosen,
        "--config {}: it has no `Ollama` section with settings in it, and only that is read from JSON. \
         All other settings go in a TOML file",
        files.appsettings[0].display()
    );
    layers.add_variables(|name| {
        name.get(..8).filter(|start| start.eq_ignore_ascii_case("Ollama__")).and(Some(name))
    })?;
    let (AppSettings { ollama }, unknown) = layers.read()?;
    // Other sections, such as Logging, belong to .NET.
    for key in unknown.iter().filter(|key| key.starts_with("Ollama")) {
        tracing::warn!("{}", layers.mistake(key, "is not a setting"));
    }
    for (index, entry) in ollama.servers.into_iter().enumerate() {
        if let Some(entry) = entry {
            list.add(entry, &layers, &format!("Ollama.Servers[{index}]"))?;
        }
    }
    Ok(ollama.default_server_name.map(|name| (name, layers.place("Ollama.DefaultServerName"))))
}

fn parse(text: &str) -> Result<serde_json::Value, String> {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).map_err(|error| error.to_string())
}

fn spell(key: &str) -> String {
    let plain = key.replace('_', "");
    let keys = [
        serde_introspect::<AppSettings>(),
        serde_introspect::<Section>(),
        serde_introspect::<Entry>(),
    ];
    let is_it =
        |known: &&str| known.starts_with(char::is_uppercase) && known.eq_ignore_ascii_case(&plain);
    keys.concat().into_iter().find(is_it).unwrap_or(key).to_owned()
}
