//! Finds what a request names, and makes the call ready to start.

use std::sync::Arc;

use serde_json::Value;

use super::table::BACKGROUND;
use super::{Offer, Tool, Toolbox, coercion};
use crate::call::Call;
use crate::runtime::Runtime;
use crate::runtime::exports::{CallTool, Export, GetPrompt, ReadDocument};
use crate::wit::provider::{DocumentInfo, Output};
use crate::workspace::Roots;

/// A resource or prompt that exists.
pub struct Target<E> {
    runtime: Arc<Runtime>,
    offer: Arc<Offer>,
    name: String,
    export: fn(String, String) -> E,
}

/// A tool that exists.
pub struct ToolTarget {
    runtime: Arc<Runtime>,
    offer: Arc<Offer>,
    name: String,
}

impl Toolbox {
    pub async fn tool(self: &Arc<Self>, name: &str) -> Option<ToolTarget> {
        let offer = self.find(|offer| offer.tool(name).is_some()).await?;
        Some(ToolTarget { runtime: self.runtime.clone(), offer, name: name.into() })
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
        Some(self.target(offer, uri, |uri, _| ReadDocument { uri }))
    }

    pub async fn prompt(self: &Arc<Self>, name: &str) -> Option<Target<GetPrompt>> {
        let offer =
            self.find(|offer| offer.prompts.iter().any(|prompt| prompt.name == name)).await?;
        Some(self.target(&offer, name, |name, arguments| GetPrompt { name, arguments }))
    }

    fn target<E>(
        &self,
        offer: &Arc<Offer>,
        name: &str,
        export: fn(String, String) -> E,
    ) -> Target<E> {
        Target { runtime: self.runtime.clone(), offer: offer.clone(), name: name.into(), export }
    }
}

impl<E: Export> Target<E> {
    /// With no `roots`, the call asks for them if it needs them.
    pub fn start(self, arguments: &Value, roots: Option<Arc<Roots>>) -> Call<E::Output> {
        let export = (self.export)(self.name, arguments.to_string());
        self.runtime.start(&self.offer.plugin, export, roots, false)
    }
}

impl ToolTarget {
    /// As [`Target::start`].
    pub fn start(self, arguments: &Value, roots: Option<Arc<Roots>>) -> Call<Output> {
        let Tool { schema, effect, takes_background, .. } =
            self.offer.tool(&self.name).expect("it was found by its name");
        let mut arguments = arguments.clone();
        coercion::to_schema(&mut arguments, schema);
        let mut background = None;
        if *takes_background && let Some(arguments) = arguments.as_object_mut() {
            background = arguments.shift_remove(BACKGROUND);
        }
        let in_background = match background {
            None | Some(Value::Null) => false,
            Some(Value::Bool(in_background)) => in_background,
            Some(_) => {
                let problem = format!("invalid arguments: {BACKGROUND} must be true or false");
                let Runtime { scheduler, config, .. } = &*self.runtime;
                return Call::start(scheduler, config.limits, 0, async move |_| (Err(problem), ()));
            }
        };
        let export =
            CallTool { name: self.name, arguments: arguments.to_string(), effect: *effect };
        self.runtime.start(&self.offer.plugin, export, roots, in_background)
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
