//! Which folders a call may reach: the operator's, the client's, or their overlap.
#![expect(clippy::disallowed_methods, reason = "a root is where a path becomes a handle")]

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::Dir;

use crate::repo::{Layout, enclosing_work_tree, real};

const HOW_TO_ADD: &str =
    "Start toolpen with `--root FOLDER`, or use a client that advertises roots";

#[derive(Clone)]
pub struct Root {
    pub name: String,
    /// Free of links.
    pub path: PathBuf,
    /// As the user or the client knows it.
    spelling: PathBuf,
    /// The outermost folder around this one whose content nobody trusts.
    pub anchor: PathBuf,
}

/// Never empty.
pub struct Roots(Vec<Root>);

pub struct ClientRoot {
    pub name: Option<String>,
    pub path: PathBuf,
}

/// The folders given by `--root`, beyond which no client reaches.
pub struct Boundary {
    ceiling: Vec<Root>,
    /// Those that were given as absolute paths. Only they may be as wide as the home folder.
    spelled_out: Vec<PathBuf>,
    /// Whether a client chooses freely where there is no ceiling.
    trusts_clients: bool,
}

impl Root {
    fn new(spelling: &Path, name: Option<String>) -> io::Result<Self> {
        let path = dunce::canonicalize(spelling)?;
        if !path.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let folder_name = || path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into();
        Ok(Self {
            name: name.filter(|name| !name.trim().is_empty()).unwrap_or_else(folder_name),
            spelling: std::path::absolute(spelling)?,
            anchor: path.clone(),
            path,
        })
    }

    /// Opened anew each time, so a folder that was replaced is never mistaken for the root.
    /// From the anchor down no link is followed.
    pub fn open(&self) -> io::Result<Dir> {
        let trusted = self.anchor.parent().unwrap_or(&self.anchor);
        let mut names = self.path.iter().skip(trusted.iter().count());
        let start = Dir::open_ambient_dir(trusted, ambient_authority())?;
        names.try_fold(start, |folder, name| folder.open_dir_nofollow(name))
    }

    /// Of a work tree in this root or around it.
    pub fn layout_of(&self, work_tree: &Path) -> Layout {
        let layout = Layout::of(work_tree);
        let spelled = match work_tree.strip_prefix(&self.path) {
            _ if self.spelling == self.path => None,
            Ok(rest) => Some(self.spelling.join(rest)),
            Err(_) => self.spelling.ancestors().find(|up| real(up) == work_tree).map(Into::into),
        };
        let inner = layout.git_dir.strip_prefix(work_tree).ok();
        Layout { spelled_git_dir: spelled.zip(inner).map(|(top, inner)| top.join(inner)), ..layout }
    }
}

impl Roots {
    /// For folders that were known earlier, free of links. None may have become a link since.
    pub fn of_folders<'a>(folders: impl IntoIterator<Item = &'a Path>) -> io::Result<Self> {
        let root = |folder| match Root::new(folder, None)? {
            root if root.path == folder => Ok(root),
            _ => Err(io::ErrorKind::NotFound.into()),
        };
        folders.into_iter().map(root).collect::<io::Result<_>>().map(Self)
    }

    /// `folder` is free of links, and lies in a root.
    pub(super) fn narrowed(&self, folder: PathBuf) -> Self {
        let around = self.0.iter().find(|root| folder.starts_with(&root.path));
        let around = around.expect("the folder was resolved from a root").clone();
        let spelling = around.spelling.iter().chain(folder.iter().skip(around.path.iter().count()));
        Self(vec![Root { spelling: spelling.collect(), path: folder, ..around }])
    }

    pub fn as_slice(&self) -> &[Root] {
        &self.0
    }

    /// The folders whose content nobody trusts. No program in them is run.
    pub fn untrusted(&self) -> Vec<PathBuf> {
        self.0.iter().map(|root| root.anchor.clone()).collect()
    }

    /// `path` is free of links.
    pub fn contains(&self, path: &Path) -> bool {
        self.0.iter().any(|root| path.starts_with(&root.path))
    }

    /// The index of the innermost root that holds `path`, and the rest of the path.
    pub fn pick<'a>(&self, path: &'a Path) -> Option<(usize, &'a Path)> {
        let rests = self.0.iter().enumerate().filter_map(|(index, root)| {
            let rest = path.strip_prefix(&root.path).or(path.strip_prefix(&root.spelling));
            Some((index, rest.ok()?))
        });
        rests.min_by_key(|(_, rest)| rest.as_os_str().len())
    }
}

impl std::fmt::Display for Roots {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&listed(self.0.iter().map(|root| &root.path)))
    }
}

