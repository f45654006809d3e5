//! The functions that a plugin exports, each as a value that holds its arguments, and their results.
//!
//! `resource` is a keyword in WIT, so there an MCP resource is called a document.

mod size;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(super) use self::size::Size;
use super::CallError;
pub use super::bindings::provider::{
    Body, Content, Document as Resource, DocumentInfo as ResourceInfo, Effect, Output, Prompt,
    Tool as ToolInfo,
};
pub use super::bindings::tool_details::Details as ToolDetails;
use super::bindings::{provider, tool_details};
use super::engine::Linked;
use super::instance::Store;

/// The outer error is a trap, after which the instance is of no more use.
type Outcome<T> = wasmtime::Result<Result<T, CallError>>;

/// What a plugin says that it offers.
#[derive(Clone, Serialize, Deserialize)]
pub struct Description {
    pub tools: Vec<ToolInfo>,
    #[serde(rename = "documents")]
    pub resources: Vec<ResourceInfo>,
    pub prompts: Vec<Prompt>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<ToolDetails>,
}

/// The exports of a running instance.
pub struct Guest {
    provider: provider::Guest,
    tool_details: Option<tool_details::Guest>,
}

impl Guest {
    pub(super) async fn instantiate(linked: &Linked, store: &mut Store) -> wasmtime::Result<Self> {
        let instance = linked.component.instantiate_async(&mut *store).await?;
        let provider = linked.provider.load(&mut *store, &instance)?;
        let tool_details = linked.tool_details.as_ref().map(|found| found.load(store, &instance));
        Ok(Self { provider, tool_details: tool_details.transpose()? })
    }
}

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

    fn call(self, guest: &Guest, store: &mut Store) -> impl Future<Output = Outcome<Self::Output>>;
}

pub struct Describe;

pub struct CallTool {
    pub name: String,
    pub arguments: String,
    pub effect: Effect,
}

pub struct ReadResource {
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

    async fn call(self, guest: &Guest, store: &mut Store) -> Outcome<Description> {
        let provider::Description { tools, documents, prompts } =
            guest.provider.call_describe(&mut *store).await?;
        let details = match &guest.tool_details {
            Some(tool_details) => tool_details.call_describe_details(store).await?,
            None => Vec::new(),
        };
        Ok(Ok(Description { tools, resources: documents, prompts, details }))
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

    async fn call(self, guest: &Guest, store: &mut Store) -> Outcome<Output> {
        let outcome = guest.provider.call_call_tool(store, &self.name, &self.arguments).await?;
        if let Ok(Output { structured: Some(json), .. }) = &outcome
            && let Err(error) = serde_json::from_str::<Map<String, Value>>(json)
        {
            return Ok(Err(CallError::MalformedResult(error)));
        }
        Ok(outcome.map_err(CallError::Plugin))
    }
}

impl Export for ReadResource {
    type Output = Resource;

    fn name(&self) -> &str {
        // The rest of the address may be a template's arguments.
        self.uri.split_inclusive("://").next().unwrap_or_default()
    }

    async fn call(self, guest: &Guest, store: &mut Store) -> Outcome<Resource> {
        Ok(guest.provider.call_read_document(store, &self.uri).await?.map_err(CallError::Plugin))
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

    async fn call(self, guest: &Guest, store: &mut Store) -> Outcome<Vec<Content>> {
        let outcome = guest.provider.call_get_prompt(store, &self.name, &self.arguments).await?;
        Ok(outcome.map_err(CallError::Plugin))
    }
}
