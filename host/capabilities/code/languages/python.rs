//! Python.

use super::Rules;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{Expr, ExprId, ImportKind, Kind, Part, Role, SymbolId};
use crate::capabilities::code::parser::Node;

pub const RULES: Rules = Rules { names_outlive_blocks: true, ..Rules::PLAIN };

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "import_statement" => node.fields("name").for_each(|name| import(out, node, name)),
        "import_from_statement" => import_from(out, node),
        "future_import_statement" => return out.skip_children(node),
        "class_definition" => class(out, node),
        "function_definition" => function(out, node),
        "decorator" => {
            let decorator = out.visit(node.first());
            return out.in_role(decorator, Role::Call);
        }
        "parameters" | "lambda_parameters" => parameters(out, node),
        "type_parameter" if node.field_name() == "type_parameters" => {
            for parameter in node.children().map(Node::first) {
                match parameter.kind() {
                    "constrained_type" => {
                        out.type_parameter(parameter.first().first(), [parameter.last()])
                    }
                    _ => out.type_parameter(parameter, []),
                };
            }
        }
        "type_alias_statement" => {
            let left = node.field("left").first();
            out.type_alias(node, left.first().or(left), node.field("right"));
        }
        "assignment" => return assignment(out, node),
        "augmented_assignment" if node.field("left").text() == "__all__" => {
            exported_names(out, node)
        }
        "named_expression" => {
            let value = out.visit(node.field("value"));
            out.variable(node, node.field("name"), ExprId::UNKNOWN, value);
            return value;
        }
        "global_statement" | "nonlocal_statement" => {
            node.children().for_each(|name| out.declare_outer(name.text()));
        }
        "for_statement" => {
            let item = out.part_of(node.field("right"), Part::Item);
            out.bind(node.field("left"), item);
        }
        "as_pattern" if node.field("alias").exists() => {
            let value = match node.parent().kind() {
                "except_clause" => instance_of_any(out, node.first()),
                _ => out.part_of(node.first(), Part::Entered),
            };
            out.bind(node.field("alias"), value);
        }
        "case_pattern" => bind(out, node, ExprId::UNKNOWN),
        "block" => {
            let is_guarded = node.field_name() == "consequence";
            let condition =
                if is_guarded { node.parent().field("condition") } else { node.absent() };
            out.block(node, |out| narrow(out, condition, node.start()));
        }
        "assert_statement" => narrow(out, node.first(), node.end()),
        "return_statement" => {
            out.returns(node.first());
        }
        _ => return expression(out, node),
    }
    ExprId::UNKNOWN
}

pub fn bind(out: &mut Extractor, pattern: Node, value: ExprId) {
    match pattern.kind() {
        "identifier" if out.is_declared_outer(pattern.text()) => {
            out.name(pattern);
        }
        "identifier" => {
            out.bound(pattern, value);
        }
        "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" => {
            out.bind_items(pattern.children(), value)
        }
        "as_pattern_target" | "case_pattern" | "union_pattern" | "as_pattern" => {
            out.bind_children(pattern, value)
        }
        "list_splat_pattern" | "splat_pattern" | "dict_pattern" => {
            out.bind_children(pattern, ExprId::UNKNOWN)
        }
        "dotted_name" if pattern.children().count() == 1 => out.bind(pattern.first(), value),
        "class_pattern" | "keyword_pattern" => {
            if pattern.kind() == "keyword_pattern" {
                let class = out.visit(pattern.parent().parent().first());
                out.member(class, pattern.first());
            }
            out.visit(pattern.first());
            out.bind_children(pattern, ExprId::UNKNOWN);
        }
        "attribute" => assign_attribute(out, pattern, ExprId::UNKNOWN, value),
        _ => {
            expression(out, pattern);
        }
    }
}

