//! Keeps compiled components on disk, by their digest and the engine's settings.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Context, Result, ensure};
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::base::home::{self, Home};
use crate::base::threads::in_parallel;
use crate::runtime::Plugin;

pub fn load(engine: &Engine, home: &Home, plugin: &Plugin) -> Result<Component> {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    let path =
        home.cache.join("code").join(format!("{}-{:016x}", plugin.code_name(), settings.finish()));

    if let Ok(stored) = home::map(&path)
        && let Some((code, sum)) = stored.split_last_chunk()
        && checksum(code) == *sum
        // SAFETY: the bytes are whole, and come from `serialize` below: no tool can write to the cache.
        && let Ok(component) = unsafe { Component::deserialize(engine, code) }
    {
        return Ok(component);
    }
    let wasm = plugin.wasm()?;
    check_format(&wasm)?;
    // On threads of its own, so that a large component holds up no other.
    let component =
        in_parallel(|| Component::from_binary(engine, &wasm))?.map_err(anyhow::Error::from);
    let component =
        component.context("it does not compile: it is damaged, is only partly copied, or uses Wasm exceptions, threads or GC")?;
    let mut stored = component.serialize()?;
    stored.extend(checksum(&stored));
    if let Err(error) = home::write(&path, &stored) {
        tracing::warn!("the plugin {} will be compiled at each start: {error:#}", plugin.name);
    }
    Ok(component)
}

/// Against damage, not against an attacker.
fn checksum(code: &[u8]) -> [u8; 16] {
    xxhash_rust::xxh3::xxh3_128(code).to_le_bytes()
}

/// Deletes the code of the component with that digest.
pub fn forget(home: &Home, digest: &str) -> Result<()> {
    let is_its = |path: &std::path::PathBuf| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(digest))
    };
    home::list(&home.cache.join("code"))?
        .into_iter()
        .filter(is_its)
        .try_for_each(|path| home::remove(&path))
}

/// Names the usual mistakes, for which wasmtime's own words are hard to read.
fn check_format(wasm: &[u8]) -> Result<()> {
    ensure!(wasm.starts_with(b"\0asm"), "it is not a WebAssembly file");
    ensure!(
        wasm.get(4..8) != Some(&[1, 0, 0, 0]),
        "it is a core module, not a component: build it for wasm32-wasip2"
    );
    Ok(())
}
