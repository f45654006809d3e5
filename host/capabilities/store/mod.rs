//! The store capability: two folders of small files for each plugin, one kept and one a cache.

use std::path::PathBuf;
use std::time::Duration;

use crate::base::home::quota::{LockedQuota, Quota, WhenFull};
use crate::base::home::{self, Home};

const MAX_KEY_BYTES: usize = 100;
const MAX_BYTES: u64 = 64 << 20;
const MAX_ENTRIES: u64 = 5000;

/// Several reviews of a very large change fit.
const MAX_CACHED_ENTRIES: u64 = 20_000;

/// One plugin's data.
pub struct Store {
    home: Home,
    plugin: String,
}

#[derive(Clone, Copy)]
pub enum Area {
    /// Kept. When it is full, writes fail.
    State,
    /// When it is full, the oldest entries go.
    Cache,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "a store key is 1 to {MAX_KEY_BYTES} characters of a-z, 0-9, -, _ and ., and does not start with a dot"
    )]
    InvalidKey,
    #[error("the plugin's store is full: it holds at most {} MiB in {MAX_ENTRIES} entries", MAX_BYTES >> 20)]
    Full,
    #[error("{0:#}")]
    Io(anyhow::Error),
}

type Result<T> = std::result::Result<T, Error>;

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self::Io(error)
    }
}

impl Store {
    pub fn new(home: Home, plugin: &str) -> Self {
        Self { home, plugin: plugin.into() }
    }

    pub fn get(&self, area: Area, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(home::read(&self.path(area, key)?)?)
    }

    /// Sorted.
    pub fn keys(&self, area: Area) -> Result<Vec<String>> {
        let paths = home::list(&self.folder(area))?;
        let names = paths.iter().filter_map(|path| path.file_name()?.to_str());
        // The others are files that are still being written.
        Ok(names.filter(|name| is_key(name)).map(Into::into).collect())
    }

    /// Writes if `is_expected` accepts the present value, and says whether it did.
    pub fn set_if(
        &self,
        area: Area,
        key: &str,
        value: &[u8],
        is_expected: impl FnOnce(Option<Vec<u8>>) -> bool,
    ) -> Result<bool> {
        let path = self.path(area, key)?;
        let mut quota = self.lock_quota(area)?;
        if !is_expected(home::read(&path)?) {
            return Ok(false);
        }
        if !quota.reserve(&path, value.len() as u64)? {
            return Err(Error::Full);
        }
        home::write(&path, value)?;
        Ok(true)
    }

    /// A missing key is no error.
    pub fn delete(&self, area: Area, key: &str) -> Result<()> {
        let path = self.path(area, key)?;
        // The lock keeps this from falling between the two halves of a `set_if`.
        let _lock = self.lock_quota(area)?;
        Ok(home::remove(&path)?)
    }

    pub fn delete_all(&self) -> Result<()> {
        home::remove_folder(&self.folder(Area::State))?;
        Ok(home::remove_folder(&self.folder(Area::Cache))?)
    }

    fn lock_quota(&self, area: Area) -> Result<LockedQuota> {
        let (kind, max_files, when_full) = match area {
            Area::State => ("store", MAX_ENTRIES, WhenFull::Refuse),
            Area::Cache => {
                ("cache", MAX_CACHED_ENTRIES, WhenFull::DeleteOldest { max_age: Duration::MAX })
            }
        };
        let quota = Quota { folder: self.folder(area), max_bytes: MAX_BYTES, max_files, when_full };
        Ok(quota.lock(&self.home, &format!("{kind}-{}", self.plugin))?)
    }

    fn path(&self, area: Area, key: &str) -> Result<PathBuf> {
        if is_key(key) { Ok(self.folder(area).join(key)) } else { Err(Error::InvalidKey) }
    }

    fn folder(&self, area: Area) -> PathBuf {
        let top = match area {
            Area::State => &self.home.state,
            Area::Cache => &self.home.cache,
        };
        top.join("store").join(&self.plugin)
    }
}

fn is_key(name: &str) -> bool {
    let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.');
    name.bytes().all(is_plain)
        && (1..=MAX_KEY_BYTES).contains(&name.len())
        && !name.starts_with('.')
}
