//! The plugins that ship inside the binary. `just build-plugins` writes their files.

use std::sync::Arc;

use anyhow::Result;

use super::Offer;
use crate::runtime::Right::{self, *};
use crate::runtime::{Grant, Origin, Plugin};

pub struct Builtin {
    pub name: &'static str,
    rights: &'static [Right],
    /// Another plugin, whose settings it shares.
    settings: Option<&'static str>,
    wasm: &'static [u8],
    /// What `describe` returns, so that listing tools compiles nothing.
    description: &'static str,
}

macro_rules! builtin {
    ($name:literal, $($right:expr),*) => {
        Builtin {
            name: $name,
            rights: &[$($right),*],
            settings: None,
            wasm: include_bytes!(concat!("../builtin/", $name, ".wasm")),
            description: include_str!(concat!("../builtin/", $name, ".json")),
        }
    };
}

pub static BUILTINS: &[Builtin] = &[
    builtin!("ollama", Read, Models),
    builtin!("files", Read, Write),
    builtin!("context", Read, Git),
    builtin!("review", Read, Git, ScanSecrets, Models, External),
    Builtin { settings: Some("review"), ..builtin!("commit", Git, Commit, Hooks, Models) },
    builtin!("code-search", Search),
];

impl Builtin {
    pub fn grants(&self) -> Vec<Grant> {
        let settings = self.settings.map(|table| Settings.narrowed_to(table));
        self.rights.iter().map(|&right| right.into()).chain(settings).collect()
    }

    pub(super) fn offer(&self, read_only: bool) -> Result<Arc<Offer>> {
        let plugin =
            Plugin::new(self.name, Origin::Builtin { wasm: self.wasm, grants: self.grants() });
        let is_muted = read_only && self.rights.iter().any(|right| right.changes_workspace());
        Offer::new(plugin, serde_json::from_str(self.description)?, is_muted)
    }
}
