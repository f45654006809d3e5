//! toolpen's own folders, and all access to the files in them.
#![expect(clippy::disallowed_methods, reason = "this module owns toolpen's own files")]

pub mod marks;
pub mod quota;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

const USED: &str = "last-used";

#[derive(Clone)]
pub struct Home {
    pub config: PathBuf,
    pub state: PathBuf,
    pub cache: PathBuf,
}

impl Home {
    pub fn find() -> Result<Self> {
        if let Some(home) = std::env::var_os("TOOLPEN_HOME").filter(|home| !home.is_empty()) {
            let home = PathBuf::from(home);
            // A relative one would follow the working directory into a workspace.
            anyhow::ensure!(home.is_absolute(), "TOOLPEN_HOME must be an absolute path");
            return Ok(Self { state: home.join("state"), cache: home.join("cache"), config: home });
        }
        let base = etcetera::choose_base_strategy();
        let base = base.context("the home folder is unknown: set TOOLPEN_HOME")?;
        Ok(Self {
            config: base.config_dir().join("toolpen"),
            state: base.state_dir().unwrap_or_else(|| base.data_dir()).join("toolpen"),
            cache: base.cache_dir().join("toolpen"),
        })
    }

    pub fn plugins(&self) -> PathBuf {
        self.config.join("plugins")
    }

    /// A log that has passed `max_bytes` moves to `NAME.1`, in place of the one before.
    pub fn append_to_log(&self, name: &str, line: &[u8], max_bytes: u64) -> Result<()> {
        let path = self.state.join(name);
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create(true).append(true);
        let mut file = open_with_folder(&options, &path)?;
        file.write_all(line)?;
        if file.metadata()?.len() > max_bytes {
            let _turn = self.lock(name)?;
            if path.metadata().is_ok_and(|metadata| metadata.len() > max_bytes) {
                fs::rename(&path, path.with_added_extension("1"))?;
            }
        }
        Ok(())
    }

    /// Waits for the lock of that name, which every toolpen of this user shares.
    /// Dropping the file releases it, and so does the death of the process.
    pub fn lock(&self, name: &str) -> Result<File> {
        self.with_lock_file(name, |file| file.lock().map(|()| file))
    }

    pub fn is_locked(&self, name: &str) -> Result<bool> {
        self.with_lock_file(name, |file| Ok(file.try_lock().is_err()))
    }

    fn with_lock_file<T>(&self, name: &str, work: impl FnOnce(File) -> io::Result<T>) -> Result<T> {
        let folder = self.state.join("locks");
        open_with_folder(File::options().create(true).read(true).write(true), &folder.join(name))
            .and_then(work)
            .with_context(|| {
                format!(
                    "cannot take a lock in {} (TOOLPEN_HOME moves that folder)",
                    folder.display()
                )
            })
    }
}

/// Makes the folder too, the first time.
fn open_with_folder(options: &fs::OpenOptions, path: &Path) -> io::Result<File> {
    options.open(path).or_else(|_| {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        options.open(path)
    })
}

/// None if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    unless_missing(fs::read(path), path)
}

/// For a large file that is used at once, and is only ever replaced whole.
pub fn map(path: &Path) -> Result<memmap2::Mmap> {
    // SAFETY: replacing a file leaves the bytes of the old one as they are.
    let map = File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
    map.with_context(|| format!("cannot read {}", path.display()))
}

/// The sorted paths in a folder, which may be missing.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = unless_missing(paths, folder)?.unwrap_or_default();
    paths.sort();
    Ok(paths)
}

/// Writes atomically, for the owner only.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// A new file that only its owner can read and write. A missing folder is made private too.
pub fn create_private(path: &Path) -> Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create_new(true);
    let created = options.open(path).or_else(|_| {
        make_private_folder(path.parent().unwrap_or(path))?;
        options.open(path)
    });
    created.with_context(|| format!("cannot write {}", path.display()))
}

/// For reading and writing.
pub fn open_existing(path: &Path) -> Result<File> {
    File::options()
        .read(true)
        .write(true)
        .open(path)
        .with_context(|| format!("cannot open {}", path.display()))
}

/// A missing file is no error.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome.with_context(|| format!("cannot delete {}", path.display())),
    }
}

/// A missing folder is no error.
pub fn remove_folder(folder: &Path) -> Result<()> {
    unless_missing(fs::remove_dir_all(folder), folder).map(drop)
}

pub fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))
}

/// Makes a folder that only its owner can enter, and notes that it is in use.
pub fn use_folder(folder: &Path) -> Result<()> {
    let made = make_private_folder(folder).and_then(|()| fs::write(folder.join(USED), "\n"));
    made.with_context(|| format!("cannot write in {}", folder.display()))
}

fn make_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Deletes the neighbours of `folder` that [`use_folder`] has not seen for that long.
pub fn remove_unused_beside(folder: &Path, unused_for: Duration) {
    for other in folder.parent().and_then(|parent| list(parent).ok()).unwrap_or_default() {
        let used = other.join(USED).metadata().and_then(|metadata| metadata.modified());
        if used.is_ok_and(|used| used.elapsed().is_ok_and(|age| age > unused_for)) {
            let _ = remove_folder(&other);
        }
    }
}

fn unless_missing<T>(outcome: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match outcome {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        outcome => outcome.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}
