//! Finds the uses of a definition.

use std::sync::Arc;

use foldhash::HashSet;

use super::subject::{Subject, Verdict};
use super::{Place, Symbol};
use crate::base::file_kind;
use crate::base::skip::Skip;
use crate::capabilities::code::facts::{Role, ScopeId, Spelling, WHOLE_MODULE};
use crate::capabilities::code::graph::{Definition, Graph, Use};
use crate::capabilities::code::project::{File, FileId, lies_in};
use crate::capabilities::code::{Project, Result};

/// A longer line is shown only around the name.
const MAX_LINE_BYTES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReferenceKind {
    Call,
    Import,
    /// It names a base type, or overrides a member.
    Implements,
    Other,
}

pub struct ReferenceQuery {
    pub kind: Option<ReferenceKind>,
    /// The file or folder to look in.
    pub path: String,
    pub offset: u32,
    pub limit: u32,
}

pub struct Reference {
    pub path: String,
    pub line: u32,
    pub text: String,
    pub enclosing: Option<Symbol>,
    pub kind: ReferenceKind,
    pub is_sure: bool,
}

pub struct References {
    /// One page, with one for each line. The sure ones come first.
    pub references: Vec<Reference>,
    pub sure: u32,
    pub possible: u32,
    pub skipped: Vec<Skip>,
}

/// A reference that has not been put into words. The order is that of an answer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Hit {
    verdict: Verdict,
    /// Among the possible ones, the likelier and the product's own come first.
    rank: u8,
    file: FileId,
    line: u32,
    kind: ReferenceKind,
    at: u32,
    scope: ScopeId,
}

struct Found {
    /// Sorted.
    hits: Vec<Hit>,
    skipped: Vec<Skip>,
}

impl Project {
    pub fn find_references(&self, place: &Place, query: &ReferenceQuery) -> Result<References> {
        self.answer(|| {
            let found = self.hits(self.definition_at(place)?);
            let range = self.layout().files.ids_at(&query.path);
            let is_wanted = |hit: &Hit| {
                range.contains(&hit.file) && query.kind.is_none_or(|kind| kind == hit.kind)
            };
            let hits = one_for_each_line(found.hits.iter().copied().filter(is_wanted));
            let sure = hits.iter().filter(|hit| hit.verdict == Verdict::Sure).count();
            let page = hits.iter().skip(query.offset as usize).take(query.limit as usize);
            Ok(References {
                references: page.map(|hit| self.describe(hit)).collect(),
                sure: sure as u32,
                possible: (hits.len() - sure) as u32,
                skipped: found
                    .skipped
                    .iter()
                    .filter(|skip| lies_in(&skip.path, &query.path))
                    .cloned()
                    .chain(self.unlisted_at(&query.path))
                    .collect(),
            })
        })
    }

    fn hits(&self, definition: Definition) -> Arc<Found> {
        self.remember(format!("uses of {} {}", definition.file.id, definition.at), || {
            let graph = Graph::new(self);
            let subject = Subject::new(&graph, definition);
            let files = subject.files(self);
            let skipped = files.iter().filter_map(|file| subject.doubt_about(*file)).collect();
            // An assignment that makes a member is also recorded as a use of it.
            let own_places: HashSet<_> = subject
                .parts
                .iter()
                .filter(|it| it.owner.is_known())
                .map(|it| (it.file.id, it.at))
                .collect();
            let overriding =
                subject.relatives.iter().filter(|it| graph.overrides(**it, definition));
            let mut hits: Vec<_> =
                overriding.map(|it| Hit::of_definition(*it, Verdict::Sure)).collect();

            hits.extend(
                subject
                    .lookalikes(&graph)
                    .into_iter()
                    .map(|it| Hit::of_definition(it, Verdict::Possible)),
            );

            let mut names = HashSet::from_iter([(definition.name(), None)]);
            let mut pending = vec![(definition.name(), files)];
            while let Some((name, files)) = pending.pop() {
                for file in files {
                    let uses = Use::named(file, name)
                        .filter(|used| !own_places.contains(&(file.id, used.at)));
                    for used in uses.take_while(|_| !self.is_cancelled()) {
                        let verdict = subject.judge(self, used, &graph.meaning(used));
                        hits.extend(verdict.map(|verdict| Hit::of_use(used, verdict, definition)));
                    }
                    for alias in other_names(&graph, &subject, file, name) {
                        if names.insert((
                            alias.name(),
                            stands_for_file(alias.name()).then_some(file.id),
                        )) {
                            pending.push((alias.name(), self.users_of_alias(alias)));
                        }
                    }
                }
            }
            hits.sort_unstable();
            Found { hits, skipped }
        })
    }

