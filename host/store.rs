//! The store capability: a folder of small files for each plugin.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::home::{self, Home};
use crate::quota::{LockedQuota, Quota, WhenFull};
use crate::wit::store::Shelf;

const LONGEST_KEY: usize = 100;
const MOST_BYTES: u64 = 64 << 20;
const MOST_ENTRIES: u64 = 5000;

/// Several reviews of a very large change fit.
const MOST_CACHED_ENTRIES: u64 = 20_000;

pub struct Store<'a> {
    pub home: &'a Home,
    pub plugin: &'a str,
    pub shelf: Shelf,
}

impl Store<'_> {
    pub fn remove_all(home: &Home, plugin: &str) -> Result<()> {
        let remove = |shelf| home::remove_folder(&Store { home, plugin, shelf }.folder());
        [Shelf::State, Shelf::Cache].into_iter().try_for_each(remove)
    }

    pub fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        home::read(&self.path(key)?)
    }

    /// Writes if `is_expected` accepts the present value, and says whether it did.
    pub fn set_if(
        &self,
        key: &str,
        value: &[u8],
        is_expected: impl FnOnce(Option<Vec<u8>>) -> bool,
    ) -> Result<bool> {
        let path = self.path(key)?;
        let mut quota = self.lock_quota()?;
        if !is_expected(home::read(&path)?) {
            return Ok(false);
        }
        ensure!(
            quota.reserve(&path, value.len() as u64)?,
            "the plugin's store is full: it holds at most {} MiB in {MOST_ENTRIES} entries",
            MOST_BYTES >> 20
        );
        home::write(&path, value).map(|()| true)
    }

    fn lock_quota(&self) -> Result<LockedQuota> {
        let (kind, most_files, when_full) = match self.shelf {
            Shelf::State => ("store", MOST_ENTRIES, WhenFull::Refuse),
            Shelf::Cache => {
                ("cache", MOST_CACHED_ENTRIES, WhenFull::DeleteOldest { most_age: Duration::MAX })
            }
        };
        let quota = Quota { folder: self.folder(), most_bytes: MOST_BYTES, most_files, when_full };
        quota.lock(self.home, &format!("{kind}-{}", self.plugin))
    }

    fn path(&self, key: &str) -> Result<PathBuf> {
        let is_plain =
            key.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.'));
        ensure!(
            is_plain && (1..=LONGEST_KEY).contains(&key.len()) && !key.starts_with('.'),
            "a store key is 1 to {LONGEST_KEY} characters of a-z, 0-9, -, _ and ., and does not start with a dot"
        );
        Ok(self.folder().join(key))
    }

    fn folder(&self) -> PathBuf {
        let top = if self.shelf == Shelf::Cache { &self.home.cache } else { &self.home.state };
        top.join("store").join(self.plugin)
    }
}
