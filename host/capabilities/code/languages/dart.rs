//! Dart.

use std::iter::successors;

use super::Rules;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{ExprId, ImportKind, Kind, Part, Role, ScopeId, SymbolId};
use crate::capabilities::code::parser::Node;

pub const RULES: Rules =
    Rules { has_implicit_this: true, has_extensions: true, is_closed: true, ..Rules::PLAIN };

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "source_file" => {
            out.visit_rest(node);
            hide_private_names(out);
        }
        "import_specification" | "library_export" => import(out, node),
        "part_directive" | "part_of_directive" if node.has("uri") => {
            let (_, file) = out.import_string(ImportKind::Plain, node.child("uri"));
            let wildcard = out.wildcard(node, file);
            wildcard.takes_private = true;
            wildcard.is_exported = node.kind() == "part_directive";
        }
        "class_declaration" => class(out, Kind::Class, node),
        "mixin_declaration" => class(out, Kind::Interface, node),
        "enum_declaration" | "extension_type_declaration" => class(out, Kind::Type, node),
        "extension_declaration" => extension(out, node),
        "enum_entry" => {
            let value = out.this();
            let symbol = out.variable(node, node.field("name"), ExprId::UNKNOWN, value);
            out.symbol(symbol).is_static = true;
            out.member(
                value,
                node.find(|it| it.kind() == "identifier" && it.previous().kind() == "."),
            );
        }
        "type_alias" => {
            return out.type_alias(node, node.child("type_identifier"), node.child("=").next());
        }
        kind if kind.ends_with("declaration") && signature_of(node).exists() => function(out, node),
        "type_parameter" => return out.type_parameter(node.field("name"), node.fields("bound")),
        "formal_parameter" => parameter(out, node),
        "field_initializer" => {
            let this = out.this();
            out.member(this, node.field("name"));
        }
        "initializer_list_entry" | "redirection" if node.has("arguments") => {
            let class = out.visit(node.child("super").or(node.child("this")));
            let constructor = out.member(class, node.child("identifier")).or(class);
            call(out, constructor, node.child("arguments"));
        }
        "initialized_variable_declaration" | "extension_type_representation" => {
            variable(out, node, node)
        }
        "initialized_identifier" | "static_final_declaration" => {
            let list = node.parent();
            variable(out, if list.kind().ends_with("_list") { list.parent() } else { list }, node);
        }
        "identifier_list" => node.children().for_each(|name| variable(out, node.parent(), name)),
        "pattern_variable_declaration" => {
            let value = out.visit(node.child("=").next());
            out.bind(node.child("=").previous(), value);
        }
        "for_statement" | "for_element" if node.has("in") => for_in(out, node),
        "catch_clause" => {
            let caught =
                if node.previous().kind() == "type" { node.previous() } else { node.absent() };
            out.block(node.next(), |out| {
                out.declaration(node, node.field("exception"), caught, node.absent());
                for name in node.fields("stack_trace") {
                    out.variable(node, name, ExprId::UNKNOWN, ExprId::UNKNOWN);
                }
            });
        }
        "block"
        | "for_statement"
        | "for_element"
        | "if_element"
        | "switch_statement_case"
        | "switch_expression_case" => {
            out.block(node, |_| {});
        }
        "if_statement" if node.has("case") => {
            out.block(node, |_| {});
        }
        "return_statement" => return out.returns(node.child("return").next()),
        "labeled_statement" => return out.skip(node.child("identifier")),
        "label" | "break_statement" | "continue_statement" | "dotted_identifier_list" => {
            return out.skip_children(node);
        }
        kind if kind.ends_with("_pattern") => bind(out, node, ExprId::UNKNOWN),
        _ => return expression(out, node),
    }
    ExprId::UNKNOWN
}

