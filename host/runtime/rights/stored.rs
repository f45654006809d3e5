//! The rights that the user has given each plugin, as they are kept in the state folder.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{Right, RightKind};
use crate::base::home::{self, Home};
use crate::base::text;

#[derive(Default, Serialize, Deserialize)]
pub struct StoredRights {
    /// The SHA-256 of the component that the rights are for.
    pub digest: String,
    pub rights: BTreeSet<Right>,
}

impl StoredRights {
    pub fn read(home: &Home, plugin: &str) -> Result<Self> {
        let path = path(home, plugin);
        let Some(bytes) = home::read(&path)? else { return Ok(Self::default()) };
        serde_json::from_str(&text::decode(&bytes).0).with_context(|| {
            format!("{} is damaged: delete it, and give the rights again", path.display())
        })
    }

    /// Whether there are rights, but for other bytes than these.
    pub fn has_lapsed(&self, digest: &str) -> bool {
        self.digest != digest && !self.rights.is_empty()
    }

    pub fn allow(home: &Home, plugin: &str, digest: &str, changed: Vec<Right>) -> Result<Self> {
        Self::change(home, plugin, digest, |rights| {
            for right in changed {
                // A right with a glob replaces the one without, and the other way round.
                rights.retain(|held| {
                    held.kind != right.kind || held.only.is_some() == right.only.is_some()
                });
                rights.insert(right);
            }
            Ok(())
        })
    }

    /// Refuses where that would widen another right.
    pub fn revoke(home: &Home, plugin: &str, digest: &str, changed: Vec<Right>) -> Result<Self> {
        let is_bounded = |rights: &BTreeSet<Right>| {
            rights.iter().any(|held| held.kind == RightKind::Read && held.only.is_some())
        };
        let sees_files = |held: &&Right| {
            matches!(held.kind, RightKind::Git | RightKind::Search | RightKind::Write)
        };
        Self::change(home, plugin, digest, |rights| {
            let was_bounded = is_bounded(rights);
            for right in changed {
                // `read` alone takes back every `read=…` too.
                let is_meant = |held: &Right| {
                    *held == right || right.only.is_none() && held.kind == right.kind
                };
                ensure!(
                    rights.extract_if(.., is_meant).count() > 0,
                    "{plugin} does not hold {right}: `toolpen plugin list` shows its rights"
                );
            }
            match rights.iter().find(sees_files) {
                Some(held) if was_bounded && !is_bounded(rights) => {
                    bail!(
                        "without a `read` glob, the right `{held}` would reach every file: revoke it too"
                    )
                }
                _ => Ok(()),
            }
        })
    }

    /// Rights that were for other bytes are dropped first.
    fn change(
        home: &Home,
        plugin: &str,
        digest: &str,
        change: impl FnOnce(&mut BTreeSet<Right>) -> Result<()>,
    ) -> Result<Self> {
        let _lock = home.lock("grants")?;
        let mut stored = Self::read(home, plugin)?;
        if stored.digest != digest {
            stored = Self { digest: digest.into(), rights: BTreeSet::new() };
        }
        change(&mut stored.rights)?;
        home::write(&path(home, plugin), &serde_json::to_vec_pretty(&stored)?).map(|()| stored)
    }

    pub fn remove(home: &Home, plugin: &str) -> Result<()> {
        home::remove(&path(home, plugin))
    }
}

fn path(home: &Home, plugin: &str) -> PathBuf {
    home.state.join("grants").join(format!("{plugin}.json"))
}
