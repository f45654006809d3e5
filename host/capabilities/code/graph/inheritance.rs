//! The ancestors of a type.

use std::rc::Rc;

use super::scopes::Wanted;
use super::{Definition, Graph, Value};
use crate::capabilities::code::facts::{Kind, Role};

const MAX_ANCESTORS: usize = 200;

/// Each is an instance, in terms of the descendant's own type parameters.
#[derive(Default)]
pub(super) struct Ancestry<'p> {
    /// Those in the project, in the order in which members are looked for.
    pub types: Vec<Value<'p>>,
    /// Those from libraries, and those that are not known.
    pub others: Vec<Value<'p>>,
}

impl<'p> Graph<'p> {
    pub(super) fn ancestry(&self, of: Definition<'p>) -> Rc<Ancestry<'p>> {
        let trace = || {
            let mut all = Ancestry::default();
            for base in
                self.bases(of).iter().flat_map(Value::alternatives).filter(|it| it.is_something())
            {
                let Some(parent) = base
                    .type_definition()
                    .filter(|it| !it.kind.is_callable() || it.kind == Kind::Function)
                else {
                    all.others.push(base.clone());
                    continue;
                };
                let above = self.ancestry(parent);
                let seen = above.types.iter().map(|ancestor| self.seen_from(ancestor, base));
                for ancestor in [base.clone()].into_iter().chain(seen) {
                    // An ancestor that two bases share comes after both.
                    all.types.retain(|known| !known.is_like(&ancestor));
                    all.types.push(ancestor);
                }
                all.others
                    .extend(above.others.iter().map(|ancestor| self.seen_from(ancestor, base)));
                all.types.truncate(MAX_ANCESTORS);
                all.others.truncate(MAX_ANCESTORS);
            }
            all.types.retain(|ancestor| ancestor.type_definition() != Some(of));
            Rc::new(all)
        };
        self.step(|| self.ancestries.get(of, trace)).flatten().unwrap_or_default()
    }

    /// An ancestor with the type arguments that follow from those of its descendant.
    pub(super) fn seen_from(&self, ancestor: &Value<'p>, descendant: &Value<'p>) -> Value<'p> {
        match descendant {
            Value::Instance(_, bindings) | Value::Symbol(_, bindings) => {
                self.substitute(ancestor, bindings)
            }
            _ => ancestor.clone(),
        }
    }

    /// The library types that a value's type descends from.
    pub(super) fn foreign_bases(&self, value: &Value<'p>) -> Vec<Value<'p>> {
        let of_one = |value: &Value<'p>| match value.type_definition() {
            Some(of) => {
                self.ancestry(of).others.iter().map(|base| self.seen_from(base, value)).collect()
            }
            None => vec![value.clone()],
        };
        value.alternatives().iter().flat_map(of_one).filter(Value::is_known).collect()
    }

    /// Whether some base of a type lies outside the project, or is not known.
    pub fn has_foreign_base(&self, of: Definition<'p>) -> bool {
        !self.ancestry(of).others.iter().all(super::library::adds_no_members)
    }

    pub(super) fn has_type(&self, value: &Value<'p>, wanted: Definition<'p>) -> bool {
        let mut types = value.alternatives().iter().filter_map(Value::type_definition);
        types.any(|own| self.descends_from(own, wanted))
    }

    /// True also for the type itself.
    pub fn descends_from(&self, of: Definition<'p>, ancestor: Definition<'p>) -> bool {
        let parts = self.parts_of_type(ancestor);
        parts.contains(&of)
            || self
                .ancestry(of)
                .types
                .iter()
                .filter_map(Value::type_definition)
                .any(|it| parts.contains(&it))
    }