pub fn bind(out: &mut Extractor, pattern: Node, value: ExprId) {
    match pattern.kind() {
        "variable_pattern" => {
            let declared = out.visit_type(pattern.child("type"));
            out.variable(pattern, pattern.field("name"), declared, value);
        }
        "constant_pattern" => {
            out.path(pattern.children_of("identifier"));
        }
        "record_pattern" if !pattern.has("label") && !pattern.has(":") => {
            out.bind_items(pattern.children(), value)
        }
        "object_pattern" => {
            let class = named_type(out, pattern);
            let object = out.instance(class);
            for field in pattern.children().filter(|it| it.kind().ends_with("_pattern")) {
                // `:var a` is short for `a: var a`.
                let value = if field.previous().kind() == "label" {
                    out.member(object, field.previous().first())
                } else {
                    let name =
                        field.descendants().find(|it| it.kind() == "identifier").unwrap_or(field);
                    out.implied(Some(object), name.text(), name.start())
                };
                out.bind(field, value);
            }
        }
        _ => {}
    }
}

fn expression(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "this" => out.this(),
        "identifier_dollar_escaped" if node.text() == "this" => out.this(),
        "super" => out.super_object(),
        "identifier" | "identifier_dollar_escaped" => out.name(node),
        "qualified_name" => out.path(node.children()),
        "type" if node.text() == "dynamic" => out.skip_children(node),
        "type" if node.has("type_identifier") => named_type(out, node),
        "type_identifier" => out.with_role(Role::Type, |out| out.name(node)),
        "function_type" => {
            let parameters = node.child("parameter_type_list").children_of("normal_parameter_type");
            out.function_type(node, parameters, node.child("type"))
        }
        "typed_identifier" => {
            out.skip(node.field("name"));
            out.visit(node.field("type"))
        }
        "type" | "normal_parameter_type" => out.visit_rest(node),
        "index_expression" | "null_aware_index_expression" => {
            out.index(node.field("object"), [node.field("index")])
        }
        "cascade_call_expression" if node.field("property").exists() => {
            let method = cascade_member(out, node.field("property"));
            call(out, method, node.field("arguments"))
        }
        "cascade_selector" if !node.has("[") => cascade_member(out, node.first()),
        _ if node.field("property").exists() => out.member_in(node, "object", "property"),
        "static_member_shorthand" => out.member(ExprId::UNKNOWN, node.first()),
        "instantiation_expression" => {
            let of = out.visit(node.field("function"));
            out.generic(of, node.field("type_arguments"))
        }
        "call_expression"
        | "cascade_call_expression"
        | "new_expression"
        | "const_object_expression" => {
            let callee = out.visit(node.field("function").or(node.field("type")));
            let callee = out.member(callee, node.field("constructor")).or(callee);
            call(out, callee, node.field("arguments"))
        }
        "constructor_invocation" => {
            let class = named_type(out, node);
            let constructor = out.member(class, node.field("constructor"));
            call(out, constructor, node.field("arguments"))
        }
        "named_argument" => out.named_argument(node.first().first(), node.first().next()),
        "function_expression" => {
            let body = node.field("body");
            out.lambda(Function {
                body: body.child("block").or(body),
                ..Function::new(node, "return_type")
            })
        }
        "function_body" | "function_expression_body" => out.visit(node.child("=>").next()),
        "type_test_expression" => promote(out, node),
        "type_cast_expression" => out.instance_of(node.last().last()),
        "await_expression" => out.part_of(node.first(), Part::Inner),
        "if_null_expression" => out.either(node.children()),
        "conditional_expression" => {
            out.either([node.field("consequence"), node.field("alternative")])
        }
        "cascade" | "null_assertion_expression" | "cascade_null_assertion_expression" => {
            out.visit(node.find(|_| true))
        }
        "unary_expression" | "parenthesized_expression" => out.visit(node.first()),
        "list_literal" if node.has("type_arguments") => {
            out.array_of(node.child("type_arguments").first())
        }
        "list_literal" => out.array(node),
        "string_literal" => out.literal("String"),
        "decimal_integer_literal" => out.literal("int"),
        "true" | "false" => out.literal("bool"),
        "null_literal" | "throw_expression" => ExprId::NOTHING,
        _ => ExprId::UNKNOWN,
    }
}

