//! Why a file could not be used, and the words for each cause.

use std::io;
use std::path::PathBuf;

use super::grep::MAX_PATTERN_BYTES;
use super::resolve::MAX_PATH_BYTES;
use super::walk::MAX_FILES;
use super::write::MAX_NAME_BYTES;
use crate::base::glob;
use crate::base::limits::Limit;
use crate::base::paths::MAX_LINKS;
use crate::base::skip::Reason;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{path} {problem}")]
    Unusable { path: String, problem: Problem },
    #[error("{path} {denial}")]
    Denied { path: String, denial: Denial },
    #[error("cannot access {path}: {cause}")]
    Inaccessible { path: String, cause: io::Error },
    #[error("cannot write {path}, so it was not changed: {cause}")]
    WriteFailed { path: String, cause: io::Error },
    #[error("cannot move {from} to {to}: {cause}")]
    MoveFailed { from: String, to: String, cause: io::Error },
    #[error("{0:?} is not a path: it holds a NUL or is over {MAX_PATH_BYTES} bytes")]
    NotAPath(String),
    #[error("{0:?} names no file: end the path with the file's name")]
    NoFileName(String),
    #[error(
        "{0:?} is not an encoding that toolpen knows. Give one such as windows-1252, iso-8859-2, gbk, \
         big5, shift_jis, euc-kr or utf-16le"
    )]
    UnknownEncoding(String),
    #[error("the pattern is over {MAX_PATTERN_BYTES} bytes: search for a part of it")]
    PatternTooLong,
    #[error("the pattern is not a valid regex for one line: {0}")]
    InvalidPattern(grep_regex::Error),
    #[error(transparent)]
    InvalidGlob(#[from] glob::Error),
    #[error("{0:#}")]
    LockFailed(anyhow::Error),
    #[error("the call was cancelled")]
    Cancelled,
}

/// What is wrong with a path that may be used. Each completes a sentence that starts with the path.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("does not exist")]
    Missing,
    /// Holds what a relative path was taken to mean. The caller may have meant another root.
    #[error("does not exist (as {})", .0.display())]
    MissingAs(PathBuf),
    #[error("does not exist: one of its folders is a file")]
    BelowAFile,
    #[error("does not exist, and {0} names look just like it: copy one from a listing")]
    LookAlikes(usize),
    #[error("leads through a loop of links, or more than {MAX_LINKS}")]
    LinkLoop,
    #[error("is a file, not a folder")]
    NotAFolder,
    #[error("is a folder, not a file")]
    IsAFolder,
    #[error(
        "is not text: it is binary, or UTF-16 without a byte-order mark (the encoding utf-16le)"
    )]
    Binary,
    /// What would make a listing skip the file.
    #[error("is {0}")]
    Skipped(Reason),
    #[error("holds over {MAX_FILES} files: name a folder inside it")]
    TooManyFiles,

    #[error("holds a name of over {MAX_NAME_BYTES} bytes: shorten it")]
    NameTooLong,
    #[error("no longer has the expected SHA-256, and was not changed: read it again first")]
    ChangedSinceRead,
    #[error(
        "is not valid UTF-8, and the new content has U+FFFD where its bytes could not be shown, so they \
         would be lost. Edit it instead, or read it with its `encoding`"
    )]
    UndecodedBytes,
    #[error("was not changed, because not all of it is {0}, so other bytes would change too")]
    MixedEncoding(&'static str),
    #[error("was not changed, because {0} lacks a character of the new text")]
    Unencodable(&'static str),
    #[error("is a folder: only single files can be deleted")]
    DeletingAFolder,
    #[error("is a folder or a link: only single files can be moved")]
    NotMovable,
    #[error("is a folder: give the destination's file name too")]
    DestinationIsAFolder,
    #[error("already exists: set overwrite to replace it")]
    DestinationExists,
    #[error(
        "was not changed, because it is too large to keep for `toolpen undo`: one call may keep a \
         quarter of {0} MiB (limits.undo_mib)"
    )]
    TooLargeToKeep(Limit),
    #[error("was not changed, because it cannot be kept for `toolpen undo`: {0:#}")]
    NotKept(anyhow::Error),
}

