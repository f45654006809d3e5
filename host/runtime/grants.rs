//! What the user has allowed each plugin. It is read at each call, so a change counts at once.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{Grant, Right};
use crate::home::{self, Home};
use crate::text;

#[derive(Default, Serialize, Deserialize)]
pub struct Granted {
    /// The SHA-256 of the component that the rights are for.
    pub digest: String,
    pub rights: BTreeSet<Grant>,
}

impl Granted {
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

    pub fn allow(home: &Home, plugin: &str, digest: &str, grants: Vec<Grant>) -> Result<Self> {
        Self::change(home, plugin, digest, |rights| {
            for grant in grants {
                // Whoever names a glob means to narrow the right.
                rights.retain(|held| {
                    held.right != grant.right || held.only.is_some() == grant.only.is_some()
                });
                rights.insert(grant);
            }
            Ok(())
        })
    }

    /// Refuses where that would widen another right.
    pub fn revoke(home: &Home, plugin: &str, digest: &str, grants: Vec<Grant>) -> Result<Self> {
        let is_bounded = |rights: &BTreeSet<Grant>| {
            rights.iter().any(|held| held.right == Right::Read && held.only.is_some())
        };
        let sees_files =
            |held: &&Grant| matches!(held.right, Right::Git | Right::Search | Right::Write);
        Self::change(home, plugin, digest, |rights| {
            let was_bounded = is_bounded(rights);
            for grant in grants {
                // `read` alone takes back every `read=…` too.
                let is_meant = |held: &Grant| {
                    *held == grant || grant.only.is_none() && held.right == grant.right
                };
                ensure!(
                    rights.extract_if(.., is_meant).count() > 0,
                    "{plugin} does not hold {grant}: `toolpen plugin list` shows its rights"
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
        change: impl FnOnce(&mut BTreeSet<Grant>) -> Result<()>,
    ) -> Result<Self> {
        let _turn = home.lock("grants")?;
        let mut granted = Self::read(home, plugin)?;
        if granted.digest != digest {
            granted = Self { digest: digest.into(), rights: BTreeSet::new() };
        }
        change(&mut granted.rights)?;
        home::write(&path(home, plugin), &serde_json::to_vec_pretty(&granted)?).map(|()| granted)
    }

    pub fn remove(home: &Home, plugin: &str) -> Result<()> {
        home::remove(&path(home, plugin))
    }
}

fn path(home: &Home, plugin: &str) -> PathBuf {
    home.state.join("grants").join(format!("{plugin}.json"))
}
