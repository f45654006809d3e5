//! Finds the definitions that bear on a changed file. Uses are matched by name.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use toolpen_sdk::Result;
use toolpen_sdk::git::Status;
use toolpen_sdk::syntax::{Definition, Dependency, Edge, Project};

use super::parsed::{Lines, Parsed, Words, short_name, span, words};
use super::{Reason, Snippet, related_tests};
use crate::change::{Change, File};
use crate::filter;
use crate::lines::Sign;

/// How many files deep a name is followed through re-exports.
const MAX_HOPS: usize = 3;

/// For one changed file: how many files are searched for callers, and for tests, and how many
/// definitions are taken from each.
const MAX_PER_KIND: usize = 20;

/// What a long definition keeps on either side of a changed line.
const LINES_AROUND: u32 = 30;

pub struct Gatherer<'a> {
    change: &'a Change,
    project: Project,
    sources: Vec<String>,
    parsed: BTreeMap<String, Rc<Parsed>>,
    pub imports_found: usize,
}

impl<'a> Gatherer<'a> {
    pub fn new(change: &'a Change) -> Result<Self> {
        let project = change.project()?;
        Ok(Self {
            change,
            sources: project.sources(),
            project,
            parsed: BTreeMap::new(),
            imports_found: 0,
        })
    }

    pub fn knows(&self, path: &str) -> bool {
        self.sources.binary_search_by(|source| source.as_str().cmp(path)).is_ok()
    }

    /// The definitions that enclose the file's changes, and those that they use.
    pub fn dependencies(&mut self, file: &File) -> Vec<Snippet> {
        let own = self.parse(&file.path);
        let added: BTreeSet<_> =
            file.lines().filter(|line| line.sign == Sign::Added).map(|line| line.number).collect();
        let hunk_starts = file.lines().filter(|line| line.starts_hunk).take(MAX_PER_KIND);
        let near_changes: Vec<_> = hunk_starts
            .map(|line| line.number.saturating_sub(LINES_AROUND)..=line.number + LINES_AROUND)
            .collect();
        // What is new from end to end is in the diff already.
        let is_old = |definition: &&Definition| !span(definition).all(|line| added.contains(&line));
        let enclosing = own.enclosing(file);
        let old = enclosing.iter().copied().filter(is_old);
        let mut snippets: Vec<_> = old
            .map(|found| snippet(Reason::Encloses, &own, file, span(found), &near_changes))
            .collect();

        let changed =
            words(file.lines().filter(|line| line.sign == Sign::Added).map(|line| line.text));
        let nearby: Words = enclosing.iter().flat_map(|found| own.words_in(span(found))).collect();
        let imports = self.imports(&file.path);
        self.imports_found += imports.iter().filter(|import| !import.paths.is_empty()).count();
        for (reason, used) in [(Reason::UsedByChange, &changed), (Reason::UsedNearby, &nearby)] {
            for (parsed, lines) in self.find(&imports, used, MAX_HOPS) {
                let is_used_member = |member: &&Definition| {
                    member.depth > 0
                        && lines.contains(&member.start_line)
                        && used.contains(&member.name)
                };
                let members: Vec<_> =
                    parsed.definitions.iter().filter(is_used_member).map(span).collect();
                snippets.push(snippet(reason, &parsed, file, lines, &members));
            }
        }
        let is_helper = |found: &&Definition| {
            !matches!(&*found.kind, "class" | "impl" | "callback")
                && changed.contains(short_name(found))
        };
        let helpers = own.definitions.iter().filter(is_helper).filter(is_old).take(MAX_PER_KIND);
        snippets
            .extend(helpers.map(|found| snippet(Reason::UsedNearby, &own, file, span(found), &[])));
        snippets.retain(|snippet| self.may_show(&snippet.path));
        snippets
    }

    /// Callers, tests and type declarations, for all of the files at once.
    pub fn dependents(&mut self, files: &[&File]) -> Result<Vec<Snippet>> {
        let settings = &self.change.guidance.settings.context_gathering;
        let edges = self.importers(files)?;
        let tests =
            if settings.include_tests { related_tests::among(&self.sources) } else { Vec::new() };
        let mut snippets = Vec::new();
        for file in files {
            let names = self.touched_names(file);
            let users = |reason, parsed: &Parsed| -> Vec<_> {
                parsed
                    .mentioning(&names)
                    .take(MAX_PER_KIND)
                    .map(|found| snippet(reason, parsed, file, span(found), &[]))
                    .collect()
            };
            let targets = import_targets(file);
            let importers: Vec<_> = edges
                .iter()
                .filter(|edge| targets.contains(&edge.imported))
                .map(|edge| edge.importer.clone())
                .collect();
            let callers = std::iter::once(&file.path)
                .chain(&importers)
                .filter(|path| !related_tests::is_test(path));
            for path in callers.take(MAX_PER_KIND) {
                snippets.extend(users(Reason::Calls, &self.parse(path)));
            }
            let related = related_tests::related(&file.path, &tests, &importers);
            for test in related.iter().take(MAX_PER_KIND) {
                let parsed = self.parse(&test.path);
                let cases = users(Reason::Tests, &parsed);
                if cases.is_empty() && test.is_named {
                    snippets.push(snippet(Reason::Tests, &parsed, file, parsed.all_lines(), &[]));
                }
                snippets.extend(cases);
            }
            let declarations = file.path.rsplit_once('.').map(|(stem, _)| format!("{stem}.d.ts"));
            if let Some(path) =
                declarations.filter(|path| settings.include_type_definitions && self.knows(path))
            {
                let parsed = self.parse(&path);
                snippets.push(snippet(Reason::Declares, &parsed, file, parsed.all_lines(), &[]));
            }
        }
        snippets.retain(|snippet| self.may_show(&snippet.path));
        Ok(snippets)
    }

