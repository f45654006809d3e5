//! Why a model gave no reply, and the words for each cause. None holds a credential.
//!
//! `server` is always [`Http::label`](super::http::Http::label). A `hint` is empty, or a sentence
//! with the stop before it.

use reqwest::StatusCode;

use crate::base::limits::Limit;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no connection named {name}. The connections are: {}", .known.join(", "))]
    UnknownConnection { name: String, known: Vec<String> },
    #[error("the model {model} is not installed on {server}")]
    MissingModel { model: String, server: String },
    #[error(transparent)]
    InvalidRequest(#[from] InvalidRequest),

    #[error("cannot reach {server}: {cause}{hint}")]
    Unreachable { server: String, cause: String, hint: &'static str },
    #[error("{server} answered {status}: {reason}{hint}")]
    Refused { server: String, status: StatusCode, reason: String, hint: &'static str },
    #[error("{server} did not answer {path} within {seconds} s")]
    Silent { server: String, path: String, seconds: u64 },
    #[error("{server} sent too large a reply (limits.message_mib)")]
    ReplyTooLarge { server: String },
    #[error("{server} sent something other than the expected JSON: {body}")]
    UnexpectedReply { server: String, body: String },
    #[error(
        "{server} reports no token counts, so there is no telling whether it read the whole prompt"
    )]
    NoTokenCounts { server: String },

    /// `window` names the window that toolpen asked for.
    #[error(
        "the prompt is too long: about {tokens} tokens do not fit {window}. Nothing was cut. Shorten or split \
         it, or use a larger window"
    )]
    TooLongForWindow { tokens: u32, window: String },
    #[error(
        "the prompt is too long: about {tokens} tokens do not fit the window of {server} ({evidence}). Shorten \
         or split it, or start the server with a larger window"
    )]
    TooLongForServer { tokens: u32, server: String, evidence: String },
    #[error(transparent)]
    Unfinished(#[from] Unfinished),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum InvalidRequest {
    #[error("the model {0} cannot chat: choose one that is not for embeddings")]
    CannotChat(String),
    #[error("the model {0} cannot think: leave `think` out")]
    CannotThink(String),
    #[error("the model {0} cannot call tools")]
    CannotCallTools(String),
    #[error("options must be a JSON object")]
    OptionsNotAnObject,
    #[error("options.{0} must be a number")]
    OptionNotANumber(&'static str),
    #[error("format must be JSON")]
    FormatNotJson,
    #[error(r#"format must be a JSON Schema object, or "json""#)]
    FormatNotASchema,
}

/// The reply stopped before its end.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unfinished {
    #[error("{server} timed out: no whole reply within {limit} s (limits.model_seconds)")]
    TimedOut { server: String, limit: Limit },
    #[error(
        "the reply is unfinished: with the prompt it filled {window}. Shorten the prompt, ask for a shorter \
         reply, or use a larger window"
    )]
    WindowFull { window: String },
    #[error(
        "the reply is unfinished: it was stopped for length after {tokens} tokens (limits.reply_tokens is \
         {limit}). Set options.num_predict to accept a cut reply"
    )]
    AtOwnLimit { tokens: u32, limit: Limit },
    #[error(
        "the reply is unfinished: it was stopped for length after {tokens} tokens. Shorten the prompt, or set \
         options.num_predict to accept a cut reply"
    )]
    AtServersLimit { tokens: u32 },
    #[error("the reply from {server} is unfinished: {cause}")]
    StreamEnded { server: String, cause: String },
    #[error("the model reasoned, but gave no answer: try again with think set to false")]
    OnlyReasoning,
}

/// The distinctions that a caller can act on.
pub enum ErrorKind {
    MissingModel,
    TooLong,
    Unfinished,
    Other,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::MissingModel { .. } => ErrorKind::MissingModel,
            Self::TooLongForWindow { .. } | Self::TooLongForServer { .. } => ErrorKind::TooLong,
            Self::Unfinished(_) => ErrorKind::Unfinished,
            _ => ErrorKind::Other,
        }
    }
}
