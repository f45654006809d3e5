//! The components in the user's plugins folder, as they come, change and go.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use heck::ToSnakeCase;

use super::builtin::BUILTINS;
use super::manifest::{self, FailureNote, Manifest, Note};
use super::table::{Offer, Owners, Table};
use crate::home::{self, Home};
use crate::runtime::{Origin, Plugin, Runtime};
use crate::text;
use crate::workspace::Stamp;

const LONGEST_NAME: usize = 40;

#[derive(Default)]
pub struct Folder {
    pub plugins: BTreeMap<String, Installed>,
}

#[derive(Default)]
pub struct Installed {
    /// Of the file as it was last seen.
    stamp: Option<u64>,
    modified: (i64, i64),
    /// An earlier version serves meanwhile.
    pub is_loading: bool,
    pub note: Option<Note>,
    offer: Option<Arc<Offer>>,
    /// Why it is not in the table.
    pub problem: Option<String>,
}

/// A file that has to be read.
pub struct Unread {
    pub name: String,
    pub stamp: u64,
}

pub fn path_of(home: &Home, name: &str) -> PathBuf {
    home.plugins().join(format!("{name}.wasm"))
}

/// A name also picks a table of settings and a folder of data, in whatever case it is written.
pub fn check_name<'a>(name: &str, mut others: impl Iterator<Item = &'a str>) -> Result<()> {
    let is_plain =
        name.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character));
    ensure!(
        is_plain
            && name.len() <= LONGEST_NAME
            && name.starts_with(|first: char| first.is_ascii_alphanumeric()),
        "a plugin's name is 1 to {LONGEST_NAME} letters, digits, - and _"
    );
    let own = spellings(name);
    let is_alike = |other: &str| spellings(other).iter().any(|it| own.contains(it));
    ensure!(
        !BUILTINS.iter().any(|builtin| is_alike(builtin.name)),
        "a built-in plugin has that name"
    );
    others
        .find(|other| *other != name && is_alike(other))
        .map_or(Ok(()), |other| bail!("its name is too like that of {other}"))
}

/// The claims that a name makes. No two plugins may share one.
fn spellings(name: &str) -> [String; 2] {
    [name.to_snake_case(), name.to_lowercase()].map(|spelling| format!("name {spelling}"))
}

