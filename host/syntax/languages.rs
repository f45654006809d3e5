//! The languages that toolpen can parse.
//!
//! A query captures `@definition.KIND` with its `@name`; `@import`, `@import.module` or
//! `@import.file` with any `@binding` and its `@alias`; and `@package`.

use std::sync::OnceLock;

use tree_sitter::Query;

use super::resolvers::{self, Resolver};

pub struct Language {
    extensions: &'static [&'static str],
    pub grammar: fn() -> tree_sitter::Language,
    queries: &'static [&'static str],
    /// Files of one family can import each other.
    pub family: &'static str,
    pub resolver: &'static dyn Resolver,
    compiled: OnceLock<Query>,
}

macro_rules! language {
    ($extensions:expr, $grammar:expr, [$($query:literal),+], $family:literal, $resolver:expr) => {
        Language {
            extensions: &$extensions,
            grammar: || $grammar.into(),
            queries: &[$(include_str!(concat!("queries/", $query, ".scm"))),+],
            family: $family,
            resolver: &$resolver,
            compiled: OnceLock::new(),
        }
    };
}

#[rustfmt::skip]
static LANGUAGES: [Language; 10] = [
    language!(["js", "jsx", "mjs", "cjs"], tree_sitter_javascript::LANGUAGE, ["javascript"], "script", resolvers::Script),
    language!(["ts", "mts", "cts"], tree_sitter_typescript::LANGUAGE_TYPESCRIPT, ["javascript", "typescript"], "script", resolvers::Script),
    language!(["tsx"], tree_sitter_typescript::LANGUAGE_TSX, ["javascript", "typescript"], "script", resolvers::Script),
    language!(["py", "pyi"], tree_sitter_python::LANGUAGE, ["python"], "python", resolvers::Python),
    language!(["rs"], tree_sitter_rust::LANGUAGE, ["rust"], "rust", resolvers::Rust),
    language!(["go"], tree_sitter_go::LANGUAGE, ["go"], "go", resolvers::Go),
    language!(["java"], tree_sitter_java::LANGUAGE, ["java"], "java", resolvers::Java),
    language!(["cs"], tree_sitter_c_sharp::LANGUAGE, ["csharp"], "csharp", resolvers::CSharp),
    language!(["c"], tree_sitter_c::LANGUAGE, ["c"], "c", resolvers::Includes),
    // A `.h` may be either language, and C++ reads most C.
    language!(["h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "inl"], tree_sitter_cpp::LANGUAGE, ["c", "cpp"], "c", resolvers::Includes),
];

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        let (_, extension) = path.rsplit_once('.')?;
        LANGUAGES.iter().find(|language| {
            language.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))
        })
    }

    /// One language of each family.
    pub fn families() -> impl Iterator<Item = &'static Self> {
        LANGUAGES.chunk_by(|a, b| a.family == b.family).map(|family| &family[0])
    }

    pub fn name(&self) -> &'static str {
        self.extensions[0]
    }

    pub fn query(&self) -> &Query {
        self.compiled.get_or_init(|| {
            Query::new(&(self.grammar)(), &self.queries.concat())
                .expect("the built-in queries are valid")
        })
    }
}
