//! The syntax capability, on tree-sitter. A language is a row in `languages`, a query and a resolver.

mod importers;
mod languages;
mod parse;
mod project;
mod resolvers;
mod source;

pub use self::project::Project;
use crate::wit::syntax::Outline;

pub fn outline(path: &str, text: &str) -> Outline {
    let facts = parse::facts(path, text.as_bytes());
    Outline { definitions: facts.definitions.clone(), partial: facts.partial.clone() }
}
