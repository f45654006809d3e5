//! C and C++.
//!
//! A pointer is recorded as an array, so that `*p`, `p[0]` and `p->` all lead to its item.

mod declarations;
mod macros;
pub(super) mod preprocessor;

use self::declarations::Declarator;
pub use self::macros::code;
use super::Rules;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{
    Access, Expr, ExprId, ImportKind, Kind, Part, Role, ScopeId,
};
use crate::capabilities::code::parser::Node;

pub const RULES: Rules = Rules {
    has_namespaces: true,
    sees_outer_namespaces: true,
    reopens: true,
    has_implicit_this: true,
    has_overloads: true,
    has_extensions: true,
    is_closed: true,
    ..Rules::PLAIN
};

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "preproc_include" => include(out, node),
        "preproc_def" | "preproc_function_def" => define_macro(out, node),
        // What the other namespaces hold is seen around them.
        "namespace_definition" if node.field("name").exists() && !node.has("inline") => {
            out.namespace(node, node.field("name"), "::", node.field("body"));
        }
        "namespace_definition" => {
            out.skip(node.field("name"));
        }
        "namespace_alias_definition" => {
            let target = out.path(
                node.last().descendants().filter(|name| name.kind() == "namespace_identifier"),
            );
            alias(out, node, node.field("name"), target);
        }
        "using_declaration" => using(out, node),
        "alias_declaration" | "concept_definition" => {
            out.type_alias(node, node.field("name"), node.field("type"));
        }
        "template_declaration" => {
            // A function or a class reads the parameters in its own scope. Others leave them to the block.
            out.visit(node.last());
            out.block(node, |_| {});
        }
        "type_parameter_declaration"
        | "variadic_type_parameter_declaration"
        | "optional_type_parameter_declaration" => {
            out.type_parameter(node.field("name").or(node.first()), []);
        }
        "struct_specifier" | "union_specifier" | "class_specifier" | "enum_specifier" => {
            return declarations::type_specifier(out, node);
        }
        "enumerator" => declarations::enumerator(out, node),
        "type_definition" => declarations::typedef(out, node),
        "function_definition" | "declaration" | "field_declaration" => {
            declarations::declaration(out, node)
        }
        "parameter_declaration"
        | "optional_parameter_declaration"
        | "variadic_parameter_declaration" => {
            declarations::other_parameter(out, node);
        }
        "field_initializer" => field_initializer(out, node),
        "for_range_loop" => {
            out.block(node, |out| {
                let declarator = Declarator::new(node.field("declarator"));
                let item = out.part_of(node.field("right"), Part::Item);
                declarations::local(out, node, &declarator, item);
            });
        }
        // The C grammar reads `TEST(a, b) { … }` as a call and a block.
        "compound_statement" if !out.is_local() => {
            declarations::macro_block(out, node.previous().child("call_expression"), node);
        }
        "compound_statement" | "for_statement" | "if_statement" | "while_statement"
        | "switch_statement" | "catch_clause" => {
            out.block(node, |_| {});
        }
        "return_statement" => {
            out.returns(node.first());
        }
        "attribute_declaration" => {
            out.skip_children(node);
        }
        _ => return expression(out, node),
    }
    ExprId::UNKNOWN
}

pub fn bind(out: &mut Extractor, pattern: Node, value: ExprId) {
    if pattern.kind() == "structured_binding_declarator" {
        out.bind_items(pattern.children(), value);
    } else {
        out.bound(pattern, value);
    }
}

