//! Looks a name up: a bare one through the scopes around it, any other among its receiver's members.

use std::ops::Deref;

use super::{Definition, Graph, Value};
use crate::base::paths::folder_of;
use crate::capabilities::code::facts::{
    Access, Expr, ExprId, Kind, Name, Role, ScopeId, Spelling, Wildcard,
};
use crate::capabilities::code::project::File;

/// Only generated code defines one name more often in one scope.
const MAX_NAMESAKES: usize = 300;

/// One use of a name.
#[derive(Clone, Copy)]
pub struct Use<'p> {
    pub file: File<'p>,
    pub id: ExprId,
    pub word: &'p str,
    name: &'p Name,
}

/// What a search looks for.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'p> {
    pub word: &'p str,
    pub role: Role,
    pub access: Access,
    /// The file that asks.
    pub file: File<'p>,
}

impl<'p> Use<'p> {
    /// None if the expression is no name.
    pub fn at(file: File<'p>, id: ExprId) -> Option<Self> {
        let name = file.facts.exprs[id].as_name()?;
        Some(Self { file, id, word: file.facts.strings.get(name.name), name })
    }

    /// In the order of the text.
    pub fn named(file: File<'p>, word: &str) -> impl Iterator<Item = Self> + use<'p> {
        file.facts.uses_of(word).iter().filter_map(move |&id| Self::at(file, id))
    }

    /// Grouped by name.
    pub fn all_in(file: File<'p>) -> impl Iterator<Item = Self> {
        file.facts.uses.iter().filter_map(move |&id| Self::at(file, id))
    }

    pub fn line(self) -> u32 {
        self.file.line_of(self.at)
    }

    /// Whether its syntax lets it mean that definition.
    pub fn could_mean(self, definition: Definition) -> bool {
        Wanted { role: Role::Import, ..self.wanted() }.allows(definition)
    }

    pub(super) fn wanted(self) -> Wanted<'p> {
        Wanted { word: self.word, role: self.role, access: self.access, file: self.file }
    }
}

impl Deref for Use<'_> {
    type Target = Name;

    fn deref(&self) -> &Name {
        self.name
    }
}

impl<'p> Wanted<'p> {
    /// A name that the language's own rules ask for.
    pub fn implied(word: &'p str, file: File<'p>) -> Self {
        Self { word, role: Role::Value, access: Access::Any, file }
    }

    fn allows(self, definition: Definition) -> bool {
        let kind = definition.kind;
        let has_macros_apart = self.file.rules().has_module_paths;
        match self.access {
            Access::Macro => kind == Kind::Macro,
            _ if kind == Kind::Macro && has_macros_apart => self.role == Role::Import,
            Access::Method => kind.is_callable() || kind == Kind::Property,
            Access::Field => !kind.is_callable(),
            Access::Qualifier => kind.names_a_type(),
            Access::Path if has_macros_apart && kind == Kind::Field => false,
            Access::Argument => kind.holds_a_value() || kind.is_callable(),
            _ if self.role.is_type() => kind.names_a_type() || kind == Kind::Macro,
            _ => !(has_macros_apart && kind == Kind::Module && self.role == Role::Call),
        }
    }
}

