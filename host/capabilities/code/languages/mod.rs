//! The languages that toolpen reads. Each has a file that says what its syntax means.

mod c;
mod csharp;
mod dart;
mod elixir;
mod go;
mod java;
mod kotlin;
mod lua;
mod php;
mod python;
mod ruby;
mod rules;
mod rust;
mod scala;
mod script;
mod shell;
mod swift;

pub use self::rules::Rules;
use super::extract::{Code, Extractor};
use super::facts::ExprId;
use super::parser::{Grammar, Node};
use super::resolvers::{self, Resolver};
use crate::base::file_kind::{Family, Language};

/// One way to read a file.
pub struct Dialect {
    /// That of its language in the table of file kinds, apart from `tsx`.
    pub name: &'static str,
    pub family: Option<Family>,
    pub grammar: Option<&'static Grammar>,
    /// Finds the part of a file that the grammar reads.
    pub code: fn(&str) -> Code<'_>,
    /// Reads a node, and returns its value.
    pub visit: fn(&mut Extractor, Node) -> ExprId,
    /// Reads a pattern that takes a value apart.
    pub bind: fn(&mut Extractor, Node, ExprId),
    pub rules: Rules,
    pub resolver: &'static dyn Resolver,
}

macro_rules! dialect {
    ($name:literal, $family:ident, $grammar:ident, $syntax:ident, $resolver:expr) => {
        dialect!($name, $family, $grammar, $syntax, $resolver, Code::whole)
    };
    ($name:literal, $family:ident, $grammar:ident, $syntax:ident, $resolver:expr, $code:path) => {
        Dialect {
            name: $name,
            family: Some(Family::$family),
            grammar: Some(Grammar::$grammar),
            code: |text| $code(text),
            visit: $syntax::visit,
            bind: $syntax::bind,
            rules: $syntax::RULES,
            resolver: &$resolver,
        }
    };
}

pub static DIALECTS: [Dialect; 23] = [
    dialect!("javascript", JavaScript, JAVASCRIPT, script, resolvers::Script),
    dialect!("typescript", JavaScript, TYPESCRIPT, script, resolvers::Script, script::code),
    dialect!("tsx", JavaScript, TSX, script, resolvers::Script, script::code),
    dialect!("vue", JavaScript, TYPESCRIPT, script, resolvers::Script, Code::component),
    dialect!("svelte", JavaScript, TYPESCRIPT, script, resolvers::Script, Code::component),
    dialect!("python", Python, PYTHON, python, resolvers::Python),
    dialect!("ipynb", Python, PYTHON, python, resolvers::Python, Code::notebook),
    dialect!("rust", Rust, RUST, rust, resolvers::Rust),
    dialect!("go", Go, GO, go, resolvers::Go),
    dialect!("java", Jvm, JAVA, java, resolvers::NoFiles),
    dialect!("kotlin", Jvm, KOTLIN, kotlin, resolvers::NoFiles),
    dialect!("scala", Jvm, SCALA, scala, resolvers::NoFiles),
    dialect!("csharp", DotNet, C_SHARP, csharp, resolvers::NoFiles, csharp::code),
    dialect!("c", C, C, c, resolvers::Includes, c::code),
    dialect!("cpp", C, CPP, c, resolvers::Includes, c::code),
    dialect!("swift", Swift, SWIFT, swift, resolvers::NoFiles),
    dialect!("dart", Dart, DART, dart, resolvers::Dart),
    dialect!("ruby", Ruby, RUBY, ruby, resolvers::RUBY),
    dialect!("php", Php, PHP, php, resolvers::BY_PATH),
    dialect!("elixir", Elixir, ELIXIR, elixir, resolvers::NoFiles),
    dialect!("lua", Lua, LUA, lua, resolvers::LUA),
    dialect!("shell", Shell, BASH, shell, resolvers::BY_PATH),
    Dialect {
        name: "markdown",
        family: None,
        grammar: None,
        code: |text| Code::markdown(text),
        visit: |_, _| ExprId::UNKNOWN,
        bind: |_, _, _| {},
        rules: Rules::PLAIN,
        resolver: &resolvers::NoFiles,
    },
];

impl Dialect {
    pub fn of_path(path: &str) -> Option<&'static Self> {
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        if extension.eq_ignore_ascii_case("tsx") {
            Self::named("tsx")
        } else if extension.eq_ignore_ascii_case("h") {
            // It may be either language, and C++ reads most C.
            Self::named("cpp")
        } else {
            Self::named(Language::of(path)?.name)
        }
    }

    /// A file whose name tells no language may name its interpreter after `#!`.
    pub fn of(path: &str, text: &str) -> Option<&'static Self> {
        if Language::of(path).is_some() {
            return Self::of_path(path);
        }
        let command = text.strip_prefix("#!")?.lines().next()?;
        let programs = command.split_whitespace().filter_map(|word| word.rsplit('/').next());
        programs
            .map(|program| program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
            .find_map(|program| {
                Self::named(match program {
                    "sh" | "bash" | "dash" | "ksh" | "zsh" => "shell",
                    "node" | "nodejs" => "javascript",
                    "bun" | "deno" | "ts-node" => "typescript",
                    "pypy" | "uv" => "python",
                    "luajit" => "lua",
                    other => other,
                })
            })
    }

    fn named(name: &str) -> Option<&'static Self> {
        DIALECTS.iter().find(|dialect| dialect.name == name)
    }

    /// Its place in the table.
    pub fn number(&self) -> u8 {
        DIALECTS.iter().take_while(|other| other.name != self.name).count() as u8
    }
}
