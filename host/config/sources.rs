//! Files and variables, as sources for the `config` crate to merge.
//!
//! Its own sources do not fit. They take keys only in one letter case, cannot address one item of a
//! list from a variable, do not say which variable a value came from, and quote a malformed line,
//! which may hold a password.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use config::{ConfigError, Map, Source, ValueKind};
use serde_json::Value;

use crate::base::home;
use crate::base::text::{self, Encoding};

/// A numeric key below this is an index into a list.
pub const MAX_LIST_LENGTH: usize = 1000;

/// Gives a key its one spelling, so that any letter case works.
pub type Spelling = fn(&str) -> String;

/// Values by their paths, such as `connections[0].name`. Each knows its file or variable.
#[derive(Clone)]
pub struct Values {
    spelling: Spelling,
    by_path: Map<String, config::Value>,
}

impl Values {
    pub fn of_file(path: &Path, content: Value, spelling: Spelling) -> Result<Self> {
        let mut values = Self { spelling, by_path: Map::new() };
        values.add("", content, &path.display().to_string())?;
        Ok(values)
    }

    /// The variables for which `key_of` gives a key, with `__` between its parts. An empty one
    /// clears its setting.
    pub fn of_variables(key_of: fn(&str) -> Option<&str>, spelling: Spelling) -> Result<Self> {
        let mut values = Self { spelling, by_path: Map::new() };
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy().into_owned();
            let Some(key) = key_of(&name) else { continue };
            let value =
                match value.to_str().with_context(|| format!("{name} is not valid UTF-8"))? {
                    "" => ValueKind::Nil,
                    text => text.into(),
                };
            let path = values.path_below("", key.split("__"));
            values.by_path.insert(path, config::Value::new(Some(&name), value));
        }
        Ok(values)
    }

    pub fn has_table(&self, name: &str) -> bool {
        self.by_path.keys().any(|path| path.split(['.', '[']).next() == Some(name))
    }

    /// Whether a value came from the file or variable of that name.
    pub fn has_origin(&self, origin: &str) -> bool {
        self.by_path.values().any(|value| value.origin() == Some(origin))
    }

    fn add(&mut self, path: &str, value: Value, origin: &String) -> Result<()> {
        match value {
            Value::Null => {}
            Value::Object(fields) => {
                for (name, value) in fields {
                    // .NET also spells a nested key as `Outer:Inner`.
                    self.add(&self.path_below(path, name.split(':')), value, origin)?;
                }
            }
            Value::Array(items) if !items.is_empty() => {
                for (index, value) in items.into_iter().enumerate() {
                    self.add(&format!("{path}[{index}]"), value, origin)?;
                }
            }
            leaf => {
                let leaf: config::Value = serde_json::from_value(leaf)?;
                self.by_path.insert(path.into(), config::Value::new(Some(origin), leaf.kind));
            }
        }
        Ok(())
    }

    fn path_below<'a>(&self, path: &str, keys: impl Iterator<Item = &'a str>) -> String {
        keys.fold(path.to_owned(), |path, key| match key.parse::<usize>() {
            Ok(index) if index < MAX_LIST_LENGTH => format!("{path}[{index}]"),
            // The names of an external server's variables keep their case.
            _ if path.starts_with("external.") && path.ends_with(".env") => format!("{path}.{key}"),
            _ if path.is_empty() => (self.spelling)(key),
            _ => format!("{path}.{}", (self.spelling)(key)),
        })
    }
}

impl Source for Values {
    fn clone_into_box(&self) -> Box<dyn Source + Send + Sync> {
        Box::new(self.clone())
    }

    fn collect(&self) -> Result<Map<String, config::Value>, ConfigError> {
        Ok(self.by_path.clone())
    }
}

/// Leaves the values out, since they may be secrets.
impl fmt::Debug for Values {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_list().entries(self.by_path.keys()).finish()
    }
}

/// None if there is no such file.
pub fn read_file(path: &Path, parse: fn(&str) -> Result<Value>) -> Result<Option<Value>> {
    let Some(bytes) = home::read(path)? else { return Ok(None) };
    let (text, encoding) = text::decode(&bytes);
    if encoding == Encoding::Unknown || text::is_binary(&bytes) {
        bail!("{} is not valid UTF-8: save it as UTF-8", path.display());
    }
    parse(&text).map(Some).with_context(|| path.display().to_string())
}

pub fn parse_toml(text: &str) -> Result<Value> {
    // The error's own display quotes the line.
    toml::from_str(text).map_err(|error| {
        let before = text.get(..error.span().map_or(0, |span| span.start));
        let line = before.unwrap_or(text).split('\n').count();
        anyhow!("line {line}: {}", error.message())
    })
}

/// JSON with comments and trailing commas, as .NET reads it.
pub fn parse_jsonc(text: &str) -> Result<Value> {
    Ok(jsonc_parser::parse_to_serde_value(text, &Default::default())?)
}
