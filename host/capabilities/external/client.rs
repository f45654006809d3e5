//! toolpen as a client of one other MCP server.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use rmcp::model::{
    CallToolRequestParams, ClientConfig, ContentBlock, Implementation, ProtocolVersion,
    ResourceContents,
};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientLifecycleMode, ClientServiceExt, RoleClient, ServiceError};
use serde_json::{Map, Value};

use super::{ExternalSettings, ToolOutcome};
use crate::base::home::{self, Home};
use crate::base::program::{Child, Program};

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

#[derive(Clone)]
pub struct RemoteTool {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

impl Client {
    pub async fn connect(
        name: &str,
        settings: &ExternalSettings,
        home: &Home,
        untrusted: &[PathBuf],
    ) -> Result<Self> {
        // Some older servers exit when they are probed, so the handshake is tried first.
        let (service, _child) =
            match open(name, settings, home, untrusted, ClientLifecycleMode::Initialize).await {
                Ok(service) => service,
                Err(first) => {
                    let modern = ClientLifecycleMode::Discover {
                        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
                    };
                    open(name, settings, home, untrusted, modern).await.map_err(|_| first)?
                }
            };
        let tools =
            service.list_all_tools().await.map_err(service_error)?.into_iter().map(|tool| {
                RemoteTool {
                    schema: tool.schema_as_json_value(),
                    description: tool.description.unwrap_or_default().into(),
                    name: tool.name.into(),
                }
            });
        Ok(Self { tools: tools.collect(), service, _child })
    }

    pub fn is_open(&self) -> bool {
        !self.service.is_transport_closed()
    }

    /// An error means that the server is beyond use.
    pub async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Result<ToolOutcome> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let result = match self.service.call_tool(request).await {
            Ok(result) => result,
            Err(ServiceError::McpError(error)) => return Ok(Err(error.message.into())),
            Err(error) => return Err(service_error(error)),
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

// rmcp's own message for a failed transport starts with the transport's Rust type.

fn service_error(error: ServiceError) -> anyhow::Error {
    match error {
        ServiceError::TransportSend(transport) => anyhow::Error::from_boxed(transport.error),
        other => other.into(),
    }
}

fn handshake_error(error: ClientInitializeError) -> anyhow::Error {
    match error {
        ClientInitializeError::TransportError { error, context } => {
            anyhow!("{}, when {context}", error.error)
        }
        other => other.into(),
    }
}

/// Connects over HTTP, or starts the server's program.
async fn open(
    name: &str,
    settings: &ExternalSettings,
    home: &Home,
    untrusted: &[PathBuf],
    mode: ClientLifecycleMode,
) -> Result<Connection> {
    let mut identity = ClientConfig::new(
        Default::default(),
        Implementation::new("toolpen", env!("CARGO_PKG_VERSION")),
    );
    if matches!(mode, ClientLifecycleMode::Initialize) {
        identity.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
    }
    let Some(command) = &settings.command else {
        let url = url::Url::parse(settings.url.as_deref().unwrap_or_default())?;
        let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
        config.auth_header = settings.token.clone();
        let transport = StreamableHttpClientTransport::with_client(
            crate::base::http::client_for(&url).build()?,
            config,
        );
        let service = identity.serve_with_lifecycle(transport, mode).await;
        return Ok((service.map_err(handshake_error)?, None));
    };
    let misconfigured =
        |error| anyhow!("{error}: install it elsewhere, or change external.{name}.command");
    let program = Program::find(command, untrusted).map_err(misconfigured)?;
    let mut command = program.command(&settings.args).map_err(misconfigured)?;
    // Not the workspace, from which `npx` and Python would load code.
    let folder = home.cache.join("external");
    home::make_folder(&folder)?;
    let inherited = VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    command.current_dir(folder).env_clear().envs(inherited);
    command.env("PATH", &program.search_path).envs(&settings.env);
    let (child, pipes) = Child::start(command)?;
    match identity.serve_with_lifecycle(pipes, mode).await {
        Ok(service) => Ok((service, Some(child))),
        Err(error) => bail!("{}{}", handshake_error(error), child.stop_and_quote_stderr().await),
    }
}
