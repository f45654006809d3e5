//! Java.

use super::Rules;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{Access, Expr, ExprId, Kind, Part, Role, SymbolId};
use crate::capabilities::code::parser::Node;

pub const RULES: Rules = Rules {
    has_namespaces: true,
    has_implicit_this: true,
    has_overloads: true,
    is_closed: true,
    ..Rules::PLAIN
};

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "package_declaration" => {
            out.enter_namespace(node.last().text());
            out.skip(node.last());
        }
        "import_declaration" => import(out, node),
        "class_declaration" | "record_declaration" => class(out, Kind::Class, node),
        "enum_declaration" => class(out, Kind::Type, node),
        "interface_declaration" | "annotation_type_declaration" => {
            class(out, Kind::Interface, node)
        }
        "enum_constant" => {
            let value = out.this();
            let symbol = out.variable(node, node.field("name"), ExprId::UNKNOWN, value);
            out.symbol(symbol).is_static = true;
            anonymous_class(out, node.field("body"), value);
        }
        "method_declaration" | "annotation_type_element_declaration" => {
            let symbol = out.function(Function::new(node, "type"));
            out.symbol(symbol).is_static = node.child("modifiers").has("static");
        }
        "constructor_declaration" | "compact_constructor_declaration" => {
            let symbol = out.function(Function::new(node, "type"));
            out.symbol(symbol).kind = Kind::Constructor;
        }
        "type_parameter" => {
            out.type_parameter(node.child("type_identifier"), node.child("type_bound").children());
        }
        "formal_parameter" if node.parent().parent().kind() == "record_declaration" => {
            let symbol =
                out.declaration(node, node.field("name"), node.field("type"), node.absent());
            out.symbol(symbol).kind = Kind::Property;
        }
        "formal_parameter" => {
            out.parameter(node, node.field("name"), node.field("type"));
        }
        "spread_parameter" => {
            let declarator = node.last();
            let element = node.find(|child| child.is_named() && child.kind() != "modifiers");
            let symbol = out.parameter(node, declarator.field("name"), node.absent());
            out.symbol(symbol).declared = out.array_of(element);
            out.symbol(symbol).is_variadic = true;
            out.skip(declarator);
        }
        "field_declaration" | "constant_declaration" | "local_variable_declaration" => {
            for declarator in node.fields("declarator") {
                out.once(declarator, |out| {
                    variable(out, node, declarator, declarator.field("value"));
                    ExprId::UNKNOWN
                });
            }
        }
        "resource" if node.field("name").exists() => {
            variable(out, node, node, node.field("value"));
        }
        "catch_formal_parameter" => {
            let caught =
                out.with_role(Role::Type, |out| out.either(node.child("catch_type").children()));
            out.variable(node, node.field("name"), caught, ExprId::UNKNOWN);
        }
        "enhanced_for_statement" => {
            out.block(node, |out| {
                let declared = out.visit_type(node.field("type"));
                let item = out.part_of(node.field("value"), Part::Item);
                out.variable(node.field("value"), node.field("name"), declared, item);
            });
        }
        "instanceof_expression" | "type_pattern" | "record_pattern_component"
            if node.last().kind() == "identifier" =>
        {
            out.declaration(node, node.last(), node.last().previous(), node.absent());
        }
        "block"
        | "constructor_body"
        | "for_statement"
        | "switch_block"
        | "catch_clause"
        | "try_with_resources_statement" => {
            out.block(node, |_| {});
        }
        "return_statement" => {
            out.returns(node.first());
        }
        "labeled_statement" | "break_statement" | "continue_statement" => {
            out.skip(node.child("identifier"));
        }
        _ => return expression(out, node),
    }
    ExprId::UNKNOWN
}

/// Its patterns are declarations, which `visit` reads.
pub fn bind(_: &mut Extractor, _: Node, _: ExprId) {}

