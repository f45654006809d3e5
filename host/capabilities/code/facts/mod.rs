//! What one file says, read without regard to any other: its definitions, its imports, and each use
//! of a name, with the expressions that tell what a name may hold.
//!
//! The form is the same for all languages. A place is a byte offset in the file's decoded text.

mod expression;
mod store;
mod symbol;
mod table;

use serde::{Deserialize, Serialize};

pub use self::expression::{Access, Expr, ExprId, Name, Part, Role, Spelling};
pub use self::store::FactStore;
pub use self::symbol::{Kind, Symbol, SymbolId};
pub use self::table::{Id, List, StringId, Strings, Table};
use super::languages::{self, Dialect};

/// The name under which a file exports what it is as a whole, as with `module.exports = …`.
pub const WHOLE_MODULE: &str = "=";

pub type ScopeId = Id<Scope>;
pub type ImportId = Id<Import>;

#[derive(Default, Serialize, Deserialize)]
pub struct Facts {
    /// Its place in the table of dialects.
    pub dialect: Option<u8>,
    /// In Go, the name in its `package` clause.
    pub package: Option<StringId>,
    pub strings: Strings,
    pub scopes: Table<Scope>,
    pub symbols: Table<Symbol>,
    pub exprs: Table<Expr>,
    pub imports: Table<Import>,
    pub wildcards: Vec<Wildcard>,
    /// The items of all lists.
    pub lists: Vec<ExprId>,
    /// The symbols, sorted by name, scope and place.
    pub by_name: Vec<SymbolId>,
    /// The names that are used, sorted by name and place.
    pub uses: Vec<ExprId>,
    /// The symbols that are defined apart from their owner.
    pub extensions: Vec<SymbolId>,
    /// The imports and exports that give something another name than the one that it has.
    pub aliases: Vec<SymbolId>,
    pub line_starts: Vec<u32>,
    /// Where syntax errors start.
    pub errors: Vec<u32>,
    /// Why nothing was learned, if nothing was. It follows "it was not parsed, because".
    pub failure: Option<String>,
    /// Whether that failure was none of the text's doing, so that another attempt may succeed.
    pub is_worth_retrying: bool,
}

/// The inside of a file, function, type or module. A block is none: each symbol says where in its
/// scope it can be seen.
#[derive(Serialize, Deserialize)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    /// The definition whose inside it is.
    pub symbol: Option<SymbolId>,
    /// Where the head of that definition ends.
    pub body_start: u32,
    /// The name, with dots, under which other files reach what is defined here.
    pub namespace: Option<StringId>,
}

#[derive(Serialize, Deserialize)]
pub struct Import {
    pub kind: ImportKind,
    pub specifier: StringId,
    pub at: u32,
    /// Each name that it brings in, and what the file calls it.
    pub bindings: Vec<(StringId, StringId)>,
    /// What it names, in a language whose imports name definitions and not files.
    pub target: ExprId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImportKind {
    Plain,
    /// Rust's `mod name;`.
    Module,
    /// A path beside the importing file: `#include "x.h"`, `#[path = "x.rs"]`.
    File,
    /// A module that the text names without importing it, such as Rust's `crate`. With an empty
    /// specifier it is the file itself.
    Implied,
}

/// An import of everything that `source` offers.
#[derive(Serialize, Deserialize)]
pub struct Wildcard {
    pub scope: ScopeId,
    pub source: ExprId,
    /// Where the statement ends.
    pub end: u32,
    /// Whether the names can be used in this file.
    pub is_visible: bool,
    /// Whether other files get the names through this one.
    pub is_exported: bool,
    /// Whether it also takes what the source keeps to itself.
    pub takes_private: bool,
}

impl ScopeId {
    pub const FILE: Self = Self::new(0);
    /// Holds what a file offers to others under a name that it cannot use itself.
    pub const EXPORTS: Self = Self::new(1);
}

impl Facts {
    pub fn unparsed(failure: impl ToString) -> Self {
        Self { failure: Some(failure.to_string()), ..Self::default() }
    }

    pub fn dialect(&self) -> Option<&'static Dialect> {
        languages::DIALECTS.get(usize::from(self.dialect?))
    }

    /// Why an answer that rests on these facts may be incomplete.
    pub fn partial(&self) -> Option<String> {
        if let Some(failure) = &self.failure {
            return Some(format!("it was not parsed, because {failure}"));
        }
        (!self.errors.is_empty()).then(|| "some of its syntax was not understood".into())
    }

    /// Counted from 1.
    pub fn line_of(&self, place: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= place).max(1) as u32
    }

    pub fn items(&self, list: List) -> &[ExprId] {
        &self.lists[list.range()]
    }

    pub fn name_of(&self, symbol: SymbolId) -> &str {
        self.strings.get(self.symbols[symbol].name)
    }

    pub fn symbols_named(&self, name: &str) -> &[SymbolId] {
        let Some(name) = self.strings.find(name) else { return &[] };
        equal_range(&self.by_name, name, |&symbol| self.symbols[symbol].name)
    }

    /// In the order of the text.
    pub fn symbols_in(&self, scope: ScopeId, name: StringId) -> &[SymbolId] {
        let key = |&symbol: &SymbolId| (self.symbols[symbol].name, self.symbols[symbol].scope);
        equal_range(&self.by_name, (name, scope), key)
    }

    /// In the order of the text.
    pub fn uses_of(&self, name: &str) -> &[ExprId] {
        let key = |&expr: &ExprId| self.exprs[expr].as_name().map(|used| used.name);
        self.strings.find(name).map_or(&[], |name| equal_range(&self.uses, Some(name), key))
    }

    /// `scope` and those around it, the file's last.
    pub fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    /// The definitions around `scope`, the innermost first.
    pub fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = SymbolId> {
        self.outwards(scope).filter_map(|scope| self.scopes[scope].symbol)
    }

    /// The definition directly around a symbol.
    pub fn parent_of(&self, symbol: SymbolId) -> Option<SymbolId> {
        self.scopes[self.symbols[symbol].scope].symbol
    }

    /// The last name of a path or type: `Map` for `collections.Map<K, V>`.
    pub fn head_of(&self, expr: ExprId) -> Option<&Name> {
        let mut expr = expr;
        loop {
            expr = match self.exprs[expr] {
                Expr::Name(ref name) => return Some(name),
                Expr::Generic { of, .. } | Expr::Index { of, .. } | Expr::Instance(of) => of,
                _ => return None,
            };
        }
    }

    /// About how much memory it takes.
    pub fn size(&self) -> usize {
        self.exprs.len() * (size_of::<Expr>() + 8)
            + self.symbols.len() * (size_of::<Symbol>() + 8)
            + self.strings.size()
            + size_of::<Self>()
    }
}

/// The run of a sorted list whose items have that key.
fn equal_range<T, K: Ord>(sorted: &[T], wanted: K, key: impl Fn(&T) -> K) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| key(item) < wanted)..];
    &rest[..rest.partition_point(|item| key(item) == wanted)]
}
