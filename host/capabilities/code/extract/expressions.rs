//! Records uses of names, and the expressions around them.

use super::Extractor;
use crate::capabilities::code::facts::{Access, Expr, ExprId, Kind, Name, Part, Role, Spelling};
use crate::capabilities::code::parser::Node;

/// A longer string is no name.
const MAX_MENTION_BYTES: usize = 200;

impl Extractor<'_> {
    pub fn expr(&mut self, expr: Expr) -> ExprId {
        self.facts.exprs.push(expr)
    }

    /// A name by itself.
    pub fn name(&mut self, node: Node) -> ExprId {
        self.written(None, node)
    }

    /// A name after a dot.
    pub fn member(&mut self, receiver: ExprId, node: Node) -> ExprId {
        self.written(Some(receiver), node)
    }

    /// `object.name`, where the two are in those fields of `node`.
    pub fn member_in(&mut self, node: Node, object: &str, name: &str) -> ExprId {
        let receiver = self.visit(node.field(object));
        self.member(receiver, node.field(name))
    }

    /// Names of which each is a member of the one before.
    pub fn path<'t>(&mut self, names: impl IntoIterator<Item = Node<'t>>) -> ExprId {
        let mut path = None;
        for name in names {
            path = Some(self.written(path, name));
        }
        path.unwrap_or(ExprId::UNKNOWN)
    }

    fn written(&mut self, receiver: Option<ExprId>, node: Node) -> ExprId {
        let Some(index) = node.index() else { return ExprId::UNKNOWN };
        if let Some(value) = self.visited[index] {
            return value;
        }
        let value = self.name_at(receiver, node.text(), node.start());
        self.visited[index] = Some(value);
        value
    }

    /// For a name that is no node of its own, or whose node has a second meaning.
    pub fn name_at(&mut self, receiver: Option<ExprId>, name: &str, at: u32) -> ExprId {
        let name = Name {
            name: self.intern(name),
            at,
            scope: self.frame.scope,
            receiver: receiver.unwrap_or(ExprId::UNKNOWN),
            call: ExprId::UNKNOWN,
            is_bare: receiver.is_none(),
            role: self.role,
            access: Access::Any,
            spelling: Spelling::Plain,
        };
        self.expr(Expr::Name(name))
    }

    /// A name that the code uses without writing it.
    pub fn implied(&mut self, receiver: Option<ExprId>, name: &str, at: u32) -> ExprId {
        let expr = self.name_at(receiver, name, at);
        self.spelled(expr, Spelling::Implied)
    }

    /// The names in a text that has that separator between them, such as Elixir's `A.B`.
    pub fn split_path(
        &mut self,
        start: Option<ExprId>,
        text: &str,
        at: u32,
        separator: &str,
    ) -> ExprId {
        let mut path = start;
        let mut at = at;
        for name in text.split(separator) {
            path = Some(self.name_at(path, name, at));
            at += (name.len() + separator.len()) as u32;
        }
        path.unwrap_or(ExprId::UNKNOWN)
    }

    pub(super) fn word_at(&mut self, word: &str, at: u32, spelling: Spelling) {
        let expr = self.name_at(Some(ExprId::UNKNOWN), word, at);
        self.spelled(expr, spelling);
    }

    pub(super) fn macro_at(&mut self, name: &str, at: u32, is_call: bool) {
        let role = if is_call { Role::Call } else { Role::Value };
        self.with_role(role, |out| out.name_at(None, name, at));
    }

    /// Notes the names in a string that holds nothing but a name or a path, as reflection takes.
    pub fn mention(&mut self, content: Node) {
        let text = content.text();
        let is_separator = |c: char| matches!(c, '.' | ':' | '#' | '@' | '\\');
        let fits = |c: char| c.is_alphanumeric() || c == '_' || is_separator(c);
        if text.len() > MAX_MENTION_BYTES || !text.chars().all(fits) {
            return;
        }
        let mut at = 0;
        for word in text.split(is_separator) {
            // What comes before the last name is a module's name, or a type's.
            let is_last = at + word.len() == text.len();
            if word.starts_with(|c: char| c.is_uppercase() || (is_last && !c.is_numeric())) {
                self.word_at(word, content.place_of(at), Spelling::Text);
            }
            at += word.len() + 1;
        }
    }

    /// Changes the last name of a path or a type.
    fn amend(&mut self, expr: ExprId, change: impl FnOnce(&mut Name)) -> ExprId {
        let mut head = expr;
        while let Expr::Generic { of, .. } | Expr::Index { of, .. } = self.facts.exprs[head] {
            head = of;
        }
        if let Expr::Name(name) = &mut self.facts.exprs[head] {
            change(name);
        }
        expr
    }

    pub fn in_role(&mut self, expr: ExprId, role: Role) -> ExprId {
        self.amend(expr, |name| name.role = role)
    }

    pub fn accessed(&mut self, expr: ExprId, access: Access) -> ExprId {
        self.amend(expr, |name| name.access = access)
    }

    pub fn spelled(&mut self, expr: ExprId, spelling: Spelling) -> ExprId {
        self.amend(expr, |name| name.spelling = spelling)
    }

    /// A call whose arguments are the children of a node.
    pub fn call(&mut self, callee: ExprId, arguments: Node) -> ExprId {
        let arguments = self.with_role(Role::Value, |out| out.visit_all(arguments.children()));
        self.call_with(callee, &arguments)
    }

    pub fn call_with(&mut self, callee: ExprId, arguments: &[ExprId]) -> ExprId {
        let list = self.list(arguments);
        let call = self.expr(Expr::Call { callee, arguments: list });
        // `handlers[0]()` does not call `handlers`.
        let is_indexed = matches!(self.facts.exprs[callee], Expr::Index { .. });
        self.amend(callee, |name| {
            name.role = if is_indexed { name.role } else { Role::Call };
            name.call = call;
        });
        for (position, &argument) in (0..).zip(arguments) {
            let argument = match self.facts.exprs[argument] {
                Expr::Named { name, value } => {
                    self.amend(name, |name| name.receiver = callee);
                    value
                }
                _ => argument,
            };
            if matches!(self.facts.exprs[argument], Expr::Symbol(_)) {
                let expected = self.expr(Expr::Expected { call, position });
                self.expect(argument, expected);
            }
        }
        call
    }

    /// `new Type(…)`, which gives an instance whatever else is known of the type.
    pub fn construct(&mut self, of: ExprId, arguments: Node) -> ExprId {
        self.call(of, arguments);
        self.instance(of)
    }

    /// Says which type a lambda or an object literal must have.
    pub fn expect(&mut self, value: ExprId, expected: ExprId) {
        if let Expr::Symbol(symbol) = self.facts.exprs[value]
            && matches!(self.facts.symbols[symbol].kind, Kind::Lambda | Kind::Object)
        {
            self.facts.symbols[symbol].context = expected;
        }
    }

    /// An argument that is passed by name.
    pub fn named_argument(&mut self, name: Node, value: Node) -> ExprId {
        let value = self.visit(value);
        if !name.exists() {
            return value;
        }
        let name = self.member(ExprId::UNKNOWN, name);
        self.accessed(name, Access::Argument);
        self.expr(Expr::Named { name, value })
    }

    /// A type with the children of `arguments` as its arguments.
    pub fn generic(&mut self, of: ExprId, arguments: Node) -> ExprId {
        if !arguments.first().exists() {
            return of;
        }
        let arguments = self.with_role(Role::Type, |out| out.visit_all(arguments.children()));
        let arguments = self.list(&arguments);
        self.expr(Expr::Generic { of, arguments })
    }

    pub fn index<'t>(&mut self, of: Node, arguments: impl IntoIterator<Item = Node<'t>>) -> ExprId {
        let of = self.visit(of);
        let arguments = self.visit_all(arguments);
        let arguments = self.list(&arguments);
        self.expr(Expr::Index { of, arguments })
    }

    pub fn instance(&mut self, of: ExprId) -> ExprId {
        if of.is_known() { self.expr(Expr::Instance(of)) } else { of }
    }

    /// A value of the type that a node names.
    pub fn instance_of(&mut self, node: Node) -> ExprId {
        let of = self.visit_type(node);
        self.instance(of)
    }

    pub fn literal(&mut self, type_name: &str) -> ExprId {
        let name = self.intern(type_name);
        self.expr(Expr::Literal(name))
    }

    pub fn container(&mut self, name: &str, items: &[ExprId]) -> ExprId {
        let (name, items) = (self.intern(name), self.list(items));
        self.expr(Expr::Container { name, items })
    }

    /// The type of an array of that element type.
    pub fn array_of(&mut self, element: Node) -> ExprId {
        let element = self.instance_of(element);
        self.container("Array", &[element])
    }

    /// An array that holds the children of a node.
    pub fn array(&mut self, node: Node) -> ExprId {
        let items = self.either(node.children());
        self.container("Array", &[items])
    }

    pub fn tuple<'t>(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) -> ExprId {
        let items = self.visit_all(nodes);
        self.tuple_of(&items)
    }

    /// One item stands for itself.
    pub fn tuple_of(&mut self, items: &[ExprId]) -> ExprId {
        self.combined(items, Expr::Tuple)
    }

    pub fn either<'t>(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) -> ExprId {
        let items = self.visit_all(nodes);
        self.either_of(&items)
    }

    pub fn either_of(&mut self, items: &[ExprId]) -> ExprId {
        if items.contains(&ExprId::UNKNOWN) {
            return ExprId::UNKNOWN;
        }
        self.combined(items, Expr::Either)
    }

    pub fn both<'t>(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) -> ExprId {
        let items = self.visit_all(nodes);
        self.combined(&items, Expr::Both)
    }

    fn combined(&mut self, items: &[ExprId], make: fn(super::List) -> Expr) -> ExprId {
        match items {
            [] => ExprId::UNKNOWN,
            [only] => *only,
            _ => {
                let list = self.list(items);
                self.expr(make(list))
            }
        }
    }

    pub fn part(&mut self, of: ExprId, part: Part) -> ExprId {
        if of.is_known() { self.expr(Expr::Part(of, part)) } else { of }
    }

    pub fn part_of(&mut self, node: Node, part: Part) -> ExprId {
        let of = self.visit(node);
        self.part(of, part)
    }

    /// Binds each pattern to the item of a tuple that stands at its position.
    pub fn bind_items<'t>(&mut self, patterns: impl IntoIterator<Item = Node<'t>>, tuple: ExprId) {
        for (position, pattern) in (0..).zip(patterns) {
            let item = self.part(tuple, Part::Nth(position));
            self.bind(pattern, item);
        }
    }

    /// Binds each child of a pattern to the same value.
    pub fn bind_children(&mut self, pattern: Node, value: ExprId) {
        for child in pattern.children() {
            self.bind(child, value);
        }
    }

    /// A loop that binds `pattern` to each item of `collection`.
    pub fn for_each(&mut self, node: Node, pattern: Node, collection: Node) -> ExprId {
        self.block(node, |out| {
            let item = out.part_of(collection, Part::Item);
            out.bind(pattern, item);
        })
    }

    pub fn this(&mut self) -> ExprId {
        self.expr(Expr::This(self.frame.scope))
    }

    pub fn super_object(&mut self) -> ExprId {
        self.expr(Expr::Super(self.frame.scope))
    }

    /// Notes a value that the enclosing function returns.
    pub fn returns(&mut self, node: Node) -> ExprId {
        if node.exists() {
            let value = self.visit(node);
            self.frame.returned.push(value);
            if let (Some(function), Expr::Symbol(_)) = (self.parent(), self.facts.exprs[value]) {
                let (declared, is_async) =
                    (self.facts.symbols[function].declared, self.facts.symbols[function].is_async);
                let expected = self.instance(declared);
                let expected = if is_async { self.part(expected, Part::Inner) } else { expected };
                self.expect(value, expected);
            }
        }
        ExprId::NOTHING
    }
}
