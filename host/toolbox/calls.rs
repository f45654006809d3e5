//! Finds what a request names, and makes the call ready to start.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use super::Toolbox;
use super::table::BACKGROUND;
use crate::call::Call;
use crate::runtime::exports::{CallTool, Export, GetPrompt, ReadDocument};
use crate::runtime::{Plugin, Runtime};
use crate::wit::provider::DocumentInfo;
use crate::workspace::Roots;

/// A tool, resource or prompt that exists.
pub struct Target<E> {
    runtime: Arc<Runtime>,
    plugin: Arc<Plugin>,
    name: String,
    export: fn(String, String) -> E,
    takes_background: bool,
}

impl Toolbox {
    pub async fn tool(self: &Arc<Self>, name: &str) -> Option<Target<CallTool>> {
        let offer = self.find(|offer| offer.tool(name).is_some()).await?;
        let target =
            self.target(&offer.plugin, name, |name, arguments| CallTool { name, arguments });
        Some(Target { takes_background: offer.tool(name)?.takes_background, ..target })
    }

    /// A fixed address wins over any template, and a longer template over a shorter.
    pub async fn document(self: &Arc<Self>, uri: &str) -> Option<Target<ReadDocument>> {
        self.find(|offer| offer.documents.iter().any(|document| document.serves(uri))).await?;
        let table = self.table();
        let documents = table
            .offers
            .iter()
            .flat_map(|offer| offer.documents.iter().map(move |document| (offer, document)));
        let serving = documents.filter(|(_, document)| document.serves(uri));
        let (offer, _) =
            serving.max_by_key(|(_, document)| document.uri.find('{').unwrap_or(usize::MAX))?;
        Some(self.target(&offer.plugin, uri, |uri, _| ReadDocument { uri }))
    }

    pub async fn prompt(self: &Arc<Self>, name: &str) -> Option<Target<GetPrompt>> {
        let offer =
            self.find(|offer| offer.prompts.iter().any(|prompt| prompt.name == name)).await?;
        Some(self.target(&offer.plugin, name, |name, arguments| GetPrompt { name, arguments }))
    }

    fn target<E>(
        &self,
        plugin: &Arc<Plugin>,
        name: &str,
        export: fn(String, String) -> E,
    ) -> Target<E> {
        Target {
            runtime: self.runtime.clone(),
            plugin: plugin.clone(),
            name: name.into(),
            export,
            takes_background: false,
        }
    }
}

impl<E: Export> Target<E> {
    /// With no `roots`, the call asks for them if it needs them.
    pub fn start(self, arguments: &Value, roots: Option<Arc<Roots>>) -> Call<E::Output> {
        let (mut arguments, mut in_background) = (Cow::Borrowed(arguments), false);
        if self.takes_background && arguments.get(BACKGROUND).is_some() {
            let given =
                arguments.to_mut().as_object_mut().and_then(|all| all.shift_remove(BACKGROUND));
            in_background = match given.unwrap_or_default() {
                yes if yes == true || yes == "true" => true,
                no if no == false || no == "false" || no.is_null() => false,
                _ => {
                    return Call::failed(
                        self.runtime.config.limits,
                        format!("invalid arguments: {BACKGROUND} must be true or false"),
                    );
                }
            };
        }
        self.runtime.start(
            &self.plugin,
            (self.export)(self.name, arguments.to_string()),
            roots,
            in_background,
        )
    }
}

impl DocumentInfo {
    pub fn is_template(&self) -> bool {
        self.uri.contains('{')
    }

    /// A template serves whatever starts and ends as it does.
    fn serves(&self, uri: &str) -> bool {
        match (self.uri.split_once('{'), self.uri.rsplit_once('}')) {
            (Some((start, _)), Some((_, end))) => {
                uri.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
            }
            _ => self.uri == uri,
        }
    }
}
