//! A component, where its bytes come from, and what it may do.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail, ensure};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, Linker};

use super::grants::Granted;
use super::sandbox::Sandbox;
use super::{Grant, Right, Rights, code_cache};
use crate::home::{self, Home};
use crate::threads::Unpoisoned;
use crate::wit::provider::Effect;
use crate::{text, wit};

pub struct Plugin {
    pub name: String,
    origin: Origin,
    linked: OnceLock<wit::PluginPre<Sandbox>>,
    /// Calls that arrive together compile it once.
    linking: std::sync::Mutex<()>,
}

pub enum Origin {
    Builtin {
        wasm: &'static [u8],
        grants: Vec<Grant>,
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
            Origin::Builtin { wasm, .. } => text::sha256(wasm),
            Origin::File { digest, .. } => digest.clone(),
            Origin::Candidate(wasm) => text::sha256(wasm),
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
    pub fn requests(&self) -> BTreeSet<Right> {
        let Some(linked) = self.linked.get() else { return BTreeSet::new() };
        let (engine, component) =
            (linked.engine(), linked.instance_pre().component().component_type());
        let requested = component.imports(engine).filter_map(|(name, import)| {
            // An interface may be imported for its types alone.
            let ComponentItem::ComponentInstance(interface) = import.ty else { return None };
            let is_called = interface
                .exports(engine)
                .any(|(_, item)| matches!(item.ty, ComponentItem::ComponentFunc(_)));
            Right::for_import(name).filter(|_| is_called)
        });
        requested.collect()
    }

    /// Whether it has been compiled and linked, so that its own code could run.
    pub fn has_loaded(&self) -> bool {
        self.linked.get().is_some()
    }

    pub(super) fn is_builtin(&self) -> bool {
        matches!(self.origin, Origin::Builtin { .. })
    }

    pub(super) fn is_installed(&self) -> bool {
        !matches!(self.origin, Origin::Candidate(_))
    }

    pub(super) fn rights(&self, home: &Home, read_only: bool, effect: Effect) -> Result<Rights> {
        let (grants, has_lapsed) = match &self.origin {
            Origin::Builtin { grants, .. } => (grants.clone(), false),
            Origin::Candidate(_) => (Vec::new(), false),
            Origin::File { digest, .. } => match Granted::read(home, &self.name)? {
                granted if granted.has_lapsed(digest) => (Vec::new(), true),
                granted => (granted.rights.into_iter().collect(), false),
            },
        };
        Ok(Rights { plugin: self.name.clone(), grants, read_only, effect, has_lapsed })
    }

    pub(super) fn wasm(&self) -> Result<Cow<'_, [u8]>> {
        match &self.origin {
            Origin::Builtin { wasm, .. } => Ok((*wasm).into()),
            Origin::Candidate(wasm) => Ok(wasm.into()),
            Origin::File { path, digest } => {
                let wasm = home::read(path)?.filter(|wasm| text::sha256(wasm) == *digest);
                Ok(wasm
                    .with_context(|| format!("{} has just changed: try again", path.display()))?
                    .into())
            }
        }
    }

    pub(super) fn link(
        &self,
        linker: &Linker<Sandbox>,
        home: &Home,
    ) -> Result<&wit::PluginPre<Sandbox>> {
        let _turn = self.linking.locked();
        if let Some(linked) = self.linked.get() {
            return Ok(linked);
        }
        let component = code_cache::load(linker.engine(), home, self)?;
        check_version(&component)?;
        let linked = linker
            .instantiate_pre(&component)
            .and_then(wit::PluginPre::new)
            .map_err(anyhow::Error::from);
        let linked = linked
            .context("it needs an interface that this toolpen lacks, or another version of one")?;
        Ok(self.linked.get_or_init(|| linked))
    }
}

/// Names the usual mistakes, for which wasmtime's own words are hard to read.
pub(super) fn check_format(wasm: &[u8]) -> Result<()> {
    ensure!(wasm.starts_with(b"\0asm"), "it is not a WebAssembly file");
    ensure!(
        wasm.get(4..8) != Some(&[1, 0, 0, 0]),
        "it is a core module, not a component: build it for wasm32-wasip2"
    );
    Ok(())
}

fn check_version(component: &Component) -> Result<()> {
    const EXPORT: &str = "toolpen:plugin/provider@";
    let (engine, shape) = (component.engine(), component.component_type());
    match shape.exports(engine).find_map(|(name, _)| name.strip_prefix(EXPORT)) {
        Some(version) if version.starts_with("1.") => Ok(()),
        Some(version) => {
            bail!("it was built for toolpen:plugin {version}, and this toolpen runs 1.x")
        }
        None => bail!("it is not a toolpen plugin: it does not export toolpen:plugin/provider"),
    }
}
