//! The programs that git would run for this repository.

use std::path::PathBuf;

use super::{Layout, Settings};
use crate::base::paths::real;

/// The hooks that `git commit` runs.
const COMMIT_HOOKS: [&str; 6] = [
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "reference-transaction",
    "post-index-change",
];

const OTHER_HOOKS: [&str; 11] = [
    "applypatch-msg",
    "pre-applypatch",
    "post-applypatch",
    "pre-push",
    "pre-rebase",
    "pre-merge-commit",
    "pre-auto-gc",
    "post-checkout",
    "post-merge",
    "post-rewrite",
    "sendemail-validate",
];

/// The hooks that git runs in a work tree.
pub(super) fn hook_names() -> impl Iterator<Item = &'static str> {
    COMMIT_HOOKS.into_iter().chain(OTHER_HOOKS)
}

impl Settings {
    fn hook_folder(&self, layout: &Layout) -> PathBuf {
        let chosen = self.path("core.hooksPath", &layout.work_tree);
        chosen.unwrap_or_else(|| real(&layout.common_dir.join("hooks")))
    }

    /// What a commit would run, in words. Empty if nothing.
    pub fn commit_hooks(&self, layout: &Layout) -> Vec<String> {
        let folder = self.hook_folder(layout);
        let is_active = |name: &&&str| {
            let metadata = folder.join(name).metadata();
            metadata.is_ok_and(|hook| {
                hook.is_file() && (cfg!(windows) || gix::fs::is_executable(&hook))
            })
        };
        let mut hooks: Vec<_> =
            COMMIT_HOOKS.iter().filter(is_active).map(|&name| name.to_owned()).collect();
        let sections = self.all.sections_by_name("hook").into_iter().flatten();
        if sections.into_iter().any(|section| section.contains_value_name("event")) {
            hooks.push("hooks in its git config".into());
        }
        if self.has_unread_include {
            hooks.push("whatever the includes of its git config set".into());
        }
        hooks
    }
}
