//! The file operations that differ between platforms.

use std::ffi::OsStr;
use std::fs::File;
use std::io;

use cap_std::fs::{Dir, Metadata};

/// Makes `new` stand in for `old`: owner, mode and extended attributes, ACLs among them.
#[cfg(unix)]
pub fn copy_attributes(old: &File, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    use xattr::FileExt;

    let metadata = old.metadata()?;
    // Only root may give a file away, and some attributes are the system's to set.
    let _ = fchown(new, None, Some(metadata.gid()));
    let _ = fchown(new, Some(metadata.uid()), None);
    for name in old.list_xattr().into_iter().flatten() {
        if let Ok(Some(value)) = old.get_xattr(&name) {
            let _ = new.set_xattr(&name, &value);
        }
    }
    // Without set-user-id and set-group-id, which a write in place would clear as well.
    new.set_permissions(PermissionsExt::from_mode(metadata.mode() & 0o1777))
}

#[cfg(not(unix))]
pub fn copy_attributes(old: &File, new: &File) -> io::Result<()> {
    new.set_permissions(old.metadata()?.permissions())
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
pub struct Stamp {
    pub modified: (i64, i64),
    /// None where the platform does not keep it.
    pub changed: Option<(i64, i64)>,
    pub is_executable: Option<bool>,
}

impl Stamp {
    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Self {
        use cap_std::fs::MetadataExt;
        Self {
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: Some((metadata.ctime(), metadata.ctime_nsec())),
            is_executable: Some(metadata.mode() & 0o100 != 0),
        }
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
