//! The plugins that ship inside the binary. `just build-plugins` writes their files.

use std::sync::Arc;

use anyhow::Result;

use super::LoadedPlugin;
use crate::runtime::RightKind::{self, *};
use crate::runtime::{Origin, Plugin, Right};

pub struct Builtin {
    pub name: &'static str,
    rights: &'static [RightKind],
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
    builtin!("files", Read, Write, Git),
    builtin!("context", Read, Write, Git),
    builtin!("review", Read, Git, ScanSecrets, Models, External),
    Builtin { settings: Some("review"), ..builtin!("git", Read, Git, Stage) },
    Builtin {
        settings: Some("review"),
        ..builtin!("commit", Git, ScanSecrets, Commit, Hooks, Models)
    },
    builtin!("code-search", Search),
];

impl Builtin {
    pub fn rights(&self) -> Vec<Right> {
        let settings = self.settings.map(|table| Settings.narrowed_to(table));
        self.rights.iter().map(|&kind| kind.into()).chain(settings).collect()
    }

    pub(super) fn load(&self, read_only: bool) -> Result<Arc<LoadedPlugin>> {
        let plugin =
            Plugin::new(self.name, Origin::Builtin { wasm: self.wasm, rights: self.rights() });
        let hides_writers = read_only && self.rights.iter().any(|kind| kind.changes_workspace());
        Ok(LoadedPlugin::new(plugin, serde_json::from_str(self.description)?, hides_writers)?)
    }
}
