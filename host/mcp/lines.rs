//! JSON-RPC, one message a line.
//!
//! rmcp's own line transport drops a request that is too long or that holds half a surrogate pair,
//! and the client then waits for ever. This one answers, with the cause.

use std::io;
use std::pin::Pin;
use std::sync::Arc;

use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;

use crate::config::Limit;

/// A line this many times over the limit is still read whole, since its id may come last.
const READ_BEYOND_LIMIT: usize = 8;

pub type Input = Pin<Box<dyn AsyncRead + Send>>;
pub type Output = Pin<Box<dyn AsyncWrite + Send>>;

pub struct Lines {
    input: BufReader<Input>,
    output: Arc<Mutex<Output>>,
    limit: Limit,
    // Kept here because `receive` may be dropped halfway through a line.
    line: Vec<u8>,
    lost_start: bool,
}

/// What can be learned from a message that is otherwise unusable.
#[derive(Deserialize)]
struct Envelope {
    id: Option<RequestId>,
    method: Option<IgnoredAny>,
}

impl Lines {
    pub fn new(input: Input, output: Output, limit: Limit) -> Self {
        let input = BufReader::with_capacity(64 << 10, input);
        Self {
            input,
            output: Arc::new(Mutex::new(output)),
            limit,
            line: Vec::new(),
            lost_start: false,
        }
    }

    /// The next line, and whether it is within the limit.
    async fn read_line(&mut self) -> Option<(Vec<u8>, bool)> {
        let most = self.limit.as_bytes().saturating_mul(READ_BEYOND_LIMIT);
        while !self.line.ends_with(b"\n") {
            if self.line.len() >= most {
                self.line.clear();
                self.lost_start = true;
            }
            let mut room = (&mut self.input).take((most - self.line.len()) as u64);
            if room.read_until(b'\n', &mut self.line).await.ok()? == 0 {
                break;
            }
        }
        let fits =
            !std::mem::take(&mut self.lost_start) && self.line.len() <= self.limit.as_bytes();
        (!self.line.is_empty()).then(|| (std::mem::take(&mut self.line), fits))
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let output = self.output.clone();
        async move {
            let mut line = serde_json::to_vec(&message)?;
            line.push(b'\n');
            let mut output = output.lock().await;
            output.write_all(&line).await?;
            output.flush().await
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let (line, fits) = self.read_line().await?;
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            let problem = match fits.then(|| serde_json::from_slice(line)) {
                Some(Ok(message)) => return Some(message),
                Some(Err(_)) if line.is_empty() => continue,
                Some(Err(error)) if error.is_data() => {
                    "the message is not one that MCP defines".into()
                }
                Some(Err(error)) => format!("the message is not valid JSON in UTF-8: {error}"),
                None => {
                    format!("the message is larger than {} MiB (limits.message_mib)", self.limit)
                }
            };
            tracing::warn!("{problem}");
            let error = ErrorData::invalid_request(problem, None);
            match serde_json::from_slice(line) {
                Ok(Envelope { id: Some(id), method: Some(_) }) => {
                    tokio::spawn(self.send(ServerJsonRpcMessage::error(error, Some(id))));
                }
                // An answer to a request of ours: whoever waits for it gets the error.
                Ok(Envelope { id: Some(id), method: None }) => {
                    return Some(ClientJsonRpcMessage::error(error, Some(id)));
                }
                _ => {}
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.lock().await.flush().await
    }
}
