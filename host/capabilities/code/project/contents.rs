//! The text and the facts of each file, and the files that its imports name.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use foldhash::HashMap;
use rayon::prelude::*;

use super::words::Words;
use super::{FileId, Project};
use crate::base::file_kind::Family;
use crate::base::skip::{Reason, Skip};
use crate::base::text;
use crate::base::threads::Unpoisoned;
use crate::capabilities::code::facts::{Facts, ImportId};
use crate::capabilities::code::languages::{Dialect, Rules};
use crate::capabilities::code::resolvers::{Importer, Module, NoFiles, Resolver};

/// What has been worked out from one version of a file.
#[derive(Default)]
pub(super) struct Entry {
    pub words: Arc<OnceLock<Words>>,
    parsed: OnceLock<Parsed>,
    links: Mutex<Links>,
}

#[derive(Default)]
pub struct Parsed {
    text: Box<str>,
    facts: Arc<Facts>,
    dialect: Option<&'static Dialect>,
    /// Why nothing is known of the file.
    failure: Option<Reason>,
}

/// Where a file's imports lead in one layout.
#[derive(Default)]
struct Links {
    layout: u64,
    modules: HashMap<ImportId, Option<Module>>,
    imported: Option<Arc<Imported>>,
}

#[derive(Default)]
pub struct Imported {
    /// Sorted.
    pub files: Vec<FileId>,
    /// Why there may be more.
    pub doubt: Option<Reason>,
}

/// A parsed file. It gives access to its facts.
#[derive(Clone, Copy)]
pub struct File<'p> {
    pub id: FileId,
    pub path: &'p str,
    pub facts: &'p Facts,
    parsed: &'p Parsed,
}

impl Entry {
    pub fn with_words(words: Arc<OnceLock<Words>>) -> Self {
        Self { words, parsed: OnceLock::new(), links: Mutex::default() }
    }
}

