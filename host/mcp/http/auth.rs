//! Who may send a request: by Host, Origin and token.

use axum::extract::Request;
use http::uri::Authority;
use http::{HeaderMap, HeaderName, Method, header};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tower_http::cors::{AllowOrigin, CorsLayer};

use super::Rejection;
use crate::config::HttpSettings;

pub const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");

const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// Refuses a request that a web page could have sent, unless its origin is allowed. rmcp checks
/// only its own route, and has no wildcard for browser extensions.
pub fn check_source(request: &Request, settings: &HttpSettings) -> Result<(), Rejection> {
    // A page can point its own name at 127.0.0.1, but cannot change the name that it sends.
    let is_loopback =
        |host: &Authority| LOOPBACK_NAMES.iter().any(|name| name.eq_ignore_ascii_case(host.host()));
    let host = request.headers().get(header::HOST).and_then(|host| host.as_bytes().try_into().ok());
    let host = host.filter(is_loopback).ok_or(Rejection::ForeignHost)?;
    let Some(origin) = request.headers().get(header::ORIGIN) else { return Ok(()) };
    match origin.to_str() {
        Ok(origin) if settings.allows_origin(origin) || origin == format!("http://{host}") => {
            Ok(())
        }
        _ => Err(Rejection::ForeignOrigin),
    }
}

/// It stands behind [`check_source`], so every origin that reaches it is allowed.
pub fn cors() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::mirror_request())
        .allow_methods([Method::GET, Method::POST, Method::DELETE, Method::OPTIONS])
        .allow_private_network(true)
        .expose_headers([SESSION_ID])
}

/// Whether the request has that secret as its token. Hashes are compared, so that not even the
/// secret's length shows in the time.
pub fn presents(headers: &HeaderMap, secret: &str) -> bool {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let bearer = match text("authorization").and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Some(token),
        _ => None,
    };
    let mut given = bearer.into_iter().chain(text(super::compat::TOKEN_HEADER));
    given.any(|given| Sha256::digest(given.trim())[..].ct_eq(&Sha256::digest(secret)[..]).into())
}