fn expression(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "identifier" if node.parent().kind() == "switch_label" => out.member(ExprId::UNKNOWN, node),
        "identifier" => {
            let name = out.name(node);
            out.accessed(name, Access::Field)
        }
        "type_identifier" if node.text() == "var" => ExprId::UNKNOWN,
        "type_identifier" => out.with_role(Role::Type, |out| out.name(node)),
        "scoped_type_identifier" | "scoped_identifier" => {
            let outer = out.visit(node.first());
            out.with_role(Role::Type, |out| out.member(outer, node.last()))
        }
        "generic_type" => {
            let of = out.visit(node.first());
            out.generic(of, node.child("type_arguments"))
        }
        "array_type" => out.array_of(node.field("element")),
        "array_creation_expression" => out.array_of(node.field("type")),
        "wildcard" if node.has("extends") => out.visit(node.last()),
        "integral_type" | "floating_point_type" | "boolean_type" => out.literal(node.text()),
        "annotation" | "marker_annotation" => out.visit_type(node.field("name")),
        "element_value_pair" => {
            let annotation = out.visit(node.parent().parent().field("name"));
            out.member(annotation, node.field("key"))
        }
        "this" => out.this(),
        "super" => out.super_object(),
        "field_access" if node.field("field").kind() == "this" => {
            out.instance_of(node.field("object"))
        }
        "field_access" => {
            let field = out.member_in(node, "object", "field");
            out.accessed(field, Access::Field)
        }
        "method_invocation" => {
            let method = if node.field("object").exists() {
                out.member_in(node, "object", "name")
            } else {
                out.name(node.field("name"))
            };
            out.accessed(method, Access::Method);
            out.call(method, node.field("arguments"))
        }
        "method_reference" if !node.has("new") => {
            let receiver = out.visit(node.first());
            let method = out.member(receiver, node.last());
            out.accessed(method, Access::Method)
        }
        "object_creation_expression" => {
            let of = out.visit(node.field("type"));
            let instance = out.construct(of, node.field("arguments"));
            anonymous_class(out, node.child("class_body"), of).or(instance)
        }
        "lambda_expression" => {
            let parameters = node.field("parameters");
            let symbol = out.function_with(Function::new(node, "type"), |out| {
                let names = [parameters].into_iter().chain(parameters.children());
                for name in names.filter(|name| name.kind() == "identifier") {
                    out.parameter(name, name, name.absent());
                }
            });
            out.expr(Expr::Symbol(symbol))
        }
        "cast_expression" => out.instance_of(node.field("type")),
        "array_access" => out.index(node.field("array"), [node.field("index")]),
        "class_literal" => {
            let of = out.instance_of(node.first());
            out.container("Class", &[of])
        }
        "ternary_expression" => out.either([node.field("consequence"), node.field("alternative")]),
        "parenthesized_expression" | "annotated_type" | "assignment_expression" => {
            out.visit_rest(node)
        }
        "unary_expression" => out.visit(node.field("operand")),
        "binary_expression" => binary(out, node),
        "string_literal" => {
            out.mention(node.first());
            out.literal("String")
        }
        "decimal_integer_literal" | "hex_integer_literal" => {
            out.literal(if node.text().ends_with(['l', 'L']) { "long" } else { "int" })
        }
        "decimal_floating_point_literal" => {
            out.literal(if node.text().ends_with(['f', 'F']) { "float" } else { "double" })
        }
        "character_literal" => out.literal("char"),
        "true" | "false" | "instanceof_expression" => out.literal("boolean"),
        "null_literal" => ExprId::NOTHING,
        _ => ExprId::UNKNOWN,
    }
}

fn import(out: &mut Extractor, node: Node) {
    let path = node.first();
    let target = out.absolute_path(path.descendants().filter(|name| name.kind() == "identifier"));
    out.skip(path);
    let import = out.import_target(path.text(), node.start(), target);
    if node.has("asterisk") {
        out.wildcard(node, target);
    } else {
        out.bind_import(import, node, path.field("name").or(path), target);
    }
}

fn class(out: &mut Extractor, kind: Kind, node: Node) {
    let interfaces = node.field("interfaces").or(node.child("extends_interfaces")).first();
    let bases = node.field("superclass").children().chain(interfaces.children());
    out.type_definition(kind, (node, node.field("name"), node.field("body")), bases);
}

/// The instance, if there is a body.
fn anonymous_class(out: &mut Extractor, body: Node, base: ExprId) -> ExprId {
    if !body.exists() {
        return ExprId::UNKNOWN;
    }
    let symbol = out.define(Kind::Object, body, body.absent());
    out.symbol(symbol).bases = out.list(&[base]);
    out.inside(symbol, body, body, |_| {});
    out.expr(Expr::Symbol(symbol))
}

fn variable(out: &mut Extractor, statement: Node, declarator: Node, value: Node) -> SymbolId {
    let symbol =
        out.declaration(statement, declarator.field("name"), statement.field("type"), value);
    if out.is_local() {
        out.symbol(symbol).visible_from = declarator.end();
    }
    if declarator.has("dimensions") {
        out.symbol(symbol).declared = out.array_of(statement.field("type"));
    }
    symbol
}

fn binary(out: &mut Extractor, node: Node) -> ExprId {
    let (left, right) = (node.field("left"), node.field("right"));
    match node.field("operator").kind() {
        "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => out.literal("boolean"),
        "+" if right.kind() == "string_literal" => out.literal("String"),
        // What follows may be a string.
        "+" if matches!(left.kind(), "character_literal" | "decimal_integer_literal") => {
            ExprId::UNKNOWN
        }
        _ => out.visit(left),
    }
}
