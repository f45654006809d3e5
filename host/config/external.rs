//! The `[external.NAME]` tables: other MCP servers.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::Path;

use serde::Deserialize;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct ExternalServer {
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

impl ExternalServer {
    /// An error is the field at fault and its problem.
    pub fn check(&self) -> Result<(), (&'static str, &'static str)> {
        let is_http = |url: &str| {
            url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
        };
        match (&self.command, &self.url) {
            (Some(command), None) if !is_program(command) => Err(("command", PROGRAM)),
            (None, Some(url)) if !is_http(url) => {
                Err(("url", "must start with http:// or https://"))
            }
            (Some(_), Some(_)) | (None, None) => {
                Err(("command", "or `url` must be given, and not both"))
            }
            _ if self.tools.is_empty() => {
                Err(("tools", "must list the tools that a model may call"))
            }
            _ => Ok(()),
        }
    }
}

pub const PROGRAM: &str = "must be an absolute path, or a name on PATH";

/// A relative path would follow the working directory into a workspace.
pub fn is_program(command: &str) -> bool {
    Path::new(command).is_absolute() || Path::new(command).iter().count() == 1
}