impl<'p> Graph<'p> {
    /// The definitions that a use names, of which some may be imports.
    pub fn directly_named(&self, used: Use<'p>) -> Vec<Definition<'p>> {
        self.start();
        super::Meaning::of(&self.look_up(used)).definitions().collect()
    }

    /// What a use leads to, once aliases are followed and one of several overloads is chosen.
    pub(super) fn target(&self, used: Use<'p>) -> Value<'p> {
        let find = || self.bounded(|| self.choose(used, self.follow(self.look_up(used))));
        self.targets.get((used.file.id, used.id), find).unwrap_or(Value::Unknown)
    }

    pub(super) fn look_up(&self, used: Use<'p>) -> Value<'p> {
        if used.spelling == Spelling::Text {
            return Value::Unknown;
        }
        let search = |wanted| match used.is_bare {
            true => self.bare(used, wanted),
            false if used.access == Access::Argument => self.argument(used),
            false => self.member(&self.evaluate(used.file, used.receiver), wanted),
        };
        let mut found = search(used.wanted());
        // Where no compiler keeps types and values apart, a variable may hold a type.
        if used.role.is_type() && !used.file.rules().is_closed {
            found = found.or_else(|| search(Wanted { role: Role::Value, ..used.wanted() }));
        }
        found.or_else(|| self.unbound(used))
    }

    /// Puts in the place of each import what it names.
    pub(super) fn follow(&self, found: Value<'p>) -> Value<'p> {
        match found {
            Value::Symbol(alias, _) if alias.kind == Kind::Import => self.follow_alias(alias),
            Value::Candidates(items) if items.len() > 1 => {
                Value::candidates(items.iter().map(|item| self.follow(item.clone())))
            }
            Value::Either(items) => {
                Value::either(items.iter().map(|item| self.follow(item.clone())))
            }
            other => other,
        }
    }

    /// An alias does not see itself, so one that is being followed leads to nothing.
    pub(super) fn follow_alias(&self, alias: Definition<'p>) -> Value<'p> {
        let follow = || {
            self.bounded(|| {
                match (Use::at(alias.file, alias.value), alias.file.exprs[alias.value]) {
                    (Some(used), _) => self.follow(self.look_up(used)),
                    (_, Expr::Symbol(id)) => Value::symbol(Definition { id, ..alias }),
                    (_, Expr::Module(import)) => self.as_whole(self.imported(alias.file, import)),
                    _ => self.evaluate(alias.file, alias.value),
                }
            })
        };
        self.aliases.get(alias, follow).unwrap_or(Value::Nothing)
    }

    /// Those of the found definitions that the search allows.
    pub(super) fn allowed(&self, found: Value<'p>, wanted: Wanted<'p>) -> Value<'p> {
        // In `mod sleep; use sleep::sleep`, the import cannot be followed before its own path is.
        let is_qualifier = |item: &&Value<'p>| {
            wanted.access == Access::Qualifier
                && item.as_symbol().is_some_and(|it| wanted.allows(it))
        };
        if found.as_candidates().iter().any(|item| is_qualifier(&item)) {
            return Value::candidates(found.as_candidates().iter().filter(is_qualifier).cloned());
        }
        let fits = |target: &Value<'p>| {
            target.is_something() && target.as_symbol().is_none_or(|it| wanted.allows(it))
        };
        let is_allowed =
            |item: &&Value<'p>| self.follow((*item).clone()).alternatives().iter().any(fits);
        Value::candidates(found.as_candidates().iter().filter(is_allowed).cloned())
    }

    fn bare(&self, used: Use<'p>, wanted: Wanted<'p>) -> Value<'p> {
        let file = used.file;
        let mut is_in_function = false;
        for scope in file.outwards(used.scope) {
            let owner = file.scopes[scope].symbol.map(|id| Definition { file, id });
            let is_in_body = used.at >= file.scopes[scope].body_start;
            let found = self
                .allowed(self.visible(used, scope, is_in_function), wanted)
                .or_else(|| match owner {
                    Some(owner) if is_in_body || owner.kind.is_callable() => {
                        self.member_of_this(owner, wanted)
                    }
                    _ => Value::Nothing,
                })
                .or_else(|| self.imported_into(scope, used, wanted));
            if found.is_something() {
                return found;
            }
            let is_module = owner.is_some_and(|owner| owner.kind == Kind::Module);
            if is_module && file.rules().has_module_paths && used.access != Access::Macro {
                break;
            }
            is_in_function |= is_in_body && owner.is_some();
        }
        self.beyond_file(used, wanted)
    }

    /// What one scope defines for a use in it. The latest definition hides earlier ones.
    fn visible(&self, used: Use<'p>, scope: ScopeId, is_in_function: bool) -> Value<'p> {
        let (file, rules) = (used.file, used.file.rules());
        let owner = file.scopes[scope].symbol.map(|id| Definition { file, id });
        let is_type_body = owner.is_some_and(|owner| owner.kind.has_members());
        let is_in_scope = |it: &Definition| {
            let is_being_defined =
                !is_in_function && it.kind.holds_a_value() && (it.at..it.end).contains(&used.at);
            if !it.can_be_named()
                || it.owner.is_known()
                || (is_being_defined && rules.names_outlive_blocks)
            {
                false
            } else if is_type_body && it.is_member() {
                // Only the statements of a class's own body see its members by bare names.
                let is_statement =
                    rules.names_outlive_blocks && !rules.has_implicit_this && !is_in_function;
                is_statement && it.end <= used.at && !it.is_implicit
            } else {
                true
            }
        };
        if Definition::in_scope(file, scope, used.word).nth(MAX_NAMESAKES).is_some() {
            return Value::Unknown;
        }
        let all: Vec<_> =
            Definition::in_scope(file, scope, used.word).filter(is_in_scope).collect();
        let covers = |it: &&Definition| (it.visible_from..it.visible_to).contains(&used.at);
        let Some(latest) = all.iter().filter(covers).map(|it| it.visible_from).max() else {
            return Value::found(all.into_iter().filter(|it| it.outlives_block));
        };
        // An assignment in a block that has ended may have run.
        let may_have_run =
            |it: &&Definition| it.outlives_block && it.at >= latest && it.at < used.at;
        let seen =
            all.iter().filter(|it| (covers(it) && it.visible_from == latest) || may_have_run(it));
        let mut seen: Vec<_> = seen.copied().collect();
        if rules.names_outlive_blocks && !is_in_function && seen.iter().any(|it| it.at < used.at) {
            seen.retain(|it| it.at < used.at);
            let last_assignment =
                seen.iter().rposition(|it| it.kind == Kind::Variable && covers(&it));
            seen.drain(..last_assignment.unwrap_or(0));
        }
        Value::found(seen)
    }

    /// The member that a bare name means in the body of a type, or of a function that extends one.
    fn member_of_this(&self, around: Definition<'p>, wanted: Wanted<'p>) -> Value<'p> {
        let has_this = around.kind.has_members() || around.owner.is_known();
        let Some(scope) =
            around.inside.filter(|_| has_this && around.file.rules().has_implicit_this)
        else {
            return Value::Nothing;
        };
        let this = self.this(around.file, scope);
        self.defined_member(&this, wanted).or_else(|| match wanted.role {
            Role::Value | Role::Call => self.extension(&this, wanted),
            _ => Value::Nothing,
        })
    }

    /// What other files add to a scope: through its namespace, and through imports of everything.
    fn imported_into(&self, scope: ScopeId, used: Use<'p>, wanted: Wanted<'p>) -> Value<'p> {
        let file = used.file;
        let in_namespace =
            |name: &str| self.allowed(Value::found(self.declared_in(name, wanted)), wanted);
        let namespace = file.scopes[scope].namespace.map(|name| file.strings.get(name));
        let is_in_body = used.at >= file.scopes[scope].body_start;
        let namespace = namespace.filter(|_| is_in_body);

        let wildcards = file.wildcards.iter().filter(|wildcard| {
            let is_too_late = used.role == Role::Import
                && wildcard.end > used.at
                && !file.rules().has_module_paths;
            wildcard.scope == scope && wildcard.is_visible && !is_too_late
        });
        let outer_namespaces = || {
            let all = std::iter::successors(namespace, |name| Some(name.rsplit_once('.')?.0));
            let outer = all.skip(1).filter(|_| file.rules().sees_outer_namespaces);
            outer.map(in_namespace).find(Value::is_something).unwrap_or(Value::Nothing)
        };
        namespace
            .map_or(Value::Nothing, in_namespace)
            .or_else(outer_namespaces)
            .or_else(|| self.through_wildcards(file, wildcards, wanted))
    }

