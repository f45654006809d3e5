//! JavaScript and TypeScript.

mod expressions;
mod modules;
mod types;

use std::sync::LazyLock;

use regex::Regex;

use super::Rules;
use crate::capabilities::code::extract::{Code, Extractor, Function};
use crate::capabilities::code::facts::{Expr, ExprId, Kind, Spelling, SymbolId};
use crate::capabilities::code::parser::Node;

pub const RULES: Rules = Rules { is_public_by_default: false, is_structural: true, ..Rules::PLAIN };

/// Hides what TypeScript's grammar does not know: `f<typeof import("a")>()` and `export type *`.
pub fn code(text: &str) -> Code<'_> {
    static UNKNOWN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(<\s*typeof\s+import\([^()<>]*\)\s*>)|export\s+(type)\s*\*")
            .expect("it is valid")
    });
    let parts = UNKNOWN.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
    Code::without(text, parts.map(|part| part.range()))
}

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "import_statement" => modules::import(out, node),
        "export_statement" => modules::export(out, node),
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            return defined(out, |out| out.function(Function::new(node, "return_type")));
        }
        "class_declaration" | "abstract_class_declaration" | "class" => {
            return defined(out, |out| class(out, node));
        }
        "method_definition" | "method_signature" | "abstract_method_signature" => method(out, node),
        "public_field_definition" | "field_definition" | "property_signature" => {
            let name = key_of(node.field("name").or(node.field("property")));
            let symbol = declaration(out, node, name, node.field("value"));
            out.symbol(symbol).is_static = node.has("static");
        }
        "formal_parameters" => node.children().for_each(|it| parameter(out, it)),
        "variable_declarator" => variable(out, node),
        "for_in_statement" if node.field("kind").exists() => {
            let collection = if node.has("of") { node.field("right") } else { node.absent() };
            out.for_each(node, node.field("left"), collection);
        }
        "catch_clause" => {
            out.block(node, |out| out.bind(node.field("parameter"), ExprId::UNKNOWN));
        }
        "statement_block" | "for_statement" | "switch_body" => {
            let is_guarded = node.field_name() == "consequence";
            let test =
                if is_guarded { node.parent().field("condition").first() } else { node.absent() };
            out.block(node, |out| narrow(out, test, node.start()));
        }
        "return_statement" => {
            out.returns(node.first());
        }
        _ => return types::visit(out, node).unwrap_or_else(|| expressions::visit(out, node)),
    }
    ExprId::UNKNOWN
}

pub fn bind(out: &mut Extractor, pattern: Node, value: ExprId) {
    match pattern.kind() {
        "identifier" => {
            out.bound(pattern, value);
        }
        "shorthand_property_identifier_pattern" => {
            let member = out.name_at(Some(value), pattern.text(), pattern.start());
            out.spelled(member, Spelling::ShorthandKey);
            if modules::is_module(out, value) {
                out.alias(pattern, pattern, member);
            } else {
                out.bound(pattern, member);
            }
        }
        "pair_pattern" if pattern.field("key").kind() == "property_identifier" => {
            let (member, local) = (out.member(value, pattern.field("key")), pattern.field("value"));
            if modules::is_module(out, value) && local.is_leaf() {
                out.alias(pattern, local, member);
            }
            out.bind(local, member);
        }
        "pair_pattern" => out.bind(pattern.field("value"), ExprId::UNKNOWN),
        "object_pattern" | "rest_pattern" => out.bind_children(pattern, value),
        "array_pattern" => out.bind_items(pattern.children(), value),
        "assignment_pattern" | "object_assignment_pattern" => {
            out.bind(pattern.field("left"), value)
        }
        _ => {
            visit(out, pattern);
        }
    }
}

/// A definition, as a value.
fn defined(out: &mut Extractor, define: impl FnOnce(&mut Extractor) -> SymbolId) -> ExprId {
    let symbol = define(out);
    out.expr(Expr::Symbol(symbol))
}

