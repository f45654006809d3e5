//! Works out a call's roots from those of `--root` and those that the client advertises.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::{Root, Roots, listed};
use crate::base::paths::real;
use crate::capabilities::workspace::git_dir::enclosing_work_tree;

/// The folders given by `--root`. A client's roots count only where they overlap these.
pub struct ServerRoots {
    given: Vec<Root>,
    /// Those that were given as absolute paths. Only they may be as wide as the home folder.
    absolute: Vec<PathBuf>,
    /// Whether a client chooses freely if none is given.
    client_may_choose: bool,
}

pub struct ClientRoot {
    pub name: Option<String>,
    pub path: PathBuf,
}

/// Why a call has no roots. Lists of folders are held as they are shown.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RootsError {
    #[error(
        "no folder is reachable, because there is no root. Start toolpen with `--root FOLDER`, or use a \
         client that advertises roots"
    )]
    NoRoot,
    #[error(
        "no folder is reachable, because there is no root. Over HTTP, only `toolpen serve --http --root \
         FOLDER` gives one"
    )]
    NoRootOverHttp,
    #[error("no folder is reachable: {0} {TOO_WIDE}")]
    TooWide(String),
    #[error("no folder is reachable: the client's roots ({0}) are not folders on this machine")]
    NotLocal(String),
    #[error(
        "no folder is reachable: the client's roots ({theirs}) do not overlap `--root` ({ours}). Open a \
         folder inside that, or add another `--root`"
    )]
    NoOverlap { theirs: String, ours: String },
    #[error("the client's roots are malformed: {0}")]
    Malformed(String),
    #[error("the client declares roots, but did not list them: {0}")]
    NotListed(String),
    #[error("the client declares roots, but did not list them in time")]
    NotListedInTime,
    #[error("the client did not give its roots")]
    Unanswered,
    #[error("the file system of a root does not answer")]
    FileSystemHangs,
}

const TOO_WIDE: &str =
    "holds the whole home folder, and becomes a root only if `--root` gives its absolute path";

impl ServerRoots {
    pub fn new(folders: &[PathBuf]) -> anyhow::Result<Self> {
        let mut roots = Self { given: Vec::new(), absolute: Vec::new(), client_may_choose: true };
        for folder in folders {
            ensure!(!folder.starts_with("~"), "--root {}: write `~` out in full", folder.display());
            let root =
                Root::new(folder, None).with_context(|| format!("--root {}", folder.display()))?;
            if folder.is_absolute() {
                roots.absolute.push(root.path.clone());
            }
            roots.given.push(root);
        }
        Ok(roots)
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
        let root = Root::new(spelling.unwrap_or(folder), None)?;
        Ok(Self { given: vec![root], absolute: Vec::new(), client_may_choose: true })
    }

    /// Over HTTP a client is not the user's own, so it can only narrow `--root`.
    pub fn without_client_choice(self) -> Self {
        Self { client_may_choose: false, ..self }
    }

    /// The roots of a client that advertises these, which may be none.
    pub fn for_client(&self, advertised: &[ClientRoot]) -> Result<Roots, RootsError> {
        if self.given.is_empty() && !self.client_may_choose {
            return Err(RootsError::NoRootOverHttp);
        }
        let roots =
            if advertised.is_empty() { self.given.clone() } else { self.overlap(advertised)? };
        let mut roots = self.without_home(roots)?;
        if roots.is_empty() {
            return Err(RootsError::NoRoot);
        }
        let mut seen = HashSet::new();
        roots.retain(|root| seen.insert(root.path.clone()));
        self.set_anchors(&mut roots);
        Ok(Roots(roots))
    }

    fn overlap(&self, advertised: &[ClientRoot]) -> Result<Vec<Root>, RootsError> {
        let mut roots = Vec::new();
        for ClientRoot { name, path } in advertised {
            let root = path.is_absolute().then(|| Root::new(path, name.clone()));
            let Some(Ok(root)) = root else {
                tracing::warn!("the client's root {path:?} is not a folder on this machine");
                continue;
            };
            let is_inside = self.given.iter().any(|given| root.path.starts_with(&given.path));
            if is_inside || self.given.is_empty() {
                roots.push(root);
            } else {
                let inner = self.given.iter().filter(|given| given.path.starts_with(&root.path));
                roots.extend(inner.cloned());
            }
        }
        if !roots.is_empty() {
            return Ok(roots);
        }
        let theirs = listed(advertised.iter().map(|root| &root.path));
        if self.given.is_empty() {
            return Err(RootsError::NotLocal(theirs));
        }
        Err(RootsError::NoOverlap {
            theirs,
            ours: listed(self.given.iter().map(|root| &root.path)),
        })
    }

    /// Drops each root that holds the whole home folder, unless the user clearly meant it.
    fn without_home(&self, roots: Vec<Root>) -> Result<Vec<Root>, RootsError> {
        let is_meant = |root: &Root| self.absolute.iter().any(|given| root.path.starts_with(given));
        let (too_wide, kept): (Vec<_>, Vec<_>) =
            roots.into_iter().partition(|root| holds_home(&root.path) && !is_meant(root));
        if !too_wide.is_empty() {
            let folders = listed(too_wide.iter().map(|root| &root.path));
            if kept.is_empty() {
                return Err(RootsError::TooWide(folders));
            }
            tracing::warn!("{folders} {TOO_WIDE}");
        }
        Ok(kept)
    }

    /// Anchors each root at the outermost root around it, the client's or the server's.
    fn set_anchors(&self, roots: &mut [Root]) {
        let all: Vec<_> = roots.iter().chain(&self.given).map(|root| root.path.clone()).collect();
        for root in roots {
            let around = all.iter().filter(|folder| root.path.starts_with(folder));
            root.anchor = around.min().unwrap_or(&root.path).clone();
        }
    }
}

fn holds_home(folder: &Path) -> bool {
    let home = etcetera::home_dir().ok().and_then(|home| dunce::canonicalize(home).ok());
    folder.parent().is_none() || home.is_some_and(|home| home.starts_with(folder))
}
