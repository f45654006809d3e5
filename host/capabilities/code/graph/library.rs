//! What is known of the languages' own types and functions, by their names. It is as much as is
//! needed to follow a value of the project through a container or a wrapper.

use super::Value;
use super::calls::Arguments;
use super::evaluate::type_of;
use super::overloads::Fit;
use super::scopes::Wanted;
use crate::base::file_kind::Family;
use crate::capabilities::code::facts::{Part, Role};
use crate::capabilities::code::project::File;

/// Whether a name is in a list.
macro_rules! one_of {
    ($name:expr, $($word:literal)*) => { matches!($name, $($word)|*) };
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// It yields its first argument.
    Sequence,
    /// From its first argument to its second.
    Map,
    /// It holds one value, or will.
    Holder,
    /// It has the members of what it points to.
    Pointer,
    /// Its arguments are its parameters as a tuple, and its result.
    Function,
    Other,
}

fn shape_of(name: &str) -> Shape {
    if one_of!(name,
        "Array" "ArrayDeque" "ArrayList" "AsyncGenerator" "AsyncIterable" "AsyncIterableIterator" "AsyncIterator"
        "BTreeSet" "BinaryHeap" "Channel" "Collection" "Deque" "FrozenSet" "Generator" "HashSet" "ICollection"
        "IEnumerable" "IList" "IReadOnlyList" "IntoIterator" "Iterable" "IterableIterator" "Iterator" "LinkedHashSet"
        "LinkedList" "List" "MutableList" "MutableSequence" "MutableSet" "Queue" "ReadonlyArray" "ReadonlySet" "Seq"
        "Sequence" "Set" "Stream" "TreeSet" "Vec" "VecDeque" "Vector" "WeakSet" "deque" "frozenset" "list" "set" "vector")
    {
        Shape::Sequence
    } else if one_of!(name,
        "BTreeMap" "ConcurrentHashMap" "ConcurrentMap" "DefaultDict" "Dict" "Dictionary" "HashMap" "IDictionary"
        "LinkedHashMap" "Map" "Mapping" "MutableMap" "MutableMapping" "OrderedDict" "ReadonlyMap" "Record" "TreeMap"
        "WeakKeyDictionary" "WeakMap" "defaultdict" "dict" "map" "unordered_map")
    {
        Shape::Map
    } else if one_of!(name,
        "AbstractContextManager" "AtomicReference" "Awaitable" "Cell" "ContextManager" "Future" "LocalKey" "Mutex" "OnceCell"
        "OnceLock" "Option" "Poll" "Promise" "PromiseLike" "RefCell" "Result" "RwLock" "Supplier" "Task" "ThreadLocal" "UnsafeCell"
        "ValueTask" "Weak")
    {
        Shape::Holder
    } else if one_of!(name,
        "Arc" "Box" "Cow" "Lazy" "LazyLock" "ManuallyDrop" "MutexGuard" "NonNull" "Optional" "Pin" "Rc" "Ref" "RefMut"
        "RwLockReadGuard" "RwLockWriteGuard" "optional" "shared_ptr" "unique_ptr")
    {
        Shape::Pointer
    } else if name == "Callable" {
        Shape::Function
    } else {
        Shape::Other
    }
}

fn parts_of<'a, 'p>(value: &'a Value<'p>) -> (Shape, &'a [Value<'p>]) {
    match value {
        Value::Library(name, items) => (shape_of(name), items),
        _ => (Shape::Other, &[]),
    }
}

fn nth<'p>(items: &[Value<'p>], position: usize) -> Value<'p> {
    items.get(position).cloned().unwrap_or(Value::Unknown)
}

