//! The functions that a plugin exports, each as a value that holds its arguments.

use super::Store;
use crate::wit::provider::{Content, Description, Document, Guest, Output};

type Outcome<T> = wasmtime::Result<Result<T, String>>;

pub trait Export: Send + 'static {
    type Output: Size + Send + 'static;

    /// For the audit log.
    fn name(&self) -> &str;

    fn call(self, plugin: &Guest, store: &mut Store)
    -> impl Future<Output = Outcome<Self::Output>>;
}

pub struct Describe;

pub struct CallTool {
    pub name: String,
    pub arguments: String,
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

    async fn call(self, plugin: &Guest, store: &mut Store) -> Outcome<Output> {
        plugin.call_call_tool(store, &self.name, &self.arguments).await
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

    async fn call(self, plugin: &Guest, store: &mut Store) -> Outcome<Vec<Content>> {
        plugin.call_get_prompt(store, &self.name, &self.arguments).await
    }
}

/// How many bytes a result puts into a message, before escaping.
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
            Content::Text(text) => text.len(),
            Content::Image(media) | Content::Audio(media) => {
                media.mime_type.len() + media.bytes.len()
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
            Body::Text(text) => text.len(),
            Body::Bytes(bytes) => bytes.len(),
        };
        self.uri.len() + self.mime_type.len() + body
    }
}
