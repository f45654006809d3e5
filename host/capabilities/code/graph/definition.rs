//! A symbol together with its file.

use std::ops::Deref;

use crate::base::file_kind::Family;
use crate::capabilities::code::facts::{Expr, ExprId, Kind, List, Name, ScopeId, Symbol, SymbolId};
use crate::capabilities::code::project::File;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Definition<'p> {
    pub file: File<'p>,
    pub id: SymbolId,
}

impl<'p> Definition<'p> {
    pub fn all_in(file: File<'p>) -> impl Iterator<Item = Self> {
        file.symbols.ids_from(0).map(move |id| Self { file, id })
    }

    pub fn named(file: File<'p>, name: &str) -> impl Iterator<Item = Self> + use<'p> {
        file.facts.symbols_named(name).iter().map(move |&id| Self { file, id })
    }

    /// In the order of the text.
    pub fn in_scope(
        file: File<'p>,
        scope: ScopeId,
        name: &str,
    ) -> impl Iterator<Item = Self> + use<'p> {
        let ids =
            file.strings.find(name).map_or(&[][..], |name| file.facts.symbols_in(scope, name));
        ids.iter().map(move |&id| Self { file, id })
    }

    /// The definitions around a scope, the innermost first.
    pub fn around(file: File<'p>, scope: ScopeId) -> impl Iterator<Item = Self> {
        file.facts.enclosing(scope).map(move |id| Self { file, id })
    }

    pub fn name(self) -> &'p str {
        self.file.facts.name_of(self.id)
    }

    pub fn line(self) -> u32 {
        self.file.line_of(self.at)
    }

    /// The definition directly around it.
    pub fn parent(self) -> Option<Self> {
        Some(Self { id: self.file.parent_of(self.id)?, ..self })
    }

    pub fn namespace_name(self) -> Option<&'p str> {
        Some(self.file.facts.strings.get(self.namespace?))
    }

    /// The namespace that its members lie in.
    pub fn inner_namespace(self) -> Option<&'p str> {
        Some(self.file.facts.strings.get(self.file.scopes[self.inside?].namespace?))
    }

    /// What other code can reach under that name in its scope.
    pub fn members_named(self, name: &str) -> Vec<Self> {
        let found =
            self.inside.into_iter().flat_map(|scope| Self::in_scope(self.file, scope, name));
        found
            .filter(|member| {
                member.is_member() && member.can_be_named() && !member.owner.is_known()
            })
            .collect()
    }

    /// All that is defined directly in it.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let later = self.file.facts.symbols.ids_after(self.id).map(move |id| Self { id, ..self });
        later.take_while(move |it| it.at < self.end).filter(move |it| Some(it.scope) == self.inside)
    }

    pub fn items(self, list: List) -> &'p [ExprId] {
        self.file.facts.items(list)
    }

    /// The symbols in its list of parameters, or of type parameters.
    pub fn symbols(self, list: List) -> impl Iterator<Item = Self> + Clone {
        self.items(list).iter().filter_map(move |&item| match self.file.exprs[item] {
            Expr::Symbol(id) => Some(Self { id, ..self }),
            _ => None,
        })
    }

    /// The last name of one of its expressions, as it is written.
    pub fn head_name(self, expr: ExprId) -> Option<&'p str> {
        Some(self.file.facts.strings.get(self.file.head_of(expr)?.name))
    }

    pub fn can_be_named(self) -> bool {
        !matches!(self.kind, Kind::Callback | Kind::Constructor | Kind::Heading | Kind::Impl)
    }

    /// Whether it belongs to a type or an object.
    pub fn is_in_type(self) -> bool {
        let is_in_body = self.parent().is_some_and(|parent| parent.kind.has_members());
        self.owner.is_known() || (is_in_body && self.is_member())
    }

    /// Whether only the code of one function can name it.
    pub fn is_local(self) -> bool {
        // In Ruby, a `def` in a block adds a method to whatever runs that block.
        let is_method = self.kind.is_callable() && self.file.family() == Some(Family::Ruby);
        !self.is_in_type()
            && !is_method
            && (!self.is_member() || self.parent().is_some_and(|it| it.kind.runs_code()))
    }

    /// Whether it stands directly in a file or a namespace.
    pub fn is_top_level(self) -> bool {
        self.is_member() && self.parent().is_none_or(|parent| parent.kind == Kind::Module)
    }

    /// Whether it only opens a namespace, as any file may, or only names a file, as Rust's `mod a;`.
    pub fn is_only_a_name(self) -> bool {
        self.kind == Kind::Module
            && (self.inside.is_none() || self.file.rules().sees_outer_namespaces)
    }

    /// Whether it only gives a variable a narrower type in some block.
    pub fn is_narrowing(self) -> bool {
        self.is_implicit && self.kind == Kind::Variable
    }

    /// Whether it is an import that brings in a name as it stands, such as `import { a }`.
    pub fn keeps_name(self) -> bool {
        let is_itself = |used: &Name| used.at == self.at && used.name == self.name;
        self.kind == Kind::Import && self.file.exprs[self.value].as_name().is_some_and(is_itself)
    }
}

impl Deref for Definition<'_> {
    type Target = Symbol;

    fn deref(&self) -> &Symbol {
        &self.file.facts.symbols[self.id]
    }
}
