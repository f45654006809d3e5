//! Reftable, git's binary store of refs and reflogs, as its `technical/reftable` describes it.
//!
//! A *table* is a sorted file that never changes. A *stack* is a folder of tables, of which a later
//! one overrides the earlier. An update adds a table, and git merges them when it next writes.

mod read;
mod write;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions};
use gix::ObjectId;
use gix::actor::Signature;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::refs::Target;

use self::read::Table;
use super::{Layout, MAX_BYTES};
use crate::capabilities::workspace::open_regular;

const LIST: &str = "tables.list";
const LOCK: &str = "tables.list.lock";

/// Git may merge tables between our reading the list and our opening them.
const MAX_TRIES: usize = 5;

const MAGIC: &[u8] = b"REFT";
const REF_BLOCK: u8 = b'r';
const LOG_BLOCK: u8 = b'g';

/// What a record holds, in the low three bits of its second number.
const DELETION: u8 = 0;
const ONE_ID: u8 = 1;
const ID_AND_PEELED: u8 = 2;
const SYMBOLIC: u8 = 3;
const LOG_ENTRY: u8 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the repository's reftable is damaged: `git fsck` shows how")]
    Damaged,
    #[error("the repository's reftable is larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("git's refs are locked: wait for the other git to end, or delete a stale {LOCK}")]
    Locked,
    #[error("the repository's reftable cannot be used: {0}")]
    Io(#[from] io::Error),
}

type Result<T> = std::result::Result<T, Error>;

pub struct Stack {
    /// The oldest first.
    tables: Vec<Table>,
    list: Vec<u8>,
}

/// A stack that nobody else can add to until this drops.
pub struct LockedStack {
    pub stack: Stack,
    folder: Dir,
    /// Becomes the next list. None once it has.
    lock: Option<cap_std::fs::File>,
}

/// What one new table changes.
#[derive(Default)]
pub struct Update {
    /// None deletes the ref.
    pub refs: Vec<(BString, Option<ObjectId>)>,
    pub logs: Vec<LogEntry>,
}

pub struct LogEntry {
    pub name: BString,
    pub old: ObjectId,
    pub new: ObjectId,
    pub committer: Signature,
    pub message: BString,
}

/// The folder of the stack that holds the ref. A linked worktree has one for its own refs.
pub fn folder_for(layout: &Layout, name: &BStr) -> PathBuf {
    let own_prefixes = ["refs/bisect/", "refs/worktree/", "refs/rewritten/"];
    let is_own =
        !name.starts_with(b"refs/") || own_prefixes.iter().any(|own| name.starts_with_str(own));
    let top = if is_own { &layout.git_dir } else { &layout.common_dir };
    top.join("reftable")
}

pub fn lock_file(folder: &Path) -> PathBuf {
    folder.join(LOCK)
}

/// Follows no link in place of the folder.
fn open_folder(folder: &Path) -> io::Result<Dir> {
    let parent = super::parent_of(folder).ok_or(io::ErrorKind::NotFound)?;
    cap_fs_ext::DirExt::open_dir_nofollow(&parent, "reftable")
}

impl Stack {
    pub fn open(folder: &Path) -> Result<Self> {
        let folder = open_folder(folder)?;
        for _ in 1..MAX_TRIES {
            match Self::read(&folder) {
                Err(Error::Io(error)) if error.kind() == io::ErrorKind::NotFound => {}
                outcome => return outcome,
            }
        }
        Self::read(&folder)
    }

    fn read(folder: &Dir) -> Result<Self> {
        // Git makes the list with the first table.
        let list =
            if folder.exists(LIST) { super::read_in(folder, LIST) } else { Some(Vec::new()) };
        let list = list.ok_or(Error::Damaged)?;
        let mut room = MAX_BYTES as u64;
        let mut tables = Vec::new();
        for name in list.lines() {
            let name = name.to_str().ok().filter(|name| !name.contains(['/', '\\']));
            let (file, metadata) = open_regular(folder, name.ok_or(Error::Damaged)?.as_ref())?;
            room = room.checked_sub(metadata.len()).ok_or(Error::TooLarge)?;
            let mut bytes = Vec::with_capacity(metadata.len() as usize);
            file.take(metadata.len()).read_to_end(&mut bytes)?;
            tables.push(Table::parse(bytes)?);
        }
        Ok(Self { tables, list })
    }

    pub fn find(&self, name: &BStr) -> Result<Option<Target>> {
        for table in self.tables.iter().rev() {
            if let Some(value_or_deletion) = table.find(name)? {
                return Ok(value_or_deletion);
            }
        }
        Ok(None)
    }

    /// What the ref was set to by each entry of its reflog, the newest first.
    pub fn reflog(&self, name: &BStr) -> Result<Vec<ObjectId>> {
        let mut by_age = std::collections::BTreeMap::new();
        let mut room = MAX_BYTES;
        for table in &self.tables {
            by_age.extend(table.reflog(name, &mut room)?);
        }
        Ok(by_age.into_values().flatten().filter(|id| !id.is_null()).collect())
    }
}

impl LockedStack {
    pub fn open(folder: &Path) -> Result<Self> {
        let folder = open_folder(folder)?;
        let lock = match folder.open_with(LOCK, OpenOptions::new().write(true).create_new(true)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                return Err(Error::Locked);
            }
            opened => opened?,
        };
        // It exists before anything else can fail, so that dropping it deletes the lock.
        let stack = Stack { tables: Vec::new(), list: Vec::new() };
        let mut locked = Self { stack, folder, lock: Some(lock) };
        locked.stack = Stack::read(&locked.folder)?;
        Ok(locked)
    }

    /// Others see the whole update, or none of it.
    pub fn add(mut self, update: Update, hash: gix::hash::Kind) -> Result<()> {
        let last_index = self.stack.tables.last().map_or(0, |table| table.max_update_index);
        let index = last_index.checked_add(1).ok_or(Error::Damaged)?;
        let name =
            format!("0x{index:012x}-0x{index:012x}-{}.ref", &crate::base::hash::random_id()[..8]);
        let mut table = cap_tempfile::TempFile::new(&self.folder)?;
        table.write_all(&write::table(update, index, hash)?)?;
        table.as_file().sync_all()?;
        if let Ok(list) = self.folder.metadata(LIST) {
            // A repository that is shared with a group says so in its files' modes.
            table.as_file().set_permissions(list.permissions())?;
            self.folder.set_permissions(LOCK, list.permissions())?;
        }
        table.replace(&name)?;

        let lock = self.lock.as_mut().expect("only this function takes it");
        for line in self.stack.list.lines().chain([name.as_bytes()]) {
            lock.write_all(&[line, b"\n"].concat())?;
        }
        lock.sync_all()?;
        self.folder.rename(LOCK, &self.folder, LIST)?;
        self.lock = None;
        Ok(())
    }
}

impl Drop for LockedStack {
    fn drop(&mut self) {
        if self.lock.take().is_some() {
            let _ = self.folder.remove_file(LOCK);
        }
    }
}
