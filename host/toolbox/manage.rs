//! Installs and removes plugins, and changes their rights. Only the user's commands do these.

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::claims::{Claim, check_free};
use super::folder::{LastSeen, PluginFile, path_of};
use super::{BUILTINS, LoadedPlugin, Manifest, Toolbox, check_plugin_name};
use crate::base::home;
use crate::capabilities::store::Store;
use crate::runtime::{Origin, Plugin, Right, StoredRights};

/// A file in the plugins folder.
pub struct InstalledPlugin {
    pub name: String,
    /// None unless the file as it is now has loaded.
    pub manifest: Option<Manifest>,
    /// Why it is not in the table.
    pub problem: Option<String>,
}

impl Toolbox {
    /// Waits until each has loaded or failed.
    pub async fn installed(&self) -> Vec<InstalledPlugin> {
        self.wait_for_all_plugins().await;
        let describe = |file: &PluginFile| InstalledPlugin {
            name: file.name().into(),
            manifest: file.manifest().cloned(),
            problem: file.problem().map(Into::into),
        };
        self.folder().files().map(describe).collect()
    }

    pub fn stored_rights(&self, name: &str) -> Result<StoredRights> {
        StoredRights::read(&self.config().home, name)
    }

    /// Whether a plugin of that name is installed, or was until its file was deleted by hand.
    pub fn has_had_plugin(&self, name: &str) -> bool {
        self.folder().get(name).is_some() || LastSeen::read(&self.config().home, name).is_some()
    }

    /// Checks that the component could be installed under that name.
    pub fn check_installable(&self, name: &str, manifest: &Manifest) -> Result<()> {
        check_plugin_name(name)?;
        let candidate = Plugin::new(name, Origin::Candidate(Vec::new()));
        let candidate = LoadedPlugin::new(candidate, manifest.description.clone(), false)?;
        let folder = self.folder();
        let mut owners = folder.owners();
        owners.extend(self.reserved_names());
        // A file keeps its own name even if it has never loaded.
        for other in folder.files().map(PluginFile::name).filter(|other| *other != name) {
            owners.extend(
                Claim::of_plugin_name(other).map(|claim| (claim.to_string(), other.into())),
            );
        }
        let claims = Claim::of_plugin_name(name).into_iter().chain(candidate.claims());
        Ok(check_free(claims, name, &owners)?)
    }

    pub async fn install(self: &Arc<Self>, name: &str, wasm: &[u8]) -> Result<()> {
        home::write(&path_of(&self.config().home, name), wasm)?;
        self.rescan()?;
        self.wait_for_plugin(name).await;
        Ok(())
    }

    /// Returns the rights that the plugin then has.
    pub async fn allow(&self, name: &str, rights: Vec<Right>) -> Result<StoredRights> {
        StoredRights::allow(&self.config().home, name, &self.digest_of(name).await?, rights)
    }

    /// Returns the rights that the plugin then has.
    pub async fn revoke(&self, name: &str, rights: Vec<Right>) -> Result<StoredRights> {
        StoredRights::revoke(&self.config().home, name, &self.digest_of(name).await?, rights)
    }

    /// Deletes the plugin with its rights and its data.
    pub fn remove(&self, name: &str) -> Result<()> {
        self.check_installed(name)?;
        let home = &self.config().home;
        // A file whose name was refused has nothing else, and that name may be another's.
        if check_plugin_name(name).is_ok() {
            StoredRights::remove(home, name)?;
            Store::new(home.clone(), name).delete_all()?;
            LastSeen::forget(home, name)?;
        }
        home::remove(&path_of(home, name))
    }

    async fn digest_of(&self, name: &str) -> Result<String> {
        self.check_installed(name)?;
        self.wait_for_plugin(name).await;
        let folder = self.folder();
        let file = folder.get(name).context("it has just been removed")?;
        match file.manifest() {
            Some(manifest) => Ok(manifest.digest.clone()),
            None => bail!("{name} is not loaded: {}", file.problem().unwrap_or_default()),
        }
    }

    fn check_installed(&self, name: &str) -> Result<()> {
        if self.folder().get(name).is_some() {
            Ok(())
        } else if BUILTINS.iter().any(|builtin| builtin.name == name) {
            bail!(
                "{name} is built in, and its rights are fixed. --plugins and --read-only narrow what a server offers"
            )
        } else {
            bail!("there is no plugin named {name}: `toolpen plugin list` shows them")
        }
    }
}
