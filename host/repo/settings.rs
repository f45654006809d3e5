//! Git's configuration, with the user's kept apart from the repository's.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use gix::config::file::{Metadata, includes, init};
use gix::config::path::interpolate;
use gix::config::{File, Source};

use super::{Layout, read, real};

const MOST_INCLUDES: usize = 32;

pub struct Settings {
    /// The only settings that may name a program, or a file outside the repository.
    pub user: File,
    /// The user's, and the repository's on top.
    pub all: File,
    /// The repository includes a file that was not read, so `all` may be incomplete.
    pub has_unread_include: bool,
}

/// The system's and the user's settings, with the includes that apply to this repository.
fn user_settings(layout: &Layout) -> Result<File> {
    let files = [Source::System, Source::Git, Source::User].into_iter().filter_map(|source| {
        let path = source.storage_location(&mut gix::path::env::var)?;
        path.is_file().then(|| Metadata::from(source).at(path))
    });
    let head = read(&layout.git_dir.join("HEAD")).unwrap_or_default();
    let branch = head.strip_prefix(b"ref: ").map(|name| gix::bstr::BStr::new(name.trim_ascii()));
    let conditions = includes::conditional::Context {
        git_dir: Some(&layout.git_dir),
        branch_name: branch.and_then(|name| name.try_into().ok()),
    };
    let home = gix::path::env::home_dir();
    let mut includes = includes::Options::follow(expansion(home.as_deref()), conditions);
    includes.err_on_missing_config_path = false;
    let options = init::Options { includes, lossy: true, ..Default::default() };
    let file = File::from_paths_metadata(files, options);
    Ok(file
        .map_err(|_| {
            anyhow!("the user's git config is malformed: `git config --list` shows where")
        })?
        .unwrap_or_default())
}

impl Settings {
    pub fn load(layout: &Layout) -> Result<Self> {
        let user = user_settings(layout)?;
        let mut settings = Self { all: user.clone(), user, has_unread_include: false };
        let mut room = MOST_INCLUDES;
        settings.add(layout, &layout.common_dir.join("config"), &mut room)?;
        if settings.flag("extensions.worktreeConfig", false) {
            settings.add(layout, &layout.git_dir.join("config.worktree"), &mut room)?;
        }
        Ok(settings)
    }

    /// Follows only plain includes, and only inside the repository.
    fn add(&mut self, layout: &Layout, path: &Path, room: &mut usize) -> Result<()> {
        // The library's own message would quote the file.
        let malformed = |_| {
            anyhow!("the repository's git config is malformed: `git config --list` shows where")
        };
        let bytes = read(path).unwrap_or_default();
        let options = init::Options { lossy: true, ..Default::default() };
        let file = File::from_bytes_no_includes(&bytes, Metadata::from(Source::Local), options)
            .map_err(malformed)?;
        let included = file.strings("include.path").unwrap_or_default();
        self.has_unread_include |=
            file.sections_by_name("includeIf").is_some_and(|mut all| all.next().is_some());
        self.all.append(file).map_err(malformed)?;

        for include in included {
            let include = expand(include.into())
                .zip(path.parent())
                .map(|(include, folder)| real(&folder.join(include)));
            match include.filter(|include| layout.contains(include) && *room > 0) {
                Some(include) => {
                    *room -= 1;
                    self.add(layout, &include, room)?;
                }
                None => self.has_unread_include = true,
            }
        }
        Ok(())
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

    /// The content of `core.excludesFile` or `core.attributesFile`. A repository may name only its own files.
    pub fn rules_file(&self, layout: &Layout, key: &str, default_name: &str) -> Option<Vec<u8>> {
        let own = self.path(key, &layout.work_tree).filter(|path| layout.contains(path));
        let users = || self.user.path(key).and_then(expand);
        let default = || gix::path::env::xdg_config(default_name, &mut gix::path::env::var);
        read(&real(&own.or_else(users).or_else(default)?))
    }
}

fn expand(path: gix::config::Path) -> Option<PathBuf> {
    path.interpolate(expansion(gix::path::env::home_dir().as_deref())).ok()
}

fn expansion(home: Option<&Path>) -> interpolate::Context<'_> {
    interpolate::Context { home_dir: home, ..Default::default() }
}
