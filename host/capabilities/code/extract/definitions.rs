//! Records definitions, and the scopes and blocks that they stand in.

use super::embedded::Heading;
use super::{Extractor, Frame};
use crate::capabilities::code::facts::{
    Expr, ExprId, Kind, List, Role, Scope, ScopeId, Symbol, SymbolId,
};
use crate::capabilities::code::parser::Node;

const MAX_SIGNATURE_BYTES: usize = 300;

/// Keeps a generated file from taking quadratic time.
const MAX_SYMBOLS_SEARCHED: usize = 10_000;

/// Nodes that only add to the one definition in them.
const WRAPPERS: [&str; 10] = [
    "ambient_declaration",
    "const_declaration",
    "decorated_definition",
    "export_statement",
    "expression_statement",
    "lexical_declaration",
    "member_declaration",
    "template_declaration",
    "type_declaration",
    "variable_declaration",
];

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

    /// Gives a definition its signature, which ends where `body` starts, and the comments above it.
    pub fn describe(&mut self, symbol: SymbolId, node: Node, body: Node) {
        let mut whole = node;
        while WRAPPERS.contains(&whole.parent().kind()) && is_sole_definition(whole) {
            whole = whole.parent();
        }
        let at = self.facts.symbols[symbol].at;
        let head_start = self.line_start(at).max(whole.start());
        let head_end = if body.start() > at { body.start() } else { whole.end() };
        let head = self.text.get(head_start as usize..head_end as usize).unwrap_or_default();
        let signature = self.intern(&one_line(head));
        let start = self.start_of_preamble(whole);
        let symbol = self.symbol(symbol);
        symbol.signature = Some(signature);
        symbol.start = start;
        symbol.end = whole.end();
    }

    fn line_start(&self, place: u32) -> u32 {
        // A signature is cut anyway, and minified code has very long lines.
        let end = (place as usize).min(self.text.len());
        let start = end.saturating_sub(MAX_SIGNATURE_BYTES);
        let line_break = memchr::memrchr(b'\n', &self.text.as_bytes()[start..end]);
        line_break.map_or(self.text.ceil_char_boundary(start), |at| start + at + 1) as u32
    }

    /// Where the comments and attributes start that stand directly above a node.
    fn start_of_preamble(&self, node: Node) -> u32 {
        let mut first = node;
        loop {
            // A comment above the first statement of a block stands outside that block.
            let starts_block = first.parent().start() == first.start();
            let above = first.previous().or(if starts_block {
                first.parent().previous()
            } else {
                first.absent()
            });
            let between = |from: u32, to: u32| self.text.get(from as usize..to as usize);
            let last_byte = above.end().saturating_sub(1);
            let gap = self.text.as_bytes().get(last_byte as usize..first.start() as usize);
            let is_adjacent = gap.is_some_and(|gap| memchr::memchr_iter(b'\n', gap).count() <= 1);
            let starts_line = between(self.line_start(above.start()), above.start())
                .is_some_and(|indent| indent.trim().is_empty());
            if !(is_preamble(above) && is_adjacent && starts_line) {
                return first.start();
            }
            first = above;
        }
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

    /// The definitions around the node that is being read, the innermost first.
    pub fn enclosing(&self) -> impl Iterator<Item = SymbolId> {
        self.facts.enclosing(self.frame.scope)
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

fn is_sole_definition(node: Node) -> bool {
    let is_alike = |sibling: Node| sibling.kind() == node.kind();
    !is_alike(node.next())
        && !is_alike(node.previous())
        && node.next().kind() != ","
        && node.previous().kind() != ","
        && node.previous().kind() != "("
}

fn is_preamble(node: Node) -> bool {
    node.is_comment()
        || matches!(node.kind(), "attribute_item" | "decorator" | "annotation")
        || ["@doc ", "@spec ", "@impl "].iter().any(|start| node.text().starts_with(start))
}

pub fn join_names(outer: &str, inner: &str) -> String {
    if outer.is_empty() || inner.is_empty() {
        [outer, inner].concat()
    } else {
        format!("{outer}.{inner}")
    }
}

/// A definition's head, without line breaks, comments or the sign that opens its body.
fn one_line(head: &str) -> String {
    let mut line = String::new();
    let is_comment = |line: &&str| {
        line.trim() == "#"
            || ["//", "# ", "##", "/*", "* ", "*/"]
                .iter()
                .any(|start| line.trim_start().starts_with(start))
    };
    let head = &head[..head.floor_char_boundary(8 * MAX_SIGNATURE_BYTES)];
    let mut lines = head.lines();
    for word in lines
        .next()
        .into_iter()
        .chain(lines.filter(|line| !is_comment(line)))
        .flat_map(str::split_whitespace)
    {
        if word.starts_with([')', ']']) || (word == ">" && line.contains('<')) {
            line.truncate(line.trim_end_matches(',').len());
        } else if !line.is_empty() && !line.ends_with(['(', '[', '<']) {
            line.push(' ');
        }
        line.push_str(word);
    }
    let line = line.trim_end_matches("=>").trim_end_matches([' ', '{', ':', ';', '=', ',']);
    if line.len() <= MAX_SIGNATURE_BYTES {
        return line.into();
    }
    format!("{}…", &line[..line.floor_char_boundary(MAX_SIGNATURE_BYTES)])
}
