//! What the libraries' functions and methods return, and what they pass to a lambda.

use super::{Shape, element, instance, nth, part, parts_of, promise_of, shape_of};
use crate::base::file_kind::Family;
use crate::capabilities::code::facts::Part;
use crate::capabilities::code::graph::Value;
use crate::capabilities::code::graph::calls::Arguments;
use crate::capabilities::code::graph::evaluate::type_of;
use crate::capabilities::code::project::File;

pub fn call_function<'p>(
    name: &'p str,
    callee: &Value<'p>,
    arguments: Arguments<'_, 'p>,
) -> Value<'p> {
    let item = || part(&arguments.value(0), Part::Item, arguments.file);
    let type_arguments = if let Value::Foreign(_, items) = callee { &items[..] } else { &[] };
    match name {
        "Some" => Value::library("Option", [arguments.value(0)]),
        "Ok" => Value::library("Result", [arguments.value(0)]),
        "Err" => Value::Nothing,
        "createContext" => Value::library("Cell", [nth(type_arguments, 0)]),
        "useContext" => part(&arguments.value(0), Part::Inner, arguments.file),
        "memo" | "useCallback" => arguments.value(0),
        "useMemo" => arguments.result(0),
        "make_unique" | "make_shared" => nth(type_arguments, 0),
        "copy" | "deepcopy" | "move" | "requireNonNull" | "structuredClone" => arguments.value(0),
        "type" if arguments.items.len() == 1 => type_of(&arguments.value(0)),
        "next" | "min" | "max" if arguments.items.len() == 1 => item(),
        "enumerate" => {
            Value::library("list", [Value::Tuple([Value::library("int", []), item()].into())])
        }
        "listOf" | "mutableListOf" | "setOf" | "arrayOf" => {
            Value::library("List", [nth(type_arguments, 0).known_or(|| arguments.value(0))])
        }
        _ if one_of!(name, "deque" "frozenset" "iter" "list" "reversed" "set" "sorted" "tuple") => {
            Value::library("list", [item()])
        }
        _ if one_of!(name, "bool" "bytes" "dict" "float" "int" "str" "string") => {
            Value::library(name, [])
        }
        // By convention, such a name is that of a type. In Go, it only means that it is exported.
        _ if name.starts_with(char::is_uppercase)
            && !arguments.file.rules().package_is_folder
            && !arguments.file.rules().has_module_paths =>
        {
            instance(name, type_arguments)
        }
        _ => Value::Unknown,
    }
}

/// A method that gives what its receiver holds.
pub(super) fn is_accessor(name: &str) -> bool {
    one_of!(name,
        "as_mut" "as_ref" "borrow" "borrow_mut" "expect" "get_mut" "get_or_init" "get_ref" "into_inner" "join" "orElse"
        "orElseGet" "orElseThrow" "unwrap" "unwrap_or" "unwrap_or_default" "unwrap_or_else")
}

