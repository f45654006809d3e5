//! Everything that the plugins offer at one moment.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use super::claims::Claim;
use super::tool::MAX_NAME_BYTES;
use super::{Tool, jobs};
use crate::base::text;
use crate::config::ToolSelection;
use crate::runtime::Plugin;
use crate::runtime::exports::{Description, Effect, Prompt, ResourceInfo};

#[derive(Clone, Default)]
pub struct Table {
    pub plugins: Vec<Arc<LoadedPlugin>>,
}

/// A plugin, with its description checked.
pub struct LoadedPlugin {
    pub plugin: Arc<Plugin>,
    pub tools: Vec<Tool>,
    pub resources: Vec<ResourceInfo>,
    pub prompts: Vec<Prompt>,
    /// Its tools that write are not listed. They still answer, with the host's refusal to write.
    hides_writers: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidDescription {
    #[error("the tool name {0:?} must be 1 to {MAX_NAME_BYTES} characters of a-z, 0-9 and _")]
    ToolName(String),
    #[error("the schema of {0} must be JSON with the type `object`")]
    InputSchema(String),
    #[error("the output schema of {0} must be JSON with the type `object`")]
    OutputSchema(String),
    #[error("the annotations of {0} must be a JSON object, whose hints are true or false")]
    Annotations(String),
    #[error("it gives details of {0:?}, which is not one of its tools")]
    DetailsOfUnknownTool(String),
    #[error("the template {0:?} must start with a scheme of its own")]
    VagueTemplate(String),
    #[error("it offers the {0} twice")]
    Duplicate(Claim),
}

impl Table {
    /// The host's own tool for jobs comes last, if `any_may_detach` or a listed tool takes `background`.
    pub fn tools<'a>(
        &'a self,
        selection: &'a ToolSelection,
        any_may_detach: bool,
    ) -> impl Iterator<Item = &'a Tool> {
        static GET_JOB: LazyLock<Tool> = LazyLock::new(jobs::tool);
        let listed = self.plugins.iter().flat_map(|plugin| plugin.listed_tools(selection));
        let has_jobs = any_may_detach || listed.clone().any(|tool| tool.takes_background);
        listed.chain(has_jobs.then(|| &*GET_JOB))
    }

    /// The listed tools to start with, each with what for. Only built-in plugins get a say.
    pub fn start_hints<'a>(
        &'a self,
        selection: &'a ToolSelection,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let builtins = self.plugins.iter().filter(|loaded| loaded.plugin.is_builtin());
        let tools = builtins.flat_map(|loaded| loaded.listed_tools(selection));
        tools.filter_map(|tool| Some((&*tool.name, tool.hints.start_hint.as_deref()?)))
    }

    /// Whether there is such a tool, but the selection leaves it out.
    pub fn is_left_out(&self, name: &str, selection: &ToolSelection) -> bool {
        self.plugins.iter().any(|plugin| {
            plugin.tool(name).is_some_and(|tool| !plugin.is_selected(tool, selection))
        })
    }

    pub fn resources(&self) -> impl Iterator<Item = &ResourceInfo> {
        self.plugins.iter().flat_map(|plugin| &plugin.resources)
    }

    pub fn prompts(&self) -> impl Iterator<Item = &Prompt> {
        self.plugins.iter().flat_map(|plugin| &plugin.prompts)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.plugins.iter().map(Arc::as_ptr).eq(other.plugins.iter().map(Arc::as_ptr))
    }
}

impl LoadedPlugin {
    pub fn new(
        plugin: Arc<Plugin>,
        description: Description,
        hides_writers: bool,
    ) -> Result<Arc<Self>, InvalidDescription> {
        let Description { tools, resources, prompts, details } = description;
        let mut tools = tools.into_iter().map(Tool::new).collect::<Result<Vec<_>, _>>()?;
        for details in details {
            let Some(tool) = tools.iter_mut().find(|tool| tool.name == details.tool) else {
                return Err(InvalidDescription::DetailsOfUnknownTool(
                    text::excerpt(&details.tool).into(),
                ));
            };
            tool.add_details(details)?;
        }
        for resource in &resources {
            if resource.template_start().is_some_and(|start| !start.contains("://")) {
                return Err(InvalidDescription::VagueTemplate(text::excerpt(&resource.uri).into()));
            }
        }
        let loaded = Self { plugin, tools, resources, prompts, hides_writers };
        let mut seen = HashSet::new();
        // One plugin may have several templates that start alike.
        for claim in loaded.claims().filter(|claim| !matches!(claim, Claim::Template(_))) {
            if let Some(claim) = seen.replace(claim) {
                return Err(InvalidDescription::Duplicate(claim));
            }
        }
        Ok(Arc::new(loaded))
    }

    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// How many bytes at the start of `uri` the best of its resources spells out. None if none serves it.
    pub fn closest_match(&self, uri: &str) -> Option<usize> {
        let serving = self.resources.iter().filter(|resource| resource.serves(uri));
        serving.map(|resource| resource.template_start().map_or(usize::MAX, str::len)).max()
    }

    /// The names of all that it offers.
    pub fn claims(&self) -> impl Iterator<Item = Claim> {
        let tools = self.tools.iter().map(|tool| Claim::Tool(tool.name.clone()));
        let resources = self.resources.iter().map(|resource| match resource.template_start() {
            Some(start) => Claim::Template(start.into()),
            None => Claim::Resource(resource.uri.clone()),
        });
        let prompts = self.prompts.iter().map(|prompt| Claim::Prompt(prompt.name.clone()));
        tools.chain(resources).chain(prompts)
    }

    fn listed_tools<'a>(
        &'a self,
        selection: &'a ToolSelection,
    ) -> impl Iterator<Item = &'a Tool> + Clone {
        let selected = self.tools.iter().filter(|tool| self.is_selected(tool, selection));
        selected.filter(|tool| tool.effect == Effect::Reads || !self.hides_writers)
    }

    /// The user installs a plugin to use it, so all its tools belong to the set for agents.
    fn is_selected(&self, tool: &Tool, selection: &ToolSelection) -> bool {
        selection.includes(&tool.name, tool.hints.in_agent_set || !self.plugin.is_builtin())
    }
}

impl ResourceInfo {
    /// What comes before the first variable. None if it is not a template.
    pub fn template_start(&self) -> Option<&str> {
        self.uri.split_once('{').map(|(start, _)| start)
    }

    /// A template serves whatever starts and ends as it does.
    fn serves(&self, uri: &str) -> bool {
        match (self.template_start(), self.uri.rsplit_once('}')) {
            (Some(start), Some((_, end))) => {
                uri.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
            }
            _ => self.uri == uri,
        }
    }
}
