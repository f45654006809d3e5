//! Keeps a folder of toolpen's own within a size and an age, at a constant cost for each write.
//!
//! The folder's lock file holds a tally that only ever overestimates. The files themselves are
//! counted when the tally passes a limit, and then enough are deleted to last for many writes.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Home;
use crate::base::home::{self};

/// Files may come by other means, or grow old, so after this long they are counted again.
const RECOUNT_AFTER: Duration = Duration::from_secs(3600);

pub struct Quota {
    pub folder: PathBuf,
    pub max_bytes: u64,
    pub max_files: u64,
    pub when_full: WhenFull,
}

#[derive(Clone, Copy)]
pub enum WhenFull {
    Refuse,
    /// Files past `max_age` go in any case.
    DeleteOldest {
        max_age: Duration,
    },
}

/// A quota whose folder no other toolpen changes until this drops.
pub struct LockedQuota {
    quota: Quota,
    lock: File,
}

#[derive(Serialize, Deserialize)]
struct Tally {
    bytes: u64,
    files: u64,
    counted: SystemTime,
}

impl Quota {
    pub fn lock(self, home: &Home, lock_name: &str) -> Result<LockedQuota> {
        Ok(LockedQuota { quota: self, lock: home.lock(lock_name)? })
    }

    fn holds(&self, tally: &Tally) -> bool {
        tally.bytes <= self.max_bytes && tally.files <= self.max_files
    }

    /// Counts the folder as it will be when the file at `path` has that size.
    fn recount(&self, path: &Path, size: u64) -> Result<Tally> {
        let describe = |other: PathBuf| {
            let metadata = other.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), other))
        };
        let others = home::list(&self.folder)?.into_iter().filter(|other| other != path);
        let mut others: Vec<_> = others.filter_map(describe).collect();
        let mut tally = Tally {
            bytes: size + others.iter().map(|(_, size, _)| size).sum::<u64>(),
            files: 1 + others.len() as u64,
            counted: SystemTime::now(),
        };
        let WhenFull::DeleteOldest { max_age } = self.when_full else { return Ok(tally) };
        others.sort_unstable();
        for (modified, size, oldest) in others {
            let is_expired = modified.elapsed().is_ok_and(|age| age > max_age);
            let has_headroom =
                tally.bytes <= self.max_bytes / 10 * 9 && tally.files <= self.max_files / 10 * 9;
            if has_headroom && !is_expired {
                break;
            }
            home::remove(&oldest)?;
            tally.bytes -= size;
            tally.files -= 1;
        }
        Ok(tally)
    }
}

impl LockedQuota {
    /// Makes room for the file at `path` to have that size. False if there is none.
    pub fn reserve(&mut self, path: &Path, size: u64) -> Result<bool> {
        if size > self.quota.max_bytes {
            return Ok(false);
        }
        let estimate = self.read_tally().map(|tally| Tally {
            bytes: tally.bytes + size,
            files: tally.files + 1,
            ..tally
        });
        let tally = match estimate.filter(|tally| self.quota.holds(tally)) {
            Some(tally) => tally,
            None => self.quota.recount(path, size)?,
        };
        if !self.quota.holds(&tally) {
            return Ok(false);
        }
        self.lock.rewind()?;
        self.lock.write_all(&postcard::to_stdvec(&tally)?)?;
        Ok(true)
    }

    fn read_tally(&mut self) -> Option<Tally> {
        let mut bytes = [0; 64];
        let length = self.lock.rewind().and_then(|()| self.lock.read(&mut bytes)).ok()?;
        let tally: Tally = postcard::from_bytes(&bytes[..length]).ok()?;
        tally.counted.elapsed().is_ok_and(|age| age < RECOUNT_AFTER).then_some(tally)
    }
}
