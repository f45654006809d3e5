//! Records variables and fields.

use super::Extractor;
use crate::capabilities::code::facts::{Expr, ExprId, Kind, ScopeId, SymbolId};
use crate::capabilities::code::parser::Node;

impl Extractor<'_> {
    /// A variable, or in the body of a type a field. `declared` is its type.
    pub fn variable(
        &mut self,
        node: Node,
        name: Node,
        declared: ExprId,
        value: ExprId,
    ) -> SymbolId {
        let is_field = self.is_in_type_body()
            && (self.frame.block.is_none() || self.dialect.rules.names_outlive_blocks);
        let symbol = self.define(if is_field { Kind::Field } else { Kind::Variable }, node, name);
        if matches!(self.facts.exprs[value], Expr::Symbol(_)) {
            let expected = self.instance(declared);
            self.expect(value, expected);
        }
        let is_local = self.is_local();
        let defined = self.symbol(symbol);
        defined.declared = declared;
        defined.value = value;
        if is_local {
            defined.visible_from = node.end();
        } else if defined.is_member() {
            let equals = node.find(|token| matches!(token.kind(), "=" | "{"));
            self.describe(symbol, node, equals);
        }
        symbol
    }

    /// `name: Type = value`, where any part may be absent.
    pub fn declaration(&mut self, node: Node, name: Node, declared: Node, value: Node) -> SymbolId {
        self.skip(name);
        let declared = self.visit_type(declared);
        let value = self.visit(value);
        self.variable(node, name, declared, value)
    }

    /// A variable that a pattern binds. It is seen from the end of the statement that binds it, so
    /// that `let a = a.b` reads the earlier `a`.
    pub fn bound(&mut self, name: Node, value: ExprId) -> SymbolId {
        let is_statement = |node: &Node| {
            matches!(
                node.kind(),
                "assignment"
                    | "assignment_expression"
                    | "let_declaration"
                    | "let_condition"
                    | "short_var_declaration"
                    | "range_clause"
                    | "variable_declarator"
            )
        };
        let around = std::iter::successors(Some(name.parent()), |node| Some(node.parent()));
        let statement = around.take(6).find(is_statement);
        let statement = statement.filter(|statement| {
            name.end() <= statement.first().end().max(statement.field("pattern").end())
        });
        self.variable(statement.unwrap_or(name), name, ExprId::UNKNOWN, value)
    }

    /// Gives a variable another type from a place to the end of the block, as after a test of its type.
    pub fn narrow(&mut self, name: Node, from: u32, declared: ExprId) {
        let original = self.visit(name);
        let symbol = self.define_at(Kind::Variable, name, name.text(), name.start());
        let narrowed = self.symbol(symbol);
        narrowed.declared = declared;
        narrowed.value = original;
        narrowed.visible_from = from;
        narrowed.namespace = None;
        narrowed.outlives_block = false;
        narrowed.is_implicit = true;
    }

    /// Notes that assignments to a name do not make it a local of this function.
    pub fn declare_outer(&mut self, name: &str) {
        let name = self.intern(name);
        self.frame.outer_names.insert(name);
    }

    pub fn is_declared_outer(&self, name: &str) -> bool {
        self.strings.get(name).is_some_and(|name| self.frame.outer_names.contains(name))
    }

    /// Records `this.name = value` as a use, and as a field in case the type declares none.
    pub fn assign_field(&mut self, node: Node, name: Node, declared: ExprId, value: ExprId) {
        let is_type = |symbol: &SymbolId| self.facts.symbols[*symbol].kind.has_members();
        let is_type_scope =
            |scope: &ScopeId| self.facts.scopes[*scope].symbol.as_ref().is_some_and(is_type);
        let Some(scope) = self.facts.outwards(self.frame.scope).find(is_type_scope) else { return };
        let symbol = self.define_at(Kind::Field, node, name.text(), name.start());
        self.describe(symbol, node, node.child("="));
        let field = self.symbol(symbol);
        field.scope = scope;
        (field.visible_from, field.visible_to) = (0, u32::MAX);
        field.declared = declared;
        field.value = value;
        field.is_implicit = true;
        field.is_public = true;
    }
}
