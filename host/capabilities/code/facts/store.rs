//! Keeps facts by the content that they were read from: in memory, and in the cache folder, where
//! every toolpen of this user finds them.

use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use foldhash::HashMap;
use sha2::{Digest, Sha256};

use super::Facts;
use crate::base::hash;
use crate::base::home::quota::{Quota, WhenFull};
use crate::base::home::{self, Home};
use crate::base::threads::Unpoisoned;

const MAX_IN_MEMORY: usize = 64 << 20;
const MAX_ON_DISK: u64 = 1 << 30;
const MAX_FILES: u64 = 200_000;
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 3600);

/// A shorter text is parsed about as quickly as its facts are stored.
const MIN_BYTES_TO_STORE: usize = 1024;

/// Differs between any two builds, so that none reads facts which another has worked out.
static BUILD: LazyLock<String> = LazyLock::new(|| {
    let binary = std::env::current_exe().and_then(|path| path.metadata());
    match binary.and_then(|binary| Ok((binary.len(), binary.modified()?))) {
        Ok(stamp) => format!("{stamp:?}"),
        Err(_) => hash::random_id(),
    }
});

type Key = [u8; 32];

pub struct FactStore {
    home: Home,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    facts: HashMap<Key, Arc<Facts>>,
    size: usize,
}

impl FactStore {
    pub fn new(home: Home) -> Self {
        Self { home, memory: Mutex::default() }
    }

    /// `kind` names the way in which the text is read. Only the text of a file is worth `lasting`.
    pub fn get(
        &self,
        kind: &str,
        text: &str,
        lasting: bool,
        extract: impl FnOnce() -> Facts,
    ) -> Arc<Facts> {
        let parts = [&BUILD, "\0", kind, "\0", text];
        let key: Key = parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize().into();
        if let Some(facts) = self.memory.locked().facts.get(&key) {
            return facts.clone();
        }
        let lasting = lasting && text.len() >= MIN_BYTES_TO_STORE;
        let stored = if lasting { self.read(&key) } else { None };
        let facts = Arc::new(stored.unwrap_or_else(|| {
            let facts = extract();
            // Without a cache, answers only take longer.
            if lasting && facts.failure.is_none() {
                let _ = self.write(&key, &facts);
            }
            facts
        }));
        if facts.is_worth_retrying {
            return facts;
        }
        let mut memory = self.memory.locked();
        if memory.size > MAX_IN_MEMORY {
            *memory = Memory::default();
        }
        memory.size += facts.size();
        memory.facts.insert(key, facts.clone());
        facts
    }

    fn read(&self, key: &Key) -> Option<Facts> {
        let stored = home::read(&self.path_of(key)).ok()??;
        postcard::from_bytes(hash::without_checksum(&stored)?).ok()
    }

    /// It writes in place. A reader that comes too early finds no checksum, and parses the text.
    fn write(&self, key: &Key, facts: &Facts) -> anyhow::Result<()> {
        let bytes = hash::with_checksum(postcard::to_stdvec(facts)?);
        let path = self.path_of(key);
        let quota = Quota {
            folder: self.folder(),
            max_bytes: MAX_ON_DISK,
            max_files: MAX_FILES,
            when_full: WhenFull::DeleteOldest { max_age: MAX_AGE },
        };
        if quota.lock(&self.home, "facts")?.reserve(&path, bytes.len() as u64)? {
            home::remove(&path)?;
            home::create_private(&path)?.write_all(&bytes)?;
        }
        Ok(())
    }

    fn folder(&self) -> PathBuf {
        self.home.cache.join("facts")
    }

    fn path_of(&self, key: &Key) -> PathBuf {
        self.folder().join(hex::encode(key))
    }
}
