//! What is known of the languages' own types and functions, by their names. It is as much as is
//! needed to follow a value of the project through a container or a wrapper.

use super::Value;
use super::evaluate::type_of;
use super::scopes::Wanted;
use crate::base::file_kind::Family;
use crate::capabilities::code::facts::{Access, Part, Role};
use crate::capabilities::code::project::File;

/// Whether a name is in a list.
macro_rules! one_of {
    ($name:expr, $($word:literal)*) => { matches!($name, $($word)|*) };
}

// These come after the macro, which they use.
mod calls;
mod conversions;

use self::calls::is_accessor;
pub use self::calls::{call_function, call_method, expected_by};
pub use self::conversions::{fit, is_final, is_primitive};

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
        Value::Library("Arc" | "Box" | "Rc", _) => wanted.word == "clone",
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
    // Any other such name is a variable whose definition was not seen, as in a macro's arguments.
    let is_path = wanted.file.rules().is_closed
        && matches!(wanted.access, Access::Path | Access::Qualifier | Access::Macro);
    let is_global = one_of!(name, "console" "document" "process")
        || is_path
        || wanted.role == Role::Import
        || wanted.role.is_type();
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
