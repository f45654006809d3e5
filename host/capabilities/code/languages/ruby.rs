//! Ruby.

use super::Rules;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{
    Access, Expr, ExprId, ImportKind, Kind, ScopeId, Spelling, Symbol, SymbolId,
};
use crate::capabilities::code::parser::Node;

pub const RULES: Rules = Rules {
    has_namespaces: true,
    reopens: true,
    names_outlive_blocks: true,
    blocks_have_values: true,
    has_implicit_this: true,
    ..Rules::PLAIN
};

const TEST_BLOCKS: [&str; 7] =
    ["context", "describe", "feature", "it", "scenario", "specify", "test"];

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "class" => class(out, Kind::Class, node),
        "module" => class(out, Kind::Interface, node),
        "singleton_class" if node.field("value").kind() != "self" => {
            out.type_definition(Kind::Object, (node, node.absent(), node.field("body")), []);
        }
        "method" | "singleton_method" => method(out, node),
        "alias" => alias(out, node, node.field("name"), node.field("alias")),
        "method_parameters" | "block_parameters" | "lambda_parameters" => {
            node.children().for_each(|child| parameter(out, child));
        }
        "assignment" => return assignment(out, node),
        "operator_assignment" if node.has("||=") => return assignment(out, node),
        "for" => return out.for_each(node, node.field("pattern"), node.field("value").first()),
        "exception_variable" => {
            let classes = out.either(node.parent().field("exceptions").children());
            let caught = out.instance(classes);
            out.bind(node.first(), caught);
        }
        "in_clause" | "match_pattern" | "test_pattern" => {
            out.bind(node.field("pattern"), ExprId::UNKNOWN)
        }
        "then" | "else" | "do" | "block_body" => return out.block(node, |_| {}),
        "body_statement" if node.parent().kind() == "do_block" => return out.block(node, |_| {}),
        "if_modifier" | "unless_modifier" => {
            out.block(node, |_| {});
        }
        "return" => return out.returns(node.first()),
        _ => return expression(out, node),
    }
    ExprId::UNKNOWN
}

pub fn bind(out: &mut Extractor, pattern: Node, value: ExprId) {
    match pattern.kind() {
        "identifier" => local(out, pattern, value),
        "instance_variable" | "class_variable" => {
            expression(out, pattern);
            out.assign_field(pattern.parent(), pattern, ExprId::UNKNOWN, value);
        }
        "constant"
            if pattern.field_name() == "left"
                || pattern.parent().kind() == "left_assignment_list" =>
        {
            let symbol = out.variable(pattern.parent(), pattern, ExprId::UNKNOWN, value);
            out.symbol(symbol).is_static = true;
        }
        "global_variable" => {
            let symbol = out.variable(pattern.parent(), pattern, ExprId::UNKNOWN, value);
            out.symbol(symbol).namespace = Some(out.intern(""));
            out.symbol(symbol).scope = ScopeId::FILE;
        }
        "left_assignment_list" | "destructured_left_assignment" => {
            out.bind_items(pattern.children(), value)
        }
        "rest_assignment"
        | "destructured_parameter"
        | "splat_parameter"
        | "hash_splat_parameter"
        | "array_pattern"
        | "find_pattern"
        | "hash_pattern"
        | "alternative_pattern"
        | "as_pattern"
        | "parenthesized_pattern" => out.bind_children(pattern, ExprId::UNKNOWN),
        "keyword_pattern" if pattern.field("value").exists() => {
            out.bind(pattern.field("value"), value)
        }
        "keyword_pattern" => local(out, pattern.field("key"), value),
        _ => {
            expression(out, pattern);
        }
    }
}

