//! Expressions, reduced to what tells which definition a name leads to. Types are expressions too.

use serde::{Deserialize, Serialize};

use super::{Id, ImportId, List, ScopeId, StringId, SymbolId};

pub type ExprId = Id<Expr>;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Expr {
    /// Also stands for what is absent.
    Unknown,
    /// `null`, `None` and their like.
    Nothing,
    /// A value of one of the language's own types.
    Literal(StringId),
    Name(Name),
    /// A definition in place, such as a lambda or the type of an object literal.
    Symbol(SymbolId),
    /// The file that an import names.
    Module(ImportId),
    /// A namespace, by its whole name with dots.
    Namespace(StringId),
    /// The object or the type that the code in that scope belongs to.
    This(ScopeId),
    Super(ScopeId),
    Call {
        callee: ExprId,
        arguments: List,
    },
    /// An argument that is passed by name.
    Named {
        name: ExprId,
        value: ExprId,
    },
    /// What the callee expects at that position.
    Expected {
        call: ExprId,
        position: u32,
    },
    Generic {
        of: ExprId,
        arguments: List,
    },
    /// Either an element or a generic type, as `a[b]` is in Python and Go.
    Index {
        of: ExprId,
        arguments: List,
    },
    /// A value of that type.
    Instance(ExprId),
    /// The type of that value.
    TypeOf(ExprId),
    /// One of the language's own containers, holding those values.
    Container {
        name: StringId,
        items: List,
    },
    Tuple(List),
    Either(List),
    /// A value of all those types at once.
    Both(List),
    Part(ExprId, Part),
}

/// A way to get one value out of another.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Part {
    /// Of a tuple, or of a variant's fields.
    Nth(u32),
    /// What a loop over it yields.
    Item,
    /// The key and the value that Go's `range` yields.
    Entry,
    /// What a promise, an option or a result holds.
    Inner,
    /// What a future gives in Rust, where that is often an option or a result.
    Awaited,
    /// What Python's `with` binds.
    Entered,
}

/// One use of a name.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Name {
    pub name: StringId,
    pub at: u32,
    pub scope: ScopeId,
    /// What stands before the dot. It is ignored if the access is bare.
    pub receiver: ExprId,
    /// The call of which it is the callee.
    pub call: ExprId,
    pub is_bare: bool,
    pub role: Role,
    pub access: Access,
    pub spelling: Spelling,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    Value,
    Call,
    Type,
    /// It names a base type.
    Implements,
    Import,
}

/// The definitions that the syntax allows, in a language where several may share a name.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Access {
    Any,
    /// Only what can be called.
    Method,
    /// Anything but a function.
    Field,
    /// After `::`, where no field can stand.
    Path,
    /// Before `::`, where only a type or a module can stand.
    Qualifier,
    Macro,
    /// The name of an argument, or of a field in a literal. Its receiver is the callee or the type.
    Argument,
}

/// How the name stands in the text, which decides how it is renamed.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Spelling {
    Plain,
    /// It is not written there.
    Implied,
    /// `{ a }` stands for `{ a: a }`, and this is the first of the two.
    ShorthandKey,
    ShorthandValue,
    /// In a string or a template, where it may be only a word.
    Text,
}

impl ExprId {
    pub const UNKNOWN: Self = Self::new(0);
    pub const NOTHING: Self = Self::new(1);

    pub fn is_known(self) -> bool {
        self != Self::UNKNOWN
    }

    /// Itself if it is known.
    pub fn or(self, other: Self) -> Self {
        if self.is_known() { self } else { other }
    }
}

impl Expr {
    pub fn as_name(&self) -> Option<&Name> {
        match self {
            Self::Name(name) => Some(name),
            _ => None,
        }
    }
}

impl Role {
    pub fn is_type(self) -> bool {
        matches!(self, Self::Type | Self::Implements)
    }
}
