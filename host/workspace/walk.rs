//! The one walker, so that every tool sees the same files.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, FileType};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::guard::{Access, fold};
use super::ignore_rules::IgnoreRules;
use super::resolve::{LastLink, is_git_directory};
use super::{Error, Result, Workspace};
use crate::wit::workspace::{Kind, Listing, Skipped};

const DEEPEST: usize = 128;
const MOST_FILES: usize = 1_000_000;

struct Walk<'a> {
    workspace: &'a Workspace,
    globs: GlobSet,
    listing: Listing,
}

/// A folder on the way down.
struct Level {
    handle: Dir,
    real: PathBuf,
    /// Relative to where the walk began. Empty, or ending in `/`.
    prefix: String,
    /// None when ignored files are wanted too.
    rules: Option<IgnoreRules>,
}

impl Workspace {
    pub fn walk(&self, folder: &str, globs: &[String], include_ignored: bool) -> Result<Listing> {
        let place = self.resolve(folder, Access::Read, LastLink::Target)?;
        let handle = place.open_folder()?;
        let root = &self.roots.as_slice()[place.location.root as usize];
        let rules = (!include_ignored).then(|| IgnoreRules::above(&place.real, &root.path));
        let is_ignored = matches!(rules, Some(None));
        let top = Level { handle, rules: rules.flatten(), real: place.real, prefix: String::new() };
        let mut walk = Walk {
            workspace: self,
            globs: compile(globs).map_err(|error| Error::Failed(error.to_string()))?,
            listing: Listing {
                folder: place.location,
                files: Vec::new(),
                ignored: 0,
                skipped: Vec::new(),
            },
        };
        if is_ignored {
            walk.listing.ignored = 1;
        } else {
            walk.visit(top, 0).map_err(|error| Error::io(folder, error))?;
        }
        if walk.listing.files.len() > MOST_FILES {
            return Err(Error::TooLarge(format!(
                "{folder} holds over {MOST_FILES} files: name a folder inside it"
            )));
        }
        walk.listing.files.sort_unstable();
        Ok(walk.listing)
    }
}

impl Walk<'_> {
    fn visit(&mut self, mut level: Level, depth: usize) -> io::Result<()> {
        if depth > DEEPEST {
            return Err(io::Error::other(format!("more than {DEEPEST} folders deep")));
        }
        let mut entries = entries(&level.handle)?;
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let has =
            |name: &str| entries.binary_search_by(|entry| (*entry.0).cmp(name.as_ref())).is_ok();
        if is_git_directory(has) {
            return Ok(());
        }
        if let Some(rules) = &mut level.rules {
            // A repository inside another starts afresh.
            if depth > 0 && has(".git") {
                *rules = IgnoreRules::at_top(&level.real);
            }
            if has(".gitignore") {
                rules.add(crate::repo::read_in(&level.handle, ".gitignore"));
            }
        }
        let hidden = self.workspace.guard.hidden_in(&level.real);

        for (name, kind) in &entries {
            if self.workspace.cancelled.is_cancelled() || self.listing.files.len() > MOST_FILES {
                break;
            }
            let path = [&level.prefix, &*name.to_string_lossy()].concat();
            let is_wanted = kind.is_dir() || self.globs.is_empty() || self.globs.is_match(&path);
            if !is_wanted || hidden.contains(&OsStr::new(&fold(name))) {
                continue;
            }
            let real = level.real.join(name);
            if level.rules.as_ref().is_some_and(|rules| rules.ignores(name, kind.is_dir())) {
                self.listing.ignored += 1;
            } else if name.to_str().is_none() {
                self.skip(path, "its name is not valid UTF-8");
            } else if kind.is_dir() {
                let visited = level.handle.open_dir_nofollow(name).and_then(|handle| {
                    self.visit(
                        Level {
                            handle,
                            real,
                            prefix: format!("{path}/"),
                            rules: level.rules.as_ref().map(|rules| rules.below(name)),
                        },
                        depth + 1,
                    )
                });
                visited.unwrap_or_else(|error| self.skip(path, &error.to_string()));
            } else if let Some(reason) = self.why_unreadable(&real, kind) {
                self.skip(path, reason);
            } else {
                self.listing.files.push(path);
            }
        }
        Ok(())
    }

    fn why_unreadable(&self, real: &Path, kind: &FileType) -> Option<&'static str> {
        if !kind.is_symlink() {
            return (!kind.is_file()).then_some("not a regular file");
        }
        match self.workspace.stat(&real.to_string_lossy()).map(|entry| entry.kind) {
            Ok(Kind::File) => None,
            Ok(Kind::Folder) => Some("a link to a folder"),
            _ => Some("a link to nothing that can be read"),
        }
    }

    fn skip(&mut self, path: String, reason: &str) {
        self.listing.skipped.push(Skipped { path, reason: reason.into() });
    }
}

fn entries(folder: &Dir) -> io::Result<Vec<(OsString, FileType)>> {
    let describe = |entry: io::Result<cap_std::fs::DirEntry>| {
        let entry = entry?;
        let mut kind = entry.file_type()?;
        // Some file systems leave the type out of a listing.
        if kind == FileType::unknown() {
            kind = entry.metadata()?.file_type();
        }
        Ok((entry.file_name(), kind))
    };
    folder.entries()?.map(describe).collect()
}

fn compile(globs: &[String]) -> std::result::Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        let mut glob = GlobBuilder::new(glob);
        set.add(
            glob.literal_separator(true).case_insensitive(true).backslash_escape(true).build()?,
        );
    }
    set.build()
}
