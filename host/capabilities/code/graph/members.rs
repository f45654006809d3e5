//! Finds the member that a receiver has under a name.

use super::scopes::Wanted;
use super::value::Bindings;
use super::{Definition, Graph, Value, library};
use crate::base::paths::folder_of;
use crate::capabilities::code::facts::{Access, Expr, Kind, Role};

impl<'p> Graph<'p> {
    /// Nothing if the receiver is a module that has no such member.
    pub(super) fn member(&self, receiver: &Value<'p>, wanted: Wanted<'p>) -> Value<'p> {
        self.bounded(|| match receiver {
            Value::Unknown => Value::Unknown,
            Value::Nothing => Value::Nothing,
            Value::Either(items) | Value::Candidates(items) => {
                let found = Value::either(items.iter().map(|item| self.member(item, wanted)));
                if matches!(receiver, Value::Either(_)) { found } else { in_doubt(found) }
            }
            Value::File(file) => self.file_member(*file, wanted),
            Value::Folder(folder) => self.folder_member(folder, wanted),
            Value::Namespace(name, _) => self.namespace_member(name, wanted),
            Value::Unbound(name)
                if wanted.file.rules().has_namespaces && may_be_namespace(name, wanted) =>
            {
                self.namespace_member(name, wanted)
            }
            _ => self
                .defined_member(receiver, wanted)
                .or_else(|| self.extension(receiver, wanted))
                .or_else(|| self.undefined_member(receiver, wanted)),
        })
    }

    fn namespace_member(&self, namespace: &str, wanted: Wanted<'p>) -> Value<'p> {
        self.allowed(Value::found(self.declared_in(namespace, wanted)), wanted).or_else(|| {
            let whole = if namespace.is_empty() {
                wanted.word.into()
            } else {
                format!("{namespace}.{}", wanted.word)
            };
            Value::Namespace(whole.into(), wanted.file)
        })
    }

    /// What the receiver's type and its ancestors define. Nothing if they define no such member.
    pub(super) fn defined_member(&self, receiver: &Value<'p>, wanted: Wanted<'p>) -> Value<'p> {
        self.bounded(|| match receiver {
            Value::Either(items) => {
                Value::either(items.iter().map(|item| self.defined_member(item, wanted)))
            }
            Value::Both(items) => {
                let mut found = items.iter().map(|item| self.defined_member(item, wanted));
                found.find(Value::is_something).unwrap_or(Value::Nothing)
            }
            Value::Symbol(alias, _) if alias.kind == Kind::Alias => {
                self.defined_member(&self.instance(receiver), wanted)
            }
            Value::Symbol(module, _) if module.kind == Kind::Module => {
                self.module_member(*module, wanted)
            }
            Value::File(file) => self.exported(*file, wanted, false),
            Value::Library(_, items) if library::dereferences(receiver, wanted) => {
                self.defined_member(&items[0], wanted)
            }
            _ => receiver
                .type_definition()
                .map_or(Value::Nothing, |of| self.type_member(of, receiver, wanted)),
        })
    }

    fn module_member(&self, module: Definition<'p>, wanted: Wanted<'p>) -> Value<'p> {
        let passed_on = || {
            module.inside.map_or(Value::Nothing, |scope| self.passed_on(module.file, scope, wanted))
        };
        self.allowed(Value::found(self.own_members(module, wanted)), wanted).or_else(passed_on)
    }

    fn type_member(
        &self,
        of: Definition<'p>,
        receiver: &Value<'p>,
        wanted: Wanted<'p>,
    ) -> Value<'p> {
        let wants_static = matches!(receiver, Value::Symbol(..) | Value::TypeOfThis(_));
        let members_of = |ancestor: &Value<'p>| -> Vec<Value<'p>> {
            let Some(owner) = ancestor.type_definition() else { return Vec::new() };
            let mut members = self.own_members(owner, wanted);
            if members.iter().any(|it| it.is_static == wants_static)
                && !owner.file.rules().has_overloads
            {
                members.retain(|it| it.is_static == wants_static);
            }
            let bound = members
                .into_iter()
                .map(|it| Value::Symbol(it, self.bindings_for(it, ancestor, receiver)));
            self.allowed(Value::candidates(bound), wanted).as_candidates().to_vec()
        };
        let is_declared = |member: &Value| {
            member.as_symbol().is_none_or(|it| !it.is_implicit || it.kind != Kind::Field)
        };
        let has_more_overloads = |found: &[Value]| {
            of.file.rules().has_overloads
                && found.iter().filter_map(Value::as_symbol).all(|it| it.kind.is_callable())
        };

        let mut found = members_of(receiver);
        if found.iter().any(is_declared) && !has_more_overloads(&found) {
            found.retain(is_declared);
            return Value::candidates(found);
        }
        for ancestor in &self.ancestry(of).types {
            let inherited = members_of(&self.seen_from(ancestor, receiver));
            let is_hidden = |member: &Value<'p>| {
                let pair = |known: &Value<'p>| known.as_symbol().zip(member.as_symbol());
                found
                    .iter()
                    .filter_map(pair)
                    .any(|(known, member)| self.have_same_parameters(known, member))
            };
            if found.is_empty() {
                found = inherited;
            } else if has_more_overloads(&found) {
                found.extend(
                    inherited.into_iter().filter(|member| !is_hidden(member)).collect::<Vec<_>>(),
                );
            } else if inherited.iter().any(is_declared) && found.iter().all(|it| !is_typed(it)) {
                // The assignments set a field that an ancestor declares.
                found = inherited;
            }
            if found.iter().any(is_declared) && !has_more_overloads(&found) {
                break;
            }
        }
        if found.iter().any(is_declared) {
            found.retain(is_declared);
        }
        Value::candidates(found)
    }

    /// What a type defines itself: in its body, in its other parts, and apart from it.
    pub(super) fn own_members(
        &self,
        of: Definition<'p>,
        wanted: Wanted<'p>,
    ) -> Vec<Definition<'p>> {
        let parts = if of.kind.is_callable() { Vec::new() } else { self.parts_of_type(of) };
        let mut members: Vec<_> =
            parts.iter().flat_map(|part| part.members_named(wanted.word)).collect();
        let rules = of.file.rules();
        if let Some(namespace) =
            of.inner_namespace().filter(|_| rules.reopens && !of.name().is_empty())
        {
            let nested = self.declared_in(namespace, wanted);
            members
                .extend(nested.into_iter().filter(|it| !members.contains(it)).collect::<Vec<_>>());
        }
        // What a companion object holds is reached through its class.
        if rules.has_implicit_this && members.is_empty() {
            let is_companion = |it: &Definition| it.kind == Kind::Object && it.is_static;
            let companions =
                parts.iter().flat_map(|part| part.members_named("")).filter(is_companion);
            members.extend(companions.flat_map(|it| it.members_named(wanted.word)));
        }
        if of.kind == Kind::TypeParameter {
            return members;
        }
        let apart: Vec<_> = if rules.package_is_folder {
            let files = self.files_in(folder_of(of.file.path), &[wanted.word, of.name()]);
            files.into_iter().flat_map(|file| Definition::named(file, wanted.word)).collect()
        } else if rules.has_extensions && !of.name().is_empty() {
            self.namesakes_near(of, wanted.word)
        } else {
            Definition::named(of.file, wanted.word).collect()
        };
        let extends_it = |it: &Definition<'p>| {
            let owner = extension_around(*it).map(|extension| self.extended_type(extension));
            owner.is_some_and(|owner| {
                owner
                    .alternatives()
                    .iter()
                    .filter_map(Value::type_definition)
                    .any(|it| it == of || parts.contains(&it))
            })
        };
        members.extend(apart.into_iter().filter(|it| it.can_be_named() && extends_it(it)));
        members
    }

    /// The definitions of a name in the files that also hold the name of a type.
    fn namesakes_near(&self, of: Definition<'p>, name: &str) -> Vec<Definition<'p>> {
        let holding = self.project.holding(name, of.file.family());
        let of_type = self.project.holding(of.name(), of.file.family());
        let ids: Vec<_> =
            of_type.iter().copied().filter(|id| holding.binary_search(id).is_ok()).collect();
        self.project
            .files(&ids)
            .into_iter()
            .flat_map(|file| Definition::named(file, name))
            .collect()
    }

    /// The type that an `impl` block, an extension or a method outside its type adds to.
    pub(super) fn extended_type(&self, extension: Definition<'p>) -> Value<'p> {
        match self.evaluate(extension.file, extension.owner) {
            Value::Symbol(alias, _) if alias.kind == Kind::Alias => {
                self.instance(&Value::symbol(alias))
            }
            other => other,
        }
    }

    /// The type whose member a definition is.
    pub fn owner_of(&self, member: Definition<'p>) -> Option<Definition<'p>> {
        match extension_around(member) {
            Some(extension) => {
                self.extended_type(extension).alternatives().first()?.type_definition()
            }
            None => member.parent().filter(|_| member.is_in_type()),
        }
    }

    /// What the type parameters in a member stand for, when it is reached through that ancestor of
    /// the receiver.
    fn bindings_for(
        &self,
        member: Definition<'p>,
        ancestor: &Value<'p>,
        receiver: &Value<'p>,
    ) -> Bindings<'p> {
        let mut pairs = match ancestor {
            Value::Symbol(_, bindings) | Value::Instance(_, bindings) => bindings.pairs().to_vec(),
            _ => Vec::new(),
        };
        if let Some(extension) = extension_around(member) {
            let pattern = self.instance(&self.extended_type(extension));
            self.unify(&pattern, &self.instance(ancestor), &mut pairs);
        }
        pairs.extend(member.parent().map(|owner| (owner, self.instance(receiver))));
        pairs.into_iter().collect()
    }

    /// A member that the project adds to a library's type, or to all types.
    pub(super) fn extension(&self, receiver: &Value<'p>, wanted: Wanted<'p>) -> Value<'p> {
        let is_instance = matches!(
            receiver,
            Value::Library(..) | Value::Instance(..) | Value::This(_) | Value::Both(_)
        );
        let rules = wanted.file.rules();
        if !is_instance || !rules.has_extensions || rules.package_is_folder || wanted.role.is_type()
        {
            return Value::Nothing;
        }
        let mut sure = Vec::new();
        let mut possible = Vec::new();
        for &member in
            self.namesakes(wanted.file, wanted.word).iter().filter(|it| it.can_be_named())
        {
            let extensions = match (extension_around(member), member.parent()) {
                (Some(extension), _) if extension.items(extension.bases).is_empty() => {
                    vec![extension]
                }
                (None, Some(of))
                    if of.kind == Kind::Interface && self.may_be_in_scope(of, wanted) =>
                {
                    self.implementations_of(of)
                }
                _ => continue,
            };
            for extension in extensions {
                let Some(is_sure) = self.applies_to(extension, receiver) else { continue };
                let mut pairs =
                    Vec::from_iter(member.parent().map(|owner| (owner, receiver.clone())));
                self.unify(&self.instance(&self.extended_type(extension)), receiver, &mut pairs);
                let found = Value::Symbol(member, pairs.into_iter().collect());
                if is_sure { sure.push(found) } else { possible.push(found) }
            }
        }
        let allowed = |found| self.allowed(Value::candidates(found), wanted);
        allowed(sure).or_else(|| in_doubt(allowed(possible)))
    }

    /// A trait's methods can be called only where the trait is imported.
    fn may_be_in_scope(&self, interface: Definition<'p>, wanted: Wanted<'p>) -> bool {
        wanted.file.rules().has_module_paths
            && (wanted.file.strings.find(interface.name()).is_some()
                || !wanted.file.wildcards.is_empty())
    }

    /// None if the extension is for other types. False if its bounds may not hold.
    fn applies_to(&self, extension: Definition<'p>, receiver: &Value<'p>) -> Option<bool> {
        match self.extended_type(extension) {
            Value::Symbol(parameter, _) if parameter.kind == Kind::TypeParameter => {
                let bounds = self.ancestry(parameter);
                let mut bounds = bounds.types.iter().filter_map(Value::type_definition);
                Some(bounds.all(|bound| self.has_type(receiver, bound)))
            }
            Value::Symbol(..) => None,
            other => {
                let Value::Library(name, _) = self.instance(&other) else { return None };
                let is_it = |value: &Value| matches!(value, Value::Library(own, _) if *own == name);
                (is_it(receiver) || self.foreign_bases(receiver).iter().any(is_it)).then_some(true)
            }
        }
    }

    /// What a name is that the project does not give to the receiver.
    fn undefined_member(&self, receiver: &Value<'p>, wanted: Wanted<'p>) -> Value<'p> {
        let of_library =
            |receiver: &Value<'p>| Value::LibraryMember(wanted.word, receiver.clone().into());
        match receiver {
            Value::Tuple(items) => {
                let item = wanted.word.parse().ok().and_then(|position: usize| items.get(position));
                item.cloned()
                    .map_or_else(|| of_library(receiver), |item| Value::Both([item].into()))
            }
            Value::Unbound(name) | Value::Foreign(name, _) => {
                library::foreign_member(name, receiver, wanted)
            }
            Value::Library(..) if library::may_forward(receiver, wanted) => Value::Unknown,
            Value::Library(..) => of_library(receiver),
            Value::Symbol(function, _) if function.kind.is_callable() => {
                let is_built_in = matches!(wanted.word, "apply" | "bind" | "call")
                    || wanted.file.rules().is_closed;
                self.exported_beside(*function, wanted)
                    .or_else(|| if is_built_in { of_library(receiver) } else { Value::Unknown })
            }
            Value::Symbol(module, _) if module.kind == Kind::Module => {
                match module.inner_namespace() {
                    Some(namespace) => self.namespace_member(namespace, wanted),
                    None => Value::Nothing,
                }
            }
            _ if library::is_given_to_all(wanted) => of_library(receiver),
            // A subtype may define it.
            Value::This(_) if !wanted.file.rules().is_closed => Value::Unknown,
            _ => match self.foreign_bases(receiver).first() {
                Some(base) if library::is_container(base) || wanted.file.rules().is_closed => {
                    of_library(base)
                }
                _ => Value::Unknown,
            },
        }
    }
}

/// The block or the function that names the type to which a member is added from outside.
pub(super) fn extension_around(member: Definition<'_>) -> Option<Definition<'_>> {
    if member.owner.is_known() && member.kind != Kind::Impl {
        return Some(member);
    }
    member
        .parent()
        .filter(|parent| parent.kind == Kind::Impl && parent.owner.is_known() && member.is_member())
}

/// The same outcome of a search, with nothing in it sure.
fn in_doubt(found: Value<'_>) -> Value<'_> {
    match found {
        Value::Nothing => found,
        _ => Value::candidates(found.alternatives().iter().cloned().chain([Value::Unknown])),
    }
}

fn is_typed(field: &Value) -> bool {
    field.as_symbol().is_some_and(|field| {
        field.declared.is_known()
            || !matches!(field.file.exprs[field.value], Expr::Unknown | Expr::Nothing)
    })
}

/// Where no compiler checks names, one in lower case is most often a variable that was not found.
fn may_be_namespace(name: &str, wanted: Wanted) -> bool {
    (wanted.file.rules().is_closed && wanted.access != Access::Method)
        || name.starts_with(char::is_uppercase)
        || !matches!(wanted.role, Role::Value | Role::Call)
}
