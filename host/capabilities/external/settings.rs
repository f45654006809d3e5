//! The `[external.NAME]` tables: other MCP servers.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::Deserialize;

use crate::base::invalid::InvalidSetting;
use crate::base::program;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct ExternalSettings {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub url: Option<String>,
    pub token: Option<String>,
    /// The only ones that a model may call.
    pub tools: Vec<String>,
    /// For starting, and for each call.
    pub timeout_seconds: Option<NonZeroU32>,
}

impl ExternalSettings {
    pub fn check(&self) -> Result<(), InvalidSetting> {
        let is_http = |url: &str| {
            url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
        };
        match (&self.command, &self.url) {
            (Some(command), None) => program::check_setting("command", command)?,
            (None, Some(url)) if is_http(url) => {}
            (None, Some(_)) => {
                return Err(InvalidSetting::new("url", "must start with http:// or https://"));
            }
            _ => {
                return Err(InvalidSetting::new("command", "or `url` must be given, and not both"));
            }
        }
        if self.tools.is_empty() {
            return Err(InvalidSetting::new("tools", "must list the tools that a model may call"));
        }
        Ok(())
    }
}
