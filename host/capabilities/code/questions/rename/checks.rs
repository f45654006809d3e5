//! What makes a rename wrong, or doubtful.

use foldhash::HashSet;

use super::keywords::is_keyword;
use crate::base::file_kind::Family;
use crate::base::paths::folder_of;
use crate::capabilities::code::Result;
use crate::capabilities::code::facts::{Kind, ScopeId};
use crate::capabilities::code::graph::{Definition, Use};
use crate::capabilities::code::project::{File, module_name};

use super::{Edit, Rename};

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0:?} is not a valid name in this language")]
    InvalidName(String),
    #[error("{0} is a keyword: choose another name")]
    Keyword(String),
    #[error("it has that name already")]
    SameName,
    #[error("{name} would collide with the {name} at {path}:{line}: choose another name")]
    Collision { name: String, path: String, line: u32 },
    #[error("{0} cannot be renamed, because {1}")]
    Fixed(String, &'static str),
    #[error("a name in lower case is private to its Go package, and {0} uses it from another")]
    BecomesPrivate(String),
}

impl<'p> Rename<'_, 'p> {
    pub(super) fn doubts(&self, definitions: &[Definition<'p>]) -> Vec<String> {
        let first = self.subject.definition;
        let mut doubts = Vec::new();
        let mut owners = definitions.iter().filter_map(|it| self.graph.owner_of(*it));
        if first.file.rules().package_is_folder {
            if first.kind == Kind::Method && is_capitalized(self.old) {
                doubts.push("An interface of a library may need a method of the old name.".into());
            }
        } else if let Some(block) =
            definitions.iter().find_map(|it| self.graph.foreign_interface_of(*it))
        {
            doubts.push(format!(
                "{block} comes from a library, which may need a member of the old name."
            ));
        } else if let Some(owner) = owners.find(|owner| {
            !first.file.rules().has_module_paths && self.graph.has_foreign_base(*owner)
        }) {
            doubts.push(format!(
                "{} has a base from a library, which may need a member of the old name.",
                owner.name()
            ));
        }
        let loses_capital = is_capitalized(self.old) && !is_capitalized(self.new);
        match first.file.family() {
            Some(Family::JavaScript) if loses_capital => {
                doubts.push("In JSX, a name in lower case means an HTML element.".into())
            }
            Some(Family::Python)
                if first.is_top_level()
                    && self.new.starts_with('_')
                    && !self.old.starts_with('_') =>
            {
                doubts.push("`import *` leaves out a name that starts with an underscore.".into());
            }
            _ => {}
        }
        if first.kind.has_members()
            && first.file.rules().has_namespaces
            && module_name(first.file.path) == self.old
        {
            doubts
                .push(format!("{} is named after it, and may have to be moved.", first.file.path));
        }
        doubts
    }

    /// Refuses a name that is defined beside the old one.
    pub(super) fn check_siblings(&self, definition: Definition<'p>) -> Result<(), Refusal> {
        let mut siblings = Definition::in_scope(definition.file, definition.scope, self.new)
            .filter(|it| !it.owner.is_known());
        let taken = match self.graph.owner_of(definition) {
            Some(owner) => {
                let namesakes = self.graph.namesakes(definition.file, self.new);
                let is_related = |it: &&Definition<'p>| {
                    self.graph.owner_of(**it).is_some_and(|other| {
                        self.graph.descends_from(other, owner)
                            || self.graph.descends_from(owner, other)
                    })
                };
                namesakes.iter().find(is_related).copied()
            }
            None => siblings.next().or_else(|| self.graph.neighbour_named(definition, self.new)),
        };
        taken.map_or(Ok(()), |it| Err(self.collision(it.file, it.at)))
    }

    /// Refuses a name that would mean something else at that use.
    pub(super) fn check_use(&self, used: Use<'p>) -> Result<(), Refusal> {
        let own = self.subject.definition.file;
        if own.rules().package_is_folder
            && !is_capitalized(self.new)
            && folder_of(used.file.path) != folder_of(own.path)
        {
            return Err(Refusal::BecomesPrivate(used.file.path.into()));
        }
        let import =
            Definition::named(used.file, self.old).find(|it| it.at == used.at && it.keeps_name());
        let beside_import = import
            .filter(|it| !it.is_in_type())
            .and_then(|it| Definition::in_scope(it.file, it.scope, self.new).next());
        let taken = beside_import.or_else(|| self.graph.found_instead(used, self.new));
        taken.map_or(Ok(()), |it| Err(self.collision(it.file, it.at)))
    }

    /// Refuses a name that would hide an outer or a built-in one which some file uses.
    pub(super) fn check_captures(&self, edits: &[Edit]) -> Result<(), Refusal> {
        let definition = self.subject.definition;
        if definition.is_in_type() && !definition.file.rules().has_implicit_this {
            return Ok(());
        }
        let sees_it = |used: &Use| {
            definition.scope == ScopeId::FILE
                || used.file != definition.file
                || used.file.outwards(used.scope).any(|it| it == definition.scope)
        };
        let changed: HashSet<_> = edits.iter().map(|edit| &*edit.path).collect();
        // Another file may see it without using it, as in a Go package or after `import *`.
        let would_find_it = |used: &Use<'p>| {
            let found = self.graph.found_instead(*used, self.old);
            found.is_some_and(|it| self.subject.parts.contains(&it))
        };
        let is_in_reach = |used: &Use<'p>| {
            if changed.contains(used.file.path) { sees_it(used) } else { would_find_it(used) }
        };
        let files = if definition.is_local() {
            vec![definition.file]
        } else {
            self.project.files(&self.project.holding(self.new, definition.file.family()))
        };
        let mut uses = files.into_iter().flat_map(|file| Use::named(file, self.new));
        let comes_from_outside = |used: &Use<'p>| {
            let is_inner = |it: &Definition| {
                it.file == used.file
                    && (it.file != definition.file
                        || it.file.outwards(it.scope).any(|scope| scope == definition.scope))
            };
            !self.graph.directly_named(*used).iter().any(is_inner)
        };
        let hidden =
            uses.find(|used| used.is_bare && is_in_reach(used) && comes_from_outside(used));
        hidden.map_or(Ok(()), |used| Err(self.collision(used.file, used.at)))
    }

    fn collision(&self, file: File, at: u32) -> Refusal {
        Refusal::Collision { name: self.new.into(), path: file.path.into(), line: file.line_of(at) }
    }
}

