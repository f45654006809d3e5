//! Lua.

use super::Rules;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{
    Expr, ExprId, ImportKind, Kind, Name, ScopeId, Symbol, SymbolId, WHOLE_MODULE,
};
use crate::capabilities::code::parser::Node;

pub const RULES: Rules =
    Rules { has_namespaces: true, reopens: true, has_extensions: true, ..Rules::PLAIN };

/// Where a name is defined.
#[derive(Clone, Copy)]
enum Place {
    Local,
    Global,
    /// In the table whose constructor is being read.
    Entry,
    /// In the table that the expression names.
    Member(ExprId),
    /// Wherever that variable is, which was declared ahead of its function.
    Declared(SymbolId),
}

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "function_declaration" if node.has("local") => {
            define(out, Place::Local, node, node.field("name"), node)
        }
        "function_declaration" => assign(out, node, node.field("name"), node),
        "variable_declaration" => out.bind(node.child("variable_list"), ExprId::NOTHING),
        "assignment_statement" => {
            let mut values = node.child("expression_list").children();
            for target in node.child("variable_list").fields("name") {
                let value = values.next().unwrap_or(node.absent());
                if node.parent().kind() == "variable_declaration" {
                    define(out, Place::Local, node, target, value);
                } else {
                    assign(out, node, target, value);
                }
            }
        }
        "parameters" => {
            for name in node.children_of("identifier") {
                let symbol = out.parameter(name, name, name.absent());
                if name.text() == "self" {
                    out.symbol(symbol).value = out.this();
                }
            }
        }
        "for_numeric_clause" => out.bind(node.field("name"), ExprId::UNKNOWN),
        "for_generic_clause" => out.bind(node.child("variable_list"), ExprId::UNKNOWN),
        // The condition after `until` sees the locals of the loop.
        "block" if node.parent().kind() == "repeat_statement" => {}
        "block" | "for_statement" | "repeat_statement" => {
            out.block(node, |_| {});
        }
        "return_statement" if out.is_local() => return out.returns(node.first().first()),
        "return_statement" => {
            let value = out.visit(node.first().first());
            let whole = out.alias_at(node, WHOLE_MODULE, node.start(), value);
            out.export(whole);
        }
        "attribute" | "goto_statement" | "label_statement" => return out.skip_children(node),
        _ => return expression(out, node),
    }
    ExprId::UNKNOWN
}

/// For the variables of a loop, and those that are declared without a value.
pub fn bind(out: &mut Extractor, pattern: Node, value: ExprId) {
    match pattern.kind() {
        "variable_list" => pattern.fields("name").for_each(|name| out.bind(name, value)),
        _ => {
            let is_listed = pattern.parent().kind() == "variable_list";
            let statement = if is_listed { pattern.parent().parent() } else { pattern.parent() };
            let symbol = out.variable(statement, pattern, ExprId::UNKNOWN, value);
            put(out, symbol, Place::Local, statement.end());
        }
    }
}

fn expression(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "identifier" if node.text() == "self" && variable_named(out, node).is_none() => out.this(),
        "identifier" => out.name(node),
        "dot_index_expression" => out.member_in(node, "table", "field"),
        "method_index_expression" => out.member_in(node, "table", "method"),
        "function_call" => call(out, node),
        "function_definition" => out.lambda(Function::new(node, "type")),
        "table_constructor" if entries(node).next().is_some() => {
            let symbol = out.define(Kind::Object, node, node.absent());
            out.symbol(symbol).namespace = None;
            read_table(out, symbol, node);
            out.expr(Expr::Symbol(symbol))
        }
        "binary_expression" if node.has("or") => out.either(node.children()),
        "binary_expression" if node.has("and") => out.visit_rest(node),
        "parenthesized_expression" => out.visit_rest(node),
        "string" => {
            out.mention(node.field("content"));
            out.literal("string")
        }
        "nil" => ExprId::NOTHING,
        _ => ExprId::UNKNOWN,
    }
}

/// `target = value` without `local`, or the function declaration that means the same.
fn assign(out: &mut Extractor, statement: Node, target: Node, value: Node) {
    match target.kind() {
        "identifier" => match variable_named(out, target) {
            None => define(out, Place::Global, statement, target, value),
            Some(earlier) if is_function(value) => {
                define(out, Place::Declared(earlier), statement, target, value)
            }
            Some(earlier) => {
                let values = [out.symbol(earlier).value, out.visit(value)];
                if out.symbol(earlier).kind == Kind::Variable {
                    out.symbol(earlier).value = out.either_of(&values);
                }
            }
        },
        "dot_index_expression" | "method_index_expression" => {
            let (table, name) = (target.field("table"), target.last());
            let owner = out.visit(table);
            if table.text() == "_G" {
                define(out, Place::Global, statement, name, value);
            } else if is_function(value) || !out.is_local() {
                define(out, Place::Member(owner), statement, name, value);
            } else if table.text() == "self" {
                assign_to_self(out, statement, target, value);
            }
        }
        _ => {}
    }
}

/// Records `self.name = value` as a use, and as a field of the table that the method belongs to.
fn assign_to_self(out: &mut Extractor, statement: Node, target: Node, value: Node) {
    out.visit(target);
    let (name, value) = (target.last(), out.visit(value));
    let owner = out.enclosing().map(|it| out.facts().symbols[it].owner).find(|it| it.is_known());
    let Some(owner) = owner else {
        return out.assign_field(statement, name, ExprId::UNKNOWN, value);
    };
    let symbol = out.define(Kind::Field, statement, name);
    out.describe(symbol, statement, statement.child("="));
    put(out, symbol, Place::Member(owner), 0);
    out.symbol(symbol).value = value;
    out.symbol(symbol).is_implicit = true;
}

