//! The definitions that are one thing, and the members that override each other.

use foldhash::HashSet;

use super::members::extension_around;
use super::scopes::Wanted;
use super::{Definition, Graph, Value};
use crate::base::file_kind::Family;
use crate::base::paths::folder_of;
use crate::capabilities::code::facts::{Kind, Role};

impl<'p> Graph<'p> {
    /// All definitions of the one thing, such as a prototype and its function, or each assignment to
    /// a variable. The given one comes first.
    pub fn parts(&self, of: Definition<'p>) -> Vec<Definition<'p>> {
        self.start();
        let (file, rules) = (of.file, of.file.rules());
        let wanted = Wanted { role: Role::Value, ..Wanted::implied(of.name(), file) };
        let same_scope = || Definition::in_scope(file, of.scope, of.name());
        let mut parts: Vec<_> = if let Some(owner) = self.owner_of(of) {
            let mut members = self.own_members(owner, wanted);
            members.retain(|it| {
                it.is_static == of.is_static
                    || it.is_implicit
                    || of.is_implicit
                    || rules.has_overloads
            });
            members
        } else if extension_around(of).is_some() {
            Vec::new()
        } else if let Some(namespace) =
            of.namespace_name().filter(|_| rules.reopens && of.is_public && of.is_member())
        {
            self.declared_in(namespace, wanted)
        } else if rules.package_is_folder && of.is_top_level() {
            let package = file.package.map(|name| file.strings.get(name));
            let found = self.in_package(folder_of(file.path), wanted, |other| other == package);
            found.as_candidates().iter().filter_map(Value::as_symbol).collect()
        } else if rules.names_outlive_blocks {
            same_scope().collect()
        } else {
            // In Go, `:=` assigns to a variable that the same block has already.
            let is_same_block =
                |it: &Definition| it.visible_to == of.visible_to && !rules.blocks_have_values;
            same_scope()
                .filter(|it| (it.is_member() && of.is_member()) || is_same_block(it))
                .collect()
        };
        let is_same_sort =
            |it: &Definition<'p>| match (it.kind.is_callable(), of.kind.is_callable()) {
                (true, true) => self.are_one_overload(*it, of),
                _ if rules.is_closed || (rules.has_namespaces && !rules.reopens) => {
                    sort_of(it.kind) == sort_of(of.kind)
                }
                _ => true,
            };
        parts.retain(|it| {
            *it != of
                && it.kind != Kind::Import
                && it.owner.is_known() <= of.is_in_type()
                && it.can_be_named()
                && is_same_sort(it)
        });
        parts.insert(0, of);
        // A constructor's parameter can also declare a field.
        let is_twin = |it: &Definition| {
            matches!(
                (it.kind, of.kind),
                (Kind::Parameter, Kind::Field | Kind::Property)
                    | (Kind::Field | Kind::Property, Kind::Parameter)
            )
        };
        let twins: Vec<_> = Definition::named(file, of.name())
            .filter(|it| {
                is_twin(it) && parts.iter().any(|part| part.file == file && part.at == it.at)
            })
            .collect();
        parts.extend(twins);

        let narrowings = Definition::named(file, of.name()).filter(|it| it.is_narrowing());
        for narrowing in narrowings {
            let original =
                super::Use::at(file, narrowing.value).map(|used| self.meaning(used).sure);
            if !parts.contains(&narrowing)
                && original.unwrap_or_default().iter().any(|it| parts.contains(it))
            {
                parts.push(narrowing);
            }
        }
        parts
    }

