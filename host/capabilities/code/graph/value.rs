//! What is known of the value of an expression.

use std::rc::Rc;
use std::sync::Arc;

use super::Definition;
use crate::capabilities::code::project::File;

/// A value that may be more things than this tells nothing.
const MAX_ALTERNATIVES: usize = 48;

const MAX_PARTS: usize = 2000;

pub type Values<'p> = Rc<[Value<'p>]>;

#[derive(Clone)]
pub enum Value<'p> {
    Unknown,
    /// `null` and its like. As the outcome of a search, nothing was found.
    Nothing,
    /// A bare name that the project does not define.
    Unbound(&'p str),
    /// A type, function or module from outside the project, with any type arguments.
    Foreign(&'p str, Values<'p>),
    /// An instance of a type from outside, with what it holds.
    Library(&'p str, Values<'p>),
    /// A member that a library gives to that receiver.
    LibraryMember(&'p str, Rc<Self>),
    File(File<'p>),
    /// A package that has no file of its own.
    Folder(Arc<str>),
    /// A dotted name, with a file that uses it.
    Namespace(Rc<str>, File<'p>),
    /// The definition itself: a type or a function. In the outcome of a search, also a variable.
    Symbol(Definition<'p>, Bindings<'p>),
    Instance(Definition<'p>, Bindings<'p>),
    /// The receiver of a method of that type. Its own type may be a subtype.
    This(Definition<'p>),
    TypeOfThis(Definition<'p>),
    Tuple(Values<'p>),
    /// Each of these, on some path through the program.
    Either(Values<'p>),
    /// All of these at once.
    Both(Values<'p>),
    /// What a search found under one name. Until one is chosen, none of them is sure.
    Candidates(Values<'p>),
}

/// What type parameters stand for. A type stands for the receiver of its methods.
#[derive(Clone, Default)]
pub struct Bindings<'p>(Option<Rc<[(Definition<'p>, Value<'p>)]>>);

/// What a use of a name leads to.
#[derive(Default)]
pub struct Meaning<'p> {
    /// It means each of these, on some path through the program.
    pub sure: Vec<Definition<'p>>,
    /// It means one of these.
    pub candidates: Vec<Definition<'p>>,
    /// It may also mean any other definition of its name.
    pub is_open: bool,
    /// No definition or import binds it.
    pub is_unbound: bool,
    /// It may come from outside the project.
    pub is_foreign: bool,
}

impl<'p> Value<'p> {
    pub fn symbol(definition: Definition<'p>) -> Self {
        Self::Symbol(definition, Bindings::default())
    }

    pub fn foreign(name: &'p str) -> Self {
        Self::Foreign(name, Values::default())
    }

    pub fn library(name: &'p str, items: impl IntoIterator<Item = Self>) -> Self {
        Self::Library(name, items.into_iter().collect())
    }

    pub fn either(items: impl IntoIterator<Item = Self>) -> Self {
        let mut all: Vec<Self> = Vec::new();
        for item in items {
            let parts =
                if let Self::Either(parts) = &item { parts } else { std::slice::from_ref(&item) };
            for part in parts.iter().filter(|part| part.is_something()) {
                match all.iter_mut().find(|known| known.is_like(part)) {
                    Some(known) if known.is_vague() => *known = part.clone(),
                    Some(_) => {}
                    None => all.push(part.clone()),
                }
            }
            if all.len() > MAX_ALTERNATIVES {
                return Self::Unknown;
            }
        }
        Self::several(all, Self::Either)
    }

    /// The outcome of a search that found those.
    pub fn candidates(items: impl IntoIterator<Item = Self>) -> Self {
        let mut all: Vec<Self> = Vec::new();
        for item in items.into_iter().filter(Self::is_something) {
            for part in item.as_candidates() {
                if all.len() > MAX_ALTERNATIVES || !all.iter().any(|known| known.is_like(part)) {
                    all.push(part.clone());
                }
            }
        }
        Self::several(all, Self::Candidates)
    }

    pub fn found(definitions: impl IntoIterator<Item = Definition<'p>>) -> Self {
        Self::candidates(definitions.into_iter().map(Self::symbol))
    }

    fn several(mut items: Vec<Self>, combine: fn(Values<'p>) -> Self) -> Self {
        match items.len() {
            0 => Self::Nothing,
            1 => items.remove(0),
            _ => combine(items.into()),
        }
    }

    pub fn as_candidates(&self) -> &[Self] {
        match self {
            Self::Candidates(items) => items,
            Self::Nothing => &[],
            only => std::slice::from_ref(only),
        }
    }

    /// The values that it may be or is made of, or else itself.
    pub fn alternatives(&self) -> &[Self] {
        match self {
            Self::Either(items) | Self::Both(items) | Self::Candidates(items) => items,
            only => std::slice::from_ref(only),
        }
    }

    /// The definition, if it is one itself.
    pub fn as_symbol(&self) -> Option<Definition<'p>> {
        if let Self::Symbol(definition, _) = self { Some(*definition) } else { None }
    }

    /// The type that it is, or is an instance of.
    pub fn type_definition(&self) -> Option<Definition<'p>> {
        match *self {
            Self::Symbol(it, _) | Self::Instance(it, _) | Self::This(it) | Self::TypeOfThis(it) => {
                Some(it)
            }
            _ => None,
        }
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown)
    }

    pub fn is_something(&self) -> bool {
        !matches!(self, Self::Nothing)
    }

    /// Itself, unless a search found nothing.
    pub fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if self.is_something() { self } else { other() }
    }

    /// Itself, unless it is unknown.
    pub fn known_or(self, other: impl FnOnce() -> Self) -> Self {
        if self.is_known() { self } else { other() }
    }

    /// Itself, unless it has grown so large that even dropping it could exhaust the stack.
    pub fn if_small(self) -> Self {
        let mut room = MAX_PARTS;
        if self.fits_in(&mut room) { self } else { Self::Unknown }
    }

    fn fits_in(&self, room: &mut usize) -> bool {
        let Some(left) = room.checked_sub(1) else { return false };
        *room = left;
        match self {
            Self::Foreign(_, items)
            | Self::Library(_, items)
            | Self::Tuple(items)
            | Self::Either(items)
            | Self::Both(items)
            | Self::Candidates(items) => items.iter().all(|item| item.fits_in(room)),
            Self::Symbol(_, bindings) | Self::Instance(_, bindings) => {
                bindings.pairs().iter().all(|(_, it)| it.fits_in(room))
            }
            Self::LibraryMember(_, receiver) => receiver.fits_in(room),
            _ => true,
        }
    }

    /// A container of which nothing is known but its kind.
    fn is_vague(&self) -> bool {
        matches!(self, Self::Library(_, items) if items.iter().all(|item| !item.is_known()))
    }

    /// Whether the two are the same, apart from type arguments.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unknown, Self::Unknown) | (Self::Nothing, Self::Nothing) => true,
            (Self::Unbound(a), Self::Unbound(b))
            | (Self::Foreign(a, _), Self::Foreign(b, _))
            | (Self::Library(a, _), Self::Library(b, _)) => a == b,
            (Self::Symbol(a, _), Self::Symbol(b, _))
            | (Self::Instance(a, _), Self::Instance(b, _))
            | (Self::This(a), Self::This(b)) => a == b,
            (Self::File(a), Self::File(b)) => a == b,
            (Self::Namespace(a, _), Self::Namespace(b, _)) => a == b,
            (Self::Folder(a), Self::Folder(b)) => a == b,
            _ => false,
        }
    }
}

impl<'p> Bindings<'p> {
    pub fn get(&self, key: Definition<'p>) -> Option<&Value<'p>> {
        self.pairs().iter().find(|(known, _)| *known == key).map(|(_, value)| value)
    }

    pub fn pairs(&self) -> &[(Definition<'p>, Value<'p>)] {
        self.0.as_deref().unwrap_or_default()
    }

    /// These, and then those.
    pub fn and(&self, more: impl IntoIterator<Item = (Definition<'p>, Value<'p>)>) -> Self {
        self.pairs().iter().cloned().chain(more).collect()
    }
}

impl<'p> FromIterator<(Definition<'p>, Value<'p>)> for Bindings<'p> {
    fn from_iter<I: IntoIterator<Item = (Definition<'p>, Value<'p>)>>(pairs: I) -> Self {
        let pairs: Vec<_> = pairs.into_iter().collect();
        Self((!pairs.is_empty()).then(|| pairs.into()))
    }
}

impl<'p> Meaning<'p> {
    pub(super) fn of(target: &Value<'p>) -> Self {
        let mut meaning = Self::default();
        meaning.add(target, true);
        meaning
    }

    /// The sure ones first.
    pub fn definitions(&self) -> impl Iterator<Item = Definition<'p>> {
        self.sure.iter().chain(&self.candidates).copied()
    }

    fn add(&mut self, target: &Value<'p>, is_sure: bool) {
        match target {
            Value::Symbol(definition, _) if is_sure => self.sure.push(*definition),
            Value::Symbol(definition, _) => self.candidates.push(*definition),
            Value::Either(items) => items.iter().for_each(|item| self.add(item, is_sure)),
            Value::Candidates(items) => items.iter().for_each(|item| self.add(item, false)),
            Value::Unknown | Value::Nothing => self.is_open = true,
            Value::Unbound(_) => self.is_unbound = true,
            _ => self.is_foreign = true,
        }
    }
}
