//! Who imports some files. Only those that could name one of them are parsed.

use std::collections::BTreeSet;

use regex::bytes::Regex;

use super::grammars::Grammar;
use super::project::Project;
use super::resolvers::{Resolver, upwards};
use super::{Result, parse};
use crate::base::file_kind::Language;
use crate::base::paths::{folder_of, name_of};
use crate::base::skip::{Reason, Skip};
use crate::base::threads::in_parallel;

pub struct Edge {
    pub importer: String,
    pub imported: String,
}

#[derive(Default)]
pub struct Importers {
    /// Sorted.
    pub edges: Vec<Edge>,
    /// The files that might import one too.
    pub skipped: Vec<Skip>,
}

/// The search among the files of one family of languages.
struct FamilySearch<'a> {
    project: &'a Project,
    resolver: &'static dyn Resolver,
    targets: BTreeSet<&'a String>,
    /// What an importer must hold, unless it lies in one of the `near` folders.
    mentions: Option<Regex>,
    near: BTreeSet<&'a str>,
    names: &'a Names,
}

/// The names by which the targets would be imported. A file that cannot be parsed is reported
/// only if it holds one.
struct Names(Option<Regex>);

impl Project {
    pub fn importers(&self, targets: &[String]) -> Result<Importers> {
        let names = Names::of(targets);
        let mut found = Importers { edges: Vec::new(), skipped: self.unlisted.clone() };
        for grammar in Grammar::families() {
            let Some(search) = FamilySearch::new(self, grammar, targets, &names) else { continue };
            grammar.resolver.prepare(self);
            let is_related =
                |path: &str| Grammar::of(path).is_some_and(|own| own.family == grammar.family);
            self.examine(is_related, |path, bytes| search.edges_from(path, bytes), &mut found)?;
        }
        let languages: Vec<_> = targets.iter().filter_map(|path| Language::of(path)).collect();
        let is_unparsed_relative = |path: &str| {
            let could_import = |own| languages.iter().any(|&target| could_import(own, target));
            Grammar::of(path).is_none() && Language::of(path).is_some_and(could_import)
        };
        let report_if_named = |path: &str, bytes: &[u8]| {
            if names.are_in(bytes) && !targets.iter().any(|target| target == path) {
                Err(Reason::UnknownLanguage)
            } else {
                Ok(Vec::new())
            }
        };
        self.examine(is_unparsed_relative, report_if_named, &mut found)?;
        let unknown = targets.iter().filter(|path| Grammar::of(path).is_none());
        found.skipped.extend(unknown.map(|path| Reason::UnknownLanguage.at(path)));
        found.edges.sort_by(|a, b| (&a.importer, &a.imported).cmp(&(&b.importer, &b.imported)));
        Ok(found)
    }

    /// Reads each candidate file, and adds what `edges_from` makes of it to `found`.
    fn examine(
        &self,
        is_candidate: impl Fn(&str) -> bool,
        edges_from: impl Fn(&str, &[u8]) -> Result<Vec<Edge>, Reason> + Sync,
        found: &mut Importers,
    ) -> Result<()> {
        let candidates: Vec<_> =
            self.files.paths.iter().map(String::as_str).filter(|path| is_candidate(path)).collect();
        let each = |path: &str, bytes: Result<Vec<u8>, Reason>| {
            bytes.and_then(|bytes| edges_from(path, &bytes)).map_err(|reason| reason.at(path))
        };
        for outcome in in_parallel(|| self.files.source.read_each(&candidates, each))?? {
            match outcome {
                Ok(edges) => found.edges.extend(edges),
                Err(skip) => found.skipped.push(skip),
            }
        }
        Ok(())
    }
}

/// Whether a file in one language could import a file in the other.
fn could_import(importer: Language, target: Language) -> bool {
    match target.family {
        Some(family) => importer.family == Some(family),
        None => target.is_source && importer == target,
    }
}

impl Names {
    fn of(targets: &[String]) -> Self {
        let name = |path: &String| match name_of(path).split('.').next().unwrap_or_default() {
            "index" | "__init__" | "mod" | "lib" => regex::escape(name_of(folder_of(path))),
            stem => regex::escape(stem),
        };
        let names: Vec<_> = targets.iter().map(name).collect();
        Self(
            Regex::new(&format!(
                r"(?-u:\b{{start-half}})(?:{})(?-u:\b{{end-half}})",
                names.join("|")
            ))
            .ok(),
        )
    }

    fn are_in(&self, bytes: &[u8]) -> bool {
        self.0.as_ref().is_none_or(|names| names.is_match(bytes))
    }
}

impl<'a> FamilySearch<'a> {
    /// None if the language can import none of the targets.
    fn new(
        project: &'a Project,
        grammar: &Grammar,
        targets: &'a [String],
        names: &'a Names,
    ) -> Option<Self> {
        let resolver = grammar.resolver;
        // A file in no known language, such as JSON or an `.inc`, may be imported by name.
        let is_related = |path: &&String| {
            Grammar::of(path)
                .map_or(resolver.imports_other_files(), |own| own.family == grammar.family)
        };
        let targets: BTreeSet<_> = targets.iter().filter(is_related).collect();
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
        Some(Self { project, resolver, targets, mentions, near, names })
    }

    fn edges_from(&self, path: &str, bytes: &[u8]) -> Result<Vec<Edge>, Reason> {
        if !self.is_worth_parsing(path, bytes) {
            return Ok(Vec::new());
        }
        let start = self.resolver.importing_part(bytes).map(|start| parse::facts(path, start));
        let facts = start
            .filter(|facts| facts.partial.is_none())
            .unwrap_or_else(|| parse::facts(path, bytes));
        let imported =
            self.project.resolve(path, bytes, &facts).into_iter().flat_map(|import| import.paths);
        let imported: BTreeSet<_> =
            imported.filter(|imported| self.targets.contains(imported)).collect();
        if imported.is_empty()
            && (!facts.was_parsed || self.names.are_in(bytes))
            && let Some(problem) =
                facts.partial.clone().or_else(|| self.resolver.problem(self.project, path))
        {
            return Err(Reason::NotUnderstood(problem));
        }
        Ok(imported.into_iter().map(|imported| Edge { importer: path.into(), imported }).collect())
    }

    fn is_worth_parsing(&self, path: &str, bytes: &[u8]) -> bool {
        let is_utf16 = matches!(bytes, [0xfe | 0xff, ..]);
        is_utf16
            || self.mentions.as_ref().is_none_or(|words| words.is_match(bytes))
            || upwards(folder_of(path)).any(|folder| self.near.contains(folder))
    }
}
