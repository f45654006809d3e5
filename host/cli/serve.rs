//! `toolpen serve`.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::Result;

use super::arguments::{Options, Serve};
use crate::capabilities::workspace::ServerRoots;
use crate::mcp;
use crate::toolbox::Toolbox;

pub async fn run(options: &Options, serve: Serve) -> Result<()> {
    let mut config = options.load_config()?;
    config.detach_after =
        options.detach_after.map(|seconds| Duration::from_secs(seconds.get().into()));
    config.http.is_on = serve.http;
    config.http.port = serve.port.unwrap_or(config.http.port);
    config.http.take_over |= serve.take_over;
    if serve.no_auth {
        config.http.drop_auth();
    }
    let toolbox = Toolbox::open(config, &options.plugins, options.read_only)?;
    let server_roots = ServerRoots::new(&options.roots)?;
    toolbox.check_selection().await?;
    toolbox.watch_folder();
    if serve.http {
        if options.roots.is_empty() {
            tracing::warn!("there is no --root, so tools that need files will fail");
        }
        return mcp::serve_http(toolbox, server_roots.without_client_choice()).await;
    }
    if std::io::stdin().is_terminal() {
        eprintln!(
            "toolpen is waiting for an MCP client on stdin. To try it by hand, run `toolpen tools`."
        );
    }
    mcp::serve_stdio(toolbox, server_roots).await
}
