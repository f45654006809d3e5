//! `toolpen tools`.

use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::terminal;
use crate::config::ToolSelection;
use crate::mcp;
use crate::toolbox::{Arguments, Tool, Toolbox};

pub async fn list(toolbox: &Arc<Toolbox>, name: Option<String>, as_json: bool) -> Result<()> {
    toolbox.wait_for_all_plugins().await;
    toolbox.check_selection().await?;
    let table = toolbox.table();
    // A tool that clients are not offered can still be called from here.
    let all = ToolSelection::default();
    let selection = if name.is_some() { &all } else { &toolbox.config().tools };
    let tools = table
        .tools(selection, false)
        .filter(|tool| name.as_ref().is_none_or(|name| tool.name == *name));
    let tools: Vec<_> = tools.collect();
    if let (Some(name), []) = (&name, &tools[..]) {
        return Err(terminal::no_such_tool(name));
    }
    if as_json {
        let tools: Vec<_> = tools.into_iter().map(|tool| mcp::tool(tool, false)).collect();
        return terminal::print(&serde_json::to_string_pretty(&tools)?);
    }
    let entry = |tool: &Tool| {
        let details =
            if name.is_some() { parameters(&tool.input_schema, 1) } else { String::new() };
        format!("{}\n    {}{details}", usage(tool), tool.description)
    };
    terminal::print(&tools.into_iter().map(entry).collect::<Vec<_>>().join("\n"))
}

/// A line for each, and below a list of objects, a line for each of their fields.
fn parameters(schema: &Arguments, depth: usize) -> String {
    let describe = |(name, schema): (&String, &Value)| {
        let kind = schema
            .get("enum")
            .map_or(schema["type"].as_str().unwrap_or("any").into(), Value::to_string);
        let about =
            schema["description"].as_str().map_or(String::new(), |about| format!(": {about}"));
        let fields = schema["items"].as_object().map(|item| parameters(item, depth + 1));
        format!("\n{}{name} ({kind}){about}{}", "    ".repeat(depth), fields.unwrap_or_default())
    };
    schema
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
        .map(describe)
        .collect()
}

/// The tool's name and its parameters, the optional ones last and in brackets.
fn usage(tool: &Tool) -> String {
    let required = tool.input_schema.get("required").and_then(|names| names.as_array());
    let is_required = |name: &&String| {
        required.is_some_and(|names| names.iter().any(|required| required == *name))
    };
    let properties =
        tool.input_schema.get("properties").and_then(|properties| properties.as_object());
    let (required, optional): (Vec<_>, Vec<_>) =
        properties.into_iter().flat_map(|all| all.keys()).partition(is_required);
    let required = required.iter().map(|name| format!(" {name}="));
    let optional = optional.iter().map(|name| format!(" [{name}=]"));
    required.chain(optional).fold(tool.name.clone(), |usage, parameter| usage + &parameter)
}
