//! Go.

use super::Rules;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{Access, Expr, ExprId, ImportKind, Kind, Part, Role};
use crate::capabilities::code::parser::Node;

pub const RULES: Rules = Rules {
    package_is_folder: true,
    has_extensions: true,
    is_structural: true,
    is_closed: true,
    ..Rules::PLAIN
};

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "package_clause" => {
            out.name_package(node.first().text());
            out.skip_children(node);
        }
        "import_spec" => import(out, node),
        "function_declaration" | "method_elem" => {
            out.function(Function::new(node, "result"));
        }
        "method_declaration" => method(out, node),
        "parameter_list" if node.field_name() == "result" => return results(out, node),
        "parameter_declaration" | "variadic_parameter_declaration" => parameters(out, node),
        "type_parameter_declaration" => {
            for name in node.fields("name") {
                out.type_parameter(name, [node.field("type")]);
            }
        }
        "type_spec" => type_definition(out, node, node.field("name"), node.field("type")),
        "type_alias" => return out.type_alias(node, node.field("name"), node.field("type")),
        "field_declaration" => field(out, node),
        "var_spec" | "const_spec" => {
            let declared = out.visit_type(node.field("type"));
            let names: Vec<_> = node.fields("name").collect();
            for (name, value) in names.iter().zip(values(out, node.field("value"), names.len())) {
                out.variable(node, *name, declared, value);
            }
        }
        "short_var_declaration" | "receive_statement" if node.has(":=") => {
            let names: Vec<_> = node.field("left").children().collect();
            for (name, value) in names.iter().zip(values(out, node.field("right"), names.len())) {
                out.bind(*name, value);
            }
        }
        "range_clause" if node.has(":=") => {
            let entry = out.part_of(node.field("right"), Part::Entry);
            out.bind_items(node.field("left").children(), entry);
        }
        "type_switch_statement" => {
            out.block(node, |out| {
                let value = out.visit(node.field("value"));
                out.variable(
                    node.field("value"),
                    node.field("alias").first(),
                    ExprId::UNKNOWN,
                    value,
                );
            });
        }
        "type_case" => {
            out.block(node, |out| narrow(out, node));
        }
        "block"
        | "if_statement"
        | "for_statement"
        | "expression_switch_statement"
        | "expression_case"
        | "communication_case"
        | "default_case" => {
            out.block(node, |_| {});
        }
        _ => return expression(out, node),
    }
    ExprId::UNKNOWN
}

pub fn bind(out: &mut Extractor, name: Node, value: ExprId) {
    out.bound(name, value);
}

fn expression(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "identifier" | "package_identifier" => out.name(node),
        "type_identifier" => out.with_role(Role::Type, |out| out.name(node)),
        "qualified_type" => out.with_role(Role::Type, |out| out.member_in(node, "package", "name")),
        "selector_expression" => out.member_in(node, "operand", "field"),
        "generic_type" => {
            let of = out.visit(node.field("type"));
            out.generic(of, node.field("type_arguments"))
        }
        "slice_type" | "array_type" | "implicit_length_array_type" => {
            out.array_of(node.field("element"))
        }
        "map_type" => {
            let items = [out.instance_of(node.field("key")), out.instance_of(node.field("value"))];
            out.container("Map", &items)
        }
        "channel_type" => {
            let item = out.instance_of(node.field("value"));
            out.container("Channel", &[item])
        }
        "struct_type" | "interface_type" => {
            let (defined, _) = out.defined_by(|out| {
                type_definition(out, node, node.absent(), node);
                ExprId::UNKNOWN
            });
            defined.first().map_or(ExprId::UNKNOWN, |symbol| out.expr(Expr::Symbol(*symbol)))
        }
        "func_literal" | "function_type" => out.lambda(Function::new(node, "result")),
        "call_expression" => call(out, node),
        // The grammar cannot tell `f[T](a)` from a conversion.
        "type_conversion_expression" => {
            let values = out.visit_all([node.field("type"), node.field("operand")]);
            out.call_with(values[0], &values[1..])
        }
        "composite_literal" => {
            let instance = out.instance_of(node.field("type"));
            literal(out, node.field("body"), instance)
        }
        "type_assertion_expression" => out.instance_of(node.field("type")),
        "index_expression" => out.index(node.field("operand"), [node.field("index")]),
        "unary_expression" if node.has("<-") => out.part_of(node.field("operand"), Part::Item),
        "unary_expression" | "slice_expression" => out.visit(node.field("operand")),
        "binary_expression" => out.visit(node.field("left")),
        "pointer_type"
        | "parenthesized_type"
        | "parenthesized_expression"
        | "type_elem"
        | "type_constraint"
        | "literal_element"
        | "variadic_argument" => out.visit_rest(node),
        "interpreted_string_literal" | "raw_string_literal" => out.literal("string"),
        "nil" => ExprId::NOTHING,
        _ => ExprId::UNKNOWN,
    }
}

fn import(out: &mut Extractor, node: Node) {
    let (path, name) = (node.field("path"), node.field("name"));
    let (import, package) = out.import_string(ImportKind::Plain, path);
    if name.kind() == "dot" {
        out.wildcard(node, package);
    } else if name.exists() {
        out.bind_import(import, node, name, package);
    } else {
        let is_version =
            |name: &&str| name.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
        let last =
            path.first().text().rsplit('/').find(|name| !is_version(name)).unwrap_or_default();
        let usual = last.trim_start_matches("go-").split(['.', '-']).next().unwrap_or_default();
        out.alias_at(node, usual, path.start(), package);
    }
}

