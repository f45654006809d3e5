//! Plans a rename. It changes no file.

mod checks;
mod keywords;

use foldhash::HashSet;

pub use self::checks::Refusal;
use self::checks::check_names;
use super::references::{Hit, one_for_each_line};
use super::subject::{Subject, Verdict};
use super::{Place, Reference};
use crate::base::file_kind::Family;
use crate::base::skip::Skip;
use crate::capabilities::code::facts::{Kind, Spelling};
use crate::capabilities::code::graph::{Definition, Graph, Use};
use crate::capabilities::code::project::File;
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