impl Boundary {
    pub fn new(folders: &[PathBuf]) -> anyhow::Result<Self> {
        let mut boundary =
            Self { ceiling: Vec::new(), spelled_out: Vec::new(), trusts_clients: true };
        for folder in folders {
            ensure!(!folder.starts_with("~"), "--root {}: write `~` out in full", folder.display());
            let root =
                Root::new(folder, None).with_context(|| format!("--root {}", folder.display()))?;
            boundary.spelled_out.extend(folder.is_absolute().then(|| root.path.clone()));
            boundary.ceiling.push(root);
        }
        Ok(boundary)
    }

    /// Over HTTP a client is not the user's own, so it can only narrow `--root`.
    pub fn for_strangers(self) -> Self {
        Self { trusts_clients: false, ..self }
    }

    /// For a command without `--root`: the enclosing work tree, else the current folder.
    pub fn of_current_folder() -> anyhow::Result<Self> {
        let here =
            dunce::canonicalize(".").context("the current folder is unknown: give --root")?;
        // A repository of dotfiles makes home a work tree, but not the project.
        let folder = enclosing_work_tree(&here).filter(|top| !holds_home(top)).unwrap_or(&here);
        // The shell knows through which link the user came here.
        let entered = PathBuf::from(std::env::var_os("PWD").unwrap_or_default());
        let spelling = entered.ancestors().find(|path| path.is_absolute() && real(path) == folder);
        Ok(Self {
            ceiling: vec![Root::new(spelling.unwrap_or(folder), None)?],
            spelled_out: Vec::new(),
            trusts_clients: true,
        })
    }

    /// The roots of a client that advertises these, which may be none. An error says why no
    /// folder is reachable.
    pub fn roots(&self, advertised: Vec<ClientRoot>) -> Result<Roots, String> {
        if self.ceiling.is_empty() && !self.trusts_clients {
            return Err("no folder is reachable, because there is no root. Over HTTP, only `toolpen serve --http --root FOLDER` gives one".into());
        }
        let mut roots =
            if advertised.is_empty() { self.ceiling.clone() } else { self.overlap(advertised)? };
        let is_too_wide = |root: &mut Root| {
            holds_home(&root.path)
                && !self.spelled_out.iter().any(|given| root.path.starts_with(given))
        };
        let too_wide: Vec<_> = roots.extract_if(.., is_too_wide).map(|root| root.path).collect();
        if !too_wide.is_empty() {
            let problem = format!(
                "{} holds the whole home folder, and becomes a root only if `--root` gives its absolute path",
                listed(too_wide.iter())
            );
            if roots.is_empty() {
                return Err(format!("no folder is reachable: {problem}"));
            }
            tracing::warn!("{problem}");
        }
        if roots.is_empty() {
            return Err(format!("no folder is reachable, because there is no root. {HOW_TO_ADD}"));
        }

        let mut seen = std::collections::HashSet::new();
        roots.retain(|root| seen.insert(root.path.clone()));
        let untrusted: Vec<_> =
            roots.iter().chain(&self.ceiling).map(|root| root.path.clone()).collect();
        for root in &mut roots {
            let around = untrusted.iter().filter(|folder| root.path.starts_with(folder));
            root.anchor = around.min().unwrap_or(&root.path).clone();
        }
        Ok(Roots(roots))
    }

    fn overlap(&self, advertised: Vec<ClientRoot>) -> Result<Vec<Root>, String> {
        let mut roots = Vec::new();
        for ClientRoot { name, path } in &advertised {
            let root = path.is_absolute().then(|| Root::new(path, name.clone()));
            let Some(Ok(root)) = root else {
                tracing::warn!("the client's root {path:?} is not a folder on this machine");
                continue;
            };
            if self.ceiling.is_empty()
                || self.ceiling.iter().any(|top| root.path.starts_with(&top.path))
            {
                roots.push(root);
            } else {
                roots.extend(
                    self.ceiling.iter().filter(|top| top.path.starts_with(&root.path)).cloned(),
                );
            }
        }
        if !roots.is_empty() {
            return Ok(roots);
        }
        let theirs = listed(advertised.iter().map(|root| &root.path));
        Err(if self.ceiling.is_empty() {
            format!(
                "no folder is reachable: the client's roots ({theirs}) are not folders on this machine"
            )
        } else {
            let ours = listed(self.ceiling.iter().map(|root| &root.path));
            format!(
                "no folder is reachable: the client's roots ({theirs}) do not overlap `--root` ({ours}). \
                 Open a folder inside that, or add another `--root`"
            )
        })
    }
}

fn holds_home(folder: &Path) -> bool {
    let home = etcetera::home_dir().ok().and_then(|home| dunce::canonicalize(home).ok());
    folder.parent().is_none() || home.is_some_and(|home| home.starts_with(folder))
}

fn listed<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> String {
    paths.map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
}
