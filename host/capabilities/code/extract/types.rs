//! Records types, their bases and their type parameters.

use super::Extractor;
use crate::capabilities::code::facts::{Expr, ExprId, Kind, Role, SymbolId};
use crate::capabilities::code::parser::Node;

use super::signatures::MAX_SIGNATURE_BYTES;

impl Extractor<'_> {
    /// A type, with the nodes that name its bases.
    pub fn type_definition<'t>(
        &mut self,
        kind: Kind,
        (node, name, body): (Node, Node, Node),
        bases: impl IntoIterator<Item = Node<'t>>,
    ) -> SymbolId {
        let symbol = self.define(kind, node, name);
        if name.exists() {
            self.describe(symbol, node, body);
        }
        self.inside(symbol, node, body, |out| {
            for base in bases {
                let base = out.visit_type(base);
                out.add_base(symbol, base);
            }
        });
        symbol
    }

    pub fn add_base(&mut self, symbol: SymbolId, base: ExprId) {
        let base = self.in_role(base, Role::Implements);
        let bases = [self.facts.items(self.facts.symbols[symbol].bases), &[base]].concat();
        self.symbol(symbol).bases = self.list(&bases);
    }

    /// A block that adds members, and perhaps bases, to the type that `owner` names.
    pub fn extension<'t>(
        &mut self,
        (node, owner, body): (Node, Node, Node),
        bases: impl IntoIterator<Item = Node<'t>>,
    ) -> SymbolId {
        let symbol = self.define_at(Kind::Impl, node, "", owner.start());
        self.describe(symbol, node, body);
        self.inside(symbol, node, body, |out| {
            let owner = out.visit_type(owner);
            out.symbol(symbol).owner = owner;
            for base in bases {
                let base = out.visit_type(base);
                out.add_base(symbol, base);
            }
        });
        symbol
    }

    pub fn type_alias(&mut self, node: Node, name: Node, target: Node) -> ExprId {
        let symbol = self.define(Kind::Alias, node, name);
        let is_short =
            target.text().len() < MAX_SIGNATURE_BYTES / 4 && !target.text().contains('\n');
        self.describe(symbol, node, if is_short { node.absent() } else { target });
        self.inside(symbol, node, node.absent(), |out| {
            let declared = out.visit_type(target);
            out.symbol(symbol).declared = declared;
        });
        ExprId::UNKNOWN
    }

    pub fn type_parameter<'t>(
        &mut self,
        name: Node,
        bounds: impl IntoIterator<Item = Node<'t>>,
    ) -> ExprId {
        let symbol = self.define(Kind::TypeParameter, name, name);
        let bounds = self.with_role(Role::Type, |out| out.visit_all(bounds));
        self.symbol(symbol).bases = self.list(&bounds);
        self.symbol(symbol).outlives_block = false;
        let expr = self.expr(Expr::Symbol(symbol));
        self.add_type_parameter(expr);
        ExprId::UNKNOWN
    }

    pub fn add_type_parameter(&mut self, parameter: ExprId) {
        self.frame.type_parameters.push(parameter);
    }

    /// Adds the bounds that a `where` clause gives a type parameter. They hold in this scope only.
    pub fn constrain<'t>(&mut self, name: Node, bounds: impl IntoIterator<Item = Node<'t>>) {
        let bounds = self.with_role(Role::Type, |out| out.visit_all(bounds));
        let is_it = |expr: &&ExprId| match self.facts.exprs[**expr] {
            Expr::Symbol(symbol) => self.facts.name_of(symbol) == name.text(),
            _ => false,
        };
        let found =
            self.frame.type_parameters.iter().find(is_it).map(|expr| self.facts.exprs[*expr]);
        if let Some(Expr::Symbol(symbol)) = found {
            let all = [self.facts.items(self.facts.symbols[symbol].bases), &bounds].concat();
            self.symbol(symbol).bases = self.list(&all);
        }
    }
}
