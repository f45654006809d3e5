//! Brings a stored index up to date with the files, in turn with every other toolpen process.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use rayon::prelude::*;
use tantivy::Index;

use super::model::Model;
use super::snapshot::Snapshot;
use super::stored::{self, Writer};
use crate::base::threads::in_parallel;
use crate::base::{hash, home};
use crate::capabilities::search::SearchCall;
use crate::capabilities::search::scan::Scan;
use crate::capabilities::search::source::{Source, UNREAD};

/// An interrupted run keeps the batches that it finished.
const FILES_PER_COMMIT: usize = 10_000;
const UNUSED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// One repository's index, as this process last saw it.
#[derive(Default)]
pub struct Indexed {
    pub snapshot: Arc<Snapshot>,
    pub model: Option<Arc<Model>>,
    /// For files that were touched but not changed: the stamp at which they had that hash.
    confirmed: HashMap<String, (u64, u64)>,
}

/// The files to index, and those to drop.
struct Work<'a> {
    changed: Vec<&'a str>,
    gone: Vec<String>,
}

impl Indexed {
    pub fn has_model(&self, model: Option<&Arc<Model>>) -> bool {
        self.model.as_ref().map(Arc::as_ptr) == model.map(Arc::as_ptr)
    }

    pub fn update(
        &mut self,
        call: &SearchCall,
        scan: &Scan,
        model: Option<Arc<Model>>,
        anew: bool,
    ) -> Result<()> {
        if !self.has_model(model.as_ref()) {
            *self = Self { model, ..Self::default() };
        }
        let has_trusted_the_files = !self.snapshot.files.is_empty();
        match self.try_update(call, scan, anew) {
            // A fresh start checks the files, and rebuilds the index if they are damaged.
            Err(_) if has_trusted_the_files && call.workspace.check_cancelled().is_ok() => {
                self.snapshot = Arc::default();
                self.try_update(call, scan, anew)
            }
            outcome => outcome,
        }
    }

    fn try_update(&mut self, call: &SearchCall, scan: &Scan, anew: bool) -> Result<()> {
        let seen = self.snapshot.commit.clone();
        let mut work = self.differences(call, scan, anew)?;
        if work.is_empty() && !seen.is_empty() {
            return Ok(());
        }
        let identity = self.model.as_ref().map_or(0, |model| model.identity);
        let repository = hash::sha256_of_path(call.folder());
        let name = format!("{}-{}-{identity:016x}", &repository[..32], stored::FORMAT);
        let home = call.workspace.home();
        let folder = home.cache.join("search").join(name);
        let _turn = home.lock(&format!("search-{}", &repository[..2]))?;
        let mut update = || {
            let index = self.open(&folder)?;
            if self.snapshot.commit != seen {
                work = self.differences(call, scan, anew)?;
            }
            if self.snapshot.files.is_empty() {
                home::remove_unused_beside(&folder, UNUSED_FOR);
            }
            if work.is_empty() { Ok(()) } else { self.write(call, scan, &work, &index) }
        };
        update().with_context(|| format!("cannot update the index in {}", folder.display()))
    }

    /// One that cannot be read is thrown away.
    fn open(&mut self, folder: &Path) -> Result<Index> {
        home::use_folder(folder)?;
        self.read(folder).or_else(|error| {
            tracing::warn!("the index in {} is rebuilt: {error:#}", folder.display());
            self.snapshot = Arc::default();
            home::remove_folder(folder)?;
            home::use_folder(folder)?;
            self.read(folder)
        })
    }

    fn read(&mut self, folder: &Path) -> Result<Index> {
        let index = stored::open(folder)?;
        if self.snapshot.files.is_empty() {
            ensure!(index.validate_checksum()?.is_empty(), "a checksum does not match");
        }
        if self.snapshot.commit != Snapshot::commit_of(&index)? {
            self.catch_up(&index)?;
        }
        Ok(index)
    }

    fn write(&mut self, call: &SearchCall, scan: &Scan, work: &Work, index: &Index) -> Result<()> {
        let Work { changed, gone } = work;
        let mut writer = Writer::new(index, self.model.as_deref())?;
        gone.iter().for_each(|path| writer.remove(path));
        let done = AtomicU32::new(0);
        let has_files = !self.snapshot.files.is_empty();
        for batch in changed.chunks(FILES_PER_COMMIT).chain(changed.is_empty().then_some(&[][..])) {
            let add = |&path: &&str| {
                call.workspace.check_cancelled()?;
                call.report_indexed(done.fetch_add(1, Relaxed), changed.len());
                if has_files {
                    writer.remove(path);
                }
                writer.add(path, scan.files[path], &Source::read(&call.workspace, path))
            };
            in_parallel(|| batch.par_iter().try_for_each(add))??;
            writer.commit()?;
        }
        writer.finish()?;
        self.catch_up(index)
    }

    /// If it fails, nothing is known of the index any more.
    fn catch_up(&mut self, index: &Index) -> Result<()> {
        let last = Some(std::mem::take(&mut self.snapshot));
        let last = last.filter(|last| !last.files.is_empty() && !last.is_fragmented());
        let dimensions = self.model.as_ref().map_or(0, |model| model.dimensions());
        let mut snapshot = last.map_or_else(|| Snapshot::empty(dimensions), Arc::unwrap_or_clone);
        snapshot.catch_up(index)?;
        self.snapshot = snapshot.into();
        Ok(())
    }

    fn differences<'a>(
        &mut self,
        call: &SearchCall,
        scan: &'a Scan,
        anew: bool,
    ) -> Result<Work<'a>> {
        let mut known: HashMap<_, _> =
            self.snapshot.files.iter().map(|file| (&*file.path, file)).collect();
        let mut changed = Vec::new();
        let mut doubtful = Vec::new();
        for (path, &stamp) in &scan.files {
            let indexed = known.remove(&**path);
            if anew {
                changed.push(&**path);
                continue;
            }
            match (indexed, stamp) {
                (None, _) => changed.push(&**path),
                (Some(file), _) if file.hash == UNREAD => doubtful.push((&**path, None, UNREAD)),
                (Some(file), Some(stamp))
                    if file.stamp == Some(stamp)
                        || self.confirmed.get(path) == Some(&(stamp, file.hash)) => {}
                (Some(file), _) => doubtful.push((&**path, stamp, file.hash)),
            }
        }
        if !doubtful.is_empty() {
            let is_same =
                |(path, _, hash): &(&str, _, u64)| Source::hash_of(&call.workspace, path) == *hash;
            let (same, other): (Vec<_>, Vec<_>) =
                in_parallel(|| doubtful.into_par_iter().partition(is_same))?;
            let same = same
                .into_iter()
                .filter_map(|(path, stamp, hash)| Some((path.into(), (stamp?, hash))));
            self.confirmed.extend(same);
            changed.extend(other.into_iter().map(|(path, ..)| path));
        }
        Ok(Work { changed, gone: known.into_keys().map(Into::into).collect() })
    }
}

impl Work<'_> {
    fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.gone.is_empty()
    }
}