    /// An import of a deleted file no longer resolves, so those are looked up before the change.
    fn importers(&self, files: &[&File]) -> Result<Vec<Edge>> {
        let paths = |deleted: bool| {
            files
                .iter()
                .filter(|file| (file.status == Status::Deleted) == deleted)
                .flat_map(|file| import_targets(file))
                .collect::<Vec<_>>()
        };
        let mut edges = self.project.importers(&paths(false))?.edges;
        let deleted = paths(true);
        if !deleted.is_empty()
            && let Some(repository) = &self.change.repository
            && let Some(base) = &self.change.base
        {
            edges.extend(Project::at(repository, Some(base))?.importers(&deleted)?.edges);
        }
        Ok(edges)
    }

    /// The names of the definitions that were changed, renamed or removed.
    fn touched_names(&mut self, file: &File) -> Words {
        let removed: Vec<_> =
            file.lines().filter(|line| line.sign == Sign::Removed).map(|line| line.text).collect();
        let own = self.parse(&file.path);
        let gone = Parsed::new(&file.path, removed.join("\n"));
        let gone = gone.definitions.iter().filter(|definition| definition.kind != "variable");
        let named = own
            .enclosing(file)
            .into_iter()
            .chain(gone)
            .filter(|definition| definition.kind != "callback");
        named.take(MAX_PER_KIND).map(|definition| short_name(definition).into()).collect()
    }

    /// Where the definitions stand that `imports` bring in under one of the `used` names.
    fn find(
        &mut self,
        imports: &[Dependency],
        used: &Words,
        hops: usize,
    ) -> Vec<(Rc<Parsed>, Lines)> {
        let mut found = Vec::new();
        for import in imports {
            let bound = import.bindings.iter().filter(|binding| used.contains(&binding.local_name));
            let named: Words = bound.map(|binding| binding.name.clone()).collect();
            // A whole module is used as `module.name`, so any of its names may be meant.
            let is_module = |name: &String| {
                name == "*" || import.paths.iter().any(|path| related_tests::stem(path) == name)
            };
            let is_whole = import.bindings.is_empty() || named.iter().any(is_module);
            let mut wanted = named;
            if is_whole {
                wanted.extend(used.iter().cloned());
            }
            if wanted.is_empty() {
                continue;
            }
            for path in &import.paths {
                let parsed = self.parse(path);
                let before = found.len();
                let defined: Vec<_> = parsed
                    .outermost()
                    .filter(|definition| wanted.contains(&definition.name))
                    .collect();
                found.extend(defined.iter().map(|definition| (parsed.clone(), span(definition))));
                let missing: Words = wanted
                    .iter()
                    .filter(|name| defined.iter().all(|definition| definition.name != **name))
                    .cloned()
                    .collect();
                if hops > 1 && !missing.is_empty() && (!is_whole || related_tests::is_index(path)) {
                    let onward = self.imports(path);
                    found.extend(self.find(&onward, &missing, hops - 1));
                }
                // A default export, or a name bound in a way that has no outline.
                if found.len() == before && !is_whole && import.paths.len() == 1 {
                    found.push((parsed.clone(), parsed.all_lines()));
                }
            }
        }
        found
    }

    fn imports(&self, path: &str) -> Vec<Dependency> {
        self.project.imports(path).map(|found| found.imports).unwrap_or_default()
    }

    /// A file that cannot be read has nothing to offer.
    fn parse(&mut self, path: &str) -> Rc<Parsed> {
        let parse = || Rc::new(Parsed::new(path, self.project.read_text(path).unwrap_or_default()));
        self.parsed.entry(path.into()).or_insert_with(parse).clone()
    }

    /// An import can name any file, such as a `.env`. Only source code is shown.
    fn may_show(&self, path: &str) -> bool {
        let settings = &self.change.guidance.settings;
        let is_ignored = settings
            .context_gathering
            .ignore_context_paths
            .iter()
            .any(|glob| filter::matches(glob, &path.to_lowercase()));
        self.knows(path) && !is_ignored && settings.diff_filter.glob_for(path, "").is_none()
    }
}

/// The paths by which others reach the file: its own, and for C and C++ its header's.
fn import_targets(file: &File) -> Vec<String> {
    let source = file
        .path
        .rsplit_once('.')
        .filter(|(_, extension)| ["c", "cc", "cpp", "cxx"].contains(extension));
    let headers = source
        .into_iter()
        .flat_map(|(stem, _)| ["h", "hh", "hpp"].map(|extension| format!("{stem}.{extension}")));
    headers.chain([file.path.clone()]).collect()
}

fn snippet(
    reason: Reason,
    parsed: &Parsed,
    source: &File,
    lines: Lines,
    parts: &[Lines],
) -> Snippet {
    Snippet {
        reason,
        path: parsed.path.clone(),
        source_file: source.path.clone(),
        text: parsed.text(&lines, parts),
        lines: lines.into_inner(),
    }
}