fn method(out: &mut Extractor, node: Node) {
    let receiver = node.field("receiver").first();
    let mut owner = ExprId::UNKNOWN;
    let symbol = out.function_with(Function::new(node, "result"), |out| {
        let arguments = receiver.descendants().filter(|it| it.kind() == "type_elem");
        for name in arguments.map(Node::first) {
            out.name(name);
            out.type_parameter(name, []);
        }
        owner = out.visit_type(receiver.field("type"));
        let this = out.define(Kind::Parameter, receiver, receiver.field("name"));
        out.symbol(this).declared = owner;
        out.skip(receiver);
    });
    out.symbol(symbol).kind = Kind::Method;
    out.symbol(symbol).owner = owner;
}

fn parameters(out: &mut Extractor, node: Node) {
    let is_variadic = node.has("...");
    let unnamed = (!node.field("name").exists()).then(|| node.absent());
    for name in node.fields("name").chain(unnamed) {
        let symbol = out.parameter(node, name, node.field("type"));
        // A parameter may have the name of a package that a later type uses.
        out.symbol(symbol).visible_from = node
            .parent()
            .parent()
            .field("body")
            .start()
            .max(node.parent().parent().field("result").end());
        if is_variadic {
            out.symbol(symbol).declared = out.array_of(node.field("type"));
            out.symbol(symbol).is_variadic = true;
        }
    }
}

fn results(out: &mut Extractor, list: Node) -> ExprId {
    let mut types = Vec::new();
    for result in list.children() {
        let declared = out.visit_type(result.field("type"));
        for name in result.fields("name") {
            out.variable(list, name, declared, ExprId::UNKNOWN);
        }
        types.extend(std::iter::repeat_n(declared, result.fields("name").count().max(1)));
        out.skip(result);
    }
    out.tuple_of(&types)
}

fn type_definition(out: &mut Extractor, node: Node, name: Node, shape: Node) {
    let (kind, body) = match shape.kind() {
        "struct_type" => (Kind::Type, shape.first()),
        "interface_type" => (Kind::Interface, shape),
        _ => (Kind::Type, shape.absent()),
    };
    let symbol = out.define(kind, node, name);
    if name.exists() {
        out.describe(symbol, node, body.child("{"));
    }
    out.inside(symbol, node, body, |out| {
        if !body.exists() {
            out.symbol(symbol).declared = out.visit_type(shape);
        }
        let embedded = body.children().filter(|it| !it.field("name").exists());
        for base in embedded.map(Node::first) {
            let base = out.visit_type(base);
            out.add_base(symbol, base);
        }
        out.visit_rest(body);
        if name.exists() && body.exists() {
            out.skip(shape);
        }
    });
}

fn field(out: &mut Extractor, node: Node) {
    let declared = out.visit_type(node.field("type"));
    for name in node.fields("name") {
        out.variable(node, name, declared, ExprId::UNKNOWN);
    }
    // An embedded type is also a field of its name.
    if !node.field("name").exists()
        && let Some(&head) = out.facts().head_of(declared)
    {
        let name = out.facts().strings.get(head.name).to_owned();
        let symbol = out.define_at(Kind::Field, node, &name, head.at);
        out.symbol(symbol).declared = declared;
        out.symbol(symbol).is_implicit = true;
    }
}

/// What each of `count` variables is given.
fn values(out: &mut Extractor, list: Node, count: usize) -> Vec<ExprId> {
    let mut values = if list.kind() == "expression_list" {
        out.visit_all(list.children())
    } else {
        vec![out.visit(list)]
    };
    if let [only] = values[..]
        && count > 1
    {
        return (0..count as u32).map(|position| out.part(only, Part::Nth(position))).collect();
    }
    values.resize(count, ExprId::UNKNOWN);
    values
}

fn narrow(out: &mut Extractor, case: Node) {
    let name = case.parent().field("alias").first();
    if name.exists() && case.fields("type").count() == 1 {
        let declared = out.visit_type(case.field("type"));
        out.narrow(name, case.field("type").end(), declared);
    }
}

fn call(out: &mut Extractor, node: Node) -> ExprId {
    let (function, arguments) = (node.field("function"), node.field("arguments"));
    match function.text() {
        "new" | "make" => out.instance_of(arguments.first()),
        "append" => out.visit(arguments.first()),
        _ => {
            let callee = out.visit(function);
            let callee = out.generic(callee, node.field("type_arguments"));
            out.call(callee, arguments)
        }
    }
}

/// Reads the braces of a composite literal, which is `value`.
fn literal(out: &mut Extractor, braces: Node, value: ExprId) -> ExprId {
    out.once(braces, |out| {
        for element in braces.children() {
            let key = element.field("key").first();
            if key.kind() == "identifier" {
                let field = out.member(value, key);
                out.accessed(field, Access::Argument);
            }
            let inner = element.field("value").or(element).first();
            if inner.kind() == "literal_value" {
                let item = out.expr(Expr::Index { of: value, arguments: Default::default() });
                literal(out, inner, item);
            }
        }
        value
    })
}
