//! The components in the user's plugins folder, as they come, change and go.

mod cache;
mod file;
mod manifest;
mod watch;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cap_std::fs::Metadata;

pub use self::cache::LastSeen;
pub use self::file::PluginFile;
pub use self::manifest::{MAX_COMPONENT_BYTES, Manifest, check_size};
use super::claims::{Claim, Owners, check_free};
use super::table::Table;
use crate::base::home::{self, Home};

pub struct Folder {
    home: Home,
    read_only: bool,
    /// By the plugin's name.
    files: BTreeMap<String, PluginFile>,
}

/// A file that is new or has changed, so that its manifest has to be found out.
pub struct Unread {
    pub name: String,
    pub stamp: u64,
}

pub fn path_of(home: &Home, name: &str) -> PathBuf {
    home.plugins().join(format!("{name}.wasm"))
}

impl Folder {
    pub fn new(home: Home, read_only: bool) -> Self {
        Self { home, read_only, files: BTreeMap::new() }
    }

    pub fn get(&self, name: &str) -> Option<&PluginFile> {
        self.files.get(name)
    }

    pub fn files(&self) -> impl Iterator<Item = &PluginFile> {
        self.files.values()
    }

    /// Takes in what the cache knows of each file, and returns those of which it knows nothing.
    pub fn scan(&mut self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Unread>> {
        let name_of =
            |path: &Path| Some(path.file_name()?.to_str()?.strip_suffix(".wasm")?.to_owned());
        let mut present = BTreeMap::new();
        for path in home::list(&self.home.plugins())? {
            if let Some(name) = name_of(&path).filter(|name| is_wanted(name))
                && let Ok(metadata) = path.symlink_metadata()
            {
                present.insert(name, Metadata::from_just_metadata(metadata));
            }
        }
        self.files.retain(|name, _| present.contains_key(name));

        let mut unread = Vec::new();
        for (name, metadata) in present {
            let new = || PluginFile::new(&name, self.home.clone(), self.read_only);
            unread.extend(self.files.entry(name.clone()).or_insert_with(new).refresh(&metadata));
        }
        Ok(unread)
    }

    /// Does nothing if the file has changed again since it was found unread.
    pub fn finish(&mut self, unread: &Unread, manifest: Result<Manifest>) {
        if let Some(file) = self.files.get_mut(&unread.name)
            && file.has_stamp(unread.stamp)
        {
            file.load(manifest);
        }
    }

    /// Adds each plugin whose names are free, the oldest first.
    pub fn add_to(&mut self, table: &mut Table, reserved: Owners) {
        let mut owners = self.owners();
        owners.extend(reserved);
        let mut files: Vec<_> = self.files.values_mut().collect();
        files.sort_by_key(|file| file.modified());
        for file in files {
            let Some(loaded) = file.loaded() else { continue };
            let name = &loaded.plugin.name;
            let claims = || Claim::of_plugin_name(name).into_iter().chain(loaded.claims());
            if let Err(error) = check_free(claims(), name, &owners) {
                file.report(&error.into());
                continue;
            }
            let claims: Vec<_> = claims().map(|claim| claim.to_string()).collect();
            owners.extend(claims.iter().map(|claim| (claim.clone(), name.clone())));
            file.accept(claims);
            table.plugins.push(loaded);
        }
    }

    /// The names that the plugins held when they last loaded.
    pub fn owners(&self) -> Owners {
        // The cache may know of a file that has been replaced by hand, so a current one overrides it.
        let mut files: Vec<_> = self.files().collect();
        files.sort_by_key(|file| file.manifest().is_some());
        let mut owners = Owners::new();
        for file in files {
            owners.extend(file.claims().iter().map(|claim| (claim.clone(), file.name().into())));
        }
        owners
    }
}
