//! PHP.

use super::Rules;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{Access, Expr, ExprId, ImportKind, Kind, Part, Role};
use crate::capabilities::code::parser::Node;

pub const RULES: Rules = Rules { has_namespaces: true, names_outlive_blocks: true, ..Rules::PLAIN };

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "program" => {
            // Functions and constants fall back to the outermost namespace.
            let outermost = out.namespace_named("");
            out.wildcard(node.absent(), outermost);
        }
        "namespace_definition" => namespace(out, node),
        "namespace_use_declaration" => import(out, node),
        "require_expression"
        | "require_once_expression"
        | "include_expression"
        | "include_once_expression" => {
            include(out, node.first());
        }
        "class_declaration" => return class(out, Kind::Class, node),
        "interface_declaration" | "trait_declaration" => return class(out, Kind::Interface, node),
        "enum_declaration" => return class(out, Kind::Type, node),
        "anonymous_class" => return class(out, Kind::Object, node),
        "use_declaration" => {
            for name in node.children().filter(|child| child.kind() != "use_list") {
                let used = out.visit_type(name);
                if let Some(owner) = out.parent() {
                    out.add_base(owner, used);
                }
            }
        }
        "use_as_clause" => {
            for name in node.children_of("name") {
                out.member(ExprId::UNKNOWN, name);
            }
        }
        "function_definition" | "method_declaration" => function(out, node),
        "property_hook" => {
            out.skip(node.child("name"));
            out.lambda(Function::new(node, "return_type"));
        }
        "simple_parameter" | "variadic_parameter" | "property_promotion_parameter" => {
            parameter(out, node)
        }
        "property_element" => {
            let is_static = node.parent().has("static_modifier");
            property(out, node.parent(), node.field("name"), is_static);
        }
        "const_element" | "enum_case" => {
            let value =
                if node.kind() == "enum_case" { out.this() } else { out.visit(node.last()) };
            let statement = if node.kind() == "enum_case" { node } else { node.parent() };
            let symbol = out.variable(statement, node.child("name"), ExprId::UNKNOWN, value);
            out.symbol(symbol).is_static = true;
        }
        "assignment_expression" | "reference_assignment_expression" => {
            let value = out.visit(node.field("right"));
            out.bind(node.field("left"), value);
            return value;
        }
        "static_variable_declaration" => out.bind(node.field("name"), ExprId::UNKNOWN),
        "global_declaration" => node.children().for_each(|name| out.declare_outer(name.text())),
        "anonymous_function_use_clause" => {
            node.children_of("by_ref").for_each(|name| out.declare_outer(name.first().text()));
        }
        "foreach_statement" => {
            out.for_each(node, node.nth(1), node.first());
        }
        "catch_clause" => {
            out.block(node, |out| {
                let caught = out.instance_of(node.field("type"));
                out.bind(node.field("name"), caught);
            });
        }
        "compound_statement" | "colon_block" | "case_statement" | "default_statement" => {
            out.block(node, |_| {});
        }
        "return_statement" => return out.returns(node.first()),
        "goto_statement" | "named_label_statement" => return out.skip_children(node),
        _ => return expression(out, node),
    }
    ExprId::UNKNOWN
}

pub fn bind(out: &mut Extractor, pattern: Node, value: ExprId) {
    match pattern.kind() {
        "variable_name" if !out.is_declared_outer(pattern.text()) => {
            let symbol = out.bound(pattern, value);
            out.symbol(symbol).namespace = None;
            out.skip_children(pattern);
        }
        "by_ref" => out.bind_children(pattern, value),
        "list_literal" => out.bind_children(pattern, ExprId::UNKNOWN),
        "pair" => {
            out.bind(pattern.first(), ExprId::UNKNOWN);
            out.bind(pattern.last(), value);
        }
        _ => {
            expression(out, pattern);
            let name = pattern.field("name");
            if pattern.field("object").text() == "$this" && name.kind() == "name" {
                out.assign_field(pattern.parent(), name, ExprId::UNKNOWN, value);
            }
        }
    }
}

