//! Serves many clients over Streamable HTTP, on loopback.

mod admission;
mod connections;
mod port;
mod token;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::response::Response;
use http::{HeaderValue, Method, StatusCode, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::admission::Admission;
pub use self::token::token;
use super::server::Server;
use crate::config::Limit;
use crate::toolbox::Toolbox;
use crate::workspace::Boundary;

const MOST_SESSIONS: usize = 1024;
const IDLE_SESSION: Duration = Duration::from_secs(30 * 60);

/// How many bodies are read at once, and how long one may take.
const MOST_UPLOADS: usize = 64;
const UPLOAD_TIME: Duration = Duration::from_secs(30);

const RESUMABLE_FOR: Duration = Duration::from_secs(2);
const FAREWELL: Duration = Duration::from_secs(3);

struct Site {
    admission: Admission,
    /// For legacy clients that shake hands, and can then be asked for roots and answers.
    with_sessions: StreamableHttpService<Server, LocalSessionManager>,
    /// For modern clients, and legacy ones that keep no session.
    without_sessions: StreamableHttpService<Server, NeverSessionManager>,
    sessions: Arc<LocalSessionManager>,
    uploads: Semaphore,
    largest_body: Limit,
    retirement_key: String,
    stop: CancellationToken,
}

pub async fn serve_http(toolbox: Arc<Toolbox>, boundary: Boundary) -> Result<()> {
    let (config, stop) = (toolbox.config.clone(), CancellationToken::new());
    let admission = Admission::new(&config)?;
    let (listener, claim) = port::bind(&config).await?;

    let server = Server::new(toolbox, boundary);
    let factory = move || Ok(server.for_another_client());
    let settings = StreamableHttpServerConfig::default()
        .with_cancellation_token(stop.child_token())
        .with_max_request_body_bytes(config.limits.message_mib.as_bytes());
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(IDLE_SESSION);
    // A finished stream is otherwise kept for a minute, with its result.
    sessions.session_config.completed_cache_ttl = RESUMABLE_FOR;
    sessions.session_config.sse_retry = Some(RESUMABLE_FOR / 8);
    let (sessions, factory) = (Arc::new(sessions), Arc::new(factory));
    let (first, second) = (factory.clone(), factory);
    let stateless = settings.clone().with_legacy_session_mode(false).with_json_response(true);
    let site = Site {
        admission,
        with_sessions: StreamableHttpService::new(move || first(), sessions.clone(), settings),
        without_sessions: StreamableHttpService::new(move || second(), Arc::default(), stateless),
        sessions,
        uploads: Semaphore::new(MOST_UPLOADS),
        largest_body: config.limits.message_mib,
        retirement_key: claim.key.clone(),
        stop: stop.clone(),
    };

    let signal = port::stop_signal()?;
    eprintln!("toolpen serves http://{}/mcp", listener.local_addr()?);
    let router = axum::Router::new().fallback(answer).with_state(Arc::new(site));
    let serving = connections::serve(listener, router, stop.clone());
    let stopping = async {
        stop.run_until_cancelled(signal).await;
        stop.cancel();
        tokio::time::sleep(FAREWELL).await;
    };
    tokio::select! {
        () = serving => {}
        () = stopping => {}
    }
    Ok(())
}

async fn answer(State(site): State<Arc<Site>>, request: Request) -> Response {
    let cors = match site.admission.check_source(request.headers()) {
        Ok(cors) => cors,
        Err(problem) => return refusal(StatusCode::FORBIDDEN, problem),
    };
    let mut response = match (request.method(), request.uri().path()) {
        (&Method::OPTIONS, _) => reply(StatusCode::NO_CONTENT, Body::empty()),
        // Browser clients of the replaced server know it by this name.
        (&Method::GET, "/health") => {
            in_json(StatusCode::OK, json!({ "status": "ok", "server": "ollama-code-review-mcp" }))
        }
        (_, "/mcp") if site.admission.has_token(request.headers()) => site.mcp(request).await,
        (_, "/mcp") => {
            let mut response = refusal(StatusCode::UNAUTHORIZED, "Unauthorized");
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            response
        }
        (&Method::POST, port::RETIRE)
            if admission::presents(request.headers(), &site.retirement_key) =>
        {
            eprintln!("A newer toolpen takes the port over.");
            site.stop.cancel();
            reply(StatusCode::NO_CONTENT, Body::empty())
        }
        _ => refusal(StatusCode::NOT_FOUND, "Not found"),
    };
    response.headers_mut().extend(cors);
    response
}

impl Site {
    async fn read_body(&self, body: Body) -> Result<Bytes, Response> {
        let (_turn, limit) = (self.uploads.acquire().await, self.largest_body);
        let body = Limited::new(body, limit.as_bytes()).collect();
        let (status, problem) = match tokio::time::timeout(UPLOAD_TIME, body).await {
            Ok(Ok(body)) => return Ok(body.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => (
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("the request is larger than {limit} MiB (limits.message_mib)"),
            ),
            Ok(Err(error)) => {
                (StatusCode::BAD_REQUEST, format!("the request's body is broken: {error}"))
            }
            Err(_) => (StatusCode::REQUEST_TIMEOUT, "the request's body did not arrive".into()),
        };
        Err(refusal(status, &problem))
    }

    async fn mcp(&self, request: Request) -> Response {
        let (mut head, body) = request.into_parts();
        let body = match self.read_body(body).await {
            Ok(body) => body,
            Err(refusal) => return refusal,
        };
        let has_session = head.headers.contains_key("mcp-session-id");
        let opens_session = !has_session && opens_session(&body);
        // rmcp insists that a client names both forms. Without a session the answer is plain JSON.
        let is_content = |accepted: &HeaderValue| {
            accepted.to_str().is_ok_and(|types| types.contains("*/*"))
                || accepted == "application/json" && !has_session && !opens_session
        };
        if head.headers.get(header::ACCEPT).is_none_or(is_content) {
            head.headers.insert(
                header::ACCEPT,
                HeaderValue::from_static("application/json, text/event-stream"),
            );
        }
        if opens_session && self.sessions.sessions.read().await.len() >= MOST_SESSIONS {
            return refusal(
                StatusCode::SERVICE_UNAVAILABLE,
                &format!("{MOST_SESSIONS} sessions are open: end one with DELETE"),
            );
        }
        let request = Request::from_parts(head, Body::from(body));
        let response = match has_session || opens_session {
            true => self.with_sessions.handle(request).await,
            false => self.without_sessions.handle(request).await,
        };
        response.map(Body::new)
    }
}

/// The browser client shakes hands in the oldest version, and never uses the session.
fn opens_session(body: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Message {
        method: String,
    }
    if !serde_json::from_slice(body).is_ok_and(|message: Message| message.method == "initialize") {
        return false;
    }
    let params = &serde_json::from_slice::<Value>(body).unwrap_or_default()["params"];
    params["protocolVersion"] != "2024-11-05"
        || ["roots", "elicitation"].iter().any(|it| params["capabilities"].get(it).is_some())
}

fn refusal(status: StatusCode, problem: &str) -> Response {
    in_json(status, json!({ "error": problem }))
}

fn in_json(status: StatusCode, body: Value) -> Response {
    let mut response = reply(status, body.to_string().into());
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

fn reply(status: StatusCode, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response
}
