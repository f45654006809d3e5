//! What a file's name says about its content.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::sync::LazyLock;

const EXTENSIONS: &str = " ada adb ads asm astro awk bash bat bzl c c++ cbl cc cjs cl clj cljc cljs cls cmake cob coffee \
    cpp cr cs cshtml cts cu cuh cxx d dart el elm erl ex exs f f03 f90 f95 fish fs fsi fsx gd gleam glsl go gql gradle \
    graphql groovy h h++ hcl hh hlsl hpp hrl hs hx hxx inc inl ino ipp java jl js jsx kt kts lean lisp lua m metal mjs mk \
    ml mli mm mojo mts nim nix odin pas php pl pm proto ps1 psm1 purs pxd py pyi pyw pyx r rake razor rb res rkt rs s \
    scala scm sh sml sol sql sv svelte swift tcl tf thrift tpp ts tsx v vala vb vhd vhdl vim vue wat wgsl wit zig zsh ";

const WHOLE_NAMES: [&str; 7] =
    ["makefile", "dockerfile", "justfile", "rakefile", "gemfile", "jenkinsfile", "cmakelists.txt"];

pub fn is_source(name: &OsStr) -> bool {
    static KNOWN: LazyLock<HashSet<&str>> =
        LazyLock::new(|| EXTENSIONS.split_whitespace().collect());
    let name = name.to_string_lossy().to_ascii_lowercase();
    WHOLE_NAMES.contains(&&*name)
        || name.rsplit_once('.').is_some_and(|(_, end)| KNOWN.contains(end))
}
