//! Who imports some files. Only those that could name one of them are parsed.

use std::collections::BTreeSet;

use anyhow::Result;
use regex::bytes::Regex;

use super::languages::Language;
use super::parse;
use super::project::Project;
use super::resolvers::{Resolver, folder_of, upwards};
use crate::threads::in_parallel;
use crate::wit::syntax::{Dependents, Edge};

/// The search among the files of one family of languages.
struct Inquiry<'a> {
    project: &'a Project,
    resolver: &'static dyn Resolver,
    targets: BTreeSet<&'a String>,
    /// What an importer must hold, unless it lies in one of the `near` folders.
    mentions: Option<Regex>,
    near: BTreeSet<&'a str>,
}

impl Project {
    pub fn importers(&self, targets: &[String]) -> Result<Dependents> {
        let mut dependents = Dependents { edges: Vec::new(), unparsed: Vec::new() };
        for language in Language::families() {
            let Some(inquiry) = Inquiry::new(self, language, targets) else { continue };
            language.resolver.prepare(self);
            let is_kin =
                |path: &&str| Language::of(path).is_some_and(|own| own.family == language.family);
            let candidates: Vec<_> =
                self.files.paths.iter().map(String::as_str).filter(is_kin).collect();
            let examine = |path: &str, bytes: Option<Vec<u8>>| {
                bytes
                    .and_then(|bytes| inquiry.edges_from(path, &bytes))
                    .ok_or_else(|| path.to_owned())
            };
            for outcome in in_parallel(|| self.files.source.read_each(&candidates, examine))?? {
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
}

impl<'a> Inquiry<'a> {
    /// None if the language can import none of the targets.
    fn new(project: &'a Project, language: &Language, targets: &'a [String]) -> Option<Self> {
        let resolver = language.resolver;
        // A file in no known language, such as JSON or an `.inc`, may be imported by name.
        let is_kin = |path: &&String| {
            Language::of(path)
                .map_or(resolver.imports_other_files(), |own| own.family == language.family)
        };
        let targets: BTreeSet<_> = targets.iter().filter(is_kin).collect();
        targets.first()?;
        let is_word = |word: &&str| {
            !word.is_empty()
                && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let words: Option<Vec<_>> =
            targets.iter().map(|path| resolver.mention(path).filter(is_word)).collect();
        let mentions = words.and_then(|words| {
            Regex::new(&format!(r"(?-u:\b)(?:{})(?-u:\b)", words.join("|"))).ok()
        });
        let near = targets.iter().filter_map(|path| resolver.neighbourhood(path)).collect();
        Some(Self { project, resolver, targets, mentions, near })
    }

    /// None if the file cannot be parsed.
    fn edges_from(&self, path: &str, bytes: &[u8]) -> Option<Vec<Edge>> {
        if !self.could_import(path, bytes) {
            return Some(Vec::new());
        }
        let start = self.resolver.importing_part(bytes).map(|start| parse::facts(path, start));
        let facts = start
            .filter(|facts| facts.partial.is_none())
            .unwrap_or_else(|| parse::facts(path, bytes));
        let imported =
            self.project.resolve(path, bytes, &facts).into_iter().flat_map(|import| import.paths);
        let imported: BTreeSet<_> =
            imported.filter(|imported| self.targets.contains(imported)).collect();
        let edges = imported.into_iter().map(|imported| Edge { importer: path.into(), imported });
        facts.was_parsed.then(|| edges.collect())
    }

    fn could_import(&self, path: &str, bytes: &[u8]) -> bool {
        let is_utf16 = matches!(bytes, [0xfe | 0xff, ..]);
        is_utf16
            || self.mentions.as_ref().is_none_or(|words| words.is_match(bytes))
            || upwards(folder_of(path)).any(|folder| self.near.contains(folder))
    }
}
