//! C#.

use super::Rules;
use super::c::preprocessor::Source;
use crate::capabilities::code::extract::{Code, Extractor, Function};
use crate::capabilities::code::facts::{Access, Expr, ExprId, Kind, Part, Role};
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

/// The grammar would drop what follows an `#else`.
pub fn code(text: &str) -> Code<'_> {
    let mut source = Source::new(text);
    source.hide_directives(&[]);
    // A condition names no definition.
    Code { macros: Vec::new(), ..source.into_code() }
}

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    let name = node.field("name");
    match node.kind() {
        "using_directive" => using(out, node),
        "namespace_declaration" | "file_scoped_namespace_declaration" => {
            out.namespace(node, name, ".", node.field("body").or(node.child(";")));
        }
        "class_declaration" | "record_declaration" => class(out, Kind::Class, node),
        "struct_declaration" | "enum_declaration" => class(out, Kind::Type, node),
        "interface_declaration" => class(out, Kind::Interface, node),
        "delegate_declaration" => delegate(out, node),
        "enum_member_declaration" => {
            let value = out.this();
            let symbol = out.variable(node, name, ExprId::UNKNOWN, value);
            out.symbol(symbol).is_static = true;
        }
        "method_declaration"
        | "local_function_statement"
        | "operator_declaration"
        | "conversion_operator_declaration" => {
            let name = name.or(node.child("operator"));
            let returns = node.field("returns").or(node.field("type"));
            let symbol = out.function(Function { node, name, returns, body: node.field("body") });
            let method = out.symbol(symbol);
            method.is_static = has_modifier(node, "static") && !method.owner.is_known();
            method.namespace = None;
        }
        "constructor_declaration" | "destructor_declaration" => {
            let symbol = out.function(Function::new(node, "type"));
            out.symbol(symbol).kind = Kind::Constructor;
        }
        "property_declaration" | "event_declaration" | "indexer_declaration" => property(out, node),
        "type_parameter" => {
            out.type_parameter(name, []);
        }
        "type_parameter_constraints_clause" => {
            let bounds = node.children().map(|constraint| constraint.field("type"));
            out.constrain(node.first(), bounds.filter(|bound| bound.exists()));
        }
        "parameter_list" | "bracketed_parameter_list" => parameters(out, node),
        "parameter" => parameter(out, node),
        "implicit_parameter" => {
            out.parameter(node, node, node.absent());
        }
        "variable_declarator" => variable(out, node),
        "declaration_expression" | "declaration_pattern" | "catch_declaration" | "var_pattern" => {
            bind(out, node, ExprId::UNKNOWN);
        }
        "recursive_pattern" => recursive_pattern(out, node),
        "foreach_statement" => {
            out.block(node, |out| {
                let item = out.part_of(node.field("right"), Part::Item);
                let declared = out.instance_of(node.field("type"));
                out.bind(node.field("left"), declared.or(item));
            });
        }
        "from_clause" | "join_clause" => {
            let item = out.part_of(node.child("in").next(), Part::Item);
            let declared = out.instance_of(node.field("type"));
            out.bind(name, declared.or(item));
        }
        "let_clause" | "join_into_clause" => {
            out.declaration(node, name, node.absent(), node.child("=").next());
        }
        "block"
        | "for_statement"
        | "using_statement"
        | "fixed_statement"
        | "catch_clause"
        | "switch_body"
        | "switch_expression_arm"
        | "query_expression" => {
            out.block(node, |_| {});
        }
        "return_statement" => {
            out.returns(node.first());
        }
        "labeled_statement" | "goto_statement" if !node.has("case") => {
            out.skip(node.child("identifier"));
        }
        "attribute" => attribute(out, node),
        _ => return expression(out, node),
    }
    ExprId::UNKNOWN
}

pub fn bind(out: &mut Extractor, pattern: Node, value: ExprId) {
    match pattern.kind() {
        "identifier" => {
            let symbol = out.variable(pattern, pattern, ExprId::UNKNOWN, value);
            out.symbol(symbol).namespace = None;
        }
        "parenthesized_variable_designation" | "tuple_pattern" => {
            out.bind_items(pattern.children(), value)
        }
        _ => {
            let declared = out.instance_of(pattern.field("type"));
            let names =
                pattern.field("name").or(pattern.child("parenthesized_variable_designation"));
            out.bind(names, declared.or(value));
        }
    }
}

