//! Chooses among the definitions that share a name.

use super::calls::Arguments;
use super::{Definition, Graph, Use, Value, library};
use crate::capabilities::code::facts::{Access, Expr, Kind, Role};

/// A partial class or a namespace may be declared in many files. Up to this many, a use leads to all
/// the declarations. Beyond it, the first stands for them, since a value with many alternatives
/// counts as unknown.
const MAX_PARTS_LISTED: usize = 16;

/// How well an argument fits a parameter. A better fit is greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    No,
    /// The parameter takes anything, or too little is known.
    Maybe,
    Converts,
    Subtype,
    Exact,
}

impl<'p> Graph<'p> {
    /// Narrows the outcome of a search. What stays among `Candidates` could not be settled.
    pub(super) fn choose(&self, used: Use<'p>, found: Value<'p>) -> Value<'p> {
        let mut items = match found {
            Value::Either(items) => {
                return Value::either(items.iter().map(|it| self.choose(used, it.clone())));
            }
            Value::Candidates(items) if items.iter().all(Value::is_known) => items.to_vec(),
            other => return other,
        };
        if is_reopened_often(&items) {
            return items.swap_remove(0);
        }
        let mut prefer = |is_better: &dyn Fn(Definition<'p>) -> bool| {
            if items.iter().filter_map(Value::as_symbol).any(is_better) {
                items.retain(|item| item.as_symbol().is_none_or(is_better));
            }
        };
        prefer(&|it| used.could_mean(it));
        match used.role {
            Role::Import => return Value::either(items),
            Role::Type | Role::Implements => {
                prefer(&|it| it.kind.names_a_type());
                prefer(&|it| it.kind.has_members());
                prefer(&|it| it.kind != Kind::Object);
            }
            Role::Value | Role::Call => {
                let is_qualifier = used.access == Access::Qualifier;
                prefer(&|it| {
                    is_qualifier || !matches!(it.kind, Kind::Interface | Kind::Alias | Kind::Module)
                });
                prefer(&|it| used.role == Role::Call || it.kind == Kind::Object);
                prefer(&|it| {
                    used.role == Role::Value || it.kind.is_callable() || it.kind.names_a_type()
                });
            }
        }
        // In Rust, a type's own method comes before a trait's.
        prefer(&|it| !is_in_trait_block(it));

