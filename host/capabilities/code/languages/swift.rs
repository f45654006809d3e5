//! Swift. All files share one namespace, whichever module they belong to.

use super::Rules;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{Expr, ExprId, ImportKind, Kind, Part, Role, SymbolId};
use crate::capabilities::code::parser::Node;

pub const RULES: Rules = Rules {
    has_namespaces: true,
    has_implicit_this: true,
    has_overloads: true,
    has_extensions: true,
    is_closed: true,
    ..Rules::PLAIN
};

/// Nodes in which a name before a colon is only a label.
const LABELLED: [&str; 5] =
    ["attribute", "call_suffix", "enum_type_parameters", "tuple_expression", "tuple_type_item"];

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "import_declaration" => {
            out.import_string(ImportKind::Plain, node.child("identifier"));
        }
        "class_declaration" | "protocol_declaration" => class(out, node),
        "enum_entry" => {
            for name in node.fields("name").filter(|name| name.kind() == "simple_identifier") {
                let value = out.this();
                let symbol = out.variable(node, name, ExprId::UNKNOWN, value);
                out.symbol(symbol).is_static = true;
            }
        }
        "typealias_declaration" => return out.type_alias(node, node.field("name"), type_in(node)),
        "associatedtype_declaration" => {
            return out.type_alias(node, node.field("name"), node.absent());
        }
        "function_declaration"
        | "protocol_function_declaration"
        | "init_declaration"
        | "deinit_declaration"
        | "subscript_declaration"
        | "macro_declaration" => function(out, node),
        "property_declaration" | "protocol_property_declaration" => {
            node.children_of("pattern").for_each(|pattern| property(out, node, pattern));
        }
        "type_parameter" => {
            out.type_parameter(node.child("type_identifier"), node.children().filter(is_type));
        }
        "inheritance_constraint" => out.constrain(node.first(), [type_in(node)]),
        "parameter" | "lambda_parameter" => parameter(out, node),
        "capture_list_item" if node.field("value").exists() => {
            out.declaration(node, node.field("name"), node.absent(), node.field("value"));
        }
        "computed_setter" | "willset_clause" | "didset_clause" if node.has("simple_identifier") => {
            let name = node.child("simple_identifier");
            out.block(node, |out| {
                out.variable(name, name, ExprId::UNKNOWN, ExprId::UNKNOWN);
            });
        }
        "statements" => return out.block(node, |_| {}),
        "guard_statement" => conditions(out, node),
        "if_statement" | "while_statement" => {
            // What the conditions bind is not seen after `else`.
            out.block(node.child("statements").or(node), |out| conditions(out, node));
        }
        "for_statement" => {
            let (item, collection) = (node.field("item"), node.field("collection"));
            out.block(node, |out| {
                let value = out.part_of(collection, Part::Item);
                let value = out.instance_of(node.child("type_annotation")).or(value);
                take_apart(
                    out,
                    item,
                    Subject { value, source: collection, declares: !item.has("case") },
                );
            });
        }
        "switch_entry" => {
            let value = out.visit(node.parent().field("expr"));
            out.block(node, |out| {
                node.children_of("switch_pattern")
                    .for_each(|pattern| out.bind(pattern.first(), value));
            });
        }
        "catch_block" => {
            out.block(node, |out| {
                out.bind(node.field("error"), ExprId::UNKNOWN);
                if !node.field("error").exists() {
                    out.define_at(Kind::Variable, node, "error", node.start());
                }
            });
        }
        "control_transfer_statement" if node.has("return") => {
            return out.returns(node.field("result"));
        }
        "control_transfer_statement" if node.has("break") || node.has("continue") => {
            return out.skip_children(node);
        }
        "value_argument_label" | "directive" => return out.skip_children(node),
        _ => return expression(out, node),
    }
    ExprId::UNKNOWN
}

/// For the pattern of a `case` or a `catch`, in which only `let` and `var` declare names.
pub fn bind(out: &mut Extractor, pattern: Node, value: ExprId) {
    let parts: Vec<Node> = pattern.tokens_and_children().collect();
    match_parts(out, &parts, Subject { value, source: pattern, declares: false });
}

