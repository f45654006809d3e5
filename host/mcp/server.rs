//! Answers the protocol's methods from the tool table.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, ListPromptsResult, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, PromptMessage, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, Role, ServerCapabilities, ServerConfig,
};
use rmcp::service::NotificationContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use super::convert;
use super::session::{Context, Request, Session, Turn};
use crate::toolbox::Toolbox;
use crate::workspace::Boundary;

type Result<T> = std::result::Result<T, ErrorData>;

pub struct Server {
    toolbox: Arc<Toolbox>,
    session: Session,
}

impl Server {
    pub fn new(toolbox: Arc<Toolbox>, boundary: Boundary) -> Self {
        Self { session: Session::new(boundary, toolbox.config.limits), toolbox }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_resources()
            .enable_prompts()
            .build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("toolpen", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult> {
        Ok(ListToolsResult::with_all_items(self.toolbox.tools().map(convert::tool).collect()))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult> {
        Ok(ListResourcesResult::with_all_items(
            self.toolbox.documents().map(convert::resource).collect(),
        ))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListPromptsResult> {
        Ok(ListPromptsResult::with_all_items(self.toolbox.prompts().map(convert::prompt).collect()))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse> {
        let name = &*params.name;
        let request = Request::new(
            ("tool", name),
            params.arguments,
            params.request_state,
            params.input_responses,
        );
        let start = |arguments: &Value, roots| {
            let call = self.toolbox.call_tool(name, arguments.to_string(), roots);
            call.ok_or_else(|| {
                ErrorData::invalid_params(format!("there is no tool named {name}"), None)
            })
        };
        Ok(match self.session.run(request, &context, start).await? {
            Turn::Done(outcome) => convert::tool_result(outcome).into(),
            Turn::InputRequired(result) => result.into(),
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
        let start = |_: &Value, roots| {
            let call = self.toolbox.read_document(uri, roots);
            call.ok_or_else(|| {
                ErrorData::resource_not_found(format!("there is no resource {uri}"), None)
            })
        };
        Ok(match self.session.run(request, &context, start).await? {
            Turn::Done(outcome) => {
                let document =
                    outcome.map_err(|problem| ErrorData::internal_error(problem, None))?;
                ReadResourceResult::new(vec![convert::document(document)]).into()
            }
            Turn::InputRequired(result) => result.into(),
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
        let start = |arguments: &Value, roots| {
            let call = self.toolbox.get_prompt(name, arguments.to_string(), roots);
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
        })
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.session.forget_client_roots();
    }
}
