//! Decides whether a use of a name means one thing.

use foldhash::HashSet;

use crate::base::file_kind::Family;
use crate::base::skip::{Reason, Skip};
use crate::capabilities::code::Project;
use crate::capabilities::code::facts::{Access, ImportKind, Kind, Spelling};
use crate::capabilities::code::graph::{Definition, Graph, Meaning, Use};
use crate::capabilities::code::project::{File, module_name};

/// The thing that a question is about.
pub struct Subject<'p> {
    pub definition: Definition<'p>,
    /// All its definitions.
    pub parts: HashSet<Definition<'p>>,
    /// What overrides it, and what it overrides. A call of those may end up in it.
    pub relatives: HashSet<Definition<'p>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Sure,
    Possible,
}

impl<'p> Subject<'p> {
    pub fn new(graph: &Graph<'p>, definition: Definition<'p>) -> Self {
        let parts: HashSet<_> = graph.parts(definition).into_iter().collect();
        let relatives = graph.relatives(definition, &parts).into_iter().collect();
        Self { definition, parts, relatives }
    }

    /// The files that may use it by its own name.
    pub fn files(&self, project: &'p Project) -> Vec<File<'p>> {
        let (file, name) = (self.definition.file, self.definition.name());
        // Other files name a parameter in their calls.
        if self.parts.iter().all(|it| it.is_local() && it.kind != Kind::Parameter) {
            return vec![file];
        }
        let mut ids = project.holding(name, file.family()).to_vec();
        // C# lets an attribute leave out this ending.
        if let Some(short) =
            name.strip_suffix("Attribute").filter(|it| !it.is_empty() && file.rules().reopens)
        {
            ids.extend(project.holding(short, file.family()).iter());
            ids.sort_unstable();
            ids.dedup();
        }
        project.files(&ids)
    }

    /// None if the use means something else.
    pub fn judge(
        &self,
        project: &Project,
        used: Use<'p>,
        meaning: &Meaning<'p>,
    ) -> Option<Verdict> {
        let is_part = |it: &Definition<'p>| self.parts.contains(it);
        let are_all_parts = !meaning.candidates.is_empty()
            && !meaning.is_open
            && meaning.candidates.iter().all(is_part);
        if meaning.sure.iter().any(is_part) || are_all_parts {
            return Some(Verdict::Sure);
        }
        let could_be_anything = meaning.is_open
            || (meaning.is_unbound
                && (!used.file.rules().is_closed || !used.file.errors.is_empty()));
        let is_possible = meaning
            .definitions()
            .any(|it| is_part(&it) || self.relatives.contains(&it) || self.may_be_met_by(it))
            || (could_be_anything && self.could_be_meant_by(used))
            || (meaning.is_foreign && self.may_be_imported_into(project, used.file));
        is_possible.then_some(Verdict::Possible)
    }

    /// Why a use in that file may have been missed. A syntax error can hide what follows it.
    pub fn doubt_about(&self, file: File) -> Option<Skip> {
        let name = self.definition.name();
        let first_error = file.errors.first().map(|&at| at as usize);
        let is_unread = |at: usize| {
            let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
            let is_word = !file.text()[..at].ends_with(is_in_word)
                && !file.text()[at + name.len()..].starts_with(is_in_word);
            let is_comment = || {
                file.line(file.line_of(at as u32)).trim_start().starts_with(['/', '*', '#', '-'])
            };
            let is_defined = || Definition::named(file, name).any(|it| it.at == at as u32);
            is_word
                && file
                    .uses_of(name)
                    .binary_search_by_key(&Some(at as u32), |&id| {
                        Use::at(file, id).map(|used| used.at)
                    })
                    .is_err()
                && !is_defined()
                && !is_comment()
        };
        let may_hide_it = first_error.is_some_and(|first| {
            file.text().match_indices(name).any(|(at, _)| at >= first && is_unread(at))
        });
        file.skip().or_else(|| {
            Some(Reason::NotUnderstood(file.partial().filter(|_| may_hide_it)?).at(file.path))
        })
    }

    /// Whether the subject is an interface's member, and this is the member of an object literal that
    /// is passed where a type is expected.
    fn may_be_met_by(&self, member: Definition) -> bool {
        let is_passed = |it: Definition| it.kind == Kind::Object && it.context.is_known();
        self.definition.parent().is_some_and(|it| it.kind == Kind::Interface)
            && member.parent().is_some_and(is_passed)
    }

    /// The members of other types that may have to keep its name: an interface may be met by any type
    /// that has the right members or inherits them, and a test's mock of a module repeats its exports.
    pub fn lookalikes(&self, graph: &Graph<'p>) -> Vec<Definition<'p>> {
        let (own, rules) = (self.definition, self.definition.file.rules());
        let can_be_mocked = own.is_top_level() && own.file.family() == Some(Family::JavaScript);
        // In Rust, each member says which trait it is for.
        if !(own.is_in_type() || can_be_mocked) || rules.has_module_paths {
            return Vec::new();
        }
        let is_loose = |it: &Definition<'p>| {
            graph.owner_of(*it).is_none_or(|owner| {
                owner.kind == Kind::Interface || (owner.kind == Kind::Object && !rules.is_closed)
            })
        };
        let is_own_loose = self.parts.iter().any(is_loose);
        let could_match = |it: &Definition<'p>| {
            if !own.is_in_type() {
                let is_mock = |around: Definition| {
                    around.kind == Kind::Callback
                        && around.signature.is_some_and(|head| {
                            it.file.strings.get(head).to_lowercase().contains("mock")
                        })
                };
                Definition::around(it.file, it.scope).any(is_mock)
            } else if rules.is_closed {
                (is_own_loose || is_loose(it))
                    && it.kind == own.kind
                    && graph.have_same_parameters(*it, own)
                    && graph.owner_of(*it) != graph.owner_of(own)
            } else {
                is_own_loose || is_loose(it)
            }
        };
        let is_other = |it: &Definition<'p>| {
            it.is_in_type() && !self.parts.contains(it) && !self.relatives.contains(it)
        };
        graph
            .namesakes(own.file, own.name())
            .iter()
            .copied()
            .filter(|it| is_other(it) && could_match(it))
            .collect()
    }

    /// By syntax alone.
    fn could_be_meant_by(&self, used: Use) -> bool {
        let (it, rules) = (self.definition, used.file.rules());
        if !used.could_mean(it) || used.word != it.name() {
            false
        } else if used.access == Access::Argument {
            it.kind == Kind::Parameter || it.is_in_type()
        } else if it.is_local() {
            let is_unread = used.spelling == Spelling::Text
                || (!used.is_bare && !used.receiver.is_known() && used.access == Access::Any);
            is_unread
                && used.file == it.file
                && used.file.outwards(used.scope).any(|scope| scope == it.scope)
        } else if used.spelling == Spelling::Text {
            true
        } else if used.is_bare {
            !it.is_in_type() || rules.has_implicit_this || !used.file.errors.is_empty()
        } else {
            // Where a compiler checks names, a module is no value that could be passed around.
            let may_follow_module = !rules.is_closed
                || !matches!(used.access, Access::Method | Access::Field | Access::Any);
            it.is_in_type()
                || may_follow_module
                || (!used.receiver.is_known() && used.access == Access::Any)
        }
    }

    /// Whether an import that was not resolved ends in the name of its module, as after a change to
    /// the search path.
    fn may_be_imported_into(&self, project: &Project, file: File) -> bool {
        let module = module_name(self.definition.file.path);
        let may_name_it = |id| {
            let import = &file.imports[id];
            let last = file.strings.get(import.specifier).rsplit(['/', '.']).next();
            import.kind != ImportKind::Implied
                && last == Some(module)
                && project.module_of(file, id).is_none()
        };
        let is_offered = self.definition.is_top_level()
            && !self.definition.is_in_type()
            && file != self.definition.file;
        is_offered && !file.rules().has_namespaces && file.imports.ids_from(0).any(may_name_it)
    }
}
