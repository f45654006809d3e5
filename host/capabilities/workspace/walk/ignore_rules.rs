//! Git's ignore rules, as they stand in one folder.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use gix::bstr::BStr;
use gix::glob::Pattern;
use gix::glob::pattern::Case;
use gix::glob::wildmatch::Mode;

use crate::base::text;
use crate::capabilities::workspace::Root;
use crate::capabilities::workspace::git_dir::{self, Settings, Tracked, enclosing_work_tree};

#[derive(Clone)]
pub struct IgnoreRules {
    /// The folder's path below the top of the work tree. Empty, or ending in `/`.
    folder: Vec<u8>,
    /// In rising order of precedence, each with the length of its own folder's path.
    files: Vec<(usize, Arc<[Pattern]>)>,
    case: Case,
    tracked: Arc<Tracked>,
    /// The folder is ignored, and is entered only for the tracked files in it.
    is_ignored: bool,
}

impl IgnoreRules {
    /// The rules that reach `folder` from above, or none if they ignore the folder itself.
    /// Their files may lie outside the roots. They only hide names; their content goes nowhere.
    pub fn above(folder: &Path, root: &Root) -> Option<Self> {
        let down = |top: &Path, folder| Self::at_top(top, root).down_to(top, folder);
        let top = enclosing_work_tree(folder).unwrap_or(&root.path);
        down(top, folder).or_else(|| {
            // A root that the work tree around it ignores is a project of its own.
            let is_apart = root.path.starts_with(top) && down(top, &root.path).is_none();
            is_apart.then(|| down(&root.path, folder))?
        })
    }

    pub fn is_ignored_from_above(folder: &Path, root: &Root) -> bool {
        enclosing_work_tree(folder)
            .is_some_and(|top| Self::at_top(top, root).down_to(top, folder).is_none())
    }

    /// The user's own rules, and those of the repository if `top` is one.
    pub fn at_top(top: &Path, root: &Root) -> Self {
        let layout = root.layout_of(top);
        let settings = Settings::load(&layout);
        let mut rules = Self {
            folder: Vec::new(),
            files: Vec::new(),
            case: Case::Sensitive,
            tracked: Arc::new(Tracked::of(&layout, settings.as_ref().ok())),
            is_ignored: false,
        };
        match settings {
            Ok(settings) => {
                rules.case = if settings.flag("core.ignoreCase", false) {
                    Case::Fold
                } else {
                    Case::Sensitive
                };
                rules.add(settings.excludes_file(&layout).and_then(|path| git_dir::read(&path)));
            }
            Err(error) => tracing::warn!("the global ignore file does not apply: {error}"),
        }
        rules.add(layout.info_file("exclude").and_then(|path| git_dir::read(&path)));
        rules
    }

    fn down_to(mut self, top: &Path, folder: &Path) -> Option<Self> {
        let mut path = top.to_owned();
        for name in folder.iter().skip(top.iter().count()) {
            self.add(git_dir::read(&path.join(".gitignore")));
            self = self.below(name);
            if self.is_ignored {
                return None;
            }
            path.push(name);
        }
        Some(self)
    }

    /// The rules that reach the subfolder `name`.
    pub fn below(&self, name: &OsStr) -> Self {
        let folder = [&self.folder, name.as_encoded_bytes(), b"/"].concat();
        Self { folder, is_ignored: self.matches(name, true), ..self.clone() }
    }

    /// Adds a file of rules for this folder.
    pub fn add(&mut self, file: Option<Vec<u8>>) {
        let Some(file) = file else { return };
        let text = text::decode(&file).0;
        let lines = gix::ignore::parse(text.as_bytes(), false);
        self.files.push((self.folder.len(), lines.map(|(pattern, ..)| pattern).collect()));
    }

    /// As in git, what is tracked is never ignored.
    pub fn ignores(&self, name: &OsStr, is_folder: bool) -> bool {
        self.matches(name, is_folder)
            && !self.tracked.has(&[&self.folder, name.as_encoded_bytes()].concat(), is_folder)
    }

    /// Whether a rule such as `logs/*` ignores any file here, whatever its name.
    pub fn ignores_every_name(&self) -> bool {
        self.matches("any name at all".as_ref(), false)
    }

    fn matches(&self, name: &OsStr, is_folder: bool) -> bool {
        if self.is_ignored {
            return true;
        }
        let path = [&self.folder, name.as_encoded_bytes()].concat();
        let decisive = self.files.iter().rev().find_map(|(start, patterns)| {
            let path = BStr::new(&path[*start..]);
            let name_at = self.folder.len() - start;
            let name_at = (name_at > 0).then_some(name_at);
            patterns.iter().rfind(|pattern| {
                pattern.matches_repo_relative_path(
                    path,
                    name_at,
                    Some(is_folder),
                    self.case,
                    Mode::NO_MATCH_SLASH_LITERAL,
                )
            })
        });
        decisive.is_some_and(|pattern| !pattern.is_negative())
    }
}
