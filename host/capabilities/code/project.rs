//! A set of files, and who imports whom among them.

use std::sync::{Arc, Mutex};

use foldhash::HashSet;

use super::grammars::Grammar;
use super::parse::{self, Facts};
use super::resolvers::{File, Indexes};
use super::source::Source;
use super::{Binding, Error, Result};
use crate::base::paths::{folder_of, name_of};
use crate::base::skip::{Reason, Skip};
use crate::base::text;
use crate::capabilities::git::Snapshot;
use crate::capabilities::workspace::{WalkOptions, Workspace};

pub struct Project {
    pub(super) files: Arc<Files>,
    pub(super) indexes: Indexes,
    /// The folders that could not be listed.
    pub(super) unlisted: Vec<Skip>,
}

pub struct Dependencies {
    pub imports: Vec<Dependency>,
    /// Why the list may be incomplete.
    pub partial: Option<String>,
}

/// An import, and the files that it names.
pub struct Dependency {
    /// As written. Empty for the file's own package, which some languages see without an import.
    pub specifier: String,
    pub line: u32,
    pub bindings: Vec<Binding>,
    /// Empty for a package from outside.
    pub paths: Vec<String>,
}

pub(super) struct Files {
    /// Sorted.
    pub paths: Vec<String>,
    known: HashSet<String>,
    pub source: Source,
}

impl Project {
    pub fn on_disk(workspace: Workspace, folder: &str) -> Result<Self> {
        let listing = workspace.walk(folder, WalkOptions::default())?;
        let mut unlisted = listing.skipped;
        unlisted.retain(|skip| {
            matches!(skip.reason, Reason::Unreadable { .. } | Reason::TooDeep { .. })
        });
        let source = Source::Disk { workspace, folder: listing.folder.path };
        Ok(Self { unlisted, ..Self::new(listing.files, source) })
    }

    pub fn in_git(snapshot: Snapshot) -> Self {
        Self::new(snapshot.paths().cloned().collect(), Source::Git(Box::new(Mutex::new(snapshot))))
    }

    fn new(paths: Vec<String>, source: Source) -> Self {
        Self {
            files: Arc::new(Files { known: paths.iter().cloned().collect(), paths, source }),
            indexes: Indexes::default(),
            unlisted: Vec::new(),
        }
    }

    pub fn sources(&self) -> Vec<String> {
        self.files.paths.iter().filter(|path| Grammar::of(path).is_some()).cloned().collect()
    }

    pub fn read_text(&self, path: &str) -> Result<String> {
        let bytes = self.files.source.read(path)?;
        if text::is_binary(&bytes) {
            return Err(Error::NotText(path.into()));
        }
        Ok(text::Lines::of(&bytes).text.into_owned())
    }

    pub fn imports(&self, path: &str) -> Result<Dependencies> {
        let bytes = self.files.source.read(path)?;
        let facts = parse::facts(path, &bytes);
        let problem = Grammar::of(path).and_then(|grammar| {
            grammar.resolver.prepare(self);
            grammar.resolver.problem(self, path)
        });
        Ok(Dependencies {
            imports: self.resolve(path, &bytes, &facts),
            partial: facts.partial.clone().or(problem),
        })
    }

    pub(super) fn resolve(&self, path: &str, bytes: &[u8], facts: &Facts) -> Vec<Dependency> {
        let Some(grammar) = Grammar::of(path) else { return Vec::new() };
        let file = File::new(path, bytes, facts);
        let tidy = |mut paths: Vec<String>| {
            paths.sort_unstable();
            paths.dedup();
            paths.retain(|other| other != path);
            paths
        };
        let written = facts.imports.iter().map(|import| Dependency {
            specifier: import.specifier.clone(),
            line: import.line,
            bindings: import.bindings.clone(),
            paths: tidy(grammar.resolver.resolve(self, &file, import)),
        });
        let paths = tidy(grammar.resolver.own_package(self, &file));
        let implied = (!paths.is_empty()).then(|| Dependency {
            specifier: String::new(),
            line: 0,
            bindings: Vec::new(),
            paths,
        });
        written.chain(implied).collect()
    }

    pub(super) fn facts(&self, path: &str) -> Arc<Facts> {
        parse::facts(path, &self.files.source.read(path).unwrap_or_default())
    }
}

impl Files {
    pub fn has(&self, path: &str) -> bool {
        self.known.contains(path)
    }

    /// The files at any depth below a folder.
    pub fn below(&self, folder: &str) -> &[String] {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let rest = &self.paths[self.paths.partition_point(|path| *path < prefix)..];
        &rest[..rest.partition_point(|path| path.starts_with(&prefix))]
    }

    pub fn directly_in<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a String> {
        self.below(folder).iter().filter(move |path| folder_of(path) == folder)
    }

    /// Each file of that name, as its folder and its text.
    pub fn manifests<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a str, String)> {
        let found = self.paths.iter().filter(move |path| name_of(path) == name);
        found.filter_map(|path| {
            Some((folder_of(path), text::decode(&self.source.read(path).ok()?).0.into_owned()))
        })
    }
}
