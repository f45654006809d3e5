//! Elixir. Its grammar knows only calls and operators, so definitions are told by the callee's name.

use super::Rules;
use crate::capabilities::code::extract::Extractor;
use crate::capabilities::code::facts::{Access, Expr, ExprId, Kind, Role, Symbol, SymbolId};
use crate::capabilities::code::parser::Node;

pub const RULES: Rules = Rules {
    has_namespaces: true,
    reopens: true,
    blocks_have_values: true,
    has_implicit_this: true,
    has_overloads: true,
    ..Rules::PLAIN
};

/// Attributes that instruct the compiler or ExUnit, and are no constants.
const DIRECTIVES: [&str; 16] = [
    "after_compile",
    "before_compile",
    "compile",
    "deprecated",
    "derive",
    "describetag",
    "dialyzer",
    "doc",
    "enforce_keys",
    "external_resource",
    "impl",
    "moduledoc",
    "moduletag",
    "optional_callbacks",
    "tag",
    "typedoc",
];

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "call" => special_form(out, node).unwrap_or_else(|| call(out, node)),
        "identifier" if node.text() == "__MODULE__" => match enclosing_module(out) {
            Some(module) => out.expr(Expr::Symbol(module)),
            None => ExprId::UNKNOWN,
        },
        "identifier" if piped(node).exists() || captured_arity(node).is_some() => call(out, node),
        "identifier" => {
            let name = out.name(node);
            out.accessed(name, Access::Field)
        }
        "alias" => module_name(out, node),
        "dot" if node.field("right").kind() == "alias" => {
            let outer = out.visit(node.field("left"));
            nested_module(out, outer, node.field("right"))
        }
        "unary_operator" if node.has("@") => attribute(out, node),
        "binary_operator" if node.has("=") || node.has("<-") => {
            let value = out.visit(node.field("right"));
            let matched = if node.has("=") { value } else { ExprId::UNKNOWN };
            out.bind(node.field("left"), matched);
            matched
        }
        "binary_operator" if node.has("|>") => out.visit_rest(node),
        "binary_operator" if node.has("::") && node.parent().kind() == "bitstring" => {
            skip_segment_type(out, node)
        }
        "binary_operator"
            if node.has("::") && out.is_in_type() && node.first().kind() == "identifier" =>
        {
            out.skip(node.first())
        }
        "stab_clause" => out.block(node, |out| {
            let is_condition = node.parent().kind() == "after_block"
                || callee_name(node.parent().parent()) == "cond";
            if !is_condition && !out.is_in_type() {
                out.bind(node.field("left"), ExprId::UNKNOWN);
            }
        }),
        "do_block" | "else_block" | "after_block" => out.block(node, |_| {}),
        "block" | "body" => out.visit_rest(node),
        "map" => struct_keys(out, node),
        "atom" => {
            out.mention(node);
            ExprId::UNKNOWN
        }
        _ => ExprId::UNKNOWN,
    }
}

pub fn bind(out: &mut Extractor, pattern: Node, value: ExprId) {
    let (left, right) = (pattern.field("left"), pattern.field("right"));
    match pattern.kind() {
        "identifier" if pattern.text() != "__MODULE__" => variable(out, pattern, value),
        "binary_operator" => match pattern.field("operator").kind() {
            "=" => {
                let module = out.visit(left.child("struct").or(right.child("struct")).first());
                out.bind_children(pattern, module.or(value));
            }
            "::" => {
                out.bind(left, ExprId::UNKNOWN);
                skip_segment_type(out, pattern);
            }
            "when" | "in" | "\\\\" => out.bind(left, value),
            _ => out.bind_children(pattern, ExprId::UNKNOWN),
        },
        "map" => {
            struct_keys(out, pattern);
            out.bind(pattern.child("map_content"), ExprId::UNKNOWN);
        }
        "arguments" | "bitstring" | "block" | "keywords" | "list" | "map_content" | "pair"
        | "tuple" => {
            out.bind_children(pattern, ExprId::UNKNOWN);
        }
        _ => {
            visit(out, pattern);
        }
    }
}

/// None for an ordinary call.
fn special_form(out: &mut Extractor, node: Node) -> Option<ExprId> {
    let first = node.child("arguments").first();
    match callee_name(node) {
        _ if !first.exists() || out.is_in_type() => return None,
        "defmodule" if first.kind() == "alias" => module(out, Kind::Module, node),
        "defprotocol" if first.kind() == "alias" => module(out, Kind::Interface, node),
        "defimpl" => {
            let protocol = out.visit(first);
            let symbol = out.define_at(Kind::Impl, node, "", first.start());
            out.add_base(symbol, protocol);
            read_module(out, symbol, node);
        }
        "def" | "defp" | "defmacro" | "defmacrop" | "defguard" | "defguardp" | "defdelegate" => {
            function(out, node, first);
        }
        "defstruct" | "defexception" => fields(out, node, first),
        "alias" | "import" | "require" | "use" => import(out, node, first),
        "with" | "for" => {
            out.skip(node.field("target"));
            out.block(node, |_| {});
        }
        _ if first.kind() == "string" && node.has("do_block") && !is_in_function(out) => {
            return Some(callback(out, node));
        }
        _ => return None,
    }
    Some(out.skip(node.field("target")))
}