    fn beyond_file(&self, used: Use<'p>, wanted: Wanted<'p>) -> Value<'p> {
        let (file, rules) = (used.file, used.file.rules());
        if rules.package_is_folder {
            let package = file.package.map(|name| file.strings.get(name));
            let own = self.in_package(folder_of(file.path), wanted, |other| other == package);
            own.or_else(|| self.package_named(file, used.word))
        } else if rules.has_namespaces {
            let global = self.allowed(Value::found(self.declared_in("", wanted)), wanted);
            global.or_else(|| self.through_global_usings(wanted))
        } else if rules.has_module_paths && used.access == Access::Macro {
            self.macro_named(wanted)
        } else {
            let library = file.resolver().library(self.project.layout(), used.word);
            library.map_or(Value::Nothing, |module| self.module(module))
        }
    }

    /// What a name is for which no definition was found.
    fn unbound(&self, used: Use<'p>) -> Value<'p> {
        // What a macro's body names is defined where the macro is used.
        let is_in_macro =
            Definition::around(used.file, used.scope).any(|it| it.kind == Kind::Macro);
        if used.is_bare && !is_in_macro && !self.may_come_from_unresolved_wildcard(used) {
            Value::Unbound(used.word)
        } else {
            Value::Unknown
        }
    }

    /// Where a compiler checks names, an unbound one is taken to be a library's. That does not hold
    /// after an import of everything from a module that was not found.
    fn may_come_from_unresolved_wildcard(&self, used: Use<'p>) -> bool {
        let is_unresolved = |wildcard: &Wildcard| {
            wildcard.end <= used.at
                && wildcard.is_visible
                && !self.evaluate(used.file, wildcard.source).is_known()
        };
        used.file.rules().is_closed
            && used.role != Role::Import
            && used.file.wildcards.iter().any(is_unresolved)
    }

    /// The parameter or the field that a named argument sets.
    fn argument(&self, used: Use<'p>) -> Value<'p> {
        let wanted = used.wanted();
        let parameter_of = |function: Definition<'p>| {
            let parameters = function.symbols(function.parameters);
            Value::found(parameters.filter(|parameter| parameter.name() == used.word))
        };
        let one = |callee: &Value<'p>| match *callee {
            Value::Symbol(function, _) if function.kind.is_callable() => parameter_of(function),
            Value::Symbol(class, _) | Value::TypeOfThis(class) => {
                let parameters =
                    Value::either(self.constructors(class).into_iter().map(parameter_of));
                parameters.or_else(|| self.member(callee, wanted))
            }
            // The key of a map is an expression.
            Value::Library("Map" | "Array", _) => {
                self.bare(used, Wanted { access: Access::Any, ..wanted })
            }
            _ => self.member(callee, wanted),
        };
        Value::either(self.evaluate(used.file, used.receiver).alternatives().iter().map(one))
    }
}
