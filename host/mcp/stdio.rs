//! Serves one client on standard input and output.

use std::sync::Arc;

use anyhow::Result;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncRead, AsyncWrite};

use super::server::Server;
use crate::toolbox::Toolbox;
use crate::workspace::Boundary;

type Streams = (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>);

pub async fn serve_stdio(toolbox: Toolbox, boundary: Boundary) -> Result<()> {
    let (input, output) = sockets().unwrap_or_else(|| {
        let (input, output) = rmcp::transport::io::stdio_pipes();
        (Box::new(input), Box::new(output))
    });
    let transport = AsyncRwTransport::new_server(input, output)
        .with_max_line_length(toolbox.config.limits.message_mib.as_bytes());
    match Server::new(Arc::new(toolbox), boundary).serve(transport).await {
        Ok(service) => drop(service.waiting().await?),
        // A client may probe the server and hang up.
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

/// Node gives a child sockets, not pipes. Polling them saves two thread switches a message.
#[cfg(unix)]
fn sockets() -> Option<Streams> {
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::net::UnixStream;

    let socket = |stream: BorrowedFd| {
        let socket = UnixStream::from(stream.try_clone_to_owned().ok()?);
        socket.local_addr().is_ok().then_some(socket)
    };
    let polled = |socket: UnixStream| {
        socket.set_nonblocking(true).ok()?;
        tokio::net::UnixStream::from_std(socket).ok().map(Box::new)
    };
    let (input, output) = (socket(std::io::stdin().as_fd())?, socket(std::io::stdout().as_fd())?);
    Some((polled(input)?, polled(output)?))
}

#[cfg(not(unix))]
fn sockets() -> Option<Streams> {
    None
}
