//! Scala 2 and 3.

use std::iter::successors;

use super::Rules;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{Expr, ExprId, Kind, Part, Role, ScopeId};
use crate::capabilities::code::parser::Node;

/// It is not closed, because implicits can add methods to any value.
pub const RULES: Rules = Rules {
    has_namespaces: true,
    blocks_have_values: true,
    has_implicit_this: true,
    has_overloads: true,
    has_extensions: true,
    ..Rules::PLAIN
};

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    let (name, body) = (node.field("name"), node.field("body"));
    match node.kind() {
        "package_clause" if !body.exists() => package(out, node),
        "package_clause" | "package_object" => return out.namespace(node, name, ".", body),
        "import_declaration" | "export_declaration" => imports(out, node),
        "class_definition" | "full_enum_case" => class(out, Kind::Class, node),
        "trait_definition" => class(out, Kind::Interface, node),
        "object_definition" => class(out, Kind::Object, node),
        "enum_definition" => class(out, Kind::Type, node),
        "simple_enum_case" => {
            let value = out.this();
            let symbol = out.variable(node, name, ExprId::UNKNOWN, value);
            out.symbol(symbol).is_static = true;
        }
        "given_definition" if body.kind() == "with_template_body" => {
            out.type_definition(Kind::Object, (node, name, body), node.fields("return_type"));
        }
        "extension_definition" => {
            // Its methods are its own children, with no node around them.
            let owner = node.field("parameters").first().field("type");
            let symbol = out.extension((node, owner, node.absent()), []);
            out.describe(symbol, node, body);
        }
        "function_definition" | "function_declaration" | "given_definition" => function(out, node),
        "type_definition" => return out.type_alias(node, name, node.field("type")),
        "val_definition" | "var_definition" | "val_declaration" | "var_declaration" => {
            variables(out, node)
        }
        "type_parameters" | "covariant_type_parameter" | "contravariant_type_parameter" => {
            type_parameters(out, node)
        }
        "parameter" | "class_parameter" | "binding" => parameter(out, node),
        "self_type" => {
            let symbol = out.define(Kind::Parameter, node, node.first());
            out.symbol(symbol).value = out.this();
        }
        "access_qualifier" => return out.skip_children(node),
        "enumerator" if node.first().kind() != "guard" => {
            let value = if node.has("=") {
                out.visit(node.nth(1))
            } else {
                out.part_of(node.nth(1), Part::Item)
            };
            out.bind(node.first(), value);
        }
        "for_expression" => {
            out.block(node, |_| {});
        }
        "case_clause" => return case(out, node, ExprId::UNKNOWN),
        "block" | "indented_block" => return out.block(node, |_| {}),
        "return_expression" => return out.returns(node.first()),
        _ => return expression(out, node),
    }
    ExprId::UNKNOWN
}

pub fn bind(out: &mut Extractor, pattern: Node, value: ExprId) {
    match pattern.kind() {
        // A name with a capital or in backticks is compared, not bound.
        "identifier" if !pattern.text().starts_with(|c: char| c.is_uppercase() || c == '`') => {
            let is_pattern = |node: &Node| node.kind().ends_with("_pattern");
            let mut around = successors(Some(pattern.parent()), |node| Some(node.parent()));
            // The variable is not yet seen in the value that it is taken from.
            let source = match around.find(|node| !is_pattern(node)) {
                Some(node) if node.kind() == "enumerator" => node.nth(1),
                Some(node) if node.kind().ends_with("_definition") => node,
                _ => pattern,
            };
            out.variable(source, pattern, ExprId::UNKNOWN, value);
        }
        "typed_pattern" => {
            let value = out.instance_of(pattern.field("type"));
            out.bind(pattern.field("pattern"), value);
        }
        "tuple_pattern" if pattern.nth(1).exists() => out.bind_items(pattern.children(), value),
        "tuple_pattern" | "alternative_pattern" => out.bind_children(pattern, value),
        "case_class_pattern" => {
            let is_option = pattern.field("type").text() == "Some";
            let inner = if is_option { out.part(value, Part::Inner) } else { ExprId::UNKNOWN };
            pattern.fields("pattern").for_each(|field| out.bind(field, inner));
        }
        "named_pattern" => {
            let class = out.visit(pattern.parent().field("type"));
            out.member(class, pattern.first());
            out.bind(pattern.last(), ExprId::UNKNOWN);
        }
        "infix_pattern" => {
            out.name(pattern.field("operator"));
            out.bind_children(pattern, ExprId::UNKNOWN);
        }
        "capture_pattern" | "repeat_pattern" => out.bind_children(pattern, ExprId::UNKNOWN),
        _ => {
            expression(out, pattern);
        }
    }
}

