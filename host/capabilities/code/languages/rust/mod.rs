//! Rust.

mod expressions;
mod macros;
mod uses;

pub use self::expressions::bind;
use super::Rules;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{Expr, ExprId, Kind, Role};
use crate::capabilities::code::parser::Node;

pub const RULES: Rules = Rules {
    has_module_paths: true,
    blocks_have_values: true,
    has_extensions: true,
    is_closed: true,
    ..Rules::PLAIN
};

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    let (name, body) = (node.field("name"), node.field("body"));
    match node.kind() {
        "use_declaration" => uses::declaration(out, node),
        "extern_crate_declaration" => uses::extern_crate(out, node),
        "mod_item" if body.exists() => return out.namespace(node, name, "::", body),
        "mod_item" => uses::module(out, node),
        "function_item" | "function_signature_item" => {
            let symbol = out.function(Function::new(node, "return_type"));
            out.symbol(symbol).is_async = node.child("function_modifiers").has("async");
        }
        "parameter" if node.field("pattern").kind() == "self" => {
            out.skip(node.field("pattern"));
        }
        "parameter" => {
            out.parameter_pattern(node, node.field("pattern"), node.field("type"));
        }
        "struct_item" | "enum_item" | "union_item" | "enum_variant" => {
            let kind = if node.kind() == "enum_variant" { Kind::Variant } else { Kind::Type };
            if body.kind() == "ordered_field_declaration_list" {
                tuple_struct(out, kind, node);
            } else {
                out.type_definition(kind, (node, name, body), []);
            }
        }
        "trait_item" => {
            let bases = node.field("bounds").children();
            out.type_definition(Kind::Interface, (node, name, body), bases);
        }
        "impl_item" => {
            out.extension((node, node.field("type"), body), node.fields("trait"));
        }
        "type_item" => return out.type_alias(node, name, node.field("type")),
        "associated_type" => return out.type_alias(node, name, node.field("bounds")),
        "field_declaration" => {
            out.declaration(node, name, node.field("type"), node.absent());
        }
        "const_item" | "static_item" | "const_parameter" => {
            let symbol = out.declaration(node, name, node.field("type"), node.field("value"));
            let constant = out.symbol(symbol);
            constant.kind = Kind::Variable;
            constant.visible_from = constant.visible_from.min(node.parent().start());
        }
        "type_parameter" => {
            let default = node.fields("default_type");
            out.type_parameter(name, node.field("bounds").children().chain(default));
        }
        "where_predicate" => {
            out.visit_all(node.parent().parent().fields("type_parameters"));
            out.constrain(node.field("left"), node.field("bounds").children());
        }
        "macro_definition" => macros::definition(out, node),
        "macro_invocation" => return macros::invocation(out, node),
        "attribute" => macros::attribute(out, node),
        "lifetime" | "label" | "visibility_modifier" | "self_parameter" => {
            return out.skip_children(node);
        }
        _ => return type_of(out, node).unwrap_or_else(|| expressions::visit(out, node)),
    }
    ExprId::UNKNOWN
}

/// None for a node that is no type.
fn type_of(out: &mut Extractor, node: Node) -> Option<ExprId> {
    Some(match node.kind() {
        "type_identifier" | "identifier" if node.text() == "Self" => out.this(),
        "type_identifier" => out.with_role(Role::Type, |out| out.name(node)),
        "primitive_type" => out.literal(node.text()),
        "generic_type" | "generic_type_with_turbofish" | "generic_function" => {
            let of = out.visit(node.first());
            let arguments =
                node.field("type_arguments").children().filter(|it| it.kind() != "lifetime");
            let arguments = out.with_role(Role::Type, |out| out.visit_all(arguments));
            let arguments = out.list(&arguments);
            out.expr(Expr::Generic { of, arguments })
        }
        "reference_type" | "pointer_type" | "type_binding" => out.visit_type(node.field("type")),
        "abstract_type" | "dynamic_type" => out.visit_type(node.field("trait")),
        "bracketed_type" | "higher_ranked_trait_bound" => out.visit_type(node.last()),
        "bounded_type" | "trait_bounds" | "qualified_type" => out.both(node.children()),
        "array_type" => out.array_of(node.field("element")),
        "tuple_type" => out.tuple(node.children()),
        "function_type" => {
            out.function_type(node, node.field("parameters").children(), node.field("return_type"))
        }
        "unit_type" | "never_type" => ExprId::NOTHING,
        _ => return None,
    })
}

/// Its fields are named by their positions.
fn tuple_struct(out: &mut Extractor, kind: Kind, node: Node) {
    let symbol = out.define(kind, node, node.field("name"));
    out.describe(symbol, node, node.absent());
    out.inside(symbol, node, node.field("body"), |out| {
        for (position, field) in node.field("body").fields("type").enumerate() {
            let symbol = out.define_at(Kind::Field, field, &position.to_string(), field.start());
            out.symbol(symbol).declared = out.visit_type(field);
        }
    });
}
