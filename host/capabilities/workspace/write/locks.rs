//! Makes changes to one file take turns, among all of the user's toolpen processes.

use std::collections::BTreeSet;
use std::fs::File;

use crate::base::hash;
use crate::capabilities::workspace::resolve::{Lookup, Resolved};
use crate::capabilities::workspace::spelling::fold_path;
use crate::capabilities::workspace::{Error, Problem, Result, Workspace};

pub const MAX_NAME_BYTES: usize = 255;

impl Workspace {
    /// Resolves the paths for a change while holding their locks, so what is seen stays so until
    /// those drop.
    ///
    /// Which lock a path needs is known only once it is resolved. So the paths are resolved again
    /// after each taking of locks, until they need just the locks that are held.
    pub(in crate::capabilities::workspace) fn resolve_locked<const N: usize>(
        &self,
        paths: [(&str, Lookup); N],
    ) -> Result<([Resolved; N], Vec<File>)> {
        let mut held = BTreeSet::new();
        let mut locks = Vec::new();
        loop {
            let places = paths.map(|(path, lookup)| self.resolve_for_change(path, lookup));
            let places = places.into_iter().collect::<Result<Vec<_>>>()?;
            let needed: BTreeSet<_> = places.iter().map(lock_name).collect();
            if needed == held {
                self.check_cancelled().map_err(|_| Error::Cancelled)?;
                for place in &places {
                    let root = self.roots.of(&place.location);
                    let verdict =
                        self.protection().check_surroundings(&self.roots, root, &place.real);
                    verdict.map_err(|denial| place.denied(denial))?;
                }
                return Ok((places.try_into().ok().expect("each path gave one"), locks));
            }
            // Taken afresh and in order, so two moves cannot wait on each other.
            locks.clear();
            for name in &needed {
                locks.push(self.home().lock(name).map_err(Error::LockFailed)?);
            }
            held = needed;
        }
    }

    fn resolve_for_change(&self, path: &str, lookup: Lookup) -> Result<Resolved> {
        if path.is_empty() || path.ends_with(std::path::is_separator) {
            return Err(Error::NoFileName(path.into()));
        }
        // The system would refuse it only after the folders above it were made.
        if cfg!(target_os = "linux") && path.split('/').any(|name| name.len() > MAX_NAME_BYTES) {
            return Err(Problem::NameTooLong.at(path));
        }
        self.resolve(path, lookup)
    }
}

/// Files share 256 locks, so that lock files do not pile up.
fn lock_name(place: &Resolved) -> String {
    format!("file-{}", &hash::sha256_of_path(&fold_path(&place.real))[..2])
}
