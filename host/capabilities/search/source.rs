//! Reads one file for the index, and decides whether it belongs there.

use xxhash_rust::xxh3::xxh3_64;

use crate::base::{file_kind, text};
use crate::capabilities::workspace::{self, Workspace};

/// Stands for the hash of a file that could not be read. Such a file is tried again.
pub const UNREAD: u64 = 0;

pub struct Source {
    pub hash: u64,
    pub text: Result<String, Unfit>,
}

/// Why a file is not indexed. The index stores these words.
#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error(transparent)]
    Unreadable(workspace::Error),
    #[error("binary, or UTF-16 without a byte-order mark")]
    Binary,
    #[error("generated")]
    Generated,
    #[error("minified")]
    Minified,
}

impl Source {
    pub fn read(workspace: &Workspace, path: &str) -> Self {
        Self::read_known(workspace, path, None)
    }

    /// A file that has the hash `known_fit` is not checked again.
    pub fn read_known(workspace: &Workspace, path: &str, known_fit: Option<u64>) -> Self {
        let bytes = match workspace.read_bytes(path) {
            Ok(bytes) => bytes,
            Err(error) => return Self { hash: UNREAD, text: Err(Unfit::Unreadable(error)) },
        };
        let hash = xxh3_64(&bytes);
        let text = text::Lines::of(&bytes).text;
        let verdict = if known_fit == Some(hash) { Ok(()) } else { check_fit(path, &bytes, &text) };
        Self { hash, text: verdict.map(|()| text.into_owned()) }
    }

    pub fn hash_of(workspace: &Workspace, path: &str) -> u64 {
        workspace.read_bytes(path).map_or(UNREAD, |bytes| xxh3_64(&bytes))
    }
}

fn check_fit(path: &str, bytes: &[u8], text: &str) -> Result<(), Unfit> {
    if text::is_binary(bytes) {
        Err(Unfit::Binary)
    } else if file_kind::has_generated_name(path) || file_kind::has_generated_header(text) {
        Err(Unfit::Generated)
    } else if file_kind::is_minified(text) {
        Err(Unfit::Minified)
    } else {
        Ok(())
    }
}
