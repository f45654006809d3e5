//! Lists a repository's source files, without the folders that tools fill. Both engines answer from
//! these files alone.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use cap_std::fs::Metadata;

use super::changes::MAX_FILES;
use crate::base::file_kind::is_source;
use crate::base::skip::{Reason, Skip};
use crate::base::threads::Unpoisoned;
use crate::capabilities::workspace::git_dir::Layout;
use crate::capabilities::workspace::{
    FileStamp, Folder, Visitor, WalkOptions, WalkedFile, Workspace,
};

const MAX_FILE_BYTES: u64 = 2 << 20;

/// A file system's clock may tick this slowly, so a younger file can change and keep its stamp.
const SETTLED_SECONDS: i64 = 2;

/// What tools install or build, where no ignore file says so.
const FOREIGN_FOLDERS: [&str; 7] =
    ["node_modules", "bower_components", "site-packages", ".next", ".nuxt", ".tox", ".yarn"];

#[derive(Clone, Default)]
pub struct Scan {
    /// Each scan has another.
    pub version: u64,
    /// Each with a number that changes when the file does. None if it cannot be relied on yet.
    pub files: BTreeMap<String, Option<u64>>,
    pub folders: Vec<PathBuf>,
    pub skipped: Vec<Skip>,
    /// How many were left out as ignored, and as not being source code.
    ignored: usize,
    others: usize,
}

struct Scanner {
    scan: Mutex<Scan>,
    now: i64,
}

impl Scan {
    /// `workspace` has the repository as its one root.
    pub fn of(workspace: &Workspace) -> Result<Self> {
        let scanner = Scanner { scan: Mutex::default(), now: now() };
        let listing = workspace.visit(".", WalkOptions::default(), &scanner)?;
        let mut scan = scanner.scan.into_unlocked();
        scan.version = next_version();
        scan.ignored = listing.ignored.len();
        scan.others = listing.files.len() - scan.files.len();
        scan.skipped.extend(listing.skipped);
        Ok(scan)
    }

    /// The scan after edits to the `changed` files. None if one has come or gone, which takes a walk.
    pub fn revised(&self, workspace: &Workspace, changed: &BTreeSet<PathBuf>) -> Option<Self> {
        let mut cursor = workspace.cursor(".").ok()?;
        let now = now();
        let relative = |path: &PathBuf| {
            let path = path.strip_prefix(&workspace.roots().first().path).ok()?;
            Some(path.iter().map(OsStr::to_str).collect::<Option<Vec<_>>>()?.join("/"))
        };
        let unsettled = self.files.iter().filter(|(_, stamp)| stamp.is_none());
        let paths =
            changed.iter().map(relative).chain(unsettled.map(|(path, _)| Some(path.clone())));
        let paths = paths.collect::<Option<Vec<_>>>().filter(|paths| paths.len() <= MAX_FILES)?;
        let mut scan = Self { version: next_version(), ..self.clone() };
        for path in paths {
            let (folder, name) = cursor.enter(path.as_bytes()).ok()?;
            let metadata = folder.symlink_metadata(name).ok();
            let metadata =
                metadata.filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)?;
            *scan.files.get_mut(&path)? = stamp(&metadata, now);
        }
        Some(scan)
    }

    pub fn why_empty(&self) -> String {
        let causes = [
            (self.others, "not source code (a text search reads any text)"),
            (self.ignored, "hidden by git's ignore rules"),
            (self.skipped.len(), "installed, built, linked or too large"),
            (self.files.len(), "blank, binary, generated, minified or passed over by the engine"),
        ];
        let causes = causes.iter().filter(|(count, _)| *count > 0);
        let causes: Vec<_> = causes.map(|(count, cause)| format!("{count} {cause}")).collect();
        if causes.is_empty() {
            return "the index is empty, because the folder holds no files".into();
        }
        format!("the index is empty. Of the files and folders there: {}", causes.join("; "))
    }
}

impl Visitor for Scanner {
    fn enters(&self, folder: &Folder) -> bool {
        // The repository itself was named by the caller.
        let reason = if folder.path.is_empty() { None } else { why_foreign(folder) };
        let mut scan = self.scan.locked();
        match reason {
            Some(reason) => {
                scan.skipped.push(Reason::NotHandWritten(reason.into()).at(folder.path))
            }
            None => scan.folders.push(folder.real.into()),
        }
        reason.is_none()
    }

    fn visit_file(&self, file: &WalkedFile) {
        // A link's target is indexed under its own name.
        if file.is_link || !is_source(file.name) {
            return;
        }
        let Ok(metadata) = file.folder.symlink_metadata(file.name) else { return };
        let path = file.path.to_owned();
        let mut scan = self.scan.locked();
        if metadata.len() > MAX_FILE_BYTES {
            scan.skipped
                .push(Reason::TooLarge { mib: MAX_FILE_BYTES >> 20, setting: None }.at(path));
        } else {
            scan.files.insert(path, stamp(&metadata, self.now));
        }
    }
}

/// None if the file is so young that it could change again unseen.
fn stamp(metadata: &Metadata, now: i64) -> Option<u64> {
    let FileStamp { modified, changed, .. } = FileStamp::of(metadata);
    ((now - changed.unwrap_or(modified).0).abs() > SETTLED_SECONDS)
        .then(|| FileStamp::hash(metadata))
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

fn next_version() -> u64 {
    static SCANS: AtomicU64 = AtomicU64::new(0);
    SCANS.fetch_add(1, Ordering::Relaxed)
}

fn why_foreign(folder: &Folder) -> Option<&'static str> {
    let is_named = |name: &&str| folder.real.ends_with(name);
    let is_worktree =
        |top: &Path| Layout::of(top).git_dir.parent().is_some_and(|up| up.ends_with("worktrees"));
    let is_beside = |name: &&str| folder.real.with_file_name(name).symlink_metadata().is_ok();
    let is_a_package_build =
        is_named(&"dist") && ["package.json", "pyproject.toml", "setup.py"].iter().any(is_beside);
    if is_a_package_build
        || FOREIGN_FOLDERS.iter().any(is_named)
        || folder.has("pyvenv.cfg")
        || folder.has("CACHEDIR.TAG")
    {
        Some("installed or built by a tool")
    } else {
        (folder.has(".git") && is_worktree(folder.real)).then_some("a linked worktree")
    }
}