fn expression(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "identifier" | "constant" | "global_variable" => out.name(node),
        "instance_variable" | "class_variable" => {
            let this = out.this();
            out.member(this, node)
        }
        "scope_resolution" if node.field("scope").exists() => out.member_in(node, "scope", "name"),
        "scope_resolution" => {
            let outermost = out.namespace_named("");
            out.member(outermost, node.field("name"))
        }
        "self" => out.this(),
        "super" => {
            let overridden = overridden_method(out, node);
            out.call_with(overridden, &[])
        }
        "call" => call(out, node),
        "lambda" => out.lambda(Function::new(node, "type")),
        "pair" if !node.field("value").exists() => {
            let value = out.name(node.field("key"));
            out.spelled(value, Spelling::ShorthandValue);
            ExprId::UNKNOWN
        }
        "pair"
            if node.parent().kind() == "argument_list"
                && node.first().kind() == "hash_key_symbol" =>
        {
            out.named_argument(node.field("key"), node.field("value"))
        }
        "element_reference" => out.index(node.first(), node.children().skip(1)),
        "binary" if node.has("||") || node.has("or") => out.either(node.children()),
        "conditional" | "if" | "elsif" | "unless" => {
            out.visit(node.field("condition"));
            out.either([node.field("consequence"), node.field("alternative")])
        }
        "right_assignment_list" | "argument_list" => out.tuple(node.children()),
        "body_statement" | "block" | "do_block" | "begin" | "parenthesized_statements" => {
            out.visit_rest(node)
        }
        "simple_symbol" => {
            let (name, at) = symbol_name(node);
            let word = out.name_at(Some(ExprId::UNKNOWN), name, at);
            out.spelled(word, Spelling::Text);
            out.literal("Symbol")
        }
        "string" | "bare_symbol" | "delimited_symbol" => {
            out.mention(node.child("string_content"));
            out.literal("String")
        }
        "array" => out.array(node),
        "integer" => out.literal("Integer"),
        "nil" => ExprId::NOTHING,
        _ => ExprId::UNKNOWN,
    }
}

fn class(out: &mut Extractor, kind: Kind, node: Node) {
    let (name, body) = (node.field("name"), node.field("body"));
    let base = out.visit(node.field("superclass").first());
    out.visit(name.field("scope"));
    let symbol = out.define_qualified(kind, node, name, "::");
    if name.text().starts_with("::") {
        let outer = name.field("scope").text().trim_start_matches(':').replace("::", ".");
        out.symbol(symbol).namespace = Some(out.intern(&outer));
    }
    // `class A::B` does not make `B` a name of the scope around it.
    if name.field("scope").exists() {
        out.symbol(symbol).visible_from = u32::MAX;
        out.symbol(symbol).outlives_block = false;
    }
    if base.is_known() {
        out.add_base(symbol, base);
    }
    out.describe(symbol, node, body);
    out.inside(symbol, node, body, |_| {});
}

fn method(out: &mut Extractor, node: Node) {
    let (object, written) = (node.field("object"), node.field("name"));
    let owner = if object.kind() == "self" { ExprId::UNKNOWN } else { out.visit(object) };
    let name = written.field("name").or(written);
    let symbol = out.function(Function { name, ..Function::new(node, "type") });
    let method = out.symbol(symbol);
    method.is_static = object.exists() || is_in_singleton_class(node);
    method.is_optional = false;
    if owner.is_known() {
        method.owner = owner;
        method.kind = Kind::Method;
        method.namespace = None;
    } else if name.text() == "initialize" {
        method.kind = Kind::Constructor;
    }
    // `a=` counts as a part of `a`, and says nothing about what reading it gives.
    if written.kind() == "setter" {
        method.value = ExprId::NOTHING;
    }
}

fn is_in_singleton_class(node: Node) -> bool {
    let around = std::iter::successors(Some(node), |node| node.exists().then(|| node.parent()));
    let mut types =
        around.filter(|node| matches!(node.kind(), "class" | "module" | "singleton_class"));
    types.next().is_some_and(|innermost| innermost.field("value").kind() == "self")
}