fn expression(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "identifier" => out.name(node),
        "dotted_name" => out.path(node.children()),
        "attribute" => out.member_in(node, "object", "attribute"),
        "member_type" => {
            let outer = out.visit(node.first());
            out.member(outer, node.last())
        }
        "call" => call(out, node),
        "keyword_argument" => out.named_argument(node.field("name"), node.field("value")),
        "subscript" if node.has("slice") => out.visit(node.field("value")),
        "subscript" => out.index(node.field("value"), node.fields("subscript")),
        "generic_type" => out.index(node.first(), node.last().children()),
        "union_type" => out.either(node.children()),
        "binary_operator" if node.has("|") => out.either(node.children()),
        "boolean_operator" if node.has("or") => out.either(node.children()),
        "conditional_expression" => out.either([node.first(), node.last()]),
        "await" => out.part_of(node.first(), Part::Inner),
        "lambda" => out.lambda(Function::new(node, "return_type")),
        "tuple" | "expression_list" => out.tuple(node.children()),
        "list" if out.is_in_type() => out.tuple(node.children()),
        "list" | "set" => out.array(node),
        "dictionary" => out.literal("dict"),
        "list_comprehension"
        | "set_comprehension"
        | "generator_expression"
        | "dictionary_comprehension" => comprehension(out, node),
        "string" => string(out, node),
        "integer" => out.literal("int"),
        "true" | "false" => out.literal("bool"),
        "none" => ExprId::NOTHING,
        "module" | "expression_statement" | "type" | "parenthesized_expression" => {
            out.visit_rest(node)
        }
        _ => ExprId::UNKNOWN,
    }
}

/// `import a.b` defines `a`, and `import a.b as c` defines `c` as `a.b`.
fn import(out: &mut Extractor, statement: Node, name: Node) {
    let path = name.field("name").or(name);
    let (import, module) = out.import(ImportKind::Plain, path.text(), statement.start());
    let alias = name.field("alias");
    if alias.exists() {
        out.bind_import(import, statement, alias, module);
    } else {
        let (_, top) = out.import(ImportKind::Implied, path.first().text(), statement.start());
        out.alias(statement, path.first(), top);
    }
    out.skip(name);
}

fn import_from(out: &mut Extractor, statement: Node) {
    let path = statement.field("module_name");
    let (import, module) = out.import(ImportKind::Plain, path.text(), statement.start());
    out.skip(path);
    for item in statement.fields("name") {
        let name = item.field("name").or(item).first();
        let target = out.member(module, name);
        out.bind_import(import, statement, item.field("alias").or(name), target);
        out.skip(item);
    }
    if statement.has("wildcard_import") {
        out.wildcard(statement, module).is_exported = true;
    }
}

fn class(out: &mut Extractor, node: Node) {
    let bases =
        node.field("superclasses").children().filter(|base| base.kind() != "keyword_argument");
    let is_protocol = bases.clone().any(|base| last_name(base) == "Protocol");
    let kind = if is_protocol { Kind::Interface } else { Kind::Class };
    out.type_definition(kind, (node, node.field("name"), node.field("body")), bases);
}

fn function(out: &mut Extractor, node: Node) {
    let symbol = out.function(Function::new(node, "return_type"));
    let mut decorated = out.expr(Expr::Symbol(symbol));
    for decorator in decorators(node).collect::<Vec<_>>().into_iter().rev() {
        match last_name(decorator.first()) {
            "property" | "cached_property" | "classproperty" | "setter" | "deleter" => {
                out.symbol(symbol).kind = Kind::Property;
            }
            _ => {
                let (callee, arguments) = (out.visit(decorator), out.list(&[decorated]));
                decorated = out.expr(Expr::Call { callee, arguments });
                out.symbol(symbol).context = decorated;
            }
        }
    }
}

fn decorators(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_decorated = function.parent().kind() == "decorated_definition";
    (if is_decorated { function.parent() } else { function.absent() }).children_of("decorator")
}

/// `c` for `a.b.c[d]`.
fn last_name(node: Node<'_>) -> &str {
    let path = node.field("value").or(node);
    path.field("attribute").or(path).text()
}

fn parameters(out: &mut Extractor, list: Node) {
    let function = list.parent();
    let has_decorator = |name| decorators(function).any(|it| last_name(it.first()) == name);
    let is_method = out.parent().is_some_and(|it| out.facts().symbols[it].kind == Kind::Method);
    let has_receiver = is_method && !has_decorator("staticmethod");
    for (position, node) in
        list.children().filter(|it| !it.kind().ends_with("separator")).enumerate()
    {
        let name = node.descendants().find(|it| it.kind() == "identifier").unwrap_or(node.absent());
        let is_variadic = node.text().starts_with('*');
        if position == 0 && has_receiver && !is_variadic {
            let symbol = out.define(Kind::Parameter, node, name);
            let this = out.this();
            let is_class = has_decorator("classmethod") || name.text() == "cls";
            out.symbol(symbol).value = if is_class { out.expr(Expr::TypeOf(this)) } else { this };
            continue;
        }
        let declared = if is_variadic { node.absent() } else { node.field("type") };
        let symbol = out.parameter(node, name, declared);
        let parameter = out.symbol(symbol);
        parameter.is_variadic = is_variadic;
        parameter.is_optional = node.field("value").exists();
        // Defaults and annotations are read outside the function.
        parameter.visible_from = function.field("body").start();
    }
}

