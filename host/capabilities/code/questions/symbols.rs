//! Lists definitions: those of a text, those with a name, and those that some lines use.

use foldhash::HashSet;

use crate::base::skip::{Reason, Skip};
use crate::capabilities::code::facts::{self, Expr, Facts, Kind, SymbolId};
use crate::capabilities::code::graph::{Definition, Graph, Use};
use crate::capabilities::code::project::{File, module_name};
use crate::capabilities::code::{Code, Error, Project, Result};

/// Where a definition's name stands.
#[derive(Clone)]
pub struct Place {
    pub path: String,
    /// In bytes of the file's text.
    pub offset: u32,
}

#[derive(Clone)]
pub struct Symbol {
    pub place: Place,
    pub name: String,
    /// The name of the type or function that it belongs to.
    pub owner: Option<String>,
    pub kind: &'static str,
    pub signature: String,
    /// That of its name.
    pub line: u32,
    /// With the comments and attributes above it.
    pub start_line: u32,
    pub end_line: u32,
    /// In an outline, how many definitions enclose it.
    pub depth: u32,
}

pub struct Symbols {
    pub symbols: Vec<Symbol>,
    pub skipped: Vec<Skip>,
}

pub struct Outline {
    /// In the order of the text.
    pub symbols: Vec<Symbol>,
    /// Why the list may be incomplete.
    pub partial: Option<String>,
}

impl Code {
    /// The language comes from the path's extension, or from `#!`.
    pub fn outline(&self, path: &str, text: &str) -> Outline {
        let facts = self.facts_of_text(path, text);
        let is_listed = |symbol: &facts::Symbol| {
            let is_assignment =
                symbol.is_implicit && symbol.kind == Kind::Field && !symbol.owner.is_known();
            symbol.signature.is_some() && !is_assignment
        };
        let mut listed: Vec<_> =
            facts.symbols.iter().filter(|(_, symbol)| is_listed(symbol)).collect();
        listed.sort_by_key(|(_, symbol)| (symbol.start, std::cmp::Reverse(symbol.end)));
        // The ranges of the definitions around the one at hand.
        let mut around: Vec<(u32, u32)> = Vec::new();
        let mut symbols = Vec::new();
        for (id, symbol) in listed {
            let range = (symbol.start, symbol.end);
            while around
                .pop_if(|outer| outer.1 < symbol.end || outer.1 <= symbol.start || *outer == range)
                .is_some()
            {}
            symbols.push(Symbol { depth: around.len() as u32, ..Symbol::new(path, &facts, id) });
            around.push(range);
        }
        Outline { symbols, partial: facts.partial() }
    }
}

impl Project {
    /// The definitions of `name` or `Owner.name`, in a file or below a folder.
    pub fn find_symbols(&self, name: &str, path: &str) -> Result<Symbols> {
        self.answer(|| {
            let (definitions, skipped) = self.definitions_named(name, path);
            Ok(Symbols { symbols: definitions.into_iter().map(Symbol::of).collect(), skipped })
        })
    }

    /// One definition for each thing that a name may mean. In a file it may also be what the file
    /// imports, and on a line also a local variable.
    pub fn identify(&self, name: &str, path: &str, line: Option<u32>) -> Result<Symbols> {
        self.answer(|| {
            let graph = Graph::new(self);
            let (mut found, skipped) = self.definitions_named(name, path);
            if let Some(file) = self.id_of(path).map(|id| self.file(id)) {
                let (owner, word) = split_name(name);
                let is_owned = |it: &Definition| owner.is_none_or(|owner| has_owner(*it, owner));
                let is_on_line = |at| line.is_none_or(|line| file.line_of(at) == line);
                let is_around_line = |it: &Definition| {
                    line.is_some_and(|line| {
                        (file.line_of(it.start)..=file.line_of(it.end)).contains(&line)
                    })
                };
                let defined = Definition::named(file, word)
                    .filter(|it| it.kind != Kind::Import && !it.is_narrowing());
                let mut on_line: Vec<_> =
                    defined.filter(|it| is_on_line(it.at) && is_owned(it)).collect();
                // A function comes before a parameter or a field of the same name on its line.
                if line.is_none() || on_line.iter().any(|it| it.signature.is_some()) {
                    on_line.retain(|it| it.signature.is_some());
                }
                if line.is_some() {
                    on_line.sort_by_key(|it| it.at);
                    on_line.truncate(1);
                }
                let uses =
                    Use::named(file, word).filter(|used| is_on_line(used.at) && on_line.is_empty());
                let used: Vec<_> =
                    uses.flat_map(|used| graph.meaning(used).sure).filter(is_owned).collect();
                found.retain(is_around_line);
                found = [on_line, used, found]
                    .into_iter()
                    .find(|list| !list.is_empty())
                    .unwrap_or_default();
            }
            let mut seen = HashSet::default();
            let mut symbols = Vec::new();
            for definition in found.into_iter().map(|it| self.thing_defined_by(&graph, it)) {
                if !seen.contains(&definition) {
                    seen.extend(graph.parts(definition));
                    symbols.push(Symbol::of(definition));
                }
            }
            Ok(Symbols { symbols, skipped })
        })
    }

