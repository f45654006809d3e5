//! Why a request is turned away before MCP sees it.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{StatusCode, header};
use serde_json::json;

use super::endpoint::MAX_SESSIONS;
use crate::base::limits::Limit;

const HOW_TO_AUTHORIZE: &str = "toolpen needs its token, and has no OAuth. Send the header \
    `Authorization: Bearer TOKEN`. `toolpen setup CLIENT --http` prints a config that does.";

#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("Forbidden: the Host must be 127.0.0.1 or localhost")]
    ForeignHost,
    #[error("Forbidden: this Origin is not in http.allowed_origins")]
    ForeignOrigin,
    #[error("Unauthorized")]
    Unauthorized,
    /// It must not say "Unauthorized", or mcp-remote waits for a sign-in.
    #[error("{HOW_TO_AUTHORIZE}")]
    NoOAuth,
    #[error("Not found")]
    NotFound,
    #[error("the request is larger than {0} MiB (limits.message_mib)")]
    BodyTooLarge(Limit),
    #[error("the request's body is broken: {0}")]
    BodyBroken(axum::BoxError),
    #[error("the request's body did not arrive")]
    BodyLate,
    #[error("{MAX_SESSIONS} sessions are open: end one with DELETE")]
    TooManySessions,
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        let status = match self {
            Self::ForeignHost | Self::ForeignOrigin => StatusCode::FORBIDDEN,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::BodyTooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::BodyBroken(_) | Self::NoOAuth => StatusCode::BAD_REQUEST,
            Self::BodyLate => StatusCode::REQUEST_TIMEOUT,
            Self::TooManySessions => StatusCode::SERVICE_UNAVAILABLE,
        };
        if status != StatusCode::UNAUTHORIZED {
            return (status, Json(json!({ "error": self.to_string() }))).into_response();
        }
        // These are the fields of an OAuth error, which is what a client that knows OAuth shows.
        let body = json!({ "error": self.to_string(), "error_description": HOW_TO_AUTHORIZE });
        let challenge =
            format!(r#"Bearer error="invalid_token", error_description="{HOW_TO_AUTHORIZE}""#);
        (status, [(header::WWW_AUTHENTICATE, challenge)], Json(body)).into_response()
    }
}
