//! The `[http]` table.

use serde::Deserialize;

use crate::base::invalid::InvalidSetting;

/// The one origin with a wildcard. Any extension at all has it, so it counts only with a token.
const ANY_EXTENSION: &str = "chrome-extension://*";

#[derive(Clone, Deserialize)]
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

    pub fn allows_origin(&self, origin: &str) -> bool {
        self.allowed_origins.iter().any(|allowed| match &**allowed {
            ANY_EXTENSION => origin.starts_with(ANY_EXTENSION.trim_end_matches('*')),
            exact => exact.eq_ignore_ascii_case(origin),
        })
    }

    pub(super) fn check(&self) -> Result<(), InvalidSetting> {
        let is_exact = |origin: &str| {
            origin
                .split_once("://")
                .is_some_and(|(_, host)| !host.is_empty() && !host.contains(['/', '*']))
        };
        match self.allowed_origins.iter().position(|it| !is_exact(it) && it != ANY_EXTENSION) {
            Some(index) => Err(InvalidSetting::new(
                format!("allowed_origins[{index}]"),
                "must be an origin such as `https://example.com`, with no path and no wildcard",
            )),
            None => Ok(()),
        }
    }
}