fn parameter(out: &mut Extractor, node: Node) {
    let name = if node.kind() == "identifier" { node } else { node.field("name") };
    let symbol = out.parameter(node, name, node.absent());
    out.symbol(symbol).is_variadic = node.text().starts_with('*');
    out.symbol(symbol).is_optional = node.field("value").exists();
    if node.kind() == "destructured_parameter" {
        out.bind(node, ExprId::UNKNOWN);
    }
}

fn assignment(out: &mut Extractor, node: Node) -> ExprId {
    let (left, right) = (node.field("left"), node.field("right"));
    let maker = (right.field("receiver").text(), right.field("method").text());
    if left.kind() == "constant"
        && matches!(maker, ("Class" | "Struct", "new") | ("Data", "define"))
    {
        return out.once(right, |out| made_class(out, node));
    }
    let value = out.visit(right);
    if node.kind() == "operator_assignment" && left.kind() == "identifier" {
        let earlier = out.name(left);
        return out.either_of(&[earlier, value]);
    }
    out.bind(left, value);
    value
}

/// `A = Class.new(Base)` or `A = Struct.new(:field)`, where a block is the class's body.
fn made_class(out: &mut Extractor, assignment: Node) -> ExprId {
    let call = assignment.field("right");
    let block = call.field("block");
    out.skip(call.field("method"));
    let symbol = out.define(Kind::Class, assignment, assignment.field("left"));
    out.describe(symbol, assignment, block);
    out.inside(symbol, call, block.field("body"), |out| {
        for argument in call.field("arguments").children() {
            if argument.kind() == "simple_symbol" {
                accessor(out, assignment, argument);
            } else if argument.kind() != "pair" {
                let base = out.visit(argument);
                out.add_base(symbol, base);
            }
        }
    });
    out.expr(Expr::Symbol(symbol))
}

fn local(out: &mut Extractor, name: Node, value: ExprId) {
    // A block assigns to a variable of the code around it, if there is one.
    let is_variable = |it: &Symbol| matches!(it.kind, Kind::Variable | Kind::Parameter);
    let facts = out.facts();
    let is_block = |it: &SymbolId| matches!(facts.symbols[*it].kind, Kind::Lambda | Kind::Callback);
    let home = out.enclosing().find(|it| !is_block(it)).map_or(0, |it| facts.symbols[it].at);
    let earlier =
        out.find_visible(name.text(), name.start(), is_variable).map(|it| &facts.symbols[it]);
    let outer_scope = earlier.filter(|it| it.at >= home).map(|it| it.scope);

    let statement = if name.field_name() == "left" { name.parent() } else { name };
    let symbol = out.define(Kind::Variable, statement, name);
    let variable = out.symbol(symbol);
    variable.scope = outer_scope.unwrap_or(variable.scope);
    variable.value = value;
    variable.visible_from = statement.end();
    variable.namespace = None;
    variable.is_public = false;
}

fn call(out: &mut Extractor, node: Node) -> ExprId {
    let (receiver, method) = (node.field("receiver"), node.field("method"));
    let callee = if method.kind() == "super" {
        out.once(method, |out| overridden_method(out, method))
    } else if receiver.exists() {
        out.member_in(node, "receiver", "method")
    } else {
        out.name(method)
    };
    if method.text() != "new" {
        out.accessed(callee, Access::Method);
    }
    if !receiver.exists() || receiver.text() == "RSpec" {
        declaring_call(out, node);
    }
    let mut arguments = out.visit_all(node.field("arguments").children());
    let block = node.field("block");
    if block.exists() {
        arguments.push(out.once(block, |out| out.lambda(Function::new(block, "type"))));
    }
    out.call_with(callee, &arguments)
}