    /// The definitions that some lines of a file surely use, in the order of their first use.
    pub fn symbols_used(&self, path: &str, lines: &[(u32, u32)]) -> Result<Vec<Symbol>> {
        let Some(id) = self.id_of(path) else { return Ok(Vec::new()) };
        self.answer(|| {
            let (graph, file) = (Graph::new(self), self.file(id));
            let is_wanted = |used: &Use| {
                lines.iter().any(|&(first, last)| (first..=last).contains(&used.line()))
            };
            let mut uses: Vec<_> = Use::all_in(file).filter(is_wanted).collect();
            uses.sort_by_key(|used| used.at);
            let mut seen = HashSet::default();
            let definitions = uses
                .into_iter()
                .take_while(|_| !self.is_cancelled())
                .flat_map(|used| graph.meaning(used).sure);
            Ok(definitions
                .filter(|it| it.signature.is_some() && seen.insert(*it))
                .map(Symbol::of)
                .collect())
        })
    }

    pub(super) fn definition_at(&self, place: &Place) -> Result<Definition<'_>> {
        let file = self.id_of(&place.path).map(|id| self.file(id));
        let at_place =
            file.into_iter().flat_map(Definition::all_in).filter(|it| it.at == place.offset);
        let best = at_place.max_by_key(|it| {
            (!it.name().is_empty(), it.kind != Kind::Import, it.signature.is_some())
        });
        best.ok_or_else(|| Error::NoDefinition(place.path.clone()))
    }

    /// A constructor is used by the name of its class.
    fn thing_defined_by<'p>(
        &self,
        graph: &Graph<'p>,
        definition: Definition<'p>,
    ) -> Definition<'p> {
        let class = (definition.kind == Kind::Constructor).then(|| graph.owner_of(definition));
        class.flatten().unwrap_or(definition)
    }

    pub(super) fn definitions_named(
        &self,
        name: &str,
        path: &str,
    ) -> (Vec<Definition<'_>>, Vec<Skip>) {
        let (owner, word) = split_name(name);
        let range = self.layout().files.ids_at(path);
        let mut ids = match self.id_of(path) {
            Some(id) => vec![id],
            None => self.holding(word, None).to_vec(),
        };
        ids.retain(|id| range.contains(id));
        let files = self.files(&ids);
        let is_owned = |it: &Definition| owner.is_none_or(|owner| has_owner(*it, owner));
        let in_file = |&file: &File<'_>| -> Vec<SymbolId> {
            // A heading's title may hold a dot.
            let whole = Definition::named(file, name).filter(|_| owner.is_some());
            let mut found: Vec<_> =
                Definition::named(file, word).filter(is_owned).chain(whole).collect();
            found.retain(|it| it.signature.is_some());
            found.sort_by_key(|it| it.at);
            // Of all assignments to a field, the first stands for it.
            let mut scopes = HashSet::default();
            found.retain(|it| {
                scopes.insert(it.scope)
                    || !it.is_implicit
                    || it.kind != Kind::Field
                    || it.owner.is_known()
            });
            found.into_iter().map(|it| it.id).collect()
        };
        let mut found: Vec<_> = files
            .iter()
            .flat_map(|&file| in_file(&file).into_iter().map(move |id| Definition { file, id }))
            .collect();
        // A longer qualifier chooses among owners of one name.
        let qualifier = name[..name.len() - word.len()]
            .trim_end_matches([':', '.', '#', '\\'])
            .replace("::", ".")
            .replace('\\', ".");
        let is_exact =
            |it: &Definition| it.parent().and_then(Definition::inner_namespace) == Some(&qualifier);
        if qualifier.contains('.') && found.iter().any(is_exact) {
            found.retain(is_exact);
        }
        let doubt = |file: &File| {
            let partial = file.partial().filter(|_| found.is_empty());
            file.skip().or_else(|| Some(Reason::NotUnderstood(partial?).at(file.path)))
        };
        let skipped = files.iter().filter_map(doubt).chain(self.unlisted_at(path)).collect();
        (found, skipped)
    }
}

