//! A repository's YAML files, as people really write them.

use heck::ToSnakeCase;
use serde_json::{Map, Value};

use crate::secrets::mask_text;

/// Where one value stands for a list of one.
const LISTS: [&str; 7] = [
    "exclude_patterns",
    "frameworks",
    "ignore_paths",
    "ignore_patterns",
    "ignore_context_paths",
    "rules",
    "tags",
];

/// Keys may be in any letter case, and empty values count as absent. The texts go into prompts, so
/// credentials in them are masked.
pub fn parse(text: &str) -> Result<Value, String> {
    let value: Value = yaml_serde::from_str(text).map_err(|error| {
        format!("{error}. Indent with spaces, and put a value that starts with * in quotes")
    })?;
    Ok(if value.is_null() { Map::new().into() } else { tidy(value) })
}

/// The files are shared with other tools, so only a key that is nearly a `known` one is a mistake.
/// Gives each such key of the first two levels, with what was probably meant.
pub fn misspelled_keys<'a>(
    value: &'a Value,
    known: &[&'static str],
) -> Vec<(&'a str, &'static str)> {
    let tables = [value].into_iter().chain(value.as_object().into_iter().flat_map(Map::values));
    let keys = tables.filter_map(Value::as_object).flat_map(Map::keys);
    let meant = |key: &str| {
        let distances = known.iter().map(|known| (strsim::osa_distance(key, known), *known));
        distances.min().filter(|&(distance, known)| (1..=1 + known.len() / 10).contains(&distance))
    };
    keys.filter_map(|key| Some((&**key, meant(key)?.1))).collect()
}

fn tidy(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let given = fields.into_iter().filter(|(_, value)| !value.is_null());
            given.map(|(key, value)| field(key.to_snake_case(), value)).collect()
        }
        Value::Array(items) => items.into_iter().filter(|item| !item.is_null()).map(tidy).collect(),
        Value::String(text) => mask_text(&text).into(),
        scalar => scalar,
    }
}

fn field(key: String, value: Value) -> (String, Value) {
    let value = match value {
        Value::Array(items) if LISTS.contains(&&*key) => items.into_iter().map(as_text).collect(),
        Value::String(_) if LISTS.contains(&&*key) => Value::Array(vec![value]),
        other => other,
    };
    (key, tidy(value))
}

/// To YAML, `- Errors: always retry` is a table.
fn as_text(item: Value) -> Value {
    match item.as_object().map(Vec::from_iter).as_deref() {
        Some([(before, Value::String(after))]) => format!("{before}: {after}").into(),
        Some([(before, after @ (Value::Number(_) | Value::Bool(_)))]) => {
            format!("{before}: {after}").into()
        }
        _ => item,
    }
}
