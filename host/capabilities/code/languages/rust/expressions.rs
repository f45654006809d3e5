//! Expressions, statements and patterns.

use super::uses;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{Access, Expr, ExprId, Part, Role, Spelling};
use crate::capabilities::code::parser::Node;

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    let value = node.field("value");
    match node.kind() {
        "identifier" => out.name(node),
        "self" if node.field_name() != "path" => out.this(),
        "self" | "super" | "crate" => uses::module_named(out, &[node]),
        "scoped_identifier" | "scoped_type_identifier" => path(out, node),
        "field_expression" => {
            let is_called = node.field_name() == "function";
            let member = out.member_in(node, "value", "field");
            out.accessed(member, if is_called { Access::Method } else { Access::Field })
        }
        "call_expression" => {
            let callee = out.visit(node.field("function"));
            out.call(callee, node.field("arguments"))
        }
        "struct_expression" => struct_literal(out, node),
        "closure_expression" => {
            let symbol = out.function_with(Function::new(node, "return_type"), |out| {
                for pattern in node.field("parameters").children() {
                    if pattern.kind() == "parameter" {
                        out.visit(pattern);
                    } else {
                        out.parameter_pattern(pattern, pattern, pattern.absent());
                    }
                }
            });
            out.expr(Expr::Symbol(symbol))
        }
        "let_declaration" | "let_condition" => {
            let (declared, value) = (out.instance_of(node.field("type")), out.visit(value));
            out.bind(node.field("pattern"), declared.or(value));
            ExprId::NOTHING
        }
        "for_expression" => out.for_each(node, node.field("pattern"), value),
        "if_expression" => {
            // What the condition binds is not seen after `else`.
            let consequence = node.field("consequence");
            out.block_until(node.start(), consequence.end(), |out| {
                out.visit_all([node.field("condition"), consequence])
            });
            any_branch(out, [consequence].into_iter().chain(node.fields("alternative")))
        }
        "match_expression" => {
            let subject = out.visit(value);
            let arms = node.field("body").children_of("match_arm");
            let arms: Vec<_> = arms.inspect(|arm| match_arm(out, *arm, subject)).collect();
            any_branch(out, arms)
        }
        "block" | "while_expression" => out.block(node, |_| {}),
        "async_block" => {
            let output = out.visit_rest(node);
            out.container("Future", &[output])
        }
        // Only a macro's arguments stand at the top of a text, and they keep their value.
        "expression_statement" if node.has(";") && node.parent().kind() != "source_file" => {
            ExprId::NOTHING
        }
        "return_expression" => out.returns(node.first()),
        "break_expression" | "continue_expression" | "unit_expression" => ExprId::NOTHING,
        "try_expression" => out.part_of(node.first(), Part::Inner),
        "await_expression" => out.part_of(node.first(), Part::Awaited),
        "index_expression" => out.index(node.first(), [node.last()]),
        "type_cast_expression" => out.instance_of(node.field("type")),
        "tuple_expression" => out.tuple(node.children()),
        "array_expression" => {
            let item = out.visit(node.first());
            out.container("Array", &[item])
        }
        "range_expression" => out.literal("Range"),
        "string_literal" | "raw_string_literal" => out.literal("str"),
        "integer_literal" => out.literal("usize"),
        "binary_expression" => out.visit(node.field("left")),
        "reference_expression"
        | "unary_expression"
        | "parenthesized_expression"
        | "unsafe_block"
        | "else_clause"
        | "expression_statement"
        | "source_file" => out.visit_rest(node),
        _ => ExprId::UNKNOWN,
    }
}

pub fn bind(out: &mut Extractor, pattern: Node, value: ExprId) {
    match pattern.kind() {
        // By convention, such a name is a constant or a variant.
        "identifier" if pattern.text().starts_with(char::is_uppercase) => {
            out.name(pattern);
        }
        "identifier" => {
            out.bound(pattern, value);
        }
        "tuple_pattern" => out.bind_items(pattern.children(), value),
        "tuple_struct_pattern" => {
            let variant = pattern.field("type");
            let instance = out.instance_of(variant);
            for (position, field) in pattern.children().skip(1).enumerate() {
                let inner = match variant.text() {
                    "Some" | "Ok" | "Ready" | "Poll::Ready" => out.part(value, Part::Inner),
                    "Err" => out.part(value, Part::Nth(1)),
                    _ => out.implied(Some(instance), &position.to_string(), field.start()),
                };
                out.bind(field, inner);
            }
        }
        "struct_pattern" => {
            let instance = out.instance_of(pattern.field("type"));
            for field in pattern.children_of("field_pattern") {
                let (name, inner) = (field.field("name"), field.field("pattern"));
                let member = out.name_at(Some(instance), name.text(), name.start());
                out.accessed(member, Access::Field);
                if inner.exists() {
                    out.bind(inner, member);
                } else {
                    out.spelled(member, Spelling::ShorthandKey);
                    out.bound(name, member);
                }
            }
        }
        "slice_pattern" => {
            let item = out.part(value, Part::Item);
            out.bind_children(pattern, item);
        }
        "match_pattern" => {
            out.bind(pattern.find(|it| it.field_name() != "condition" && it.is_named()), value)
        }
        "ref_pattern" | "mut_pattern" | "reference_pattern" | "or_pattern" | "captured_pattern" => {
            out.bind_children(pattern, value);
        }
        _ => {
            super::visit(out, pattern);
        }
    }
}

fn path(out: &mut Extractor, node: Node) -> ExprId {
    let (qualifier, name) = (node.field("path"), node.field("name"));
    if name.kind() == "super" {
        let names: Vec<_> = node.descendants().filter(|it| it.is_named() && it.is_leaf()).collect();
        out.skip_children(node);
        return uses::module_named(out, &names);
    }
    if !qualifier.exists() {
        return out.name(name);
    }
    let qualifier = out.with_role(Role::Type, |out| out.visit(qualifier));
    out.accessed(qualifier, Access::Qualifier);
    let member = out.member(qualifier, name);
    if name.kind() == "type_identifier" {
        out.in_role(member, Role::Type);
    }
    out.accessed(member, Access::Path)
}

fn struct_literal(out: &mut Extractor, node: Node) -> ExprId {
    let instance = out.instance_of(node.field("name"));
    for field in node.field("body").children() {
        let name = field.field("field").or(field.child("identifier"));
        if field.kind() == "base_field_initializer" || !name.exists() {
            continue;
        }
        let member = out.name_at(Some(instance), name.text(), name.start());
        out.accessed(member, Access::Field);
        if field.kind() == "shorthand_field_initializer" {
            out.spelled(member, Spelling::ShorthandKey);
            let variable = out.name(name);
            out.spelled(variable, Spelling::ShorthandValue);
        }
    }
    instance
}

fn match_arm(out: &mut Extractor, arm: Node, subject: ExprId) {
    out.once(arm, |out| out.block(arm, |out| out.bind(arm.field("pattern"), subject)));
}

/// All branches have one type, so any whose value is known will do.
fn any_branch<'t>(out: &mut Extractor, branches: impl IntoIterator<Item = Node<'t>>) -> ExprId {
    let mut values = out.visit_all(branches);
    values.retain(|value| value.is_known());
    out.either_of(&values)
}