fn expression(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "identifier" if node.text() == "this" => out.this(),
        "identifier" if node.text() == "super" => out.super_object(),
        "identifier" | "operator_identifier" => out.name(node),
        "type_identifier" => out.with_role(Role::Type, |out| out.name(node)),
        "field_expression" if node.field("field").text() == "this" => {
            out.skip(node.field("field"));
            out.instance_of(node.field("value"))
        }
        "field_expression" | "stable_identifier" | "postfix_expression" => {
            let outer = out.visit(node.first());
            out.member(outer, node.last())
        }
        "stable_type_identifier" | "projected_type" => {
            let outer = out.with_role(Role::Value, |out| out.visit(node.first()));
            out.with_role(Role::Type, |out| out.member(outer, node.last()))
        }
        "generic_function" if node.first().field("field").text() == "asInstanceOf" => {
            out.instance_of(node.last().first())
        }
        "generic_type" | "generic_function" => {
            let of = out.visit(node.first());
            out.generic(of, node.field("type_arguments"))
        }
        "function_type" => out.function_type(
            node,
            node.field("parameter_types").children(),
            node.field("return_type"),
        ),
        "repeated_parameter_type" => out.array_of(node.first()),
        "compound_type" => out.both(node.children()),
        "infix_type" if node.field("operator").text() == "|" => {
            out.either([node.first(), node.last()])
        }
        "infix_type" if node.field("operator").text() == "&" => {
            out.both([node.first(), node.last()])
        }
        "tuple_type" | "tuple_expression" => out.tuple(node.children()),
        "lazy_parameter_type" | "annotated_type" | "parenthesized_expression" => {
            out.visit(node.first())
        }
        "call_expression" => {
            let callee = out.visit(node.field("function"));
            call(out, callee, node.field("arguments"))
        }
        "infix_expression" => {
            let (left, operator, right) =
                (node.field("left"), node.field("operator"), node.field("right"));
            let (receiver, argument) =
                if operator.text().ends_with(':') { (right, left) } else { (left, right) };
            let receiver = out.visit(receiver);
            let callee = out.member(receiver, operator);
            call(out, callee, argument)
        }
        "assignment_expression"
            if node.parent().kind() == "arguments" && node.first().kind() == "identifier" =>
        {
            out.named_argument(node.first(), node.last())
        }
        "instance_expression" => instance(out, node),
        "lambda_expression" => lambda(out, node, node.fields("parameters").last()),
        "colon_argument" if node.field("lambda_start").exists() => {
            lambda(out, node, node.children().next())
        }
        "colon_argument" => out.visit_rest(node),
        "match_expression" => {
            let subject = out.visit(node.field("value"));
            cases(out, node.field("body"), subject)
        }
        "case_block" | "indented_cases" if node.parent().kind() != "match_expression" => {
            unnamed_parameter(out, node, |out, subject| cases(out, node, subject))
        }
        "ascription_expression" => out.instance_of(node.last()),
        "if_expression" => out.either([node.field("consequence"), node.field("alternative")]),
        "throw_expression" | "null_literal" => ExprId::NOTHING,
        "string" => out.literal("String"),
        "interpolated_string_expression" if node.first().text() == "s" => {
            out.skip(node.first());
            out.literal("String")
        }
        "integer_literal" => {
            out.literal(if node.text().ends_with(['l', 'L']) { "Long" } else { "Int" })
        }
        "character_literal" => out.literal("Char"),
        "boolean_literal" => out.literal("Boolean"),
        _ => ExprId::UNKNOWN,
    }
}

