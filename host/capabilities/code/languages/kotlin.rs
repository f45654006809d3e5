//! Kotlin.

use std::iter::successors;

use super::Rules;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{Access, Expr, ExprId, Kind, Role, SymbolId};
use crate::capabilities::code::parser::Node;

/// It is not closed, because a bare name in a lambda may be a member of an implicit receiver.
pub const RULES: Rules = Rules {
    has_namespaces: true,
    has_implicit_this: true,
    has_overloads: true,
    has_extensions: true,
    ..Rules::PLAIN
};

/// Standard functions whose lambda has no `it`, so that the `it` around them can still be seen.
const WITHOUT_IT: [&str; 6] = ["apply", "lazy", "run", "runCatching", "synchronized", "with"];

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "package_header" => {
            out.enter_namespace(node.first().text());
            out.skip_children(node);
        }
        "import_header" => import(out, node),
        "class_declaration" | "object_declaration" | "companion_object" => {
            class(out, node);
        }
        "enum_entry" => enum_entry(out, node),
        "type_alias" => return out.type_alias(node, node.child("type_identifier"), type_in(node)),
        "function_declaration" => function_declaration(out, node),
        "secondary_constructor" | "anonymous_initializer" => {
            let name = node.child("constructor").or(node.child("init"));
            let symbol = out.function(Function { body: node.child("{"), ..function(node, name) });
            out.symbol(symbol).kind = Kind::Constructor;
        }
        "property_declaration" if node.has("multi_variable_declaration") => {
            let value = out.visit(node.child("=").next());
            out.bind(node.child("multi_variable_declaration"), value);
        }
        "property_declaration" | "when_subject" if node.has("variable_declaration") => {
            property(out, node)
        }
        "getter" => return out.returns(node.child("function_body")),
        "type_parameter" => {
            out.type_parameter(node.child("type_identifier"), node.children().filter(is_type));
        }
        "type_constraint" => out.constrain(node.child("type_identifier"), [type_in(node)]),
        "parameter" if node.parent().kind() == "function_type_parameters" => {
            out.skip(node.first());
            return out.visit(type_in(node));
        }
        "parameter" | "class_parameter" | "parameter_with_optional_type" => parameter(out, node),
        "for_statement" => {
            out.for_each(node, node.child("in").previous(), node.child("in").next());
        }
        "catch_block" => {
            let name = node.child("simple_identifier");
            out.block(node, |out| {
                out.declaration(name, name, type_in(node), node.absent());
            });
        }
        "statements" => return out.block(node, |_| {}),
        "when_expression" => {
            out.block(node, |_| {});
        }
        "control_structure_body" => return out.block(node, |out| smart_cast(out, node)),
        "jump_expression" => {
            if node.has("return") || node.has("return@") {
                out.mention(node.child("label"));
                out.returns(node.find(|child| child.is_named() && child.kind() != "label"));
            }
            return ExprId::NOTHING;
        }
        _ => return expression(out, node),
    }
    ExprId::UNKNOWN
}

pub fn bind(out: &mut Extractor, pattern: Node, value: ExprId) {
    if pattern.kind() == "multi_variable_declaration" {
        return out.bind_items(pattern.children(), value);
    }
    // In `for (a in a.children)`, the second `a` is an outer one.
    let whole = if pattern.parent().kind() == "multi_variable_declaration" {
        pattern.parent()
    } else {
        pattern
    };
    let source =
        if matches!(whole.next().kind(), "in" | "=") { whole.next().next() } else { pattern };
    let declared = out.visit_type(type_in(pattern));
    out.variable(source, pattern.child("simple_identifier"), declared, value);
}

