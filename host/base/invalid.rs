//! How the owner of a table of settings reports a mistake in it.

use std::fmt::Display;

/// A setting that cannot be used. Whoever read it adds the file or variable that it came from.
#[derive(Debug, thiserror::Error)]
#[error("`{key}` {problem}")]
pub struct InvalidSetting {
    /// Relative to the table that was checked, as in `base_url` or `writable[2]`.
    pub key: String,
    /// Completes a sentence that starts with the key. It never quotes a value, which may be a secret.
    pub problem: String,
}

impl InvalidSetting {
    pub fn new(key: impl Into<String>, problem: impl Display) -> Self {
        Self { key: key.into(), problem: problem.to_string() }
    }
}
