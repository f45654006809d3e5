//! What callers can ask about a project. Each answer names the files that it could not look at.

mod imports;
mod ranking;
mod references;
mod rename;
mod subject;
mod symbols;
mod tests;

pub use self::imports::{Binding, Dependencies, Dependency, Edge, Importers};
pub use self::ranking::Ranking;
pub use self::references::{Reference, ReferenceKind, ReferenceQuery, References};
pub use self::rename::{Edit, Refusal, RenamePlan};
pub use self::symbols::{Outline, Place, Symbol, Symbols};
pub use self::tests::{Test, Tests};
