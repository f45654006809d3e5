//! The rights of one call, and the record of what it was denied.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::{Arc, Mutex};

use heck::ToSnakeCase;

use super::{Right, RightKind, allow_command};
use crate::base::threads::Unpoisoned;
use crate::capabilities::workspace::{AllowedPaths, GlobError, RightGlobs, RootsError};
use crate::runtime::audit::{self, Audit};
use crate::runtime::exports::Effect;

pub struct CallRights {
    plugin: String,
    held: HeldRights,
    read_only: bool,
    /// What the tool says that it does. Clients act on that, so it bounds the plugin's rights.
    effect: Effect,
    audit: Arc<Audit>,
    /// The denials so far that the user could lift with `toolpen plugin allow`.
    grantable_denials: Mutex<BTreeSet<String>>,
}

pub enum HeldRights {
    Current(Vec<Right>),
    /// They were given to other bytes than the plugin has now.
    Lapsed,
}

/// Why a call cannot use a capability at all.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Denial {
    #[error("nothing may {}: toolpen runs with --read-only", .0.in_words())]
    ReadOnlyServer(Right),
    #[error(
        "the plugin {plugin} may not {} here: only a tool whose effect is `adds` or `destroys` may",
        .right.in_words()
    )]
    ReadOnlyTool { plugin: String, right: Right },
    #[error(
        "this repository has commit hooks, and only toolpen's own commit tool may run them, not {plugin}"
    )]
    Hooks { plugin: String },
    #[error(
        "the plugin {plugin} has no right to {}{}. The user can give it with `{}`",
        .right.in_words(),
        if *.has_lapsed { ", since it has changed after it was given rights" } else { "" },
        allow_command(.plugin, [.right])
    )]
    NotHeld { plugin: String, right: Right, has_lapsed: bool },
    #[error(transparent)]
    InvalidGlobs(Arc<GlobError>),
    #[error(transparent)]
    NoRoots(#[from] RootsError),
}

impl CallRights {
    pub fn new(
        plugin: &str,
        held: HeldRights,
        read_only: bool,
        effect: Effect,
        audit: Arc<Audit>,
    ) -> Self {
        let grantable_denials = Mutex::default();
        Self { plugin: plugin.into(), held, read_only, effect, audit, grantable_denials }
    }

    /// A denial goes on the record.
    pub fn check(&self, wanted: impl Into<Right>) -> Result<(), Denial> {
        self.decide(wanted.into()).inspect_err(|denial| match denial {
            Denial::NotHeld { .. } => self.note_grantable(denial),
            _ => self.audit.note_denial(&denial.to_string()),
        })
    }

    /// As [`Self::check`], off the record.
    pub fn decide(&self, right: Right) -> Result<(), Denial> {
        let plugin = || self.plugin.clone();
        let is_own_table = || right == RightKind::Settings.narrowed_to(self.plugin.to_snake_case());
        if right.kind.changes_workspace() && self.read_only {
            Err(Denial::ReadOnlyServer(right))
        } else if right.kind.changes_workspace() && self.effect == Effect::Reads {
            Err(Denial::ReadOnlyTool { plugin: plugin(), right })
        } else if self.held().iter().any(|held| held.covers(&right)) || is_own_table() {
            Ok(())
        } else if right.kind == RightKind::Hooks {
            Err(Denial::Hooks { plugin: plugin() })
        } else {
            let has_lapsed = matches!(self.held, HeldRights::Lapsed);
            Err(Denial::NotHeld { plugin: plugin(), right, has_lapsed })
        }
    }

    /// Whether the tool may overwrite and delete, or only add.
    pub fn may_destroy(&self) -> bool {
        self.effect == Effect::Destroys
    }

    pub fn right_globs(&self) -> Result<RightGlobs, Denial> {
        Ok(RightGlobs { read: self.globs(RightKind::Read)?, write: self.globs(RightKind::Write)? })
    }

    pub fn has_read_globs(&self) -> bool {
        !matches!(self.globs(RightKind::Read), Ok(None))
    }

    /// Records a denial that more rights would lift. The call's error will repeat it.
    pub fn note_grantable(&self, denial: &impl Display) {
        let denial = denial.to_string();
        self.audit.note_denial(&denial);
        audit::add_capped(&mut self.grantable_denials.locked(), &denial);
    }

    pub fn grantable_denials(&self) -> Vec<String> {
        self.grantable_denials.locked().iter().cloned().collect()
    }

    /// The files to which a right is narrowed. None if it is held in full, or not at all.
    fn globs(&self, kind: RightKind) -> Result<Option<AllowedPaths>, Denial> {
        let of_kind = self.held().iter().filter(|right| right.kind == kind);
        let globs: Option<Vec<_>> = of_kind.map(|right| right.only.as_deref()).collect();
        let Some(globs) = globs.filter(|globs| !globs.is_empty()) else { return Ok(None) };
        let denial = format!(
            "is beyond the right of the plugin {} to {} ({}). The user can widen it with `{}=GLOB`",
            self.plugin,
            kind.in_words(),
            globs.join(", "),
            allow_command(&self.plugin, [&kind.into()])
        );
        AllowedPaths::new(&globs, denial)
            .map(Some)
            .map_err(|error| Denial::InvalidGlobs(error.into()))
    }

    fn held(&self) -> &[Right] {
        match &self.held {
            HeldRights::Current(rights) => rights,
            HeldRights::Lapsed => &[],
        }
    }
}
