//! The files that git obeys or runs without being asked: its settings, whatever they include or
//! name as a program, and its hooks.
//!
//! Every include counts, whatever its condition, because a condition may hold tomorrow.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use gix::bstr::BString;
use gix::config::file::{Metadata, init};
use gix::config::{File, Source};

use super::hooks::hook_names;
use super::settings::{expand, user_files};
use super::{Layout, read};
use crate::base::paths;

/// Git gives up after ten levels of includes. This also ends a web of them.
const MAX_FILES: usize = 1000;

const MAX_WORDS_AFTER_CD: usize = 16;

/// A setting whose name ends so holds a command.
const COMMAND_ENDINGS: &str = "command cmd program helper hook editor pager askpass proxy fsmonitor filter clean \
    smudge process textconv driver external uploadpack receivepack smtpserver tunnel httpd";

/// Every setting in these sections may hold a command.
const COMMAND_SECTIONS: [&str; 5] = ["pager", "difftool", "mergetool", "browser", "man"];

#[derive(Clone, Copy)]
pub enum Role {
    /// A file of settings, or a program that one names.
    Settings,
    /// A hook, or a folder of hooks.
    Hooks,
}

pub struct Obeyed {
    /// It need not exist.
    pub path: PathBuf,
    pub role: Role,
}

struct Search<'a> {
    layout: &'a Layout,
    files_read: HashSet<PathBuf>,
    found: Vec<Obeyed>,
}

/// Each with the links on the way to it. The user's own settings count even outside a repository.
pub fn obeyed_paths(layout: &Layout) -> Vec<Obeyed> {
    let mut search = Search { layout, files_read: HashSet::new(), found: Vec::new() };
    let own_files = [layout.common_dir.join("config"), layout.git_dir.join("config.worktree")];
    for path in user_files(layout).chain(own_files) {
        search.add_file(&path);
    }
    if let Ok(Some(variables)) = File::from_env(init::Options::default()) {
        search.add_settings(&variables, &layout.work_tree);
    }
    search.add_hooks(&layout.common_dir.join("hooks"));
    search.found
}

impl Search<'_> {
    /// Returns where the path ends. A relative one starts at the top of the work tree.
    fn add(&mut self, path: &Path, role: Role) -> PathBuf {
        let stops = paths::follow_links(&self.layout.work_tree, path);
        let end = stops.last().expect("every path ends somewhere").clone();
        self.found.extend(stops.into_iter().map(|path| Obeyed { path, role }));
        end
    }

    fn add_file(&mut self, path: &Path) {
        let real = self.add(path, Role::Settings);
        if self.files_read.len() == MAX_FILES || !self.files_read.insert(real.clone()) {
            return;
        }
        let Some(bytes) = read(&real) else { return };
        let options = init::Options { lossy: true, ..Default::default() };
        // Git runs nothing while one of its files is malformed.
        if let Ok(file) =
            File::from_bytes_no_includes(&bytes, Metadata::from(Source::Local), options)
        {
            self.add_settings(&file, path.parent().unwrap_or(path));
        }
    }

    /// Includes are relative to `folder`.
    fn add_settings(&mut self, file: &File, folder: &Path) {
        for section in file.sections() {
            let section_name = section.header().name().to_string().to_lowercase();
            let keys: HashSet<_> = section.value_names().map(|key| key.to_lowercase()).collect();
            for key in keys {
                for value in section.values(&key) {
                    self.add_setting(&section_name, &key, value, folder);
                }
            }
        }
    }

    fn add_setting(&mut self, section: &str, key: &str, value: BString, folder: &Path) {
        let as_path = || expand(value.clone().into()).unwrap_or_default();
        match (section, key) {
            ("include" | "includeif", "path") => self.add_file(&folder.join(as_path())),
            ("core", "hookspath") => self.add_hooks(&as_path()),
            ("init", "templatedir") => self.add_hooks(&as_path().join("hooks")),
            _ if is_command(section, key, &value) => self.add_command(&value.to_string()),
            _ => {}
        }
    }

    fn add_hooks(&mut self, folder: &Path) {
        let folder = self.add(folder, Role::Hooks);
        if self.layout.work_tree.starts_with(&folder) {
            // The rest of such a folder is the project itself.
            self.found.pop();
            hook_names().for_each(|name| drop(self.add(&folder.join(name), Role::Hooks)));
            return;
        }
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                self.add(&entry.path(), Role::Hooks);
            }
        }
    }

    /// Any word may be the program, as in `python tools/clean.py` or `sh -c 'cat | tools/x'`.
    fn add_command(&mut self, command: &str) {
        let command = command.trim_start_matches('!');
        let quoted_words = shell_words::split(command).unwrap_or_default();
        let bare_words = command.split(|c: char| c.is_whitespace() || "\"'`;|&()<>=".contains(c));
        // Some settings hold one path, spaces and all.
        let words = bare_words.chain(quoted_words.iter().map(String::as_str)).chain([command]);
        let implied = implied_paths(&quoted_words);
        let words: HashSet<_> = words
            .chain(implied.iter().map(String::as_str))
            .filter(|word| !word.is_empty())
            .collect();
        for path in words.into_iter().flat_map(|word| self.meanings_of(word)).collect::<Vec<_>>() {
            self.add(&path, Role::Settings);
        }
    }

    /// The paths that a word of a command may stand for.
    fn meanings_of(&self, word: &str) -> Vec<PathBuf> {
        let Some((start, rest)) = word.split_once('/') else {
            let search_path = std::env::var_os("PATH").unwrap_or_default();
            let own_folders = std::env::split_paths(&search_path)
                .filter(|folder| folder.starts_with(&self.layout.work_tree));
            return own_folders.map(|folder| folder.join(word)).chain([word.into()]).collect();
        };
        match start {
            "~" | "$HOME" | "${HOME}" => {
                Vec::from_iter(gix::path::env::home_dir().map(|home| home.join(rest)))
            }
            // What stands before the `/` may be the top of the work tree, as in `$(git rev-parse …)/x`.
            _ if start.is_empty() || start.starts_with('$') => vec![word.into(), rest.into()],
            _ => vec![word.into()],
        }
    }
}

/// An alias, and some other settings, hold a command if they start with `!`.
fn is_command(section: &str, key: &str, value: &[u8]) -> bool {
    value.starts_with(b"!")
        || COMMAND_SECTIONS.contains(&section)
        || COMMAND_ENDINGS.split_whitespace().any(|ending| key.ends_with(ending))
}

/// Files that a command runs without spelling out their paths: `python -m tools.clean`,
/// `node tools/clean`, and `cd tools && ./clean`.
fn implied_paths(words: &[String]) -> Vec<String> {
    let mut paths = Vec::new();
    for (index, pair) in words.windows(2).enumerate() {
        let (argument, later) = (pair[1].trim_end_matches(';'), &words[index + 2..]);
        match &*pair[0] {
            "-m" => {
                let module = argument.replace('.', "/");
                paths.extend(
                    [".py", "/__main__.py", "/__init__.py"].map(|end| format!("{module}{end}")),
                );
            }
            "node" => paths.extend([".js", "/index.js"].map(|end| format!("{argument}{end}"))),
            "cd" => paths.extend(
                later.iter().take(MAX_WORDS_AFTER_CD).map(|word| format!("{argument}/{word}")),
            ),
            _ => {}
        }
    }
    paths
}
