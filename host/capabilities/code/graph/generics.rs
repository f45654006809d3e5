//! Type parameters: what they stand for, and putting that in their place.

use super::evaluate::{last_name, type_of};
use super::value::{Bindings, Values};
use super::{Definition, Graph, Value, library};
use crate::capabilities::code::facts::{Expr, Kind, List};
use crate::capabilities::code::project::File;

pub(super) type Pairs<'p> = Vec<(Definition<'p>, Value<'p>)>;

impl<'p> Graph<'p> {
    /// A type or a function with those type arguments.
    pub(super) fn generic(&self, of: &Value<'p>, file: File<'p>, arguments: List) -> Value<'p> {
        let instances =
            || self.evaluate_all(file, arguments).map(|argument| self.instance(&argument));
        match of {
            Value::Symbol(generic, bindings) => Value::Symbol(
                *generic,
                bindings.and(self.type_parameters(*generic).into_iter().zip(instances())),
            ),
            Value::Unbound(name) | Value::Foreign(name, _) => {
                Value::Foreign(name, instances().collect())
            }
            Value::Namespace(name, file) => {
                Value::Foreign(last_name(name, *file), instances().collect())
            }
            Value::Either(items) => {
                Value::either(items.iter().map(|item| self.generic(item, file, arguments)))
            }
            other => other.clone(),
        }
    }

    /// In Python, they may be only the type variables that the bases mention.
    fn type_parameters(&self, of: Definition<'p>) -> Vec<Definition<'p>> {
        let mut parameters: Vec<_> = of.symbols(of.type_parameters).collect();
        if !parameters.is_empty() {
            return parameters;
        }
        let mut bases = of.items(of.bases).to_vec();
        bases.sort_by_key(|&base| !matches!(of.head_name(base), Some("Generic" | "Protocol")));
        for base in bases {
            let Expr::Index { arguments, .. } = of.file.exprs[base] else { continue };
            for variable in self.evaluate_all(of.file, arguments).filter_map(|it| it.as_symbol()) {
                if variable.kind == Kind::TypeParameter && !parameters.contains(&variable) {
                    parameters.push(variable);
                }
            }
        }
        parameters
    }

    /// An instance in which each type parameter stands for itself.
    pub(super) fn with_own_parameters(&self, of: Definition<'p>) -> Value<'p> {
        let itself = |parameter| (parameter, Value::Instance(parameter, Bindings::default()));
        Value::Instance(of, self.type_parameters(of).into_iter().map(itself).collect())
    }

    pub(super) fn substitute(&self, value: &Value<'p>, bindings: &Bindings<'p>) -> Value<'p> {
        if bindings.pairs().is_empty() {
            return value.clone();
        }
        let each = |items: &Values<'p>| {
            items.iter().map(|item| self.substitute(item, bindings)).collect::<Values>()
        };
        let inner = |own: &Bindings<'p>| -> Bindings<'p> {
            own.pairs()
                .iter()
                .map(|(key, value)| (*key, self.substitute(value, bindings)))
                .collect()
        };
        self.bounded(|| match value {
            Value::Instance(key, _) | Value::This(key) if is_variable(value) => {
                bindings.get(*key).unwrap_or(value).clone()
            }
            Value::Symbol(key, _) | Value::TypeOfThis(key) if is_variable(value) => {
                bindings.get(*key).map_or_else(|| value.clone(), type_of)
            }
            // What has no name may mention the type parameters around it.
            Value::Symbol(of, own) if of.name().is_empty() => {
                Value::Symbol(*of, with_missing(inner(own), bindings))
            }
            Value::Instance(of, own) if of.name().is_empty() => {
                Value::Instance(*of, with_missing(inner(own), bindings))
            }
            Value::Symbol(of, own) => Value::Symbol(*of, inner(own)),
            Value::Instance(of, own) => Value::Instance(*of, inner(own)),
            Value::Foreign(name, items) => Value::Foreign(name, each(items)),
            Value::Library(name, items) => Value::Library(name, each(items)),
            Value::Tuple(items) => Value::Tuple(each(items)),
            Value::Either(items) => Value::either(each(items).iter().cloned()),
            Value::Both(items) => Value::Both(each(items)),
            Value::Candidates(items) => Value::Candidates(each(items)),
            other => other.clone(),
        })
    }

    /// Adds what the type parameters in `pattern` must stand for, so that `actual` fits it.
    pub(super) fn unify(&self, pattern: &Value<'p>, actual: &Value<'p>, pairs: &mut Pairs<'p>) {
        self.step(|| match (pattern, actual) {
            (_, Value::Unknown | Value::Nothing) => {}
            (Value::Instance(key, _) | Value::Symbol(key, _), _)
                if key.kind == Kind::TypeParameter =>
            {
                if !pairs.iter().any(|(known, _)| known == key) {
                    let is_type = matches!(pattern, Value::Symbol(..));
                    pairs
                        .push((*key, if is_type { self.instance(actual) } else { actual.clone() }));
                }
                // Its bounds may mention more: `F: Fn() -> T`.
                for bound in
                    self.ancestry(*key).others.iter().filter(|bound| bound.as_symbol().is_some())
                {
                    self.unify(bound, actual, pairs);
                }
            }
            (Value::Either(options) | Value::Both(options), _) => {
                let (variables, others): (Vec<_>, Vec<_>) =
                    options.iter().partition(|option| is_variable(option));
                others
                    .into_iter()
                    .chain(variables)
                    .for_each(|option| self.unify(option, actual, pairs));
            }
            (
                Value::Library(_, wanted) | Value::Tuple(wanted),
                Value::Library(_, given) | Value::Tuple(given),
            ) => {
                wanted
                    .iter()
                    .zip(given.iter())
                    .for_each(|(wanted, given)| self.unify(wanted, given, pairs));
            }
            (Value::Symbol(wanted, bindings), Value::Symbol(given, _))
                if wanted.kind.is_callable() && given.kind.is_callable() =>
            {
                self.unify(
                    &self.substitute(&self.result_of(*wanted), bindings),
                    &self.result_of(*given),
                    pairs,
                );
            }
            (Value::Library(..), Value::Symbol(callee, _)) if library::is_function(pattern) => {
                let result = self.call(actual, callee.file, List::default());
                self.unify(&library::result_of_function(pattern), &result, pairs);
            }
            (Value::Instance(of, wanted), _) => {
                let Some(own) = actual.type_definition().filter(|_| !wanted.pairs().is_empty())
                else {
                    return;
                };
                let as_ancestor = match actual {
                    _ if own == *of => Some(actual.clone()),
                    _ => self
                        .ancestry(own)
                        .types
                        .iter()
                        .find(|it| it.is_like(pattern))
                        .map(|it| self.seen_from(it, actual)),
                };
                if let Some(Value::Instance(_, given)) = as_ancestor {
                    for (key, wanted) in wanted.pairs() {
                        self.unify(wanted, given.get(*key).unwrap_or(&Value::Unknown), pairs);
                    }
                } else if of.kind == Kind::Interface && of.file.rules().names_outlive_blocks {
                    // A protocol is met by what has its methods.
                    for method in of.children().filter(|it| it.kind == Kind::Method) {
                        let result = self.substitute(&self.result_of(method), wanted);
                        self.unify(
                            &result,
                            &self.call_method(actual, method.name(), of.file),
                            pairs,
                        );
                    }
                }
            }
            _ => {}
        });
    }

    /// Whether some type parameter in it is still to be bound.
    pub(super) fn is_open(&self, value: &Value<'p>) -> bool {
        let is_open = || match value {
            Value::Instance(of, bindings) | Value::Symbol(of, bindings) => {
                of.kind == Kind::TypeParameter
                    || of.name().is_empty()
                    || bindings.pairs().iter().any(|(_, it)| self.is_open(it))
            }
            Value::Library(_, items)
            | Value::Tuple(items)
            | Value::Either(items)
            | Value::Both(items) => items.iter().any(|item| self.is_open(item)),
            _ => false,
        };
        self.step(is_open).unwrap_or(false)
    }
}

/// Whether bindings can say what it stands for.
fn is_variable(value: &Value) -> bool {
    match value {
        Value::Instance(of, _) | Value::Symbol(of, _) => of.kind == Kind::TypeParameter,
        other => matches!(other, Value::This(_) | Value::TypeOfThis(_)),
    }
}

fn with_missing<'p>(own: Bindings<'p>, more: &Bindings<'p>) -> Bindings<'p> {
    own.and(more.pairs().iter().filter(|(key, _)| own.get(*key).is_none()).cloned())
}
