//! Who may send a request: by Host, Origin and token.

use anyhow::Result;
use http::header::{self, HeaderMap, HeaderValue};
use http::uri::Authority;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::config::{ANY_EXTENSION, Config};

const CORS: [(&str, &str); 3] = [
    ("access-control-allow-methods", "GET, POST, DELETE, OPTIONS"),
    (
        "access-control-allow-headers",
        "Content-Type, Accept, Authorization, MCP-Protocol-Version, mcp-session-id, X-OCR-MCP-Token, Mcp-Method, Mcp-Name, Last-Event-ID",
    ),
    ("access-control-expose-headers", "mcp-session-id"),
];

pub struct Admission {
    /// None with `--no-auth`.
    token: Option<String>,
    origins: Vec<String>,
}

impl Admission {
    pub fn new(config: &Config) -> Result<Self> {
        let token = (!config.http.is_open).then(|| super::token(config)).transpose()?;
        Ok(Self { token, origins: config.http.allowed_origins.clone() })
    }

    /// Returns the CORS headers for the response.
    pub fn check_source(&self, headers: &HeaderMap) -> Result<HeaderMap, &'static str> {
        // A page can point its own name at 127.0.0.1, but cannot change the name that it sends.
        let host =
            headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let is_local = |host: &Authority| {
            ["127.0.0.1", "localhost", "[::1]"]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(host.host()))
        };
        let host =
            host.filter(is_local).ok_or("Forbidden: the Host must be 127.0.0.1 or localhost")?;

        let mut cors = HeaderMap::from_iter([(header::VARY, HeaderValue::from_static("Origin"))]);
        let Some(origin) = headers.get(header::ORIGIN) else { return Ok(cors) };
        let text = origin.to_str().unwrap_or("null");
        let allows =
            |allowed: &String| match allowed.strip_suffix('*').filter(|_| allowed == ANY_EXTENSION)
            {
                Some(scheme) => text.starts_with(scheme),
                None => allowed.eq_ignore_ascii_case(text),
            };
        if !self.origins.iter().any(allows) && text != format!("http://{host}") {
            return Err("Forbidden: this Origin is not in http.allowed_origins");
        }
        cors.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
        let is_private = headers.contains_key("access-control-request-private-network");
        for (name, value) in CORS
            .into_iter()
            .chain(is_private.then_some(("access-control-allow-private-network", "true")))
        {
            cors.insert(name, HeaderValue::from_static(value));
        }
        Ok(cors)
    }

    pub fn has_token(&self, headers: &HeaderMap) -> bool {
        self.token.as_ref().is_none_or(|token| presents(headers, token))
    }
}

/// Hashes are compared, so that not even the secret's length shows in the time.
pub fn presents(headers: &HeaderMap, secret: &str) -> bool {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let bearer = text("authorization").and_then(|value| value.split_once(' '));
    let bearer =
        bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token);
    let mut given = bearer.into_iter().chain(text("x-ocr-mcp-token"));
    given.any(|given| Sha256::digest(given.trim())[..].ct_eq(&Sha256::digest(secret)[..]).into())
}