    /// The definitions that together make a type: those of a class that is reopened, or of an
    /// interface that is declared twice.
    pub(super) fn parts_of_type(&self, of: Definition<'p>) -> Vec<Definition<'p>> {
        let (name, rules) = (of.name(), of.file.rules());
        let mut parts = match of.namespace_name() {
            _ if name.is_empty() || of.kind == Kind::TypeParameter => Vec::new(),
            Some(namespace) if rules.reopens => self.declared_in(
                namespace,
                Wanted { role: Role::Type, ..Wanted::implied(name, of.file) },
            ),
            _ if rules.is_closed => Vec::new(),
            _ => Definition::in_scope(of.file, of.scope, name)
                .filter(|it| it.visible_from == of.visible_from)
                .collect(),
        };
        // A companion object only shares its class's name.
        parts.retain(|part| (part.kind == Kind::Object) == (of.kind == Kind::Object));
        parts.retain(|part| *part != of && (part.kind.has_members() || part.kind == Kind::Module));
        parts.insert(0, of);
        parts
    }

    fn bases(&self, of: Definition<'p>) -> Vec<Value<'p>> {
        let written = |part: Definition<'p>| {
            part.items(part.bases)
                .iter()
                .map(move |&base| self.instance(&self.evaluate(part.file, base)))
        };
        let mut bases: Vec<_> = self.parts_of_type(of).into_iter().flat_map(written).collect();
        match of.kind {
            Kind::Variant => bases.extend(of.parent().map(|it| self.instance(&Value::symbol(it)))),
            // In Go, `type Names []string`.
            Kind::Type if of.declared.is_known() => {
                bases.push(self.instance(&self.evaluate(of.file, of.declared)))
            }
            _ => {}
        }
        let mut targets = Vec::new();
        for block in self.blocks_for(of) {
            let mut pairs = Vec::new();
            self.unify(
                &self.instance(&self.extended_type(block)),
                &self.with_own_parameters(of),
                &mut pairs,
            );
            let bindings = pairs.into_iter().collect();
            bases.extend(written(block).map(|base| self.substitute(&base, &bindings)));
            // What implements Rust's `Deref` also has the members of its target.
            if block.items(block.bases).iter().any(|&base| block.head_name(base) == Some("Deref")) {
                let target = block.members_named("Target").into_iter().map(Value::symbol);
                targets
                    .extend(target.map(|alias| self.substitute(&self.instance(&alias), &bindings)));
            }
        }
        bases.extend(targets);
        bases
    }

    /// The blocks that give a type more bases from outside.
    fn blocks_for(&self, of: Definition<'p>) -> Vec<Definition<'p>> {
        let is_extensible = of.kind.has_members()
            && of.file.rules().has_extensions
            && !of.file.rules().package_is_folder;
        if !is_extensible || of.name().is_empty() {
            return Vec::new();
        }
        let mut blocks = self.blocks_beside(of);
        blocks.retain(|block| {
            block.head_name(block.owner) == Some(of.name())
                && self
                    .extended_type(*block)
                    .alternatives()
                    .iter()
                    .any(|it| it.type_definition() == Some(of))
        });
        blocks
    }

    /// The blocks that implement an interface.
    pub(super) fn implementations_of(&self, interface: Definition<'p>) -> Vec<Definition<'p>> {
        let mut blocks = self.blocks_beside(interface);
        blocks.retain(|block| {
            let is_it = |&base| {
                block.head_name(base) == Some(interface.name())
                    && self.evaluate(block.file, base).type_definition() == Some(interface)
            };
            block.items(block.bases).iter().any(is_it)
        });
        blocks
    }

    /// The blocks with bases in the files that hold a type's name.
    fn blocks_beside(&self, of: Definition<'p>) -> Vec<Definition<'p>> {
        let files = self.project.files(&self.project.holding(of.name(), of.file.family()));
        let all = files
            .into_iter()
            .flat_map(|file| file.facts.extensions.iter().map(move |&id| Definition { file, id }));
        all.filter(|block| block.kind == Kind::Impl && !block.items(block.bases).is_empty())
            .collect()
    }
}