fn expression(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "name" | "relative_scope" | "primitive_type"
            if matches!(node.text(), "self" | "static") =>
        {
            out.this()
        }
        "name" | "relative_scope" if node.text() == "parent" => out.super_object(),
        "name" => out.name(node),
        "qualified_name" | "relative_name" => qualified_name(out, node),
        "variable_name" => {
            out.skip_children(node);
            if node.text() == "$this" {
                out.this()
            } else {
                out.with_role(Role::Value, |out| out.name(node))
            }
        }
        "named_type" | "optional_type" | "attribute" => out.visit_type(node.first()),
        "union_type" | "type_list" => out.either(node.children()),
        "intersection_type" => out.both(node.children()),
        "primitive_type" => match node.text() {
            "null" | "void" => ExprId::NOTHING,
            "bool" | "false" | "float" | "int" | "string" => out.literal(node.text()),
            _ => ExprId::UNKNOWN,
        },
        "member_access_expression" | "nullsafe_member_access_expression" => {
            let object = out.visit(node.field("object"));
            member(out, object, node.field("name"), Access::Field)
        }
        "scoped_property_access_expression" => {
            let class = out.visit_type(node.field("scope"));
            member(out, class, node.field("name").first(), Access::Field)
        }
        "class_constant_access_expression" => {
            let class = out.visit_type(node.first());
            if node.last().text() == "class" {
                return out.skip(node.last());
            }
            let names_method = node.parent().kind().starts_with("use_");
            member(
                out,
                class,
                node.last(),
                if names_method { Access::Method } else { Access::Field },
            )
        }
        "member_call_expression" | "nullsafe_member_call_expression" | "scoped_call_expression" => {
            let receiver = out.visit(node.field("object")).or(out.visit_type(node.field("scope")));
            let method = member(out, receiver, node.field("name"), Access::Method);
            out.call(method, node.field("arguments"))
        }
        "function_call_expression" => function_call(out, node),
        "object_creation_expression" if node.has("anonymous_class") => out.visit(node.first()),
        "object_creation_expression" => {
            let class = out.visit_type(node.first());
            out.construct(class, node.child("arguments"))
        }
        "argument" => out.named_argument(node.field("name"), node.last()),
        "anonymous_function" | "arrow_function" => out.lambda(Function::new(node, "return_type")),
        "binary_expression" if node.has("instanceof") => instance_test(out, node),
        "binary_expression" if node.has("??") => out.either(node.children()),
        "conditional_expression" => out.either([node.field("body").or(node.first()), node.last()]),
        "subscript_expression" => out.part_of(node.first(), Part::Item),
        "array_creation_expression" => out.array(node),
        "parenthesized_expression" | "clone_expression" | "array_element_initializer" => {
            out.visit_rest(node)
        }
        "string" | "encapsed_string" => {
            out.mention(node.child("string_content"));
            out.literal("string")
        }
        "null" => ExprId::NOTHING,
        _ => ExprId::UNKNOWN,
    }
}

fn namespace(out: &mut Extractor, node: Node) {
    let (name, body) = (node.field("name"), node.field("body"));
    if !name.exists() {
        out.once(body, |_| ExprId::UNKNOWN);
    } else if body.exists() {
        out.namespace(node, name, "\\", body);
    } else if node.parent().children_of("namespace_definition").count() == 1 {
        out.enter_namespace(&dotted(name.text()));
        out.skip(name);
    } else {
        // Each of several holds the statements up to the next.
        let following = node.parent().children().skip_while(|it| it.start() <= node.start());
        let symbol = out.define_qualified(Kind::Module, node, name, "\\");
        out.inside(symbol, node, body, |out| {
            out.visit_all(following.take_while(|it| it.kind() != "namespace_definition"));
        });
    }
}

fn import(out: &mut Extractor, statement: Node) {
    let shared = statement.child("namespace_name");
    for clause in statement.field("body").or(statement).children_of("namespace_use_clause") {
        let path = clause.first();
        let name = path.child("name").or(path);
        let namespace =
            dotted(&format!("{}\\{}", shared.text(), path.child("namespace_name").text()));
        let namespace = out.namespace_named(&namespace);
        let target = out.member(namespace, name);
        let specifier = format!("{}\\{}", shared.text(), path.text());
        let import = out.import_target(specifier.trim_start_matches('\\'), clause.start(), target);
        out.bind_import(import, statement, clause.field("alias").or(name), target);
    }
    out.skip_children(statement);
}

/// `\A\B` starts in the outermost namespace, and `A\B` at an import or else in the present one.
fn qualified_name(out: &mut Extractor, node: Node) -> ExprId {
    let prefix = node.child("namespace_name");
    let namespace = if node.text().starts_with('\\') {
        out.namespace_named(&dotted(prefix.text()))
    } else if out
        .find_visible(prefix.first().text(), node.start(), |it| it.kind == Kind::Import)
        .is_some()
    {
        out.with_role(Role::Value, |out| out.path(prefix.children()))
    } else {
        out.namespace_named(&dotted(&format!("{}\\{}", present_namespace(node), prefix.text())))
    };
    out.skip(prefix);
    out.member(namespace, node.last())
}

