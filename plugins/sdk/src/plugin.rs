//! The list of what a plugin offers, and the export that serves it.

use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::bindings::exports::toolpen::plugin::provider as wit;
use crate::bindings::exports::toolpen::plugin::tool_details;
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
    resources: Vec<Resource>,
    prompts: Vec<Function>,
    is_closed_world: bool,
}

/// The WIT calls it a document, since `resource` is a keyword there.
struct Resource {
    info: wit::DocumentInfo,
    read: Read,
}

/// Gives the text of a resource.
type Read = fn() -> Result<String>;

/// Takes the arguments as JSON.
type Handler = Box<dyn Fn(&str) -> Result<Output>>;

struct Tool {
    function: Function,
    effect: Effect,
    long_running: bool,
    title: Option<&'static str>,
    output_schema: Option<fn() -> (String, Schema)>,
    annotations: Map<String, Value>,
}

/// A typed function, wrapped to take its arguments as JSON.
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
        self.tools.push(Tool {
            function: Function::new(name, run),
            effect,
            long_running: false,
            title: None,
            output_schema: None,
            annotations: Map::new(),
        });
        if effect == Effect::Reads {
            self = self.idempotent(true);
        }
        if self.is_closed_world {
            self = self.open_world(false);
        }
        self
    }

    /// Says of the tools added after it that they deal only with the user's own machine.
    pub fn closed_world(mut self) -> Self {
        self.is_closed_world = true;
        self
    }

    /// Marks the tool added last as one that may take minutes.
    pub fn long_running(mut self) -> Self {
        self.last_tool().long_running = true;
        self
    }

    /// Gives the tool added last a name for people to read.
    pub fn title(mut self, title: &'static str) -> Self {
        self.last_tool().title = Some(title);
        self
    }

    /// Promises that the `structured` content of the tool added last is always a `T`.
    pub fn output_schema<T: JsonSchema>(mut self) -> Self {
        self.last_tool().output_schema = Some(arguments::describe::<T>);
        self
    }

    /// Says whether calling the tool added last a second time changes nothing more. One that
    /// only reads does not.
    pub fn idempotent(mut self, is_idempotent: bool) -> Self {
        self.last_tool().annotations.insert("idempotentHint".into(), is_idempotent.into());
        self
    }

    /// Says whether the tool added last deals with things outside the user's control, as a web
    /// search does.
    pub fn open_world(mut self, is_open: bool) -> Self {
        self.last_tool().annotations.insert("openWorldHint".into(), is_open.into());
        self
    }

    /// Puts a built-in tool into the set that `--tools agent` lists.
    #[doc(hidden)]
    pub fn for_agents(mut self) -> Self {
        self.last_tool().annotations.insert("inAgentSet".into(), true.into());
        self
    }

    /// Has the server's instructions name a built-in tool. `purpose` completes "Start with it to …".
    #[doc(hidden)]
    pub fn start_with(mut self, purpose: &str) -> Self {
        self.last_tool().annotations.insert("startHint".into(), purpose.into());
        self.for_agents()
    }

    fn last_tool(&mut self) -> &mut Tool {
        self.tools.last_mut().expect("add the tool first")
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
        self.resources.push(Resource { info, read });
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

    fn details(&self) -> tool_details::Details {
        let output_schema = self.output_schema.map(|describe| describe().1);
        tool_details::Details {
            tool: self.function.name.into(),
            title: self.title.map(Into::into),
            output_schema: output_schema.map(|schema| schema.as_value().to_string()),
            annotations: Some(Value::from(self.annotations.clone()).to_string()),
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
            documents: plugin.resources.into_iter().map(|resource| resource.info).collect(),
        }
    }

    fn call_tool(name: String, arguments: String) -> Result<Output, String> {
        let tools = D::plugin().tools;
        Function::call(tools.iter().map(|tool| &tool.function), &name, &arguments)
    }

    fn read_document(uri: String) -> Result<wit::Document, String> {
        let found = D::plugin().resources.into_iter().find(|resource| resource.info.uri == uri);
        let Resource { info, read } = found.ok_or_else(|| format!("this plugin has no `{uri}`"))?;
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

impl<D: Definition> tool_details::Guest for D {
    fn describe_details() -> Vec<tool_details::Details> {
        D::plugin().tools.iter().map(Tool::details).collect()
    }
}
