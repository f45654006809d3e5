//! The functions that a plugin exports, each as a value that holds its arguments.

use serde_json::{Map, Value};

use super::Store;
use crate::wit::provider::{Content, Description, Document, Effect, Guest, Output};

type Outcome<T> = wasmtime::Result<Result<T, String>>;

pub trait Export: Send + 'static {
    type Output: Size + Send + 'static;

    /// For the audit log.
    fn name(&self) -> &str;

    /// As JSON, if there are any.
    fn arguments(&self) -> &str {
        ""
    }

    /// The most that the call may do to the workspace.
    fn effect(&self) -> Effect {
        Effect::Reads
    }

    fn call(self, plugin: &Guest, store: &mut Store)
    -> impl Future<Output = Outcome<Self::Output>>;
}

pub struct Describe;

pub struct CallTool {
    pub name: String,
    pub arguments: String,
    pub effect: Effect,
}

pub struct ReadDocument {
    pub uri: String,
}

pub struct GetPrompt {
    pub name: String,
    pub arguments: String,
}

impl Export for Describe {
    type Output = Description;

    fn name(&self) -> &str {
        "describe"
    }

    async fn call(self, plugin: &Guest, store: &mut Store) -> Outcome<Description> {
        plugin.call_describe(store).await.map(Ok)
    }
}

impl Export for CallTool {
    type Output = Output;

    fn name(&self) -> &str {
        &self.name
    }

    fn arguments(&self) -> &str {
        &self.arguments
    }

    fn effect(&self) -> Effect {
        self.effect
    }

    async fn call(self, plugin: &Guest, store: &mut Store) -> Outcome<Output> {
        let outcome = plugin.call_call_tool(store, &self.name, &self.arguments).await?;
        let structured = outcome.as_ref().ok().and_then(|output| output.structured.as_deref());
        if let Some(Err(error)) = structured.map(serde_json::from_str::<Map<String, Value>>) {
            return Ok(Err(format!("the plugin's structured result is no JSON object: {error}")));
        }
        Ok(outcome)
    }
}

impl Export for ReadDocument {
    type Output = Document;

    fn name(&self) -> &str {
        // The rest of the address may be a template's arguments.
        self.uri.split_inclusive("://").next().unwrap_or_default()
    }

    async fn call(self, plugin: &Guest, store: &mut Store) -> Outcome<Document> {
        plugin.call_read_document(store, &self.uri).await
    }
}

impl Export for GetPrompt {
    type Output = Vec<Content>;

    fn name(&self) -> &str {
        &self.name
    }

    fn arguments(&self) -> &str {
        &self.arguments
    }

    async fn call(self, plugin: &Guest, store: &mut Store) -> Outcome<Vec<Content>> {
        plugin.call_get_prompt(store, &self.name, &self.arguments).await
    }
}

/// About how many bytes a result puts into a message.
pub trait Size {
    fn size(&self) -> usize;
}

impl Size for Description {
    fn size(&self) -> usize {
        serde_json::to_vec(self).map_or(usize::MAX, |json| json.len())
    }
}

impl Size for Output {
    fn size(&self) -> usize {
        self.content.size() + self.structured.as_ref().map_or(0, String::len)
    }
}

impl Size for Vec<Content> {
    fn size(&self) -> usize {
        let size = |content: &Content| match content {
            Content::Text(text) => text.size(),
            Content::Image(media) | Content::Audio(media) => {
                media.mime_type.len() + in_base64(&media.bytes)
            }
            Content::Document(document) => document.size(),
        };
        // Even an empty item takes room.
        self.iter().map(|content| size(content) + 32).sum()
    }
}

impl Size for Document {
    fn size(&self) -> usize {
        use crate::wit::provider::Body;
        let body = match &self.body {
            Body::Text(text) => text.size(),
            Body::Bytes(bytes) => in_base64(bytes),
        };
        self.uri.len() + self.mime_type.len() + body
    }
}

impl Size for String {
    /// As JSON escapes it.
    fn size(&self) -> usize {
        let escaped = |byte| match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
            0..0x20 => 6,
            _ => 1,
        };
        self.bytes().map(escaped).sum()
    }
}

fn in_base64(bytes: &[u8]) -> usize {
    bytes.len().div_ceil(3) * 4
}
