//! What a component says of itself. Finding that out compiles and runs it.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::cache::LastFailure;
use super::{Unread, path_of};
use crate::base::home;
use crate::runtime::exports::{Describe, Description};
use crate::runtime::{CallError, Origin, Plugin, RightKind};
use crate::toolbox::{Event, Toolbox};

pub const MAX_COMPONENT_BYTES: u64 = 128 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub digest: String,
    pub description: Description,
    /// The rights that its imports ask for.
    pub requests: BTreeSet<RightKind>,
}

/// The component's own `describe` crashed or ran into a limit, and will again.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct DescribeFailed(CallError);

impl Toolbox {
    /// Asks the component only the first time that its bytes are seen. `name` is for messages.
    pub async fn manifest_of(&self, name: &str, wasm: Vec<u8>) -> Result<Manifest> {
        check_size(wasm.len() as u64)?;
        let plugin = Plugin::new(name, Origin::Candidate(wasm));
        let digest = plugin.digest();
        if let Some(manifest) = Manifest::cached(&self.config().home, &digest) {
            return Ok(manifest);
        }
        let mut call = self.start(&plugin, Describe, None, false);
        let description = loop {
            match call.next().await {
                Event::Done(Ok(description)) => break description,
                Event::Done(Err(error)) if plugin.has_loaded() => bail!(DescribeFailed(error)),
                Event::Done(Err(error)) => bail!(error),
                // Whatever it asks for meanwhile goes unanswered.
                _ => {}
            }
        };
        let manifest = Manifest { digest, description, requests: plugin.requests() };
        manifest.cache(&self.config().home);
        Ok(manifest)
    }

    pub(in crate::toolbox) async fn manifest_of_file(
        &self,
        Unread { name, stamp }: &Unread,
    ) -> Result<Manifest> {
        let config = self.config();
        if let Some(problem) = LastFailure::read(config, name, *stamp) {
            bail!(problem);
        }
        let wasm = home::read(&path_of(&config.home, name))?.context("it has gone")?;
        self.manifest_of(name, wasm).await.inspect_err(|error| {
            if error.is::<DescribeFailed>() {
                LastFailure::write(config, name, *stamp, error.to_string());
            }
        })
    }
}

pub fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MAX_COMPONENT_BYTES, "it is larger than {} MiB", MAX_COMPONENT_BYTES >> 20);
    Ok(())
}
