//! The languages that toolpen can parse.
//!
//! A query captures `@definition.KIND` with its `@name`; `@import`, `@import.module` or
//! `@import.file` with any `@binding` and its `@alias`; and `@package`.

use std::sync::OnceLock;

use tree_sitter::Query;

use super::resolvers::{self, Resolver};
use crate::base::file_kind::{Family, Language};

pub struct Grammar {
    /// That of its language in the table of file kinds, apart from `tsx`.
    pub name: &'static str,
    pub language: fn() -> tree_sitter::Language,
    queries: &'static [&'static str],
    pub family: Family,
    pub resolver: &'static dyn Resolver,
    compiled: OnceLock<Query>,
}

macro_rules! grammar {
    ($name:literal, $language:expr, [$($query:literal),+], $family:ident, $resolver:ident) => {
        Grammar {
            name: $name,
            language: || $language.into(),
            queries: &[$(include_str!(concat!("queries/", $query, ".scm"))),+],
            family: Family::$family,
            resolver: &resolvers::$resolver,
            compiled: OnceLock::new(),
        }
    };
}

/// Those of one family stand together.
#[rustfmt::skip]
static GRAMMARS: [Grammar; 10] = [
    grammar!("javascript", tree_sitter_javascript::LANGUAGE, ["javascript"], JavaScript, Script),
    grammar!("typescript", tree_sitter_typescript::LANGUAGE_TYPESCRIPT, ["javascript", "typescript"], JavaScript, Script),
    grammar!("tsx", tree_sitter_typescript::LANGUAGE_TSX, ["javascript", "typescript"], JavaScript, Script),
    grammar!("python", tree_sitter_python::LANGUAGE, ["python"], Python, Python),
    grammar!("rust", tree_sitter_rust::LANGUAGE, ["rust"], Rust, Rust),
    grammar!("go", tree_sitter_go::LANGUAGE, ["go"], Go, Go),
    grammar!("java", tree_sitter_java::LANGUAGE, ["java"], Jvm, Java),
    grammar!("csharp", tree_sitter_c_sharp::LANGUAGE, ["csharp"], DotNet, CSharp),
    grammar!("c", tree_sitter_c::LANGUAGE, ["c"], C, Includes),
    grammar!("cpp", tree_sitter_cpp::LANGUAGE, ["c", "cpp"], C, Includes),
];

impl Grammar {
    pub fn of(path: &str) -> Option<&'static Self> {
        let (_, extension) = path.rsplit_once('.')?;
        let name = if extension.eq_ignore_ascii_case("tsx") {
            "tsx"
        } else if extension.eq_ignore_ascii_case("h") {
            // It may be either language, and C++ reads most C.
            "cpp"
        } else {
            Language::of(path)?.name
        };
        GRAMMARS.iter().find(|grammar| grammar.name == name)
    }

    /// One grammar of each family.
    pub fn families() -> impl Iterator<Item = &'static Self> {
        GRAMMARS.chunk_by(|a, b| a.family == b.family).map(|family| &family[0])
    }

    pub fn query(&self) -> &Query {
        self.compiled.get_or_init(|| {
            Query::new(&(self.language)(), &self.queries.concat())
                .expect("the built-in queries are valid")
        })
    }
}
