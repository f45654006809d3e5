//! Where a project's files come from.

use std::sync::Mutex;

use rayon::prelude::*;

use super::Result;
use crate::base::paths::{folder_of, name_of};
use crate::base::skip::Reason;
use crate::base::threads::Unpoisoned;
use crate::capabilities::git::Snapshot;
use crate::capabilities::workspace::Workspace;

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
                Ok(workspace.read_bytes(&format!("{folder}/{path}"))?)
            }
            Self::Git(snapshot) => Ok(snapshot.locked().read(path)?),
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
                let top = workspace.cursor(folder)?;
                let read_folder = |paths: &[&'a str]| {
                    workspace.check_cancelled()?;
                    let mut cursor = top.try_clone()?;
                    let handle = cursor.enter(paths[0].as_bytes()).ok().map(|(handle, _)| handle);
                    let read = |path: &&'a str| {
                        let bytes = handle.and_then(|handle| {
                            workspace.read_in(handle, name_of(path).as_ref()).ok()
                        });
                        // A link, or a file that fails, takes the slow way, which also gives the reason.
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
                    snapshot.check_cancelled()?;
                    Ok(each(path, snapshot.read(path).map_err(unreadable)))
                };
                paths.par_iter().map_init(own_handle, read).collect()
            }
        }
    }
}

fn unreadable(error: impl std::error::Error + Send + Sync + 'static) -> Reason {
    std::io::Error::other(error).into()
}
