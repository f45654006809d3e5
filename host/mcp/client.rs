//! toolpen as a client of one other MCP server.
#![expect(clippy::disallowed_methods, reason = "the one place that starts other MCP servers")]

use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Result, bail};
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::RunningService;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{ClientLifecycleMode, ClientServiceExt, RoleClient, ServiceError};
use serde_json::Value;

use crate::config::ExternalServer;
use crate::home::{self, Home};
use crate::program;
use crate::toolbox::Arguments;

/// All that a child inherits.
const VARIABLES: [&str; 8] =
    ["PATH", "HOME", "USER", "SystemRoot", "USERPROFILE", "APPDATA", "TEMP", "PATHEXT"];

/// Dropping it ends the child.
pub struct Client {
    service: RunningService<RoleClient, ()>,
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
        let service =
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
        Ok(Self { tools: tools.collect(), service })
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
        let texts = result
            .content
            .iter()
            .map(|content| content.as_text().map_or("[not text]", |text| &text.text));
        let text = match (texts.collect::<Vec<_>>().join("\n"), result.structured_content) {
            (text, Some(structured)) if text.is_empty() => structured.to_string(),
            (text, _) => text,
        };
        Ok(if result.is_error == Some(true) { Err(text) } else { Ok(text) })
    }
}

async fn open(
    name: &str,
    server: &ExternalServer,
    home: &Home,
    untrusted: &[PathBuf],
    mode: ClientLifecycleMode,
) -> Result<RunningService<RoleClient, ()>> {
    Ok(match (&server.command, &server.url) {
        (Some(command), _) => {
            let mut child = std::process::Command::new(program::find(
                command,
                &format!("external.{name}.command"),
                untrusted,
            )?);
            // Not the workspace, from which `npx` and Python would load code.
            let folder = home.cache.join("external");
            home::make_folder(&folder)?;
            let inherited =
                VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
            child
                .args(&server.args)
                .current_dir(folder)
                .env_clear()
                .envs(inherited)
                .envs(&server.env);
            let mut child = tokio::process::Command::from(child);
            child.kill_on_drop(true);
            let (transport, _) = TokioChildProcess::builder(child).stderr(Stdio::null()).spawn()?;
            ().serve_with_lifecycle(transport, mode).await?
        }
        (_, Some(url)) => {
            let mut config = StreamableHttpClientTransportConfig::with_uri(&**url);
            config.auth_header = server.token.clone();
            ().serve_with_lifecycle(StreamableHttpClientTransport::from_config(config), mode)
                .await?
        }
        (None, None) => bail!("it has neither a command nor a url"),
    })
}
