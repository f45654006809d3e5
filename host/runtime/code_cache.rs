//! Keeps compiled components on disk, by their digest and the engine's settings.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use wasmtime::Engine;
use wasmtime::component::Component;

use super::Plugin;
use crate::home::{self, Home};
use crate::text;

const CHECKSUM_LENGTH: usize = 64;

pub fn load(engine: &Engine, home: &Home, plugin: &Plugin) -> Result<Component> {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    let path =
        home.cache.join("code").join(format!("{}-{:016x}", plugin.digest(), settings.finish()));

    if let Ok(Some(stored)) = home::read(&path)
        && let Some((code, checksum)) = stored.split_last_chunk::<CHECKSUM_LENGTH>()
        && text::sha256(code).as_bytes() == checksum
        // SAFETY: the bytes are whole, and come from `serialize` below: no tool can write to the cache.
        && let Ok(component) = unsafe { Component::deserialize(engine, code) }
    {
        return Ok(component);
    }
    let component = Component::from_binary(engine, &plugin.wasm)?;
    let mut stored = component.serialize()?;
    stored.extend(text::sha256(&stored).bytes());
    if let Err(error) = home::write(&path, &stored) {
        tracing::warn!("the plugin {} will be compiled at each start: {error:#}", plugin.name);
    }
    Ok(component)
}
