//! Learns of changes in a set of folders. The reports are read on demand, not by a thread, so
//! none that the system has made can be missed. Only Linux offers that.

#[cfg(target_os = "linux")]
pub use self::inotify::FolderWatch;
#[cfg(not(target_os = "linux"))]
pub use self::unsupported::FolderWatch;

#[derive(Clone, Copy)]
pub enum Events {
    NewEntries,
    /// Also entries that go, and those whose content or attributes change.
    Changes,
}

#[cfg(target_os = "linux")]
mod inotify {
    use std::collections::HashMap;
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::Events;

    /// File systems that another machine or program can change unreported, by their numbers in
    /// statfs(2): NFS, three kinds of SMB, FUSE, 9P, Ceph, AFS, VirtualBox, Lustre and GPFS.
    const REMOTE: [u32; 11] = [
        0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x65735546, 0x01021997, 0x00c36400, 0x5346414f,
        0x786f4256, 0x0bd00bd0, 0x47504653,
    ];

    /// The user's editor needs some of the system's watches too.
    const MAX_FOLDERS: usize = 50_000;

    /// Each folder has a `T`, which comes back with the reports of its entries.
    pub struct FolderWatch<T> {
        reports: OwnedFd,
        folders: HashMap<i32, (PathBuf, T)>,
        top: PathBuf,
        top_watch: i32,
        flags: WatchFlags,
    }

    impl<T: Clone> FolderWatch<T> {
        /// None if the system has no watches to spare, or cannot see every change there.
        pub fn new(top: &Path, events: Events) -> Option<Self> {
            if REMOTE.contains(&(rustix::fs::statfs(top).ok()?.f_type as u32)) {
                return None;
            }
            let mut flags = WatchFlags::CREATE | WatchFlags::MOVED_TO | WatchFlags::ONLYDIR;
            if let Events::Changes = events {
                flags |= WatchFlags::DELETE | WatchFlags::MOVED_FROM | WatchFlags::ATTRIB;
                // A write through a memory map shows only when the file is closed.
                flags |= WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE;
            }
            let reports = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            let top_watch = inotify::add_watch(&reports, top, flags).ok()?;
            Some(Self { reports, folders: HashMap::new(), top: top.into(), top_watch, flags })
        }

        /// For a new walk, which adds those that are still wanted.
        pub fn forget_folders(&mut self) {
            self.folders.clear();
        }

        /// False if an entry could now appear unreported.
        pub fn add(&mut self, folder: &Path, value: T) -> bool {
            match self.watch(folder) {
                Ok(id) => {
                    self.folders.insert(id, (folder.into(), value));
                    self.folders.len() <= MAX_FOLDERS
                }
                Err(error) => matches!(error, Errno::NOENT | Errno::NOTDIR | Errno::ACCESS),
            }
        }

        /// The entries reported since the last call. None if reports were lost, or if another folder
        /// has taken the top one's place.
        pub fn reports(&mut self) -> Option<Vec<(PathBuf, T)>> {
            if self.watch(&self.top) != Ok(self.top_watch) {
                return None;
            }
            let mut buffer = [MaybeUninit::uninit(); 4096];
            let mut reader = inotify::Reader::new(&self.reports, &mut buffer);
            let mut entries = Vec::new();
            loop {
                let event = match reader.next() {
                    Err(Errno::AGAIN) => return Some(entries),
                    event => {
                        event.ok().filter(|it| !it.events().contains(ReadFlags::QUEUE_OVERFLOW))?
                    }
                };
                if let (Some((folder, value)), Some(name)) =
                    (self.folders.get(&event.wd()), event.file_name())
                {
                    entries.push((folder.join(OsStr::from_bytes(name.to_bytes())), value.clone()));
                }
            }
        }

        /// A folder that is watched already keeps its number.
        fn watch(&self, folder: &Path) -> Result<i32, Errno> {
            inotify::add_watch(&self.reports, folder, self.flags)
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod unsupported {
    use std::path::{Path, PathBuf};

    pub struct FolderWatch<T>(std::marker::PhantomData<T>);

    impl<T> FolderWatch<T> {
        pub fn new(_: &Path, _: super::Events) -> Option<Self> {
            None
        }

        pub fn forget_folders(&mut self) {}

        pub fn add(&mut self, _: &Path, _: T) -> bool {
            false
        }

        pub fn reports(&mut self) -> Option<Vec<(PathBuf, T)>> {
            None
        }
    }
}
