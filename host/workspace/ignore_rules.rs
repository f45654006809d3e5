//! Git's ignore rules, as they stand in one folder.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::resolve::open_regular;
use super::roots::enclosing_work_tree;
use crate::text;

/// No more of one rule file is read.
const LONGEST_FILE: u64 = 4 << 20;

/// The files that apply, each with its folder, the one that wins first.
#[derive(Clone)]
pub struct IgnoreRules(Vec<Arc<(PathBuf, Gitignore)>>);

impl IgnoreRules {
    /// The rules that reach `folder` from above: the user's own, and the enclosing work tree's.
    /// These files may lie outside the roots. They only ever hide names; their content goes nowhere.
    #[expect(clippy::disallowed_methods, reason = "ignore files above a root have no handle")]
    pub fn above(folder: &Path, root: &Path) -> Self {
        let top = enclosing_work_tree(folder).unwrap_or(root);
        let mut between: Vec<_> =
            folder.ancestors().skip(1).take_while(|above| above.starts_with(top)).collect();
        between.reverse();
        between.into_iter().fold(Self::of_user(top), |rules, path| {
            match Dir::open_ambient_dir(path, cap_std::ambient_authority()) {
                Ok(handle) => rules.enter(&handle, path, |_| true),
                Err(_) => rules,
            }
        })
    }

    fn of_user(top: &Path) -> Self {
        Self(vec![Arc::new((top.to_owned(), GitignoreBuilder::new("").build_global().0))])
    }

    /// The rules inside a folder. `may_have` saves looking for files that its listing lacks.
    pub fn enter(&self, folder: &Dir, path: &Path, may_have: impl Fn(&str) -> bool) -> Self {
        let mut rules = self.clone();
        if may_have(".git") && folder.symlink_metadata(".git").is_ok() {
            // A repository inside another starts afresh.
            rules = Self::of_user(path);
            let info = common_git_directory(folder, path)
                .and_then(|git| git.open_dir_nofollow("info").ok());
            rules.add(path, info.and_then(|info| read(&info, "exclude")));
        }
        if may_have(".gitignore") {
            rules.add(path, read(folder, ".gitignore"));
        }
        rules
    }

    fn add(&mut self, folder: &Path, file: Option<String>) {
        let Some(file) = file else { return };
        let mut builder = GitignoreBuilder::new("");
        for line in file.lines() {
            // To git a brace is a plain character, and a pattern that it cannot read matches nothing.
            let _ = builder.add_line(None, &line.replace('{', "[{]").replace('}', "[}]"));
        }
        match builder.build() {
            Ok(patterns) => self.0.insert(0, Arc::new((folder.to_owned(), patterns))),
            Err(error) => tracing::warn!("the ignore rules in {folder:?} do not apply: {error}"),
        }
    }

    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.0.iter().filter_map(|file| {
            let (folder, patterns) = &**file;
            if patterns.is_empty() {
                return None;
            }
            let verdict = patterns.matched(path.strip_prefix(folder).ok()?, is_folder);
            (!verdict.is_none()).then(|| verdict.is_ignore())
        });
        verdicts.next().unwrap_or(false)
    }
}

/// Where `info/exclude` lives. A linked worktree and a submodule name it in a `.git` file.
#[expect(clippy::disallowed_methods, reason = "such a git directory lies outside the work tree")]
fn common_git_directory(folder: &Dir, path: &Path) -> Option<Dir> {
    let open = |path: &Path| Dir::open_ambient_dir(path, cap_std::ambient_authority()).ok();
    let Some(pointer) = read(folder, ".git") else {
        return folder.open_dir_nofollow(".git").ok();
    };
    let path = path.join(pointer.strip_prefix("gitdir:")?.trim());
    let git = open(&path)?;
    read(&git, "commondir").map_or(Some(git), |common| open(&path.join(common.trim())))
}

fn read(folder: &Dir, name: &str) -> Option<String> {
    let mut bytes = Vec::new();
    open_regular(folder, name.as_ref()).ok()?.0.take(LONGEST_FILE).read_to_end(&mut bytes).ok()?;
    Some(text::decode(&bytes).0.into_owned())
}
