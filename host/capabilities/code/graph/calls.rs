//! What a call returns, and what it passes to a lambda.

use super::evaluate::last_name;
use super::generics::Pairs;
use super::scopes::Wanted;
use super::value::Bindings;
use super::{Definition, Graph, Value, library};
use crate::capabilities::code::facts::{Expr, ExprId, Kind, List};
use crate::capabilities::code::project::File;

/// The arguments of one call. Each is evaluated only if it is needed.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'g, 'p> {
    graph: &'g Graph<'p>,
    pub file: File<'p>,
    pub items: &'p [ExprId],
}

impl<'g, 'p> Arguments<'g, 'p> {
    pub fn new(graph: &'g Graph<'p>, file: File<'p>, list: List) -> Self {
        Self { graph, file, items: file.facts.items(list) }
    }

    pub fn value(self, position: usize) -> Value<'p> {
        self.items
            .get(position)
            .map_or(Value::Unknown, |&item| self.graph.evaluate(self.file, item))
    }

    /// What the function at that position returns.
    pub fn result(self, position: usize) -> Value<'p> {
        self.graph.call(&self.value(position), self.file, List::default())
    }

    /// The parameter that gets the argument at that position.
    pub fn parameter(self, position: usize, function: Definition<'p>) -> Option<Definition<'p>> {
        let mut parameters = function.symbols(function.parameters);
        match self.items.get(position).map(|&item| self.file.exprs[item]) {
            Some(Expr::Named { name, .. }) => {
                let name = self.file.strings.get(self.file.exprs[name].as_name()?.name);
                parameters
                    .clone()
                    .find(|parameter| parameter.name() == name)
                    .or_else(|| parameters.filter(|it| it.is_variadic).last())
            }
            _ => parameters.clone().nth(position).or_else(|| parameters.find(|it| it.is_variadic)),
        }
    }

    fn is_lambda(self, position: usize) -> bool {
        matches!(self.value(position), Value::Symbol(function, _) if function.kind == Kind::Lambda)
    }
}

