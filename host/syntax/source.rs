//! Where a project's files come from.

use std::sync::Mutex;

use anyhow::Result;
use rayon::prelude::*;

use super::resolvers::{folder_of, name_of};
use crate::git::Snapshot;
use crate::skip::Reason;
use crate::threads::Unpoisoned;
use crate::wit::workspace::Error;
use crate::workspace::{Workspace, open_below};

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
            Self::Disk { workspace, folder } => {
                workspace.read_bytes(&format!("{folder}/{path}")).map_err(Error::plain)
            }
            Self::Git(snapshot) => snapshot.locked().read(path),
        }
    }

    /// Reads the listed, sorted `paths` on rayon's threads.
    pub fn read_each<'a, T: Send>(
        &self,
        paths: &[&'a str],
        each: impl Fn(&'a str, Result<Vec<u8>, Reason>) -> T + Sync,
    ) -> Result<Vec<T>> {
        match self {
            Self::Disk { workspace, folder } => {
                let top = workspace.open_folder(folder).map_err(Error::plain)?;
                let read_folder = |paths: &[&'a str]| {
                    workspace.check_still_wanted()?;
                    let handle = open_below(&top, folder_of(paths[0])).ok();
                    let read = |path: &&'a str| {
                        let bytes = handle.as_ref().and_then(|handle| {
                            workspace.read_in(handle, name_of(path).as_ref()).ok()
                        });
                        each(path, bytes.map_or_else(|| self.read(path).map_err(unreadable), Ok))
                    };
                    Ok(paths.par_iter().map(read).collect::<Vec<_>>())
                };
                let by_folder = paths.par_chunk_by(|a, b| folder_of(a) == folder_of(b));
                let by_folder: Vec<_> = by_folder.map(read_folder).collect::<Result<_>>()?;
                Ok(by_folder.into_iter().flatten().collect())
            }
            Self::Git(snapshot) => {
                let own_handle = || snapshot.locked().clone();
                let read = |snapshot: &mut Snapshot, path: &&'a str| {
                    snapshot.check_still_wanted()?;
                    Ok(each(path, snapshot.read(path).map_err(unreadable)))
                };
                paths.par_iter().map_init(own_handle, read).collect()
            }
        }
    }
}

fn unreadable(error: anyhow::Error) -> Reason {
    std::io::Error::other(error).into()
}
