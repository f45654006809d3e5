use std::fmt;

use crate::{git, models, workspace};

/// Why a tool failed, in words that the calling model can act on.
#[derive(Debug)]
pub struct Error(String);

/// What a tool returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns early with an [`Error`] made from a format string.
#[macro_export]
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::Error::from(format!($($message)*)))
    };
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self(message)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<workspace::Error> for Error {
    fn from(error: workspace::Error) -> Self {
        use workspace::Error::*;
        let (NotFound(message) | Denied(message) | Conflict(message) | TooLarge(message)
        | Binary(message) | Failed(message)) = error;
        Self(message)
    }
}

impl From<models::Error> for Error {
    fn from(error: models::Error) -> Self {
        use models::Error::*;
        let (Denied(message)
        | MissingModel(message)
        | TooLong(message)
        | Unfinished(message)
        | Failed(message)) = error;
        Self(message)
    }
}

impl From<git::Error> for Error {
    fn from(error: git::Error) -> Self {
        use git::Error::*;
        let (NotARepository(message) | Denied(message) | Failed(message)) = error;
        Self(message)
    }
}
