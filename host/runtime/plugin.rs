//! A component, where its bytes come from, and what it may do.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use wasmtime::component::types::ComponentItem;

use super::engine::{Engine, Linked};
use super::rights::{HeldRights, StoredRights};
use super::{Right, RightKind};
use crate::base::hash;
use crate::base::home::{self, Home};
use crate::base::threads::Unpoisoned;

pub struct Plugin {
    pub name: String,
    origin: Origin,
    linked: OnceLock<Linked>,
    /// Calls that arrive together compile it once.
    linking: std::sync::Mutex<()>,
}

pub enum Origin {
    Builtin {
        wasm: &'static [u8],
        rights: Vec<Right>,
    },
    /// It is read only if its compiled code is not in the cache.
    File {
        path: PathBuf,
        digest: String,
    },
    /// Not installed, so it has no rights, settings or data.
    Candidate(Vec<u8>),
}

impl Plugin {
    pub fn new(name: &str, origin: Origin) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            origin,
            linked: OnceLock::new(),
            linking: Default::default(),
        })
    }

    pub fn digest(&self) -> String {
        match &self.origin {
            Origin::Builtin { wasm, .. } => hash::sha256(wasm),
            Origin::File { digest, .. } => digest.clone(),
            Origin::Candidate(wasm) => hash::sha256(wasm),
        }
    }

    /// What its compiled code is kept under. Built-in bytes are our own, so a quick hash will do.
    pub(super) fn code_name(&self) -> String {
        match &self.origin {
            Origin::Builtin { wasm, .. } => format!("{:032x}", xxhash_rust::xxh3::xxh3_128(wasm)),
            _ => self.digest(),
        }
    }

    /// The rights that its imports ask for. Empty until it has run.
    pub fn requests(&self) -> BTreeSet<RightKind> {
        let Some(linked) = self.linked.get() else { return BTreeSet::new() };
        let engine = linked.component.engine();
        let component = linked.component.component().component_type();
        let requested = component.imports(engine).filter_map(|(name, import)| {
            // An interface may be imported for its types alone.
            let ComponentItem::ComponentInstance(interface) = import.ty else { return None };
            let is_called = interface
                .exports(engine)
                .any(|(_, item)| matches!(item.ty, ComponentItem::ComponentFunc(_)));
            if is_called { RightKind::for_import(name) } else { None }
        });
        requested.collect()
    }

    /// Whether it has been compiled and linked, so that its own code could run.
    pub fn has_loaded(&self) -> bool {
        self.linked.get().is_some()
    }

    pub fn is_builtin(&self) -> bool {
        matches!(self.origin, Origin::Builtin { .. })
    }

    pub(super) fn is_installed(&self) -> bool {
        !matches!(self.origin, Origin::Candidate(_))
    }

    /// They are read at each call, so that a change counts at once.
    pub(super) fn held_rights(&self, home: &Home) -> Result<HeldRights> {
        Ok(match &self.origin {
            Origin::Builtin { rights, .. } => HeldRights::Current(rights.clone()),
            Origin::Candidate(_) => HeldRights::Current(Vec::new()),
            Origin::File { digest, .. } => match StoredRights::read(home, &self.name)? {
                stored if stored.has_lapsed(digest) => HeldRights::Lapsed,
                stored => HeldRights::Current(stored.rights.into_iter().collect()),
            },
        })
    }

    pub(super) fn wasm(&self) -> Result<Cow<'_, [u8]>> {
        match &self.origin {
            Origin::Builtin { wasm, .. } => Ok((*wasm).into()),
            Origin::Candidate(wasm) => Ok(wasm.into()),
            Origin::File { path, digest } => {
                let wasm = home::read(path)?.filter(|wasm| hash::sha256(wasm) == *digest);
                Ok(wasm
                    .with_context(|| format!("{} has just changed: try again", path.display()))?
                    .into())
            }
        }
    }

    pub(super) fn link(&self, engine: &Engine, home: &Home) -> Result<Linked> {
        let _lock = self.linking.locked();
        if let Some(linked) = self.linked.get() {
            return Ok(linked.clone());
        }
        let linked = engine.link(self, home)?;
        Ok(self.linked.get_or_init(|| linked).clone())
    }
}
