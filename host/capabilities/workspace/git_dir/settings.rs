//! Git's configuration, with the user's kept apart from the repository's.

use std::path::{Path, PathBuf};

use anyhow::Result;
use gix::config::path::interpolate;
use gix::config::{File, Source};

use super::Layout;
use super::includes::Loader;
use crate::base::paths::real;
use crate::base::program::Program;

pub struct Settings {
    /// The only settings that may name a program, or a file outside the repository.
    pub user: File,
    /// The user's and the repository's, in git's order.
    pub all: File,
    /// The repository includes a file that was not read, so `all` may be incomplete.
    pub has_unread_include: bool,
}

/// Where git looks for the system's and the user's settings.
pub(super) fn user_files(layout: &Layout) -> impl Iterator<Item = PathBuf> {
    let mut variable = |name: &str| match gix::path::env::var(name) {
        // Left to itself, gix would start whichever git.exe comes first on PATH.
        None if cfg!(windows) && name == "GIT_CONFIG_SYSTEM" => {
            let git = Program::find("git", std::slice::from_ref(&layout.work_tree));
            let beside_git = git.map(|git| git.path.with_file_name("../etc/gitconfig"));
            Some(beside_git.unwrap_or_default().into())
        }
        value => value,
    };
    let files = [Source::System, Source::Git, Source::User]
        .map(|source| source.storage_location(&mut variable));
    files.into_iter().flatten()
}

impl Settings {
    pub fn load(layout: &Layout) -> Result<Self> {
        let mut local = Loader::for_repository(layout);
        local.add_path(&layout.common_dir.join("config"))?;
        if local.file.boolean("extensions.worktreeConfig").ok().flatten() == Some(true) {
            local.add_path(&layout.git_dir.join("config.worktree"))?;
        }
        let mut in_files = Loader::for_user(layout, &local.file);
        for path in user_files(layout) {
            in_files.add_path(&path)?;
        }
        let mut in_environment = Loader::for_user(layout, &local.file);
        in_environment.add_environment()?;
        let in_environment = in_environment.file;

        let mut user = in_files.file;
        let mut all = user.clone();
        all.append(local.file)?.append(in_environment.clone())?;
        user.append(in_environment)?;
        Ok(Self { user, all, has_unread_include: local.has_unread_include })
    }

    pub fn flag(&self, key: &str, default: bool) -> bool {
        self.all.boolean(key).ok().flatten().unwrap_or(default)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.all.string(key).map(|value| value.to_string())
    }

    /// Where a setting points, wherever that is.
    pub fn path(&self, key: &str, relative_to: &Path) -> Option<PathBuf> {
        Some(real(&relative_to.join(expand(self.all.path(key)?)?)))
    }

    /// A path in the user's own settings, with its `~` filled in.
    pub fn user_path(&self, key: &str) -> Option<PathBuf> {
        expand(self.user.path(key)?)
    }

    pub fn excludes_file(&self, layout: &Layout) -> Option<PathBuf> {
        self.rules_file(layout, "core.excludesFile", "ignore")
    }

    pub fn attributes_file(&self, layout: &Layout) -> Option<PathBuf> {
        self.rules_file(layout, "core.attributesFile", "attributes")
    }

    fn rules_file(&self, layout: &Layout, key: &str, default_name: &str) -> Option<PathBuf> {
        let chosen = self.path(key, &layout.work_tree).filter(|path| layout.may_hold_rules(path));
        let users = || self.user_path(key);
        let default = || gix::path::env::xdg_config(default_name, &mut gix::path::env::var);
        Some(real(&chosen.or_else(users).or_else(default)?))
    }
}

pub(super) fn expand(path: gix::config::Path) -> Option<PathBuf> {
    let home = gix::path::env::home_dir();
    path.interpolate(interpolate::Context { home_dir: home.as_deref(), ..Default::default() }).ok()
}
