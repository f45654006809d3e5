//! Which files a file depends on, and which depend on it.
//!
//! A file depends on those that its imports name. Where a language reaches a file without naming it,
//! it also depends on those whose definitions it uses.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use crate::base::file_kind::{Family, Language};
use crate::base::skip::{Reason, Skip};
use crate::capabilities::code::facts::{Import, ImportKind};
use crate::capabilities::code::graph::{Definition, Graph, Use, Value};
use crate::capabilities::code::languages::{DIALECTS, Dialect};
use crate::capabilities::code::project::{File, FileId, module_name};
use crate::capabilities::code::resolvers::Importer;
use crate::capabilities::code::{Project, Result};

pub struct Dependencies {
    pub imports: Vec<Dependency>,
    /// Why the list may be incomplete.
    pub partial: Option<String>,
}

/// An import, and the files that it names.
pub struct Dependency {
    /// As written. Empty for the files that are used without an import.
    pub specifier: String,
    pub line: u32,
    pub bindings: Vec<Binding>,
    /// Empty for a package from outside.
    pub paths: Vec<String>,
}

pub struct Binding {
    pub name: String,
    /// What the importing file calls it.
    pub local_name: String,
}

pub struct Edge {
    pub importer: String,
    pub imported: String,
}

pub struct Importers {
    /// Sorted.
    pub edges: Vec<Edge>,
    /// The files that might import one too.
    pub skipped: Vec<Skip>,
}

#[derive(Default)]
pub(super) struct Dependents {
    pub files: BTreeSet<FileId>,
    pub skipped: Vec<Skip>,
}

impl Project {
    pub fn imports(&self, path: &str) -> Result<Dependencies> {
        let Some(id) = self.id_of(path) else {
            // It says why if the file cannot be read at all.
            self.read_text(path)?;
            return Ok(Dependencies {
                imports: Vec::new(),
                partial: Some("it is ignored by git, or a link".into()),
            });
        };
        self.answer(|| {
            let (graph, file) = (Graph::new(self), self.file(id));
            let is_by_name = file.rules().reaches_files_by_name();
            let uses =
                Use::all_in(file).filter(|_| is_by_name).take_while(|_| !self.is_cancelled());
            let used: Vec<_> = uses.flat_map(|used| depended_on(&graph, used)).collect();

            let written =
                file.imports.iter().filter(|(_, import)| import.kind != ImportKind::Implied);
            let mut imports: Vec<_> =
                written.map(|(_, import)| self.dependency(&graph, file, import, &used)).collect();
            let mut others: BTreeSet<_> =
                used.iter().map(|it| it.file.path).filter(|other| *other != path).collect();
            others.retain(|other| {
                !imports.iter().any(|import| import.paths.iter().any(|known| known == other))
            });
            if !others.is_empty() {
                let paths = others.into_iter().map(Into::into).collect();
                imports.push(Dependency {
                    specifier: String::new(),
                    line: 0,
                    bindings: Vec::new(),
                    paths,
                });
            }
            let failure = file.skip().map(|skip| match skip.reason {
                Reason::NotUnderstood(cause) => cause,
                other => format!("it is {other}"),
            });
            let partial = failure
                .or_else(|| file.partial())
                .or_else(|| file.resolver().problem(self.layout(), path));
            Ok(Dependencies { imports, partial })
        })
    }

    fn dependency<'p>(
        &self,
        graph: &Graph<'p>,
        file: File<'p>,
        import: &Import,
        used: &[Definition<'p>],
    ) -> Dependency {
        let mut paths =
            file.resolver().files(self.layout(), &Importer::new(file.path, file.facts), import);
        for target in graph.target_in(file, import.target).alternatives() {
            let namespace = match target {
                Value::Namespace(name, _) => Some(&**name),
                Value::Symbol(module, _) if module.is_only_a_name() => module.inner_namespace(),
                _ => None,
            };
            let named: Vec<_> = match namespace {
                Some(_) => {
                    used.iter().filter(|it| it.namespace_name() == namespace).copied().collect()
                }
                None => Vec::from_iter(target.type_definition()),
            };
            paths.extend(named.iter().map(|it| it.file.path.to_owned()));
        }
        paths.sort_unstable();
        paths.dedup();
        paths.retain(|other| other != file.path);
        let text = |id| file.strings.get(id).to_owned();
        let binding =
            |&(name, local_name): &_| Binding { name: text(name), local_name: text(local_name) };
        Dependency {
            specifier: text(import.specifier),
            line: file.line_of(import.at),
            bindings: import.bindings.iter().map(binding).collect(),
            paths,
        }
    }

    pub fn importers(&self, targets: &[String]) -> Result<Importers> {
        self.answer(|| {
            let mut found = Importers { edges: Vec::new(), skipped: self.unlisted() };
            for (id, target) in targets.iter().filter_map(|path| Some((self.id_of(path)?, path))) {
                let dependents = self.dependents(id);
                let edge = |&id: &FileId| Edge {
                    importer: self.path_of(id).into(),
                    imported: target.clone(),
                };
                found.edges.extend(dependents.files.iter().map(edge));
                found.skipped.extend(dependents.skipped.iter().cloned());
            }
            found.edges.sort_by(|a, b| (&a.importer, &a.imported).cmp(&(&b.importer, &b.imported)));
            found.skipped.sort_by(|a, b| a.path.cmp(&b.path));
            found.skipped.dedup();
            Ok(found)
        })
    }

