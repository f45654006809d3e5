//! Where a project's files come from.

use std::sync::Mutex;

use anyhow::Result;
use rayon::prelude::*;

use super::resolvers::{folder_of, name_of};
use crate::git::Snapshot;
use crate::threads::Unpoisoned;
use crate::workspace::Workspace;

pub enum Source {
    Disk {
        workspace: Workspace,
        folder: String,
    },
    /// A handle to git's objects serves one thread at a time.
    Git(Box<Mutex<Snapshot>>),
}

impl Source {
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        match self {
            Self::Disk { workspace, folder } => workspace
                .read_bytes(&format!("{folder}/{path}"))
                .map_err(crate::wit::workspace::Error::plain),
            Self::Git(snapshot) => snapshot.locked().read(path),
        }
    }

    /// Reads the listed, sorted `paths` on rayon's threads. `each` is given none for one that fails.
    pub fn read_each<'a, T: Send>(
        &self,
        paths: &[&'a str],
        each: impl Fn(&'a str, Option<Vec<u8>>) -> Option<T> + Sync,
    ) -> Vec<T> {
        match self {
            Self::Disk { workspace, folder } => {
                let Ok(top) = workspace.open_folder(folder) else {
                    return paths.iter().filter_map(|path| each(path, None)).collect();
                };
                let read_folder = |paths: &[&'a str]| {
                    let handle = crate::workspace::open_below(&top, folder_of(paths[0])).ok();
                    let read = |path: &&'a str| {
                        let bytes = handle.as_ref().and_then(|handle| {
                            workspace.read_in(handle, name_of(path).as_ref()).ok()
                        });
                        each(path, bytes.or_else(|| self.read(path).ok()))
                    };
                    let is_wanted = workspace.check_still_wanted().is_ok();
                    paths.par_iter().filter(|_| is_wanted).filter_map(read).collect::<Vec<_>>()
                };
                paths
                    .par_chunk_by(|a, b| folder_of(a) == folder_of(b))
                    .flat_map_iter(read_folder)
                    .collect()
            }
            Self::Git(snapshot) => {
                let own_handle = || snapshot.locked().clone();
                paths
                    .par_iter()
                    .map_init(own_handle, |snapshot, path| each(path, snapshot.read(path).ok()))
                    .flatten_iter()
                    .collect()
            }
        }
    }
}