fn expression(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "simple_identifier"
            if node.next().kind() == ":" && LABELLED.contains(&node.parent().kind()) =>
        {
            ExprId::UNKNOWN
        }
        "simple_identifier" | "user_type" if node.text() == "Self" => {
            out.skip_children(node);
            let this = out.this();
            out.expr(Expr::TypeOf(this))
        }
        "simple_identifier" => out.name(node),
        "identifier" => out.with_role(Role::Type, |out| out.path(node.children())),
        "type_identifier" => out.with_role(Role::Type, |out| out.name(node)),
        "user_type" => user_type(out, node),
        "type_annotation" | "optional_type" | "opaque_type" | "existential_type"
        | "tuple_type_item" => out.visit(type_in(node)),
        "array_type" => out.array_of(type_in(node)),
        "dictionary_type" => {
            let items = [out.instance_of(node.first()), out.instance_of(node.last())];
            out.container("Dictionary", &items)
        }
        "protocol_composition_type" => out.both(node.children()),
        "tuple_type" => out.tuple(node.children()),
        "function_type" => out.function_type(
            node,
            node.field("params").children_of("tuple_type_item"),
            node.last(),
        ),
        "self_expression" => out.this(),
        "super_expression" => out.super_object(),
        "navigation_expression" => {
            let (receiver, name) =
                (out.visit(last_operand(node.first())), node.field("suffix").last());
            match name.text() {
                "init" | "self" => out.skip(name).or(receiver),
                _ if name.kind() == "simple_identifier" => out.member(receiver, name),
                position => position
                    .parse()
                    .map_or(ExprId::UNKNOWN, |nth| out.part(receiver, Part::Nth(nth))),
            }
        }
        // `.name` is a member of whichever type is expected there.
        "prefix_expression" if node.has(".") => {
            let first = node.last().descendants().find(|it| it.kind() == "simple_identifier");
            out.member(ExprId::UNKNOWN, first.unwrap_or(node.absent()));
            out.visit(node.last())
        }
        "call_expression" | "constructor_expression" | "macro_invocation" => call(out, node),
        "value_argument" => out.named_argument(node.field("name").first(), node.field("value")),
        "lambda_literal" => lambda(out, node),
        "as_expression" => out.instance_of(node.last()),
        "nil_coalescing_expression" => out.either([node.first(), node.last()]),
        "ternary_expression" => out.either([node.field("if_true"), node.field("if_false")]),
        "try_expression" | "await_expression" => out.visit(node.last()),
        "postfix_expression" | "key_path_expression" => out.visit(node.first()),
        "tuple_expression" => out.tuple(node.fields("value")),
        "array_literal" => out.array(node),
        "line_string_literal" | "multi_line_string_literal" => out.literal("String"),
        "boolean_literal" => out.literal("Bool"),
        "nil_literal" => ExprId::NOTHING,
        _ => ExprId::UNKNOWN,
    }
}

fn is_type(node: &Node) -> bool {
    node.kind().ends_with("_type")
}

