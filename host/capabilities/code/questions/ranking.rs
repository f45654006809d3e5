//! Ranks definitions by how many files use them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use rayon::prelude::*;

use super::Symbol;
use crate::base::file_kind::{self, Role};
use crate::base::skip::Skip;
use crate::capabilities::code::facts::{Kind, ScopeId, SymbolId};
use crate::capabilities::code::graph::{Definition, Graph, Use};
use crate::capabilities::code::project::{File, FileId};
use crate::capabilities::code::{Project, Result};

/// The uses in more files than this are not counted.
const MAX_FILES: usize = 10_000;

/// So many files share one graph. A fixed number keeps the answer the same on every machine.
const FILES_PER_GRAPH: usize = 32;

/// How much more a use counts if it touches the focus.
const FOCUS_WEIGHT: f64 = 30.0;

type Key = (FileId, SymbolId);

pub struct Ranking {
    /// The best first. A member's type comes before it.
    pub symbols: Vec<Symbol>,
    /// How many source files lie at the path, and how many of them were read.
    pub files: u32,
    pub files_read: u32,
    /// How many files, there or elsewhere, were not read because there are too many.
    pub files_over_limit: u32,
    /// The parts of the focus that name neither a file nor a definition.
    pub unknown_focus: Vec<String>,
    pub skipped: Vec<Skip>,
}

impl Project {
    /// Ranks the definitions in a file or folder. `focus` holds paths and names. Tests, examples and
    /// other projects' code are left out, unless there is nothing else or the focus names them.
    pub fn rank_symbols(&self, path: &str, focus: &[String], limit: u32) -> Result<Ranking> {
        self.answer(|| {
            let layout = self.layout();
            let (focus_files, focus_definitions, unknown_focus) = self.resolve_focus(focus);
            let range = layout.files.ids_at(path);
            let is_product = |id: &FileId| {
                layout.role_of(*id) == Role::Product
                    && !file_kind::has_generated_name(self.path_of(*id))
            };
            let at_path: Vec<_> = layout.sources().filter(|id| range.contains(id)).collect();
            let has_product = at_path.iter().any(is_product);
            let shown = at_path
                .iter()
                .copied()
                .filter(|id| !has_product || is_product(id) || focus_files.contains(id));
            let elsewhere: Vec<_> =
                layout.sources().filter(|id| !range.contains(id) && is_product(id)).collect();
            let files_over_limit =
                (shown.clone().count() + elsewhere.len()).saturating_sub(MAX_FILES) as u32;
            let shown: BTreeSet<_> = shown.take(MAX_FILES).collect();
            let users: BTreeSet<_> = shown
                .iter()
                .chain(&focus_files)
                .copied()
                .chain(elsewhere)
                .take(MAX_FILES)
                .collect();
            let users = Vec::from_iter(users);

            let uses = self.remember(format!("uses in {users:?}"), || self.uses_in(&users));
            let defining: BTreeSet<_> = focus_definitions.iter().map(|(file, _)| *file).collect();
            let mut scores = BTreeMap::<Key, f64>::new();
            for (user, used) in uses.iter() {
                let touches_focus = focus_files.contains(user)
                    || used.iter().any(|it| focus_definitions.contains(it));
                let weight =
                    match (focus_files.contains(user) || defining.contains(user), touches_focus) {
                        (true, _) => FOCUS_WEIGHT,
                        (false, true) => 1.0,
                        (false, false) if focus.len() > unknown_focus.len() => 1.0 / FOCUS_WEIGHT,
                        (false, false) => 1.0,
                    };
                for key in used.iter().filter(|(file, _)| file != user) {
                    *scores.entry(*key).or_default() += weight;
                }
            }
            let files = self.files(&Vec::from_iter(shown));
            let is_hand_written = |file: &&File| {
                !file_kind::is_minified(file.text())
                    && !file_kind::has_generated_header(file.text())
            };
            let mut ranked: Vec<_> = files
                .iter()
                .filter(is_hand_written)
                .flat_map(|&file| Definition::all_in(file))
                .filter(is_ranked)
                .map(|it| {
                    let key = (it.file.id, it.id);
                    // What nobody uses may be the way in, so it still comes before members.
                    let mut score = scores.get(&key).copied().unwrap_or_default()
                        + if it.is_top_level() { 0.5 } else { 0.0 };
                    if it.kind.holds_a_value() || it.kind == Kind::Variant {
                        score /= 4.0;
                    }
                    let is_in_focus = it
                        .parent()
                        .is_some_and(|parent| focus_definitions.contains(&(it.file.id, parent.id)));
                    if focus_definitions.contains(&key) {
                        score = f64::MAX;
                    } else if (is_in_focus || focus_files.contains(&it.file.id))
                        && !it.kind.holds_a_value()
                    {
                        score += MAX_FILES as f64 * FOCUS_WEIGHT;
                    }
                    (score, it)
                })
                .collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

            let mut seen = HashSet::default();
            let with_types = ranked.into_iter().flat_map(|(_, it)| {
                [
                    it.parent().filter(|it| it.kind != Kind::Module && it.signature.is_some()),
                    Some(it),
                ]
            });
            Ok(Ranking {
                symbols: with_types
                    .flatten()
                    .filter(|it| seen.insert(identity(*it)))
                    .take(limit as usize)
                    .map(Symbol::of)
                    .collect(),
                files: at_path.len() as u32,
                files_read: files.len() as u32,
                files_over_limit,
                unknown_focus,
                skipped: files
                    .iter()
                    .filter_map(|file| file.skip())
                    .chain(self.unlisted_at(path))
                    .collect(),
            })
        })
    }