/// After `package a` and then `package b`, the code is in `a.b` and still sees what `a` holds.
fn package(out: &mut Extractor, node: Node) {
    if let Some(outer) = out.facts().scopes[ScopeId::FILE].namespace
        && !out.facts().strings.get(outer).is_empty()
    {
        let outer = out.expr(Expr::Namespace(outer));
        out.wildcard(node, outer);
    }
    out.enter_namespace(node.field("name").text());
    out.skip_children(node);
}

fn imports(out: &mut Extractor, node: Node) {
    let is_part = |it: &Node| it.kind() == "," || (it.is_named() && !it.is_comment());
    let parts: Vec<Node> = node.tokens_and_children().filter(is_part).collect();
    for clause in parts.split(|part| part.kind() == ",") {
        let Some((&last, path)) = clause.split_last() else { continue };
        if last.kind() == "namespace_selectors" {
            last.children().for_each(|selector| import(out, node, path, selector));
        } else {
            import(out, node, path, last);
        }
    }
}

/// Its path may start at any name that can be seen there.
fn import<'t>(out: &mut Extractor, statement: Node, path: &[Node<'t>], selector: Node<'t>) {
    let is_wildcard = matches!(selector.kind(), "namespace_wildcard" | "wildcard");
    let name = selector.field("name").or(selector);
    let mut names = path.to_vec();
    if !is_wildcard {
        names.push(name);
    }
    let target = match names.split_first() {
        Some((first, rest)) if first.text() == "_root_" => {
            out.skip(*first);
            out.absolute_path(rest.iter().copied())
        }
        _ => out.with_role(Role::Import, |out| out.path(names.iter().copied())),
    };
    let specifier = names.iter().map(|name| name.text()).collect::<Vec<_>>().join(".");
    let import = out.import_target(&specifier, statement.start(), target);
    let local = selector.field("alias").or(name);
    if is_wildcard {
        out.wildcard(statement, target);
    } else if local.kind() != "wildcard" {
        let symbol = out.bind_import(import, statement, local, target);
        out.symbol(symbol).visible_from = selector.end();
    }
}

fn class(out: &mut Extractor, kind: Kind, node: Node) {
    // A trait that is mixed in later overrides those before it.
    let mut bases: Vec<Node> = node.field("extend").fields("type").collect();
    bases.reverse();
    let symbol = out.type_definition(kind, (node, node.field("name"), node.field("body")), bases);
    if node.kind() == "full_enum_case" && !node.field("extend").exists() {
        let enumeration = out.this();
        out.add_base(symbol, enumeration);
    }
}

fn is_implicit(parameters: Node) -> bool {
    parameters.has("implicit") || parameters.has("using")
}

fn function(out: &mut Extractor, node: Node) {
    let symbol = out.function(Function::new(node, "return_type"));
    let name = node.field("name");
    if name.text() == "this" {
        out.symbol(symbol).kind = Kind::Constructor;
    } else if name.exists()
        && out.is_in_type_body()
        && node.children_of("parameters").all(is_implicit)
    {
        // It is used as a `val` is, and a `val` can implement it.
        out.symbol(symbol).kind = Kind::Property;
    }
}

fn variables(out: &mut Extractor, node: Node) {
    let (pattern, declared, value) =
        (node.field("pattern"), node.field("type"), node.field("value"));
    if pattern.kind().ends_with("_pattern") {
        let value = out.visit(value);
        return out.bind(pattern, value);
    }
    let names = node.fields("name").chain([pattern]).chain(pattern.children());
    for name in names.filter(|name| name.kind().ends_with("identifier")) {
        out.declaration(node, name, declared, value);
    }
}

fn type_parameters(out: &mut Extractor, node: Node) {
    // Those of `F[A]` only tell the shape of `F`.
    if node.kind() == "type_parameters" && node.parent().kind().contains("type_parameter") {
        out.skip_children(node);
        return;
    }
    for child in node.children() {
        if child.field_name() == "name" {
            let bound = child.next();
            out.type_parameter(child, (bound.kind() == "upper_bound").then(|| bound.first()));
        } else {
            out.visit(child);
        }
    }
}