/// A value of a library's type, whose arguments are values already.
pub fn instance<'p>(name: &'p str, arguments: &[Value<'p>]) -> Value<'p> {
    match name {
        "Union" => Value::either(arguments.iter().cloned()),
        "Type" | "type" if !arguments.is_empty() => type_of(&arguments[0]),
        "Tuple" | "tuple" if arguments.len() == 2 && !arguments[1].is_known() => {
            Value::library("list", [nth(arguments, 0)])
        }
        "Tuple" | "tuple" | "Entry" | "pair" if !arguments.is_empty() => {
            Value::Tuple(arguments.into())
        }
        "FC" | "FunctionComponent" => {
            Value::library("Callable", [Value::Tuple([nth(arguments, 0)].into())])
        }
        "Coroutine" => Value::library("Future", [nth(arguments, 2)]),
        "ReturnType" | "InstanceType" | "Extract" | "Exclude" | "Awaited" | "module" => {
            Value::Unknown
        }
        _ if one_of!(name, "Any" "AnyObject" "Object" "Self" "TypeAlias" "any" "auto" "dynamic" "mixed" "object") => {
            Value::Unknown
        }
        _ if one_of!(name, "Annotated" "ClassVar" "Final" "NoInfer" "NonNullable" "Omit" "Partial" "Pick" "PropsWithChildren" "Readonly" "Required") => {
            nth(arguments, 0)
        }
        _ => Value::library(name, arguments.iter().cloned()),
    }
}

/// Whether the members of what a pointer holds are the pointer's too.
pub fn dereferences(value: &Value, wanted: Wanted) -> bool {
    let (shape, items) = parts_of(value);
    let is_own = match value {
        Value::Library("Pin", _) => one_of!(wanted.word, "as_mut" "as_ref" "get_mut" "get_ref"),
        Value::Library("Arc" | "Rc", _) => wanted.word == "clone",
        Value::Library("Optional", _) => wanted.file.family() != Some(Family::Python),
        _ => wanted.file.family() == Some(Family::JavaScript),
    };
    shape == Shape::Pointer && !items.is_empty() && !is_own
}

/// Whether a library's value may hand a name on to a value of the project.
pub fn may_forward(value: &Value, wanted: Wanted) -> bool {
    let (shape, items) = parts_of(value);
    let is_ours = |item: &Value| item.type_definition().is_some() || !item.is_known();
    match shape {
        Shape::Other => items.iter().any(is_ours) && !wanted.file.rules().has_namespaces,
        Shape::Pointer => {
            dereferences(value, wanted)
                && items.iter().any(is_ours)
                && !is_given_to_all(wanted)
                && !is_accessor(wanted.word)
        }
        _ => false,
    }
}

/// The methods that a language gives to its values, or that reach through a wrapper which was lost.
pub fn is_given_to_all(wanted: Wanted) -> bool {
    wanted.word == "new" && !wanted.file.rules().is_closed
        || wanted.file.rules().has_module_paths
            && one_of!(wanted.word, "clone" "default" "to_owned" "unwrap" "expect")
}

pub fn is_container(value: &Value) -> bool {
    matches!(parts_of(value).0, Shape::Sequence | Shape::Map)
}

pub fn is_function(value: &Value) -> bool {
    parts_of(value).0 == Shape::Function
}

/// A base that only marks a type.
pub fn adds_no_members(base: &Value) -> bool {
    matches!(base, Value::Library(name, _) if one_of!(*name, "ABC" "Enum" "Generic" "NamedTuple" "Protocol" "TypedDict"))
}

/// Go's own types and functions.
pub fn is_predeclared(name: &str) -> bool {
    is_primitive(name)
        || one_of!(name, "any" "append" "byte" "cap" "error" "len" "make" "panic" "string")
}

/// What a name means after a library's module, type or object.
pub fn foreign_member<'p>(name: &'p str, receiver: &Value<'p>, wanted: Wanted<'p>) -> Value<'p> {
    let is_type = name.starts_with(char::is_uppercase);
    let is_global = one_of!(name, "console" "document" "process") || wanted.file.rules().is_closed;
    match receiver {
        Value::Unbound(_) if !is_type && !is_global => Value::Unknown,
        Value::Foreign(_, items) if is_type && wanted.role == Role::Call => {
            Value::LibraryMember(wanted.word, Value::Foreign(name, items.clone()).into())
        }
        _ if is_type && wanted.role == Role::Call => {
            Value::LibraryMember(wanted.word, Value::foreign(name).into())
        }
        _ => Value::foreign(wanted.word),
    }
}

