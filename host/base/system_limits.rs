//! What `ulimit` allows this process. None means no limit.

#[cfg(unix)]
use rustix::process::Resource;
#[cfg(unix)]
use rustix::process::getrlimit;

macro_rules! limit {
    ($resource:ident) => {
        cfg_select! {
            unix => getrlimit(Resource::$resource).current.and_then(|limit| limit.try_into().ok()),
            _ => None,
        }
    };
}

pub fn threads() -> Option<usize> {
    limit!(Nproc)
}

pub fn address_space() -> Option<usize> {
    limit!(As)
}

pub fn open_files() -> Option<usize> {
    limit!(Nofile)
}
