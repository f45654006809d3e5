//! Answers the protocol's methods from the tool table.

use std::sync::{Arc, OnceLock};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CustomRequest, CustomResult, ErrorCode,
    GetPromptRequestParams, GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    PromptMessage, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Role,
    ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;

use super::client_requests::Context;
use super::convert;
use super::instructions::instructions;
use super::quirks::Quirks;
use super::session::{Reply, Request, Session};
use crate::capabilities::workspace::ServerRoots;
use crate::toolbox::{GET_JOB, Jobs, Toolbox};

type Result<T> = std::result::Result<T, ErrorData>;

pub struct Server {
    toolbox: Arc<Toolbox>,
    jobs: Arc<Jobs>,
    session: Session,
    /// Ends the task that tells a legacy client of changes.
    announcing: OnceLock<AbortOnDropHandle<()>>,
}

impl Server {
    pub fn new(toolbox: Arc<Toolbox>, server_roots: ServerRoots) -> Self {
        let session = Session::new(&toolbox, server_roots);
        Self { toolbox, jobs: Arc::default(), session, announcing: OnceLock::new() }
    }

    pub fn for_another_client(&self) -> Self {
        let session = self.session.for_another_client();
        Self {
            toolbox: self.toolbox.clone(),
            jobs: self.jobs.clone(),
            session,
            announcing: OnceLock::new(),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_prompts()
            .enable_prompts_list_changed()
            .build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("toolpen", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions(&self.toolbox))
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.toolbox.changes();
        let client = context.peer;
        let announce = async move {
            while changes.changed().await.is_ok() {
                let _ = client.notify_tool_list_changed().await;
                let _ = client.notify_resource_list_changed().await;
                let _ = client.notify_prompt_list_changed().await;
            }
        };
        drop(self.announcing.set(AbortOnDropHandle::new(tokio::spawn(announce))));
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<()> {
        let mut changes = self.toolbox.changes();
        let client = context.sink();
        while let Some(Ok(())) =
            context.request_context().ct.run_until_cancelled(changes.changed()).await
        {
            // Those that the client did not ask for are refused.
            let _ = client.notify_tool_list_changed().await;
            let _ = client.notify_resource_list_changed().await;
            let _ = client.notify_prompt_list_changed().await;
        }
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult> {
        let table = self.toolbox.table();
        let any_may_detach = self.toolbox.config().detach_after.is_some();
        let tools = table
            .tools(&self.toolbox.config().tools, any_may_detach)
            .map(|tool| convert::tool(tool, any_may_detach));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult> {
        let table = self.toolbox.table();
        let resources = table.resources().filter(|resource| resource.template_start().is_none());
        Ok(ListResourcesResult::with_all_items(resources.map(convert::resource).collect()))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult> {
        let table = self.toolbox.table();
        let templates = table.resources().filter(|resource| resource.template_start().is_some());
        Ok(ListResourceTemplatesResult::with_all_items(templates.map(convert::template).collect()))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListPromptsResult> {
        Ok(ListPromptsResult::with_all_items(
            self.toolbox.table().prompts().map(convert::prompt).collect(),
        ))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse> {
        let name = &*params.name;
        let quirks = Quirks::of(&context);
        let mut arguments = params.arguments.unwrap_or_default();
        quirks.fix_arguments(&mut arguments);
        if name == GET_JOB {
            let outcome = self.jobs.get(arguments.into(), self.toolbox.config().detach_after).await;
            return Ok(quirks.fix_result(convert::tool_result(outcome)).into());
        }
        if self.toolbox.is_left_out(name).await {
            let problem = format!(
                "there is no tool named {name} here. The user can add it with --tools +{name}"
            );
            return Err(ErrorData::invalid_params(problem, None));
        }
        let request = Request::new(
            ("tool", name),
            Some(arguments),
            params.request_state,
            params.input_responses,
        );
        let start = async move |arguments: &Value, roots| {
            let call = self.toolbox.call_tool(name, arguments, roots).await;
            call.ok_or_else(|| {
                ErrorData::invalid_params(format!("there is no tool named {name}"), None)
            })
        };
        Ok(match self.session.run(request, &context, start).await? {
            Reply::Done(outcome) => quirks.fix_result(convert::tool_result(outcome)).into(),
            Reply::InputRequired(result) => result.into(),
            Reply::Detached(call) => convert::tool_result(self.jobs.adopt(call)).into(),
        })
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse> {
        let uri = &*params.uri;
        let request =
            Request::new(("resource", uri), None, params.request_state, params.input_responses);
        let start = async move |_: &Value, roots| {
            let call = self.toolbox.read_resource(uri, roots).await;
            call.ok_or_else(|| {
                ErrorData::resource_not_found(
                    format!("there is no resource {uri}"),
                    Some(serde_json::json!({ "uri": uri })),
                )
            })
        };
        Ok(match self.session.run(request, &context, start).await? {
            Reply::Done(outcome) => {
                let resource =
                    outcome.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
                ReadResourceResult::new(vec![convert::resource_contents(resource)]).into()
            }
            Reply::InputRequired(result) => result.into(),
            Reply::Detached(_) => unreachable!("only a tool's call detaches"),
        })
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        context: Context,
    ) -> Result<GetPromptResponse> {
        let name = &*params.name;
        let request = Request::new(
            ("prompt", name),
            params.arguments,
            params.request_state,
            params.input_responses,
        );
        let start = async move |arguments: &Value, roots| {
            let call = self.toolbox.get_prompt(name, arguments, roots).await;
            call.ok_or_else(|| {
                ErrorData::invalid_params(format!("there is no prompt named {name}"), None)
            })
        };
        Ok(match self.session.run(request, &context, start).await? {
            Reply::Done(outcome) => {
                let contents =
                    outcome.map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
                let message = |content| PromptMessage::new(Role::User, convert::content(content));
                GetPromptResult::new(contents.into_iter().map(message).collect()).into()
            }
            Reply::InputRequired(result) => result.into(),
            Reply::Detached(_) => unreachable!("only a tool's call detaches"),
        })
    }

    /// rmcp also sends here a known method whose parameters it cannot read.
    async fn on_custom_request(&self, request: CustomRequest, _: Context) -> Result<CustomResult> {
        Err(match &*request.method {
            "resources/read" => ErrorData::invalid_params("uri must be a string", None),
            "prompts/get" => {
                ErrorData::invalid_params("name must be a string, and arguments an object", None)
            }
            _ => ErrorData::new(ErrorCode::METHOD_NOT_FOUND, request.method, None),
        })
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.session.forget_client_roots();
    }
}