pub fn promise_of(result: Value<'_>) -> Value<'_> {
    match result {
        Value::Library(
            "Promise" | "Task" | "ValueTask" | "Future" | "AsyncIterator" | "AsyncGenerator",
            _,
        ) => result,
        _ => Value::library("Future", [result]),
    }
}

/// What indexing gives.
pub fn element<'p>(container: &Value<'p>) -> Value<'p> {
    match parts_of(container) {
        (Shape::Sequence, items) => nth(items, 0),
        (Shape::Map, items) => nth(items, 1),
        (Shape::Pointer, [inner, ..]) => element(inner),
        _ => Value::Unknown,
    }
}

pub fn part<'p>(whole: &Value<'p>, wanted: Part, file: File<'p>) -> Value<'p> {
    let (shape, items) = parts_of(whole);
    match (shape, wanted) {
        (Shape::Pointer, _) if matches!(items.first(), Some(Value::Library(..))) => {
            part(&items[0], wanted, file)
        }
        (Shape::Holder, Part::Nth(position)) => nth(items, position as usize),
        (Shape::Holder | Shape::Pointer, _) => nth(items, 0),
        (Shape::Sequence, Part::Entry) if matches!(whole, Value::Library("Channel", _)) => {
            Value::Tuple(items.into())
        }
        (Shape::Sequence, Part::Entry) => {
            Value::Tuple([Value::library("int", []), nth(items, 0)].into())
        }
        // Python's `contextmanager` makes a context of a generator.
        (Shape::Sequence, Part::Item | Part::Entered) => nth(items, 0),
        (_, Part::Nth(0)) if file.rules().package_is_folder => whole.clone(),
        (Shape::Sequence, Part::Nth(_)) => nth(items, 0),
        (Shape::Map, Part::Item) if file.family() == Some(Family::Python) => nth(items, 0),
        (Shape::Map, Part::Item | Part::Entry) => Value::Tuple(items.into()),
        (_, Part::Inner) if !file.rules().has_module_paths => whole.clone(),
        _ => Value::Unknown,
    }
}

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
fn is_accessor(name: &str) -> bool {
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

pub fn parameter_of_function<'p>(function: &Value<'p>, position: usize) -> Value<'p> {
    match parts_of(function) {
        (Shape::Function, [Value::Tuple(parameters), ..]) => nth(parameters, position),
        (Shape::Function, [only, ..]) if position == 0 => only.clone(),
        _ => Value::Unknown,
    }
}

pub fn result_of_function<'p>(function: &Value<'p>) -> Value<'p> {
    match parts_of(function) {
        (Shape::Function, items) => nth(items, 1),
        _ => Value::Unknown,
    }
}

/// How wide a type of number is. None for other types.
fn width(name: &str) -> Option<u8> {
    Some(match name {
        "byte" | "Byte" => 1,
        "short" | "Short" | "char" | "Char" | "Character" => 2,
        "int" | "Int" | "Integer" => 3,
        "long" | "Long" => 4,
        "float" | "Float" => 5,
        "double" | "Double" | "number" => 6,
        _ => return None,
    })
}

/// A type whose values are never null.
pub fn is_primitive(name: &str) -> bool {
    one_of!(name, "bool" "boolean" "byte" "char" "double" "float" "int" "long" "short")
}

/// A type that has no subtypes.
pub fn is_final(name: &str) -> bool {
    width(name).is_some()
        || one_of!(name, "Array" "Boolean" "Class" "String" "bool" "boolean" "str" "string")
}

/// How well a value of one library type fits a parameter of another.
pub fn fit(wanted: &str, given: &str) -> Fit {
    match (width(wanted), width(given)) {
        _ if wanted == given => Fit::Exact,
        _ if wanted.eq_ignore_ascii_case(given) => Fit::Subtype,
        (Some(wide), Some(narrow)) if wide == narrow => Fit::Subtype,
        (Some(wide), Some(narrow)) if wide > narrow => Fit::Converts,
        _ if is_final(wanted) => Fit::No,
        (_, Some(_)) if wanted == "Number" => Fit::Maybe,
        _ if matches!((wanted, given), ("Type", "Class") | ("CharSequence", "String")) => {
            Fit::Subtype
        }
        _ if is_final(given) && given != "Array" => Fit::No,
        _ => Fit::Maybe,
    }
}