pub(super) fn check_names(definition: Definition, new: &str) -> Result<(), Refusal> {
    let (old, family) = (definition.name(), definition.file.family());
    let is_in_word = |c: char| {
        c.is_alphanumeric() || c == '_' || (c == '$' && family == Some(Family::JavaScript))
    };
    // A sign such as that of `#private` or `@field` is part of what the name means.
    let sign = &old[..old.find(is_in_word).unwrap_or(0)];
    let word = new.strip_prefix(sign).unwrap_or_default();
    let word = if matches!(family, Some(Family::Ruby | Family::Elixir)) {
        word.strip_suffix(['?', '!']).unwrap_or(word)
    } else {
        word
    };
    let why_fixed = match definition.kind {
        Kind::Heading | Kind::Callback => Some("it is a title: edit its line"),
        Kind::Module if definition.inside.is_none() => {
            Some("it names a file: move that, and edit its uses")
        }
        _ if old.starts_with("__") && old.ends_with("__") => {
            Some("the language itself uses that name")
        }
        _ => None,
    };
    // There, the first letter tells a constant from a variable.
    let changes_sort = matches!(family, Some(Family::Ruby | Family::Elixir))
        && is_capitalized(old) != is_capitalized(new);
    if let Some(reason) = why_fixed {
        Err(Refusal::Fixed(old.into(), reason))
    } else if new == old {
        Err(Refusal::SameName)
    } else if word.is_empty()
        || word.starts_with(char::is_numeric)
        || !word.chars().all(is_in_word)
        || changes_sort
    {
        Err(Refusal::InvalidName(new.into()))
    } else if family.is_some_and(|family| is_keyword(family, new)) {
        Err(Refusal::Keyword(new.into()))
    } else {
        Ok(())
    }
}

fn is_capitalized(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
