//! Finds the tool, resource or prompt that a request names, and starts its call.
//!
//! Each function gives None if there is no such thing. With no `roots`, the call asks for them if it
//! needs them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::Value;

use super::tool::BACKGROUND;
use super::{Call, LoadedPlugin, Toolbox, coercion};
use crate::capabilities::workspace::Roots;
use crate::runtime::exports::{
    CallTool, Content, Export, GetPrompt, Output, ReadResource, Resource,
};
use crate::runtime::{CallError, Plugin};

impl Toolbox {
    pub async fn has_tool(self: &Arc<Self>, name: &str) -> bool {
        self.find(|plugin| plugin.tool(name).is_some()).await.is_some()
    }

    /// Refuses a choice of tools that names one which does not exist.
    pub async fn check_selection(self: &Arc<Self>) -> anyhow::Result<()> {
        for name in self.config().tools.names() {
            let is_builtin = self.builtins.plugins.iter().any(|plugin| plugin.tool(name).is_some());
            anyhow::ensure!(
                is_builtin || name == super::GET_JOB || self.has_tool(name).await,
                "--tools, or the setting `tools`, names {name:?}, which is neither a tool nor `all` or `agent`. \
                 `toolpen tools --tools all` lists the tools"
            );
        }
        Ok(())
    }

    /// Whether the tool exists, but is not offered to clients.
    pub async fn is_left_out(self: &Arc<Self>, name: &str) -> bool {
        let selection = &self.config().tools;
        !selection.is_empty()
            && self.has_tool(name).await
            && self.table().is_left_out(name, selection)
    }

    pub async fn call_tool(
        self: &Arc<Self>,
        name: &str,
        arguments: &Value,
        roots: Option<Arc<Roots>>,
    ) -> Option<Call<Output>> {
        let plugin = self.find(|plugin| plugin.tool(name).is_some()).await?;
        let tool = plugin.tool(name)?;
        let mut arguments = arguments.clone();
        coercion::to_schema(&mut arguments, &tool.input_schema);
        let background = match arguments.as_object_mut() {
            Some(arguments) if tool.takes_background => arguments.shift_remove(BACKGROUND),
            _ => None,
        };
        let in_background = match background {
            None | Some(Value::Null) => false,
            Some(Value::Bool(in_background)) => in_background,
            Some(_) => return Some(self.failed_call(CallError::NotABoolean(BACKGROUND))),
        };
        let export =
            CallTool { name: name.into(), arguments: arguments.to_string(), effect: tool.effect };
        let mut call = self.start(&plugin.plugin, export, roots, in_background);
        call.set_detach_after(self.config().detach_after);
        Some(call)
    }

    /// A fixed address wins over any template, and a longer template over a shorter.
    pub async fn read_resource(
        self: &Arc<Self>,
        uri: &str,
        roots: Option<Arc<Roots>>,
    ) -> Option<Call<Resource>> {
        // This waits for plugins that are still loading. The best match is picked below.
        self.find(|plugin| plugin.closest_match(uri).is_some()).await?;
        let table = self.table();
        let plugin = table.plugins.iter().max_by_key(|plugin| plugin.closest_match(uri))?;
        Some(self.start(&plugin.plugin, ReadResource { uri: uri.into() }, roots, false))
    }

    pub async fn get_prompt(
        self: &Arc<Self>,
        name: &str,
        arguments: &Value,
        roots: Option<Arc<Roots>>,
    ) -> Option<Call<Vec<Content>>> {
        let has_it =
            |plugin: &LoadedPlugin| plugin.prompts.iter().any(|prompt| prompt.name == name);
        let plugin = self.find(has_it).await?;
        let export = GetPrompt { name: name.into(), arguments: arguments.to_string() };
        Some(self.start(&plugin.plugin, export, roots, false))
    }

    pub(super) fn start<E: Export>(
        &self,
        plugin: &Arc<Plugin>,
        export: E,
        roots: Option<Arc<Roots>>,
        in_background: bool,
    ) -> Call<E::Output> {
        let runtime = self.runtime.clone();
        let plugin = plugin.clone();
        let may_become_a_job = in_background || self.config().detach_after.is_some();
        let max_work_seconds = self.config().limits.work_seconds;
        Call::start(
            &self.scheduler,
            max_work_seconds,
            export.arguments().len(),
            async move |caller| {
                let mut roots = roots.map(Ok);
                // A job has nobody to ask for its roots, so a call that may become one asks now.
                if roots.is_none() && may_become_a_job {
                    roots = Some(caller.roots().await);
                }
                caller.can_detach.store(true, Ordering::Relaxed);
                if in_background {
                    caller.detach().await;
                }
                runtime.run(&plugin, export, caller, roots).await
            },
        )
    }

    fn failed_call(&self, error: CallError) -> Call<Output> {
        Call::start(&self.scheduler, self.config().limits.work_seconds, 0, async move |_| {
            (Err(error), None)
        })
    }
}
