//! From the plugin interface's types to the protocol's.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{self as mcp, CallToolResult, ContentBlock, ResourceContents, ToolAnnotations};

use crate::toolbox::Tool;
use crate::wit::provider::{Body, Content, Document, DocumentInfo, Effect, Output, Prompt};

pub fn tool(tool: &Tool) -> mcp::Tool {
    let annotations = match tool.effect {
        Effect::Reads => ToolAnnotations::new().read_only(true).destructive(false),
        effect => ToolAnnotations::new().read_only(false).destructive(effect == Effect::Destroys),
    };
    mcp::Tool::new(tool.name.clone(), tool.description.clone(), tool.schema.clone())
        .with_annotations(annotations)
}

pub fn tool_result(outcome: Result<Output, String>) -> CallToolResult {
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
        Content::Document(embedded) => ContentBlock::resource(document(embedded)),
    }
}

pub fn document(document: Document) -> ResourceContents {
    let contents = match document.body {
        Body::Text(text) => ResourceContents::text(text, document.uri),
        Body::Bytes(bytes) => ResourceContents::blob(BASE64_STANDARD.encode(bytes), document.uri),
    };
    contents.with_mime_type(document.mime_type)
}

pub fn resource(info: &DocumentInfo) -> mcp::Resource {
    mcp::Resource::new(&info.uri, &info.name)
        .with_description(&info.description)
        .with_mime_type(&info.mime_type)
}

pub fn template(info: &DocumentInfo) -> mcp::ResourceTemplate {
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
