//! The ways in which a call fails, and the words for each.

use super::imports::MAX_HANDLES;
use super::instance::MAX_PRINTED_BYTES;
use crate::base::limits::Limit;

/// How many of a call's denials its error repeats.
const MAX_DENIALS_SHOWN: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The plugin's own words.
    #[error("{0}")]
    Plugin(String),
    #[error("invalid arguments: {0} must be true or false")]
    NotABoolean(&'static str),
    /// Its rights could not be read, or its code could not be compiled or linked.
    #[error("{0:#}")]
    NotStarted(anyhow::Error),

    /// It ran into one of the host's caps.
    #[error("the plugin {plugin} was stopped: {cause}")]
    Stopped { plugin: String, cause: String },
    #[error("the plugin {plugin} was stopped: it holds more than {MAX_HANDLES} handles")]
    TooManyHandles { plugin: String },
    /// `output` is the end of what it printed, after a line break, or else empty.
    #[error("the plugin {plugin} crashed ({cause}){output}")]
    Crashed { plugin: String, cause: String, output: String },
    #[error("the plugin {plugin} crashed after it had printed more than {} MiB", MAX_PRINTED_BYTES >> 20)]
    PrintedTooMuch { plugin: String },
    #[error("the plugin's structured result is no JSON object: {0}")]
    MalformedResult(serde_json::Error),
    #[error(
        "the result is larger than {:.1} MiB (its share of limits.message_mib): ask for less at a time",
        *.max_bytes as f64 / f64::from(1 << 20)
    )]
    ResultTooLarge { max_bytes: usize },

    #[error("the call was stopped after {0} s (limits.work_seconds)")]
    TimedOut(Limit),
    #[error("the call was cancelled")]
    Cancelled,
    #[error("the call crashed; the server's log has the cause")]
    Panicked,

    #[error("{error}\nNot all of its changes could be taken back: {cause:#}")]
    NotRolledBack { error: Box<Self>, cause: anyhow::Error },
    #[error("{error}\nRefused: {}", .denials.join("\nRefused: "))]
    AfterDenials { error: Box<Self>, denials: Vec<String> },
}

impl CallError {
    /// Adds the denials that the error does not quote already. A plugin may hide one or reword it,
    /// and `wasi:http` has no words for one at all.
    pub(super) fn with_denials(self, mut denials: Vec<String>) -> Self {
        denials.truncate(MAX_DENIALS_SHOWN);
        if let Self::Plugin(words) = &self {
            denials.retain(|denial| !words.contains(denial));
        }
        if denials.is_empty() {
            self
        } else {
            Self::AfterDenials { error: Box::new(self), denials }
        }
    }
}
