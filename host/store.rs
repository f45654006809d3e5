//! The store capability: a folder of small files for each plugin.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::home::{self, Home};
use crate::wit::store::Shelf;

const LONGEST_KEY: usize = 100;
const MOST_BYTES: u64 = 64 << 20;
const MOST_ENTRIES: usize = 5000;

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
        let _turn = self.home.lock(&format!("store-{}", self.plugin))?;
        if !is_expected(home::read(&path)?) {
            return Ok(false);
        }
        self.make_room(&path, value.len() as u64)?;
        home::write(&path, value).map(|()| true)
    }

    fn make_room(&self, path: &PathBuf, size: u64) -> Result<()> {
        let others = home::list(&self.folder())?.into_iter().filter(|other| other != path);
        let described = others.filter_map(|path| {
            path.metadata().ok().map(|metadata| (metadata.modified().ok(), metadata.len(), path))
        });
        let mut entries: Vec<_> = described.collect();
        entries.sort_unstable_by(|a, b| b.cmp(a));
        let mut total = size + entries.iter().map(|(_, size, _)| size).sum::<u64>();
        while total > MOST_BYTES || entries.len() >= MOST_ENTRIES {
            ensure!(
                self.shelf == Shelf::Cache && size <= MOST_BYTES,
                "the plugin's store is full: it holds at most {} MiB in {MOST_ENTRIES} entries",
                MOST_BYTES >> 20
            );
            let (_, size, oldest) = entries.pop().expect("the new entry fits alone");
            home::remove(&oldest)?;
            total -= size;
        }
        Ok(())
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
