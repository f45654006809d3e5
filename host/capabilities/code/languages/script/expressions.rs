//! Expressions.

use super::{is_function, key_of, modules, named_function, read_function};
use crate::capabilities::code::extract::Extractor;
use crate::capabilities::code::facts::{
    Access, Expr, ExprId, Kind, Part, Role, ScopeId, Spelling, SymbolId,
};
use crate::capabilities::code::parser::Node;

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    if modules::is_own_exports(node) {
        out.skip_children(node);
        return modules::itself(out, node);
    }
    match node.kind() {
        "identifier" => out.name(node),
        "member_expression" if node.field("property").text() == "prototype" => {
            let class = out.visit(node.field("object"));
            out.instance(class)
        }
        "member_expression" | "nested_identifier" => out.member_in(node, "object", "property"),
        "subscript_expression" if node.field("index").kind() == "string" => {
            let object = out.visit(node.field("object"));
            out.member(object, node.field("index").first())
        }
        "subscript_expression" => out.index(node.field("object"), [node.field("index")]),
        "this" => this(out, node),
        "super" => out.super_object(),
        "call_expression" => call(out, node),
        "new_expression" => {
            let class = out.visit(node.field("constructor"));
            let class = out.generic(class, node.field("type_arguments"));
            out.call(class, node.field("arguments"))
        }
        "decorator" => {
            let decorator = out.visit(node.first());
            out.in_role(decorator, Role::Call)
        }
        "jsx_opening_element" | "jsx_self_closing_element" | "jsx_closing_element" => {
            element(out, node)
        }
        "assignment_expression" => assignment(out, node),
        // As the target of an assignment, a pattern defines nothing.
        "shorthand_property_identifier_pattern" => {
            let name = out.name(node);
            out.spelled(name, Spelling::ShorthandValue)
        }
        _ if is_function(node) => {
            let symbol = out.define(Kind::Lambda, node, node.absent());
            read_function(out, symbol, node);
            out.expr(Expr::Symbol(symbol))
        }
        "object" => object(out, node, node, |_, _| {}),
        "array" => out.array(node),
        "await_expression" => out.part_of(node.first(), Part::Inner),
        "ternary_expression" => out.either([node.field("consequence"), node.field("alternative")]),
        "binary_expression" if node.has("||") || node.has("??") => out.either(node.children()),
        "binary_expression" if node.has("&&") => out.visit(node.field("right")),
        "parenthesized_expression"
        | "non_null_expression"
        | "sequence_expression"
        | "jsx_expression" => out.visit_rest(node),
        "string" => {
            out.mention(node.first());
            out.literal("string")
        }
        "template_string" => out.literal("string"),
        "number" => out.literal("number"),
        "true" | "false" => out.literal("boolean"),
        "regex" => out.literal("RegExp"),
        "null" | "undefined" => ExprId::NOTHING,
        _ => ExprId::UNKNOWN,
    }
}

fn call(out: &mut Extractor, node: Node) -> ExprId {
    let (function, arguments) = (node.field("function"), node.field("arguments"));
    if let Some((_, module)) = modules::required(out, node) {
        return module;
    }
    if function.text() == "Object.create" {
        return object(out, node, node.absent(), |out, symbol| {
            let prototype = out.visit(arguments.first());
            out.symbol(symbol).bases = out.list(&[prototype]);
        });
    }
    let read = |out: &mut Extractor| {
        let callee = out.visit(function);
        let callee = out.generic(callee, node.field("type_arguments"));
        out.call(callee, arguments)
    };
    if !is_titled_block(out, node) {
        return read(out);
    }
    let title = arguments.first();
    let name = title.text().trim_matches(['"', '\'', '`']);
    let symbol = out.define_at(Kind::Callback, node, name, title.start());
    out.describe(symbol, node, title.next());
    out.inside(symbol, node, node.absent(), |out| {
        read(out);
    });
    ExprId::UNKNOWN
}

/// A statement like `test("adds", () => …)` or `app.get("/", …)`, outside of all other code.
fn is_titled_block(out: &Extractor, call: Node) -> bool {
    let arguments = call.field("arguments");
    let mut around = out.enclosing().map(|symbol| out.facts().symbols[symbol].kind);
    call.parent().kind() == "expression_statement"
        && matches!(arguments.first().kind(), "string" | "template_string")
        && arguments.children().any(is_function)
        && around.all(|kind| matches!(kind, Kind::Callback | Kind::Lambda))
}

