//! The table of languages, by the extensions of their files.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::sync::LazyLock;

use self::Family::{
    C, Dart, DotNet, Elixir, Go, JavaScript, Jvm, Lua, Php, Python, Ruby, Rust, Shell, Swift,
};
use crate::base::paths::name_of;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Language {
    /// As a Markdown fence names it.
    pub name: &'static str,
    /// None for a language that stands alone, as far as toolpen knows.
    pub family: Option<Family>,
    /// False for prose, data and notebooks.
    pub is_source: bool,
}

/// Languages whose files can import each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    C,
    Dart,
    DotNet,
    Elixir,
    Go,
    JavaScript,
    Jvm,
    Lua,
    Php,
    Python,
    Ruby,
    Rust,
    Shell,
    Swift,
}

/// Source code that has a family, or a name other than its extension.
const SOURCE: [(&str, Option<Family>, &str); 33] = [
    ("javascript", Some(JavaScript), "js jsx mjs cjs"),
    ("typescript", Some(JavaScript), "ts tsx mts cts"),
    ("vue", Some(JavaScript), "vue"),
    ("svelte", Some(JavaScript), "svelte"),
    ("astro", Some(JavaScript), "astro"),
    ("python", Some(Python), "py pyi"),
    ("pyx", Some(Python), "pyx"),
    ("rust", Some(Rust), "rs"),
    ("go", Some(Go), "go"),
    ("java", Some(Jvm), "java"),
    ("kotlin", Some(Jvm), "kt kts"),
    ("scala", Some(Jvm), "scala"),
    ("groovy", Some(Jvm), "groovy"),
    ("csharp", Some(DotNet), "cs"),
    ("razor", Some(DotNet), "razor"),
    ("cshtml", Some(DotNet), "cshtml"),
    ("fs", Some(DotNet), "fs"),
    ("vb", Some(DotNet), "vb"),
    ("c", Some(C), "c h"),
    ("cpp", Some(C), "cc cpp cxx hh hpp hxx inl"),
    ("m", Some(C), "m"),
    ("mm", Some(C), "mm"),
    ("cuda", Some(C), "cu cuh"),
    ("inc", Some(C), "inc def"),
    ("ipp", Some(C), "ipp tpp"),
    ("powershell", None, "ps1"),
    ("ruby", Some(Ruby), "rb rake gemspec ru"),
    ("shell", Some(Shell), "sh bash"),
    ("swift", Some(Swift), "swift"),
    ("dart", Some(Dart), "dart"),
    ("php", Some(Php), "php"),
    ("elixir", Some(Elixir), "ex exs"),
    ("lua", Some(Lua), "lua"),
];

/// All other source code. The extension is the language's name.
const OTHER_SOURCE: &str = "ada adb ads asm awk bat bzl c++ cbl cl clj cljc cljs cls cmake cob coffee cr d el elm erl \
    f f03 f90 f95 fish fsi fsx gd gleam glsl gql gradle graphql h++ hcl hlsl hrl hs hx ino jl lean lisp metal mk \
    ml mli mojo nim nix odin pas pl pm proto psm1 purs pxd pyw r res rkt s scm sml sol sql sv tcl tf thrift \
    v vala vhd vhdl vim wat wgsl wit zig zsh";

const NOT_SOURCE: [(&str, Option<Family>, &str); 4] = [
    ("markdown", None, "md"),
    ("mdx", Some(JavaScript), "mdx"),
    ("ipynb", Some(Python), "ipynb"),
    ("yaml", None, "yml"),
];

/// Source files that are known by their whole name, and their languages.
const WHOLE_NAMES: [(&str, &str); 7] = [
    ("cmakelists.txt", "cmake"),
    ("dockerfile", "dockerfile"),
    ("gemfile", "ruby"),
    ("jenkinsfile", "groovy"),
    ("justfile", "just"),
    ("makefile", "makefile"),
    ("rakefile", "ruby"),
];

static BY_EXTENSION: LazyLock<HashMap<&str, Language>> = LazyLock::new(|| {
    let mut languages = HashMap::new();
    for (rows, is_source) in [(&SOURCE[..], true), (&NOT_SOURCE[..], false)] {
        for &(name, family, extensions) in rows {
            let language = Language { name, family, is_source };
            languages.extend(extensions.split(' ').map(|extension| (extension, language)));
        }
    }
    for name in OTHER_SOURCE.split(' ') {
        languages.insert(name, Language { name, family: None, is_source: true });
    }
    languages
});

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            C => "c",
            DotNet => "dotnet",
            Go => "go",
            JavaScript => "javascript",
            Jvm => "jvm",
            Python => "python",
            Rust => "rust",
            Dart => "dart",
            Elixir => "elixir",
            Lua => "lua",
            Php => "php",
            Ruby => "ruby",
            Shell => "shell",
            Swift => "swift",
        }
    }
}

impl Language {
    /// `path` is a name, or a path with `/`. Letter case does not matter.
    pub fn of(path: &str) -> Option<Self> {
        let file_name = name_of(path).to_ascii_lowercase();
        if let Some(&(_, name)) = WHOLE_NAMES.iter().find(|(whole, _)| *whole == file_name) {
            let family = SOURCE.iter().find(|row| row.0 == name).and_then(|row| row.1);
            return Some(Self { name, family, is_source: true });
        }
        let (_, extension) = file_name.rsplit_once('.')?;
        BY_EXTENSION.get(extension).copied()
    }
}

pub fn is_source(name: &OsStr) -> bool {
    Language::of(&name.to_string_lossy()).is_some_and(|language| language.is_source)
}