fn expression(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "simple_identifier" | "interpolated_identifier" => {
            let name = out.name(node);
            out.accessed(name, Access::Field)
        }
        "type_identifier" => out.with_role(Role::Type, |out| out.name(node)),
        "user_type" => {
            let of = out.with_role(Role::Type, |out| out.path(node.children_of("type_identifier")));
            out.generic(of, node.child("type_arguments"))
        }
        "nullable_type" | "not_nullable_type" | "parenthesized_type" | "receiver_type"
        | "type_projection" => out.visit(type_in(node)),
        "function_type" => {
            out.function_type(node, node.child("function_type_parameters").children(), node.last())
        }
        "this_expression" => this(out, node),
        "super_expression" if node.has("user_type") => out.instance_of(node.child("user_type")),
        "super_expression" => out.super_object(),
        "navigation_expression" | "indexing_expression" | "directly_assignable_expression" => {
            let start = out.visit(node.first());
            node.children().skip(1).fold(start, |value, it| suffix(out, value, it))
        }
        "callable_reference" if node.has("class") => {
            let of = out.instance_of(node.first());
            out.container("KClass", &[of])
        }
        "callable_reference" => out.path(node.children()),
        "call_expression" => call(out, node),
        "constructor_invocation" => {
            let of = out.visit(node.first());
            let instance = out.construct(of, node.child("value_arguments"));
            let is_base = node.parent().kind() == "delegation_specifier";
            out.in_role(of, if is_base { Role::Implements } else { Role::Type });
            instance
        }
        "value_argument" if node.has("=") => {
            out.named_argument(node.child("simple_identifier"), node.last())
        }
        "infix_expression" => {
            let receiver = out.visit(node.first());
            let callee = out.member(receiver, node.nth(1));
            let argument = out.visit(node.last());
            out.call_with(callee, &[argument])
        }
        "lambda_literal" => lambda(out, node, ExprId::UNKNOWN),
        "anonymous_function" => out.lambda(function(node, node.absent())),
        "object_literal" => {
            let symbol = class(out, node);
            out.expr(Expr::Symbol(symbol))
        }
        "as_expression" => out.instance_of(node.last()),
        "elvis_expression" => out.either(node.children()),
        "if_expression" => out.either([node.field("consequence"), node.field("alternative")]),
        "postfix_expression" => out.visit(node.first()),
        "value_argument" | "annotated_lambda" | "parenthesized_expression" | "function_body" => {
            out.visit_rest(node)
        }
        "string_literal" => {
            if node.children().count() == 1 {
                out.mention(node.first());
            }
            out.literal("String")
        }
        "integer_literal" => out.literal("Int"),
        "long_literal" => out.literal("Long"),
        "character_literal" => out.literal("Char"),
        "boolean_literal" | "check_expression" | "equality_expression" => out.literal("Boolean"),
        "null_literal" => ExprId::NOTHING,
        _ => ExprId::UNKNOWN,
    }
}

fn is_type(node: &Node) -> bool {
    node.kind().ends_with("_type") && node.kind() != "receiver_type"
}

