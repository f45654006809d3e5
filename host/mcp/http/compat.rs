//! What the browser clients of a replaced server, ollama-code-review-mcp, expect over HTTP.

use axum::Json;
use axum::response::Response;
use http::{HeaderValue, Method, StatusCode, header};
use serde_json::{Value, json};

/// They send the token in this header.
pub const TOKEN_HEADER: &str = "x-ocr-mcp-token";

const ALLOWED_HEADERS: &str = "Content-Type, Accept, Authorization, MCP-Protocol-Version, mcp-session-id, \
    X-OCR-MCP-Token, Mcp-Method, Mcp-Name, Last-Event-ID";

/// They know the server by this name.
pub async fn health() -> Json<Value> {
    Json(json!({ "status": "ok", "server": "ollama-code-review-mcp" }))
}

/// Gives the CORS layer's replies the status and the letter case that the replaced server did.
pub async fn as_cors_was_answered(method: Method, mut response: Response) -> Response {
    response.headers_mut().insert(header::VARY, HeaderValue::from_static("Origin"));
    if method == Method::OPTIONS {
        *response.status_mut() = StatusCode::NO_CONTENT;
        let allowed = HeaderValue::from_static(ALLOWED_HEADERS);
        response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_HEADERS, allowed);
    }
    response
}

/// Whether these parameters of `initialize` are theirs. They shake hands in the oldest version, and
/// never use the session.
pub fn ignores_session(params: &Value) -> bool {
    let can_be_asked =
        ["roots", "elicitation"].iter().any(|it| params["capabilities"].get(it).is_some());
    params["protocolVersion"] == "2024-11-05" && !can_be_asked
}
