//! Which files are source code that somebody wrote. Both engines answer from these alone.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use cap_std::fs::Metadata;
use xxhash_rust::xxh3::xxh3_64;

use super::changes::MOST_FILES;
use crate::file_kind::is_source;
use crate::repo::Layout;
use crate::skip::{Reason, Skip};
use crate::text;
use crate::threads::Unpoisoned;
use crate::wit::workspace::Error;
use crate::workspace::{Folder, Met, Stamp, Visitor, WalkOptions, Workspace, open_below};

const LARGEST_FILE: u64 = 2 << 20;

/// A file system's clock may tick this slowly, so a younger file can change and keep its stamp.
const SETTLED_SECONDS: i64 = 2;

/// What tools install or build, where no ignore file says so.
const FOREIGN_FOLDERS: [&str; 7] =
    ["node_modules", "bower_components", "site-packages", ".next", ".nuxt", ".tox", ".yarn"];

const GENERATED_ENDINGS: [&str; 10] = [
    ".min.js",
    ".min.mjs",
    ".bundle.js",
    ".pb.go",
    ".pb.cc",
    ".pb.h",
    "_pb2.py",
    ".g.dart",
    ".g.cs",
    ".designer.cs",
];

#[derive(Clone, Default)]
pub struct Scan {
    /// Each scan has another.
    pub version: u64,
    /// Each with a number that changes when the file does. None if it cannot be relied on yet.
    pub files: BTreeMap<String, Option<u64>>,
    pub folders: Vec<PathBuf>,
    pub skipped: Vec<Skip>,
    ignored: usize,
    others: usize,
}

/// Stands for the hash of a file that could not be read. Such a file is tried again.
pub const UNREAD: u64 = 0;

pub struct Source {
    pub hash: u64,
    /// Or why it is not indexed.
    pub text: Result<String, String>,
}

struct Scanner {
    scan: Mutex<Scan>,
    now: i64,
}

impl Scan {
    /// `workspace` has the repository as its one root.
    pub fn of(workspace: &Workspace) -> Result<Self> {
        let scanner = Scanner { scan: Mutex::default(), now: now() };
        let listing =
            workspace.visit(".", WalkOptions::default(), &scanner).map_err(Error::plain)?;
        let mut scan = scanner.scan.into_unlocked();
        scan.version = next_version();
        scan.ignored = listing.ignored.len();
        scan.others = listing.files.len() - scan.files.len();
        scan.skipped.extend(listing.skipped);
        Ok(scan)
    }

    /// The scan after edits to the `changed` files. None if one has come or gone, which takes a walk.
    pub fn revised(&self, workspace: &Workspace, changed: &BTreeSet<PathBuf>) -> Option<Self> {
        let (top, now) = (workspace.open_folder(".").ok()?, now());
        let relative = |path: &PathBuf| {
            let path = path.strip_prefix(&workspace.roots.as_slice()[0].path).ok()?;
            Some(path.iter().map(OsStr::to_str).collect::<Option<Vec<_>>>()?.join("/"))
        };
        let unsettled = self.files.iter().filter(|(_, stamp)| stamp.is_none());
        let paths =
            changed.iter().map(relative).chain(unsettled.map(|(path, _)| Some(path.clone())));
        let paths = paths.collect::<Option<Vec<_>>>().filter(|paths| paths.len() <= MOST_FILES)?;
        let mut scan = Self { version: next_version(), ..self.clone() };
        for path in paths {
            let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
            let metadata = open_below(&top, folder).ok()?.symlink_metadata(name).ok();
            let metadata = metadata.filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?;
            *scan.files.get_mut(&path)? = stamp(&metadata, now);
        }
        Some(scan)
    }

