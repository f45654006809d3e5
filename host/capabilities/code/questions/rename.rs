//! Plans a rename. It changes no file.

use foldhash::HashSet;

use super::keywords::is_keyword;
use super::references::{Hit, one_for_each_line};
use super::subject::{Subject, Verdict};
use super::{Place, Reference};
use crate::base::file_kind::Family;
use crate::base::paths::folder_of;
use crate::base::skip::Skip;
use crate::capabilities::code::facts::{Kind, ScopeId, Spelling};
use crate::capabilities::code::graph::{Definition, Graph, Use};
use crate::capabilities::code::project::{File, module_name};
use crate::capabilities::code::{Project, Result};

/// Replaces the old name at one place.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    pub path: String,
    /// In bytes of the file's text.
    pub start: u32,
    pub end: u32,
    pub line: u32,
    pub text: String,
}

pub struct RenamePlan {
    /// Sorted.
    pub edits: Vec<Edit>,
    /// The uses that are left as they are, because they may mean something else.
    pub possible: Vec<Reference>,
    /// What else may break, each as a sentence.
    pub doubts: Vec<String>,
    pub skipped: Vec<Skip>,
}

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

struct Rename<'g, 'p> {
    project: &'p Project,
    graph: &'g Graph<'p>,
    /// Its parts include all that it overrides and that overrides it.
    subject: Subject<'p>,
    old: &'p str,
    new: &'p str,
}

impl Project {
    pub fn plan_rename(&self, place: &Place, new_name: &str) -> Result<RenamePlan> {
        self.answer(|| {
            let graph = Graph::new(self);
            let definition = self.definition_at(place)?;
            check_names(definition, new_name)?;
            let subject = Subject {
                definition,
                parts: family_of(&graph, definition),
                relatives: HashSet::default(),
            };
            Ok(Rename {
                project: self,
                graph: &graph,
                subject,
                old: definition.name(),
                new: new_name,
            }
            .plan()?)
        })
    }
}

