//! Where a repository keeps its files, and what its settings say. Both the workspace and the git
//! capability need that, and neither may believe it: nothing here runs or shows what it reads.
#![expect(clippy::disallowed_methods, reason = "a git directory may lie outside the roots")]

mod hooks;
mod includes;
mod index;
mod layout;
mod obeyed;
pub mod reftable;
mod settings;

use std::io::Read;
use std::path::Path;

pub use self::index::{MAX_BYTES, Tracked, read_index};
pub use self::layout::{Layout, enclosing_work_tree, is_git_directory};
pub use self::obeyed::{Obeyed, Role, obeyed_paths};
pub use self::settings::Settings;

pub const MAX_FILE_BYTES: u64 = 4 << 20;

/// The content of a regular file. A link, a pipe, a missing file or a huge one gives none.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    read_in(&parent_of(path)?, path.file_name()?)
}

/// The first bytes of a regular file of any size.
pub fn read_start(path: &Path, length: u64) -> Option<Vec<u8>> {
    let (file, _) =
        crate::capabilities::workspace::open_regular(&parent_of(path)?, path.file_name()?).ok()?;
    let mut bytes = Vec::new();
    file.take(length).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn parent_of(path: &Path) -> Option<cap_std::fs::Dir> {
    cap_std::fs::Dir::open_ambient_dir(path.parent()?, cap_std::ambient_authority()).ok()
}

pub fn read_in(folder: &cap_std::fs::Dir, name: impl AsRef<std::ffi::OsStr>) -> Option<Vec<u8>> {
    let (file, metadata) =
        crate::capabilities::workspace::open_regular(folder, name.as_ref()).ok()?;
    let mut bytes = Vec::with_capacity(metadata.len().min(MAX_FILE_BYTES) as usize + 1);
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).ok()?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        tracing::warn!(
            "{:?} is over {} MiB, and was not read",
            name.as_ref(),
            MAX_FILE_BYTES >> 20
        );
        return None;
    }
    Some(bytes)
}