pub fn call_method<'p>(
    name: &'p str,
    receiver: &Value<'p>,
    arguments: Arguments<'_, 'p>,
) -> Value<'p> {
    let (kind, items) = match receiver {
        Value::Library(kind, items) => (*kind, &items[..]),
        Value::Foreign(kind, items) => return call_static(kind, items, name, arguments),
        Value::Symbol(of, bindings) if !of.kind.is_callable() => {
            return Value::Instance(*of, bindings.clone());
        }
        Value::TypeOfThis(of) => return Value::This(*of),
        _ if one_of!(name, "bind" "clone" "default" "expect" "to_owned" "unwrap") => {
            return receiver.clone();
        }
        _ => return Value::Unknown,
    };
    // In Rust, what may be missing comes in an option.
    let maybe = |value| {
        if arguments.file.rules().has_module_paths {
            Value::library("Option", [value])
        } else {
            value
        }
    };
    let list = |item| Value::library("list", [item]);
    let first = nth(items, 0);
    match (shape_of(kind), name) {
        (_, "clone" | "copy" | "to_owned") => receiver.clone(),
        (_, "toString" | "to_string") => Value::library("String", []),
        (_, "getClass") => Value::library("Class", []),
        (Shape::Pointer, "as_mut" | "as_ref") if kind == "Pin" => receiver.clone(),
        (Shape::Pointer, _) if is_accessor(name) || name == "get" => first,
        (Shape::Pointer, _) if matches!(first, Value::Library(..)) => {
            call_method(name, &first, arguments)
        }
        (Shape::Holder, "lock" | "read" | "write" | "try_lock") => {
            Value::library("Result", [Value::library("MutexGuard", [first])])
        }
        (Shape::Holder, "upgrade" | "ok") => maybe(first),
        (Shape::Holder | Shape::Sequence, _)
            if one_of!(name,
            "as_deref" "as_deref_mut" "as_mut" "as_ref" "as_slice" "by_ref" "chain" "cloned" "collect" "concat" "copied" "drain"
            "filter" "into_iter" "iter" "iter_mut" "iterator" "map_err" "ok_or" "ok_or_else" "or" "or_else" "peekable" "rev"
            "reverse" "skip" "slice" "sort" "sorted" "stream" "subList" "take" "toList" "to_vec" "values" "Where" "ToList") =>
        {
            receiver.clone()
        }
        (Shape::Holder, _) if is_accessor(name) || name == "get" => first,
        (Shape::Holder | Shape::Sequence, "map" | "Select") => {
            Value::library(kind, [arguments.result(0)])
        }
        (Shape::Holder, "and_then" | "with") => arguments.result(0),
        (Shape::Holder, "then") => promise_of(arguments.result(0)),
        (Shape::Sequence, "enumerate") => {
            list(Value::Tuple([Value::library("usize", []), first].into()))
        }
        (Shape::Sequence, "remove" | "swap_remove") => first,
        (Shape::Sequence, _)
            if one_of!(name,
            "at" "back" "find" "first" "front" "get" "get_mut" "last" "last_mut" "next" "peek" "poll" "pop" "pop_back"
            "pop_front" "popleft" "shift" "First" "Single") =>
        {
            maybe(first)
        }
        (Shape::Map, "get" | "get_mut" | "pop" | "remove" | "setdefault" | "getOrDefault") => {
            maybe(nth(items, 1))
        }
        (Shape::Map, "values" | "values_mut" | "into_values") => list(nth(items, 1)),
        (Shape::Map, "keys" | "keySet") => list(first),
        (Shape::Map, "items" | "entries" | "iter" | "iter_mut" | "into_iter" | "drain") => {
            list(Value::Tuple(items.into()))
        }
        (Shape::Map, "entrySet") => list(Value::Tuple(items.into())),
        _ => Value::Unknown,
    }
}

/// Calls a function of a library's type, such as `Box::new`.
fn call_static<'p>(
    kind: &'p str,
    items: &[Value<'p>],
    name: &str,
    arguments: Arguments<'_, 'p>,
) -> Value<'p> {
    let wraps = matches!(shape_of(kind), Shape::Pointer | Shape::Holder);
    match (kind, name) {
        ("Object", "assign" | "freeze") | ("Objects", "requireNonNull") | (_, "clone") => {
            arguments.value(0)
        }
        ("Object", "values") => Value::library("list", [element(&arguments.value(0))]),
        ("Array", "from") => {
            Value::library("list", [part(&arguments.value(0), Part::Item, arguments.file)])
        }
        ("Arrays", "asList") | ("List" | "Set", "of") => {
            Value::library("List", [arguments.value(0)])
        }
        (_, "new" | "new_unchecked" | "pin" | "from" | "of" | "resolve" | "Ready") if wraps => {
            Value::library(kind, [arguments.value(0)])
        }
        (_, "new" | "default" | "from" | "with_capacity") => instance(kind, items),
        _ => Value::Unknown,
    }
}

/// The type of the function that a library's method takes.
pub fn expected_by<'p>(name: &str, receiver: &Value<'p>, file: File<'p>) -> Value<'p> {
    let (shape, items) = parts_of(receiver);
    let parameters = match (shape, name) {
        (_, "let" | "also" | "takeIf") => vec![receiver.clone()],
        (Shape::Pointer, _) if matches!(items.first(), Some(Value::Library(..))) => {
            return expected_by(name, &items[0], file);
        }
        (_, "catch" | "map_err" | "or_else" | "unwrap_or_else")
        | (Shape::Other | Shape::Function, _) => return Value::Unknown,
        (Shape::Sequence, "reduce" | "fold") => vec![Value::Unknown, nth(items, 0)],
        (Shape::Sequence, "sort" | "sort_by") => vec![nth(items, 0), nth(items, 0)],
        (Shape::Map, _) if file.family() == Some(Family::JavaScript) => {
            vec![nth(items, 1), nth(items, 0)]
        }
        (Shape::Map, _) => items.to_vec(),
        _ => vec![nth(items, 0)],
    };
    Value::library("Callable", [Value::Tuple(parameters.into())])
}
