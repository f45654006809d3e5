//! Reads settings as people meant them: `"0.2"` for a number, `maxFiles` for `max_files`.

use heck::ToSnakeCase;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::Result;
use crate::arguments::in_plain_words;
use crate::bindings::toolpen::plugin::settings::get;

/// The user's table `[plugins.<name>]`. A key that `T` does not have is a mistake.
pub fn settings<T: DeserializeOwned>(name: &str) -> Result<T> {
    let mistake = |problem| format!("a mistake under [plugins.{name}] in config.toml: {problem}");
    let mut table: Value = serde_json::from_str(&get(name)?)?;
    loop {
        let (settings, unknown_keys) = read(&mut table).map_err(mistake)?;
        let Some(unknown) = unknown_keys.first() else { return Ok(settings) };
        if !rename_to_snake_case(&mut table, unknown) {
            return Err(mistake(format!("{} is not a setting", unknown.join("."))).into());
        }
    }
}

/// Reads a JSON value. An error names the key at fault.
pub fn from_value<T: DeserializeOwned>(mut value: Value) -> Result<T> {
    Ok(read(&mut value)?.0)
}

/// Also gives the path of each key that `T` does not have.
fn read<T: DeserializeOwned>(value: &mut Value) -> Result<(T, Vec<Vec<String>>), String> {
    // The path that was last given another type, and what was wrong with it as it was written.
    let mut retyped: Option<(Vec<String>, String)> = None;
    loop {
        let mut unknown_keys = Vec::new();
        let mut note = |path: serde_ignored::Path| unknown_keys.push(keys_of(&path));
        let error = match serde_path_to_error::deserialize(serde_ignored::Deserializer::new(
            &*value, &mut note,
        )) {
            Ok(typed) => return Ok((typed, unknown_keys)),
            Err(error) => error,
        };
        let key = |segment: &Segment| match segment {
            Segment::Seq { index } => index.to_string(),
            other => other.to_string(),
        };
        let path: Vec<_> = error.path().iter().map(key).collect();
        if let Some((_, problem)) = retyped.filter(|(earlier, _)| *earlier == path) {
            return Err(problem);
        }
        let problem = in_plain_words(&error);
        if !at(value, &path).is_some_and(retype) {
            return Err(problem);
        }
        retyped = Some((path, problem));
    }
}

/// Turns `"300"` into 300, and 300 into `"300"`. False if the value has no other reading.
fn retype(value: &mut Value) -> bool {
    let other = match &*value {
        Value::String(text) => serde_json::from_str(text).ok(),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    };
    other.map(|other| *value = other).is_some()
}

/// False if the key is in snake case already, or that spelling is there too.
fn rename_to_snake_case(table: &mut Value, path: &[String]) -> bool {
    let Some((key, parents)) = path.split_last() else { return false };
    let Some(Value::Object(fields)) = at(table, parents) else { return false };
    let snake_case = key.to_snake_case();
    if fields.contains_key(&snake_case) {
        return false;
    }
    fields.shift_remove(key).map(|value| fields.insert(snake_case, value)).is_some()
}

fn at<'a>(value: &'a mut Value, path: &[String]) -> Option<&'a mut Value> {
    path.iter().try_fold(value, |value, key| match value {
        Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?),
        other => other.get_mut(key),
    })
}

fn keys_of(path: &serde_ignored::Path) -> Vec<String> {
    use serde_ignored::Path;
    match path {
        Path::Root => Vec::new(),
        Path::Seq { parent, index } => [keys_of(parent), vec![index.to_string()]].concat(),
        Path::Map { parent, key } => [keys_of(parent), vec![key.clone()]].concat(),
        Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => keys_of(parent),
    }
}
