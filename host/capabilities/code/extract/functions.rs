//! Records functions and their parameters.

use super::Extractor;
use crate::capabilities::code::facts::{Expr, ExprId, Kind, SymbolId};
use crate::capabilities::code::parser::Node;

/// The parts of a function. The parameters are found by visiting the rest of the node.
#[derive(Clone, Copy)]
pub struct Function<'t> {
    pub node: Node<'t>,
    pub name: Node<'t>,
    pub returns: Node<'t>,
    pub body: Node<'t>,
}

impl<'t> Function<'t> {
    /// For a node with the fields `name` and `body`, and its result's type in the field `returns`.
    pub fn new(node: Node<'t>, returns: &str) -> Self {
        let (name, body) = (node.field("name"), node.field("body"));
        Self { node, name, returns: node.field(returns), body }
    }
}

impl Extractor<'_> {
    /// A function, a method or a lambda, by its name and place.
    pub fn function(&mut self, function: Function) -> SymbolId {
        self.function_with(function, |_| {})
    }

    /// `work` runs first in the function's scope.
    pub fn function_with(&mut self, function: Function, work: impl FnOnce(&mut Self)) -> SymbolId {
        let kind = if !function.name.exists() {
            Kind::Lambda
        } else if self.is_in_type_body() {
            Kind::Method
        } else {
            Kind::Function
        };
        let symbol = self.define(kind, function.node, function.name);
        if kind != Kind::Lambda {
            self.describe(symbol, function.node, function.body);
        }
        self.read_function(symbol, function, work);
        symbol
    }

    /// Reads the parameters and the body of a function that has been defined.
    pub fn read_function(
        &mut self,
        symbol: SymbolId,
        function: Function,
        work: impl FnOnce(&mut Self),
    ) {
        let Function { node, returns, body, .. } = function;
        self.inside(symbol, node, body, |out| {
            work(out);
            let declared = out.visit_type(returns);
            let defined = out.symbol(symbol);
            defined.declared = defined.declared.or(declared);
            defined.is_optional = !body.exists();
            defined.is_async = node.has("async");
            for head in node.children().filter(|child| child.start() < body.start()) {
                out.visit(head);
            }
            let is_statements = matches!(body.kind(), "statement_block" | "compound_statement")
                || (body.kind() == "block" && !out.dialect.rules.blocks_have_values);
            if is_statements {
                out.visit(body);
            } else {
                out.returns(body);
            }
        });
    }

    pub fn lambda(&mut self, function: Function) -> ExprId {
        let symbol = self.function(Function { name: function.node.absent(), ..function });
        self.expr(Expr::Symbol(symbol))
    }

    /// The type of a function whose parameters are written as their types alone.
    pub fn function_type<'t>(
        &mut self,
        node: Node,
        parameters: impl IntoIterator<Item = Node<'t>>,
        returns: Node,
    ) -> ExprId {
        let function = Function { node, name: node.absent(), returns, body: node.absent() };
        let symbol = self.function_with(function, |out| {
            for parameter in parameters {
                out.parameter(parameter, parameter.absent(), parameter);
            }
        });
        self.expr(Expr::Symbol(symbol))
    }

    pub fn parameter(&mut self, node: Node, name: Node, declared: Node) -> SymbolId {
        let symbol = self.define(Kind::Parameter, node, name);
        let declared = self.visit_type(declared);
        let parameter = self.symbol(symbol);
        parameter.declared = declared;
        (parameter.visible_from, parameter.visible_to) = (node.end(), u32::MAX);
        parameter.namespace = None;
        let expr = self.expr(Expr::Symbol(symbol));
        self.frame.parameters.push(expr);
        symbol
    }

    /// A parameter that is taken apart by a pattern, unless that is a plain name.
    pub fn parameter_pattern(&mut self, node: Node, pattern: Node, declared: Node) -> SymbolId {
        if pattern.is_leaf() {
            return self.parameter(node, pattern, declared);
        }
        let symbol = self.parameter(node, node.absent(), declared);
        let value = self.expr(Expr::Symbol(symbol));
        self.bind(pattern, value);
        symbol
    }
}
