//! Rights: what a plugin may use. The user gives them, and every import that reaches beyond the
//! instance checks one.

mod call;
mod kind;
mod stored;

use std::fmt;
use std::str::FromStr;

use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};
use url::Url;

pub use self::call::{CallRights, Denial, HeldRights};
use self::kind::Narrowing;
pub use self::kind::RightKind;
pub use self::stored::StoredRights;
use crate::capabilities::workspace::{AllowedPaths, GlobError};

/// A right, as the user writes it: `git`, `read=docs/**`, `http=example.com`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Right {
    pub kind: RightKind,
    /// The glob, the host or the table of settings to which it is narrowed.
    pub only: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("the rights are: {}", RightKind::GRANTABLE.map(RightKind::usage).join(", "))]
    UnknownKind,
    #[error("write it as {}", .0.usage())]
    Usage(RightKind),
    #[error(transparent)]
    Glob(#[from] GlobError),
    #[error(transparent)]
    Host(#[from] url::ParseError),
}

impl From<RightKind> for Right {
    fn from(kind: RightKind) -> Self {
        Self { kind, only: None }
    }
}

impl Right {
    /// The right that lets a plugin reach that URL.
    pub fn for_url(url: &Url) -> Self {
        let host = url.host_str().unwrap_or_default();
        let port = url.port_or_known_default().unwrap_or_default();
        RightKind::Http.narrowed_to(format!("{host}:{port}"))
    }

    /// Completes the sentence "The plugin may …".
    pub fn in_words(&self) -> String {
        let words = self.kind.in_words();
        self.only.as_ref().map_or(words.into(), |only| format!("{words} ({only})"))
    }

    /// A right that is wanted without a narrowing is covered by any of its kind. Globs are checked
    /// later, path by path.
    fn covers(&self, wanted: &Self) -> bool {
        if self.kind != wanted.kind {
            return false;
        }
        let Some(wanted) = wanted.only.as_deref() else { return true };
        // A host without a port stands for its two usual ones.
        let without_usual_port = wanted.strip_suffix(":443").or(wanted.strip_suffix(":80"));
        self.only.as_deref().is_some_and(|held| held == wanted || Some(held) == without_usual_port)
    }

    /// Gives the host the spelling that a URL would.
    fn for_host(host: &str) -> Result<Self, ParseError> {
        if host.contains(['/', '\\', '@', '*', '?', '#']) {
            return Err(ParseError::Usage(RightKind::Http));
        }
        let url = Url::parse(&format!("http://{host}"))?;
        // The URL does not keep its scheme's own port.
        if url.port().is_some() || host.ends_with(":80") {
            return Ok(Self::for_url(&url));
        }
        Ok(RightKind::Http.narrowed_to(url.host_str().unwrap_or_default()))
    }
}

impl FromStr for Right {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (name, only) = match text.split_once('=') {
            Some((name, only)) => (name, Some(only)),
            None => (text, None),
        };
        let kind = RightKind::grantable_named(name).ok_or(ParseError::UnknownKind)?;
        match (kind.narrowing(), only) {
            (Narrowing::Never | Narrowing::OptionalGlob, None) => Ok(kind.into()),
            (Narrowing::OptionalGlob, Some(glob)) => {
                AllowedPaths::new(&[glob], String::new())?;
                Ok(kind.narrowed_to(glob))
            }
            (Narrowing::Host, Some(host)) => Self::for_host(host),
            (Narrowing::Plugin, Some(plugin)) if !plugin.is_empty() => {
                Ok(kind.narrowed_to(plugin.to_snake_case()))
            }
            _ => Err(ParseError::Usage(kind)),
        }
    }
}

impl fmt::Display for Right {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.only {
            Some(only) => write!(formatter, "{}={only}", self.kind.name()),
            None => formatter.write_str(self.kind.name()),
        }
    }
}

impl TryFrom<String> for Right {
    type Error = ParseError;

    fn try_from(text: String) -> Result<Self, ParseError> {
        text.parse()
    }
}

impl From<Right> for String {
    fn from(right: Right) -> Self {
        right.to_string()
    }
}

/// The command that gives these rights, safe to paste into a shell.
pub fn allow_command<'a>(plugin: &str, rights: impl IntoIterator<Item = &'a Right>) -> String {
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() || "=.:-_/".contains(character);
    let mut command = format!("toolpen plugin allow {plugin}");
    for right in rights.into_iter().map(Right::to_string) {
        command.push(' ');
        command +=
            &if right.chars().all(is_plain) { right } else { shell_words::quote(&right).into() };
    }
    command
}