fn module(out: &mut Extractor, kind: Kind, node: Node) {
    let symbol = out.define_qualified(kind, node, node.child("arguments").first(), ".");
    read_module(out, symbol, node);
}

fn read_module(out: &mut Extractor, symbol: SymbolId, node: Node) {
    out.skip(node.field("target"));
    out.describe(symbol, node, node.child("do_block"));
    out.inside(symbol, node, node.child("do_block"), |_| {});
}

/// One clause. `head` is its name and parameters, with any guard or result type.
fn function(out: &mut Extractor, node: Node, mut head: Node) {
    while head.has("when") || head.has("::") {
        head = head.field("left");
    }
    let target = head.field("target").or(head);
    let name = if target.kind() == "identifier" && target.text() != "unquote" {
        target
    } else {
        node.absent()
    };
    let body = node.child("do_block").or(option(node, "do").parent());
    let kind = match (name.exists(), out.is_in_type_body()) {
        (false, _) => Kind::Lambda,
        (true, false) => Kind::Function,
        (true, true) => Kind::Method,
    };
    let symbol = out.define(kind, node, name);
    out.skip(node.field("target"));
    if name.exists() {
        out.describe(symbol, node, body);
    }
    let defined = out.symbol(symbol);
    // An `if` around a definition does not hide it.
    (defined.visible_from, defined.visible_to) = (0, u32::MAX);
    defined.is_public = !callee_name(node).ends_with('p');
    defined.is_optional = !body.exists();
    let is_callback = node.kind() == "unary_operator";
    out.inside(symbol, node, body, |out| {
        for pattern in head.child("arguments").children() {
            parameter(out, pattern, is_callback);
        }
        if name.exists() {
            out.skip(head);
        }
        if is_callback {
            out.visit_type(node.first().child("arguments"));
            out.skip_children(node);
        } else if callee_name(node) == "defdelegate" {
            out.symbol(symbol).value = delegated_call(out, node, head);
        } else {
            out.returns(node.child("do_block").or(option(node, "do")));
        }
    });
}

fn parameter(out: &mut Extractor, node: Node, is_type: bool) {
    let has_default = node.has("\\\\");
    let pattern = if has_default { node.field("left") } else { node };
    let name = if pattern.kind() == "identifier" && !is_type { pattern } else { node.absent() };
    let symbol = out.parameter(node, name, node.absent());
    out.symbol(symbol).is_optional = has_default;
    if is_type {
        out.visit_type(node);
    } else {
        out.bind(node, ExprId::UNKNOWN);
    }
}

fn delegated_call(out: &mut Extractor, node: Node, head: Node) -> ExprId {
    let module = out.visit(option(node, "to"));
    let renamed = option(node, "as");
    let target = if renamed.exists() {
        out.skip(renamed);
        out.name_at(Some(module), renamed.text().trim_start_matches(':'), renamed.place_of(1))
    } else {
        out.implied(Some(module), head.field("target").or(head).text(), head.start())
    };
    out.accessed(target, Access::Method);
    out.call_with(target, &vec![ExprId::UNKNOWN; head.child("arguments").children().count()])
}

fn fields(out: &mut Extractor, statement: Node, list: Node) {
    let pairs = list.child("keywords").or(list).children_of("pair");
    for field in list.children_of("atom").chain(pairs) {
        let (name, at) = if field.kind() == "atom" {
            out.skip(field);
            (field.text().trim_start_matches(':'), field.place_of(1))
        } else {
            (key_of(field), field.start())
        };
        let symbol = out.define_at(Kind::Field, statement, name, at);
        out.describe(symbol, field, field.absent());
    }
}

fn variable(out: &mut Extractor, name: Node, value: ExprId) {
    // In `a = a + 1`, the new `a` starts after the statement.
    let around = std::iter::successors(Some(name), |node| Some(node.parent()));
    let mut pattern = around.take_while(|node| !matches!(node.kind(), "" | "call" | "stab_clause"));
    let is_matched =
        |node: &Node| node.field_name() == "left" && matches!(node.next().kind(), "=" | "<-");
    let statement = pattern.find(is_matched).map_or(name, Node::parent);
    let symbol = out.define(Kind::Variable, statement, name);
    let variable = out.symbol(symbol);
    variable.value = value;
    variable.visible_from = statement.end();
    variable.namespace = None;
}