fn expression(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "identifier" | "qualified_identifier" | "template_function" | "template_type" => {
            path(out, None, node)
        }
        // In a type descriptor the grammar may have taken a value for a type, as in `array<int, size>`.
        "type_identifier" if node.parent().kind() == "type_descriptor" => out.name(node),
        "type_identifier" => qualifier(out, None, node),
        "field_identifier" => out.member(ExprId::UNKNOWN, node),
        "primitive_type" | "sized_type_specifier" => out.literal(node.text()),
        "type_descriptor" => Declarator::new(node.field("declarator")).declared_type(out, node),
        "decltype" => {
            let value = out.with_role(Role::Value, |out| out.visit(node.first()));
            out.expr(Expr::TypeOf(value))
        }
        "this" => {
            let this = out.this();
            pointer_to(out, this)
        }
        "field_expression" => {
            let object = out.visit(node.field("argument"));
            let object = if node.has("->") { out.part(object, Part::Item) } else { object };
            let field = node.field("field");
            let receiver = (field.kind() != "qualified_identifier").then_some(object);
            path(out, receiver, field)
        }
        "offsetof_expression" => {
            let object = out.instance_of(node.field("type"));
            out.member(object, node.field("member"))
        }
        "pointer_expression" if node.has("*") => out.part_of(node.field("argument"), Part::Item),
        "pointer_expression" => {
            let value = out.visit(node.field("argument"));
            pointer_to(out, value)
        }
        "subscript_expression" => out.index(node.field("argument"), [node.last()]),
        "call_expression" => call(out, node),
        "new_expression" => {
            let of = out.visit_type(node.field("type"));
            let instance = out.construct(of, node.field("arguments"));
            pointer_to(out, instance)
        }
        "cast_expression" => out.instance_of(node.field("type")),
        "compound_literal_expression" => {
            let instance = out.instance_of(node.field("type"));
            initializer(out, node.field("value"), instance);
            instance
        }
        "lambda_expression" => {
            let declarator = node.field("declarator");
            let returns = declarator.child("trailing_return_type").first();
            let function =
                Function { node, name: node.absent(), returns, body: node.field("body") };
            let symbol =
                out.function_with(function, |out| declarations::parameters(out, declarator));
            out.expr(Expr::Symbol(symbol))
        }
        "lambda_capture_initializer" => {
            out.declaration(node, node.field("left"), node.absent(), node.field("right"));
            ExprId::UNKNOWN
        }
        "conditional_expression" => {
            out.either([node.field("consequence"), node.field("alternative")])
        }
        "parenthesized_expression" | "dependent_type" => out.visit_rest(node),
        "assignment_expression" | "update_expression" => out.visit(node.first()),
        "number_literal" if node.text().bytes().all(|byte| byte.is_ascii_digit()) => {
            out.literal("int")
        }
        "true" | "false" => out.literal("bool"),
        "null" => ExprId::NOTHING,
        _ => ExprId::UNKNOWN,
    }
}

/// A name with its scopes and template arguments.
fn path(out: &mut Extractor, receiver: Option<ExprId>, node: Node) -> ExprId {
    out.once(node, |out| match node.kind() {
        "qualified_identifier" => {
            let scope = node.field("scope");
            let outer = if scope.exists() {
                qualifier(out, receiver, scope)
            } else {
                out.namespace_named("")
            };
            path(out, Some(outer), node.last())
        }
        "template_type" | "template_function" | "template_method" => {
            let (name, arguments) = (node.field("name"), node.field("arguments"));
            let of = path(out, receiver, name);
            let generic = out.generic(of, arguments);
            if !matches!(name.text(), "unique_ptr" | "shared_ptr") {
                return generic;
            }
            let item = out.instance_of(arguments.first());
            pointer_to(out, item)
        }
        "dependent_name" => path(out, receiver, node.first()),
        "destructor_name" | "operator_name" | "decltype" => ExprId::UNKNOWN,
        _ => match receiver {
            Some(receiver) => out.member(receiver, node),
            None => out.name(node),
        },
    })
}

/// A name that can only be that of a type or a namespace, unless a macro stands for one.
fn qualifier(out: &mut Extractor, receiver: Option<ExprId>, node: Node) -> ExprId {
    let name = out.with_role(Role::Type, |out| path(out, receiver, node));
    if macros::is_macro(node.text()) { name } else { out.accessed(name, Access::Qualifier) }
}

fn pointer_to(out: &mut Extractor, item: ExprId) -> ExprId {
    if item.is_known() { out.container("Array", &[item]) } else { item }
}

fn call(out: &mut Extractor, node: Node) -> ExprId {
    let function = node.field("function");
    let template =
        if function.kind() == "qualified_identifier" { function.last() } else { function };
    let argument = template.field("arguments").first();
    let callee = out.visit(function);
    let result = out.call(callee, node.field("arguments"));
    match template.field("name").text() {
        "static_cast" | "dynamic_cast" | "reinterpret_cast" | "const_cast" => {
            out.instance_of(argument)
        }
        "make_unique" | "make_shared" => {
            let item = out.instance_of(argument);
            pointer_to(out, item)
        }
        _ => result,
    }
}

