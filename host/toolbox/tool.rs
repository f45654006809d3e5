//! One tool, as it is listed to clients.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::Arguments;
use super::table::InvalidDescription;
use crate::base::text;
use crate::runtime::exports::{Effect, ToolDetails, ToolInfo};

pub const MAX_NAME_BYTES: usize = 64;

/// The argument that the host adds to a long-running tool.
pub const BACKGROUND: &str = "background";

pub struct Tool {
    pub name: String,
    pub title: Option<String>,
    pub description: String,
    pub input_schema: Arc<Arguments>,
    pub output_schema: Option<Arc<Arguments>>,
    pub effect: Effect,
    pub hints: Hints,
    pub takes_background: bool,
}

/// The annotations that a plugin gives itself. The host cannot hold it to them.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hints {
    pub idempotent_hint: Option<bool>,
    pub open_world_hint: Option<bool>,
    /// Whether `--tools agent` lists this built-in tool.
    #[serde(default)]
    pub in_agent_set: bool,
    /// What an agent would start with this built-in tool for. It completes "to …".
    pub start_hint: Option<String>,
}

impl Tool {
    pub(super) fn new(info: ToolInfo) -> Result<Self, InvalidDescription> {
        let ToolInfo { name, description, input_schema, effect, long_running } = info;
        let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        if !is_plain || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            return Err(InvalidDescription::ToolName(text::excerpt(&name).into()));
        }
        let Some(mut input_schema) = object_schema(&input_schema) else {
            return Err(InvalidDescription::InputSchema(name));
        };
        let takes_background = long_running && add_background(&mut input_schema);
        Ok(Self {
            name,
            title: None,
            description,
            input_schema: Arc::new(input_schema),
            output_schema: None,
            effect,
            hints: Hints::default(),
            takes_background,
        })
    }

    pub(super) fn add_details(&mut self, details: ToolDetails) -> Result<(), InvalidDescription> {
        self.title = details.title;
        if let Some(json) = &details.output_schema {
            let schema =
                object_schema(json).ok_or(InvalidDescription::OutputSchema(self.name.clone()))?;
            self.output_schema = Some(Arc::new(schema));
        }
        if let Some(json) = &details.annotations {
            let hints = serde_json::from_str(json);
            self.hints = hints.map_err(|_| InvalidDescription::Annotations(self.name.clone()))?;
        }
        Ok(())
    }
}

/// None unless it is a JSON Schema whose type is `object`.
fn object_schema(json: &str) -> Option<Arguments> {
    let schema: Arguments = serde_json::from_str(json).ok()?;
    (schema.get("type")? == "object").then_some(schema)
}

/// Returns false if the tool has a parameter of that name itself.
fn add_background(schema: &mut Arguments) -> bool {
    let properties = schema.entry("properties").or_insert(json!({})).as_object_mut();
    let Some(properties) = properties.filter(|all| !all.contains_key(BACKGROUND)) else {
        return false;
    };
    let description = "Return at once, with a job_id for get_job.";
    properties.insert(BACKGROUND.into(), json!({ "type": "boolean", "description": description }));
    true
}
