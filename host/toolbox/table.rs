//! Everything that the plugins offer at one moment, by name.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Arguments;
use crate::runtime::Plugin;
use crate::wit::provider::{self, Description, DocumentInfo, Effect, Prompt};

const LONGEST_NAME: usize = 64;

/// The argument that the host adds to a long-running tool.
pub const BACKGROUND: &str = "background";

/// What one plugin offers, checked.
pub struct Offer {
    pub plugin: Arc<Plugin>,
    pub tools: Vec<Tool>,
    pub documents: Vec<DocumentInfo>,
    pub prompts: Vec<Prompt>,
}

pub struct Tool {
    pub name: String,
    pub description: String,
    pub schema: Arc<Arguments>,
    pub effect: Effect,
    pub takes_background: bool,
    /// A tool that `--read-only` hides still answers, with the host's refusal to write.
    is_listed: bool,
}

#[derive(Clone, Default)]
pub struct Table {
    pub offers: Vec<Arc<Offer>>,
}

/// Which plugin each of [`Offer::names`] belongs to.
pub type Owners = HashMap<String, String>;

impl Offer {
    /// `is_muted` hides the tools that write.
    pub fn new(plugin: Arc<Plugin>, description: Description, is_muted: bool) -> Result<Arc<Self>> {
        let Description { tools, documents, prompts } = description;
        let tools =
            tools.into_iter().map(|tool| Tool::new(tool, is_muted)).collect::<Result<_>>()?;
        let is_vague = |document: &&DocumentInfo| {
            document.uri.split_once('{').is_some_and(|(start, _)| !start.contains("://"))
        };
        if let Some(vague) = documents.iter().find(is_vague) {
            anyhow::bail!(
                "the template {:?} must start with a scheme of its own",
                crate::text::excerpt(&vague.uri)
            );
        }
        let offer = Self { plugin, tools, documents, prompts };
        let mut seen = std::collections::HashSet::new();
        offer.names().filter(|name| !name.ends_with('…')).try_for_each(|name| {
            seen.replace(name).map_or(Ok(()), |name| anyhow::bail!("it offers the {name} twice"))
        })?;
        Ok(Arc::new(offer))
    }

    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// Each with its kind, as in `tool list_files`.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let tools = self.tools.iter().map(|tool| format!("tool {}", tool.name));
        let documents = self.documents.iter().map(|document| match document.uri.split_once('{') {
            // Two templates that start alike could serve the same address.
            Some((start, _)) => format!("resource {start}…"),
            None => format!("resource {}", document.uri),
        });
        tools
            .chain(documents)
            .chain(self.prompts.iter().map(|prompt| format!("prompt {}", prompt.name)))
    }

    pub fn check_free(&self, owners: &Owners, own_name: &str) -> Result<()> {
        for name in self.names() {
            let owner = owners.get(&name).map_or(own_name, String::as_str);
            ensure!(owner == own_name, "the {name} belongs to the plugin {owner}");
        }
        Ok(())
    }
}

impl Table {
    /// `get_job` comes last, if `any_may_detach` or a listed tool takes `background`.
    pub fn tools(&self, any_may_detach: bool) -> impl Iterator<Item = &Tool> {
        static GET_JOB: std::sync::LazyLock<Tool> = std::sync::LazyLock::new(super::jobs::tool);
        let listed =
            self.offers.iter().flat_map(|offer| &offer.tools).filter(|tool| tool.is_listed);
        let has_jobs = any_may_detach || listed.clone().any(|tool| tool.takes_background);
        listed.chain(has_jobs.then(|| &*GET_JOB))
    }

    pub fn documents(&self) -> impl Iterator<Item = &DocumentInfo> {
        self.offers.iter().flat_map(|offer| &offer.documents)
    }

    pub fn prompts(&self) -> impl Iterator<Item = &Prompt> {
        self.offers.iter().flat_map(|offer| &offer.prompts)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.offers.iter().map(Arc::as_ptr).eq(other.offers.iter().map(Arc::as_ptr))
    }
}

impl Tool {
    pub(super) fn new(tool: provider::Tool, is_muted: bool) -> Result<Self> {
        let provider::Tool { name, description, input_schema, effect, long_running } = tool;
        let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        ensure!(
            is_plain && (1..=LONGEST_NAME).contains(&name.len()),
            "the tool name {:?} must be 1 to {LONGEST_NAME} characters of a-z, 0-9 and _",
            crate::text::excerpt(&name)
        );
        let schema = serde_json::from_str::<Arguments>(&input_schema).ok();
        let schema =
            schema.filter(|schema| schema.get("type").is_some_and(|kind| kind == "object"));
        let mut schema = schema
            .with_context(|| format!("the schema of {name} must be JSON with the type `object`"))?;
        let properties = long_running
            .then(|| schema.entry("properties").or_insert(json!({})).as_object_mut())
            .flatten();
        let background = json!({ "type": "boolean", "description": "Return at once, with a job_id for get_job." });
        let takes_background = properties
            .filter(|all| !all.contains_key(BACKGROUND))
            .map(|all| all.insert(BACKGROUND.into(), background))
            .is_some();
        let is_listed = effect == Effect::Reads || !is_muted;
        Ok(Self {
            name,
            description,
            schema: Arc::new(schema),
            effect,
            takes_background,
            is_listed,
        })
    }
}