/// Reads the value that `object` is given, which may name its fields: `{ .a.b = 1 }`.
fn initializer(out: &mut Extractor, node: Node, object: ExprId) -> ExprId {
    if node.kind() != "initializer_list" {
        return out.visit(node);
    }
    out.once(node, |out| {
        let item = out.part(object, Part::Item);
        for child in node.children() {
            if child.kind() != "initializer_pair" {
                initializer(out, child, item);
                continue;
            }
            let target = child.fields("designator").fold(object, |outer, designator| {
                match designator.kind() {
                    "field_designator" => out.member(outer, designator.first()),
                    "field_identifier" => out.member(outer, designator),
                    _ => out.part(outer, Part::Item),
                }
            });
            initializer(out, child.field("value"), target);
        }
        ExprId::UNKNOWN
    })
}

/// What follows a constructor's `:` names a field or a base, and never a parameter.
fn field_initializer(out: &mut Extractor, node: Node) {
    let name = node.first();
    let parameters = node.parent().parent().field("declarator").field("parameters");
    let is_shadowed =
        parameters.descendants().any(|it| it.kind() == "identifier" && it.text() == name.text());
    let receiver = is_shadowed.then(|| out.this());
    path(out, receiver, name);
}

fn include(out: &mut Extractor, node: Node) {
    let file = node.field("path");
    let kind = match file.kind() {
        "string_literal" => ImportKind::File,
        "system_lib_string" => ImportKind::Plain,
        _ => return,
    };
    let (_, module) = out.import_string(kind, file);
    out.wildcard(node, module);
}

fn using(out: &mut Extractor, node: Node) {
    let target = out.with_role(Role::Import, |out| out.visit(node.last()));
    if node.has("namespace") || node.has("enum") {
        out.wildcard(node, target);
    } else if !out.is_in_type_body() {
        let name = node.descendants().filter(|name| name.kind() == "identifier").last();
        if let Some(name) = name.filter(|name| name.end() == node.last().end()) {
            alias(out, node, name, target);
        }
    }
}

fn alias(out: &mut Extractor, statement: Node, name: Node, target: ExprId) {
    let symbol = out.alias(statement, name, target);
    if declarations::is_in_header(statement) {
        let scope = out.symbol(symbol).scope;
        out.symbol(symbol).namespace = out.facts().scopes[scope].namespace;
    }
}

/// A macro is global, wherever it is defined.
fn define_macro(out: &mut Extractor, node: Node) {
    let (parameters, body) = (node.field("parameters"), node.field("value"));
    let symbol = out.define(Kind::Macro, node, node.field("name"));
    out.describe(symbol, node, if body.text().contains('\n') { body } else { node.absent() });
    let global = out.intern("");
    let defined = out.symbol(symbol);
    defined.scope = ScopeId::FILE;
    defined.namespace = Some(global);
    (defined.visible_from, defined.visible_to) = (0, u32::MAX);
    // The node takes in the line break.
    defined.end = node.place_of(node.text().trim_end().len());
    out.inside(symbol, node, body, |out| {
        for parameter in parameters.children() {
            out.parameter(parameter, parameter, node.absent());
        }
        // A macro without parameters may stand for any function.
        if !parameters.exists() || parameters.has("...") {
            declarations::variadic_parameter(out, node);
        }
        macro_body(out, body);
    });
}

/// The grammar leaves it as text.
fn macro_body(out: &mut Extractor, body: Node) {
    let text = body.text();
    for word in preprocessor::words(text).filter(|word| macros::is_name(word.text)) {
        let (before, after) = (text[..word.start].trim_end(), text[word.end()..].trim_start());
        let is_uncertain = [".", "->", "::", "##"].iter().any(|&sign| before.ends_with(sign))
            || after.starts_with("##");
        let receiver = is_uncertain.then_some(ExprId::UNKNOWN);
        let role = if after.starts_with('(') { Role::Call } else { Role::Value };
        out.with_role(role, |out| out.name_at(receiver, word.text, body.place_of(word.start)));
    }
}