fn type_in(node: Node<'_>) -> Node<'_> {
    node.find(|child| is_type(&child))
}

fn user_type(out: &mut Extractor, node: Node) -> ExprId {
    let mut path = None;
    for name in node.children_of("type_identifier") {
        path = Some(out.with_role(Role::Type, |out| match path {
            None if name.text() == "Self" => out.skip(name).or(out.this()),
            None => out.name(name),
            Some(outer) if name.text() == "Type" => out.skip(name).or(outer),
            Some(outer) => out.member(outer, name),
        }));
    }
    out.generic(path.unwrap_or(ExprId::UNKNOWN), node.child("type_arguments"))
}

fn apply_modifiers(out: &mut Extractor, symbol: SymbolId, node: Node) {
    let defined = out.symbol(symbol);
    defined.is_static = defined.kind.is_callable() && node.has("class");
    for modifier in node.child("modifiers").children() {
        match modifier.text() {
            "static" | "class" => defined.is_static = true,
            "private" | "fileprivate" => (defined.namespace, defined.is_public) = (None, false),
            _ => {}
        }
    }
}

fn class(out: &mut Extractor, node: Node) {
    let parts = (node, node.field("name"), node.field("body"));
    let bases = node.children_of("inheritance_specifier").map(type_in);
    let symbol = match node.field("declaration_kind").kind() {
        "extension" => out.extension(parts, bases),
        "protocol" => out.type_definition(Kind::Interface, parts, bases),
        "struct" | "enum" => out.type_definition(Kind::Type, parts, bases),
        _ => out.type_definition(Kind::Class, parts, bases),
    };
    apply_modifiers(out, symbol, node);
}

fn function(out: &mut Extractor, node: Node) {
    let keyword = node.find(|it| matches!(it.kind(), "init" | "deinit" | "subscript"));
    let name = keyword.or(node.child("macro").next()).or(node.field("name"));
    let body = node.field("body").or(node.child("computed_property"));
    let symbol = out.function(Function { node, name, returns: type_in(node), body });
    if node.kind() == "init_declaration" {
        out.symbol(symbol).kind = Kind::Constructor;
    }
    apply_modifiers(out, symbol, node);
}

fn parameter(out: &mut Extractor, node: Node) {
    let (label, name) = (node.field("external_name"), node.field("name"));
    let has_label = label.exists() && label.text() != "_";
    out.skip(label);
    let symbol = out.parameter(node, if has_label { label } else { name }, type_in(node));
    out.symbol(symbol).is_optional = node.next().kind() == "=";
    if node.text().ends_with("...") {
        out.symbol(symbol).declared = out.array_of(type_in(node));
        out.symbol(symbol).is_variadic = true;
    }
    // Callers know it by its label, and the body by its name.
    if has_label {
        out.symbol(symbol).visible_from = u32::MAX;
        let value = out.expr(Expr::Symbol(symbol));
        out.variable(node, name, ExprId::UNKNOWN, value);
    }
}

/// One declaration can hold several patterns, each followed by its own type, value and accessors.
fn property(out: &mut Extractor, node: Node, pattern: Node) {
    let following = std::iter::successors(Some(pattern.next()), |it| Some(it.next()));
    let own = following.take_while(|it| it.exists() && it.kind() != ",");
    let part = |is_wanted: fn(&Node) -> bool| own.clone().find(is_wanted).unwrap_or(node.absent());
    let declared = part(|it| it.kind() == "type_annotation");
    let value = part(|it| it.field_name() == "value");
    let accessors = part(|it| matches!(it.kind(), "computed_property" | "willset_didset_block"));
    let name = pattern.field("bound_identifier");
    if !name.exists() {
        let value = out.visit(value);
        return take_apart(out, pattern, Subject { value, source: node, declares: true });
    }
    let symbol = out.declaration(node, name, declared, value);
    apply_modifiers(out, symbol, node);
    if accessors.exists() {
        if out.symbol(symbol).signature.is_some() {
            out.describe(symbol, node, node.child("=").or(accessors));
        }
        out.symbol(symbol).kind = Kind::Property;
        out.inside(symbol, accessors, accessors, |_| {});
    }
}

/// What a pattern is matched against.
#[derive(Clone, Copy)]
struct Subject<'t> {
    value: ExprId,
    /// The pattern's variables are seen after this node.
    source: Node<'t>,
    /// Whether a plain name is a new variable, and not a value to compare with.
    declares: bool,
}

fn take_apart(out: &mut Extractor, pattern: Node, subject: Subject) {
    out.once(pattern, |out| {
        match_parts(out, &pattern.tokens_and_children().collect::<Vec<_>>(), subject);
        ExprId::UNKNOWN
    });
}

