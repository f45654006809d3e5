//! What is known of one file in the plugins folder.

use std::sync::Arc;

use anyhow::{Result, ensure};
use cap_std::fs::Metadata;

use super::{LastSeen, Manifest, Unread, check_size, path_of};
use crate::base::home::Home;
use crate::base::text::printable;
use crate::capabilities::workspace::FileStamp;
use crate::runtime::{Origin, Plugin};
use crate::toolbox::{LoadedPlugin, check_plugin_name};

pub struct PluginFile {
    name: String,
    home: Home,
    read_only: bool,
    /// Of the file at the last scan.
    stamp: Option<u64>,
    modified: (i64, i64),
    /// An earlier version serves meanwhile.
    is_loading: bool,
    /// The last version that loaded, which may be an earlier one.
    last_seen: Option<LastSeen>,
    loaded: Option<Arc<LoadedPlugin>>,
    /// Why it is not in the table, in printable words.
    problem: Option<String>,
}

impl PluginFile {
    pub(super) fn new(name: &str, home: Home, read_only: bool) -> Self {
        Self {
            name: name.into(),
            home,
            read_only,
            stamp: None,
            modified: (0, 0),
            is_loading: false,
            last_seen: None,
            loaded: None,
            problem: None,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_loading(&self) -> bool {
        self.is_loading
    }

    pub fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    /// None unless the file as it is now has loaded.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.last_seen.as_ref().filter(|seen| self.has_stamp(seen.stamp)).map(|seen| &seen.manifest)
    }

    pub(super) fn has_stamp(&self, stamp: u64) -> bool {
        self.stamp == Some(stamp)
    }

    pub(super) fn modified(&self) -> (i64, i64) {
        self.modified
    }

    pub(super) fn loaded(&self) -> Option<Arc<LoadedPlugin>> {
        self.loaded.clone()
    }

    pub(super) fn claims(&self) -> &[String] {
        self.last_seen.as_ref().map_or(&[], |seen| &seen.claims)
    }

    /// Takes in the file's present state. Returns it as unread if the cache does not know this version.
    pub(super) fn refresh(&mut self, metadata: &Metadata) -> Option<Unread> {
        let stamp = FileStamp::hash(metadata);
        if self.has_stamp(stamp) {
            return None;
        }
        self.stamp = Some(stamp);
        self.modified = FileStamp::of(metadata).modified;
        if let Err(error) = self.check(metadata) {
            self.load(Err(error));
            return None;
        }
        if self.last_seen.is_none() {
            self.last_seen = LastSeen::read(&self.home, &self.name);
        }
        if let Some(manifest) = self.manifest() {
            self.load(Ok(manifest.clone()));
            return None;
        }
        self.is_loading = true;
        Some(Unread { name: self.name.clone(), stamp })
    }

    pub(super) fn load(&mut self, manifest: Result<Manifest>) {
        self.is_loading = false;
        let loaded = manifest.and_then(|manifest| self.try_load(manifest));
        self.loaded = loaded.inspect_err(|error| self.report(error)).ok();
    }

    /// It is in the table now, and holds these names.
    pub(super) fn accept(&mut self, claims: Vec<String>) {
        self.problem = None;
        if let Some(seen) = self.last_seen.as_mut().filter(|seen| seen.claims != claims) {
            seen.claims = claims;
            seen.write(&self.home, &self.name);
        }
    }

    /// Keeps the problem, and logs it unless it is the same as before.
    pub(super) fn report(&mut self, error: &anyhow::Error) {
        let problem = printable(&format!("{error:#}"));
        if self.problem.as_ref() != Some(&problem) {
            let path = path_of(&self.home, &self.name);
            tracing::warn!("{} was not loaded: {problem}", printable(&path.to_string_lossy()));
        }
        self.problem = Some(problem);
    }

    fn check(&self, metadata: &Metadata) -> Result<()> {
        check_plugin_name(&self.name)?;
        // What a link leads to might lie in a workspace.
        ensure!(
            metadata.is_file(),
            "it is a link or a folder, not a file: copy it in with `toolpen plugin install`"
        );
        check_size(metadata.len())
    }

    fn try_load(&mut self, manifest: Manifest) -> Result<Arc<LoadedPlugin>> {
        let path = path_of(&self.home, &self.name);
        let plugin =
            Plugin::new(&self.name, Origin::File { path, digest: manifest.digest.clone() });
        let writes = manifest.requests.iter().any(|kind| kind.changes_workspace());
        let loaded =
            LoadedPlugin::new(plugin, manifest.description.clone(), self.read_only && writes)?;
        if self.manifest().is_none() {
            self.remember(manifest)?;
        }
        Ok(loaded)
    }

    /// The new version takes the earlier one's place in the cache, and its names.
    fn remember(&mut self, manifest: Manifest) -> Result<()> {
        let mut claims = Vec::new();
        if let Some(earlier) = self.last_seen.take() {
            if earlier.manifest.digest != manifest.digest {
                earlier.manifest.forget(&self.home)?;
            }
            claims = earlier.claims;
        }
        let seen = LastSeen { stamp: self.stamp.unwrap_or_default(), manifest, claims };
        self.last_seen.insert(seen).write(&self.home, &self.name);
        Ok(())
    }
}