/// Why a path may not be used. Each completes a sentence that starts with the path.
#[derive(Debug, thiserror::Error)]
pub enum Denial {
    /// Holds the roots, as a list for the user.
    #[error("leads outside the roots ({0})")]
    OutsideRoots(String),
    /// Holds the words of whoever made the [`AllowedPaths`](super::AllowedPaths).
    #[error("{0}")]
    BeyondRights(String),
    #[error("is not a plain path")]
    NotPlain,
    #[error("holds a `:` or a short name such as `PROGRA~1`: use the plain, full name")]
    WindowsAlias,
    #[error("is inside a git directory (.git), which tools can neither read nor change")]
    InGitDirectory,
    #[error("belongs to toolpen itself, so tools can neither read nor change it")]
    OwnFile,
    #[error(
        "is a secrets file, which tools neither read nor change. The user can allow it by adding its \
         name to `workspace.allow_secrets` in config.toml"
    )]
    SecretsFile,
    #[error(
        "is read-only, because editors, agents or git may run it on their own. The user can allow it by \
         adding {label:?} to `workspace.writable` in config.toml"
    )]
    Protected { label: String },
    #[error("was not changed, because the links to it could not be looked for: {0}")]
    LinksUnknown(io::Error),
    #[error("is marked read-only: make it writable first")]
    MarkedReadOnly,
    #[error("is read-only for you: its owner can give you the permission to write it")]
    NoPermission,
    #[error("would turn its folder into a git directory, whose settings git obeys")]
    WouldMakeGitDirectory,
    #[error("would lose content, which only a tool whose effect is `destroys` may cause")]
    WouldDestroy,
}

/// The distinctions that a caller can act on.
#[derive(Clone, Copy, PartialEq)]
pub enum ErrorKind {
    NotFound,
    Denied,
    Conflict,
    TooLarge,
    Binary,
    Other,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        use Problem::*;
        match self {
            Self::Denied { .. } => ErrorKind::Denied,
            Self::PatternTooLong => ErrorKind::TooLarge,
            Self::Unusable { problem, .. } => match problem {
                Missing | MissingAs(_) | BelowAFile => ErrorKind::NotFound,
                ChangedSinceRead | DestinationExists => ErrorKind::Conflict,
                Skipped(Reason::TooLarge { .. }) | TooManyFiles | TooLargeToKeep(_) => {
                    ErrorKind::TooLarge
                }
                Binary => ErrorKind::Binary,
                _ => ErrorKind::Other,
            },
            _ => ErrorKind::Other,
        }
    }

    /// Whether a wider right would have let the plugin use the path.
    pub fn is_beyond_rights(&self) -> bool {
        matches!(self, Self::Denied { denial: Denial::BeyondRights(_), .. })
    }

    pub(super) fn io(path: &str, cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::NotFound => Problem::Missing.at(path),
            io::ErrorKind::NotADirectory => Problem::BelowAFile.at(path),
            _ => Self::Inaccessible { path: path.into(), cause },
        }
    }

    /// What a listing would skip is an error for a file that was asked for by name.
    pub(super) fn skipped(path: &str, reason: Reason) -> Self {
        match reason {
            Reason::Binary => Problem::Binary.at(path),
            Reason::SecretsFile => Denial::SecretsFile.at(path),
            other => Problem::Skipped(other).at(path),
        }
    }
}

impl Problem {
    pub fn at(self, path: &str) -> Error {
        Error::Unusable { path: path.into(), problem: self }
    }
}

impl Denial {
    pub fn at(self, path: &str) -> Error {
        Error::Denied { path: path.into(), denial: self }
    }
}

impl From<Error> for Reason {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Binary => return Self::Binary,
            ErrorKind::NotFound => io::ErrorKind::NotFound,
            ErrorKind::Denied => io::ErrorKind::PermissionDenied,
            _ => io::ErrorKind::Other,
        };
        Self::Unreadable { kind, cause: error.to_string() }
    }
}
