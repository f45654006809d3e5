//! tantivy's view of the index's folder, without memory maps. Touching a map of a file that was
//! truncated meanwhile kills the process, so the files are read instead.
#![expect(clippy::disallowed_methods, reason = "this module owns the index's folder")]

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, Weak};

use tantivy::HasLen;
use tantivy::directory::error::{DeleteError, LockError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    Directory, DirectoryLock, FileHandle, Lock, MmapDirectory, OwnedBytes, WatchCallback,
    WatchHandle, WritePtr,
};

use crate::base::threads::Unpoisoned;

/// The files that some query may still use. A segment's files never change, and their names are unique.
static IN_MEMORY: LazyLock<Mutex<HashMap<PathBuf, Weak<[u8]>>>> = LazyLock::new(Mutex::default);

/// Everything but reading is left to tantivy's own directory.
#[derive(Clone, Debug)]
pub struct UnmappedDirectory {
    folder: PathBuf,
    inner: MmapDirectory,
}

/// A file that is read a range at a time.
#[derive(Debug)]
struct OnDisk {
    file: Mutex<File>,
    length: usize,
}

impl UnmappedDirectory {
    pub fn open(folder: &Path) -> anyhow::Result<Self> {
        Ok(Self { folder: folder.into(), inner: MmapDirectory::open(folder)? })
    }
}

/// The records are large and are read once. Queries use the other files, and never touch the disk.
fn open_file(path: &Path) -> io::Result<Arc<dyn FileHandle>> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len() as usize;
    if path.extension().is_some_and(|extension| extension == "store") {
        return Ok(Arc::new(OnDisk { file: Mutex::new(file), length }));
    }
    let known = IN_MEMORY.locked().get(path).and_then(Weak::upgrade);
    if let Some(bytes) = known.filter(|bytes| bytes.len() == length) {
        return Ok(Arc::new(OwnedBytes::new(bytes)));
    }
    let mut bytes: Arc<[u8]> = std::iter::repeat_n(0, length).collect();
    file.read_exact(Arc::get_mut(&mut bytes).expect("it is new"))?;
    let mut in_memory = IN_MEMORY.locked();
    in_memory.retain(|_, bytes| bytes.strong_count() > 0);
    in_memory.insert(path.into(), Arc::downgrade(&bytes));
    Ok(Arc::new(OwnedBytes::new(bytes)))
}

impl HasLen for OnDisk {
    fn len(&self) -> usize {
        self.length
    }
}

impl FileHandle for OnDisk {
    fn read_bytes(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        let mut bytes = vec![0; range.len()];
        let mut file = self.file.locked();
        file.seek(SeekFrom::Start(range.start as u64))?;
        file.read_exact(&mut bytes)?;
        Ok(OwnedBytes::new(bytes))
    }
}

impl Directory for UnmappedDirectory {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        open_file(&self.folder.join(path)).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => OpenReadError::FileDoesNotExist(path.into()),
            _ => OpenReadError::wrap_io_error(error, path.into()),
        })
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        self.inner.delete(path)
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        self.inner.exists(path)
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        self.inner.open_write(path)
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        self.inner.atomic_read(path)
    }

    fn atomic_write(&self, path: &Path, data: &[u8]) -> io::Result<()> {
        self.inner.atomic_write(path, data)
    }

    fn sync_directory(&self) -> io::Result<()> {
        self.inner.sync_directory()
    }

    fn acquire_lock(&self, lock: &Lock) -> Result<DirectoryLock, LockError> {
        self.inner.acquire_lock(lock)
    }

    fn watch(&self, callback: WatchCallback) -> tantivy::Result<WatchHandle> {
        self.inner.watch(callback)
    }
}