fn attribute(out: &mut Extractor, node: Node) -> ExprId {
    let operand = node.field("operand");
    let name = operand.field("target").or(operand);
    let arguments = operand.child("arguments");
    let argument = arguments.first();
    if name.kind() != "identifier" {
        return ExprId::UNKNOWN;
    }
    match name.text() {
        _ if !argument.exists() => {
            out.skip(operand);
            return out.name_at(None, &format!("@{}", name.text()), node.start());
        }
        "spec" => specification(out, argument),
        "callback" | "macrocallback" => function(out, node, argument),
        "type" | "typep" | "opaque" => {
            let head = argument.field("left");
            let symbol = out.define(Kind::Alias, node, head.field("target").or(head));
            out.describe(symbol, node, node.absent());
            out.skip(head);
            out.visit_type(argument);
        }
        "behaviour" => {
            let behaviour = out.visit(argument);
            if let Some(module) = enclosing_module(out) {
                out.add_base(module, behaviour);
            }
        }
        directive if DIRECTIVES.contains(&directive) => {}
        constant => {
            let value = out.visit(argument);
            let symbol = out.define_at(Kind::Variable, node, &format!("@{constant}"), node.start());
            out.describe(symbol, node, argument);
            out.symbol(symbol).value = value;
            out.symbol(symbol).namespace = None;
        }
    }
    out.visit(arguments);
    out.skip(operand)
}

/// Its head names a function, and all else in it is a type.
fn specification(out: &mut Extractor, whole: Node) {
    let mut head = whole;
    while head.has("when") || head.has("::") {
        head = head.field("left");
    }
    let types = out.with_role(Role::Type, |out| out.visit_all(head.child("arguments").children()));
    let name = head.field("target").or(head);
    if name.kind() == "identifier" {
        let function = out.name(name);
        refer_to_function(out, function, types.len());
        out.skip(head);
    }
    out.visit_type(whole);
}

fn import(out: &mut Extractor, statement: Node, path: Node) {
    let group = path.field("right");
    if group.kind() != "tuple" {
        let target = out.visit(path);
        return import_module(out, statement, (path.text(), group.or(path)), target);
    }
    let outer = path.field("left");
    let is_absolute = outer.kind() == "alias" && !starts_with_alias(out, outer);
    let namespace = if is_absolute { out.namespace_named(outer.text()) } else { out.visit(outer) };
    for name in group.children_of("alias") {
        let target = nested_module(out, namespace, name);
        import_module(out, statement, (&format!("{}.{}", outer.text(), name.text()), name), target);
    }
    out.skip(path);
}

fn import_module(
    out: &mut Extractor,
    statement: Node,
    (specifier, name): (&str, Node),
    target: ExprId,
) {
    let import = out.import_target(specifier, name.start(), target);
    out.in_role(target, Role::Import);
    let renamed = option(statement, "as");
    let alias = match callee_name(statement) {
        "alias" | "require" if renamed.exists() => {
            out.bind_import(import, statement, renamed, target)
        }
        "alias" => match out.facts().exprs[target] {
            Expr::Symbol(module) => {
                let own_name = out.facts().name_of(module).to_owned();
                out.alias_at(statement, &own_name, name.start(), target)
            }
            _ => {
                let last = name.text().rsplit('.').next().unwrap_or_default();
                out.alias_at(statement, last, name.place_of(name.text().len() - last.len()), target)
            }
        },
        "require" => return,
        // What `use` does is up to a macro, which as a rule imports from its own module.
        _ => {
            out.wildcard(statement, target);
            let listed = option(statement, "only").or(option(statement, "except"));
            for pair in listed.child("keywords").children() {
                let function = out.name_at(Some(target), key_of(pair), pair.start());
                refer_to_function(
                    out,
                    function,
                    pair.field("value").text().parse::<u8>().map_or(0, usize::from),
                );
                out.in_role(function, Role::Import);
            }
            return;
        }
    };
    out.symbol(alias).visible_from = statement.end();
}

/// A module's name is whole unless it starts with an alias, so `A.B` is no use of `A`.
fn module_name(out: &mut Extractor, node: Node) -> ExprId {
    if starts_with_alias(out, node) {
        return out.split_path(None, node.text(), node.start(), ".");
    }
    let (outer, last) = node.text().rsplit_once('.').unwrap_or(("", node.text()));
    let namespace = out.namespace_named(outer);
    out.name_at(Some(namespace), last, node.place_of(node.text().len() - last.len()))
}

