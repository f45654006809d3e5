//! `/mcp`: hands each request to rmcp, with a session or without.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::response::Response;
use http::{HeaderMap, HeaderValue, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::auth::SESSION_ID;
use super::{Rejection, compat};
use crate::base::limits::Limit;
use crate::mcp::server::Server;

pub const MAX_SESSIONS: usize = 1024;
const SESSION_IDLE_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// How many bodies are read at once, and how long one may take.
const MAX_UPLOADS: usize = 64;
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(30);

/// rmcp would keep a finished stream for a minute, with its result.
const RESUMABLE_FOR: Duration = Duration::from_secs(2);

pub struct Endpoint {
    /// For legacy clients that shake hands, and can then be asked for roots and answers.
    with_sessions: StreamableHttpService<Server, LocalSessionManager>,
    /// For modern clients, and legacy ones that keep no session.
    without_sessions: StreamableHttpService<Server, NeverSessionManager>,
    sessions: Arc<LocalSessionManager>,
    uploads: Semaphore,
    max_body_mib: Limit,
}

impl Endpoint {
    pub fn new(server: Server, max_body_mib: Limit, stop: &CancellationToken) -> Arc<Self> {
        let server = Arc::new(server);
        let for_each_client = move || Ok(server.for_another_client());
        let stateful = StreamableHttpServerConfig::default()
            .with_cancellation_token(stop.child_token())
            .with_max_request_body_bytes(max_body_mib.as_bytes());
        let stateless = stateful.clone().with_legacy_session_mode(false).with_json_response(true);
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_IDLE_TIMEOUT);
        sessions.session_config.completed_cache_ttl = RESUMABLE_FOR;
        sessions.session_config.sse_retry = Some(RESUMABLE_FOR / 8);
        let sessions = Arc::new(sessions);
        Arc::new(Self {
            with_sessions: StreamableHttpService::new(
                for_each_client.clone(),
                sessions.clone(),
                stateful,
            ),
            without_sessions: StreamableHttpService::new(
                for_each_client,
                Arc::default(),
                stateless,
            ),
            sessions,
            uploads: Semaphore::new(MAX_UPLOADS),
            max_body_mib,
        })
    }

    async fn read_body(&self, body: Body) -> Result<Bytes, Rejection> {
        let _permit = self.uploads.acquire().await;
        let body = Limited::new(body, self.max_body_mib.as_bytes()).collect();
        match tokio::time::timeout(UPLOAD_TIMEOUT, body).await {
            Ok(Ok(body)) => Ok(body.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {
                Err(Rejection::BodyTooLarge(self.max_body_mib))
            }
            Ok(Err(error)) => Err(Rejection::BodyBroken(error)),
            Err(_) => Err(Rejection::BodyLate),
        }
    }
}

pub async fn handle(
    State(endpoint): State<Arc<Endpoint>>,
    request: Request,
) -> Result<Response, Rejection> {
    let (mut head, body) = request.into_parts();
    let body = endpoint.read_body(body).await?;
    let has_session = head.headers.contains_key(SESSION_ID);
    let opens_session = !has_session && opens_session(&body);
    if opens_session && endpoint.sessions.sessions.read().await.len() >= MAX_SESSIONS {
        return Err(Rejection::TooManySessions);
    }
    let uses_session = has_session || opens_session;
    widen_accept(&mut head.headers, uses_session);
    let request = Request::from_parts(head, Body::from(body));
    let response = if uses_session {
        endpoint.with_sessions.handle(request).await
    } else {
        endpoint.without_sessions.handle(request).await
    };
    Ok(response.map(Body::new))
}

/// rmcp insists that `Accept` names both JSON and an event stream. This names them for a client that
/// takes anything, and for one that takes JSON and will get only that, since it has no session.
fn widen_accept(headers: &mut HeaderMap, uses_session: bool) {
    let takes_the_reply = headers.get(header::ACCEPT).is_none_or(|accepted| {
        accepted.to_str().is_ok_and(|types| types.contains("*/*"))
            || (accepted == "application/json" && !uses_session)
    });
    if takes_the_reply {
        headers.insert(
            header::ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
    }
}

fn opens_session(body: &[u8]) -> bool {
    /// Reading only this field builds nothing of a large message.
    #[derive(Deserialize)]
    struct Message {
        method: String,
    }
    serde_json::from_slice(body).is_ok_and(|message: Message| message.method == "initialize")
        && !compat::ignores_session(
            &serde_json::from_slice::<Value>(body).unwrap_or_default()["params"],
        )
}