fn expression(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "identifier" | "generic_name" => match out.parent() {
            Some(property)
                if node.text() == "value" && out.symbol(property).kind == Kind::Property =>
            {
                out.expr(Expr::Symbol(property))
            }
            _ if node.field_name() == "type" => {
                out.with_role(Role::Type, |out| simple_name(out, None, node))
            }
            _ => simple_name(out, None, node),
        },
        "qualified_name" | "member_access_expression" => {
            let receiver = out.visit(node.field("qualifier").or(node.field("expression")));
            simple_name(out, Some(receiver), node.field("name"))
        }
        "alias_qualified_name" => {
            let alias = node.field("alias");
            let outer =
                if alias.text() == "global" { out.namespace_named("") } else { out.visit(alias) };
            out.skip(alias);
            simple_name(out, Some(outer), node.field("name"))
        }
        "member_binding_expression" => {
            let receiver = conditional_receiver(out, node);
            simple_name(out, Some(receiver), node.field("name"))
        }
        "predefined_type" => out.literal(node.text()),
        "nullable_type"
        | "ref_type"
        | "scoped_type"
        | "pointer_type"
        | "primary_constructor_base_type"
        | "array_creation_expression" => out.visit_type(node.field("type")),
        "array_type" => out.array_of(node.field("type")),
        "array_rank_specifier" | "argument_list" => {
            out.with_role(Role::Value, |out| out.visit_rest(node))
        }
        "tuple_type" | "tuple_expression" => out.tuple(node.children()),
        "tuple_element" => {
            out.skip(node.field("name"));
            out.instance_of(node.field("type"))
        }
        "this" => out.this(),
        "base" => out.super_object(),
        "argument" | "attribute_argument" => argument(out, node),
        "invocation_expression" => {
            let callee = out.visit(node.field("function"));
            out.call(callee, node.field("arguments"))
        }
        "object_creation_expression" | "implicit_object_creation_expression" => creation(out, node),
        "anonymous_object_creation_expression" => {
            for name in node.children().filter(|child| child.next().kind() == "=") {
                out.skip(name);
            }
            ExprId::UNKNOWN
        }
        "with_expression" => {
            let object = out.visit(node.first());
            for initializer in node.children_of("with_initializer") {
                out.member(object, initializer.first());
            }
            object
        }
        "lambda_expression" | "anonymous_method_expression" => {
            let body = node.field("body").or(node.child("block"));
            out.lambda(Function { body, ..Function::new(node, "type") })
        }
        "assignment_expression" if node.field("left").kind() == "declaration_expression" => {
            let value = out.visit(node.field("right"));
            out.bind(node.field("left"), value);
            value
        }
        "cast_expression" | "default_expression" => out.instance_of(node.field("type")),
        "as_expression" => out.instance_of(node.field("right")),
        "await_expression" => out.part_of(node.first(), Part::Inner),
        "element_access_expression" => {
            out.index(node.field("expression"), node.field("subscript").children())
        }
        "implicit_array_creation_expression" => out.array(node.last()),
        "conditional_expression" => {
            out.either([node.field("consequence"), node.field("alternative")])
        }
        "binary_expression" if node.has("??") => out.visit(node.field("left")),
        "conditional_access_expression"
        | "parenthesized_expression"
        | "postfix_unary_expression"
        | "arrow_expression_clause"
        | "assignment_expression" => out.visit_rest(node),
        "string_literal" => {
            out.mention(node.first());
            out.literal("string")
        }
        "interpolated_string_expression" | "verbatim_string_literal" | "raw_string_literal" => {
            out.literal("string")
        }
        "integer_literal" => {
            out.literal(if node.text().ends_with(['l', 'L']) { "long" } else { "int" })
        }
        "character_literal" => out.literal("char"),
        "boolean_literal" => out.literal("bool"),
        "null_literal" => ExprId::NOTHING,
        _ => ExprId::UNKNOWN,
    }
}

/// A name with its type arguments. A property often has the name of its type.
fn simple_name(out: &mut Extractor, receiver: Option<ExprId>, node: Node) -> ExprId {
    let identifier = node.child("identifier").or(node);
    let name = match receiver {
        Some(receiver) => out.member(receiver, identifier),
        None => out.name(identifier),
    };
    if out.is_in_type() {
        out.accessed(name, Access::Qualifier);
    }
    out.generic(name, node.child("type_argument_list"))
}

/// The `a` of `a?.b.c`, for the node of `.b`.
fn conditional_receiver(out: &mut Extractor, binding: Node) -> ExprId {
    let is_access = |node: Node| node.parent().kind() == "conditional_access_expression";
    let mut node = binding;
    while node.exists() && !(is_access(node) && node.field_name() != "condition") {
        node = node.parent();
    }
    out.visit(node.parent().field("condition"))
}

fn using(out: &mut Extractor, node: Node) {
    let (path, alias) = (node.last(), node.field("name"));
    // In a namespace, the path may start in that namespace.
    let is_absolute =
        node.parent().kind() == "compilation_unit" && !path.text().contains(['<', ':', '(', '[']);
    let target = if is_absolute {
        out.absolute_path(path.descendants().filter(|name| name.kind() == "identifier"))
    } else {
        out.with_role(Role::Import, |out| out.visit(path))
    };
    out.skip(path);
    let import = out.import_target(path.text(), node.start(), target);
    if !alias.exists() {
        out.wildcard(node, target).is_exported = node.has("global");
        return;
    }
    let symbol = out.bind_import(import, node, alias, target);
    if node.has("global") {
        out.symbol(symbol).namespace = Some(out.intern(""));
    }
}

fn class(out: &mut Extractor, kind: Kind, node: Node) {
    let bases = node.child("base_list").children().filter(|base| base.kind() != "argument_list");
    out.type_definition(kind, (node, node.field("name"), node.field("body")), bases);
}

