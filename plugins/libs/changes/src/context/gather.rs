//! Finds the definitions that bear on a changed file, in the code graph.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use toolpen_sdk::Result;
use toolpen_sdk::file_kinds::{Role, classify};
use toolpen_sdk::syntax::{Project, Reference, ReferenceKind, ReferenceQuery, Symbol};

use super::parsed::{Lines, Parsed, span};
use super::{Reason, Snippet, related_tests};
use crate::change::{Change, File};
use crate::filter;
use crate::lines::Sign;

/// For one changed file: how many changed definitions are followed, and how many files are shown of
/// those that call them and of those that test them.
const MAX_PER_KIND: usize = 20;

/// How many uses of one definition are looked at.
const MAX_USES: u32 = 400;

/// What a long definition keeps on either side of a changed line.
const LINES_AROUND: u32 = 30;
const LINES_AROUND_USE: u32 = 6;

/// A longer definition is abridged to its head and the parts that matter. So is a longer user.
const MAX_UNABRIDGED_LINES: u32 = 160;
const MAX_UNABRIDGED_USER: u32 = 30;

pub struct Gatherer<'a> {
    change: &'a Change,
    project: Project,
    /// The project before the change, once it has been needed.
    base: Option<Project>,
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
            base: None,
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
        let is_old = |definition: &&Symbol| !span(definition).all(|line| added.contains(&line));
        let enclosing = own.enclosing(file);
        let old = enclosing.iter().copied().filter(is_old);
        let mut snippets: Vec<_> = old
            .map(|found| snippet(Reason::Encloses, &own, file, span(found), &near_changes))
            .collect();

        let imports =
            self.project.imports(&file.path).map(|found| found.imports).unwrap_or_default();
        self.imports_found += imports.iter().filter(|import| !import.paths.is_empty()).count();
        let changed = runs_in(&added);
        let nearby: Vec<_> = enclosing.iter().map(|it| (it.start_line, it.end_line)).collect();
        for (reason, lines) in [(Reason::UsedByChange, changed), (Reason::UsedNearby, nearby)] {
            let used = self.project.symbols_used(&file.path, &lines).unwrap_or_default();
            let (own_symbols, others): (Vec<_>, Vec<_>) =
                used.iter().partition(|it| it.place.path == file.path);
            for &symbol in others.iter().filter(|it| it.kind != "module") {
                // A long type keeps the members that are used.
                let is_member =
                    |it: &&&Symbol| it.place.path == symbol.place.path && it.line != symbol.line;
                let members: Vec<_> = others.iter().filter(is_member).map(|it| span(it)).collect();
                snippets.push(snippet(
                    reason,
                    &self.parse(&symbol.place.path),
                    file,
                    span(symbol),
                    &members,
                ));
            }
            let is_helper = |it: &&Symbol| {
                reason == Reason::UsedByChange && !matches!(&*it.kind, "class" | "field" | "module")
            };
            let helpers =
                own_symbols.into_iter().filter(is_helper).filter(is_old).take(MAX_PER_KIND);
            snippets
                .extend(helpers.map(|it| snippet(Reason::UsedNearby, &own, file, span(it), &[])));
        }
        snippets.retain(|snippet| self.may_show(&snippet.path));
        snippets
    }

    /// The callers, the tests and the type declarations of a file's changes.
    pub fn dependents(&mut self, file: &File) -> Result<Vec<Snippet>> {
        let settings = &self.change.guidance.settings.context_gathering;
        let mut uses = self.uses_of_changed(file);
        uses.extend(self.uses_of_removed(file)?);
        let mut snippets = Vec::new();
        let mut shown = BTreeSet::new();
        let mut paths = BTreeMap::<Reason, BTreeSet<&String>>::new();
        for (path, line) in &uses {
            let reason =
                if classify(path).role == Role::Test { Reason::Tests } else { Reason::Calls };
            let paths = paths.entry(reason).or_default();
            if (paths.len() < MAX_PER_KIND || paths.contains(path))
                && (reason == Reason::Calls || settings.include_tests)
            {
                paths.insert(path);
                let parsed = self.parse(path);
                let lines = parsed
                    .around(*line)
                    .map_or(*line..=*line, |it| it.line.min(*line)..=it.end_line);
                let inside =
                    uses.iter().filter(|(other, line)| other == path && lines.contains(line));
                let parts: Vec<_> = inside
                    .map(|(_, line)| {
                        line.saturating_sub(LINES_AROUND_USE)..=line + LINES_AROUND_USE
                    })
                    .collect();
                if shown.insert((path, *lines.start())) {
                    snippets.push(snippet(reason, &parsed, file, lines, &parts));
                }
            }
        }
        let tests = if settings.include_tests {
            related_tests::find(&self.project, &file.path)?.tests
        } else {
            Vec::new()
        };
        for test in tests.iter().filter(|test| test.is_named).take(MAX_PER_KIND) {
            if !uses.iter().any(|(path, _)| *path == test.path) {
                let parsed = self.parse(&test.path);
                snippets.push(snippet(Reason::Tests, &parsed, file, parsed.all_lines(), &[]));
            }
        }
        let declarations = file.path.rsplit_once('.').map(|(stem, _)| format!("{stem}.d.ts"));
        if let Some(path) =
            declarations.filter(|path| settings.include_type_definitions && self.knows(path))
        {
            let parsed = self.parse(&path);
            snippets.push(snippet(Reason::Declares, &parsed, file, parsed.all_lines(), &[]));
        }
        snippets.retain(|snippet| self.may_show(&snippet.path));
        Ok(snippets)
    }

    /// The files and lines that use a definition in which something has changed.
    fn uses_of_changed(&mut self, file: &File) -> Vec<(String, u32)> {
        let own = self.parse(&file.path);
        let changed =
            own.enclosing(file).into_iter().filter(|it| !matches!(&*it.kind, "callback" | "impl"));
        let uses = changed.take(MAX_PER_KIND).flat_map(|symbol| uses_of(&self.project, symbol));
        uses.map(|it| (it.path, it.line)).collect()
    }

    /// A use of what was removed or renamed no longer resolves, so it is looked up before the change.
    /// It counts if its line is still there.
    fn uses_of_removed(&mut self, file: &File) -> Result<Vec<(String, u32)>> {
        let (Some(repository), Some(revision)) = (&self.change.repository, &self.change.base)
        else {
            return Ok(Vec::new());
        };
        if !file.lines().any(|line| line.sign == Sign::Removed) {
            return Ok(Vec::new());
        }
        let old_path = file.old_path.as_ref().unwrap_or(&file.path);
        let old = Parsed::new(
            old_path,
            repository.read_text(revision, old_path).ok().flatten().unwrap_or_default(),
        );
        let own = self.parse(&file.path);
        let kept: BTreeSet<_> = own.definitions.iter().map(|it| (&it.name, &it.owner)).collect();
        let is_gone = |it: &&Symbol| {
            !kept.contains(&(&it.name, &it.owner)) && !matches!(&*it.kind, "callback" | "impl")
        };
        let mut gone = old.definitions.iter().filter(is_gone).peekable();
        if gone.peek().is_none() {
            return Ok(Vec::new());
        }
        let base = match self.base.take() {
            Some(base) => base,
            None => Project::at(repository, Some(revision))?,
        };
        let mut uses = Vec::new();
        for symbol in gone.take(MAX_PER_KIND) {
            for used in uses_of(&base, symbol) {
                let line = self.parse(&used.path).line_with(&used.text, used.line);
                uses.extend(line.map(|line| (used.path, line)));
            }
        }
        self.base = Some(base);
        Ok(uses)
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

/// The sure uses first, and without imports.
fn uses_of(project: &Project, symbol: &Symbol) -> Vec<Reference> {
    let query = ReferenceQuery { kind: None, path: String::new(), offset: 0, limit: MAX_USES };
    // A file that the project does not list, such as an ignored one, has no definitions in it.
    let Ok(found) = project.find_references(&symbol.place, &query) else { return Vec::new() };
    let is_wanted = |it: &Reference| {
        it.kind != ReferenceKind::Import && (it.is_sure || it.kind == ReferenceKind::Call)
    };
    found.references.into_iter().filter(is_wanted).collect()
}

/// The first and last of each run of consecutive lines.
fn runs_in(lines: &BTreeSet<u32>) -> Vec<(u32, u32)> {
    let lines = Vec::from_iter(lines.iter().copied());
    lines.chunk_by(|a, b| a + 1 == *b).map(|run| (run[0], run[run.len() - 1])).collect()
}

fn snippet(
    reason: Reason,
    parsed: &Parsed,
    source: &File,
    lines: Lines,
    parts: &[Lines],
) -> Snippet {
    let is_user = matches!(reason, Reason::Calls | Reason::Tests);
    let is_short = lines.end().saturating_sub(*lines.start())
        < if is_user { MAX_UNABRIDGED_USER } else { MAX_UNABRIDGED_LINES };
    Snippet {
        reason,
        path: parsed.path.clone(),
        source_file: source.path.clone(),
        text: parsed.text(&lines, if is_short { &[] } else { parts }),
        lines: lines.into_inner(),
    }
}
