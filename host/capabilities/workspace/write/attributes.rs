//! What a file has besides its content, and keeps when a new file takes its place.

use std::fs::File;
use std::io;

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Attributes {
    mode: u32,
    user: u32,
    group: u32,
    /// Names and values. ACLs are among them.
    extended: Vec<(Vec<u8>, Vec<u8>)>,
}

#[cfg(unix)]
impl Attributes {
    pub fn of(file: &cap_std::fs::File) -> io::Result<Self> {
        use std::os::unix::fs::MetadataExt;

        use xattr::FileExt;

        let file = as_std(file)?;
        let metadata = file.metadata()?;
        let extended = file.list_xattr().into_iter().flatten().filter_map(|name| {
            let value = file.get_xattr(&name).ok()??;
            Some((name.into_encoded_bytes(), value))
        });
        Ok(Self {
            // Without set-user-id and set-group-id, which a write in place would clear as well.
            mode: metadata.mode() & 0o1777,
            user: metadata.uid(),
            group: metadata.gid(),
            extended: extended.collect(),
        })
    }

    /// Returns whether the file now has the right owner. Only root may give a file away.
    pub fn apply_to(&self, file: &cap_std::fs::File) -> io::Result<bool> {
        use std::os::unix::ffi::OsStrExt;
        use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

        use xattr::FileExt;

        let file = as_std(file)?;
        let _ = fchown(&file, None, Some(self.group));
        let _ = fchown(&file, Some(self.user), None);
        for (name, value) in &self.extended {
            // Some are the system's to set.
            let _ = file.set_xattr(std::ffi::OsStr::from_bytes(name), value);
        }
        file.set_permissions(PermissionsExt::from_mode(self.mode))?;
        Ok(file.metadata()?.uid() == self.user)
    }
}

/// Elsewhere there is only a read-only mark, and a file that has it is not changed.
#[cfg(not(unix))]
impl Attributes {
    pub fn of(_: &cap_std::fs::File) -> io::Result<Self> {
        Ok(Self::default())
    }

    pub fn apply_to(&self, _: &cap_std::fs::File) -> io::Result<bool> {
        Ok(true)
    }
}

/// cap-std's own type has no way to set an owner or a time.
pub fn as_std(file: &cap_std::fs::File) -> io::Result<File> {
    Ok(file.try_clone()?.into_std())
}
