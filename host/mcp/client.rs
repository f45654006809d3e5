//! toolpen as a client of one other MCP server.
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use rmcp::model::{
    CallToolRequestParams, ClientConfig, ContentBlock, ProtocolVersion, ResourceContents,
};
use rmcp::service::RunningService;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientLifecycleMode, ClientServiceExt, RoleClient, ServiceError};
use serde_json::Value;

use crate::config::ExternalServer;
use crate::home::{self, Home};
use crate::program::{Child, Program};
use crate::toolbox::Arguments;

/// All that a child inherits, besides `PATH`.
const VARIABLES: [&str; 7] =
    ["HOME", "USER", "SystemRoot", "USERPROFILE", "APPDATA", "TEMP", "PATHEXT"];

type Connection = (RunningService<RoleClient, ClientConfig>, Option<Child>);

/// Dropping it ends the child.
pub struct Client {
    service: RunningService<RoleClient, ClientConfig>,
    _child: Option<Child>,
    pub tools: Vec<RemoteTool>,
}

pub struct RemoteTool {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

impl Client {
    pub async fn connect(
        name: &str,
        server: &ExternalServer,
        home: &Home,
        untrusted: &[PathBuf],
    ) -> Result<Self> {
        // Some older servers exit when they are probed, so the handshake is tried first.
        let (service, _child) =
            match open(name, server, home, untrusted, ClientLifecycleMode::Initialize).await {
                Ok(service) => service,
                Err(first) => {
                    let modern = ClientLifecycleMode::Discover {
                        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
                    };
                    open(name, server, home, untrusted, modern).await.map_err(|_| first)?
                }
            };
        let tools = service.list_all_tools().await?.into_iter().map(|tool| RemoteTool {
            schema: tool.schema_as_json_value(),
            description: tool.description.unwrap_or_default().into(),
            name: tool.name.into(),
        });
        Ok(Self { tools: tools.collect(), service, _child })
    }

    /// rmcp starts an error with the Rust type of its transport.
    pub fn explain(error: &anyhow::Error) -> String {
        let text = error.to_string();
        text.rsplit("] error: ").next().unwrap_or_default().into()
    }

    pub fn is_open(&self) -> bool {
        !self.service.is_transport_closed()
    }

    /// The inner error is the server's own answer. The outer one means that it is beyond use.
    pub async fn call(&self, tool: &str, arguments: Arguments) -> Result<Result<String, String>> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let result = match self.service.call_tool(request).await {
            Ok(result) => result,
            Err(ServiceError::McpError(error)) => return Ok(Err(error.message.into())),
            Err(error) => return Err(error.into()),
        };
        let texts = result.content.iter().map(text_of);
        let text = match (texts.collect::<Vec<_>>().join("\n"), result.structured_content) {
            (text, Some(structured)) if text.is_empty() => structured.to_string(),
            (text, _) => text,
        };
        Ok(if result.is_error == Some(true) { Err(text) } else { Ok(text) })
    }
}

fn text_of(content: &ContentBlock) -> &str {
    match (content.as_text(), content.as_resource().map(|embedded| &embedded.resource)) {
        (Some(text), _) => &text.text,
        (_, Some(ResourceContents::TextResourceContents { text, .. })) => text,
        _ => "[not text]",
    }
}

async fn open(
    name: &str,
    server: &ExternalServer,
    home: &Home,
    untrusted: &[PathBuf],
    mode: ClientLifecycleMode,
) -> Result<Connection> {
    let mut identity = ClientConfig::new(Default::default(), super::implementation());
    if matches!(mode, ClientLifecycleMode::Initialize) {
        identity.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
    }
    let Some(command) = &server.command else {
        let url = url::Url::parse(server.url.as_deref().unwrap_or_default())?;
        let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
        config.auth_header = server.token.clone();
        let transport = StreamableHttpClientTransport::with_client(
            crate::net::client_for(&url).build()?,
            config,
        );
        return Ok((identity.serve_with_lifecycle(transport, mode).await?, None));
    };
    let misconfigured =
        |error| anyhow!("{error}: install it elsewhere, or change external.{name}.command");
    let program = Program::find(command, untrusted).map_err(misconfigured)?;
    let mut command = program.command(&server.args).map_err(misconfigured)?;
    // Not the workspace, from which `npx` and Python would load code.
    let folder = home.cache.join("external");
    home::make_folder(&folder)?;
    let inherited = VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    command.current_dir(folder).env_clear().envs(inherited);
    command.env("PATH", &program.search_path).envs(&server.env);
    let (child, pipes) = Child::start(command)?;
    match identity.serve_with_lifecycle(pipes, mode).await {
        Ok(service) => Ok((service, Some(child))),
        Err(error) => bail!("{error}{}", child.last_words().await),
    }
}
