//! Serves one client on standard input and output.

mod backlog;
mod envelope;
mod lines;

use std::sync::Arc;

use anyhow::Result;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use self::lines::{Input, LineTransport, Output};
use super::server::Server;
use crate::capabilities::workspace::ServerRoots;
use crate::toolbox::Toolbox;

pub async fn serve_stdio(toolbox: Arc<Toolbox>, server_roots: ServerRoots) -> Result<()> {
    let (input, output) = sockets().unwrap_or_else(|| {
        let (input, output) = rmcp::transport::io::stdio_pipes();
        (Box::pin(input), Box::pin(output))
    });
    let transport =
        LineTransport::new(input, output, toolbox.config().limits.message_mib, toolbox.scheduler());
    match Server::new(toolbox, server_roots).serve(transport).await {
        Ok(service) => drop(service.waiting().await?),
        // A client may probe the server and hang up.
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

/// Node gives a child sockets, not pipes. Polling them saves two thread switches a message.
#[cfg(unix)]
fn sockets() -> Option<(Input, Output)> {
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::net::UnixStream;

    let socket = |stream: BorrowedFd| {
        let socket = UnixStream::from(stream.try_clone_to_owned().ok()?);
        socket.local_addr().is_ok().then_some(socket)
    };
    let polled = |socket: UnixStream| {
        socket.set_nonblocking(true).ok()?;
        tokio::net::UnixStream::from_std(socket).ok().map(Box::pin)
    };
    let input = socket(std::io::stdin().as_fd())?;
    let output = socket(std::io::stdout().as_fd())?;
    Some((polled(input)?, polled(output)?))
}

#[cfg(not(unix))]
fn sockets() -> Option<(Input, Output)> {
    None
}
