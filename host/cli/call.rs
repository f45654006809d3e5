//! `toolpen call`.

use anyhow::{Context, Result};
use serde_json::Value;

use super::arguments::Call;
use super::terminal::{self, Terminal};
use crate::mcp;
use crate::toolbox::{Arguments, Tool};
use crate::wit::provider::Content;

pub async fn run(terminal: &Terminal, call: Call) -> Result<()> {
    let offer = terminal.toolbox.find(|offer| offer.tool(&call.tool).is_some()).await;
    let tool = offer.as_ref().and_then(|offer| offer.tool(&call.tool));
    let output = terminal.call_tool(&call.tool, arguments(tool, &call)?).await?;
    for content in output.content {
        match content {
            Content::Text(text) => terminal::print(&text)?,
            other => terminal::print(&serde_json::to_string(&mcp::content(other))?)?,
        }
    }
    Ok(())
}

fn arguments(tool: Option<&Tool>, call: &Call) -> Result<Value> {
    let given = call.args.as_deref().map(serde_json::from_str::<Arguments>).transpose();
    let mut arguments = given.context("--args must be a JSON object")?.unwrap_or_default();
    for pair in &call.pairs {
        let (key, text) = pair
            .split_once('=')
            .with_context(|| format!("`{pair}` must be written as key=value"))?;
        let kind = tool.and_then(|tool| tool.schema.get("properties")?.get(key)?.get("type"));
        // What is not JSON goes on as text, and the tool says what it expected.
        let parsed =
            serde_json::from_str(text).ok().filter(|_| kind.is_some_and(|kind| kind != "string"));
        let is_list = kind.is_some_and(|kind| kind == "array") && !text.starts_with('[');
        let value = if is_list { vec![text].into() } else { parsed.unwrap_or_else(|| text.into()) };
        arguments.insert(key.into(), value);
    }
    Ok(arguments.into())
}