    /// The members that override this one, or that it overrides, apart from the known ones.
    pub fn relatives(
        &self,
        member: Definition<'p>,
        known: &HashSet<Definition<'p>>,
    ) -> Vec<Definition<'p>> {
        if !can_override(member) || member.kind.names_a_type() && member.kind != Kind::Alias {
            return Vec::new();
        }
        let namesakes = self.namesakes(member.file, member.name());
        let others = namesakes
            .iter()
            .copied()
            .filter(|it| !known.contains(it) && can_override(*it) && it.can_be_named());
        others
            .filter(|&other| self.overrides(other, member) || self.overrides(member, other))
            .collect()
    }

    pub fn overrides(&self, member: Definition<'p>, inherited: Definition<'p>) -> bool {
        self.start();
        let rules = member.file.rules();
        if !member.is_in_type() {
            let modules = member.parent().zip(inherited.parent());
            let is_behaviour =
                modules.is_some_and(|(own, base)| own != base && self.descends_from(own, base));
            return is_behaviour
                && inherited.is_optional
                && self.have_same_parameters(member, inherited);
        }
        let Some(base) = inherited
            .parent()
            .filter(|_| inherited.is_in_type())
            .or_else(|| self.owner_of(inherited))
        else {
            return false;
        };
        let are_functions = member.kind.is_callable() && inherited.kind.is_callable();
        if (rules.is_closed && sort_of(member.kind) != sort_of(inherited.kind))
            || (rules.has_overloads
                && are_functions
                && !self.have_same_parameters(member, inherited))
        {
            return false;
        }
        // A block that implements an interface says so itself.
        if let Some(block) =
            member.parent().filter(|it| it.kind == Kind::Impl && !it.items(it.bases).is_empty())
        {
            return self.evaluate_all(block.file, block.bases).any(|it| self.has_type(&it, base));
        }
        let Some(owner) = self.owner_of(member).filter(|owner| *owner != base) else {
            return false;
        };
        if rules.has_module_paths {
            false
        } else if rules.package_is_folder {
            base.kind == Kind::Interface && are_functions && self.has_methods_of(owner, base)
        } else {
            let base = self.owner_of(inherited).unwrap_or(base);
            let is_expected = || self.has_type(&self.evaluate(owner.file, owner.context), base);
            !self.parts_of_type(base).contains(&owner)
                && (self.descends_from(owner, base) || is_expected())
        }
    }

    /// In Go, a type implements an interface by having its methods.
    fn has_methods_of(&self, of: Definition<'p>, interface: Definition<'p>) -> bool {
        let instance = self.instance(&Value::symbol(of));
        let ancestry = self.ancestry(interface);
        let embedded = ancestry.types.iter().filter_map(Value::type_definition);
        let mut methods = [interface]
            .into_iter()
            .chain(embedded)
            .flat_map(Definition::children)
            .filter(|it| it.kind == Kind::Method);
        methods.all(|method| {
            let own = self.defined_member(&instance, Wanted::implied(method.name(), of.file));
            let takes_as_many = |it: Definition| {
                it.items(it.parameters).len() == method.items(method.parameters).len()
            };
            own.as_symbol().map_or(own.is_something() || self.has_foreign_base(of), takes_as_many)
        })
    }

    /// The definition that a use of that name would find in the place of this one.
    pub fn found_instead(&self, used: super::Use<'p>, name: &'p str) -> Option<Definition<'p>> {
        self.start();
        let mut renamed = used;
        renamed.word = name;
        super::Meaning::of(&self.look_up(renamed)).definitions().next()
    }

    /// What another file of the same package or namespace defines under that name.
    pub fn neighbour_named(&self, of: Definition<'p>, name: &'p str) -> Option<Definition<'p>> {
        self.start();
        let wanted = Wanted::implied(name, of.file);
        match of.namespace_name() {
            Some(namespace) => self.declared_in(namespace, wanted).first().copied(),
            None if of.is_top_level() && of.file.rules().package_is_folder => self
                .in_package(folder_of(of.file.path), wanted, |_| true)
                .as_candidates()
                .first()?
                .as_symbol(),
            None => None,
        }
    }

    /// The name of the library's interface for which a block defines that member.
    pub fn foreign_interface_of(&self, member: Definition<'p>) -> Option<&'p str> {
        let block = member.parent().filter(|it| it.kind == Kind::Impl)?;
        let is_foreign = |base: &&_| self.evaluate(block.file, **base).type_definition().is_none();
        block.head_name(*block.items(block.bases).iter().find(is_foreign)?)
    }
}

/// In Elixir, the functions of a module can implement the callbacks of a behaviour.
fn can_override(definition: Definition) -> bool {
    definition.is_in_type()
        || (definition.file.family() == Some(Family::Elixir) && definition.kind.is_callable())
}

/// Definitions of different sorts can share a name and a scope.
fn sort_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Macro => "macro",
        _ if kind.names_a_type() => "type",
        _ if kind.is_callable() => "function",
        _ => "value",
    }
}
