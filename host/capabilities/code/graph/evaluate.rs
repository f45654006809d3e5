//! Works out what is known of an expression's value.

use super::scopes::Wanted;
use super::value::Bindings;
use super::{Definition, Graph, Use, Value, library};
use crate::base::file_kind::Family;
use crate::base::paths::{self, folder_of};
use crate::capabilities::code::facts::{Expr, ExprId, Kind, List, Part, ScopeId};
use crate::capabilities::code::project::File;

impl<'p> Graph<'p> {
    pub(super) fn evaluate(&self, file: File<'p>, expr: ExprId) -> Value<'p> {
        let work = || self.values.get((file.id, expr), || self.compute(file, expr).if_small());
        self.step(work).flatten().unwrap_or(Value::Unknown)
    }

    pub(super) fn evaluate_all(
        &self,
        file: File<'p>,
        list: List,
    ) -> impl Iterator<Item = Value<'p>> {
        file.facts.items(list).iter().map(move |&item| self.evaluate(file, item))
    }

    /// A value of the type that an expression names.
    pub(super) fn instance_in(&self, file: File<'p>, expr: ExprId) -> Value<'p> {
        self.instance(&self.evaluate(file, expr))
    }

    fn compute(&self, file: File<'p>, expr: ExprId) -> Value<'p> {
        let text = |string| file.facts.strings.get(string);
        match file.exprs[expr] {
            Expr::Unknown => Value::Unknown,
            Expr::Nothing => Value::Nothing,
            Expr::Literal(name) => Value::library(text(name), []),
            Expr::Name(_) => Use::at(file, expr)
                .map_or(Value::Unknown, |used| self.value_of_found(&self.target(used))),
            Expr::Symbol(id) => match (Definition { file, id }) {
                function if function.kind.is_callable() => Value::symbol(function),
                other => self.value_of(other),
            },
            Expr::Module(import) => self.imported(file, import),
            Expr::Namespace(name) => Value::Namespace(text(name).into(), file),
            Expr::This(scope) => self.this(file, scope),
            Expr::Super(scope) => {
                let of = self.this(file, scope).type_definition();
                let ancestry = of.map(|of| self.ancestry(of)).unwrap_or_default();
                Value::Both(ancestry.types.iter().chain(&ancestry.others).cloned().collect())
            }
            Expr::Call { callee, arguments } => {
                self.call(&self.evaluate(file, callee), file, arguments)
            }
            Expr::Named { value, .. } => self.evaluate(file, value),
            Expr::Expected { call, position } => self.expected(file, call, position as usize),
            Expr::Generic { of, arguments } => {
                self.generic(&self.evaluate(file, of), file, arguments)
            }
            Expr::Index { of, arguments } => self.index(&self.evaluate(file, of), file, arguments),
            Expr::Instance(of) => self.instance_in(file, of),
            Expr::TypeOf(value) => type_of(&self.evaluate(file, value)),
            Expr::Container { name, items } => {
                Value::library(text(name), self.evaluate_all(file, items))
            }
            Expr::Tuple(items) => Value::Tuple(self.evaluate_all(file, items).collect()),
            Expr::Either(items) => Value::either(self.evaluate_all(file, items)),
            Expr::Both(items) => Value::Both(self.evaluate_all(file, items).collect()),
            Expr::Part(whole, part) => self.part(&self.evaluate(file, whole), part, file),
        }
    }

    /// The value of a name for which a search had that outcome.
    pub(super) fn value_of_found(&self, found: &Value<'p>) -> Value<'p> {
        match found {
            Value::Symbol(definition, bindings) => match self.value_of(*definition) {
                Value::Symbol(same, _) if same == *definition => found.clone(),
                other => self.substitute(&other, bindings),
            },
            Value::Either(items) => {
                Value::either(items.iter().map(|item| self.value_of_found(item)))
            }
            Value::Candidates(items) => {
                Value::Candidates(items.iter().map(|item| self.value_of_found(item)).collect())
            }
            // An item of a tuple, which is a value already.
            Value::Both(items) if items.len() == 1 => items[0].clone(),
            other => other.clone(),
        }
    }

    fn value_of(&self, definition: Definition<'p>) -> Value<'p> {
        let file = definition.file;
        match definition.kind {
            Kind::Object => Value::Instance(definition, Bindings::default()),
            Kind::Module if definition.value.is_known() && definition.inside.is_none() => {
                self.evaluate(file, definition.value)
            }
            Kind::Import => self.value_of_found(&self.follow_alias(definition)),
            kind if kind.holds_a_value() => {
                let held = || self.through_descriptor(definition, self.held_by(definition));
                self.variables.get(definition, held).unwrap_or(Value::Unknown)
            }
            // A decorator can make an object of a function.
            _ if matches!(file.exprs[definition.context], Expr::Call { .. }) => {
                match self.evaluate(file, definition.context) {
                    object @ Value::Instance(of, _) if of.kind == Kind::Class => object,
                    _ => Value::symbol(definition),
                }
            }
            _ => Value::symbol(definition),
        }
    }

    fn held_by(&self, variable: Definition<'p>) -> Value<'p> {
        let file = variable.file;
        let declared = self.instance_in(file, variable.declared);
        if variable.kind == Kind::Parameter && !variable.declared.is_known() {
            let given = || {
                if variable.is_optional {
                    Value::Unknown
                } else {
                    self.evaluate(file, variable.value)
                }
            };
            return self
                .passed_to_lambda(variable)
                .known_or(given)
                .known_or(|| self.fixture_for(variable));
        }
        let assigned = || self.evaluate(file, variable.value);
        if variable.declared.is_known()
            || !file.rules().names_outlive_blocks
            || variable.kind != Kind::Variable
        {
            return declared.known_or(assigned);
        }
        // One annotation holds for all assignments to the name.
        let annotated = Definition::in_scope(file, variable.scope, variable.name())
            .find(|it| it.declared.is_known() && !it.is_narrowing());
        assigned()
            .known_or(|| annotated.map_or(Value::Unknown, |it| self.instance_in(file, it.declared)))
    }

    /// In Python, a class's field that has `__get__` gives what that returns. Its last overload is the
    /// one for instances.
    fn through_descriptor(&self, field: Definition<'p>, held: Value<'p>) -> Value<'p> {
        if field.kind != Kind::Field
            || field.is_implicit
            || field.file.family() != Some(Family::Python)
        {
            return held;
        }
        match self.defined_member(&held, Wanted::implied("__get__", field.file)).as_candidates() {
            [] => held,
            [getter] | [.., getter, _] => self.call(getter, field.file, List::default()),
        }
    }

    /// What pytest passes to a test: the result of the nearest fixture that has the parameter's name.
    fn fixture_for(&self, parameter: Definition<'p>) -> Value<'p> {
        let file = parameter.file;
        let gets_fixtures =
            |function: Definition| function.name().starts_with("test") || is_fixture(function);
        if file.family() != Some(Family::Python) || !parameter.parent().is_some_and(gets_fixtures) {
            return Value::Unknown;
        }
        let layout = self.project.layout();
        let folders = std::iter::successors(Some(folder_of(file.path)), |it| {
            (!it.is_empty()).then(|| folder_of(it))
        });
        let shared =
            folders.filter_map(|folder| layout.files.id_of(&paths::below(folder, "conftest.py")));
        let files = [file].into_iter().chain(shared.map(|id| self.project.file(id)));
        let mut named =
            files.flat_map(|file| Definition::in_scope(file, ScopeId::FILE, parameter.name()));
        match named
            .find(|it| is_fixture(*it) && Some(*it) != parameter.parent())
            .map(|it| self.result_of(it))
        {
            Some(Value::Library("Iterator" | "Generator", items)) if !items.is_empty() => {
                items[0].clone()
            }
            result => result.unwrap_or(Value::Unknown),
        }
    }

    /// The receiver of the code in a scope.
    pub(super) fn this(&self, file: File<'p>, scope: ScopeId) -> Value<'p> {
        let mut is_static = false;
        let mut outermost_function = None;
        for around in Definition::around(file, scope) {
            if around.owner.is_known() {
                return self.instance(&self.extended_type(around));
            } else if around.kind.has_members() {
                return if is_static { Value::TypeOfThis(around) } else { Value::This(around) };
            } else if around.kind == Kind::Module && file.rules().has_implicit_this {
                return Value::symbol(around);
            }
            is_static = around.is_static;
            outermost_function =
                Some(around).filter(|it| it.kind == Kind::Function).or(outermost_function);
        }
        // In JavaScript, any function can be a constructor.
        let is_constructor =
            |function: &Definition| function.name().starts_with(char::is_uppercase);
        outermost_function
            .filter(is_constructor)
            .map_or(Value::Unknown, |it| Value::Instance(it, Bindings::default()))
    }

    /// A value of that type. What is a value already stays as it is.
    pub(super) fn instance(&self, of: &Value<'p>) -> Value<'p> {
        let each =
            |items: &[Value<'p>]| items.iter().map(|item| self.instance(item)).collect::<Vec<_>>();
        self.bounded(|| match of {
            Value::Symbol(alias, bindings) if alias.kind == Kind::Alias => {
                let expand = || self.instance_in(alias.file, alias.declared);
                self.substitute(
                    &self.variables.get(*alias, expand).unwrap_or(Value::Unknown),
                    bindings,
                )
            }
            Value::Symbol(function, _)
                if function.kind == Kind::Lambda || function.kind == Kind::Module =>
            {
                of.clone()
            }
            Value::Symbol(definition, bindings) => Value::Instance(*definition, bindings.clone()),
            Value::TypeOfThis(definition) => Value::This(*definition),
            Value::Unbound(name) => library::instance(name, &[]),
            Value::Foreign(name, arguments) => library::instance(name, arguments),
            Value::Namespace(name, file) => library::instance(last_name(name, *file), &[]),
            Value::File(file) => {
                self.instance(&self.whole_module(*file)).or_else(|| Value::Unknown)
            }
            Value::LibraryMember(..) | Value::Folder(..) => Value::Unknown,
            Value::Either(items) => Value::either(each(items)),
            Value::Candidates(items) => Value::Candidates(each(items).into()),
            Value::Both(items) => Value::Both(each(items).into()),
            Value::Tuple(items) => Value::Tuple(each(items).into()),
            _ => of.clone(),
        })
    }

    fn index(&self, of: &Value<'p>, file: File<'p>, arguments: List) -> Value<'p> {
        match of {
            Value::Either(items) => {
                Value::either(items.iter().map(|item| self.index(item, file, arguments)))
            }
            Value::Symbol(..) | Value::Foreign(..) | Value::Unbound(_) | Value::Namespace(..) => {
                self.generic(of, file, arguments)
            }
            Value::Library(..) => library::element(of),
            Value::Tuple(_) | Value::Unknown => Value::Unknown,
            Value::Nothing => Value::Nothing,
            _ => self.call_method(of, "__getitem__", file).known_or(|| {
                self.foreign_bases(of)
                    .iter()
                    .map(library::element)
                    .find(Value::is_known)
                    .unwrap_or(Value::Unknown)
            }),
        }
    }

    pub(super) fn part(&self, whole: &Value<'p>, part: Part, file: File<'p>) -> Value<'p> {
        let method = |receiver: &Value<'p>, name| self.call_method(receiver, name, file);
        self.bounded(|| match (whole, part) {
            (Value::Unknown | Value::Nothing, _) => whole.clone(),
            (Value::Either(items), _) => {
                Value::either(items.iter().map(|item| self.part(item, part, file)))
            }
            (Value::Tuple(items), Part::Nth(position)) => {
                items.get(position as usize).cloned().unwrap_or(Value::Unknown)
            }
            (Value::Tuple(items), Part::Item) => Value::either(items.iter().cloned()),
            (Value::Library(..), _) => library::part(whole, part, file),
            // In Go, `value, ok := table[key]`.
            (_, Part::Nth(0)) if file.rules().package_is_folder => whole.clone(),
            (_, Part::Inner) => whole.clone(),
            (_, Part::Awaited) => {
                let output =
                    self.follow(self.defined_member(whole, Wanted::implied("Output", file)));
                self.instance(&output).or_else(|| Value::Unknown)
            }
            (_, Part::Entered) => {
                let entered = method(whole, "__enter__");
                entered.known_or(|| self.part(&method(whole, "__aenter__"), Part::Inner, file))
            }
            (_, Part::Item | Part::Entry | Part::Nth(_)) => {
                let iterators = ["__iter__", "__aiter__", "iterator"]
                    .into_iter()
                    .map(|name| method(whole, name));
                let mut containers =
                    iterators.chain(self.foreign_bases(whole)).filter(library::is_container);
                match containers.next() {
                    Some(container) => library::part(&container, part, file),
                    None if matches!(part, Part::Item) => {
                        self.part(&method(whole, "next"), Part::Inner, file)
                    }
                    None => Value::Unknown,
                }
            }
        })
    }
}

fn is_fixture(function: Definition) -> bool {
    let mut decorator = function.context;
    while let Expr::Call { callee, .. } = function.file.exprs[decorator] {
        decorator = callee;
    }
    function.head_name(decorator) == Some("fixture")
}

pub(super) fn type_of<'p>(value: &Value<'p>) -> Value<'p> {
    match value {
        Value::Instance(object, _) if object.kind == Kind::Object => value.clone(),
        Value::Instance(of, bindings) => Value::Symbol(*of, bindings.clone()),
        Value::This(of) => Value::TypeOfThis(*of),
        Value::Library(name, items) => Value::Foreign(name, items.clone()),
        Value::Either(items) => Value::either(items.iter().map(type_of)),
        other => other.clone(),
    }
}

/// `List` for `java.util.List`, as the file has it.
pub(super) fn last_name<'p>(dotted: &str, file: File<'p>) -> &'p str {
    let last = dotted.rsplit('.').next().unwrap_or_default();
    file.strings.find(last).map_or("", |id| file.facts.strings.get(id))
}
