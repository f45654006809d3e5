//! Records imports and exports.

use super::Extractor;
use crate::capabilities::code::facts::{
    Expr, ExprId, Import, ImportId, ImportKind, Kind, Role, ScopeId, SymbolId, Wildcard,
};
use crate::capabilities::code::parser::Node;

impl Extractor<'_> {
    /// Records an import. Returns it, and the file that it names as a value.
    pub fn import(&mut self, kind: ImportKind, specifier: &str, at: u32) -> (ImportId, ExprId) {
        let specifier = self.intern(specifier);
        let import = Import { kind, specifier, at, bindings: Vec::new(), target: ExprId::UNKNOWN };
        let import = self.facts.imports.push(import);
        (import, self.expr(Expr::Module(import)))
    }

    /// An import of the file that a string names.
    pub fn import_string(&mut self, kind: ImportKind, string: Node) -> (ImportId, ExprId) {
        self.skip(string);
        self.import(kind, string.text().trim_matches(['"', '\'', '`', '<', '>']), string.start())
    }

    /// An import of a definition or a namespace, and not of a file.
    pub fn import_target(&mut self, specifier: &str, at: u32, target: ExprId) -> ImportId {
        let (import, _) = self.import(ImportKind::Plain, specifier, at);
        self.facts.imports[import].target = target;
        import
    }

    /// The names of a path that starts in the outermost namespace.
    pub fn absolute_path<'t>(&mut self, names: impl IntoIterator<Item = Node<'t>>) -> ExprId {
        let mut path = self.namespace_named("");
        for name in names {
            path = self.with_role(Role::Import, |out| out.member(path, name));
        }
        path
    }

    pub fn namespace_named(&mut self, name: &str) -> ExprId {
        let name = self.intern(name);
        self.expr(Expr::Namespace(name))
    }

    /// Gives `target` the name that `local` holds.
    pub fn alias(&mut self, statement: Node, local: Node, target: ExprId) -> SymbolId {
        self.skip(local);
        self.alias_at(statement, local.text(), local.start(), target)
    }

    pub fn alias_at(&mut self, statement: Node, name: &str, at: u32, target: ExprId) -> SymbolId {
        let symbol = self.define_at(Kind::Import, statement, name, at);
        self.symbol(symbol).value = self.in_role(target, Role::Import);
        symbol
    }

    /// As [`Self::alias`], and lists the name among those that `import` brings in.
    pub fn bind_import(
        &mut self,
        import: ImportId,
        statement: Node,
        local: Node,
        target: ExprId,
    ) -> SymbolId {
        let symbol = self.alias(statement, local, target);
        let local_name = self.facts.symbols[symbol].name;
        let name = match self.facts.exprs[target] {
            Expr::Name(name) if self.facts.strings.get(name.name) != "default" => name.name,
            Expr::Name(_) => local_name,
            _ => self.intern("*"),
        };
        self.facts.imports[import].bindings.push((name, local_name));
        symbol
    }

    /// Offers a symbol to other files, under a name that this file cannot use.
    pub fn export(&mut self, symbol: SymbolId) {
        let exported = self.symbol(symbol);
        exported.scope = ScopeId::EXPORTS;
        exported.is_public = true;
        (exported.visible_from, exported.visible_to) = (0, u32::MAX);
    }

    /// Imports everything that `source` offers, for this file alone.
    pub fn wildcard(&mut self, statement: Node, source: ExprId) -> &mut Wildcard {
        self.facts.wildcards.push_mut(Wildcard {
            scope: self.frame.scope,
            source,
            end: statement.end(),
            is_visible: true,
            is_exported: false,
            takes_private: false,
        })
    }
}
