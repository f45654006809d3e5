//! The code capability: definitions and imports, on tree-sitter.
//!
//! Each language is a row in `grammars`, a query in `queries/`, and a resolver, which goes from an
//! import to the files that it names.

mod grammars;
mod importers;
mod parse;
mod project;
mod resolvers;
mod source;

pub use self::importers::{Edge, Importers};
pub use self::parse::{Binding, Definition, error_lines};
pub use self::project::{Dependencies, Dependency, Project};
use super::{git, workspace};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not text")]
    NotText(String),
    #[error(transparent)]
    Workspace(#[from] workspace::Error),
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub struct Outline {
    /// In the order of the text.
    pub definitions: Vec<Definition>,
    /// Why the list may be incomplete.
    pub partial: Option<String>,
}

/// The language comes from the path's extension.
pub fn outline(path: &str, text: &str) -> Outline {
    let facts = parse::facts(path, text.as_bytes());
    Outline { definitions: facts.definitions.clone(), partial: facts.partial.clone() }
}
