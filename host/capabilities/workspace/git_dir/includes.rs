//! Reads git's config files with what they include. gix can too, but lacks the `worktree:`
//! condition, and would follow a repository's includes to anywhere.

use std::cell::OnceCell;
use std::path::Path;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::config::file::{Metadata, init};
use gix::config::{File, Source};
use gix::glob::wildmatch::Mode;

use super::reftable::Stack;
use super::settings::expand;
use super::{Layout, read};
use crate::base::paths::real;

/// Conditions count too. It also ends a file that includes itself.
const MAX_INCLUDES: usize = 300;

/// The library's own message would quote the file.
#[derive(Debug, thiserror::Error)]
#[error("the {0}'s git config is malformed: `git config --list` shows where")]
pub struct Malformed(&'static str);

pub struct Loader<'a> {
    layout: &'a Layout,
    /// The repository's settings. None while those are being read.
    repository: Option<&'a File>,
    includes: usize,
    branch: OnceCell<Option<BString>>,
    /// All that has been read, in order.
    pub file: File,
    pub has_unread_include: bool,
}

impl<'a> Loader<'a> {
    /// Follows includes only inside the repository.
    pub fn for_repository(layout: &'a Layout) -> Self {
        Self {
            layout,
            repository: None,
            includes: 0,
            branch: OnceCell::new(),
            file: File::default(),
            has_unread_include: false,
        }
    }

    pub fn for_user(layout: &'a Layout, repository: &'a File) -> Self {
        Self { repository: Some(repository), ..Self::for_repository(layout) }
    }

    pub fn add_path(&mut self, path: &Path) -> Result<(), Malformed> {
        // The user's files are often links into a repository of dotfiles.
        let (source, bytes) = match self.repository {
            Some(_) => (Source::User, read(&real(path))),
            None => (Source::Local, read(path)),
        };
        let Some(bytes) = bytes else { return Ok(()) };
        let options = init::Options { lossy: true, ..Default::default() };
        let file = File::from_bytes_no_includes(&bytes, Metadata::from(source), options);
        self.add(&file.map_err(|_| self.malformed())?, path)
    }

    /// The settings in `GIT_CONFIG_KEY_0` and the like.
    pub fn add_environment(&mut self) -> Result<(), Malformed> {
        let file = File::from_env(Default::default()).map_err(|_| self.malformed())?;
        self.add(&file.unwrap_or_default(), Path::new("/"))
    }

    fn add(&mut self, file: &File, path: &Path) -> Result<(), Malformed> {
        for section in file.sections() {
            let header = section.header();
            let is_included = if header.name().eq_ignore_ascii_case(b"includeIf") {
                self.holds(header.subsection_name().unwrap_or_default(), path)
            } else if header.name().eq_ignore_ascii_case(b"include") {
                true
            } else {
                let malformed = self.malformed();
                self.file.push_section(section.to_owned()).map_err(|_| malformed)?;
                false
            };
            if is_included {
                for include in section.values("path") {
                    self.include(include.into(), path)?;
                }
            }
        }
        Ok(())
    }

    fn include(&mut self, include: gix::config::Path, from: &Path) -> Result<(), Malformed> {
        self.includes += 1;
        let path = expand(include).map(|include| from.parent().unwrap_or(from).join(include));
        match path {
            _ if self.includes > MAX_INCLUDES => self.has_unread_include = true,
            Some(path) if self.repository.is_some() => self.add_path(&path)?,
            Some(path) if self.layout.contains(&real(&path)) => self.add_path(&real(&path))?,
            _ => self.has_unread_include = true,
        }
        Ok(())
    }

    /// Whether the condition of an `includeIf` in the file at `path` is met.
    fn holds(&mut self, condition: &BStr, path: &Path) -> bool {
        self.includes += 1;
        if self.includes > MAX_INCLUDES {
            self.has_unread_include = true;
            return false;
        }
        let condition = condition.to_str_lossy();
        let Some((keyword, pattern)) = condition.split_once(':') else { return false };
        let Layout { work_tree, git_dir, spelled_git_dir, .. } = self.layout;
        let case = if keyword.ends_with("/i") { Mode::IGNORE_CASE } else { Mode::empty() };
        let is_named =
            |folder: &Path| matches(&folder_pattern(pattern, path), spelled(folder), case);
        match keyword {
            "gitdir" | "gitdir/i" => {
                is_named(git_dir) || spelled_git_dir.as_deref().is_some_and(is_named)
            }
            "worktree" | "worktree/i" => is_named(work_tree),
            "onbranch" => self
                .branch
                .get_or_init(|| self.read_branch())
                .as_ref()
                .is_some_and(|branch| matches(pattern, branch, case)),
            "hasconfig" => {
                pattern.strip_prefix("remote.*.url:").is_some_and(|url| self.has_remote(url))
            }
            _ => false,
        }
    }

    fn has_remote(&self, pattern: &str) -> bool {
        let files = self.repository.into_iter().chain([&self.file]);
        let remotes = files.filter_map(|file| file.sections_by_name("remote")).flatten();
        let mut urls = remotes.flat_map(|remote| remote.values("url"));
        urls.any(|url| {
            gix::glob::wildmatch(pattern.into(), url.as_ref(), Mode::NO_MATCH_SLASH_LITERAL)
        })
    }

    fn read_branch(&self) -> Option<BString> {
        let name = match Stack::open(&self.layout.git_dir.join("reftable")) {
            Ok(stack) => stack.find("HEAD".into()).ok()??.try_name()?.as_bstr().to_vec(),
            Err(_) => read(&self.layout.git_dir.join("HEAD"))?.strip_prefix(b"ref: ")?.to_vec(),
        };
        Some(name.trim_ascii().strip_prefix(b"refs/heads/")?.into())
    }

    fn malformed(&self) -> Malformed {
        Malformed(if self.repository.is_some() { "user" } else { "repository" })
    }
}

/// Fills in the start of a pattern for a folder, which stands in the config file at `path`.
fn folder_pattern(pattern: &str, path: &Path) -> String {
    let below = |folder: &Path, rest: &str| format!("{}/{rest}", spelled(folder));
    if let Some(rest) = pattern.strip_prefix("~/") {
        below(&real(&gix::path::env::home_dir().unwrap_or_default()), rest)
    } else if let Some(rest) = pattern.strip_prefix("./") {
        below(real(path).parent().unwrap_or(path), rest)
    } else if pattern.starts_with('/') || Path::new(pattern).is_absolute() {
        pattern.into()
    } else {
        format!("**/{pattern}")
    }
}

/// As git writes an absolute path, with `/` on every platform.
fn spelled(folder: &Path) -> String {
    folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// A pattern that ends in `/` matches all that is below it.
fn matches(pattern: &str, text: impl AsRef<[u8]>, case: Mode) -> bool {
    let pattern = if pattern.ends_with('/') { format!("{pattern}**") } else { pattern.into() };
    let mode = Mode::NO_MATCH_SLASH_LITERAL | case;
    gix::glob::wildmatch(pattern.as_str().into(), text.as_ref().as_bstr(), mode)
}
