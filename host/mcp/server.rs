//! Answers the protocol's methods from the tool table.

use std::sync::{Arc, OnceLock};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CustomRequest, CustomResult, ErrorCode,
    GetPromptRequestParams, GetPromptResponse, GetPromptResult, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    PromptMessage, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Role,
    ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;

use super::convert;
use super::session::{Context, Request, Session, Turn};
use crate::toolbox::{GET_JOB, Jobs, Toolbox};
use crate::workspace::Boundary;

type Result<T> = std::result::Result<T, ErrorData>;

const INSTRUCTIONS: &str = "A relative path starts at the first root. Give absolute paths for other roots. Reviews \
    and commits take what is staged unless told otherwise, and no tool here stages: that takes `git add`.";

pub struct Server {
    toolbox: Arc<Toolbox>,
    jobs: Arc<Jobs>,
    session: Session,
    /// Ends the task that tells a legacy client of changes.
    announcing: OnceLock<AbortOnDropHandle<()>>,
}

impl Server {
    pub fn new(toolbox: Arc<Toolbox>, boundary: Boundary) -> Self {
        let session =
            Session::new(boundary, toolbox.config.limits, toolbox.runtime.scheduler.clone());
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
            .with_server_info(super::implementation())
            .with_instructions(INSTRUCTIONS)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (mut changes, client) = (self.toolbox.changes(), context.peer);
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
        let (mut changes, client) = (self.toolbox.changes(), context.sink());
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
        let (table, any_may_detach) =
            (self.toolbox.table(), self.toolbox.config.detach_after.is_some());
        Ok(ListToolsResult::with_all_items(
            table.tools(any_may_detach).map(convert::tool).collect(),
        ))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult> {
        let table = self.toolbox.table();
        let documents = table.documents().filter(|document| !document.is_template());
        Ok(ListResourcesResult::with_all_items(documents.map(convert::resource).collect()))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult> {
        let table = self.toolbox.table();
        let templates = table.documents().filter(|document| document.is_template());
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
        let (name, patience) = (&*params.name, self.toolbox.config.detach_after);
        if name == GET_JOB {
            return Ok(convert::tool_result(
                self.jobs.get(params.arguments.unwrap_or_default().into(), patience).await,
            )
            .into());
        }
        let request = Request::new(
            ("tool", name),
            params.arguments,
            params.request_state,
            params.input_responses,
        );
        let start = async move |arguments: &Value, roots| {
            let call = self
                .toolbox
                .tool(name)
                .await
                .map(|tool| tool.start(arguments, roots).due_in(patience));
            call.ok_or_else(|| {
                ErrorData::invalid_params(format!("there is no tool named {name}"), None)
            })
        };
        Ok(match self.session.run(request, &context, start).await? {
            Turn::Done(outcome) => convert::tool_result(outcome).into(),
            Turn::InputRequired(result) => result.into(),
            Turn::Overdue(call) => convert::tool_result(self.jobs.adopt(call)).into(),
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
        let start = async move |arguments: &Value, roots| {
            let call =
                self.toolbox.document(uri).await.map(|document| document.start(arguments, roots));
            call.ok_or_else(|| {
                ErrorData::resource_not_found(
                    format!("there is no resource {uri}"),
                    Some(serde_json::json!({ "uri": uri })),
                )
            })
        };
        Ok(match self.session.run(request, &context, start).await? {
            Turn::Done(outcome) => {
                let document =
                    outcome.map_err(|problem| ErrorData::internal_error(problem, None))?;
                ReadResourceResult::new(vec![convert::document(document)]).into()
            }
            Turn::InputRequired(result) => result.into(),
            Turn::Overdue(_) => unreachable!("only a tool is given a deadline"),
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
            let call = self.toolbox.prompt(name).await.map(|prompt| prompt.start(arguments, roots));
            call.ok_or_else(|| {
                ErrorData::invalid_params(format!("there is no prompt named {name}"), None)
            })
        };
        Ok(match self.session.run(request, &context, start).await? {
            Turn::Done(outcome) => {
                let contents =
                    outcome.map_err(|problem| ErrorData::invalid_params(problem, None))?;
                let message = |content| PromptMessage::new(Role::User, convert::content(content));
                GetPromptResult::new(contents.into_iter().map(message).collect()).into()
            }
            Turn::InputRequired(result) => result.into(),
            Turn::Overdue(_) => unreachable!("only a tool is given a deadline"),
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