    pub fn why_empty(&self) -> String {
        let causes = [
            (self.others, "not source code (search_text reads any text)"),
            (self.ignored, "hidden by git's ignore rules"),
            (self.skipped.len(), "installed, built, linked or too large"),
            (self.files.len(), "blank, binary, generated, minified or passed over by the engine"),
        ];
        let causes = causes.iter().filter(|(count, _)| *count > 0);
        let causes: Vec<_> = causes.map(|(count, cause)| format!("{count} {cause}")).collect();
        match causes.is_empty() {
            true => "the index is empty, because the folder holds no files".into(),
            false => {
                format!("the index is empty. Of the files and folders there: {}", causes.join("; "))
            }
        }
    }
}

impl Visitor for Scanner {
    fn enters(&self, folder: &Folder) -> bool {
        let reason = why_foreign(folder).filter(|_| !folder.path.is_empty());
        let mut scan = self.scan.locked();
        match reason {
            Some(reason) => {
                scan.skipped.push(Reason::NotHandWritten(reason.into()).at(folder.path))
            }
            None => scan.folders.push(folder.real.into()),
        }
        reason.is_none()
    }

    fn meet(&self, file: &Met) {
        // A link's target is indexed under its own name.
        if file.is_link || !is_source(file.name) {
            return;
        }
        let Ok(metadata) = file.folder.symlink_metadata(file.name) else { return };
        let (path, mut scan) = (file.path.to_owned(), self.scan.locked());
        if metadata.len() > LARGEST_FILE {
            scan.skipped.push(Reason::TooLarge { mib: LARGEST_FILE >> 20, setting: None }.at(path));
        } else {
            scan.files.insert(path, stamp(&metadata, self.now));
        }
    }
}

fn stamp(metadata: &Metadata, now: i64) -> Option<u64> {
    let Stamp { modified, changed, .. } = Stamp::of(metadata);
    ((now - changed.unwrap_or(modified).0).abs() > SETTLED_SECONDS).then(|| Stamp::hash(metadata))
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

impl Source {
    pub fn read(workspace: &Workspace, path: &str) -> Self {
        Self::read_known(workspace, path, None)
    }

    /// A file that has the hash `known_fit` is not judged again.
    pub fn read_known(workspace: &Workspace, path: &str, known_fit: Option<u64>) -> Self {
        let bytes = match workspace.read_bytes(path) {
            Ok(bytes) => bytes,
            Err(error) => return Self { hash: UNREAD, text: Err(error.into_message()) },
        };
        let (hash, text) = (xxh3_64(&bytes), text::Lines::of(&bytes).text);
        let unfit = if known_fit == Some(hash) { None } else { why_unfit(path, &bytes, &text) };
        Self {
            hash,
            text: unfit.map_or_else(|| Ok(text.into_owned()), |reason| Err(reason.into())),
        }
    }

    pub fn hash_of(workspace: &Workspace, path: &str) -> u64 {
        workspace.read_bytes(path).map_or(UNREAD, |bytes| xxh3_64(&bytes))
    }
}

fn why_unfit(path: &str, bytes: &[u8], text: &str) -> Option<&'static str> {
    let name = path.rsplit('/').next()?.to_ascii_lowercase();
    let is_named_so = GENERATED_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || name.contains(".generated.");
    if text::is_binary(bytes) {
        Some("binary, or UTF-16 without a byte-order mark")
    } else if is_named_so || text.lines().take(40).any(marks_as_generated) {
        Some("generated")
    } else {
        is_minified(text).then_some("minified")
    }
}

/// A generator's own source holds the same words, but in a string.
fn marks_as_generated(line: &str) -> bool {
    let line = line.trim_start();
    if !line.starts_with(['/', '#', '*', '-', ';', '<']) || line.len() > 400 {
        return false;
    }
    let line = line.to_ascii_lowercase();
    line.contains("@generated")
        || line.contains("<auto-generated")
        || line.contains("generated")
            && (line.contains("do not edit") || line.contains("do not modify"))
}

/// Most of it is in very long lines.
fn is_minified(text: &str) -> bool {
    let (mut start, mut in_long_lines) = (0, 0);
    for end in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]) {
        in_long_lines += Some(end - start).filter(|&length| length > 1000).unwrap_or(0);
        start = end;
    }
    in_long_lines > text.len() / 4 * 3
}