impl Symbol {
    pub(super) fn of(definition: Definition) -> Self {
        let mut symbol = Self::new(definition.file.path, definition.file.facts, definition.id);
        if definition.signature.is_none() {
            symbol.signature = super::references::shown_line(definition.file, definition.at);
        }
        symbol
    }

    fn new(path: &str, facts: &Facts, id: SymbolId) -> Self {
        let symbol = &facts.symbols[id];
        Self {
            place: Place { path: path.into(), offset: symbol.at },
            name: label(facts, id).unwrap_or_default().into(),
            owner: owner_name(facts, id).map(Into::into),
            kind: symbol.kind.name(),
            signature: symbol.signature.map_or("", |it| facts.strings.get(it)).into(),
            line: facts.line_of(symbol.at),
            start_line: facts.line_of(symbol.start),
            end_line: facts.line_of(symbol.end.saturating_sub(1).max(symbol.start)),
            depth: 0,
        }
    }
}

/// `Owner.name`, `Owner::name` and `Owner#name` give their last two names.
fn split_name(name: &str) -> (Option<&str>, &str) {
    let last_of = |text| {
        ["::", ".", "\\"]
            .iter()
            .fold(text, |rest: &str, sign| rest.rsplit(sign).next().unwrap_or(rest))
    };
    let last = match last_of(name).rsplit_once('#') {
        Some((owner, member)) if !owner.is_empty() => member,
        _ => last_of(name),
    };
    let before = name[..name.len() - last.len()].trim_end_matches([':', '.', '#', '\\']);
    if last.is_empty() || before.is_empty() { (None, name) } else { (Some(last_of(before)), last) }
}

/// A function at the top of a file also belongs to its module.
fn has_owner(definition: Definition, owner: &str) -> bool {
    let file = definition.file;
    match owner_name(file.facts, definition.id) {
        // An extension may be declared in another type.
        Some(name) => name == owner || definition.parent().is_some_and(|it| it.name() == owner),
        None => {
            let namespace = definition.namespace_name().and_then(|it| it.rsplit('.').next());
            let package = file.package.map(|name| file.strings.get(name));
            [namespace, package, Some(module_name(file.path))].contains(&Some(owner))
        }
    }
}

fn owner_name(facts: &Facts, id: SymbolId) -> Option<&str> {
    let symbol = &facts.symbols[id];
    match facts.head_of(symbol.owner) {
        Some(_) if symbol.kind == Kind::Impl => None,
        Some(owner) => Some(facts.strings.get(owner.name)),
        None => {
            let around = facts
                .enclosing(symbol.scope)
                .filter(|&it| facts.symbols[it].kind != Kind::Callback);
            around.into_iter().find_map(|it| label(facts, it))
        }
    }
}

/// Its name, or that of the type which it extends, or of the variable which holds it.
fn label(facts: &Facts, id: SymbolId) -> Option<&str> {
    let symbol = &facts.symbols[id];
    let name = match symbol.kind {
        Kind::Impl => facts.strings.get(facts.head_of(symbol.owner)?.name),
        Kind::Object | Kind::Interface | Kind::Class if facts.name_of(id).is_empty() => {
            let is_it = |expr| matches!(facts.exprs[expr], Expr::Symbol(other) if other == id);
            let holds_it = |it: &SymbolId| {
                is_it(facts.symbols[*it].value) || is_it(facts.symbols[*it].declared)
            };
            // A variable is defined after its value, so it follows all that the value defines.
            let mut later = facts
                .symbols
                .ids_after(id)
                .skip_while(|&it| (symbol.at..symbol.end).contains(&facts.symbols[it].at));
            let holder =
                later.next().filter(holds_it).filter(|&it| facts.symbols[it].kind != Kind::Import);
            facts.name_of(holder?)
        }
        _ => facts.name_of(id),
    };
    Some(name).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_qualified_name_gives_its_last_two_names() {
        let cases = [
            ("save", (None, "save")),
            ("db.Model.save", (Some("Model"), "save")),
            ("net::Socket::new", (Some("Socket"), "new")),
            ("Shop::Cart#total", (Some("Cart"), "total")),
            ("Cart.#total", (Some("Cart"), "#total")),
            ("#total", (None, "#total")),
            ("etc.", (None, "etc.")),
        ];
        for (name, expected) in cases {
            assert_eq!(super::split_name(name), expected);
        }
    }
}