impl Project {
    pub(in crate::capabilities::code) fn file(&self, id: FileId) -> File<'_> {
        let parsed = self.state.entries[id].parsed.get_or_init(|| self.parse(id));
        File { id, path: self.path_of(id), facts: &parsed.facts, parsed }
    }

    /// Parses them on rayon's threads. Once the call is cancelled, some are missing.
    pub(in crate::capabilities::code) fn files(&self, ids: &[FileId]) -> Vec<File<'_>> {
        let is_parsed = |id: &FileId| self.state.entries[*id].parsed.get().is_some();
        if ids.iter().filter(|id| !is_parsed(id)).count() < 2 {
            return ids.iter().map(|&id| self.file(id)).collect();
        }
        let wanted = ids.par_iter().with_max_len(1).filter(|_| !self.is_cancelled());
        wanted.map(|&id| self.file(id)).collect()
    }

    pub(super) fn parsed_text(&self, id: FileId) -> Option<&str> {
        let parsed = self.state.entries[id].parsed.get()?;
        parsed.failure.is_none().then_some(&*parsed.text)
    }

    /// What an import names. None for a package from outside.
    pub(in crate::capabilities::code) fn module_of(
        &self,
        file: File,
        import: ImportId,
    ) -> Option<Module> {
        let resolve = || {
            let importer = Importer::new(file.path, file.facts);
            file.resolver().module(self.layout(), &importer, &file.imports[import])
        };
        self.links(file.id).modules.entry(import).or_insert_with(resolve).clone()
    }

    /// The files that a file's imports name.
    pub(in crate::capabilities::code) fn imported_by(&self, id: FileId) -> Arc<Imported> {
        if let Some(imported) = &self.links(id).imported {
            return imported.clone();
        }
        let path = self.path_of(id);
        let start = self.importing_part(id);
        let (facts, failure) = match &start {
            Some(facts) => (&**facts, None),
            None => (self.file(id).facts, self.file(id).parsed.failure.clone()),
        };
        let resolver = facts.dialect().map_or(&NoFiles as _, |dialect| dialect.resolver);
        let importer = Importer::new(path, facts);
        let paths = facts
            .imports
            .iter()
            .flat_map(|(_, import)| resolver.files(self.layout(), &importer, import));
        let mut files: Vec<_> =
            paths.filter_map(|path| self.id_of(&path)).filter(|&it| it != id).collect();
        files.sort_unstable();
        files.dedup();
        let problem = || facts.partial().or_else(|| resolver.problem(self.layout(), path));
        let doubt = failure.or_else(|| problem().map(Reason::NotUnderstood));
        self.links(id).imported.insert(Arc::new(Imported { files, doubt })).clone()
    }

    /// The facts of a start of the file that holds all its imports. They are used even where the whole
    /// has been parsed, so that no answer depends on earlier questions.
    fn importing_part(&self, id: FileId) -> Option<Arc<Facts>> {
        let dialect = Dialect::of_path(self.path_of(id))?;
        let cut = dialect.resolver.importing_part().filter(|_| dialect.name != "ipynb")?;
        let text = self.read_source(id).ok()?;
        let facts = self.code.facts(dialect, cut(&text)?, true);
        facts.partial().is_none().then_some(facts)
    }

    fn links(&self, id: FileId) -> MutexGuard<'_, Links> {
        let mut links = self.state.entries[id].links.locked();
        if links.layout != self.layout().serial {
            *links = Links { layout: self.layout().serial, ..Links::default() };
        }
        links
    }

    fn parse(&self, id: FileId) -> Parsed {
        let failed = |reason| Parsed { failure: Some(reason), ..Parsed::default() };
        let text = match self.read_source(id) {
            Ok(text) => text,
            Err(reason) => return failed(reason),
        };
        let Some(dialect) = Dialect::of(self.path_of(id), &text) else {
            return failed(Reason::UnknownLanguage);
        };
        let facts = self.code.facts(dialect, &text, true);
        self.state.upkeep.has_mishap.fetch_or(facts.is_worth_retrying, Ordering::Relaxed);
        if let Some(cause) = facts.failure.as_ref().and_then(|_| facts.partial()) {
            return failed(Reason::NotUnderstood(cause));
        }
        self.state.upkeep.bytes.fetch_add(text.len() + facts.size(), Ordering::Relaxed);
        Parsed { text: text.into(), facts, dialect: Some(dialect), failure: None }
    }

    fn read_source(&self, id: FileId) -> Result<String, Reason> {
        let bytes =
            self.layout().files.source.read_listed(self.path_of(id)).inspect_err(|reason| {
                self.state.upkeep.has_mishap.fetch_or(reason.is_transient(), Ordering::Relaxed);
            })?;
        if text::is_binary(&bytes) {
            return Err(Reason::BinaryWithSourceName);
        }
        Ok(text::Lines::of(&bytes).text.into_owned())
    }
}

impl<'p> File<'p> {
    pub fn text(self) -> &'p str {
        &self.parsed.text
    }

    /// Without its ending. Lines are counted from 1.
    pub fn line(self, number: u32) -> &'p str {
        let start = self.line_starts.get(number as usize - 1).map_or(0, |&start| start as usize);
        self.text()[start..].lines().next().unwrap_or_default()
    }

    pub fn rules(self) -> &'static Rules {
        self.parsed.dialect.map_or(&Rules::PLAIN, |dialect| &dialect.rules)
    }

    pub fn family(self) -> Option<Family> {
        self.parsed.dialect?.family
    }

    pub fn resolver(self) -> &'static dyn Resolver {
        self.parsed.dialect.map_or(&NoFiles, |dialect| dialect.resolver)
    }

    /// Why nothing is known of it, if nothing is. A file that has been deleted holds nothing.
    pub fn skip(self) -> Option<Skip> {
        let reason = self.parsed.failure.clone().filter(|reason| !reason.has_vanished());
        reason.map(|reason| reason.at(self.path))
    }
}

impl Deref for File<'_> {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        self.facts
    }
}

impl Eq for File<'_> {}

impl PartialEq for File<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Hash for File<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}
