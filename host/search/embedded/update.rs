//! Brings a stored index up to date with the files, in turn with every other toolpen process.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result};
use rayon::prelude::*;
use tantivy::Index;

use super::model::Model;
use super::snapshot::Snapshot;
use super::stored::{self, Writer};
use crate::search::Job;
use crate::search::sources::{Scan, Source};
use crate::threads::in_parallel;
use crate::{home, text};

/// An interrupted run keeps the batches that it finished.
const FILES_A_COMMIT: usize = 10_000;
const UNUSED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// One repository's index, as this process last saw it.
#[derive(Default)]
pub struct Indexed {
    pub snapshot: Arc<Snapshot>,
    pub model: Option<Arc<Model>>,
    /// For files that were touched but not changed: the stamp at which they had that hash.
    confirmed: HashMap<String, (u64, u64)>,
}

impl Indexed {
    pub fn has_model(&self, model: Option<&Arc<Model>>) -> bool {
        self.model.as_ref().map(Arc::as_ptr) == model.map(Arc::as_ptr)
    }

    pub fn update(
        &mut self,
        job: &Job,
        scan: &Scan,
        model: Option<Arc<Model>>,
        anew: bool,
    ) -> Result<()> {
        if !self.has_model(model.as_ref()) {
            *self = Self { model, ..Self::default() };
        }
        let is_loaded = !self.snapshot.files.is_empty();
        if is_loaded && !anew && self.differences(job, scan)?.is_none() {
            return Ok(());
        }
        let identity = self.model.as_ref().map_or(0, |model| model.identity);
        let repository = text::sha256(job.folder().as_os_str().as_encoded_bytes());
        let name = format!("{}-{}-{identity:016x}", &repository[..32], stored::FORMAT);
        let home = &job.workspace.config.home;
        let folder = home.cache.join("search").join(name);
        let _turn = home.lock(&format!("search-{}", &repository[..2]))?;
        let updated = self.update_stored(job, scan, &folder, anew).or_else(|error| {
            job.workspace.check_still_wanted()?;
            tracing::warn!("the index in {} is rebuilt: {error:#}", folder.display());
            self.snapshot = Arc::default();
            home::remove_folder(&folder)?;
            self.update_stored(job, scan, &folder, anew)
        });
        updated.with_context(|| format!("cannot update the index in {}", folder.display()))
    }

    fn update_stored(&mut self, job: &Job, scan: &Scan, folder: &Path, anew: bool) -> Result<()> {
        let index = self.open(folder)?;
        let (changed, gone) = match anew {
            true => (scan.files.keys().map(String::as_str).collect(), self.gone(scan)),
            false => match self.differences(job, scan)? {
                Some(differences) => differences,
                None => return Ok(()),
            },
        };
        let mut writer = Writer::new(&index, self.model.as_deref())?;
        gone.iter().for_each(|path| writer.remove(path));
        let (done, has_files) = (AtomicU32::new(0), !self.snapshot.files.is_empty());
        for batch in changed.chunks(FILES_A_COMMIT).chain(changed.is_empty().then_some(&[][..])) {
            let add = |&path: &&str| {
                job.workspace.check_still_wanted()?;
                job.report(done.fetch_add(1, Relaxed), changed.len());
                if has_files {
                    writer.remove(path);
                }
                writer.add(path, scan.files[path], &Source::read(&job.workspace, path))
            };
            in_parallel(|| batch.par_iter().try_for_each(add))??;
            writer.commit()?;
        }
        writer.finish()?;
        if !has_files {
            home::remove_unused_beside(folder, UNUSED_FOR);
        }
        self.load(&index)
    }

    fn open(&mut self, folder: &Path) -> Result<Index> {
        home::use_folder(folder)?;
        let index = stored::open(folder)?;
        if self.snapshot.commit != Snapshot::commit_of(&index)? {
            self.load(&index)?;
        }
        Ok(index)
    }

    fn load(&mut self, index: &Index) -> Result<()> {
        // The old one goes first, so that memory never holds both.
        self.snapshot = Arc::default();
        let dimensions = self.model.as_ref().map_or(0, |model| model.dimensions());
        self.snapshot = Arc::new(Snapshot::load(index, dimensions)?);
        Ok(())
    }

    /// The files to index, and those to drop. None if there are neither.
    fn differences<'a>(
        &mut self,
        job: &Job,
        scan: &'a Scan,
    ) -> Result<Option<(Vec<&'a str>, Vec<String>)>> {
        let known: HashMap<_, _> =
            self.snapshot.files.iter().map(|file| (&*file.path, file)).collect();
        let (mut changed, mut doubtful) = (Vec::new(), Vec::new());
        for (path, &stamp) in &scan.files {
            match (known.get(&**path), stamp) {
                (None, _) => changed.push(&**path),
                (Some(file), Some(stamp))
                    if file.stamp == Some(stamp)
                        || self.confirmed.get(path) == Some(&(stamp, file.hash)) => {}
                (Some(file), _) => doubtful.push((&**path, stamp, file.hash)),
            }
        }
        if !doubtful.is_empty() {
            let is_same =
                |(path, _, hash): &(&str, _, u64)| Source::hash_of(&job.workspace, path) == *hash;
            let (same, other): (Vec<_>, Vec<_>) =
                in_parallel(|| doubtful.into_par_iter().partition(is_same))?;
            let same = same
                .into_iter()
                .filter_map(|(path, stamp, hash)| Some((path.into(), (stamp?, hash))));
            self.confirmed.extend(same);
            changed.extend(other.into_iter().map(|(path, ..)| path));
        }
        let gone = self.gone(scan);
        Ok((!changed.is_empty() || !gone.is_empty()).then_some((changed, gone)))
    }

    fn gone(&self, scan: &Scan) -> Vec<String> {
        let paths = self.snapshot.files.iter().map(|file| &file.path);
        paths.filter(|path| !scan.files.contains_key(*path)).cloned().collect()
    }
}