fn parameter(out: &mut Extractor, node: Node) {
    let list = node.parent();
    // A call is matched against the first list alone.
    let is_later = list.previous().kind() == list.kind() || is_implicit(list);
    let symbol = out.parameter(node, node.field("name"), node.field("type"));
    out.symbol(symbol).is_optional = is_later || node.field("default_value").exists();
    out.symbol(symbol).is_variadic = node.field("type").kind() == "repeated_parameter_type";
    let is_case = list.parent().has("case") || list.parent().kind() == "full_enum_case";
    if node.has("val") || node.has("var") || (is_case && !is_later) {
        out.symbol(symbol).kind = Kind::Field;
        out.symbol(symbol).visible_from = 0;
        out.describe(symbol, node, node.child("="));
    }
}

/// `arguments` is a list in parentheses, or else the one argument.
fn call(out: &mut Extractor, callee: ExprId, arguments: Node) -> ExprId {
    let values: Vec<ExprId> = match arguments.kind() {
        "arguments" | "tuple_expression" | "parenthesized_expression" => {
            arguments.children().map(|node| argument(out, node)).collect()
        }
        _ => vec![out.visit(arguments)],
    };
    out.call_with(callee, &values)
}

/// An argument such as `_.name` is a function of what stands for the underscore.
fn argument(out: &mut Extractor, node: Node) -> ExprId {
    let is_chain = |it: &Node| {
        matches!(it.kind(), "field_expression" | "call_expression" | "infix_expression")
    };
    let start =
        successors(Some(node), |it| is_chain(it).then(|| it.first())).last().unwrap_or(node);
    if !is_chain(&node) || start.kind() != "wildcard" {
        return out.visit(node);
    }
    unnamed_parameter(out, node, |out, value| {
        out.once(start, |_| value);
        out.visit(node)
    })
}

/// A lambda whose one parameter has no name. `body` is given its value, and returns the result.
fn unnamed_parameter(
    out: &mut Extractor,
    node: Node,
    body: impl FnOnce(&mut Extractor, ExprId) -> ExprId,
) -> ExprId {
    let symbol = out.define(Kind::Lambda, node, node.absent());
    out.inside(symbol, node, node, |out| {
        let parameter = out.parameter(node, node.absent(), node.absent());
        let value = out.expr(Expr::Symbol(parameter));
        out.symbol(symbol).value = body(out, value);
    });
    out.expr(Expr::Symbol(symbol))
}

fn lambda(out: &mut Extractor, node: Node, parameters: Option<Node>) -> ExprId {
    let absent = node.absent();
    let symbol = out.function_with(
        Function { node, name: absent, returns: absent, body: node.last() },
        |out| {
            if let Some(name) = parameters.filter(|it| it.kind() != "bindings") {
                out.parameter(name, name, absent);
            }
        },
    );
    out.expr(Expr::Symbol(symbol))
}

fn cases(out: &mut Extractor, block: Node, subject: ExprId) -> ExprId {
    let clauses = block.children_of("case_clause");
    let values: Vec<ExprId> =
        clauses.map(|clause| out.once(clause, |out| case(out, clause, subject))).collect();
    out.either_of(&values)
}

fn case(out: &mut Extractor, clause: Node, subject: ExprId) -> ExprId {
    out.block(clause, |out| out.bind(clause.field("pattern"), subject))
}

fn instance(out: &mut Extractor, node: Node) -> ExprId {
    let body = node.child("template_body");
    let class = node.find(|child| child.is_named() && child.kind() != "template_body");
    let of = out.visit_type(class);
    let instance = out.construct(of, node.field("arguments"));
    if !body.exists() {
        return instance;
    }
    let bases: Vec<Node> =
        if class.kind() == "compound_type" { class.children().collect() } else { vec![class] };
    let symbol = out.type_definition(Kind::Object, (body, body.absent(), body), bases);
    out.expr(Expr::Symbol(symbol))
}