/// A library keeps to itself what it imports, and the names that start with an underscore.
fn hide_private_names(out: &mut Extractor) {
    let facts = out.facts();
    let private = facts.symbols.iter().filter(|(symbol, it)| {
        facts.name_of(*symbol).starts_with('_')
            || (it.kind == Kind::Import && it.scope == ScopeId::FILE)
    });
    let private: Vec<SymbolId> = private.map(|(symbol, _)| symbol).collect();
    for symbol in private {
        out.symbol(symbol).is_public = false;
    }
}

fn import(out: &mut Extractor, node: Node) {
    let (uris, prefix) = (node.field("uri"), node.field("alias"));
    let (import, file) = out.import_string(ImportKind::Plain, uris.child("uri").or(uris));
    for alternative in uris.children_of("configuration_uri") {
        out.import_string(ImportKind::Plain, alternative.child("uri"));
    }
    let is_export = node.kind() == "library_export";
    for combinator in node.children_of("combinator") {
        for name in combinator.children() {
            let target = out.with_role(Role::Import, |out| out.member(file, name));
            if combinator.has("show") && !prefix.exists() {
                let symbol = out.bind_import(import, node, name, target);
                if is_export {
                    out.export(symbol);
                }
            }
        }
    }
    if prefix.exists() {
        out.bind_import(import, node, prefix, file);
    } else if !node.children_of("combinator").any(|it| it.has("show")) {
        let wildcard = out.wildcard(node, file);
        wildcard.is_visible = !is_export;
        wildcard.is_exported = is_export;
    }
}

/// The type that the children of a node name, as in `prefix.Map<K, V>`.
fn named_type(out: &mut Extractor, node: Node) -> ExprId {
    let of = out.with_role(Role::Type, |out| out.path(node.children_of("type_identifier")));
    out.generic(of, node.child("type_arguments"))
}

fn class(out: &mut Extractor, kind: Kind, node: Node) {
    let application = node.child("mixin_application_class");
    let head = application.child("mixin_application").or(node);
    let extended = node.field("superclass").or(head);
    // A later mixin overrides an earlier one, and all override the superclass.
    let mut bases: Vec<Node> =
        extended.children_of("type").chain(extended.child("mixins").children()).collect();
    bases.reverse();
    bases.extend(head.child("interfaces").children());
    let name = node.field("name").or(application);
    out.type_definition(kind, (node, name.child("identifier").or(name), node.field("body")), bases);
}

fn extension(out: &mut Extractor, node: Node) {
    let name = node.field("name");
    out.skip(name);
    let symbol = out.extension((node, node.field("class"), node.field("body")), []);
    // Its static members are reached through its name.
    if name.exists() {
        let alias = out.define(Kind::Alias, node, name);
        out.symbol(alias).declared = out.symbol(symbol).owner;
    }
}

