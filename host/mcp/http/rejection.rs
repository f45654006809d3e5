//! Why a request is turned away before MCP sees it.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderValue, StatusCode, header};
use serde_json::json;

use super::endpoint::MAX_SESSIONS;
use crate::base::limits::Limit;

#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("Forbidden: the Host must be 127.0.0.1 or localhost")]
    ForeignHost,
    #[error("Forbidden: this Origin is not in http.allowed_origins")]
    ForeignOrigin,
    #[error("Unauthorized")]
    Unauthorized,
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
            Self::BodyBroken(_) => StatusCode::BAD_REQUEST,
            Self::BodyLate => StatusCode::REQUEST_TIMEOUT,
            Self::TooManySessions => StatusCode::SERVICE_UNAVAILABLE,
        };
        let mut response = (status, Json(json!({ "error": self.to_string() }))).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
