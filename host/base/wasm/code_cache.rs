//! Keeps compiled code on disk, by the digest of its Wasm and the engine's settings.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use anyhow::Result;
use wasmtime::component::Component;
use wasmtime::{Engine, Module};

use crate::base::hash;
use crate::base::home::{self, Home};

/// A component or a core module.
pub trait Compiled: Sized {
    fn to_bytes(&self) -> wasmtime::Result<Vec<u8>>;

    /// # Safety
    /// The bytes must come from [`Self::to_bytes`].
    unsafe fn from_bytes(engine: &Engine, bytes: &[u8]) -> wasmtime::Result<Self>;
}

macro_rules! compiled {
    ($kind:ty) => {
        impl Compiled for $kind {
            fn to_bytes(&self) -> wasmtime::Result<Vec<u8>> {
                self.serialize()
            }

            unsafe fn from_bytes(engine: &Engine, bytes: &[u8]) -> wasmtime::Result<Self> {
                // SAFETY: the caller promises what `deserialize` asks for.
                unsafe { Self::deserialize(engine, bytes) }
            }
        }
    };
}
compiled!(Component);
compiled!(Module);

/// The stored code of that name, or else what `compile` makes, which is then stored.
pub fn load<T: Compiled>(
    engine: &Engine,
    home: &Home,
    name: &str,
    compile: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    let path = folder(home).join(format!("{name}-{:016x}", settings.finish()));

    if let Ok(stored) = home::map(&path)
        && let Some(code) = hash::without_checksum(&stored)
        // SAFETY: the bytes are whole, and come from `to_bytes` below: no tool can write to the cache.
        && let Ok(compiled) = unsafe { T::from_bytes(engine, code) }
    {
        return Ok(compiled);
    }
    let compiled = compile()?;
    if let Err(error) = home::write(&path, &hash::with_checksum(compiled.to_bytes()?)) {
        tracing::warn!("code will be compiled at each start: {error:#}");
    }
    Ok(compiled)
}

/// Deletes the code of the component with that digest.
pub fn forget(home: &Home, digest: &str) -> Result<()> {
    let is_its = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(digest))
    };
    home::list(&folder(home))?.into_iter().filter(is_its).try_for_each(|path| home::remove(&path))
}

fn folder(home: &Home) -> PathBuf {
    home.cache.join("code")
}
