//! `toolpen tools`.

use anyhow::Result;

use super::terminal;
use crate::mcp;
use crate::toolbox::{Tool, Toolbox};

pub async fn list(toolbox: &Toolbox, as_json: bool) -> Result<()> {
    toolbox.settle().await;
    let table = toolbox.table();
    if as_json {
        let tools: Vec<_> = table.tools(false).map(mcp::tool).collect();
        return terminal::print(&serde_json::to_string_pretty(&tools)?);
    }
    let entry = |tool: &Tool| format!("{}\n    {}", usage(tool), tool.description);
    terminal::print(&table.tools(false).map(entry).collect::<Vec<_>>().join("\n"))
}

/// The tool's name and its parameters, the optional ones last and in brackets.
fn usage(tool: &Tool) -> String {
    let required = tool.schema.get("required").and_then(|names| names.as_array());
    let is_required = |name: &&String| {
        required.is_some_and(|names| names.iter().any(|required| required == *name))
    };
    let properties = tool.schema.get("properties").and_then(|properties| properties.as_object());
    let (required, optional): (Vec<_>, Vec<_>) =
        properties.into_iter().flat_map(|all| all.keys()).partition(is_required);
    let required = required.iter().map(|name| format!(" {name}="));
    let optional = optional.iter().map(|name| format!(" [{name}=]"));
    required.chain(optional).fold(tool.name.clone(), |usage, parameter| usage + &parameter)
}
