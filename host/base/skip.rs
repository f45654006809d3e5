//! What an answer did not look at, and why. Every capability reports that in these terms.

use std::{fmt, io};

#[derive(Clone, PartialEq)]
pub struct Skip {
    pub path: String,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    Ignored,
    SecretsFile,
    Binary,
    BinaryWithSourceName,
    NotUtf8,
    NameNotUtf8,
    NotRegular,
    LinkToFolder,
    LinkToFile,
    BrokenLink,
    GitDirectory,
    TooDeep {
        folders: usize,
    },
    /// With the setting that raises the limit, if one does.
    TooLarge {
        mib: u64,
        setting: Option<&'static str>,
    },
    LineTooLong {
        mib: u32,
    },
    Unreadable {
        kind: io::ErrorKind,
        cause: String,
    },
    // In a repository.
    Conflict,
    NotFetched,
    NeedsFilter(String),
    NestedRepository,
    OutsideSparseCheckout,
    ChangeTooLarge,
    // In a search for imports or code.
    UnknownLanguage,
    /// Holds the parser's or the resolver's own words.
    NotUnderstood(String),
    /// Holds what it is instead, such as `generated`.
    NotHandWritten(String),
}

impl Reason {
    pub fn at(self, path: impl Into<String>) -> Skip {
        Skip { path: path.into(), reason: self }
    }

    /// Whether the next attempt may well succeed, as after running out of descriptors.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unreadable { kind, .. } if *kind != io::ErrorKind::PermissionDenied)
    }

    pub fn has_vanished(&self) -> bool {
        matches!(self, Self::Unreadable { kind: io::ErrorKind::NotFound, .. })
    }
}

impl From<io::Error> for Reason {
    fn from(error: io::Error) -> Self {
        Self::Unreadable { kind: error.kind(), cause: error.to_string() }
    }
}

/// Each completes the sentence "The file is …".
impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ignored => write!(out, "ignored by git"),
            Self::SecretsFile => write!(out, "a secrets file"),
            Self::Binary => write!(out, "binary"),
            Self::BinaryWithSourceName => write!(
                out,
                "named like source code, but binary or UTF-16 without a byte-order mark"
            ),
            Self::NotUtf8 => write!(out, "not UTF-8, so a match beyond ASCII may have been missed"),
            Self::NameNotUtf8 => write!(out, "under a name that is not valid UTF-8"),
            Self::NotRegular => write!(out, "not a regular file"),
            Self::LinkToFolder => write!(out, "a link to a folder"),
            Self::LinkToFile => write!(out, "a link to a file"),
            Self::BrokenLink => write!(out, "a link to nothing that can be read"),
            Self::GitDirectory => write!(out, "a folder laid out like git's own directory"),
            Self::TooDeep { folders } => write!(out, "more than {folders} folders deep"),
            Self::TooLarge { mib, setting: None } => write!(out, "larger than {mib} MiB"),
            Self::TooLarge { mib, setting: Some(setting) } => {
                write!(out, "larger than {mib} MiB ({setting})")
            }
            Self::LineTooLong { mib } => {
                write!(out, "made of a line of over {mib} MiB (limits.message_mib)")
            }
            Self::Unreadable { cause, .. } => write!(out, "unreadable: {cause}"),
            Self::Conflict => write!(out, "in an unresolved merge conflict"),
            Self::NotFetched => write!(out, "not in this clone, and toolpen fetches nothing"),
            Self::NeedsFilter(filter) => {
                write!(out, "in need of the filter {filter:?}, which toolpen does not run")
            }
            Self::OutsideSparseCheckout => {
                write!(out, "outside the sparse checkout, or marked skip-worktree")
            }
            Self::NestedRepository => write!(out, "a repository of its own"),
            Self::ChangeTooLarge => write!(
                out,
                "part of a change that is too large to hold at once (limits.memory_mib)"
            ),
            Self::UnknownLanguage => write!(out, "in a language that toolpen cannot parse"),
            Self::NotUnderstood(cause) => write!(out, "not fully understood: {cause}"),
            Self::NotHandWritten(what) => write!(out, "{what}"),
        }
    }
}

impl std::error::Error for Reason {}
