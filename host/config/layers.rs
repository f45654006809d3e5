//! Stacks files and variables into one set of keys, and remembers where each came from.

use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, bail};
use config::ConfigError;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::wit::workspace::Encoding;
use crate::{home, text};

/// A numeric key below this is an index into a list.
const LONGEST_LIST: usize = 1000;

pub struct Layers {
    /// Gives a key its one spelling, so that any letter case works.
    spell: fn(&str) -> String,
    values: Vec<Setting>,
}

struct Setting {
    key: String,
    value: config::Value,
    origin: String,
}

impl Setting {
    fn is_within(&self, key: &str) -> bool {
        self.key
            .strip_prefix(key)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }
}

impl Layers {
    pub fn new(spell: fn(&str) -> String) -> Self {
        Self { spell, values: Vec::new() }
    }

    /// Returns whether the file exists.
    pub fn add_file(
        &mut self,
        path: &Path,
        parse: impl FnOnce(&str) -> Result<Value, String>,
    ) -> Result<bool> {
        let Some(bytes) = home::read(path)? else {
            return Ok(false);
        };
        let origin = path.display().to_string();
        let (text, encoding) = text::decode(&bytes);
        if encoding == Encoding::Unknown || text::is_binary(&bytes) {
            bail!("{origin} is not valid UTF-8: save it as UTF-8");
        }
        let value = parse(&text).map_err(|problem| anyhow!("{origin}: {problem}"))?;
        self.add("", value, &origin)?;
        Ok(true)
    }

    /// Adds the variables for which `key_of` gives a key, with `__` between its parts.
    /// An empty one clears the setting.
    pub fn add_variables(&mut self, key_of: impl Fn(&str) -> Option<&str>) -> Result<()> {
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy();
            if let Some(key) = key_of(&name) {
                let key = key.split("__").fold(String::new(), |key, part| self.below(&key, part));
                let value = value.to_str().with_context(|| format!("{name} is not valid UTF-8"))?;
                if value.is_empty() {
                    self.values.retain(|setting| !setting.is_within(&key));
                } else {
                    self.add(&key, value.into(), &name)?;
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, key: &str, value: Value, origin: &str) -> Result<()> {
        match value {
            Value::Null => {}
            Value::Object(fields) => {
                for (name, value) in fields {
                    // .NET also spells a nested key as `Outer:Inner`.
                    let key =
                        name.split(':').fold(key.to_owned(), |key, part| self.below(&key, part));
                    self.add(&key, value, origin)?;
                }
            }
            Value::Array(items) if !items.is_empty() => {
                for (index, value) in items.into_iter().enumerate() {
                    self.add(&format!("{key}[{index}]"), value, origin)?;
                }
            }
            leaf => self.values.push(Setting {
                key: key.into(),
                value: serde_json::from_value(leaf)?,
                origin: origin.into(),
            }),
        }
        Ok(())
    }

    fn below(&self, key: &str, part: &str) -> String {
        match part.parse::<usize>() {
            Ok(index) if index < LONGEST_LIST => format!("{key}[{index}]"),
            // The names of variables keep their case.
            _ if key.starts_with("external.") && key.ends_with(".env") => format!("{key}.{part}"),
            _ if key.is_empty() => (self.spell)(part),
            _ => format!("{key}.{}", (self.spell)(part)),
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.values.iter().any(|setting| setting.is_within(key))
    }

    /// The settings, and the keys that are none.
    pub fn read<T: DeserializeOwned>(&self) -> Result<(T, Vec<String>)> {
        let mut builder = config::Config::builder();
        let mut unknown = Vec::new();
        for Setting { key, value, .. } in &self.values {
            match config::Config::builder().set_override(key, "") {
                Ok(_) => builder = builder.set_override(key, value.clone())?,
                Err(_) => unknown.push(key.clone()),
            }
        }
        let note = |path: serde_ignored::Path| unknown.push(key_of(&path));
        let settings = serde_ignored::deserialize(builder.build()?, note);
        Ok((settings.map_err(|error| self.explain(error))?, unknown))
    }

    /// Leaves the value out, since it may be a secret.
    fn explain(&self, error: ConfigError) -> Error {
        let (key, problem) = match error {
            ConfigError::Type { key: Some(key), expected, .. } => {
                (key, format!("must be {expected}"))
            }
            ConfigError::At { key: Some(key), error, .. } => {
                match error.to_string().rsplit_once(", expected ") {
                    Some((_, expected)) => (key, format!("must be {expected}")),
                    None => (key, format!("is wrong: {error}")),
                }
            }
            other => return other.into(),
        };
        // The library writes `list[0]field`.
        let key = key.replace(']', "].").replace("..", ".").replace(".[", "[");
        self.mistake(key.trim_end_matches('.'), &problem)
    }

    pub fn mistake(&self, key: &str, problem: &str) -> Error {
        anyhow!("{} {problem}", self.place(key))
    }

    pub fn place(&self, key: &str) -> String {
        format!("{}: `{key}`", self.origin(key))
    }

    /// The key `field` of the table at `table`, as these layers spell it.
    pub fn field(&self, table: &str, field: &str) -> String {
        self.below(table, field)
    }

    /// The file or variable that last set this key, or else something beside it.
    pub fn origin(&self, key: &str) -> &str {
        match (self.values.iter().rfind(|setting| setting.is_within(key)), key.rfind(['.', '['])) {
            (Some(setting), _) => &setting.origin,
            (None, Some(parent)) => self.origin(&key[..parent]),
            (None, None) => "the settings",
        }
    }
}

fn key_of(path: &serde_ignored::Path) -> String {
    use serde_ignored::Path::*;
    match path {
        Root => String::new(),
        Map { parent: Root, key } => key.clone(),
        Map { parent, key } => format!("{}.{key}", key_of(parent)),
        Seq { parent, index } => format!("{}[{index}]", key_of(parent)),
        Some { parent } | NewtypeStruct { parent } | NewtypeVariant { parent } => key_of(parent),
    }
}
