//! A set of files, and who imports whom among them.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use regex::bytes::Regex;

use super::languages::Language;
use super::parse::{self, Facts};
use super::resolvers::{File, Indexes, folder_of, name_of, upwards};
use super::source::Source;
use crate::git::Snapshot;
use crate::text;
use crate::threads::in_parallel;
use crate::wit::syntax::{Dependencies, Dependency, Dependents, Edge};
use crate::workspace::Workspace;

pub struct Project {
    pub(super) files: Arc<Files>,
    pub(super) indexes: Indexes,
}

pub(super) struct Files {
    /// Sorted.
    pub paths: Vec<String>,
    known: HashSet<String>,
    pub source: Source,
}

impl Project {
    pub fn on_disk(workspace: Workspace, folder: &str) -> Result<Self> {
        let listing =
            workspace.walk(folder, &[], false).map_err(crate::wit::workspace::Error::plain)?;
        Ok(Self::new(listing.files, Source::Disk { workspace, folder: listing.folder.path }))
    }

    pub fn in_git(snapshot: Snapshot) -> Self {
        Self::new(snapshot.paths().cloned().collect(), Source::Git(Box::new(Mutex::new(snapshot))))
    }

    fn new(paths: Vec<String>, source: Source) -> Self {
        Self {
            files: Arc::new(Files { known: paths.iter().cloned().collect(), paths, source }),
            indexes: Indexes::default(),
        }
    }

    pub fn sources(&self) -> Vec<String> {
        self.files.paths.iter().filter(|path| Language::of(path).is_some()).cloned().collect()
    }

    pub fn read_text(&self, path: &str) -> Result<String> {
        let bytes = self.files.source.read(path)?;
        ensure!(!text::is_binary(&bytes), "{path} is not text");
        Ok(text::decode(&bytes).0.into_owned())
    }

    pub fn imports(&self, path: &str) -> Result<Dependencies> {
        let bytes = self.files.source.read(path)?;
        let facts = parse::facts(path, &bytes);
        let problem = Language::of(path).and_then(|language| {
            language.resolver.prepare(self);
            language.resolver.problem(self, path)
        });
        Ok(Dependencies {
            imports: self.resolve(path, &bytes, &facts),
            partial: facts.partial.clone().or(problem),
        })
    }

    /// Parses only the files that could name one of `targets`.
    pub fn importers(&self, targets: &[String]) -> Result<Dependents> {
        let mut dependents = Dependents { edges: Vec::new(), unparsed: Vec::new() };
        let wanted: HashSet<_> = targets.iter().collect();
        for language in Language::families() {
            // A file in no known language, such as JSON or an `.inc`, may be imported by name.
            let is_kin = |path: &&String| {
                Language::of(path).map_or(language.resolver.imports_other_files(), |own| {
                    own.family == language.family
                })
            };
            let targets: Vec<_> = targets.iter().filter(is_kin).collect();
            if targets.is_empty() {
                continue;
            }
            let (family, resolver) = (language.family, language.resolver);
            resolver.prepare(self);
            let is_word = |word: &&str| {
                !word.is_empty()
                    && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            };
            let mentions = targets
                .iter()
                .map(|path| resolver.mention(path).filter(is_word))
                .collect::<Option<Vec<_>>>();
            let mentions = mentions.and_then(|words| {
                Regex::new(&format!(r"(?-u:\b)(?:{})(?-u:\b)", words.join("|"))).ok()
            });
            let near: BTreeSet<_> =
                targets.iter().filter_map(|path| resolver.neighbourhood(path)).collect();

            let is_source = |path: &&String| {
                Language::of(path).is_some_and(|language| language.family == family)
            };
            let candidates: Vec<_> =
                self.files.paths.iter().filter(is_source).map(String::as_str).collect();
            let examine = |path: &str, bytes: Option<Vec<u8>>| {
                let Some(bytes) = bytes else { return Some(Err(path.to_owned())) };
                let is_near = || upwards(folder_of(path)).any(|folder| near.contains(folder));
                let is_utf16 = matches!(bytes[..], [0xfe | 0xff, ..]);
                if !(mentions.as_ref().is_none_or(|words| words.is_match(&bytes))
                    || is_near()
                    || is_utf16)
                {
                    return None;
                }
                let start = resolver.importing_part(&bytes).map(|start| parse::facts(path, start));
                let facts = start
                    .filter(|facts| facts.partial.is_none())
                    .unwrap_or_else(|| parse::facts(path, &bytes));
                let imported =
                    self.resolve(path, &bytes, &facts).into_iter().flat_map(|import| import.paths);
                let imported: BTreeSet<_> =
                    imported.filter(|imported| wanted.contains(imported)).collect();
                let edges =
                    imported.into_iter().map(|imported| Edge { importer: path.into(), imported });
                Some(if facts.was_parsed {
                    Ok(edges.collect::<Vec<_>>())
                } else {
                    Err(path.to_owned())
                })
            };
            for outcome in in_parallel(|| self.files.source.read_each(&candidates, examine))? {
                match outcome {
                    Ok(edges) => dependents.edges.extend(edges),
                    Err(path) => dependents.unparsed.push(path),
                }
            }
        }
        dependents
            .edges
            .sort_by(|a, b| (&a.importer, &a.imported).cmp(&(&b.importer, &b.imported)));
        Ok(dependents)
    }

    fn resolve(&self, path: &str, bytes: &[u8], facts: &Facts) -> Vec<Dependency> {
        let Some(language) = Language::of(path) else { return Vec::new() };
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
            paths: tidy(language.resolver.resolve(self, &file, import)),
        });
        let paths = tidy(language.resolver.own_package(self, &file));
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
