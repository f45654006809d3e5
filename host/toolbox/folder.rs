//! The components in the user's plugins folder. They can only compute.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};

use super::Toolbox;
use crate::call::Event;
use crate::home::{self, Home};
use crate::runtime::exports::Describe;
use crate::runtime::{Plugin, Rights};
use crate::wit::provider::Description;

/// Each component's name and path.
pub fn find(home: &Home) -> Result<Vec<(String, PathBuf)>> {
    let named =
        |path: PathBuf| Some((path.file_name()?.to_str()?.strip_suffix(".wasm")?.to_owned(), path));
    Ok(home::list(&home.plugins())?.into_iter().filter_map(named).collect())
}

pub fn read(name: &str, path: &Path) -> Result<Arc<Plugin>> {
    let wasm = home::read(path)?.with_context(|| format!("{} does not exist", path.display()))?;
    Ok(Arc::new(Plugin::new(name.into(), wasm.into(), Rights::default())))
}

impl Toolbox {
    /// Asks the plugin only the first time that its bytes are seen.
    pub(super) async fn cached_description(&self, plugin: &Arc<Plugin>) -> Result<Description> {
        let path = self.config.home.cache.join("descriptions").join(plugin.digest());
        if let Ok(Some(json)) = home::read(&path)
            && let Ok(description) = serde_json::from_slice(&json)
        {
            return Ok(description);
        }
        let description = self.describe(plugin).await?;
        if let Err(error) = home::write(&path, &serde_json::to_vec(&description)?) {
            tracing::warn!("{error:#}");
        }
        Ok(description)
    }

    pub async fn describe_file(&self, path: &Path) -> Result<Description> {
        self.describe(&read(&path.display().to_string(), path)?).await
    }

    async fn describe(&self, plugin: &Arc<Plugin>) -> Result<Description> {
        let mut call = self.start(plugin, Describe, None);
        loop {
            // Whatever it asks for meanwhile goes unanswered.
            if let Event::Done(description) = call.next().await {
                return description.map_err(|problem| anyhow!(problem));
            }
        }
    }
}
