//! What TypeScript adds.

use super::defined;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{Expr, ExprId, Kind, Role};
use crate::capabilities::code::parser::Node;

/// None for a node that JavaScript has too.
pub fn visit(out: &mut Extractor, node: Node) -> Option<ExprId> {
    let name = node.field("name");
    Some(match node.kind() {
        "interface_declaration" => {
            let bases = node.child("extends_type_clause").children();
            defined(out, |out| {
                out.type_definition(Kind::Interface, (node, name, node.field("body")), bases)
            })
        }
        "object_type" => {
            defined(out, |out| out.type_definition(Kind::Interface, (node, name, node), []))
        }
        "type_alias_declaration" => out.type_alias(node, name, node.field("value")),
        "enum_declaration" => defined(out, |out| {
            out.type_definition(Kind::Type, (node, name, node.field("body")), [])
        }),
        "property_identifier" | "enum_assignment" if node.parent().kind() == "enum_body" => {
            defined(out, |out| {
                out.declaration(node, name.or(node), node.absent(), node.field("value"))
            })
        }
        "internal_module" | "module" => out.namespace(node, name, ".", node.field("body")),
        "type_parameter" => {
            let bound = node.field("constraint").or(node.field("value"));
            out.type_parameter(name, bound.children())
        }
        "mapped_type_clause" => out.type_parameter(name, []),
        "infer_type" => defined(out, |out| out.define(Kind::TypeParameter, node, node.first())),
        "index_signature" => out.skip(name),
        "call_signature" | "function_type" => out.lambda(Function::new(node, "return_type")),
        "construct_signature" | "constructor_type" => out.lambda(Function::new(node, "type")),

        "type_identifier" => out.with_role(Role::Type, |out| out.name(node)),
        "nested_type_identifier" => {
            let module = out.with_role(Role::Value, |out| out.visit(node.field("module")));
            out.with_role(Role::Type, |out| out.member(module, name))
        }
        "generic_type" | "extends_clause" | "instantiation_expression" => {
            let of = out.visit(node.first());
            out.generic(of, node.field("type_arguments"))
        }
        "array_type" => out.array_of(node.first()),
        "tuple_type" => out.tuple(node.children()),
        "union_type" => out.either(node.children()),
        "intersection_type" => out.both(node.children()),
        "conditional_type" => out.either([node.field("consequence"), node.field("alternative")]),
        "this_type" => out.this(),
        "predefined_type" => match node.text() {
            "void" | "never" => ExprId::NOTHING,
            "any" | "unknown" | "object" => ExprId::UNKNOWN,
            name => out.literal(name),
        },
        "type_query" => {
            let value = out.with_role(Role::Value, |out| out.visit(node.first()));
            out.expr(Expr::TypeOf(value))
        }
        "lookup_type" if node.last().first().kind() == "string" => {
            let object = out.instance_of(node.first());
            let member =
                out.with_role(Role::Value, |out| out.member(object, node.last().first().first()));
            out.expr(Expr::TypeOf(member))
        }
        "type_annotation" | "parenthesized_type" | "readonly_type" | "literal_type"
        | "optional_type" => out.visit_type(node.first()),

        "as_expression" | "satisfies_expression" | "type_assertion" => assertion(out, node),
        _ => return None,
    })
}

fn assertion(out: &mut Extractor, node: Node) -> ExprId {
    let (value, asserted) = match node.kind() {
        "type_assertion" => (node.last(), node.first().first()),
        _ => (node.first(), node.nth(1)),
    };
    let (value, instance) = (out.visit(value), out.instance_of(asserted));
    out.expect(value, instance);
    // `as const` names no type.
    if node.has("satisfies") || !asserted.exists() { value } else { instance }
}
