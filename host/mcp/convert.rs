//! From the plugin interface's types to the protocol's.

use std::fmt::Display;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{self as mcp, CallToolResult, ContentBlock, ResourceContents, ToolAnnotations};

use crate::runtime::exports::{Body, Content, Effect, Output, Prompt, Resource, ResourceInfo};
use crate::toolbox::Tool;

/// `any_may_detach` says whether any call may be answered with a job's id.
pub fn tool(tool: &Tool, any_may_detach: bool) -> mcp::Tool {
    let mut annotations = ToolAnnotations::new()
        .read_only(tool.effect == Effect::Reads)
        .destructive(tool.effect == Effect::Destroys);
    annotations.idempotent_hint = tool.hints.idempotent_hint;
    annotations.open_world_hint = tool.hints.open_world_hint;
    let mut listed =
        mcp::Tool::new(tool.name.clone(), tool.description.clone(), tool.input_schema.clone())
            .with_annotations(annotations);
    listed.title = tool.title.clone();
    // Clients reject a result that does not fit the schema, as a job's id would not.
    if !any_may_detach && !tool.takes_background {
        listed.output_schema = tool.output_schema.clone();
    }
    listed
}

pub fn tool_result(outcome: Result<Output, impl Display>) -> CallToolResult {
    match outcome {
        Ok(output) => {
            let mut result =
                CallToolResult::success(output.content.into_iter().map(content).collect());
            // The runtime has checked that it parses.
            result.structured_content = output.structured.and_then(|json| json.parse().ok());
            result
        }
        Err(problem) => {
            CallToolResult::error(vec![ContentBlock::text(format!("Error: {problem}"))])
        }
    }
}

pub fn content(content: Content) -> ContentBlock {
    match content {
        Content::Text(text) => ContentBlock::text(text),
        Content::Image(image) => {
            ContentBlock::image(BASE64_STANDARD.encode(image.bytes), image.mime_type)
        }
        Content::Audio(audio) => {
            ContentBlock::audio(BASE64_STANDARD.encode(audio.bytes), audio.mime_type)
        }
        Content::Document(embedded) => ContentBlock::resource(resource_contents(embedded)),
    }
}

pub fn resource_contents(resource: Resource) -> ResourceContents {
    let contents = match resource.body {
        Body::Text(text) => ResourceContents::text(text, resource.uri),
        Body::Bytes(bytes) => ResourceContents::blob(BASE64_STANDARD.encode(bytes), resource.uri),
    };
    contents.with_mime_type(resource.mime_type)
}

pub fn resource(info: &ResourceInfo) -> mcp::Resource {
    mcp::Resource::new(&info.uri, &info.name)
        .with_description(&info.description)
        .with_mime_type(&info.mime_type)
}

pub fn template(info: &ResourceInfo) -> mcp::ResourceTemplate {
    mcp::ResourceTemplate::new(&info.uri, &info.name)
        .with_description(&info.description)
        .with_mime_type(&info.mime_type)
}

pub fn prompt(prompt: &Prompt) -> mcp::Prompt {
    let arguments = prompt.parameters.iter().map(|parameter| {
        mcp::PromptArgument::new(&parameter.name)
            .with_description(&parameter.description)
            .with_required(parameter.required)
    });
    mcp::Prompt::new(&prompt.name, Some(&prompt.description), Some(arguments.collect()))
}
