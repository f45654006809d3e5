//! Reads arguments as they were meant. Models and terminals often send `"3"` for 3, a list as JSON
//! in a string, or one item for a list.

use serde_json::Value;

use super::Arguments;

/// What cannot be made to fit is left as it is, and the tool says what it expected.
pub fn to_schema(value: &mut Value, schema: &Arguments) {
    let wanted = schema.get("type").and_then(Value::as_str).unwrap_or_default();
    if let Some(text) = value.as_str()
        && wanted != "string"
        && let Ok(parsed) = serde_json::from_str(text)
        && is_of_type(&parsed, wanted, schema)
    {
        *value = parsed;
    }
    if wanted == "array" && !value.is_array() && is_of_type(value, wanted, schema) {
        *value = vec![value.take()].into();
    }
    match value {
        Value::Array(items) => {
            if let Some(Value::Object(schema)) = schema.get("items") {
                items.iter_mut().for_each(|item| to_schema(item, schema));
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                if let Some(Value::Object(schema)) =
                    schema.get("properties").and_then(|all| all.get(name))
                {
                    to_schema(field, schema);
                }
            }
        }
        _ => {}
    }
}

/// One item counts as a list.
fn is_of_type(value: &Value, wanted: &str, schema: &Arguments) -> bool {
    match (wanted, value) {
        ("array", Value::Array(_))
        | ("object", Value::Object(_))
        | ("integer" | "number", Value::Number(_))
        | ("boolean", Value::Bool(_))
        | ("string", Value::String(_)) => true,
        ("array", item) => schema.get("items").and_then(Value::as_object).is_some_and(|items| {
            is_of_type(item, items.get("type").and_then(Value::as_str).unwrap_or_default(), items)
        }),
        _ => false,
    }
}
