//! Where a project's files come from.

use std::io;
use std::sync::Mutex;

use rayon::prelude::*;

use crate::base::paths;
use crate::base::skip::Reason;
use crate::base::threads::Unpoisoned;
use crate::capabilities::code::Result;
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
    pub fn git(snapshot: Snapshot) -> Self {
        Self::Git(Box::new(Mutex::new(snapshot)))
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        match self {
            Self::Disk { workspace, folder } => {
                Ok(workspace.read_bytes(&paths::below(folder, path))?)
            }
            Self::Git(snapshot) => Ok(snapshot.locked().read(path)?),
        }
    }

    /// As [`Self::read`], for a file that is skipped if that fails.
    pub fn read_listed(&self, path: &str) -> Result<Vec<u8>, Reason> {
        match self {
            Self::Disk { workspace, folder } => {
                Ok(workspace.read_bytes(&paths::below(folder, path))?)
            }
            Self::Git(snapshot) => snapshot.locked().read(path).map_err(unreadable),
        }
    }

    /// Reads files that are sorted by path, on rayon's threads.
    pub fn read_each<Item: Sync>(
        &self,
        items: &[Item],
        path_of: impl Fn(&Item) -> &str + Sync,
        work: impl Fn(&Item, Result<Vec<u8>, Reason>) + Sync,
    ) -> Result<()> {
        match self {
            Self::Disk { workspace, folder } => {
                workspace.cursor(folder)?.each(workspace, items, path_of, |item, entered| {
                    let entered = entered.map_err(Reason::from);
                    work(item, entered.and_then(|(folder, name)| workspace.read_in(folder, name)));
                })?;
                Ok(())
            }
            Self::Git(snapshot) => {
                let read = |snapshot: &mut Snapshot, item| {
                    snapshot.check_cancelled()?;
                    work(item, snapshot.read(path_of(item)).map_err(unreadable));
                    Ok(())
                };
                items.par_iter().try_for_each_init(|| snapshot.locked().clone(), read)
            }
        }
    }

    pub fn check_cancelled(&self) -> io::Result<()> {
        match self {
            Self::Disk { workspace, .. } => workspace.check_cancelled(),
            Self::Git(snapshot) => snapshot.locked().check_cancelled(),
        }
    }
}

fn unreadable(error: impl std::error::Error + Send + Sync + 'static) -> Reason {
    io::Error::other(error).into()
}