        let functions: Vec<_> =
            items.iter().filter_map(Value::as_symbol).filter(|it| it.kind.is_callable()).collect();
        if functions.len() < 2 || functions.len() < items.len() {
            return Value::either(items);
        }
        let is_overloaded = functions[0].file.rules().has_overloads
            || functions.iter().any(|it| is_in_trait_block(*it));
        let Expr::Call { arguments, .. } = used.file.exprs[used.call] else {
            return if is_overloaded {
                Value::Candidates(items.into())
            } else {
                Value::either(items)
            };
        };
        let arguments = Arguments::new(self, used.file, arguments);
        let fitting: Vec<_> = (0..items.len())
            .filter_map(|index| Some((index, self.fits(functions[index], arguments)?)))
            .collect();
        if !is_overloaded {
            // They are one function, or stand for each other under different conditions.
            let is_one = functions
                .iter()
                .all(|it| it.file == functions[0].file && it.scope == functions[0].scope);
            return match fitting.first() {
                Some((index, _)) if is_one => items.swap_remove(*index),
                _ => Value::either(items),
            };
        }
        let beats = |a: &[Fit], b: &[Fit]| a != b && a.iter().zip(b).all(|(a, b)| a >= b);
        let best =
            fitting.iter().filter(|(_, own)| !fitting.iter().any(|(_, other)| beats(other, own)));
        let best: Vec<_> = best.map(|(index, _)| *index).collect();
        match best[..] {
            [] => Value::Candidates(items.into()),
            [first, ..]
                if best
                    .iter()
                    .all(|&other| self.are_one_overload(functions[first], functions[other])) =>
            {
                items.swap_remove(first)
            }
            _ => Value::Candidates(best.into_iter().map(|index| items[index].clone()).collect()),
        }
    }

    /// The fit of each argument, and last that of their number. None if the call cannot mean it.
    fn fits(&self, function: Definition<'p>, arguments: Arguments<'_, 'p>) -> Option<Vec<Fit>> {
        let parameters = function.symbols(function.parameters);
        let required = parameters.clone().filter(|it| !it.is_optional && !it.is_variadic).count();
        let is_variadic = parameters.clone().any(|it| it.is_variadic);
        if arguments.items.len() < required {
            return None;
        }
        let mut fits = Vec::new();
        for position in 0..arguments.items.len() {
            let parameter = arguments.parameter(position, function)?;
            let given = arguments.value(position);
            let whole = || self.fit(&self.instance_in(parameter.file, parameter.declared), &given);
            let fit = self.fit(&self.type_taken_by(parameter), &given).max(whole());
            fits.push(Some(fit).filter(|fit| *fit != Fit::No)?);
        }
        fits.push(if is_variadic { Fit::Maybe } else { Fit::Exact });
        Some(fits)
    }

    fn fit(&self, wanted: &Value<'p>, given: &Value<'p>) -> Fit {
        let is_variable = |of: &Definition| of.kind == Kind::TypeParameter;
        let fit = || match (wanted, given) {
            (Value::Either(options), _) => {
                options.iter().map(|option| self.fit(option, given)).max().unwrap_or(Fit::No)
            }
            (_, Value::Either(options)) => {
                options.iter().map(|option| self.fit(wanted, option)).min().unwrap_or(Fit::Maybe)
            }
            (Value::Library(name, _), Value::Nothing) if library::is_primitive(name) => Fit::No,
            (Value::Instance(of, _), _) if is_variable(of) => Fit::Maybe,
            (Value::Library(wanted, _), Value::Library(given, _)) => library::fit(wanted, given),
            (Value::Instance(of, _), Value::Library(..)) if of.file.rules().is_closed => Fit::No,
            (Value::Instance(of, _), Value::Instance(own, _) | Value::This(own)) => {
                if of == own {
                    Fit::Exact
                } else if self.descends_from(*own, *of) {
                    Fit::Subtype
                } else if of.file.rules().is_structural
                    || !self.ancestry(*own).others.iter().all(Value::is_known)
                {
                    Fit::Maybe
                } else {
                    Fit::No
                }
            }
            (Value::Library(name, _), Value::Instance(own, _) | Value::This(own)) => {
                let fit_of_base = |base: &Value| match base {
                    Value::Library(base, _) => library::fit(name, base).min(Fit::Subtype),
                    _ => Fit::Maybe,
                };
                let by_bases = self.ancestry(*own).others.iter().map(fit_of_base).max();
                by_bases.unwrap_or(if own.file.rules().is_closed { Fit::No } else { Fit::Maybe })
            }
            (Value::Library(name, _), Value::Symbol(..)) if library::is_final(name) => Fit::No,
            _ => Fit::Maybe,
        };
        self.step(fit).unwrap_or(Fit::Maybe)
    }

    /// Whether two functions of one name are a declaration and its definition, or its clauses.
    pub(super) fn are_one_overload(&self, a: Definition<'p>, b: Definition<'p>) -> bool {
        let traits = |it: Definition<'p>| {
            it.parent()
                .filter(|_| is_in_trait_block(it))
                .and_then(|block| Some(block.file.facts.strings.get(block.signature?)))
        };
        let types = |it: Definition<'p>| {
            it.symbols(it.parameters).map(|it| written_type(it)).collect::<Vec<_>>()
        };
        traits(a) == traits(b) && (!a.file.rules().has_overloads || types(a) == types(b))
    }

    /// Whether one function could override the other.
    pub fn have_same_parameters(&self, a: Definition<'p>, b: Definition<'p>) -> bool {
        let is_generic = |it: Definition<'p>| matches!(self.type_taken_by(it), Value::Instance(of, _) if of.kind == Kind::TypeParameter && of.parent() != it.parent());
        let mut pairs = a.symbols(a.parameters).zip(b.symbols(b.parameters));
        a.items(a.parameters).len() == b.items(b.parameters).len()
            && pairs
                .all(|(a, b)| written_type(a) == written_type(b) || is_generic(a) || is_generic(b))
    }
}

/// Whether they are many parts of one namespace or class, so that any of them stands for all.
fn is_reopened_often(items: &[Value]) -> bool {
    let Some(first) = items.first().and_then(Value::as_symbol) else { return false };
    let is_part =
        |it: Definition| it.kind == first.kind && it.namespace_name() == first.namespace_name();
    items.len() > MAX_PARTS_LISTED
        && first.file.rules().reopens
        && first.kind.names_a_type()
        && items.iter().all(|item| item.as_symbol().is_some_and(is_part))
}

fn is_in_trait_block(member: Definition) -> bool {
    member.parent().is_some_and(|it| {
        it.kind == Kind::Impl && !it.items(it.bases).is_empty() && it.file.rules().has_module_paths
    })
}

fn written_type(parameter: Definition<'_>) -> Option<&str> {
    match parameter.file.exprs[parameter.declared] {
        Expr::Literal(name) | Expr::Container { name, .. } => {
            Some(parameter.file.facts.strings.get(name))
        }
        _ => parameter.head_name(parameter.declared),
    }
}
