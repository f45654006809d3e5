//! Learns of new entries in a set of folders. The reports are read on demand, not by a thread, so
//! none that the system has made can be missed. Only Linux offers that.

#[cfg(target_os = "linux")]
pub use self::inotify::FolderWatch;
#[cfg(not(target_os = "linux"))]
pub use self::unsupported::FolderWatch;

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

    /// The user's editor needs some of the system's watches too.
    const MAX_FOLDERS: usize = 50_000;

    /// Each folder has a `T`, which comes back with its new entries.
    pub struct FolderWatch<T> {
        reports: OwnedFd,
        folders: HashMap<i32, (PathBuf, T)>,
        top: PathBuf,
        top_watch: i32,
    }

    impl<T: Clone> FolderWatch<T> {
        /// None if the system has no watches to spare.
        pub fn new(top: &Path) -> Option<Self> {
            let reports = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            let top_watch = watch(&reports, top).ok()?;
            Some(Self { reports, folders: HashMap::new(), top: top.into(), top_watch })
        }

        /// False if an entry could now appear unreported.
        pub fn add(&mut self, folder: &Path, value: T) -> bool {
            match watch(&self.reports, folder) {
                Ok(id) => {
                    self.folders.insert(id, (folder.into(), value));
                    self.folders.len() <= MAX_FOLDERS
                }
                Err(error) => matches!(error, Errno::NOENT | Errno::NOTDIR | Errno::ACCESS),
            }
        }

        /// What has appeared since the last call. None if reports were lost, or if another folder
        /// has taken the top one's place.
        pub fn arrivals(&mut self) -> Option<Vec<(PathBuf, T)>> {
            if watch(&self.reports, &self.top) != Ok(self.top_watch) {
                return None;
            }
            let mut buffer = [MaybeUninit::uninit(); 4096];
            let mut reader = inotify::Reader::new(&self.reports, &mut buffer);
            let mut arrivals = Vec::new();
            loop {
                let event = match reader.next() {
                    Err(Errno::AGAIN) => return Some(arrivals),
                    event => {
                        event.ok().filter(|it| !it.events().contains(ReadFlags::QUEUE_OVERFLOW))?
                    }
                };
                if let (Some((folder, value)), Some(name)) =
                    (self.folders.get(&event.wd()), event.file_name())
                {
                    arrivals.push((folder.join(OsStr::from_bytes(name.to_bytes())), value.clone()));
                }
            }
        }
    }

    /// A folder that is watched already keeps its number.
    fn watch(reports: &OwnedFd, folder: &Path) -> Result<i32, Errno> {
        let flags = WatchFlags::CREATE | WatchFlags::MOVED_TO | WatchFlags::ONLYDIR;
        inotify::add_watch(reports, folder, flags)
    }
}

#[cfg(not(target_os = "linux"))]
mod unsupported {
    use std::path::{Path, PathBuf};

    pub struct FolderWatch<T>(std::marker::PhantomData<T>);

    impl<T> FolderWatch<T> {
        pub fn new(_: &Path) -> Option<Self> {
            None
        }

        pub fn add(&mut self, _: &Path, _: T) -> bool {
            false
        }

        pub fn arrivals(&mut self) -> Option<Vec<(PathBuf, T)>> {
            None
        }
    }
}
