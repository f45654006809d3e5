//! The settings of several sources, merged, and the file or variable to blame for a mistake.

use anyhow::Result;
use config::{ConfigError, Value, ValueKind};
use serde::de::DeserializeOwned;

use super::sources::Values;
use crate::base::invalid::InvalidSetting;

pub struct Merged(Value);

#[derive(Debug, thiserror::Error)]
#[error("{origin}: {setting}")]
pub struct Mistake {
    /// A file or a variable.
    pub origin: String,
    setting: InvalidSetting,
}

impl Merged {
    /// The variables override the file.
    pub fn new(file: Values, variables: Values) -> Result<Self> {
        let mut merged =
            config::Config::builder().add_source(file).add_source(variables).build()?.cache;
        drop_cleared(&mut merged);
        Ok(Self(merged))
    }

    /// Also returns the keys that are no settings.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<(T, Vec<String>)> {
        let mut unknown = Vec::new();
        let settings =
            serde_ignored::deserialize(self.0.clone(), |path| unknown.push(key_of(&path)));
        Ok((settings.map_err(|error| self.explain(error))?, unknown))
    }

    pub fn mistake(&self, setting: InvalidSetting) -> Mistake {
        // A setting that is missing is blamed on whatever set those beside it.
        let origin = self.values_towards(&setting.key).into_iter().rev().find_map(last_origin);
        Mistake { origin: origin.unwrap_or("the settings").into(), setting }
    }

    /// The tables and lists that hold `key`, the outermost first, and its value if it has one.
    fn values_towards(&self, key: &str) -> Vec<&Value> {
        let mut parts = key.split(['.', '[', ']']).filter(|part| !part.is_empty());
        std::iter::successors(Some(&self.0), |value| child(value, parts.next()?)).collect()
    }

    /// For a mistake that the owner of the table at `table` has found.
    pub fn mistake_in(&self, table: &str, setting: InvalidSetting) -> Mistake {
        self.mistake(InvalidSetting { key: format!("{table}.{}", setting.key), ..setting })
    }

    /// Leaves the value out, since it may be a secret.
    fn explain(&self, error: ConfigError) -> anyhow::Error {
        let (key, mut problem) = match error {
            ConfigError::Type { key: Some(key), expected, .. } => {
                (key, format!("must be {}", in_plain_words(expected)))
            }
            // serde gives these only as text, which starts with the value.
            ConfigError::At { key: Some(key), error, .. } => {
                match error.to_string().rsplit_once(", expected ") {
                    Some((_, expected)) => (key, format!("must be {}", in_plain_words(expected))),
                    None => (key, format!("is wrong: {error}")),
                }
            }
            other => return other.into(),
        };
        // The library writes `list[0]field`.
        let key = key.replace(']', "].").replace("..", ".").replace(".[", "[");
        if self.values_towards(&key).last().is_some_and(|value| value.kind == ValueKind::Nil) {
            problem =
                "is missing, but a later item is set: number the items from 0, without gaps".into();
        }
        self.mistake(InvalidSetting::new(key.trim_end_matches('.'), problem)).into()
    }
}

/// The libraries describe what they expected by its type in Rust.
fn in_plain_words(expected: &str) -> &str {
    match expected {
        "a map" => "a table",
        "a sequence" | "an array" => {
            "a list. A variable sets one item, and its name ends in `__0`, `__1` and so on"
        }
        _ if expected.starts_with("struct ") => "a table",
        _ if expected.starts_with("a nonzero ") => "a whole number from 1",
        _ if expected.starts_with("an unsigned ") => {
            "a whole number that is neither negative nor too large"
        }
        _ => expected,
    }
}

/// Takes out what an empty variable has cleared, so that its default applies. Returns whether
/// anything is left of `value`.
fn drop_cleared(value: &mut Value) -> bool {
    // Only an empty list that the user wrote has an origin of its own.
    let is_written = value.origin().is_some();
    match &mut value.kind {
        ValueKind::Nil => false,
        ValueKind::Table(fields) => {
            fields.retain(|_, field| drop_cleared(field));
            !fields.is_empty()
        }
        ValueKind::Array(items) => {
            while items.pop_if(|last| !drop_cleared(last)).is_some() {}
            items.iter_mut().for_each(|item| _ = drop_cleared(item));
            is_written || !items.is_empty()
        }
        _ => true,
    }
}

fn child<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    match &value.kind {
        ValueKind::Table(fields) => fields.get(key),
        ValueKind::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => None,
    }
}

fn last_origin(value: &Value) -> Option<&str> {
    let of_children = match &value.kind {
        ValueKind::Table(fields) => fields.values().rev().find_map(last_origin),
        ValueKind::Array(items) => items.iter().rev().find_map(last_origin),
        _ => None,
    };
    of_children.or(value.origin())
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

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default)]
    struct Settings {
        port: u16,
        servers: Vec<Server>,
    }

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default)]
    struct Server {
        name: String,
        slots: u32,
    }

    fn read(lower: serde_json::Value, upper: serde_json::Value) -> Result<(Settings, Vec<String>)> {
        let source = |name, content| Values::of_file(Path::new(name), content, str::to_lowercase);
        Merged::new(source("lower", lower)?, source("upper", upper)?)?.deserialize()
    }

    #[test]
    fn the_upper_source_overrides_one_value_at_a_time() {
        let lower = json!({ "Port": 1, "servers": [{ "name": "a", "slots": 1, "slot": 0 }] });
        let (settings, unknown) = read(lower, json!({ "SERVERS:0:Slots": "2" })).unwrap();
        let servers = vec![Server { name: "a".into(), slots: 2 }];
        assert_eq!(settings, Settings { port: 1, servers });
        assert_eq!(unknown, ["servers[0].slot"]);
    }

    #[test]
    fn a_mistake_names_its_source_and_key_but_not_its_value() {
        let cases = [
            (json!({ "port": "secret" }), json!({}), "lower: `port` "),
            (json!({ "port": 1 }), json!({ "port": "secret" }), "upper: `port` "),
            (json!({ "servers": [1] }), json!({}), "lower: `servers[0]` must be a table"),
            (
                json!({ "port": 1 }),
                json!({ "servers:1:name": "secret" }),
                "upper: `servers[0]` is missing",
            ),
            (
                json!({ "servers": [{ "slots": "secret" }] }),
                json!({ "port": 1 }),
                "lower: `servers[0].slots` ",
            ),
        ];
        for (lower, upper, start) in cases {
            let message = read(lower, upper).unwrap_err().to_string();
            assert!(message.starts_with(start) && !message.contains("secret"), "{message}");
        }
    }
}
