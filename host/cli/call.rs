//! `toolpen call`.

use anyhow::{Context, Result};
use serde_json::Value;

use super::arguments::Call;
use super::terminal::{self, Terminal};
use crate::mcp;
use crate::runtime::exports::Content;
use crate::toolbox::Arguments;

pub async fn run(terminal: &Terminal, call: Call) -> Result<()> {
    let output = terminal.call_tool(&call.tool, arguments(&call)?).await?;
    for content in output.content {
        match content {
            Content::Text(text) => terminal::print(&text)?,
            other => terminal::print(&serde_json::to_string(&mcp::content(other))?)?,
        }
    }
    Ok(())
}

/// Each value goes on as text, and the toolbox reads it by the tool's schema.
fn arguments(call: &Call) -> Result<Value> {
    let given = call.args.as_deref().map(serde_json::from_str::<Arguments>).transpose();
    let mut arguments = given.context("--args must be a JSON object")?.unwrap_or_default();
    for pair in &call.pairs {
        let (key, text) = pair
            .split_once('=')
            .with_context(|| format!("`{pair}` must be written as key=value"))?;
        arguments.insert(key.into(), text.into());
    }
    Ok(arguments.into())
}
