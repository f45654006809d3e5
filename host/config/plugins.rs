//! The `[plugins.NAME]` tables. Only a plugin knows what its keys mean, so they stay as written.

use anyhow::{Context, Result};
use heck::ToSnakeCase;
use serde_json::{Map, Value};

use super::sources::MAX_LIST_LENGTH;

pub const VARIABLE_PREFIX: &str = "TOOLPEN_PLUGINS__";

/// Takes the tables out of a parsed config.toml, by their names in snake case.
pub fn take_from(file: &mut Value) -> Map<String, Value> {
    let mut sections = file.as_object_mut().into_iter().flatten();
    let section = sections.find(|(key, _)| key.eq_ignore_ascii_case("plugins"));
    let tables = section.and_then(|(_, value)| value.as_object_mut());
    let tables = tables.map(std::mem::take).unwrap_or_default();
    tables.into_iter().map(|(name, table)| (name.to_snake_case(), table)).collect()
}

/// Puts the variables on top. An empty one clears its setting.
pub fn with_variables(tables: Map<String, Value>) -> Result<Map<String, Value>> {
    let mut tables = Value::Object(tables);
    for (name, value) in std::env::vars_os() {
        let Some(key) = name.to_str().and_then(|name| name.strip_prefix(VARIABLE_PREFIX)) else {
            continue;
        };
        let text =
            value.to_str().with_context(|| format!("{} is not valid UTF-8", name.display()))?;
        // The host does not know the types, so what reads as JSON is taken as that.
        let value = (!text.is_empty()).then(|| serde_json::from_str(text).unwrap_or(text.into()));
        set(&mut tables, &key.split("__").collect::<Vec<_>>(), value);
    }
    Ok(serde_json::from_value(tables)?)
}

/// Sets or clears what `path` leads to. A key matches in any spelling, and keeps the one that it has.
fn set(table: &mut Value, path: &[&str], value: Option<Value>) {
    let Some((part, rest)) = path.split_first() else {
        *table = value.unwrap_or_default();
        return;
    };
    let index =
        part.parse::<usize>().ok().filter(|index| *index < MAX_LIST_LENGTH && !table.is_object());
    if let Some(index) = index {
        let mut items = table.as_array_mut().map(std::mem::take).unwrap_or_default();
        items.resize(items.len().max(index + 1), Value::Null);
        set(&mut items[index], rest, value);
        *table = items.into();
        return;
    }
    let mut fields = table.as_object_mut().map(std::mem::take).unwrap_or_default();
    let wanted = part.to_snake_case();
    let key = fields.keys().find(|key| key.to_snake_case() == wanted).cloned().unwrap_or(wanted);
    set(fields.entry(key).or_insert(Value::Null), rest, value);
    fields.retain(|_, value| !value.is_null());
    *table = fields.into();
}
