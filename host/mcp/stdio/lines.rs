//! JSON-RPC, one message a line.
//!
//! rmcp's own line transport leaves some requests that are too long or malformed unanswered, and
//! the client then waits for ever. This one answers each, with the cause.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;

use super::backlog::Backlog;
use super::envelope::Envelope;
use crate::base::limits::Limit;
use crate::base::scheduler::Scheduler;

/// This much of each end of a line that is too long is kept, since its id may come first or last.
const END_BYTES: usize = 4096;

/// How long the last line may take, for a client that no longer reads.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

pub type Input = Pin<Box<dyn AsyncRead + Send>>;
pub type Output = Pin<Box<dyn AsyncWrite + Send>>;

pub struct LineTransport {
    input: BufReader<Input>,
    outbox: Arc<Mutex<Outbox>>,
    backlog: Arc<Backlog>,
    limit: Limit,
    // Kept here because `receive` may be dropped halfway through a line.
    line: Vec<u8>,
    is_too_long: bool,
    /// Until then, rmcp would take a response as a reason to stop.
    has_had_request: bool,
}

struct Outbox {
    output: Output,
    /// A cancelled call may drop its write halfway. The next write finishes that line first.
    unsent: Bytes,
}

impl LineTransport {
    pub fn new(input: Input, output: Output, limit: Limit, scheduler: Arc<Scheduler>) -> Self {
        Self {
            backlog: Arc::new(Backlog::new(scheduler)),
            input: BufReader::with_capacity(64 << 10, input),
            outbox: Arc::new(Mutex::new(Outbox { output, unsent: Bytes::new() })),
            limit,
            line: Vec::new(),
            is_too_long: false,
            has_had_request: false,
        }
    }

    /// The next line. If it is over the limit, only its two ends, as the error.
    async fn read_line(&mut self) -> Option<Result<Vec<u8>, Vec<u8>>> {
        loop {
            let room = self.limit.as_bytes() + 1 - self.line.len();
            let mut input = (&mut self.input).take(room as u64);
            let count = input.read_until(b'\n', &mut self.line).await.ok()?;
            if self.line.len() > self.limit.as_bytes() {
                self.line.drain(END_BYTES..self.line.len() - END_BYTES);
                self.is_too_long = true;
            }
            if count == 0 || self.line.ends_with(b"\n") {
                break;
            }
        }
        let line = Some(std::mem::take(&mut self.line)).filter(|line| !line.is_empty())?;
        Some(if std::mem::take(&mut self.is_too_long) { Err(line) } else { Ok(line) })
    }

    /// None at the end of the input.
    async fn read_message(
        &mut self,
    ) -> Option<Result<ClientJsonRpcMessage, (Envelope, ErrorData)>> {
        loop {
            let line = match self.read_line().await? {
                Ok(line) => line,
                Err(ends) => {
                    let problem = format!(
                        "the message is larger than {} MiB (limits.message_mib)",
                        self.limit
                    );
                    return Some(Err((
                        Envelope::of_ends(&ends),
                        ErrorData::invalid_request(problem, None),
                    )));
                }
            };
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if !line.is_empty() {
                return Some(parse(line).map_err(|error| (Envelope::of(line), error)));
            }
        }
    }
}

fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, ErrorData> {
    let invalid = |problem| Err(ErrorData::invalid_request(problem, None));
    match serde_json::from_slice(line) {
        Err(error) if !error.is_data() => Err(ErrorData::parse_error(
            format!("the message is not valid JSON in UTF-8: {error}"),
            None,
        )),
        _ if line.starts_with(b"[") => {
            invalid("batches are not supported: send one message a line")
        }
        Err(_) => invalid("the message is not one that MCP defines"),
        Ok(ClientJsonRpcMessage::Notification(_))
            if !matches!(Envelope::of(line), Envelope::Unanswerable) =>
        {
            invalid("an id must be a string or a whole number")
        }
        Ok(message) => Ok(message),
    }
}

impl Outbox {
    async fn flush(&mut self) -> io::Result<()> {
        self.output.write_all_buf(&mut self.unsent).await?;
        self.output.flush().await
    }
}

impl Transport<RoleServer> for LineTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let outbox = self.outbox.clone();
        let backlog = self.backlog.clone();
        async move {
            let mut line = serde_json::to_vec(&message)?;
            drop(message);
            line.push(b'\n');
            let _unsent = backlog.count_unsent(line.len());
            let mut outbox = outbox.lock().await;
            let write = async {
                outbox.flush().await?;
                outbox.unsent = line.into();
                outbox.flush().await
            };
            backlog.time_write(write).await
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if !self.backlog.wait_for_room().await {
                return None;
            }
            let message = self.read_message().await?;
            let message =
                match message.inspect_err(|(_, error)| tracing::warn!("{}", error.message)) {
                    Ok(message) => message,
                    Err((Envelope::Request(id), error)) => {
                        tokio::spawn(self.send(ServerJsonRpcMessage::error(error, id)));
                        continue;
                    }
                    // Whoever waits for that answer gets the error.
                    Err((Envelope::Response(id), error)) => {
                        ClientJsonRpcMessage::error(error, Some(id))
                    }
                    Err((Envelope::Unanswerable, _)) => continue,
                };
            self.has_had_request |= matches!(message, ClientJsonRpcMessage::Request(_));
            if self.has_had_request {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        let flush = async { self.outbox.lock().await.flush().await };
        tokio::time::timeout(CLOSE_TIMEOUT, flush).await.unwrap_or(Ok(()))
    }
}