/// The name in a key, which may be quoted. A computed key has none.
fn key_of(key: Node<'_>) -> Node<'_> {
    match key.kind() {
        "string" => key.first(),
        "computed_property_name" => key.absent(),
        _ => key,
    }
}

fn is_function(node: Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function")
}

fn class(out: &mut Extractor, node: Node) -> SymbolId {
    let heritage = node.child("class_heritage");
    // JavaScript's grammar has the base directly in the heritage.
    let bases = heritage.children().flat_map(|clause| match clause.kind() {
        "implements_clause" => clause.children().collect(),
        _ => vec![clause],
    });
    out.type_definition(Kind::Class, (node, node.field("name"), node.field("body")), bases)
}

fn method(out: &mut Extractor, node: Node) {
    let name = key_of(node.field("name"));
    let symbol = out.function(Function { name, ..Function::new(node, "return_type") });
    let method = out.symbol(symbol);
    method.is_static = node.has("static");
    if name.text() == "constructor" {
        method.kind = Kind::Constructor;
    } else if node.has("get") || node.has("set") {
        method.kind = Kind::Property;
    } else if !name.exists() {
        // It has a `this` of its own, unlike a lambda.
        method.kind = Kind::Method;
    }
}

fn parameter(out: &mut Extractor, node: Node) {
    let pattern = node.field("pattern").or(node.field("left")).or(node);
    if pattern.kind() == "this" {
        return;
    }
    let is_variadic = pattern.kind() == "rest_pattern";
    let pattern = if is_variadic { pattern.first() } else { pattern };
    let symbol = out.parameter_pattern(node, pattern, node.field("type"));
    let default = node.field("value").or(node.field("right"));
    let value = out.visit(default);
    let parameter = out.symbol(symbol);
    parameter.is_variadic = is_variadic;
    parameter.is_optional = default.exists() || node.kind() == "optional_parameter";
    parameter.value = value;
    if node.has("accessibility_modifier") || node.has("readonly") {
        let declared = parameter.declared;
        out.assign_field(node, pattern, declared, value);
    }
}

fn variable(out: &mut Extractor, node: Node) {
    let (name, value) = (node.field("name"), node.field("value"));
    if name.kind() != "identifier" {
        let declared = out.instance_of(node.field("type"));
        let value = out.visit(value);
        return out.bind(name, declared.or(value));
    }
    if modules::starts_with_require(value) {
        return modules::require_into(out, node, name, value);
    }
    let symbol = declaration(out, node, name, value);
    // A function that stands above a variable may still use it.
    let block = node.parent().parent();
    let variable = out.symbol(symbol);
    variable.visible_from = variable.visible_from.min(block.start());
    if node.parent().kind() == "variable_declaration" {
        (variable.visible_from, variable.visible_to) = (0, u32::MAX);
    }
}

/// A variable or a field. One that is given a function is that function.
fn declaration(out: &mut Extractor, node: Node, name: Node, value: Node) -> SymbolId {
    if !is_function(value) || !name.exists() {
        return out.declaration(node, name, node.field("type"), value);
    }
    let symbol = named_function(out, node, name, value);
    out.symbol(symbol).context = out.instance_of(node.field("type"));
    symbol
}

/// Defines `name` as the function expression that `node` gives it.
fn named_function(out: &mut Extractor, node: Node, name: Node, function: Node) -> SymbolId {
    let kind = if out.is_in_type_body() { Kind::Method } else { Kind::Function };
    let symbol = out.define(kind, node, name);
    out.describe(symbol, node, function.field("body"));
    read_function(out, symbol, function);
    out.skip(function);
    symbol
}

fn read_function(out: &mut Extractor, symbol: SymbolId, function: Node) {
    out.read_function(symbol, Function::new(function, "return_type"), |out| {
        let (own_name, only) = (function.field("name"), function.field("parameter"));
        if own_name.exists() {
            let itself = out.expr(Expr::Symbol(symbol));
            out.alias(own_name, own_name, itself);
        }
        if only.exists() {
            out.parameter(only, only, only.absent());
        }
    });
}

/// Applies `name instanceof Type`.
fn narrow(out: &mut Extractor, test: Node, from: u32) {
    if test.has("instanceof") && test.field("left").kind() == "identifier" {
        let of = out.visit(test.field("right"));
        let declared = out.instance(of);
        out.narrow(test.field("left"), from, declared);
    }
}
