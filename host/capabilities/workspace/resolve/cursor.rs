//! Opens the many paths that a walk or git's index has listed below one resolved folder.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use gix::bstr::ByteSlice;
use rayon::prelude::*;

use super::Lookup;
use crate::base::threads::in_parallel;
use crate::capabilities::workspace::{Error, Result, Workspace};

/// Keeps the folders of the last path open, so that sorted paths open each folder once.
///
/// It follows no link and no `..`, so it cannot leave the resolved folder. It does not check names
/// again: whoever listed the paths decides which of them are shown.
pub struct FolderCursor {
    top: Dir,
    /// From the top down, each with its relative path, which ends in `/`.
    open: Vec<(Vec<u8>, Dir)>,
}

impl Workspace {
    pub fn cursor(&self, folder: &str) -> Result<FolderCursor> {
        let top = self.resolve(folder, Lookup::READ)?.open_folder()?;
        Ok(FolderCursor { top, open: Vec::new() })
    }
}

impl FolderCursor {
    /// Another cursor for the same folder, for another thread.
    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self { top: self.top.try_clone()?, open: Vec::new() })
    }

    /// The folder that holds `path`, and the name in it. `path` is relative, and written with `/`.
    /// One that holds `.`, `..` or an empty name gives `InvalidInput`.
    pub fn enter<'p>(&mut self, path: &'p [u8]) -> io::Result<(&Dir, &'p OsStr)> {
        while self.open.pop_if(|(folder, _)| !path.starts_with(folder)).is_some() {}
        let mut start = self.open.last().map_or(0, |(folder, _)| folder.len());
        while let Some(length) = path[start..].find_byte(b'/') {
            let inner = open_folder(self.deepest(), plain_name(&path[start..][..length])?)?;
            start += length + 1;
            self.open.push((path[..start].to_vec(), inner));
        }
        Ok((self.deepest(), plain_name(&path[start..])?))
    }

    /// Enters the path of each item on rayon's threads. The items are sorted by path.
    pub fn each<Item: Sync, T: Send>(
        &self,
        workspace: &Workspace,
        items: &[Item],
        path_of: impl Fn(&Item) -> &str + Sync,
        work: impl Fn(&Item, io::Result<(&Dir, &OsStr)>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let one = |cursor: &mut io::Result<Self>, item| {
            workspace.check_cancelled()?;
            let cursor = cursor.as_mut().map_err(|error| io::Error::from(error.kind()));
            Ok(work(item, cursor.and_then(|cursor| cursor.enter(path_of(item).as_bytes()))))
        };
        let all = || items.par_iter().map_init(|| self.try_clone(), one).collect();
        in_parallel(all).flatten().map_err(|error| Error::io(".", error))
    }

    /// The folders on the way to the last path, each with its relative path, which ends in `/`.
    pub fn open_folders(&self) -> impl Iterator<Item = (&[u8], &Dir)> {
        self.open.iter().map(|(path, folder)| (&path[..], folder))
    }

    fn deepest(&self) -> &Dir {
        self.open.last().map_or(&self.top, |(_, folder)| folder)
    }
}

/// A link or a file in its place gives `NotADirectory`, whatever the system calls that.
fn open_folder(parent: &Dir, name: &OsStr) -> io::Result<Dir> {
    parent.open_dir_nofollow(name).map_err(|error| match parent.symlink_metadata(name) {
        Ok(metadata) if !metadata.is_dir() => ErrorKind::NotADirectory.into(),
        _ => error,
    })
}

fn plain_name(name: &[u8]) -> io::Result<&OsStr> {
    if matches!(name, b"" | b"." | b"..") {
        return Err(ErrorKind::InvalidInput.into());
    }
    name.to_os_str().map_err(|_| ErrorKind::InvalidFilename.into())
}
