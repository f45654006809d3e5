//! The file operations that differ between platforms.

use std::ffi::{OsStr, OsString};
use std::io;

use cap_std::fs::{Dir, FileType, Metadata};

/// Whether the system would let this user write to the file in place.
#[cfg(unix)]
pub fn may_write(folder: &Dir, name: &OsStr) -> bool {
    use rustix::fs::{Access, AtFlags, accessat};
    accessat(folder, name, Access::WRITE_OK, AtFlags::empty()) != Err(rustix::io::Errno::ACCESS)
}

#[cfg(not(unix))]
pub fn may_write(_: &Dir, _: &OsStr) -> bool {
    true
}

/// `target` is what `read_link_contents` gave, as bytes.
pub fn make_link(folder: &Dir, name: &OsStr, target: &[u8]) -> io::Result<()> {
    use gix::bstr::ByteSlice;
    cfg_select! {
        unix => folder.symlink_contents(target.to_path_lossy(), name),
        _ => folder.symlink_file(target.to_path_lossy(), name),
    }
}

/// Renames, or fails with `AlreadyExists`, in one step.
pub fn rename_if_free(from: &Dir, name: &OsStr, to: &Dir, new_name: &OsStr) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    match rustix::fs::renameat_with(from, name, to, new_name, rustix::fs::RenameFlags::NOREPLACE) {
        // Network file systems lack the flag.
        Err(rustix::io::Errno::INVAL | rustix::io::Errno::NOTSUP) => {}
        outcome => return Ok(outcome?),
    }
    from.hard_link(name, to, new_name)?;
    from.remove_file(name)
}

#[cfg(unix)]
pub fn is_same_file(a: &Metadata, b: &Metadata) -> bool {
    use cap_std::fs::MetadataExt;
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

#[cfg(not(unix))]
pub fn is_same_file(_: &Metadata, _: &Metadata) -> bool {
    false
}

/// What git records of a file besides its content. Times are seconds and nanoseconds.
pub struct FileStamp {
    pub modified: (i64, i64),
    /// None where the platform does not keep it.
    pub changed: Option<(i64, i64)>,
    pub is_executable: Option<bool>,
}

impl FileStamp {
    /// A number that changes when the file does.
    pub fn hash(metadata: &Metadata) -> u64 {
        use std::hash::{Hash, Hasher};
        let (Self { modified, changed, .. }, mut hasher) =
            (Self::of(metadata), xxhash_rust::xxh3::Xxh3Default::new());
        (modified, changed, metadata.len()).hash(&mut hasher);
        hasher.finish()
    }

    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Self {
        use cap_std::fs::MetadataExt;
        Self {
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: Some((metadata.ctime(), metadata.ctime_nsec())),
            is_executable: Some(metadata.mode() & 0o100 != 0),
        }
    }

    /// The file's device, inode, owner and group.
    #[cfg(unix)]
    pub fn identity(metadata: &Metadata) -> [u64; 4] {
        use cap_std::fs::MetadataExt;
        [metadata.dev(), metadata.ino(), metadata.uid().into(), metadata.gid().into()]
    }

    #[cfg(not(unix))]
    pub fn identity(_: &Metadata) -> [u64; 4] {
        [0; 4]
    }

    #[cfg(not(unix))]
    pub fn of(metadata: &Metadata) -> Self {
        let age = metadata
            .modified()
            .ok()
            .and_then(|time| time.into_std().duration_since(std::time::UNIX_EPOCH).ok());
        let age = age.unwrap_or_default();
        Self {
            modified: (age.as_secs() as i64, age.subsec_nanos().into()),
            changed: None,
            is_executable: None,
        }
    }
}

/// Opens a subfolder for `entries`, following no link. cap-std would open it three times over,
/// and that is most of what a walk costs.
#[cfg(target_os = "linux")]
pub fn open_for_listing(folder: &Dir, name: &OsStr) -> io::Result<Dir> {
    use rustix::fs::{Mode, OFlags, openat};
    debug_assert!(name != ".." && !name.as_encoded_bytes().contains(&b'/'));
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(Dir::from_std_file(openat(folder, name, flags, Mode::empty())?.into()))
}

#[cfg(not(target_os = "linux"))]
pub fn open_for_listing(folder: &Dir, name: &OsStr) -> io::Result<Dir> {
    cap_fs_ext::DirExt::open_dir_nofollow(folder, name)
}

/// The names in a folder that `open_for_listing` has just opened.
#[cfg(target_os = "linux")]
pub fn entries(folder: &Dir) -> io::Result<Vec<(OsString, FileType)>> {
    use std::os::unix::ffi::OsStrExt;

    let mut buffer = [std::mem::MaybeUninit::uninit(); 8192];
    let mut listing = rustix::fs::RawDir::new(folder, &mut buffer);
    let mut entries = Vec::new();
    while let Some(entry) = listing.next().transpose()? {
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        let kind = match entry.file_type() {
            _ if name == "." || name == ".." => continue,
            rustix::fs::FileType::RegularFile => FileType::file(),
            rustix::fs::FileType::Directory => FileType::dir(),
            _ => match folder.symlink_metadata(name) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                metadata => metadata?.file_type(),
            },
        };
        entries.push((name.to_owned(), kind));
    }
    Ok(entries)
}

#[cfg(not(target_os = "linux"))]
pub fn entries(folder: &Dir) -> io::Result<Vec<(OsString, FileType)>> {
    folder
        .entries()?
        .map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))))
        .collect()
}
