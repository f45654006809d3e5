//! What the cache keeps about plugins, so that a start neither reads nor compiles them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Manifest;
use crate::base::home::{self, Home};
use crate::base::limits::Limits;
use crate::base::wasm::code_cache;
use crate::config::Config;

/// The version of an installed plugin that loaded last. It is kept by the plugin's name.
#[derive(Serialize, Deserialize)]
pub struct LastSeen {
    pub stamp: u64,
    pub manifest: Manifest,
    /// The names that it holds. No other plugin gets them while its file is there.
    pub claims: Vec<String>,
}

/// Why a plugin's own `describe` failed. Keeping it spares later starts the time that this took.
#[derive(Serialize, Deserialize)]
pub struct LastFailure {
    /// All that could make the same `describe` end differently.
    circumstances: String,
    problem: String,
}

impl LastSeen {
    pub fn read(home: &Home, name: &str) -> Option<Self> {
        read(&Self::path(home, name))
    }

    pub fn write(&self, home: &Home, name: &str) {
        write(&Self::path(home, name), self);
    }

    /// Frees all that the cache has of the plugin.
    pub fn forget(home: &Home, name: &str) -> Result<()> {
        if let Some(seen) = Self::read(home, name) {
            seen.manifest.forget(home)?;
        }
        home::remove(&Self::path(home, name))
    }

    fn path(home: &Home, name: &str) -> PathBuf {
        home.cache.join("plugins").join(name)
    }
}

impl LastFailure {
    /// Its words. None if the file, the limits or toolpen have changed since.
    pub fn read(config: &Config, name: &str, stamp: u64) -> Option<String> {
        let failure: Self = read(&Self::path(&config.home, name))?;
        (failure.circumstances == Self::circumstances(config, stamp)).then_some(failure.problem)
    }

    pub fn write(config: &Config, name: &str, stamp: u64, problem: String) {
        let failure = Self { circumstances: Self::circumstances(config, stamp), problem };
        write(&Self::path(&config.home, name), &failure);
    }

    fn circumstances(config: &Config, stamp: u64) -> String {
        let Limits { cpu_seconds, work_seconds, memory_mib, message_mib, .. } = config.limits;
        let version = env!("CARGO_PKG_VERSION");
        format!("{stamp} {version} {cpu_seconds} {work_seconds} {memory_mib} {message_mib}")
    }

    fn path(home: &Home, name: &str) -> PathBuf {
        home.cache.join("failures").join(name)
    }
}

/// A manifest is kept by its component's digest.
impl Manifest {
    pub(super) fn cached(home: &Home, digest: &str) -> Option<Self> {
        read(&Self::path(home, digest))
    }

    pub(super) fn cache(&self, home: &Home) {
        write(&Self::path(home, &self.digest), self);
    }

    /// Frees the cache of a component that has been replaced or removed.
    pub(super) fn forget(&self, home: &Home) -> Result<()> {
        code_cache::forget(home, &self.digest)?;
        home::remove(&Self::path(home, &self.digest))
    }

    fn path(home: &Home, digest: &str) -> PathBuf {
        home.cache.join("descriptions").join(digest)
    }
}

/// What is missing or damaged is simply found out again.
fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&home::read(path).ok()??).ok()
}

fn write(path: &Path, value: &impl Serialize) {
    if let Err(error) = home::write(path, &serde_json::to_vec(value).expect("it is plain data")) {
        tracing::warn!("{error:#}");
    }
}