/// `<Button size={1}>` calls `Button` with an object.
fn element(out: &mut Extractor, node: Node) -> ExprId {
    let name = node.field("name");
    if name.is_leaf() && name.text().starts_with(char::is_lowercase) {
        return out.skip(name);
    }
    let component = out.visit(name);
    if node.kind() == "jsx_closing_element" {
        return component;
    }
    let call = out.call_with(component, &[]);
    let properties = out.expr(Expr::Expected { call, position: 0 });
    for attribute in node.children_of("jsx_attribute") {
        let property = out.member(properties, attribute.first());
        out.accessed(property, Access::Argument);
    }
    ExprId::UNKNOWN
}

fn object(
    out: &mut Extractor,
    node: Node,
    members: Node,
    start: impl FnOnce(&mut Extractor, SymbolId),
) -> ExprId {
    let symbol = out.define(Kind::Object, node, node.absent());
    start(out, symbol);
    out.inside(symbol, members, members.absent(), |out| {
        let spread = members.children_of("spread_element").map(Node::first);
        let spread = out.visit_all(spread);
        if !spread.is_empty() {
            out.symbol(symbol).bases = out.list(&spread);
        }
        members.children().for_each(|member| object_member(out, member));
    });
    out.expr(Expr::Symbol(symbol))
}

fn object_member(out: &mut Extractor, member: Node) {
    let (key, value) = (key_of(member.field("key")), member.field("value"));
    match member.kind() {
        "pair" if key.exists() && is_function(value) => {
            named_function(out, member, key, value);
        }
        "pair" if key.exists() => {
            let symbol = out.define(Kind::Field, member, key);
            out.symbol(symbol).value = out.visit(value);
        }
        "shorthand_property_identifier" => {
            let variable = out.name(member);
            out.alias(member, member, variable);
            out.in_role(variable, Role::Value);
            out.spelled(variable, Spelling::ShorthandValue);
        }
        _ => {
            out.visit(member);
        }
    }
}

fn assignment(out: &mut Extractor, node: Node) -> ExprId {
    let (left, right) = (node.field("left"), node.field("right"));
    if modules::is_own_exports(left) {
        return modules::export_whole(out, node, right);
    }
    if left.kind() != "member_expression" {
        return out.visit(right);
    }
    let (object, name) = (left.field("object"), left.field("property"));
    if object.kind() == "this" {
        let value = out.visit(right);
        out.assign_field(node, name, ExprId::UNKNOWN, value);
        return value;
    }
    if out.is_local() && !object.text().ends_with(".prototype") {
        return out.visit(right);
    }
    // At the top of a file, an assignment is how a member comes to be.
    let owner = out.visit(object);
    out.skip(left);
    let symbol = if is_function(right) {
        named_function(out, node, name, right)
    } else {
        out.declaration(node, name, node.absent(), right)
    };
    if modules::is_own_exports(object) {
        modules::export_member(out, symbol);
    } else {
        out.name_at(Some(owner), name.text(), name.start());
        let member = out.symbol(symbol);
        member.kind = if is_function(right) { Kind::Method } else { Kind::Field };
        member.owner = if owner.is_known() { owner } else { ExprId::NOTHING };
        member.is_implicit = true;
    }
    out.expr(Expr::Symbol(symbol))
}

/// An object literal and an arrow function have no `this` of their own.
fn this(out: &mut Extractor, node: Node) -> ExprId {
    let has_own = |it: &Node| {
        matches!(
            it.kind(),
            "" | "class_body"
                | "method_definition"
                | "function_declaration"
                | "function_expression"
                | "generator_function"
        )
    };
    let holder = std::iter::successors(Some(node), |it| Some(it.parent())).find(has_own);
    let start = holder.filter(|it| it.exists()).map_or(0, Node::start);
    let facts = out.facts();
    let is_around = |scope: &ScopeId| {
        facts.scopes[*scope].symbol.is_none_or(|it| facts.symbols[it].start <= start)
    };
    let scope = facts.outwards(out.scope()).find(is_around).unwrap_or(ScopeId::FILE);
    out.expr(Expr::This(scope))
}