fn type_in(node: Node<'_>) -> Node<'_> {
    node.find(|child| is_type(&child))
}

fn has_modifier(modifiers: Node, word: &str) -> bool {
    modifiers.children().any(|modifier| modifier.text() == word)
}

fn hide_if_private(out: &mut Extractor, symbol: SymbolId, node: Node) {
    if has_modifier(node.child("modifiers"), "private") {
        out.symbol(symbol).namespace = None;
        out.symbol(symbol).is_public = false;
    }
}

fn import(out: &mut Extractor, node: Node) {
    let path = node.first();
    let target = out.absolute_path(path.children().filter(|name| name.text() != "Companion"));
    out.skip(path);
    let import = out.import_target(path.text(), node.start(), target);
    if node.has("wildcard_import") {
        out.wildcard(node, target);
    } else {
        out.bind_import(import, node, node.child("import_alias").first().or(path.last()), target);
    }
}

fn class(out: &mut Extractor, node: Node) -> SymbolId {
    let kind = if node.has("object") {
        Kind::Object
    } else if node.has("interface") {
        Kind::Interface
    } else if node.has("enum") {
        Kind::Type
    } else {
        Kind::Class
    };
    let specifiers = node.children_of("delegation_specifier").map(Node::first);
    let bases = specifiers.map(|base| if is_type(&base) { base } else { base.first() });
    let body = node.child("class_body").or(node.child("enum_class_body"));
    let symbol = out.type_definition(kind, (node, node.child("type_identifier"), body), bases);
    out.symbol(symbol).is_static = node.kind() == "companion_object";
    hide_if_private(out, symbol, node);
    symbol
}

fn enum_entry(out: &mut Extractor, node: Node) {
    let (value, body) = (out.this(), node.child("class_body"));
    let symbol = out.variable(node, node.child("simple_identifier"), ExprId::UNKNOWN, value);
    out.symbol(symbol).is_static = true;
    if body.exists() {
        out.describe(symbol, node, body);
        let object = out.type_definition(Kind::Object, (body, body.absent(), body), []);
        out.add_base(object, value);
    }
}

fn function<'t>(node: Node<'t>, name: Node<'t>) -> Function<'t> {
    Function { node, name, returns: type_in(node), body: node.child("function_body") }
}

fn function_declaration(out: &mut Extractor, node: Node) {
    let receiver = node.field("receiver");
    let kind =
        if receiver.exists() || out.is_in_type_body() { Kind::Method } else { Kind::Function };
    let function = function(node, node.child("simple_identifier"));
    let symbol = out.define(kind, node, function.name);
    out.describe(symbol, node, function.body);
    hide_if_private(out, symbol, node);
    out.read_function(symbol, function, |out| out.symbol(symbol).owner = out.visit_type(receiver));
}

fn parameter(out: &mut Extractor, node: Node) {
    let symbol = out.parameter(node, node.child("simple_identifier"), type_in(node));
    out.symbol(symbol).is_optional = node.has("=") || node.next().kind() == "=";
    if has_modifier(node.child("modifiers").or(node.previous()), "vararg") {
        out.symbol(symbol).declared = out.array_of(type_in(node));
        out.symbol(symbol).is_variadic = true;
    }
    // `val` and `var` make a field of a constructor's parameter.
    if node.has("binding_pattern_kind") {
        out.symbol(symbol).kind = Kind::Field;
        out.symbol(symbol).visible_from = 0;
        out.describe(symbol, node, node.child("="));
    }
}

fn property(out: &mut Extractor, node: Node) {
    let (variable, receiver) = (node.child("variable_declaration"), node.field("receiver"));
    let name = variable.child("simple_identifier");
    let symbol = out.declaration(node, name, type_in(variable), node.child("=").next());
    hide_if_private(out, symbol, node);

    // An accessor on a line of its own is parsed as a sibling.
    let is_accessor = |it: &Node| matches!(it.kind(), "getter" | "setter");
    let siblings = successors(Some(node.next()), |it| Some(it.next()));
    let siblings = siblings.take_while(|it| is_accessor(it) || it.is_comment());
    let accessors: Vec<Node> = node.children().chain(siblings).filter(is_accessor).collect();
    let delegate = node.child("property_delegate");
    if out.symbol(symbol).signature.is_some() {
        out.describe(symbol, node, node.child("=").or(delegate).or(node.child("getter")));
    }
    if receiver.exists() || accessors.iter().any(|it| it.has("function_body")) {
        out.symbol(symbol).kind = Kind::Property;
        out.symbol(symbol).end = accessors.last().unwrap_or(&node).end();
        out.inside(symbol, node, node.absent(), |out| {
            out.symbol(symbol).owner = out.visit_type(receiver);
            out.visit_all(accessors);
        });
    }
    if delegate.first().first().text() == "lazy" {
        let initializer = out.visit(delegate.first().last().last());
        out.symbol(symbol).value = out.call_with(initializer, &[]);
    }
}

fn this(out: &mut Extractor, node: Node) -> ExprId {
    let label = node.child("type_identifier");
    out.mention(label);
    out.skip(label);
    let facts = out.facts();
    let meant =
        out.enclosing().map(|symbol| (symbol, &facts.symbols[symbol])).find(|(symbol, it)| {
            let may_have_receiver =
                it.kind.has_members() || it.kind == Kind::Lambda || it.owner.is_known();
            if label.exists() { facts.name_of(*symbol) == label.text() } else { may_have_receiver }
        });
    match meant.map(|(symbol, it)| (symbol, it.kind, it.owner)) {
        None | Some((_, Kind::Lambda, _)) => ExprId::UNKNOWN,
        Some(_) if !label.exists() => out.this(),
        Some((symbol, _, owner)) => {
            let class = out.expr(Expr::Symbol(symbol));
            out.instance(owner.or(class))
        }
    }
}

/// Applies `.name`, `::name` or `[index]` to a value.
fn suffix(out: &mut Extractor, value: ExprId, node: Node) -> ExprId {
    let name = node.child("simple_identifier");
    match node.kind() {
        "indexing_suffix" => {
            let arguments = out.visit_all(node.children());
            let arguments = out.list(&arguments);
            out.expr(Expr::Index { of: value, arguments })
        }
        "navigation_suffix" if name.text() == "Companion" => {
            out.skip(name);
            value
        }
        "navigation_suffix" => {
            let member = out.member(value, name);
            out.accessed(member, if node.has("::") { Access::Any } else { Access::Field })
        }
        _ => ExprId::UNKNOWN,
    }
}

fn called_name(call: Node<'_>) -> &str {
    let callee = call.first();
    callee.child("navigation_suffix").last().or(callee).text()
}

fn call(out: &mut Extractor, node: Node) -> ExprId {
    let suffix = node.last();
    let (parenthesized, trailing) =
        (suffix.child("value_arguments"), suffix.child("annotated_lambda").last());
    let callee = out.visit(node.first());
    out.accessed(callee, Access::Any);
    let callee = out.generic(callee, suffix.child("type_arguments"));
    let mut arguments = out.with_role(Role::Value, |out| out.visit_all(parenthesized.children()));
    if !trailing.exists() {
        return out.call_with(callee, &arguments);
    }

    // The standard scope functions hand their receiver to the lambda, or return it, or both.
    let has_receiver = node.first().kind() == "navigation_expression" && arguments.is_empty();
    let receiver = if has_receiver { out.visit(node.first().first()) } else { ExprId::UNKNOWN };
    let name = called_name(node);
    let is_passed = matches!(name, "also" | "let" | "takeIf" | "takeUnless" | "use");
    let argument = if is_passed { receiver } else { ExprId::UNKNOWN };
    let block = out.once(trailing, |out| lambda(out, trailing, argument));
    arguments.push(block);
    let result = out.call_with(callee, &arguments);
    match name {
        "also" | "apply" | "takeIf" | "takeUnless" if has_receiver => receiver,
        "let" | "use" if has_receiver => out.call_with(block, &[]),
        _ => result,
    }
}

/// `argument` is what its parameter is known to be given.
fn lambda(out: &mut Extractor, node: Node, argument: ExprId) -> ExprId {
    let function = Function { body: node.child("statements"), ..function(node, node.absent()) };
    let parameters = node.child("lambda_parameters");
    let symbol = out.function_with(function, |out| {
        for pattern in parameters.children() {
            let symbol = if pattern.kind() == "variable_declaration" {
                out.parameter(pattern, pattern.child("simple_identifier"), type_in(pattern))
            } else {
                out.parameter_pattern(pattern, pattern, node.absent())
            };
            out.symbol(symbol).value = argument;
        }
        if !node.has("->") && !WITHOUT_IT.contains(&called_name(node.parent().parent().parent())) {
            let symbol = out.parameter(node.child("{"), node.absent(), node.absent());
            out.symbol(symbol).name = out.intern("it");
            out.symbol(symbol).value = argument;
        }
    });
    out.expr(Expr::Symbol(symbol))
}

/// Applies the `is` tests that guard a branch of an `if` or a `when`.
fn smart_cast(out: &mut Extractor, branch: Node) {
    let owner = branch.parent();
    let mut tests = Vec::new();
    if branch.field_name() == "consequence" {
        let is_conjunction = |it: &Node| it.kind() == "conjunction_expression";
        for part in
            successors(Some(owner.field("condition")), |it| is_conjunction(it).then(|| it.first()))
        {
            let test = if is_conjunction(&part) { part.last() } else { part };
            tests.push((test.first(), test));
        }
    } else if owner.children_of("when_condition").count() == 1 {
        tests.push((owner.parent().child("when_subject").first(), owner.first().first()));
    }
    for (name, test) in tests {
        if name.kind() == "simple_identifier" && test.has("is") && !test.has("!") {
            let declared = out.visit_type(test.last());
            out.narrow(name, test.end(), declared);
        }
    }
}