impl<'p> Graph<'p> {
    pub(super) fn call(&self, callee: &Value<'p>, file: File<'p>, list: List) -> Value<'p> {
        let arguments = Arguments::new(self, file, list);
        self.bounded(|| match callee {
            Value::Either(items) => {
                Value::either(items.iter().map(|item| self.call(item, file, list)))
            }
            Value::Candidates(items) => {
                match Value::either(items.iter().map(|item| self.call(item, file, list))) {
                    Value::Either(results) => Value::Candidates(results),
                    same_for_all => same_for_all,
                }
            }
            Value::Symbol(function, bindings) if function.kind.is_callable() => {
                let result = self.substitute(&self.result_of(*function), bindings);
                if !self.is_open(&result) {
                    return result;
                }
                self.substitute(&result, &self.infer(*function, bindings, arguments, true))
            }
            Value::Symbol(variant, _) if variant.kind == Kind::Variant => self.instance(callee),
            Value::Symbol(class, bindings)
                if class.kind.has_members() && bindings.pairs().is_empty() =>
            {
                let is_generic = self.is_open(&self.with_own_parameters(*class));
                let constructor =
                    if is_generic { self.constructors(*class).first().copied() } else { None };
                Value::Instance(
                    *class,
                    constructor
                        .map(|it| self.infer(it, bindings, arguments, true))
                        .unwrap_or_default(),
                )
            }
            Value::Symbol(of, _) if of.kind == Kind::Macro => Value::Unknown,
            Value::Symbol(..) | Value::TypeOfThis(_) => self.instance(callee),
            Value::File(module) => {
                self.call(&self.whole_module(*module), file, list).or_else(|| Value::Unknown)
            }
            Value::Unbound(name) | Value::Foreign(name, _) => {
                library::call_function(name, callee, arguments)
            }
            Value::Namespace(name, file) => {
                library::call_function(last_name(name, *file), callee, arguments)
            }
            Value::LibraryMember("call" | "apply", function) if function.as_symbol().is_some() => {
                self.call(function, file, List::default())
            }
            Value::LibraryMember(name, receiver) => library::call_method(name, receiver, arguments),
            Value::Library(..) => library::result_of_function(callee),
            Value::Instance(..) | Value::This(_) | Value::Both(_) => match self
                .as_function(callee, file)
            {
                // In Rust, `Self(a)`. In TypeScript, `new` on a value whose type is `typeof Class`.
                Value::Nothing if file.rules().has_module_paths || file.rules().is_structural => {
                    callee.clone()
                }
                Value::Nothing => Value::Unknown,
                function => self.call(&function, file, list),
            },
            Value::Nothing => Value::Nothing,
            _ => Value::Unknown,
        })
    }

    /// Calls a method that the language itself calls, such as `__enter__`.
    pub(super) fn call_method(
        &self,
        receiver: &Value<'p>,
        name: &'p str,
        file: File<'p>,
    ) -> Value<'p> {
        match self
            .follow(self.defined_member(receiver, Wanted::implied(name, file)))
            .as_candidates()
        {
            [] => Value::Unknown,
            [method, ..] => self.call(&self.value_of_found(method), file, List::default()),
        }
    }

    /// In terms of its own type parameters.
    pub(super) fn result_of(&self, function: Definition<'p>) -> Value<'p> {
        let file = function.file;
        let result = if function.declared.is_known() {
            self.instance_in(file, function.declared)
        } else if function.name().starts_with(char::is_uppercase)
            && function.kind == Kind::Function
            && !function.value.is_known()
            && !file.rules().is_closed
        {
            // In JavaScript, any function can be a constructor.
            Value::Instance(function, Bindings::default())
        } else {
            self.evaluate(file, function.value)
        };
        if function.is_async { library::promise_of(result) } else { result }
    }

    pub(super) fn constructors(&self, class: Definition<'p>) -> Vec<Definition<'p>> {
        let initializer = self.defined_member(
            &self.instance(&Value::symbol(class)),
            Wanted::implied("__init__", class.file),
        );
        let own = class.children().filter(|it| it.kind == Kind::Constructor);
        let mut all: Vec<_> =
            own.chain(initializer.as_candidates().iter().filter_map(Value::as_symbol)).collect();
        if !class.items(class.parameters).is_empty() {
            all.push(class);
        }
        all
    }

    /// What the arguments tell of the type parameters that are still open.
    fn infer(
        &self,
        function: Definition<'p>,
        known: &Bindings<'p>,
        arguments: Arguments<'_, 'p>,
        with_lambdas: bool,
    ) -> Bindings<'p> {
        let mut pairs = Pairs::new();
        for position in 0..arguments.items.len() {
            let Some(parameter) = arguments.parameter(position, function) else { continue };
            let wanted = self.substitute(&self.type_taken_by(parameter), known);
            if self.is_open(&wanted) && (with_lambdas || !arguments.is_lambda(position)) {
                self.unify(&wanted, &arguments.value(position), &mut pairs);
            }
        }
        // The type parameters of the code around the call are not the callee's to bind.
        pairs.retain(|(key, _)| {
            key.parent().is_none_or(|of| of == function || Some(of) == function.parent())
        });
        pairs.into_iter().collect()
    }

    /// The type of one argument that a parameter takes.
    pub(super) fn type_taken_by(&self, parameter: Definition<'p>) -> Value<'p> {
        match self.instance_in(parameter.file, parameter.declared) {
            array @ Value::Library("Array", _) if parameter.is_variadic => library::element(&array),
            Value::Unknown if parameter.parent().is_some_and(|it| it.kind != Kind::Lambda) => {
                self.bounded(|| self.passed_to_lambda(parameter))
            }
            declared => declared,
        }
    }

    /// The type that a call wants for its argument at that position.
    pub(super) fn expected(&self, file: File<'p>, call: ExprId, position: usize) -> Value<'p> {
        let Expr::Call { callee, arguments } = file.exprs[call] else { return Value::Unknown };
        let arguments = Arguments::new(self, file, arguments);
        let of_function = |function: Definition<'p>, bindings: &Bindings<'p>| {
            let Some(parameter) = arguments.parameter(position, function) else {
                return Value::Unknown;
            };
            let wanted = self.substitute(&self.type_taken_by(parameter), bindings);
            self.substitute(&wanted, &self.infer(function, bindings, arguments, false))
        };
        let of_callee = |callee: &Value<'p>| match callee {
            Value::Symbol(function, bindings) if function.kind.is_callable() => {
                of_function(*function, bindings)
            }
            Value::Symbol(class, bindings) => match self.constructors(*class).first() {
                Some(constructor) => of_function(*constructor, bindings),
                None => Value::Unknown,
            },
            Value::LibraryMember(name, receiver) => library::expected_by(name, receiver, file),
            _ => match self.as_function(callee, file) {
                Value::Symbol(function, bindings) => of_function(function, &bindings),
                _ => Value::Unknown,
            },
        };
        Value::either(self.evaluate(file, callee).alternatives().iter().map(of_callee))
    }

    /// What a lambda's parameter gets, by the type that is expected of the lambda.
    pub(super) fn passed_to_lambda(&self, parameter: Definition<'p>) -> Value<'p> {
        let is_typed_by_context = |it: &Definition| {
            !matches!(it.file.exprs[it.context], Expr::Unknown | Expr::Call { .. })
        };
        let Some(lambda) = parameter.parent().filter(is_typed_by_context) else {
            return Value::Unknown;
        };
        let Some(position) = lambda.symbols(lambda.parameters).position(|it| it == parameter)
        else {
            return Value::Unknown;
        };
        let passed = |expected: &Value<'p>| match self.as_function(expected, lambda.file) {
            Value::Symbol(function, bindings) => {
                let declared = function
                    .symbols(function.parameters)
                    .nth(position)
                    .map(|it| self.type_taken_by(it));
                self.substitute(&declared.unwrap_or(Value::Unknown), &bindings)
            }
            function => library::parameter_of_function(&function, position),
        };
        let expected = self.evaluate(lambda.file, lambda.context);
        expected.alternatives().iter().map(passed).find(Value::is_known).unwrap_or(Value::Unknown)
    }

    /// The function that a call of that value runs. Nothing if none is known.
    fn as_function(&self, value: &Value<'p>, file: File<'p>) -> Value<'p> {
        let of = match value {
            Value::Both(items) => {
                return items
                    .iter()
                    .map(|it| self.as_function(it, file))
                    .find(Value::is_something)
                    .unwrap_or(Value::Nothing);
            }
            Value::Instance(function, bindings) if function.kind.is_callable() => {
                return Value::Symbol(*function, bindings.clone());
            }
            Value::Symbol(function, _) if function.kind.is_callable() => return value.clone(),
            Value::Library(..) if library::is_function(value) => return value.clone(),
            Value::Instance(of, _) | Value::This(of) => *of,
            _ => return Value::Nothing,
        };
        let named = |name| self.defined_member(value, Wanted::implied(name, file));
        let is_function = |base: &Value| base.as_symbol().is_some() || library::is_function(base);
        // In Java, a lambda stands for an interface's one method.
        let only_method = || {
            let mut methods = of.children().filter(|it| it.kind == Kind::Method && it.is_optional);
            match (methods.next(), methods.next()) {
                (Some(method), None)
                    if of.kind == Kind::Interface && file.rules().has_overloads =>
                {
                    named(method.name())
                }
                _ => Value::Nothing,
            }
        };
        let found = named("__call__")
            .or_else(|| if file.rules().is_structural { named("") } else { Value::Nothing })
            .or_else(|| {
                self.foreign_bases(value).into_iter().find(is_function).unwrap_or(Value::Nothing)
            })
            .or_else(only_method);
        let is_callable = |it: &&Value| it.as_symbol().is_none_or(|it| it.kind.is_callable());
        found.as_candidates().iter().find(is_callable).cloned().unwrap_or(Value::Nothing)
    }
}
