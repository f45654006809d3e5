//! The plugins that ship inside the binary. `just build-plugins` writes their files.

use crate::runtime::Right::{self, *};

pub struct Builtin {
    pub name: &'static str,
    pub rights: &'static [Right],
    pub wasm: &'static [u8],
    /// What `describe` returns, so that listing tools compiles nothing.
    pub description: &'static str,
}

macro_rules! builtin {
    ($name:literal, $($right:expr),*) => {
        Builtin {
            name: $name,
            rights: &[$($right),*],
            wasm: include_bytes!(concat!("../builtin/", $name, ".wasm")),
            description: include_str!(concat!("../builtin/", $name, ".json")),
        }
    };
}

pub static BUILTINS: &[Builtin] = &[
    builtin!("ollama", ReadWorkspace, UseModels),
    builtin!("files", ReadWorkspace, WriteWorkspace),
    builtin!("context", ReadWorkspace, ReadGit),
    builtin!("review", ReadWorkspace, ReadGit, UseModels),
    builtin!("commit", ReadGit, Commit, RunHooks, UseModels, ReadSettings("review")),
    builtin!("code-search", Search),
];
