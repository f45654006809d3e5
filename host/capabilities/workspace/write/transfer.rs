//! The steps by which a change reaches the disk. Each happens wholly or not at all.

use std::io::{self, Read};

use cap_fs_ext::DirExt;
use cap_tempfile::TempFile;

use super::attributes::{Attributes, as_std};
use crate::base::hash;
use crate::capabilities::workspace::resolve::Resolved;
use crate::capabilities::workspace::spelling::fold_path;
use crate::capabilities::workspace::{open_regular, system};

impl Resolved {
    pub fn create_folders(&mut self) -> io::Result<()> {
        for name in std::mem::take(&mut self.missing_parents) {
            match self.folder.create_dir(&name) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => self.folder = self.folder.open_dir_nofollow(&name)?,
            }
        }
        Ok(())
    }

    /// A nameless file in this place's folder, with all of `content` on the disk.
    pub fn prepare(&self, mut content: impl Read) -> io::Result<TempFile<'_>> {
        let mut file = TempFile::new(&self.folder)?;
        io::copy(&mut content, &mut file)?;
        file.as_file().sync_data()?;
        Ok(file)
    }

    /// Moves the file, also to another file system. Without `overwrite`, a file at `target` gives
    /// `AlreadyExists`. After any other error the file may be in both places.
    pub fn move_to(&self, target: &mut Self, overwrite: bool) -> io::Result<()> {
        target.create_folders()?;
        let renamed = if overwrite {
            self.rename_over(target)
        } else {
            system::rename_if_free(&self.folder, &self.name, &target.folder, &target.name)
        };
        match renamed {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
                self.copy_to(target, overwrite)?;
                self.folder.remove_file(&self.name)
            }
            renamed => renamed,
        }
    }

    fn rename_over(&self, target: &Self) -> io::Result<()> {
        self.folder.rename(&self.name, &target.folder, &target.name)?;
        // Between two hard links to one file, a rename does nothing and reports success.
        if fold_path(&self.real) != fold_path(&target.real)
            && let (Ok(left), Some(old)) =
                (self.folder.symlink_metadata(&self.name), &target.metadata)
            && system::is_same_file(&left, old)
        {
            self.folder.remove_file(&self.name)?;
        }
        Ok(())
    }

    fn copy_to(&self, target: &Self, overwrite: bool) -> io::Result<()> {
        let (original, metadata) = open_regular(&self.folder, &self.name)?;
        let copy = target.prepare(&original)?;
        Attributes::of(&original)?.apply_to(copy.as_file())?;
        as_std(copy.as_file())?.set_modified(metadata.modified()?.into_std())?;
        if overwrite {
            return copy.replace(&target.name);
        }
        // Only a file that has a name can be renamed on the condition that the new one is free.
        let interim = format!(".{}", hash::random_id());
        copy.replace(&interim)?;
        let folder = &target.folder;
        system::rename_if_free(folder, interim.as_ref(), folder, &target.name)
            .inspect_err(|_| drop(folder.remove_file(&interim)))
    }
}
