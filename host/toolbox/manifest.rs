//! What a component says of itself. Finding that out compiles it, so the answer is kept.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::call::Event;
use crate::config::{Config, Limits};
use crate::home::{self, Home};
use crate::runtime::exports::Describe;
use crate::runtime::{Origin, Plugin, Right, Runtime};
use crate::wit::provider::Description;

pub const LARGEST_COMPONENT: u64 = 128 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub digest: String,
    pub description: Description,
    pub requests: BTreeSet<Right>,
}

/// What was last known of an installed plugin, so that a start need not read it.
#[derive(Serialize, Deserialize)]
pub struct Note {
    pub stamp: u64,
    pub manifest: Manifest,
    /// The names that it holds. No other plugin gets them while its file is there.
    pub claims: Vec<String>,
}

/// The component's own `describe` crashed or ran into a limit.
#[derive(Debug)]
pub struct DescribeFailed(String);

/// Spares later starts the time that a [`DescribeFailed`] took.
#[derive(Serialize, Deserialize)]
pub struct FailureNote {
    circumstances: String,
    problem: String,
}

impl std::fmt::Display for DescribeFailed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl FailureNote {
    /// None if the file, the limits or toolpen have changed since.
    pub fn read(config: &Config, name: &str, stamp: u64) -> Option<DescribeFailed> {
        let note: Self = recall(&Self::path(&config.home, name))?;
        (note.circumstances == circumstances(config, stamp)).then_some(DescribeFailed(note.problem))
    }

    pub fn write(config: &Config, name: &str, stamp: u64, failure: &DescribeFailed) {
        let note = Self { circumstances: circumstances(config, stamp), problem: failure.0.clone() };
        remember(&Self::path(&config.home, name), &note);
    }

    fn path(home: &Home, name: &str) -> PathBuf {
        home.cache.join("failures").join(name)
    }
}

/// All that could make the same `describe` end differently.
fn circumstances(config: &Config, stamp: u64) -> String {
    let Limits { cpu_seconds, work_seconds, memory_mib, message_mib, .. } = config.limits;
    let version = env!("CARGO_PKG_VERSION");
    format!("{stamp} {version} {cpu_seconds} {work_seconds} {memory_mib} {message_mib}")
}

impl Manifest {
    /// Asks the component only the first time that its bytes are seen.
    pub async fn of(runtime: &std::sync::Arc<Runtime>, name: &str, wasm: Vec<u8>) -> Result<Self> {
        check_size(wasm.len() as u64)?;
        let plugin = Plugin::new(name, Origin::Candidate(wasm));
        let digest = plugin.digest();
        let path = Self::path(&runtime.config.home, &digest);
        if let Some(manifest) = recall(&path) {
            return Ok(manifest);
        }
        let mut call = runtime.start(&plugin, Describe, None, false);
        let description = loop {
            // Whatever it asks for meanwhile goes unanswered.
            if let Event::Done(description) = call.next().await {
                break match description {
                    Ok(description) => description,
                    Err(problem) if plugin.has_loaded() => bail!(DescribeFailed(problem)),
                    Err(problem) => bail!(problem),
                };
            }
        };
        let manifest = Self { digest, description, requests: plugin.requests() };
        remember(&path, &manifest);
        Ok(manifest)
    }

    /// Frees the cache of a component that has been replaced or removed.
    pub fn forget(&self, home: &Home) -> Result<()> {
        crate::runtime::forget_code(home, &self.digest)?;
        home::remove(&Self::path(home, &self.digest))
    }

    fn path(home: &Home, digest: &str) -> PathBuf {
        home.cache.join("descriptions").join(digest)
    }
}

impl Note {
    pub fn read(home: &Home, name: &str) -> Option<Self> {
        recall(&Self::path(home, name))
    }

    pub fn write(&self, home: &Home, name: &str) {
        remember(&Self::path(home, name), self);
    }

    pub fn path(home: &Home, name: &str) -> PathBuf {
        home.cache.join("plugins").join(name)
    }
}

pub fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= LARGEST_COMPONENT, "it is larger than {} MiB", LARGEST_COMPONENT >> 20);
    Ok(())
}

fn recall<T: DeserializeOwned>(path: &std::path::Path) -> Option<T> {
    serde_json::from_slice(&home::read(path).ok()??).ok()
}

fn remember(path: &std::path::Path, value: &impl Serialize) {
    if let Err(error) = home::write(path, &serde_json::to_vec(value).expect("it is plain data")) {
        tracing::warn!("{error:#}");
    }
}