/// Reads a call that does what other languages have keywords for.
fn declaring_call(out: &mut Extractor, node: Node) {
    let (arguments, block) = (node.field("arguments"), node.field("block"));
    let first = arguments.first();
    let is_fixed_string = first.kind() == "string" && !first.has("interpolation");
    match node.field("method").text() {
        "require" if is_fixed_string => {
            out.import_string(ImportKind::Plain, first);
        }
        "require_relative" if is_fixed_string => {
            out.import_string(ImportKind::File, first);
        }
        "autoload"
            if arguments.last().kind() == "string" && !arguments.last().has("interpolation") =>
        {
            out.import_string(ImportKind::Plain, arguments.last());
        }
        "include" | "extend" | "prepend" if !out.is_local() => {
            for mixin in arguments
                .children()
                .filter(|it| matches!(it.kind(), "constant" | "scope_resolution"))
            {
                let mixin = out.visit(mixin);
                if let Some(owner) = out.parent() {
                    out.add_base(owner, mixin);
                } else {
                    out.wildcard(node, mixin);
                }
            }
        }
        "attr" | "attr_reader" | "attr_writer" | "attr_accessor" => {
            arguments.children_of("simple_symbol").for_each(|name| accessor(out, node, name));
        }
        "alias_method"
            if first.kind() == "simple_symbol" && arguments.last().kind() == "simple_symbol" =>
        {
            alias(out, node, first, arguments.last());
        }
        "define_method" | "let" | "let!" if first.kind() == "simple_symbol" && block.exists() => {
            let symbol = declared_method(out, node, first);
            out.read_function(symbol, Function::new(block, "type"), |_| {});
            out.skip(block);
        }
        name if block.exists() && first.exists() && TEST_BLOCKS.contains(&name) => {
            callback(out, node)
        }
        _ if block.exists() && is_fixed_string && !out.is_local() => callback(out, node),
        _ => {}
    }
}

fn callback(out: &mut Extractor, call: Node) {
    let (title, block) = (call.field("arguments").first(), call.field("block"));
    let name = title.text().trim_matches(['"', '\'']);
    let at = if title.kind() == "string" { title.place_of(1) } else { title.start() };
    let symbol = out.define_at(Kind::Callback, call, name, at);
    out.symbol(symbol).namespace = None;
    out.describe(symbol, call, block);
    out.inside(symbol, block, block, |_| {});
    out.skip(block);
}

/// Defines a method that has no `def`.
fn declared_method(out: &mut Extractor, statement: Node, name: Node) -> SymbolId {
    let kind = if out.is_in_type_body() { Kind::Method } else { Kind::Function };
    let (text, at) = symbol_name(name);
    let symbol = out.define_at(kind, statement, text, at);
    out.describe(symbol, statement, statement.field("block"));
    out.symbol(symbol).is_static = is_in_singleton_class(statement);
    out.skip(name);
    symbol
}

fn accessor(out: &mut Extractor, statement: Node, name: Node) {
    let symbol = declared_method(out, statement, name);
    out.inside(symbol, name, name.absent(), |out| {
        let this = out.this();
        let (text, at) = symbol_name(name);
        out.symbol(symbol).value = out.implied(Some(this), &format!("@{text}"), at);
    });
}

fn alias(out: &mut Extractor, statement: Node, name: Node, original: Node) {
    let symbol = declared_method(out, statement, name);
    let (text, at) = symbol_name(original);
    out.symbol(symbol).value = out.name_at(None, text, at);
    out.skip(original);
}

/// The method that `super` calls.
fn overridden_method(out: &mut Extractor, keyword: Node) -> ExprId {
    let facts = out.facts();
    let function = out.enclosing().find(|it| facts.symbols[*it].kind != Kind::Lambda);
    let Some(method) = function.filter(|it| facts.symbols[*it].kind == Kind::Method) else {
        return ExprId::UNKNOWN;
    };
    let name = facts.name_of(method).to_owned();
    let base = out.super_object();
    out.implied(Some(base), &name, keyword.start())
}

/// The text and the place of `a` in `:a`, `a=` or `a`.
fn symbol_name(node: Node<'_>) -> (&str, u32) {
    let name = node.text().trim_start_matches(':');
    let at = node.place_of(node.text().len() - name.len());
    let is_word = name.starts_with(|first: char| first.is_alphabetic() || first == '_');
    (if is_word { name.trim_end_matches('=') } else { name }, at)
}