fn signature_of(declaration: Node<'_>) -> Node<'_> {
    let signature = declaration.find(|child| child.kind().ends_with("_signature"));
    if signature.kind() == "method_signature" {
        signature.find(|it| it.kind().ends_with("_signature"))
    } else {
        signature
    }
}

fn function(out: &mut Extractor, node: Node) {
    let (signature, body) = (signature_of(node), node.child("function_body"));
    let name = signature.fields("name").last().unwrap_or(signature.field("operator"));
    let returns = match signature.kind() {
        "setter_signature" => signature.field("parameters").first().child("type"),
        _ => signature.field("return_type"),
    };
    let symbol = out.function(Function { node, name, returns, body: body.child("block").or(body) });
    out.symbol(symbol).is_static = signature.parent().has("static");
    if matches!(signature.kind(), "getter_signature" | "setter_signature") {
        out.symbol(symbol).kind = Kind::Property;
    } else if signature.kind().ends_with("constructor_signature") {
        out.describe(symbol, node, signature.next().or(body));
        if signature.fields("name").count() == 1 {
            out.symbol(symbol).kind = Kind::Constructor;
        } else {
            // A named constructor is called as a static method is.
            out.symbol(symbol).is_static = true;
            out.symbol(symbol).value = out.this();
        }
    }
}

fn parameter(out: &mut Extractor, node: Node) {
    let absent = node.absent();
    let forwarded = node.child("field_formal_parameter").or(node.child("super_formal_parameter"));
    let signature = node.child("formal_parameter_list");
    let declared = if signature.exists() { absent } else { node.child("type") };
    let symbol = out.parameter(node, node.child("identifier"), declared);
    out.symbol(symbol).is_optional = node.parent().kind() == "optional_formal_parameters";
    // `this.a` has no name of its own, so that `a` means the field wherever it is written.
    if forwarded.exists() {
        let object = out.visit(forwarded.child("this").or(forwarded.child("super")));
        out.symbol(symbol).value = out.member(object, forwarded.field("name"));
    }
    if signature.exists() {
        let function =
            Function { node: signature, name: absent, returns: node.child("type"), body: absent };
        out.symbol(symbol).declared = out.lambda(function);
    }
}

fn variable(out: &mut Extractor, statement: Node, declarator: Node) {
    let name = declarator.field("name").or(declarator);
    let value = declarator.field("value");
    let symbol = out.declaration(statement, name, statement.child("type"), value);
    out.symbol(symbol).is_static = statement.has("static");
    if out.symbol(symbol).signature.is_some() {
        out.describe(symbol, statement, declarator.child("="));
    } else {
        out.symbol(symbol).visible_from = value.or(name).end();
    }
}

fn for_in(out: &mut Extractor, node: Node) {
    let (name, collection) = (node.field("name"), node.field("value"));
    out.block(node, |out| {
        let item = out.part_of(collection, Part::Item);
        if name.exists() {
            let declared = out.visit_type(node.child("type"));
            out.variable(collection, name, declared, item);
        }
        out.bind(node.find(|it| it.kind().ends_with("_pattern")), item);
    });
}

fn call(out: &mut Extractor, callee: ExprId, list: Node) -> ExprId {
    let is_argument = |it: &Node| it.kind() == "this" || (it.is_named() && !it.is_comment());
    let arguments = out.with_role(Role::Value, |out| {
        out.visit_all(list.tokens_and_children().filter(is_argument))
    });
    out.call_with(callee, &arguments)
}

/// The `b` of `a..b`.
fn cascade_member(out: &mut Extractor, name: Node) -> ExprId {
    let around = successors(Some(name), |it| Some(it.parent()));
    let cascade = around
        .take_while(|it| it.exists())
        .find(|it| it.kind() == "cascade")
        .unwrap_or(name.absent());
    let receiver = out.visit(cascade.find(|_| true));
    out.member(receiver, name)
}

/// Gives `a` the type `B` in the code that only runs if `a is B` holds.
fn promote(out: &mut Extractor, test: Node) -> ExprId {
    let name = test.first();
    let is_negated = test.last().child("is_operator").has("!");
    let joiner = if is_negated { "logical_or_expression" } else { "logical_and_expression" };
    let mut condition = test;
    while condition.parent().kind() == joiner
        || condition.parent().kind() == "parenthesized_expression"
    {
        condition = condition.parent();
    }
    let mut ranges = vec![(test.end(), condition.end())];
    let choice = condition.parent();
    if choice.first().index() == condition.index() {
        let (consequence, alternative) = (choice.field("consequence"), choice.field("alternative"));
        let branch = if is_negated { alternative } else { consequence };
        ranges.push((branch.start(), branch.end()));
        let last = if consequence.kind() == "block" { consequence.last() } else { consequence };
        let leaves =
            matches!(last.kind(), "return_statement" | "break_statement" | "continue_statement");
        if is_negated && (leaves || last.first().kind() == "throw_expression") {
            ranges.push((choice.end(), choice.parent().end()));
        }
    }
    let declared = out.visit_type(test.last().last());
    for (from, to) in
        ranges.into_iter().filter(|(from, to)| from < to && name.kind() == "identifier")
    {
        out.narrow(name, from, declared);
        let narrowed = SymbolId::new(out.facts().symbols.len() as u32 - 1);
        out.symbol(narrowed).visible_to = to;
    }
    out.literal("bool")
}
