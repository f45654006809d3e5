//! The `[http]` table.

use serde::Deserialize;

/// The one origin with a wildcard. Any extension at all has it, so it counts only with a token.
pub const ANY_EXTENSION: &str = "chrome-extension://*";

#[derive(Deserialize)]
#[serde(default)]
pub struct HttpSettings {
    pub port: u16,
    pub allowed_origins: Vec<String>,
    /// Whether an earlier toolpen on the port is asked to leave.
    pub take_over: bool,
    /// Only `serve --http` sets it.
    #[serde(skip)]
    pub is_on: bool,
    /// Only `--no-auth` sets it.
    #[serde(skip)]
    pub is_open: bool,
}

impl Default for HttpSettings {
    fn default() -> Self {
        Self {
            port: 19840,
            allowed_origins: vec![ANY_EXTENSION.into()],
            take_over: false,
            is_on: false,
            is_open: false,
        }
    }
}

impl HttpSettings {
    pub fn drop_auth(&mut self) {
        self.is_open = true;
        self.allowed_origins.retain(|origin| origin != ANY_EXTENSION);
    }
}

pub fn check_origin(origin: &str) -> Result<(), &'static str> {
    let is_exact = origin
        .split_once("://")
        .is_some_and(|(_, host)| !host.is_empty() && !host.contains(['/', '*']));
    (is_exact || origin == ANY_EXTENSION)
        .then_some(())
        .ok_or("must be an origin such as `https://example.com`, with no path and no wildcard")
}
