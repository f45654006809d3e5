//! A definition of a name.

use serde::{Deserialize, Serialize};

use super::{ExprId, Id, List, ScopeId, StringId};

pub type SymbolId = Id<Symbol>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Symbol {
    /// Empty for a lambda or a type without a name.
    pub name: StringId,
    pub kind: Kind,
    pub scope: ScopeId,
    /// The place of its name.
    pub at: u32,
    /// The whole definition, with the comments and attributes above it.
    pub start: u32,
    pub end: u32,
    /// The part of its scope in which the name surely means this symbol.
    pub visible_from: u32,
    pub visible_to: u32,
    /// Its own scope.
    pub inside: Option<ScopeId>,
    /// The namespace in which other files find it.
    pub namespace: Option<StringId>,
    /// Its head on one line. Only what an outline lists has one.
    pub signature: Option<StringId>,
    /// The type that it belongs to, if it is defined outside that type's body.
    pub owner: ExprId,
    /// The type of a variable, the type that a function returns, or what a type alias stands for.
    pub declared: ExprId,
    /// What a variable is given, what a function's body returns, or what an import names.
    pub value: ExprId,
    /// For a lambda, the type that is expected of it. For a function, what its decorators make of it.
    pub context: ExprId,
    /// The base types, or the bounds of a type parameter.
    pub bases: List,
    pub parameters: List,
    pub type_parameters: List,
    /// Whether other files can name it.
    pub is_public: bool,
    /// It belongs to the type and not to an instance.
    pub is_static: bool,
    pub is_async: bool,
    /// It may still be set outside the block that assigns it, as a variable in Python may.
    pub outlives_block: bool,
    /// An assignment such as `self.a = 1` made it, and is also recorded as a use.
    pub is_implicit: bool,
    /// A function with no body, or a parameter with a default.
    pub is_optional: bool,
    /// A parameter that takes any number of arguments.
    pub is_variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Function,
    Method,
    Constructor,
    /// A function without a name, or the type of one.
    Lambda,
    /// A block of tests, or another function that is passed to a call at the top of a file.
    Callback,
    Macro,
    Class,
    /// Also a trait or a protocol.
    Interface,
    /// A struct, an enum or a union.
    Type,
    /// A type with one instance: an object literal, or an `object` in Kotlin and Scala.
    Object,
    Alias,
    /// A block that adds to a type: Rust's `impl`, or an `extension`.
    Impl,
    Module,
    Variant,
    Variable,
    Field,
    /// A field that is computed.
    Property,
    Parameter,
    TypeParameter,
    /// Another name for something, as an import or an export makes.
    Import,
    Heading,
}

impl Kind {
    /// The word that answers use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Function | Self::Lambda => "function",
            Self::Method | Self::Constructor => "method",
            Self::Callback => "callback",
            Self::Macro => "macro",
            Self::Class | Self::Object => "class",
            Self::Interface | Self::Type | Self::Alias | Self::TypeParameter => "type",
            Self::Impl => "impl",
            Self::Module => "module",
            Self::Variant => "variant",
            Self::Variable | Self::Parameter => "variable",
            Self::Field => "field",
            Self::Property => "property",
            Self::Import => "import",
            Self::Heading => "heading",
        }
    }

    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Constructor | Self::Lambda)
    }

    /// Whether its scope holds locals.
    pub fn runs_code(self) -> bool {
        self.is_callable() || matches!(self, Self::Callback | Self::Property | Self::Macro)
    }

    /// Whether its scope holds members.
    pub fn has_members(self) -> bool {
        use Kind::{Class, Impl, Interface, Object, Type, Variant};
        matches!(self, Class | Interface | Type | Object | Impl | Variant)
    }

    pub fn names_a_type(self) -> bool {
        self.has_members() || matches!(self, Self::Alias | Self::TypeParameter | Self::Module)
    }

    pub fn holds_a_value(self) -> bool {
        matches!(self, Self::Variable | Self::Field | Self::Property | Self::Parameter)
    }
}

impl Symbol {
    /// Whether it can be seen all through its scope, and so from outside.
    pub fn is_member(&self) -> bool {
        let is_inner = matches!(self.kind, Kind::Parameter | Kind::TypeParameter);
        self.outlives_block || (self.visible_to == u32::MAX && !is_inner)
    }
}
