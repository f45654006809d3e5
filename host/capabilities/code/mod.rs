//! The code capability: what a project defines, and where each definition is used.
//!
//! A text goes through these parts in turn:
//!
//! - `parser` runs tree-sitter in WebAssembly.
//! - `extract` reads the tree into `facts`, by the rules in `languages`. Facts depend on nothing but
//!   the text, so they are stored by content.
//! - `project` is a set of files. It reads only those that a question needs, and `resolvers` tell
//!   which of them an import names.
//! - `graph` follows a name through scopes, imports and types to its definitions.
//! - `questions` holds what callers can ask.

mod extract;
mod facts;
mod graph;
mod languages;
mod parser;
mod project;
mod questions;
mod resolvers;

use std::sync::Arc;

use self::facts::{FactStore, Facts};
use self::languages::Dialect;
use self::parser::Parsers;
pub use self::project::Project;
use self::project::{Blobs, Folders};
pub use self::questions::*;
use super::{git, workspace};
use crate::base::home::Home;
use crate::base::threads::in_parallel;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not text")]
    NotText(String),
    #[error("nothing is defined at that place of {0}: the file has changed, so ask again")]
    NoDefinition(String),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Workspace(#[from] workspace::Error),
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What all calls share.
pub struct Code {
    parsers: Parsers,
    store: FactStore,
    folders: Folders,
    blobs: Blobs,
}

impl Code {
    pub fn new(home: &Home) -> Self {
        Self {
            parsers: Parsers::new(home.clone()),
            store: FactStore::new(home.clone()),
            folders: Folders::default(),
            blobs: Blobs::default(),
        }
    }

    /// The lines at which syntax errors start. None if the text was not parsed.
    pub fn error_lines(&self, path: &str, text: &str) -> Option<Vec<u32>> {
        let facts = self.facts_of_text(path, text);
        let has_grammar = facts.dialect().is_some_and(|dialect| dialect.grammar.is_some());
        has_grammar.then(|| facts.errors.iter().map(|&at| facts.line_of(at)).collect())
    }

    /// For a text that may be in no file, and so is not stored on disk.
    fn facts_of_text(&self, path: &str, text: &str) -> Arc<Facts> {
        let Some(dialect) = Dialect::of(path, text) else {
            return Arc::new(Facts::unparsed("toolpen does not know its language"));
        };
        if text.is_empty() {
            return Arc::default();
        }
        // Only rayon's threads have a stack that is deep enough.
        in_parallel(|| self.facts(dialect, text, false))
            .unwrap_or_else(|error| Arc::new(Facts::unparsed(error)))
    }

    fn facts(&self, dialect: &'static Dialect, text: &str, lasting: bool) -> Arc<Facts> {
        self.store
            .get(dialect.name, text, lasting, || extract::extract(&self.parsers, dialect, text))
    }
}