    /// The files that may use an alias by its name.
    fn users_of_alias(&self, alias: Definition) -> Vec<File<'_>> {
        if stands_for_file(alias.name()) {
            self.files(&self.importers_by_path(alias.file.id))
        } else {
            self.files(&self.holding(alias.name(), alias.file.family()))
        }
    }

    pub(super) fn describe(&self, hit: &Hit) -> Reference {
        let file = self.file(hit.file);
        let enclosing = Definition::around(file, hit.scope).find(|it| it.signature.is_some());
        Reference {
            path: file.path.into(),
            line: hit.line,
            text: shown_line(file, hit.at),
            enclosing: enclosing.map(Symbol::of),
            kind: hit.kind,
            is_sure: hit.verdict == Verdict::Sure,
        }
    }
}

impl Hit {
    pub fn of_use(used: Use, verdict: Verdict, of: Definition) -> Self {
        let kind = match used.role {
            _ if used.spelling == Spelling::Text => ReferenceKind::Other,
            Role::Call => ReferenceKind::Call,
            // As `f[T]()` in Go, where only the definition tells that nothing is indexed.
            _ if used.call.is_known() && of.kind.is_callable() => ReferenceKind::Call,
            Role::Import => ReferenceKind::Import,
            Role::Implements => ReferenceKind::Implements,
            Role::Value | Role::Type => ReferenceKind::Other,
        };
        let rank = rank_of(verdict, used.file, used.spelling == Spelling::Text);
        Self {
            verdict,
            rank,
            file: used.file.id,
            line: used.line(),
            kind,
            at: used.at,
            scope: used.scope,
        }
    }

    pub fn of_definition(it: Definition, verdict: Verdict) -> Self {
        let (rank, kind) = (rank_of(verdict, it.file, true), ReferenceKind::Implements);
        Self { verdict, rank, file: it.file.id, line: it.line(), kind, at: it.at, scope: it.scope }
    }
}

fn rank_of(verdict: Verdict, file: File, is_unlikely: bool) -> u8 {
    match verdict {
        Verdict::Sure => 0,
        Verdict::Possible => {
            2 * u8::from(is_unlikely)
                + u8::from(file_kind::Role::of(file.path) != file_kind::Role::Product)
        }
    }
}

/// The imports and exports in a file that give the subject another name than `name`.
fn other_names<'p>(
    graph: &Graph<'p>,
    subject: &Subject<'p>,
    file: File<'p>,
    name: &str,
) -> Vec<Definition<'p>> {
    let is_of_whole = stands_for_file(name);
    let may_name_it = |alias: &Definition<'p>| match Use::at(file, alias.value) {
        Some(target) => target.word == name || is_of_whole,
        None => true,
    };
    let aliases = file.facts.aliases.iter().map(|&id| Definition { file, id });
    let names_it = |alias: &Definition<'p>| {
        graph.meaning_of_alias(*alias).definitions().any(|it| subject.parts.contains(&it))
    };
    aliases
        .filter(|alias| {
            (alias.name() != name || is_of_whole) && may_name_it(alias) && names_it(alias)
        })
        .collect()
}

/// Whether it is the name of an export that importers get without spelling it.
fn stands_for_file(name: &str) -> bool {
    matches!(name, "default" | WHOLE_MODULE)
}

/// The hits are sorted, so a line that has a sure one keeps that.
pub(super) fn one_for_each_line(hits: impl Iterator<Item = Hit>) -> Vec<Hit> {
    let mut seen = HashSet::default();
    hits.filter(|hit| seen.insert((hit.file, hit.line))).collect()
}

/// The line of a place, without its indentation. A long one is cut around that place.
pub(super) fn shown_line(file: File, at: u32) -> String {
    let number = file.line_of(at);
    let line = file.line(number);
    if line.trim().len() <= MAX_LINE_BYTES {
        return line.trim().into();
    }
    let column = (at - file.line_starts[number as usize - 1]) as usize;
    let start = line.floor_char_boundary(column.saturating_sub(MAX_LINE_BYTES / 3));
    let end = line.floor_char_boundary(start + MAX_LINE_BYTES);
    let mark = |is_cut| if is_cut { "[…]" } else { "" };
    [mark(!line[..start].trim().is_empty()), line[start..end].trim(), mark(end < line.len())]
        .concat()
}