impl Folder {
    /// Takes in what is known of each file, and returns those of which nothing is.
    pub fn scan(
        &mut self,
        runtime: &Runtime,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Unread>> {
        let home = &runtime.config.home;
        let name_of =
            |path: &Path| Some(path.file_name()?.to_str()?.strip_suffix(".wasm")?.to_owned());
        let files = home::list(&home.plugins())?.into_iter();
        let files = files.filter_map(|path| {
            Some((name_of(&path).filter(|name| is_wanted(name))?, path.symlink_metadata().ok()?))
        });
        let files: BTreeMap<_, _> = files.collect();
        self.plugins.retain(|name, _| files.contains_key(name));

        let mut unread = Vec::new();
        for (name, metadata) in files {
            let metadata = cap_std::fs::Metadata::from_just_metadata(metadata);
            let (stamp, plugin) =
                (Stamp::hash(&metadata), self.plugins.entry(name.clone()).or_default());
            if plugin.stamp.replace(stamp) == Some(stamp) {
                continue;
            }
            plugin.modified = Stamp::of(&metadata).modified;
            let checked =
                check_name(&name, std::iter::empty()).and_then(|()| check_file(&metadata));
            if checked.is_ok() && plugin.note.is_none() {
                plugin.note = Note::read(home, &name);
            }
            match checked.map(|()| plugin.note.as_ref().filter(|note| note.stamp == stamp)) {
                Ok(None) => {
                    plugin.is_loading = true;
                    unread.push(Unread { name, stamp });
                }
                Ok(Some(note)) => plugin.load(runtime, &name, Ok(note.manifest.clone())),
                Err(error) => plugin.load(runtime, &name, Err(error)),
            }
        }
        Ok(unread)
    }

    /// Does nothing if the file has changed again.
    pub fn finish(&mut self, runtime: &Runtime, file: &Unread, manifest: Result<Manifest>) {
        if let Some(plugin) =
            self.plugins.get_mut(&file.name).filter(|plugin| plugin.stamp == Some(file.stamp))
        {
            plugin.load(runtime, &file.name, manifest);
        }
    }

    /// Adds each plugin whose names are free, the oldest first.
    pub fn add_to(&mut self, table: &mut Table, mut owners: Owners, home: &Home) {
        owners = self.claims().into_iter().chain(owners).collect();
        let mut plugins: Vec<_> = self.plugins.iter_mut().collect();
        plugins.sort_by_key(|(_, plugin)| plugin.modified);
        for (name, plugin) in plugins {
            let (Some(offer), Some(note)) = (plugin.offer.clone(), &mut plugin.note) else {
                continue;
            };
            let spelling = spellings(name);
            let rival =
                spelling.iter().find_map(|key| owners.get(key).filter(|owner| *owner != name));
            let is_free =
                rival.map_or(Ok(()), |rival| bail!("its name is too like that of {rival}"));
            if let Err(error) = is_free.and_then(|()| offer.check_free(&owners, name)) {
                plugin.report(home, name, &error);
                continue;
            }
            let claims: Vec<_> = offer.names().chain(spelling).collect();
            owners.extend(claims.iter().map(|claim| (claim.clone(), name.clone())));
            if note.claims != claims {
                note.claims = claims;
                note.write(home, name);
            }
            plugin.problem = None;
            table.offers.push(offer);
        }
    }

    pub fn claims(&self) -> Owners {
        // A note may be left from a file that was deleted by hand, so a current one overrides it.
        let mut plugins: Vec<_> = self.plugins.iter().collect();
        plugins.sort_by_key(|(_, plugin)| plugin.manifest().is_some());
        let claims = plugins
            .into_iter()
            .filter_map(|(name, plugin)| Some((name, &plugin.note.as_ref()?.claims)));
        claims
            .flat_map(|(name, claims)| claims.iter().map(|claim| (claim.clone(), name.clone())))
            .collect()
    }
}

impl Installed {
    fn load(&mut self, runtime: &Runtime, name: &str, manifest: Result<Manifest>) {
        let (home, stamp) = (&runtime.config.home, self.stamp.unwrap_or_default());
        self.is_loading = false;
        let offer = manifest.and_then(|manifest| {
            let origin =
                Origin::File { path: path_of(home, name), digest: manifest.digest.clone() };
            let is_muted = runtime.read_only
                && manifest.requests.iter().any(|right| right.changes_workspace());
            let offer =
                Offer::new(Plugin::new(name, origin), manifest.description.clone(), is_muted)?;
            if self.note.as_ref().is_none_or(|note| note.stamp != stamp) {
                let earlier = self.note.take();
                if let Some(earlier) =
                    earlier.as_ref().filter(|earlier| earlier.manifest.digest != manifest.digest)
                {
                    earlier.manifest.forget(home)?;
                }
                let claims = earlier.map_or(Vec::new(), |note| note.claims);
                self.note.insert(Note { stamp, manifest, claims }).write(home, name);
            }
            Ok(offer)
        });
        self.offer = offer.inspect_err(|error| self.report(home, name, error)).ok();
    }

    /// None unless the file as it is now has loaded.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.note.as_ref().filter(|note| Some(note.stamp) == self.stamp).map(|note| &note.manifest)
    }

    fn report(&mut self, home: &Home, name: &str, error: &anyhow::Error) {
        let problem = text::printable(&format!("{error:#}"));
        if self.problem.as_ref() != Some(&problem) {
            tracing::warn!(
                "{} was not loaded: {problem}",
                text::printable(&path_of(home, name).to_string_lossy())
            );
        }
        self.problem = Some(problem);
    }
}

impl Unread {
    pub async fn read(&self, runtime: &Arc<Runtime>) -> Result<Manifest> {
        let config = &runtime.config;
        if let Some(failure) = FailureNote::read(config, &self.name, self.stamp) {
            bail!(failure);
        }
        let wasm = home::read(&path_of(&config.home, &self.name))?.context("it has gone")?;
        let manifest = Manifest::of(runtime, &self.name, wasm).await;
        if let Some(failure) = manifest.as_ref().err().and_then(|error| error.downcast_ref()) {
            FailureNote::write(config, &self.name, self.stamp, failure);
        }
        manifest
    }
}

fn check_file(metadata: &cap_std::fs::Metadata) -> Result<()> {
    // What a link leads to might lie in a workspace.
    ensure!(
        metadata.is_file(),
        "it is a link or a folder, not a file: copy it in with `toolpen plugin install`"
    );
    manifest::check_size(metadata.len())
}
