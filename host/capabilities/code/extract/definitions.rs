//! Records definitions, and the scopes and blocks that they stand in.

use super::embedded::Heading;
use super::signatures::one_line;
use super::{Extractor, Frame};
use crate::capabilities::code::facts::{
    ExprId, Kind, List, Role, Scope, ScopeId, Symbol, SymbolId,
};
use crate::capabilities::code::parser::Node;

/// Keeps a generated file from taking quadratic time.
const MAX_SYMBOLS_SEARCHED: usize = 10_000;

impl Extractor<'_> {
    pub fn symbol(&mut self, symbol: SymbolId) -> &mut Symbol {
        &mut self.facts.symbols[symbol]
    }

    /// The definition that directly holds the node that is being read.
    pub fn parent(&self) -> Option<SymbolId> {
        self.facts.scopes[self.frame.scope].symbol
    }

    pub fn is_in_type_body(&self) -> bool {
        self.parent().is_some_and(|parent| self.facts.symbols[parent].kind.has_members())
    }

    /// Whether code is being read that runs in a function.
    pub fn is_local(&self) -> bool {
        self.parent().is_some_and(|parent| self.facts.symbols[parent].kind.runs_code())
    }

    /// Defines a name that can be seen all through the enclosing block.
    pub fn define(&mut self, kind: Kind, node: Node, name: Node) -> SymbolId {
        self.skip(name);
        let at = if name.exists() { name.start() } else { node.start() };
        self.define_at(kind, node, name.text(), at)
    }

    /// For a name that is no node of its own.
    pub fn define_at(&mut self, kind: Kind, node: Node, name: &str, at: u32) -> SymbolId {
        self.push_symbol(kind, name, at, (node.start(), node.end()))
    }

    fn push_symbol(
        &mut self,
        kind: Kind,
        name: &str,
        at: u32,
        (start, end): (u32, u32),
    ) -> SymbolId {
        let (visible_from, visible_to) = self.frame.block.unwrap_or((0, u32::MAX));
        let can_be_reached = !matches!(kind, Kind::Import | Kind::Impl | Kind::TypeParameter)
            && (kind.names_a_type() || !self.is_in_type_body());
        let symbol = Symbol {
            name: self.intern(name),
            kind,
            scope: self.frame.scope,
            at,
            start,
            end,
            visible_from,
            visible_to,
            inside: None,
            namespace: self.facts.scopes[self.frame.scope].namespace.filter(|_| can_be_reached),
            signature: None,
            owner: ExprId::UNKNOWN,
            declared: ExprId::UNKNOWN,
            value: ExprId::UNKNOWN,
            context: ExprId::UNKNOWN,
            bases: List::default(),
            parameters: List::default(),
            type_parameters: List::default(),
            is_public: self.dialect.rules.is_public_by_default,
            is_static: false,
            is_async: false,
            outlives_block: self.dialect.rules.names_outlive_blocks && kind != Kind::Parameter,
            is_implicit: false,
            is_optional: false,
            is_variadic: false,
        };
        self.facts.symbols.push(symbol)
    }

    /// Reads the rest of `node` in a new scope, that of `symbol`, after `work` has run in it.
    pub fn inside(
        &mut self,
        symbol: SymbolId,
        node: Node,
        body: Node,
        work: impl FnOnce(&mut Self),
    ) {
        let Symbol { kind, name, namespace, .. } = self.facts.symbols[symbol];
        let namespace = namespace.filter(|_| kind.names_a_type()).map(|outer| {
            let whole = join_names(self.facts.strings.get(outer), self.facts.strings.get(name));
            self.intern(&whole)
        });
        let body_start = if body.exists() { body.start() } else { node.end() };
        let parent = Some(self.frame.scope);
        let scope =
            self.facts.scopes.push(Scope { parent, symbol: Some(symbol), body_start, namespace });
        let outer = std::mem::replace(&mut self.frame, Frame::new(scope));
        self.with_role(Role::Value, |out| {
            work(out);
            // The body's own node is no block: what it defines belongs to the scope.
            if !kind.runs_code() {
                out.once(body, |_| ExprId::UNKNOWN);
            }
            out.visit_rest(node);
        });
        let inner = std::mem::replace(&mut self.frame, outer);
        let parameters = self.list(&inner.parameters);
        let type_parameters = self.list(&inner.type_parameters);
        let returned = self.either_of(&inner.returned);
        let symbol = self.symbol(symbol);
        symbol.inside = Some(scope);
        symbol.parameters = parameters;
        symbol.type_parameters = type_parameters;
        symbol.value = symbol.value.or(returned);
    }

    /// Reads the rest of `node` as a block, after `work` has run in it. Returns its last value.
    pub fn block(&mut self, node: Node, work: impl FnOnce(&mut Self)) -> ExprId {
        self.block_until(node.start(), node.end(), |out| {
            work(out);
            out.visit_rest(node)
        })
    }

    /// What `work` defines is seen between those two places.
    pub fn block_until<T>(&mut self, start: u32, end: u32, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.block.replace((start, end));
        let outcome = work(self);
        self.frame.block = outer;
        outcome
    }

    /// The symbols that `work` defines, at any depth, and its value.
    pub fn defined_by(
        &mut self,
        work: impl FnOnce(&mut Self) -> ExprId,
    ) -> (Vec<SymbolId>, ExprId) {
        let before = self.facts.symbols.len();
        let value = work(self);
        (self.facts.symbols.ids_from(before).collect(), value)
    }

    /// The latest of the wanted definitions read so far that a bare name at that place can mean.
    pub fn find_visible(
        &self,
        name: &str,
        at: u32,
        is_wanted: impl Fn(&Symbol) -> bool,
    ) -> Option<SymbolId> {
        let facts = self.facts();
        let is_around = |owner: SymbolId| self.enclosing().any(|it| it == owner);
        let mut latest = facts.symbols.iter().rev().take(MAX_SYMBOLS_SEARCHED);
        let found = latest.find(|(_, symbol)| {
            facts.strings.get(symbol.name) == name
                && (symbol.outlives_block || (symbol.visible_from..symbol.visible_to).contains(&at))
                && facts.scopes[symbol.scope].symbol.is_none_or(is_around)
                && is_wanted(symbol)
        });
        found.map(|(symbol, _)| symbol)
    }

    pub fn scope(&self) -> ScopeId {
        self.frame.scope
    }

    pub fn name_package(&mut self, name: &str) {
        self.facts.package = Some(self.intern(name));
    }

    /// The definitions around the node that is being read, the innermost first.
    pub fn enclosing(&self) -> impl Iterator<Item = SymbolId> {
        self.facts.enclosing(self.frame.scope)
    }

    /// Puts what follows in this scope into a namespace below the present one.
    pub fn enter_namespace(&mut self, name: &str) {
        let scope = &self.facts.scopes[self.frame.scope];
        let outer = scope.namespace.map_or("", |outer| self.facts.strings.get(outer));
        let whole = self.intern(&join_names(outer, name));
        self.facts.scopes[self.frame.scope].namespace = Some(whole);
    }

    /// Defines the last name of `A.B.C` in the namespace that the others add to the present one.
    pub fn define_qualified(
        &mut self,
        kind: Kind,
        node: Node,
        name: Node,
        separator: &str,
    ) -> SymbolId {
        let (outer, last) = name.text().rsplit_once(separator).unwrap_or(("", name.text()));
        let symbol =
            self.define_at(kind, node, last, name.place_of(name.text().len() - last.len()));
        let present =
            self.facts.symbols[symbol].namespace.map_or("", |it| self.facts.strings.get(it));
        let namespace = join_names(present, &outer.replace(separator, "."));
        self.symbol(symbol).namespace = Some(self.intern(&namespace));
        self.skip(name);
        symbol
    }

    /// A namespace with a body of its own.
    pub fn namespace(&mut self, node: Node, name: Node, separator: &str, body: Node) -> ExprId {
        let symbol = self.define_qualified(Kind::Module, node, name, separator);
        self.describe(symbol, node, body);
        self.inside(symbol, node, body, |_| {});
        ExprId::UNKNOWN
    }

    pub(super) fn heading(&mut self, heading: Heading) {
        let (start, end) = (heading.bytes.start as u32, heading.bytes.end as u32);
        let symbol = self.push_symbol(Kind::Heading, &heading.title, start, (start, end));
        let signature = format!("{} {}", "#".repeat(heading.level), heading.title);
        self.symbol(symbol).signature = Some(self.intern(&one_line(&signature)));
    }
}

pub fn join_names(outer: &str, inner: &str) -> String {
    if outer.is_empty() || inner.is_empty() {
        [outer, inner].concat()
    } else {
        format!("{outer}.{inner}")
    }
}