/// The grammar gives a pattern as a row of tokens, which in a condition has no node around it.
fn match_parts(out: &mut Extractor, parts: &[Node], subject: Subject) {
    let has = |kind: &str| parts.iter().any(|part| part.kind() == kind);
    let declares = subject.declares || has("value_binding_pattern");
    let cast = parts
        .iter()
        .find(|part| part.kind() == "type_annotation" || part.previous().kind() == "as");
    let value = cast.map_or(subject.value, |of| out.instance_of(*of));
    let mut position = 0;
    for &part in parts {
        match part.kind() {
            "simple_identifier" if part.previous().kind() == "." => {
                let written = part.previous().previous();
                let owner = if is_type(&written) { out.visit_type(written) } else { value };
                out.member(owner, part);
            }
            "simple_identifier" if part.next().kind() == ":" => {
                out.skip(part);
            }
            "simple_identifier" if declares => {
                out.variable(subject.source, part, ExprId::UNKNOWN, value);
            }
            "pattern" => {
                let value = match (has("."), has("(")) {
                    (true, _) => ExprId::UNKNOWN,
                    (false, true) => out.part(value, Part::Nth(position)),
                    (false, false) => value,
                };
                take_apart(out, part, Subject { value, declares, ..subject });
                position += 1;
            }
            _ => {}
        }
    }
}

fn conditions(out: &mut Extractor, statement: Node) {
    let head = statement.tokens_and_children().take_while(|it| !matches!(it.kind(), "{" | "else"));
    let head: Vec<Node> = head.filter(|it| !it.is_comment()).collect();
    for condition in head.split(|it| it.kind() == "," && it.field_name().is_empty()) {
        if let Some(equals) = condition.iter().position(|it| it.kind() == "=") {
            let source = condition.get(equals + 1).copied().unwrap_or(statement.absent());
            let value = out.visit(source);
            match_parts(out, &condition[..equals], Subject { value, source, declares: false });
        } else if let Some(&name) =
            condition.iter().find(|it| it.field_name() == "bound_identifier")
        {
            // `if let a` is short for `if let a = a`, and its uses are those of the outer `a`.
            out.name(name);
        }
    }
}

/// The grammar reads `a + b.f()` as `(a + b.f)()`, and `try a.f().g` as `(try a.f()).g`.
fn last_operand(node: Node<'_>) -> Node<'_> {
    let mut node = node;
    loop {
        match node.kind() {
            "additive_expression"
            | "multiplicative_expression"
            | "try_expression"
            | "await_expression" => {
                node = node.last();
            }
            "prefix_expression" if !node.has(".") => node = node.last(),
            _ => return node,
        }
    }
}

fn call(out: &mut Extractor, node: Node) -> ExprId {
    // `try f(a) { … }` is parsed as two calls.
    let inner = last_operand(node.first());
    let is_split = inner.kind() == "call_expression" && !node.last().has("value_arguments");
    let (head, tail) = if is_split { (inner, node) } else { (node, node.absent()) };
    let callee = out.visit(last_operand(head.first()));
    let list = head.last().child("value_arguments");
    let trailing =
        head.last().children_of("lambda_literal").chain(tail.last().children_of("lambda_literal"));
    let arguments =
        out.with_role(Role::Value, |out| out.visit_all(list.children().chain(trailing)));
    if is_split {
        out.once(inner, |_| ExprId::UNKNOWN);
    }
    if list.has("[") {
        let arguments = out.list(&arguments);
        return out.expr(Expr::Index { of: callee, arguments });
    }
    out.call_with(callee, &arguments)
}

fn lambda(out: &mut Extractor, node: Node) -> ExprId {
    let (signature, absent) = (node.field("type"), node.absent());
    let function = Function {
        node,
        name: absent,
        returns: type_in(signature),
        body: node.child("statements"),
    };
    let symbol = out.function_with(function, |out| {
        if !signature.exists() {
            for name in ["$0", "$1"] {
                let symbol = out.parameter(node.child("{"), absent, absent);
                out.symbol(symbol).name = out.intern(name);
                out.symbol(symbol).is_optional = true;
            }
        }
    });
    out.expr(Expr::Symbol(symbol))
}