/// `defmodule B` in another module also makes `B` an alias.
fn starts_with_alias(out: &Extractor, name: Node) -> bool {
    let is_alias = |it: &Symbol| {
        let is_module = matches!(it.kind, Kind::Module | Kind::Interface);
        let around = out.facts().scopes[it.scope].namespace;
        it.kind == Kind::Import || (is_module && it.namespace == around)
    };
    let first = name.text().split('.').next().unwrap_or_default();
    out.find_visible(first, name.start(), is_alias).is_some()
}

fn nested_module(out: &mut Extractor, outer: ExprId, name: Node) -> ExprId {
    out.once(name, |out| out.split_path(Some(outer), name.text(), name.start(), "."))
}

/// `node` is a call, or a name that a pipe or a capture makes one.
fn call(out: &mut Extractor, node: Node) -> ExprId {
    let target = node.field("target").or(node);
    let callee = match target.kind() {
        "identifier" => out.name(target),
        "dot" if target.field("right").kind() == "identifier" => {
            out.member_in(target, "left", "right")
        }
        _ => ExprId::UNKNOWN,
    };
    if let Some(arity) = captured_arity(node) {
        refer_to_function(out, callee, arity);
        return ExprId::UNKNOWN;
    }
    let receiver = target.field("left");
    let is_on_value =
        receiver.exists() && receiver.kind() != "alias" && receiver.text() != "__MODULE__";
    if out.is_in_type() || (is_on_value && !node.has("arguments") && !piped(node).exists()) {
        return out.accessed(callee, Access::Field);
    }
    out.accessed(callee, Access::Method);
    let written = node.child("arguments").children().chain(node.children_of("do_block"));
    let arguments =
        out.visit_all([piped(node)].into_iter().filter(|it| it.exists()).chain(written));
    out.call_with(callee, &arguments)
}

/// Chooses among the functions of a name by their number of parameters, without calling one.
fn refer_to_function(out: &mut Extractor, name: ExprId, arity: usize) {
    out.accessed(name, Access::Method);
    out.call_with(name, &vec![ExprId::UNKNOWN; arity]);
    out.in_role(name, Role::Value);
}

/// A block such as `test "title", context do`.
fn callback(out: &mut Extractor, node: Node) -> ExprId {
    let (arguments, body) = (node.child("arguments"), node.child("do_block"));
    let title = arguments.first();
    let symbol =
        out.define_at(Kind::Callback, node, title.text().trim_matches('"'), title.place_of(1));
    out.symbol(symbol).namespace = None;
    out.describe(symbol, node, body);
    out.inside(symbol, body, body, |out| {
        if callee_name(node) == "test" {
            out.bind(arguments.nth(1), ExprId::UNKNOWN);
        }
    });
    call(out, node)
}

/// Records the keys of `%Module{key: …}`. A struct's value is its module, which holds its fields.
fn struct_keys(out: &mut Extractor, map: Node) -> ExprId {
    let content = map.child("map_content").last();
    // A map without a name may still match a struct, or update one.
    let module = out.visit(map.child("struct").first().or(content.field("left")));
    for pair in content.field("right").or(content).children_of("pair") {
        let field =
            out.with_role(Role::Value, |out| out.name_at(Some(module), key_of(pair), pair.start()));
        out.accessed(field, Access::Field);
    }
    module
}

/// In `<<a::binary-size(n)>>`, only `a` and `n` are names.
fn skip_segment_type(out: &mut Extractor, segment: Node) -> ExprId {
    for word in segment.field("right").descendants() {
        if word.kind() == "identifier" && word.parent().kind() != "arguments" {
            out.skip(word);
        }
    }
    ExprId::UNKNOWN
}

fn enclosing_module(out: &Extractor) -> Option<SymbolId> {
    out.enclosing().find(|it| out.facts().symbols[*it].kind.names_a_type())
}

fn is_in_function(out: &Extractor) -> bool {
    out.enclosing().any(|it| out.facts().symbols[it].kind.is_callable())
}

/// What a pipe passes to the node as its first argument.
fn piped(node: Node<'_>) -> Node<'_> {
    let is_piped = node.field_name() == "right" && node.parent().has("|>");
    if is_piped { node.parent().field("left") } else { node.absent() }
}

/// The number in `&name/2`.
fn captured_arity(name: Node) -> Option<usize> {
    let division = name.parent();
    if name.field_name() != "left" || !division.has("/") || division.previous().kind() != "&" {
        return None;
    }
    division.field("right").text().parse::<u8>().ok().map(usize::from)
}

fn callee_name(call: Node<'_>) -> &str {
    call.field("target").text()
}

/// The value of a keyword among a call's arguments.
fn option<'t>(call: Node<'t>, key: &str) -> Node<'t> {
    call.child("arguments").child("keywords").find(|pair| key_of(pair) == key).field("value")
}

fn key_of(pair: Node<'_>) -> &str {
    pair.field("key").text().trim_end().trim_end_matches(':')
}