impl<'p> Rename<'_, 'p> {
    fn plan(mut self) -> Result<RenamePlan, Refusal> {
        let files = self.subject.files(self.project);
        self.add_embedded_fields(&files);
        let mut definitions: Vec<_> =
            self.subject.parts.iter().copied().filter(|it| !it.is_narrowing()).collect();
        definitions.sort_by_key(|it| (it.file.id, it.at));
        let mut edits = Vec::new();
        for &definition in &definitions {
            self.check_siblings(definition)?;
            let text = if self.is_shorthand(definition) {
                self.expanded(definition)
            } else {
                self.new.into()
            };
            let is_spelled_otherwise =
                Refusal::Fixed(self.old.into(), "its definition does not spell that name");
            edits
                .push(self.edit(definition.file, definition.at, text).ok_or(is_spelled_otherwise)?);
        }

        let lookalikes = self.subject.lookalikes(self.graph).into_iter();
        let mut possible: Vec<_> =
            lookalikes.map(|it| Hit::of_definition(it, Verdict::Possible)).collect();
        let places: HashSet<_> = definitions.iter().map(|it| (it.file.id, it.at)).collect();
        let uses = files
            .iter()
            .flat_map(|&file| Use::named(file, self.old))
            .filter(|used| !places.contains(&(used.file.id, used.at)));
        for used in uses.take_while(|_| !self.project.is_cancelled()) {
            match self.judge(used) {
                Some(Verdict::Sure) => {
                    self.check_use(used)?;
                    match self.edit(used.file, used.at, self.replacement(used)) {
                        Some(edit) => edits.push(with_colon_of_key(edit, used)),
                        None => possible.push(Hit::of_use(
                            used,
                            Verdict::Possible,
                            self.subject.definition,
                        )),
                    }
                }
                Some(Verdict::Possible) => {
                    possible.push(Hit::of_use(used, Verdict::Possible, self.subject.definition))
                }
                None => {}
            }
        }
        edits.sort_unstable();
        edits.dedup_by(|a, b| a.path == b.path && a.start == b.start);
        self.check_captures(&edits)?;
        possible.sort_unstable();
        Ok(RenamePlan {
            edits,
            possible: one_for_each_line(possible.into_iter())
                .iter()
                .map(|hit| self.project.describe(hit))
                .collect(),
            doubts: self.doubts(&definitions),
            skipped: files
                .iter()
                .filter_map(|file| self.subject.doubt_about(*file))
                .chain(self.project.unlisted())
                .collect(),
        })
    }

    /// A sure use is one to change. One through an alias that keeps the old name needs no change.
    fn judge(&self, used: Use<'p>) -> Option<Verdict> {
        let is_part = |it: Definition<'p>| self.subject.parts.contains(&it);
        let named = self.graph.directly_named(used);
        if !named.is_empty() && named.iter().all(|&it| it.kind == Kind::Import && is_part(it)) {
            return Some(Verdict::Sure);
        }
        let meaning = self.graph.meaning(used);
        match self.subject.judge(self.project, used, &meaning)? {
            Verdict::Sure if !self.follows_rename(used, &mut HashSet::default()) => None,
            Verdict::Sure
                if meaning.definitions().all(is_part)
                    && !meaning.is_foreign
                    && !meaning.is_open =>
            {
                Some(Verdict::Sure)
            }
            _ => Some(Verdict::Possible),
        }
    }

    /// Whether a use names the subject, or an import whose own name changes with it.
    fn follows_rename(&self, used: Use<'p>, seen: &mut HashSet<Definition<'p>>) -> bool {
        self.graph.directly_named(used).into_iter().any(|named| {
            let target = Use::at(named.file, named.value)
                .filter(|it| named.keeps_name() && it.spelling != Spelling::ShorthandValue);
            self.subject.parts.contains(&named)
                || (seen.insert(named) && target.is_some_and(|it| self.follows_rename(it, seen)))
        })
    }

    /// Where one word is both a key and a variable, only one of the two changes.
    fn replacement(&self, used: Use<'p>) -> String {
        let is_import =
            || Definition::named(used.file, self.old).any(|it| it.at == used.at && it.keeps_name());
        match used.spelling {
            Spelling::ShorthandKey if !is_import() => format!("{}: {}", self.new, self.old),
            Spelling::ShorthandValue => format!("{}: {}", self.old, self.new),
            _ => self.new.into(),
        }
    }

    fn is_shorthand(&self, definition: Definition<'p>) -> bool {
        let is_short =
            |used: Use| matches!(used.spelling, Spelling::ShorthandKey | Spelling::ShorthandValue);
        Use::named(definition.file, self.old).any(|used| used.at == definition.at && is_short(used))
    }

    /// In an object, the definition is the key. In a pattern, it is the variable.
    fn expanded(&self, definition: Definition) -> String {
        let (key, value) =
            if definition.is_in_type() { (self.new, self.old) } else { (self.old, self.new) };
        format!("{key}: {value}")
    }

    /// None if the text does not have the old name there.
    fn edit(&self, file: File, start: u32, text: String) -> Option<Edit> {
        let end = start + self.old.len() as u32;
        let is_there = file.text().get(start as usize..end as usize) == Some(self.old);
        is_there.then(|| Edit {
            path: file.path.into(),
            start,
            end,
            line: file.line_of(start),
            text,
        })
    }

    /// In Go, an embedded type is also a field of its name.
    fn add_embedded_fields(&mut self, files: &[File<'p>]) {
        let fields = files.iter().flat_map(|&file| Definition::named(file, self.old));
        for field in fields.filter(|it| it.is_implicit && it.file.rules().package_is_folder) {
            let mut types = Use::named(field.file, self.old).filter(|used| used.at == field.at);
            if types.any(|used| self.graph.meaning(used).sure.contains(&self.subject.definition)) {
                self.subject.parts.insert(field);
            }
        }
    }

    fn doubts(&self, definitions: &[Definition<'p>]) -> Vec<String> {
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
    fn check_siblings(&self, definition: Definition<'p>) -> Result<(), Refusal> {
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
    fn check_use(&self, used: Use<'p>) -> Result<(), Refusal> {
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

    /// Refuses a name that would hide an outer or a built-in one which a changed file uses.
    fn check_captures(&self, edits: &[Edit]) -> Result<(), Refusal> {
        let definition = self.subject.definition;
        if definition.is_in_type() && !definition.file.rules().has_implicit_this {
            return Ok(());
        }
        let sees_it = |used: &Use| {
            definition.scope == ScopeId::FILE
                || used.file != definition.file
                || used.file.outwards(used.scope).any(|it| it == definition.scope)
        };
        let changed = edits
            .chunk_by(|a, b| a.path == b.path)
            .filter_map(|edits| self.project.id_of(&edits[0].path));
        let mut uses = changed.flat_map(|id| Use::named(self.project.file(id), self.new));
        let comes_from_outside = |used: &Use<'p>| {
            let is_inner = |it: &Definition| {
                it.file == used.file
                    && (it.file != definition.file
                        || it.file.outwards(it.scope).any(|scope| scope == definition.scope))
            };
            !self.graph.directly_named(*used).iter().any(is_inner)
        };
        let hidden = uses.find(|used| used.is_bare && sees_it(used) && comes_from_outside(used));
        hidden.map_or(Ok(()), |used| Err(self.collision(used.file, used.at)))
    }

    fn collision(&self, file: File, at: u32) -> Refusal {
        Refusal::Collision { name: self.new.into(), path: file.path.into(), line: file.line_of(at) }
    }
}

/// Ruby's shorthand, `size:`, has its colon already.
fn with_colon_of_key(edit: Edit, used: Use) -> Edit {
    let has_colon =
        used.spelling == Spelling::ShorthandValue && used.file.family() == Some(Family::Ruby);
    Edit { end: edit.end + u32::from(has_colon), ..edit }
}

/// All definitions that must keep sharing one name.
fn family_of<'p>(graph: &Graph<'p>, definition: Definition<'p>) -> HashSet<Definition<'p>> {
    // A call may name the parameter of any function in its family.
    if let Some(function) = definition.parent().filter(|it| {
        definition.kind == Kind::Parameter
            && it.file.rules().names_outlive_blocks
            && it.kind != Kind::Lambda
            && !it.name().starts_with("__")
    }) {
        let parameters =
            family_of(graph, function).into_iter().flat_map(|it| it.symbols(it.parameters));
        return parameters
            .filter(|it| it.name() == definition.name())
            .chain([definition])
            .flat_map(|it| graph.parts(it))
            .collect();
    }
    let mut family = HashSet::from_iter(graph.parts(definition));
    let mut pending = vec![definition];
    while let Some(next) = pending.pop() {
        for relative in graph.relatives(next, &family) {
            family.extend(graph.parts(relative));
            pending.push(relative);
        }
    }
    if definition.kind.has_members() {
        let namesakes = graph.namesakes(definition.file, definition.name());
        let constructs_it = |it: &Definition<'p>| {
            it.kind == Kind::Constructor
                && graph.owner_of(*it).is_some_and(|owner| family.contains(&owner))
        };
        family.extend(namesakes.iter().copied().filter(constructs_it).collect::<Vec<_>>());
    }
    family
}

fn check_names(definition: Definition, new: &str) -> Result<(), Refusal> {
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
