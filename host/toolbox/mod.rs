//! The tool table: everything that the plugins offer, by name. MCP and the CLI both call through it.

mod builtin;
mod folder;

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use self::builtin::BUILTINS;
use crate::call::Call;
use crate::config::Config;
use crate::runtime::exports::{CallTool, Export, GetPrompt, ReadDocument};
use crate::runtime::{Plugin, Rights, Runtime};
use crate::text;
use crate::wit::provider::{
    self, Content, Description, Document, DocumentInfo, Effect, Output, Prompt,
};
use crate::workspace::Roots;

/// Clients put the server's name in front, and allow about 60 characters in all.
const LONGEST_NAME: usize = 40;

pub type Arguments = Map<String, Value>;

pub struct Toolbox {
    pub config: Arc<Config>,
    pub runtime: Arc<Runtime>,
    tools: Vec<(Tool, Arc<Plugin>)>,
    documents: Vec<(DocumentInfo, Arc<Plugin>)>,
    prompts: Vec<(Prompt, Arc<Plugin>)>,
}

pub struct Tool {
    pub name: String,
    pub description: String,
    pub schema: Arc<Arguments>,
    pub effect: Effect,
    /// A tool that `--read-only` hides still answers, with the host's refusal to write.
    is_listed: bool,
}

impl Toolbox {
    /// `only` names the plugins to load. Empty means all.
    pub async fn load(config: Config, only: &[String], read_only: bool) -> Result<Self> {
        let config = Arc::new(config);
        let mut toolbox = Self {
            runtime: Arc::new(Runtime::new(config.clone())),
            config,
            tools: Vec::new(),
            documents: Vec::new(),
            prompts: Vec::new(),
        };
        let installed = folder::find(&toolbox.config.home)?;
        let names = BUILTINS
            .iter()
            .map(|builtin| builtin.name)
            .chain(installed.iter().map(|(name, _)| &**name));
        let names: Vec<_> = names.collect();
        if let Some(unknown) = only.iter().find(|name| !names.contains(&name.as_str())) {
            bail!(
                "--plugins: there is no plugin named {unknown}. The plugins are: {}",
                names.join(", ")
            );
        }
        let is_wanted = |name: &str| only.is_empty() || only.iter().any(|wanted| wanted == name);

        for builtin in BUILTINS.iter().filter(|builtin| is_wanted(builtin.name)) {
            let plugin = Plugin::new(
                builtin.name.into(),
                builtin.wasm.into(),
                Rights::new(builtin.rights, read_only),
            );
            toolbox.add(Arc::new(plugin), serde_json::from_str(builtin.description)?)?;
        }
        for (name, path) in installed.iter().filter(|(name, _)| is_wanted(name)) {
            let added = async {
                ensure!(
                    BUILTINS.iter().all(|builtin| builtin.name != name),
                    "a built-in plugin has that name"
                );
                let plugin = folder::read(name, path)?;
                let description = toolbox.cached_description(&plugin).await?;
                toolbox.add(plugin, description)
            };
            if let Err(error) = added.await {
                tracing::warn!(
                    "{} was not loaded: {}",
                    path.display(),
                    text::printable(&format!("{error:#}"))
                );
            }
        }
        Ok(toolbox)
    }

    /// Adds all that the plugin offers, or nothing.
    fn add(&mut self, plugin: Arc<Plugin>, description: Description) -> Result<()> {
        let Description { tools, documents, prompts } = description;
        let tools = tools
            .into_iter()
            .map(|tool| Tool::new(tool, &plugin.rights))
            .collect::<Result<Vec<_>>>()?;
        ensure_free(&self.tools, &tools, |tool| &tool.name)?;
        ensure_free(&self.documents, &documents, |document| &document.uri)?;
        ensure_free(&self.prompts, &prompts, |prompt| &prompt.name)?;
        self.tools.extend(tools.into_iter().map(|tool| (tool, plugin.clone())));
        self.documents.extend(documents.into_iter().map(|document| (document, plugin.clone())));
        self.prompts.extend(prompts.into_iter().map(|prompt| (prompt, plugin.clone())));
        Ok(())
    }

    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().map(|(tool, _)| tool).filter(|tool| tool.is_listed)
    }

    pub fn documents(&self) -> impl Iterator<Item = &DocumentInfo> {
        self.documents.iter().map(|(document, _)| document)
    }

    pub fn prompts(&self) -> impl Iterator<Item = &Prompt> {
        self.prompts.iter().map(|(prompt, _)| prompt)
    }

    /// None if there is no such tool. With no `roots`, the call asks for them if it needs them.
    pub fn call_tool(
        &self,
        name: &str,
        arguments: String,
        roots: Option<Arc<Roots>>,
    ) -> Option<Call<Output>> {
        let (_, plugin) = self.tools.iter().find(|(tool, _)| tool.name == name)?;
        Some(self.start(plugin, CallTool { name: name.into(), arguments }, roots))
    }

    pub fn read_document(&self, uri: &str, roots: Option<Arc<Roots>>) -> Option<Call<Document>> {
        let (_, plugin) = self.documents.iter().find(|(document, _)| document.uri == uri)?;
        Some(self.start(plugin, ReadDocument { uri: uri.into() }, roots))
    }

    pub fn get_prompt(
        &self,
        name: &str,
        arguments: String,
        roots: Option<Arc<Roots>>,
    ) -> Option<Call<Vec<Content>>> {
        let (_, plugin) = self.prompts.iter().find(|(prompt, _)| prompt.name == name)?;
        Some(self.start(plugin, GetPrompt { name: name.into(), arguments }, roots))
    }

    fn start<E: Export>(
        &self,
        plugin: &Arc<Plugin>,
        export: E,
        roots: Option<Arc<Roots>>,
    ) -> Call<E::Output> {
        let (runtime, plugin) = (self.runtime.clone(), plugin.clone());
        Call::start(self.config.limits, |caller| runtime.run(plugin, export, caller, roots))
    }
}

impl Tool {
    fn new(tool: provider::Tool, rights: &Rights) -> Result<Self> {
        let provider::Tool { name, description, input_schema, effect, .. } = tool;
        let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        ensure!(
            is_plain && (1..=LONGEST_NAME).contains(&name.len()),
            "the tool name {name:?} must be 1 to {LONGEST_NAME} characters of a-z, 0-9 and _"
        );
        let schema = serde_json::from_str::<Arguments>(&input_schema).ok();
        let schema =
            schema.filter(|schema| schema.get("type").is_some_and(|kind| kind == "object"));
        let schema = schema
            .with_context(|| format!("the schema of {name} must be JSON with the type `object`"))?;
        let is_listed = effect == Effect::Reads || !rights.are_reduced();
        Ok(Self { name, description, schema: Arc::new(schema), effect, is_listed })
    }
}

fn ensure_free<T>(taken: &[(T, Arc<Plugin>)], new: &[T], name: fn(&T) -> &String) -> Result<()> {
    for (index, item) in new.iter().enumerate() {
        if let Some((_, owner)) = taken.iter().find(|(other, _)| name(other) == name(item)) {
            bail!("{} belongs to the plugin {}", name(item), owner.name);
        }
        ensure!(
            new[..index].iter().all(|other| name(other) != name(item)),
            "it offers {} twice",
            name(item)
        );
    }
    Ok(())
}