/// Defines a name as a function, a table, an import or a variable, according to its value.
fn define(out: &mut Extractor, place: Place, statement: Node, name: Node, value: Node) {
    let is_member = matches!(place, Place::Entry | Place::Member(_));
    let is_outlined = out.enclosing().all(|it| !out.facts().symbols[it].kind.runs_code());
    let arguments = value.field("arguments");
    let table =
        if value.field("name").text() == "setmetatable" { arguments.first() } else { value };
    if is_function(value) {
        let symbol =
            out.define(if is_member { Kind::Method } else { Kind::Function }, statement, name);
        let is_declaration = value.kind() == "function_declaration";
        put(out, symbol, place, if is_declaration { statement.start() } else { statement.end() });
        out.describe(symbol, statement, value.field("parameters").next());
        out.read_function(symbol, Function::new(value, "type"), |_| {});
        out.symbol(symbol).is_optional = false;
        out.skip(value);
    } else if table.kind() == "table_constructor" && is_outlined && !matches!(place, Place::Entry) {
        let symbol = out.define(Kind::Object, statement, name);
        put(out, symbol, place, statement.end());
        out.describe(symbol, statement, table);
        read_table(out, symbol, table);
        out.once(table, |out| out.expr(Expr::Symbol(symbol)));
    } else {
        let value = out.visit(value);
        let symbol = match out.facts().exprs[value] {
            Expr::Module(import) => out.bind_import(import, statement, name, value),
            // `local f = other.f`, `M.f = f` and `{ f = f }` pass a definition on under its own name.
            Expr::Name(used)
                if is_outlined && out.facts().strings.get(used.name) == name.text() =>
            {
                let target = out.expr(Expr::Name(Name { at: name.start(), ..used }));
                out.alias(statement, name, target)
            }
            _ => {
                let symbol = out.define(
                    if is_member { Kind::Field } else { Kind::Variable },
                    statement,
                    name,
                );
                out.symbol(symbol).value = value;
                if is_outlined {
                    out.describe(symbol, statement, statement.child("="));
                }
                symbol
            }
        };
        put(out, symbol, place, statement.end());
    }
}

/// `start` is where a local or a global can first be seen.
fn put(out: &mut Extractor, symbol: SymbolId, place: Place, start: u32) {
    let outermost = out.intern("");
    let mut defined = out.symbol(symbol).clone();
    defined.namespace = None;
    match place {
        Place::Local => {
            defined.visible_from = start;
            defined.is_public = false;
        }
        // Code above it finds it through the namespace, so that it hides no local there.
        Place::Global => {
            (defined.visible_from, defined.visible_to) = (start, u32::MAX);
            defined.scope = ScopeId::FILE;
            defined.namespace = Some(outermost);
        }
        Place::Entry => {}
        Place::Member(owner) => {
            (defined.visible_from, defined.visible_to) = (0, u32::MAX);
            defined.owner = owner;
        }
        Place::Declared(earlier) => {
            let Symbol { scope, visible_from, visible_to, namespace, is_public, .. } =
                *out.symbol(earlier);
            defined = Symbol { scope, visible_from, visible_to, namespace, is_public, ..defined };
        }
    }
    *out.symbol(symbol) = defined;
}

fn read_table(out: &mut Extractor, symbol: SymbolId, table: Node) {
    // Values are read outside the table, whose keys they cannot see. Only its methods are inside.
    for field in table.children() {
        if !is_entry(field) {
            out.visit(field);
        } else if !is_function(field.field("value")) {
            let value = out.visit(field.field("value"));
            if field.field("name").text() == "__index" {
                out.add_base(symbol, value);
            }
        }
    }
    out.inside(symbol, table, table.absent(), |out| {
        for entry in entries(table) {
            define(out, Place::Entry, entry, entry.field("name"), entry.field("value"));
        }
    });
}

fn call(out: &mut Extractor, node: Node) -> ExprId {
    let (function, arguments) = (node.field("name"), node.field("arguments"));
    match function.text() {
        "require" if arguments.first().kind() == "string" => {
            out.skip(arguments);
            out.import_string(ImportKind::Plain, arguments.first().field("content")).1
        }
        "setmetatable" => set_metatable(out, arguments.first(), arguments.nth(1)),
        _ => {
            let callee = out.visit(function);
            out.call(callee, arguments)
        }
    }
}

/// A metatable counts as a base, as does the `__index` in it.
fn set_metatable(out: &mut Extractor, table: Node, metatable: Node) -> ExprId {
    let (value, base) = (out.visit(table), out.visit(metatable));
    let symbol = match out.facts().exprs[value] {
        Expr::Symbol(symbol) => Some(symbol),
        _ if table.kind() == "identifier" => variable_named(out, table),
        _ => None,
    };
    match symbol.filter(|it| out.facts().symbols[*it].kind == Kind::Object) {
        Some(object) => {
            out.add_base(object, base);
            value
        }
        None => base,
    }
}

fn variable_named(out: &Extractor, name: Node) -> Option<SymbolId> {
    let facts = out.facts();
    let is_table = |owner: SymbolId| facts.symbols[owner].kind == Kind::Object;
    let is_variable =
        |it: &Symbol| !it.owner.is_known() && !facts.scopes[it.scope].symbol.is_some_and(is_table);
    out.find_visible(name.text(), name.start(), is_variable)
}

fn is_function(node: Node) -> bool {
    matches!(node.kind(), "function_declaration" | "function_definition")
}

/// Whether a table's field has the form `name = value`.
fn is_entry(field: Node) -> bool {
    field.field("name").exists() && !field.has("[")
}

fn entries(table: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    table.children().filter(|field| is_entry(*field))
}