fn present_namespace(node: Node<'_>) -> &str {
    let mut program = node;
    while program.parent().exists() {
        program = program.parent();
    }
    let earlier = program.children().take_while(|it| it.start() < node.start());
    earlier
        .filter(|it| it.kind() == "namespace_definition")
        .last()
        .map_or("", |it| it.field("name").text())
}

fn dotted(path: &str) -> String {
    path.trim_matches('\\').replace('\\', ".")
}

fn include(out: &mut Extractor, argument: Node) {
    let path =
        if argument.kind() == "parenthesized_expression" { argument.first() } else { argument };
    let string = path.field("right").or(path);
    if !matches!(string.kind(), "string" | "encapsed_string") || string.children().count() != 1 {
        return;
    }
    let file = string.child("string_content").text();
    let specifier = match path.field("left").text() {
        "" => file.to_owned(),
        "__DIR__" | "dirname(__FILE__)" => file.trim_start_matches('/').to_owned(),
        "dirname(__DIR__)" => format!("..{file}"),
        _ => return,
    };
    if !file.is_empty() {
        out.import(ImportKind::File, &specifier, string.start());
        out.skip(string);
    }
}

fn class(out: &mut Extractor, kind: Kind, node: Node) -> ExprId {
    out.visit(node.child("arguments"));
    let bases =
        node.child("base_clause").children().chain(node.child("class_interface_clause").children());
    let symbol = out.type_definition(kind, (node, node.field("name"), node.field("body")), bases);
    out.expr(Expr::Symbol(symbol))
}

fn function(out: &mut Extractor, node: Node) {
    let symbol = out.function(Function::new(node, "return_type"));
    out.symbol(symbol).is_static = node.has("static_modifier");
    if node.field("name").text() == "__construct" {
        out.symbol(symbol).kind = Kind::Constructor;
    }
    for promoted in node.field("parameters").children_of("property_promotion_parameter") {
        let name = promoted.field("name");
        property(out, promoted, name.child("variable_name").or(name), false);
    }
}

fn parameter(out: &mut Extractor, node: Node) {
    let is_variadic = node.kind() == "variadic_parameter";
    let name = node.field("name");
    let symbol = out.parameter(node, name.child("variable_name").or(name), node.field("type"));
    out.symbol(symbol).is_variadic = is_variadic;
    out.symbol(symbol).is_optional = node.field("default_value").exists();
    if is_variadic {
        out.symbol(symbol).declared = out.array_of(node.field("type"));
    }
}

/// It is named without its `$`, as `->` names it.
fn property(out: &mut Extractor, declaration: Node, variable: Node, is_static: bool) {
    let declared = out.visit_type(declaration.field("type"));
    let symbol = out.variable(declaration, variable.first(), declared, ExprId::UNKNOWN);
    out.symbol(symbol).is_static = is_static;
    out.skip(variable);
}

/// Unknown if the member's name is computed.
fn member(out: &mut Extractor, receiver: ExprId, name: Node, access: Access) -> ExprId {
    if name.kind() != "name" {
        return ExprId::UNKNOWN;
    }
    let member = out.with_role(Role::Value, |out| out.member(receiver, name));
    // In `A::$b`, the variable is the member itself.
    if name.parent().kind() == "variable_name" {
        out.skip(name.parent());
    }
    out.accessed(member, access)
}

fn function_call(out: &mut Extractor, node: Node) -> ExprId {
    let (function, arguments) = (node.field("function"), node.field("arguments"));
    let string = arguments.first().first();
    if function.text() == "define" && string.has("string_content") && string.children().count() == 1
    {
        let symbol = out.define(Kind::Variable, node, string.first());
        out.describe(symbol, node, arguments.nth(1));
        out.symbol(symbol).namespace = Some(out.intern(""));
        out.skip(string);
    }
    let callee = out.visit(function);
    if matches!(function.kind(), "name" | "qualified_name") {
        out.accessed(callee, Access::Method);
    }
    out.call(callee, arguments)
}

/// `$a instanceof B`. As the whole condition of an `if`, it gives `$a` that type in the body.
fn instance_test(out: &mut Extractor, node: Node) -> ExprId {
    let class = out.visit_type(node.field("right"));
    let (variable, condition) = (node.field("left"), node.parent());
    let body = condition.parent().field("body");
    let is_guard = matches!(condition.parent().kind(), "if_statement" | "else_if_clause");
    if is_guard
        && body.kind() == "compound_statement"
        && condition.field_name() == "condition"
        && variable.kind() == "variable_name"
    {
        out.once(body, |out| out.block(body, |out| out.narrow(variable, body.start(), class)));
    }
    out.literal("bool")
}
