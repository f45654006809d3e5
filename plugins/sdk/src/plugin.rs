//! The list of what a plugin offers, and the export that serves it.

use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::bindings::exports::toolpen::plugin::provider as wit;
use crate::{Content, Effect, IntoOutput, Output, Result, arguments};

/// Exports a [`Plugin`]. Call it once in a crate.
#[macro_export]
macro_rules! plugin {
    ($plugin:expr) => {
        struct Exported;

        impl $crate::Definition for Exported {
            fn plugin() -> $crate::Plugin {
                $plugin
            }
        }

        $crate::bindings::export!(Exported);
    };
}

/// The tools, resources and prompts of one component.
#[derive(Default)]
pub struct Plugin {
    tools: Vec<Tool>,
    documents: Vec<(wit::DocumentInfo, Read)>,
    prompts: Vec<Function>,
}

/// Gives the text of a resource.
type Read = fn() -> Result<String>;

/// Takes the arguments as JSON.
type Handler = Box<dyn Fn(&str) -> Result<Output>>;

struct Tool {
    function: Function,
    effect: Effect,
    long_running: bool,
}

/// A typed function behind a JSON face.
struct Function {
    name: &'static str,
    describe: fn() -> (String, Schema),
    call: Handler,
}

impl Plugin {
    /// Adds a tool.
    pub fn tool<A, O>(mut self, name: &'static str, effect: Effect, run: fn(A) -> Result<O>) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        O: IntoOutput + 'static,
    {
        self.tools.push(Tool { function: Function::new(name, run), effect, long_running: false });
        self
    }

    /// Marks the tool added last as one that may take minutes.
    pub fn long_running(mut self) -> Self {
        let tool = self.tools.last_mut().expect("add the tool first");
        tool.long_running = true;
        self
    }

    /// Adds an MCP resource.
    pub fn resource(
        mut self,
        uri: &str,
        name: &str,
        description: &str,
        mime_type: &str,
        read: Read,
    ) -> Self {
        let info = wit::DocumentInfo {
            uri: uri.into(),
            name: name.into(),
            description: description.into(),
            mime_type: mime_type.into(),
        };
        self.documents.push((info, read));
        self
    }

    /// Adds an MCP prompt. Clients send every argument of a prompt as a string.
    pub fn prompt<A, O>(mut self, name: &'static str, run: fn(A) -> Result<O>) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        O: IntoOutput + 'static,
    {
        self.prompts.push(Function::new(name, run));
        self
    }
}

impl Function {
    fn new<A, O>(name: &'static str, run: fn(A) -> Result<O>) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        O: IntoOutput + 'static,
    {
        Self {
            name,
            describe: arguments::describe::<A>,
            call: Box::new(move |json| run(arguments::parse(json)?)?.into_output()),
        }
    }

    fn call<'a>(
        mut functions: impl Iterator<Item = &'a Self>,
        name: &str,
        arguments: &str,
    ) -> Result<Output, String> {
        let function = functions.find(|function| function.name == name);
        let function = function.ok_or_else(|| format!("this plugin has no `{name}`"))?;
        (function.call)(arguments).map_err(|error| error.to_string())
    }

    fn as_prompt(&self) -> wit::Prompt {
        let (description, schema) = (self.describe)();
        let schema = schema.as_value();
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let parameter = |(name, property): (&String, &Value)| wit::PromptParameter {
            name: name.clone(),
            description: property["description"].as_str().unwrap_or_default().into(),
            required: required.iter().any(|required| required == name),
        };
        let properties = schema["properties"].as_object().into_iter().flatten();
        wit::Prompt {
            name: self.name.into(),
            description,
            parameters: properties.map(parameter).collect(),
        }
    }
}

impl Tool {
    fn describe(&self) -> wit::Tool {
        let (description, schema) = (self.function.describe)();
        wit::Tool {
            name: self.function.name.into(),
            description,
            input_schema: schema.as_value().to_string(),
            effect: self.effect,
            long_running: self.long_running,
        }
    }
}

/// Implemented by [`plugin!`].
pub trait Definition {
    /// The plugin to export.
    fn plugin() -> Plugin;
}

impl<D: Definition> wit::Guest for D {
    fn describe() -> wit::Description {
        let plugin = D::plugin();
        wit::Description {
            tools: plugin.tools.iter().map(Tool::describe).collect(),
            prompts: plugin.prompts.iter().map(Function::as_prompt).collect(),
            documents: plugin.documents.into_iter().map(|(info, _)| info).collect(),
        }
    }

    fn call_tool(name: String, arguments: String) -> Result<Output, String> {
        let tools = D::plugin().tools;
        Function::call(tools.iter().map(|tool| &tool.function), &name, &arguments)
    }

    fn read_document(uri: String) -> Result<wit::Document, String> {
        let mut documents = D::plugin().documents.into_iter();
        let found = documents.find(|(info, _)| info.uri == uri);
        let (info, read) = found.ok_or_else(|| format!("this plugin has no `{uri}`"))?;
        Ok(wit::Document {
            uri,
            mime_type: info.mime_type,
            body: wit::Body::Text(read().map_err(|error| error.to_string())?),
        })
    }

    fn get_prompt(name: String, arguments: String) -> Result<Vec<Content>, String> {
        Ok(Function::call(D::plugin().prompts.iter(), &name, &arguments)?.content)
    }
}