/// Another name for the type of a function.
fn delegate(out: &mut Extractor, node: Node) {
    let symbol = out.define(Kind::Alias, node, node.field("name"));
    out.describe(symbol, node, node.absent());
    out.inside(symbol, node, node.absent(), |out| {
        let list = node.field("parameters");
        let function = Function {
            node: list,
            name: node.absent(),
            returns: node.field("type"),
            body: node.absent(),
        };
        let signature = out.function_with(function, |out| {
            out.visit(list);
        });
        out.symbol(symbol).declared = out.expr(Expr::Symbol(signature));
    });
}

fn property(out: &mut Extractor, node: Node) {
    let body = node.field("accessors").or(node.field("value"));
    let symbol = out.define(Kind::Property, node, node.field("name").or(node.child("this")));
    out.describe(symbol, node, body);
    out.symbol(symbol).declared = out.visit_type(node.field("type"));
    out.symbol(symbol).is_static = has_modifier(node, "static");
    out.inside(symbol, node, body, |_| {});
}

/// The grammar gives a `params` parameter no node of its own.
fn parameters(out: &mut Extractor, list: Node) {
    out.visit_all(list.children_of("parameter"));
    let name = list.field("name");
    if name.exists() {
        let symbol = out.parameter(name, name, list.field("type"));
        out.symbol(symbol).is_variadic = true;
    }
}

fn parameter(out: &mut Extractor, node: Node) {
    let (name, declared) = (node.field("name"), node.field("type"));
    if node.parent().parent().kind() == "record_declaration" {
        let symbol = out.declaration(node, name, declared, node.absent());
        out.symbol(symbol).kind = Kind::Property;
    } else if let Some(method) = out.parent().filter(|_| has_modifier(node, "this")) {
        out.declaration(node, name, declared, node.absent());
        out.symbol(method).owner = out.visit_type(declared);
    } else {
        let symbol = out.parameter(node, name, declared);
        out.symbol(symbol).is_optional = node.has("=");
    }
}

fn variable(out: &mut Extractor, declarator: Node) {
    let declaration = declarator.parent();
    let (name, value) = (declarator.field("name"), declarator.child("=").next());
    if !name.exists() {
        let value = out.visit(value);
        return out.bind(declarator.first(), value);
    }
    let symbol = out.declaration(declarator, name, declaration.field("type"), value);
    out.symbol(symbol).namespace = None;
    if out.is_in_type_body() {
        let field = declaration.parent();
        out.describe(symbol, field, declarator.child("="));
        out.symbol(symbol).is_static =
            has_modifier(field, "static") || has_modifier(field, "const");
    }
}

/// `Point { X: 0 } point`
fn recursive_pattern(out: &mut Extractor, node: Node) {
    let is_test = node.parent().kind() == "is_pattern_expression";
    let tested =
        if is_test { out.visit(node.parent().field("expression")) } else { ExprId::UNKNOWN };
    let object = out.instance_of(node.field("type")).or(tested);
    for subpattern in node.child("property_pattern_clause").children().filter(|it| it.has(":")) {
        let names = subpattern.first().descendants().filter(|name| name.kind() == "identifier");
        names.fold(object, |outer, name| out.member(outer, name));
    }
    out.bind(node.field("name"), object);
}

/// `[Cached]` may mean `Cached` or `CachedAttribute`.
fn attribute(out: &mut Extractor, node: Node) {
    let mut class = out.visit_type(node.field("name"));
    if let Some(&written) = out.facts().head_of(class) {
        let name = out.facts().strings.get(written.name);
        if !name.ends_with("Attribute") {
            let name = format!("{name}Attribute");
            let receiver = (!written.is_bare).then_some(written.receiver);
            class = out.with_role(Role::Type, |out| out.implied(receiver, &name, written.at));
        }
    }
    let object = out.instance(class);
    for argument in node.child("attribute_argument_list").children().filter(|it| it.has("=")) {
        out.member(object, argument.field("name"));
    }
}

fn argument(out: &mut Extractor, node: Node) -> ExprId {
    // `this` is a token, and no child.
    let value = node.child("this").or(node.last());
    if node.parent().kind() == "argument_list" {
        return out.named_argument(node.field("name"), value);
    }
    out.skip(node.field("name"));
    out.visit(value)
}

fn creation(out: &mut Extractor, node: Node) -> ExprId {
    // `new()` makes what the variable or the property is declared as.
    let parent = node.parent();
    let declaration = if parent.kind() == "variable_declarator" { parent.parent() } else { parent };
    let object = if node.field("type").exists() {
        let of = out.visit_type(node.field("type"));
        out.construct(of, node.field("arguments"))
    } else {
        out.instance_of(declaration.field("type"))
    };
    for assignment in node.child("initializer_expression").children_of("assignment_expression") {
        let name = assignment.field("left");
        if name.kind() == "identifier" {
            out.member(object, name);
        }
    }
    object
}

fn has_modifier(node: Node, keyword: &str) -> bool {
    node.children_of("modifier").any(|modifier| modifier.text() == keyword)
}
