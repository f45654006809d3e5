//! Serves many clients over Streamable HTTP, on loopback.

mod auth;
mod compat;
mod connections;
mod endpoint;
mod port;
mod rejection;
mod token;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::extract::Request;
use axum::middleware::map_response;
use axum::response::IntoResponse;
use axum::routing::{any, get, post};
use http::{HeaderMap, StatusCode};
use tokio_util::sync::CancellationToken;
use tower_http::validate_request::ValidateRequestHeaderLayer;

use self::endpoint::Endpoint;
use self::rejection::Rejection;
pub use self::token::token;
use super::server::Server;
use crate::capabilities::workspace::ServerRoots;
use crate::config::HttpSettings;
use crate::toolbox::Toolbox;

/// How long the requests in flight may take, once the server is asked to stop.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(3);

pub async fn serve_http(toolbox: Arc<Toolbox>, server_roots: ServerRoots) -> Result<()> {
    let config = toolbox.config();
    let token = if config.http.is_open { None } else { Some(token(config)?) };
    let (listener, claim) = port::bind(config).await?;
    let stop = CancellationToken::new();
    let server = Server::new(toolbox.clone(), server_roots);
    let endpoint = Endpoint::new(server, config.limits.message_mib, &stop);
    let routes = mcp_route(endpoint, token).merge(retire_route(claim.key.clone(), stop.clone()));
    let router = with_common_layers(routes, config.http.clone());

    let signal = port::stop_signal()?;
    eprintln!("toolpen serves http://{}/mcp", listener.local_addr()?);
    let serving = connections::serve(listener, router, stop.clone());
    let stopping = async {
        stop.run_until_cancelled(signal).await;
        stop.cancel();
        tokio::time::sleep(SHUTDOWN_TIMEOUT).await;
    };
    tokio::select! {
        () = serving => {}
        () = stopping => {}
    }
    Ok(())
}

/// With no `token`, it is open to all.
fn mcp_route(endpoint: Arc<Endpoint>, token: Option<String>) -> Router {
    let check_token = move |request: &mut Request| match &token {
        Some(token) if !auth::presents(request.headers(), token) => {
            Err(Rejection::Unauthorized.into_response())
        }
        _ => Ok(()),
    };
    let handler = any(endpoint::handle).layer(ValidateRequestHeaderLayer::custom(check_token));
    Router::new().route("/mcp", handler).with_state(endpoint)
}

/// Lets a newer toolpen, which has read the `key`, stop this one. For anyone else it is not there.
fn retire_route(key: String, stop: CancellationToken) -> Router {
    let retire = async move |headers: HeaderMap| {
        if !auth::presents(&headers, &key) {
            return Err(Rejection::NotFound);
        }
        eprintln!("A newer toolpen takes the port over.");
        stop.cancel();
        Ok(StatusCode::NO_CONTENT)
    };
    Router::new().route(port::RETIRE, post(retire))
}

/// A request passes the last layer first.
fn with_common_layers(routes: Router, settings: HttpSettings) -> Router {
    let settings = Arc::new(settings);
    let check_source = move |request: &mut Request| {
        auth::check_source(request, &settings).map_err(IntoResponse::into_response)
    };
    routes
        .route("/health", get(compat::health))
        // mcp-remote takes a 401 for a call to register with OAuth, and shows only the reply to that.
        .route("/register", post(async || Rejection::NoOAuth))
        .fallback(async || Rejection::NotFound)
        .method_not_allowed_fallback(async || Rejection::NotFound)
        .layer(auth::cors())
        .layer(map_response(compat::as_cors_was_answered))
        .layer(ValidateRequestHeaderLayer::custom(check_source))
}
