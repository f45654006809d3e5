//! What a file's metadata tells git, without the file being read.

use cap_std::fs::Metadata;
use gix::index::entry::Stat;
use gix::index::entry::stat::Time;
use gix::index::{Entry, State};
use gix::objs::tree::EntryKind;

use crate::capabilities::workspace::FileStamp;
use crate::capabilities::workspace::git_dir::Settings;

/// Which parts of a file's mode the file system can be trusted to keep.
#[derive(Clone, Copy)]
pub struct Modes {
    has_executables: bool,
    has_links: bool,
}

impl Modes {
    pub fn of(settings: &Settings) -> Self {
        Self {
            has_executables: settings.flag("core.fileMode", true),
            has_links: settings.flag("core.symlinks", true),
        }
    }

    /// What the file system cannot say is taken from `old`, the kind that the index has.
    pub fn kind_of(self, metadata: &Metadata, old: Option<EntryKind>) -> EntryKind {
        let is_executable = match FileStamp::of(metadata).is_executable {
            Some(on_disk) if self.has_executables => on_disk,
            _ => old == Some(EntryKind::BlobExecutable),
        };
        if metadata.is_symlink() || (old == Some(EntryKind::Link) && !self.has_links) {
            EntryKind::Link
        } else if is_executable {
            EntryKind::BlobExecutable
        } else {
            EntryKind::Blob
        }
    }
}

/// As the index stores it, with every number cut to 32 bits.
pub fn stat_of(metadata: &Metadata) -> Stat {
    let stamp = FileStamp::of(metadata);
    let time = |(seconds, nanoseconds): (i64, i64)| Time {
        secs: seconds as u32,
        nsecs: nanoseconds as u32,
    };
    let [dev, ino, uid, gid] = FileStamp::identity(metadata).map(|number| number as u32);
    let ctime = time(stamp.changed.unwrap_or(stamp.modified));
    Stat { mtime: time(stamp.modified), ctime, dev, ino, uid, gid, size: metadata.len() as u32 }
}

/// Whether the file looks as it did when it was staged.
pub fn is_untouched(entry: &Entry, metadata: &Metadata, index: &State) -> bool {
    let then = &entry.stat;
    let now = stat_of(metadata);
    let is_same = |then: Time, now: Time| {
        then.secs == now.secs && (then.nsecs == 0 || then.nsecs == now.nsecs)
    };
    let has_ctime = FileStamp::of(metadata).changed.is_some();
    // A size of 0 is how git marks an entry whose times are not to be believed.
    let is_marked = then.size == 0 && !entry.id.is_empty_blob();
    then.size == now.size
        && is_same(then.mtime, now.mtime)
        && (!has_ctime || is_same(then.ctime, now.ctime))
        && !is_marked
        && !is_racy(entry, index)
}

/// Whether the file was written in the same instant as the index, and so may have changed unseen.
pub fn is_racy(entry: &Entry, index: &State) -> bool {
    let Time { secs, nsecs } = entry.stat.mtime;
    // Without nanoseconds, it may be from any moment of its second.
    let staged = (i64::from(secs), if nsecs == 0 { u32::MAX } else { nsecs });
    staged >= (index.timestamp().unix_seconds(), index.timestamp().nanoseconds())
}