    /// The files and the definitions that a focus names, and what in it names nothing.
    fn resolve_focus(&self, focus: &[String]) -> (BTreeSet<FileId>, HashSet<Key>, Vec<String>) {
        let (mut files, mut definitions, mut unknown) =
            (BTreeSet::new(), HashSet::default(), Vec::new());
        for item in focus {
            let range = self.layout().files.ids_at(item);
            let named =
                if range.is_empty() { self.definitions_named(item, "").0 } else { Vec::new() };
            if range.is_empty() && named.is_empty() {
                unknown.push(item.clone());
            }
            files.extend(self.layout().sources().filter(|id| range.contains(id)));
            definitions.extend(named.iter().map(|it| (it.file.id, it.id)));
        }
        (files, definitions, unknown)
    }

    /// For each file, the definitions that it surely uses.
    fn uses_in(&self, ids: &[FileId]) -> Vec<(FileId, Vec<Key>)> {
        let mut files = self.files(ids);
        files.retain(|file| !file_kind::is_minified(file.text()));
        let in_chunk = |files: &[File]| {
            let graph = Graph::new(self);
            let in_file = |&file: &File| {
                let uses = Use::all_in(self.file(file.id)).take_while(|_| !self.is_cancelled());
                let used: BTreeSet<_> = uses
                    .flat_map(|used| graph.meaning(used).sure)
                    .filter(is_ranked)
                    .map(|it| (it.file.id, it.id))
                    .collect();
                (file.id, Vec::from_iter(used))
            };
            files.iter().take_while(|_| !self.is_cancelled()).map(in_file).collect::<Vec<_>>()
        };
        files.par_chunks(FILES_PER_GRAPH).flat_map_iter(in_chunk).collect()
    }
}

fn is_ranked(definition: &Definition) -> bool {
    definition.signature.is_some()
        && definition.can_be_named()
        && !definition.is_local()
        && !definition.is_only_a_name()
}

/// It is the same for overloads, and for the parts of what several files define.
fn identity(it: Definition<'_>) -> (Option<(FileId, ScopeId)>, Option<&str>, &str) {
    match it.namespace_name().filter(|_| it.file.rules().reopens && !it.owner.is_known()) {
        Some(namespace) => (None, Some(namespace), it.name()),
        None => (Some((it.file.id, it.scope)), it.head_name(it.owner), it.name()),
    }
}
