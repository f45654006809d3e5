//! Git's configuration, with the user's kept apart from the repository's.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use gix::config::file::{Metadata, includes, init};
use gix::config::path::interpolate;
use gix::config::{File, Source};

use super::{Layout, read};
use crate::base::paths::real;
use crate::base::program::Program;

const MAX_INCLUDES: usize = 32;

pub struct Settings {
    /// The only settings that may name a program, or a file outside the repository.
    pub user: File,
    /// The user's and the repository's, in git's order.
    pub all: File,
    /// The repository includes a file that was not read, so `all` may be incomplete.
    pub has_unread_include: bool,
}

/// Where git looks for the system's and the user's settings.
pub(super) fn user_files(layout: &Layout) -> impl Iterator<Item = (Source, PathBuf)> {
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
        .map(|source| Some((source, source.storage_location(&mut variable)?)));
    files.into_iter().flatten()
}

/// The settings in the system's and the user's files, and those in the environment, each with the
/// includes that apply to this repository.
fn user_settings(layout: &Layout, repository: &File) -> Result<[File; 2]> {
    let files = user_files(layout)
        .filter(|(_, path)| path.is_file())
        .map(|(source, path)| Metadata::from(source).at(path));
    let head = read(&layout.git_dir.join("HEAD")).unwrap_or_default();
    let branch = head.strip_prefix(b"ref: ").map(|name| gix::bstr::BStr::new(name.trim_ascii()));
    let conditions = includes::conditional::Context {
        git_dir: Some(layout.spelled_git_dir.as_ref().unwrap_or(&layout.git_dir)),
        branch_name: branch.and_then(|name| name.try_into().ok()),
    };
    let home = gix::path::env::home_dir();
    let mut includes = includes::Options::follow(expansion(home.as_deref()), conditions);
    includes.err_on_missing_config_path = false;
    let options = init::Options { lossy: true, ..Default::default() };
    let load = || -> Result<_> {
        let mut file = File::from_paths_metadata(files, options)?.unwrap_or_default();
        // An include may depend on the remotes' URLs, so they are lent for that moment.
        let mut remotes = file.new_section("remote", None)?;
        for section in repository.sections_by_name("remote").into_iter().flatten() {
            for url in section.values("url") {
                remotes.push("url", Some(url.as_ref()))?;
            }
        }
        let lent = remotes.id();
        file.resolve_includes(init::Options { includes, ..options })?;
        file.remove_section_by_id(lent);
        Ok([file, File::from_env(init::Options { includes, ..options })?.unwrap_or_default()])
    };
    load()
        .map_err(|_| anyhow!("the user's git config is malformed: `git config --list` shows where"))
}

/// The repository's own settings, as far as they have been read.
#[derive(Default)]
struct Local {
    file: File,
    includes: usize,
    has_unread_include: bool,
}

impl Local {
    /// Follows only plain includes, and only inside the repository.
    fn add(&mut self, layout: &Layout, path: &Path) -> Result<()> {
        let bytes = read(path).unwrap_or_default();
        let options = init::Options { lossy: true, ..Default::default() };
        // The library's own message would quote the file.
        let file = File::from_bytes_no_includes(&bytes, Metadata::from(Source::Local), options)
            .map_err(|_| {
                anyhow!("the repository's git config is malformed: `git config --list` shows where")
            })?;
        for section in file.sections() {
            let name = section.header().name();
            self.has_unread_include |= name.eq_ignore_ascii_case(b"includeIf");
            if !name.eq_ignore_ascii_case(b"include") {
                self.file.push_section(section.to_owned())?;
                continue;
            }
            for include in section.values("path") {
                let include = expand(include.into())
                    .zip(path.parent())
                    .map(|(include, folder)| real(&folder.join(include)));
                self.includes += 1;
                match include
                    .filter(|include| layout.contains(include) && self.includes <= MAX_INCLUDES)
                {
                    Some(include) => self.add(layout, &include)?,
                    None => self.has_unread_include = true,
                }
            }
        }
        Ok(())
    }
}

impl Settings {
    pub fn load(layout: &Layout) -> Result<Self> {
        let mut local = Local::default();
        local.add(layout, &layout.common_dir.join("config"))?;
        if local.file.boolean("extensions.worktreeConfig").ok().flatten() == Some(true) {
            local.add(layout, &layout.git_dir.join("config.worktree"))?;
        }
        let [mut user, in_environment] = user_settings(layout, &local.file)?;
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
    path.interpolate(expansion(gix::path::env::home_dir().as_deref())).ok()
}

fn expansion(home: Option<&Path>) -> interpolate::Context<'_> {
    interpolate::Context { home_dir: home, ..Default::default() }
}
