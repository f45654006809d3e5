//! From an argument type to its schema, and from JSON to that type.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Result, bail};

/// The argument of a tool that takes none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoArguments {}

pub(crate) fn parse<A: DeserializeOwned + JsonSchema>(json: &str) -> Result<A> {
    serde_path_to_error::deserialize(Value::Object(given(json)?)).or_else(|error| {
        // Inside a flattened struct, serde loses track of where it is.
        let is_lost =
            error.path().iter().len() == 0 && error.to_string().starts_with("invalid type");
        let error = in_plain_words(&error);
        if is_lost && let Some(name) = mistyped(json, &describe::<A>().1) {
            bail!("invalid arguments: {name}: {error}");
        }
        bail!("invalid arguments: {error}")
    })
}

/// A serde error, with everyday words in place of the names of Rust's types.
pub(crate) fn in_plain_words(error: &dyn std::fmt::Display) -> String {
    let error = error.to_string();
    let Some((found, expected)) = error.rsplit_once(", expected ") else { return error };
    let expected = match expected {
        "a nonzero usize" | "a nonzero u32" | "a nonzero u64" => "a whole number from 1",
        "usize" | "u32" | "u64" => "a whole number from 0",
        "f64" => "a number",
        "a sequence" => "a list",
        other if other == "a map" || other.starts_with("struct ") => "keys with values",
        other => other,
    };
    format!("{found}, expected {expected}")
}

fn given(json: &str) -> Result<Map<String, Value>> {
    let mut arguments: Map<String, Value> = serde_json::from_str(json)?;
    // Models often send null for an argument that they mean to leave out.
    arguments.retain(|_, value| !value.is_null());
    Ok(arguments)
}

/// The first argument that is not of the type that the schema gives it.
fn mistyped(json: &str, schema: &Schema) -> Option<String> {
    let is_mistyped = |(name, value): &(String, Value)| {
        let expected = &schema.as_value()["properties"][name]["type"];
        match expected.as_str() {
            Some("string") => !value.is_string(),
            Some("boolean") => !value.is_boolean(),
            Some("integer" | "number") => !value.is_number(),
            Some("array") => !value.is_array(),
            _ => false,
        }
    };
    given(json).ok()?.into_iter().find(is_mistyped).map(|(name, _)| name)
}

/// The type's doc comment, and the rest of its schema.
pub(crate) fn describe<A: JsonSchema>() -> (String, Schema) {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        })
        .with_transform(RecursiveTransform(simplify));
    let mut schema = settings.into_generator().into_root_schema_for::<A>();
    let root = schema.ensure_object();
    root.entry("properties").or_insert(Map::new().into());
    root.shift_remove("title");
    let description = root.shift_remove("description").unwrap_or_default();
    (description.as_str().unwrap_or_default().to_owned(), schema)
}

/// Drops what some models' function calling rejects: null unions, formats and boolean schemas.
fn simplify(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    schema.retain(|key, value| match key.as_str() {
        "format" => false,
        "additionalProperties" => !value.is_boolean(),
        // An empty default is what a caller expects of a parameter that is left out.
        "default" => {
            ![Value::Null, false.into(), 0.into(), Value::Array(Vec::new())].contains(value)
        }
        _ => true,
    });
    if let Some(Value::Array(types)) = schema.get("type") {
        let only = types.iter().find(|name| *name != "null").cloned();
        schema.insert("type".into(), only.into());
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}