fn assignment(out: &mut Extractor, node: Node) -> ExprId {
    let (left, right) = (node.field("left"), node.field("right"));
    if left.text() == "__all__" {
        exported_names(out, node);
    }
    if right.kind() == "call" && last_name(right.field("function")) == "TypeVar" {
        type_variable(out, node);
        return ExprId::UNKNOWN;
    }
    let declared = out.visit_type(node.field("type"));
    let value = out.visit(right);
    match left.kind() {
        "identifier" if !out.is_declared_outer(left.text()) => {
            out.variable(node, left, declared, value);
        }
        "attribute" => assign_attribute(out, left, declared, value),
        _ => out.bind(left, value),
    }
    value
}

fn assign_attribute(out: &mut Extractor, target: Node, declared: ExprId, value: ExprId) {
    out.member_in(target, "object", "attribute");
    if matches!(target.field("object").text(), "self" | "cls") {
        out.assign_field(target.parent(), target.field("attribute"), declared, value);
    }
}

/// `T = TypeVar("T", bound=Base)`.
fn type_variable(out: &mut Extractor, assignment: Node) -> SymbolId {
    let arguments = assignment.field("right").field("arguments");
    let bound = arguments.find(|it| it.field("name").text() == "bound").field("value");
    let symbol = out.define(Kind::TypeParameter, assignment, assignment.field("left"));
    if bound.exists() {
        let bound = out.visit_type(bound);
        out.symbol(symbol).bases = out.list(&[bound]);
    }
    out.symbol(symbol).outlives_block = true;
    symbol
}

/// The strings of `__all__` are uses of those names.
fn exported_names(out: &mut Extractor, assignment: Node) {
    for string in assignment.field("right").children_of("string") {
        out.with_role(Role::Import, |out| out.name(string.child("string_content")));
        out.skip(string);
    }
}

fn call(out: &mut Extractor, node: Node) -> ExprId {
    let (function, arguments) = (node.field("function"), node.field("arguments"));
    match last_name(function) {
        "super" => out.super_object(),
        "cast" if arguments.children().count() == 2 => out.instance_of(arguments.first()),
        _ if arguments.kind() == "generator_expression" => {
            let values = out.visit_all([function, arguments]);
            out.call_with(values[0], &values[1..])
        }
        _ => {
            let callee = out.visit(function);
            out.call(callee, arguments)
        }
    }
}

/// It has a scope of its own, in which its variables are seen from the start.
fn comprehension(out: &mut Extractor, node: Node) -> ExprId {
    out.visit(node.child("for_in_clause").field("right"));
    let symbol = out.define(Kind::Lambda, node, node.absent());
    out.inside(symbol, node, node.absent(), |out| {
        for clause in node.children_of("for_in_clause") {
            let item = out.part_of(clause.field("right"), Part::Item);
            out.bind(clause.field("left"), item);
        }
    });
    let item = out.visit(node.field("body"));
    out.container("list", &[item])
}

fn string(out: &mut Extractor, node: Node) -> ExprId {
    let content = node.child("string_content");
    if out.is_in_type() && !node.parent().parent().parent().text().contains("Literal") {
        return out.reparse(content, 0, "").unwrap_or(ExprId::UNKNOWN);
    }
    out.mention(content);
    out.literal("str")
}

/// Applies `isinstance(name, Type)`, if the condition cannot hold without it.
fn narrow(out: &mut Extractor, condition: Node, from: u32) {
    let parts =
        std::iter::successors(Some(condition), |it| it.has("and").then(|| it.field("left")));
    for test in parts.map(|part| part.field("right").or(part)) {
        let arguments = test.field("arguments");
        if test.field("function").text() == "isinstance" && arguments.first().kind() == "identifier"
        {
            let declared = instance_of_any(out, arguments.last());
            out.narrow(arguments.first(), from, declared);
        }
    }
}

/// An instance of a class, or of any in a tuple of classes.
fn instance_of_any(out: &mut Extractor, classes: Node) -> ExprId {
    let of =
        if classes.kind() == "tuple" { out.either(classes.children()) } else { out.visit(classes) };
    out.instance(of)
}
