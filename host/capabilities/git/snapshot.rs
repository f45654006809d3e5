//! The files of a commit or of the index.

use std::collections::BTreeMap;

use super::objects::Version;
use super::{Error, Repository, Result};

#[derive(Clone)]
pub struct Snapshot {
    repository: Repository,
    files: std::sync::Arc<BTreeMap<String, Version>>,
}

impl Repository {
    /// With no revision, the index.
    pub fn snapshot(&self, revision: Option<&str>) -> Result<Snapshot> {
        let everything = match revision {
            Some(revision) => self.between(None, self.commit_named(revision)?)?,
            None => self.staged(None, &self.index()?)?,
        };
        let shown = everything.into_iter().filter(|change| self.shows(change.path.as_ref()));
        let files = shown.filter_map(|change| {
            let path = str::from_utf8(&change.path[self.base.len()..]).ok()?.to_owned();
            Some((path, change.new.filter(Version::is_file)?))
        });
        Ok(Snapshot { files: std::sync::Arc::new(files.collect()), repository: self.clone() })
    }
}

impl Snapshot {
    /// Sorted.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.files.keys()
    }

    /// For each of the paths, what tells its content from any other in this repository.
    pub fn content_ids(&self) -> impl Iterator<Item = &[u8]> {
        self.files.values().map(|version| version.id.as_bytes())
    }

    pub fn git_dir(&self) -> &std::path::Path {
        &self.repository.layout.git_dir
    }

    pub fn check_cancelled(&self) -> std::io::Result<()> {
        self.repository.workspace.check_cancelled()
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let version = self.files.get(path).ok_or_else(|| Error::NotAtRevision(path.into()))?;
        self.repository.content_to_show(self.repository.full_path(path).as_ref(), path, version)
    }
}