    pub(super) fn dependents(&self, target: FileId) -> Arc<Dependents> {
        self.remember(format!("dependents of {target}"), || {
            let mut found = Dependents::default();
            self.add_importers(target, &mut found);
            if self.dialect_of(target).is_some_and(|it| it.rules.reaches_files_by_name()) {
                self.add_users(self.file(target), &mut found);
            }
            found.files.remove(&target);
            found
        })
    }

    /// The files that have an import which names that one.
    pub(super) fn importers_by_path(&self, target: FileId) -> Vec<FileId> {
        let mut found = Dependents::default();
        self.add_importers(target, &mut found);
        found.files.into_iter().collect()
    }

    /// A file's name tells its dialect without a look at its text, unless it has no extension.
    fn dialect_of(&self, id: FileId) -> Option<&'static Dialect> {
        let path = self.path_of(id);
        let by_content =
            || if Language::of(path).is_none() { self.file(id).dialect() } else { None };
        Dialect::of_path(path).or_else(by_content).filter(|it| it.grammar.is_some())
    }

    fn add_importers(&self, target: FileId, found: &mut Dependents) {
        let path = self.path_of(target);
        let own = self.dialect_of(target);
        if own.is_none() {
            found.skipped.push(Reason::UnknownLanguage.at(path));
        }
        // A file in no known language, such as JSON or an `.inc`, may be imported by name.
        let could_import = |it: &&Dialect| {
            own.map_or(it.resolver.imports_other_files(), |own| own.family == it.family)
        };
        let mut dialects: Vec<_> = DIALECTS.iter().filter(could_import).collect();
        dialects.dedup_by_key(|it| it.family);
        for (dialect, family) in dialects.into_iter().filter_map(|it| Some((it, it.family?))) {
            let candidates = self.could_import(dialect, family, path);
            let unread = candidates.par_iter().filter(|_| !self.is_cancelled());
            for (id, imported) in unread.map(|&id| (id, self.imported_by(id))).collect::<Vec<_>>() {
                if imported.files.binary_search(&target).is_ok() {
                    found.files.insert(id);
                } else if let Some(doubt) =
                    imported.doubt.as_ref().filter(|it| id != target && !it.has_vanished())
                {
                    // Only a file that holds the name is worth a word.
                    let name = module_name(path).split('.').next().unwrap_or_default();
                    let holds_name = self.holding(name, Some(family)).binary_search(&id).is_ok();
                    found.skipped.extend(holds_name.then(|| doubt.clone().at(self.path_of(id))));
                }
            }
        }
    }

    fn could_import(&self, dialect: &Dialect, family: Family, path: &str) -> Vec<FileId> {
        let mut ids =
            self.holding(dialect.resolver.mention(path).unwrap_or_default(), Some(family)).to_vec();
        if let Some(folder) = dialect.resolver.neighbourhood(path) {
            let near = self.layout().files.ids_below(folder);
            ids.extend(self.holding("", Some(family)).iter().filter(|id| near.contains(id)));
            ids.sort_unstable();
            ids.dedup();
        }
        ids
    }

    fn add_users(&self, target: File, found: &mut Dependents) {
        let graph = Graph::new(self);
        for name in offered_names(target) {
            let mut ids = self.holding(name, target.family()).to_vec();
            ids.retain(|id| !found.files.contains(id) && *id != target.id);
            for file in self.files(&ids).into_iter().take_while(|_| !self.is_cancelled()) {
                if Use::named(file, name)
                    .any(|used| depended_on(&graph, used).iter().any(|it| it.file == target))
                {
                    found.files.insert(file.id);
                }
                found.skipped.extend(file.skip());
            }
        }
    }
}

/// The names by which other files can come to depend on a file.
pub(super) fn offered_names(file: File<'_>) -> BTreeSet<&str> {
    let is_offered = |it: &Definition| {
        let is_inherited = file.rules().has_implicit_this && it.is_in_type();
        it.signature.is_some()
            && it.can_be_named()
            && !it.name().is_empty()
            && (it.is_top_level() || is_inherited)
    };
    Definition::all_in(file).filter(is_offered).map(Definition::name).collect()
}

/// The definitions on whose files a use makes its own depend. A member that is reached through a
/// value adds nothing to the dependence on that value's type.
fn depended_on<'p>(graph: &Graph<'p>, used: Use<'p>) -> Vec<Definition<'p>> {
    let mut definitions = graph.meaning(used).sure;
    definitions.retain(|it| it.file != used.file && it.signature.is_some() && !it.is_only_a_name());
    definitions
        .retain(|it| it.is_top_level() || (used.is_bare && it.file.rules().has_implicit_this));
    definitions
}
