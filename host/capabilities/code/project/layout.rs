//! What a project's names and settings files tell. It outlasts edits to its source files.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::{HashMap, HashSet};

use super::Source;
use crate::base::file_kind::{self, Language, Role};
use crate::base::paths::{folder_of, name_of};
use crate::base::skip::{Reason, Skip};
use crate::base::text;
use crate::base::threads::Unpoisoned;
use crate::capabilities::code::Result;
use crate::capabilities::code::languages::Dialect;
use crate::capabilities::code::resolvers::Indexes;
use crate::capabilities::workspace::View;

/// A file's position among the sorted paths.
pub type FileId = usize;

pub struct Layout {
    /// Differs from that of every other layout.
    pub serial: u64,
    pub files: Arc<Files>,
    pub indexes: Indexes,
    /// The folders that were not entered, and the source files that are not read, such as links.
    pub unlisted: Vec<Skip>,
    /// The files and folders that git ignores.
    pub(super) ignored: Vec<String>,
    /// The files that may hold code.
    pub(super) candidates: Vec<Candidate>,
    roles: OnceLock<Vec<Role>>,
    tests_by_subject: OnceLock<HashMap<String, Vec<FileId>>>,
}

pub struct Files {
    /// Sorted.
    pub paths: Vec<String>,
    pub(super) source: Arc<Source>,
    /// The settings files that have been read.
    settings: Mutex<HashSet<FileId>>,
}

pub(super) struct Candidate {
    pub id: FileId,
    /// None for a name without an extension. Such a file may start with `#!`.
    pub language: Option<Language>,
    pub dialect: Option<&'static Dialect>,
}

impl Layout {
    pub(super) fn new(paths: Vec<String>, source: Arc<Source>) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let candidates = paths.iter().enumerate().filter_map(|(id, path)| Candidate::of(id, path));
        Self {
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            candidates: candidates.collect(),
            files: Arc::new(Files { paths, source, settings: Mutex::default() }),
            indexes: Indexes::default(),
            unlisted: Vec::new(),
            ignored: Vec::new(),
            roles: OnceLock::new(),
            tests_by_subject: OnceLock::new(),
        }
    }

    pub(super) fn of_view(view: &View, may_read: impl Fn(&str) -> bool, source: Source) -> Self {
        let names = &view.names;
        let unentered = names.skipped.iter().filter(|skip| {
            matches!(skip.reason, Reason::Unreadable { .. } | Reason::TooDeep { .. })
                || file_kind::is_source(skip.path.as_ref())
        });
        let links = names.links.iter().filter(|path| file_kind::is_source(path.as_ref()));
        let links = links.map(|path| Reason::LinkToFile.at(path));
        let unlisted = unentered.chain(&names.foreign).cloned().chain(links);
        let paths = names.paths.iter().filter(|path| may_read(path)).cloned().collect();
        Self {
            unlisted: unlisted.filter(|skip| may_read(&skip.path)).collect(),
            ignored: names.ignored.iter().filter(|path| may_read(path)).cloned().collect(),
            ..Self::new(paths, Arc::new(source))
        }
    }

    /// Whether the layout of the `old` view is also that of the `new` one.
    pub(super) fn holds_for(&self, old: &View, new: &View) -> bool {
        let is_same = |&id: &FileId| old.files[id].version == new.files[id].version;
        Arc::ptr_eq(&old.names, &new.names) && self.files.settings.locked().iter().all(is_same)
    }

    /// The files whose names tell a programming language that toolpen reads.
    pub fn sources(&self) -> impl Iterator<Item = FileId> {
        let has_grammar = |it: &&Candidate| it.dialect.is_some_and(|it| it.grammar.is_some());
        self.candidates.iter().filter(has_grammar).map(|it| it.id)
    }

    pub fn role_of(&self, id: FileId) -> Role {
        self.roles.get_or_init(|| self.files.paths.iter().map(|path| Role::of(path)).collect())[id]
    }

    /// The test files that are named after a file, in any language.
    pub fn tests_named_after(&self, path: &str) -> &[FileId] {
        let tests = self.tests_by_subject.get_or_init(|| {
            let mut tests = HashMap::<_, Vec<_>>::default();
            for id in self.sources().filter(|&id| self.role_of(id) == Role::Test) {
                tests.entry(comparable(subject_of(&self.files.paths[id]))).or_default().push(id);
            }
            tests
        });
        tests.get(&comparable(module_name(path))).map_or(&[], Vec::as_slice)
    }
}

impl Candidate {
    fn of(id: FileId, path: &str) -> Option<Self> {
        let language = Language::of(path);
        let dialect = Dialect::of_path(path);
        let may_hold_code = match language {
            Some(language) => language.is_source || language.family.is_some() || dialect.is_some(),
            None => !name_of(path).contains('.'),
        };
        may_hold_code.then_some(Self { id, language, dialect })
    }
}

impl Files {
    pub fn id_of(&self, path: &str) -> Option<FileId> {
        self.paths.binary_search_by(|known| known.as_str().cmp(path)).ok()
    }

    pub fn has(&self, path: &str) -> bool {
        self.id_of(path).is_some()
    }

    /// The files at any depth below a folder.
    pub fn ids_below(&self, folder: &str) -> std::ops::Range<FileId> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let start = self.paths.partition_point(|path| *path < prefix);
        start..start + self.paths[start..].partition_point(|path| path.starts_with(&prefix))
    }

    /// That file, or those below that folder.
    pub fn ids_at(&self, path: &str) -> std::ops::Range<FileId> {
        self.id_of(path).map_or_else(|| self.ids_below(path), |id| id..id + 1)
    }

    pub fn below(&self, folder: &str) -> &[String] {
        &self.paths[self.ids_below(folder)]
    }

    pub fn directly_in<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a String> {
        self.below(folder).iter().filter(move |path| folder_of(path) == folder)
    }

    /// Reads a file on which the layout then depends.
    pub fn read_settings(&self, path: &str) -> Result<String> {
        self.settings.locked().extend(self.id_of(path));
        Ok(text::decode(&self.source.read(path)?).0.into_owned())
    }

    /// Each file of that name, as its folder and its text.
    pub fn manifests<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a str, String)> {
        let found = self.paths.iter().filter(move |path| name_of(path) == name);
        found.filter_map(|path| Some((folder_of(path), self.read_settings(path).ok()?)))
    }
}

/// The name by which a file is imported: its folder's, if it stands for the folder.
pub fn module_name(path: &str) -> &str {
    match without_extension(path) {
        "index" | "index.d" | "__init__" | "init" | "mod" | "lib" => name_of(folder_of(path)),
        stem => stem,
    }
}

/// What a test file is named after: `parser` for `test_parser.py` and for `tests/parser.rs`.
fn subject_of(test: &str) -> &str {
    file_kind::tested_name(test).unwrap_or_else(|| match without_extension(test) {
        "test" | "tests" => name_of(folder_of(test)),
        stem => stem,
    })
}

fn without_extension(path: &str) -> &str {
    name_of(path).rsplit_once('.').map_or(name_of(path), |(stem, _)| stem)
}

/// In Python, `_auth.py` is tested by `test_auth.py`.
fn comparable(name: &str) -> String {
    name.trim_start_matches('_').to_ascii_lowercase()
}
