//! The declarations of C and C++, in which a name stands in the middle of its type.

use std::iter::successors;

use super::{initializer, path, pointer_to, qualifier};
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{Expr, ExprId, Kind, Role, SymbolId};
use crate::capabilities::code::parser::Node;

/// How far up the tree a declaration's namespace and file are looked for.
const MAX_NESTING: usize = 64;

/// What a declaration says of one name, such as `*names[3] = {0}`.
pub struct Declarator<'t> {
    node: Node<'t>,
    name: Node<'t>,
    /// The pointers, arrays and parameter lists around the name, the outermost first.
    layers: Vec<Node<'t>>,
    /// The layer with the parameters, if the name is that of a function.
    function: Node<'t>,
}

impl<'t> Declarator<'t> {
    pub fn new(node: Node<'t>) -> Self {
        let mut layers = Vec::new();
        let mut name = node;
        while name.kind().ends_with("_declarator") && name.kind() != "structured_binding_declarator"
        {
            let kind = name.kind().trim_start_matches("abstract_");
            if matches!(kind, "pointer_declarator" | "array_declarator" | "function_declarator") {
                layers.push(name);
            }
            name = match kind {
                "reference_declarator" | "parenthesized_declarator" | "variadic_declarator" => {
                    name.last()
                }
                "attributed_declarator" => name.first(),
                _ => name.field("declarator"),
            };
        }
        // `operator bool()` has its parameters inside its name.
        let cast = name.descendants().find(|inner| inner.kind() == "operator_cast");
        let function = match cast {
            Some(cast) => cast.descendants().find(|inner| inner.field("parameters").exists()),
            None => layers.pop_if(|innermost| innermost.kind() == "function_declarator"),
        };
        Self { node, name, layers, function: function.unwrap_or(node.absent()) }
    }

    /// The type of the variable, or of the function's result.
    pub fn declared_type(&self, out: &mut Extractor, statement: Node) -> ExprId {
        let base = out.visit_type(statement.field("type"));
        self.layers.iter().fold(base, |inner, layer| {
            if layer.kind().ends_with("function_declarator") {
                return ExprId::UNKNOWN;
            }
            let item = out.instance(inner);
            pointer_to(out, item)
        })
    }
}

pub fn declaration(out: &mut Extractor, node: Node) {
    let is_typed = node.field("type").exists();
    for declarator in node.fields("declarator").map(Declarator::new) {
        let is_function = declarator.function.exists();
        let is_plain =
            declarator.name.kind() == "identifier" && !is_class_name(out, declarator.name);
        if is_function && is_plain && !is_typed {
            macro_call(out, node, &declarator);
        } else if is_function && node.field("body").exists() {
            function(out, node, &declarator);
        } else if is_declared_elsewhere(out, node, &declarator) {
            out.visit(declarator.name);
        } else if is_function && !out.is_local() {
            function(out, node, &declarator);
        } else {
            variable(out, node, &declarator);
        }
    }
}

/// Whether it is a friend, or a function's own declaration of something global.
fn is_declared_elsewhere(out: &Extractor, statement: Node, declarator: &Declarator) -> bool {
    if !out.is_local() {
        return statement.parent().kind() == "friend_declaration";
    }
    // The grammar also takes the variable in `Lock lock(mutex);` for a function.
    let is_function =
        declarator.function.exists() && statement.field("type").kind() == "primitive_type";
    is_function || has_specifier(statement, "extern")
}

fn function(out: &mut Extractor, statement: Node, declarator: &Declarator) {
    let body = statement.field("body").or(statement.child("try_statement"));
    let node = if statement.kind() == "function_definition" { statement } else { declarator.node };
    let kind = if out.is_in_type_body() { Kind::Method } else { Kind::Function };
    let symbol = declare(out, kind, statement, declarator.name);
    let owner = out.symbol(symbol).owner;
    let class = out.facts().head_of(owner).map(|class| class.name);
    if is_class_name(out, declarator.name) || class == Some(out.symbol(symbol).name) {
        out.symbol(symbol).kind = Kind::Constructor;
    } else if owner.is_known() {
        out.symbol(symbol).kind = Kind::Method;
    }
    out.describe(symbol, statement, statement.child("field_initializer_list").or(body));
    let returns = declarator.function.child("trailing_return_type").first();
    out.read_function(symbol, Function { node, name: declarator.name, returns, body }, |out| {
        template_parameters(out, statement);
        out.symbol(symbol).declared = declarator.declared_type(out, statement);
        parameters(out, declarator.function);
    });
}

/// `TEST(a, b) { … }` or `NO_COPY(A);`, which the grammar takes for a function without a type.
fn macro_call(out: &mut Extractor, statement: Node, declarator: &Declarator) {
    out.with_role(Role::Call, |out| out.name(declarator.name));
    out.visit_flat(declarator.function.field("parameters"));
    let body = statement.field("body");
    if body.exists() && !out.is_local() {
        macro_block(out, declarator.node, body);
    }
}

/// The code that follows a macro outside any function.
pub fn macro_block(out: &mut Extractor, call: Node, body: Node) {
    let head = call.or(body);
    let symbol = out.define_at(Kind::Callback, head, call.text(), head.start());
    if call.exists() {
        out.describe(symbol, call, call.absent());
    }
    out.symbol(symbol).end = body.end();
    out.symbol(symbol).namespace = None;
    out.inside(symbol, body, body, |_| {});
}

fn variable(out: &mut Extractor, statement: Node, declarator: &Declarator) {
    let given = declarator
        .node
        .field("value")
        .or(statement.field("value"))
        .or(statement.field("default_value"));
    let declared = declarator.declared_type(out, statement);
    let object = out.instance(declared);
    let value = initializer(out, given, object);
    if out.is_local() || declarator.name.kind() == "structured_binding_declarator" {
        // What the grammar took for the types of parameters are a constructor's arguments.
        let arguments = declarator.function.field("parameters").children();
        for argument in arguments.map(|argument| argument.child("type_identifier")) {
            out.name(argument);
        }
        return local(out, statement, declarator, value);
    }
    let is_field = out.is_in_type_body() || declarator.name.kind() == "qualified_identifier";
    let symbol = declare(
        out,
        if is_field { Kind::Field } else { Kind::Variable },
        statement,
        declarator.name,
    );
    out.describe(symbol, statement, given.or(statement.field("type").field("body")));
    out.symbol(symbol).declared = declared;
    out.symbol(symbol).value = value;
}

pub fn local(out: &mut Extractor, statement: Node, declarator: &Declarator, value: ExprId) {
    let name = declarator.name;
    if name.kind() == "structured_binding_declarator" {
        out.bind(name, value);
    } else if name.exists() {
        let declared = declarator.declared_type(out, statement);
        let symbol = out.variable(statement, name, declared, value);
        out.symbol(symbol).visible_from = name.end();
    }
}

/// Defines the parameters that a function's declarator lists.
pub fn parameters(out: &mut Extractor, function: Node) {
    let list = function.field("parameters");
    for node in list.children().filter(|node| node.text() != "void") {
        let declarator = Declarator::new(node.field("declarator"));
        let name = if node.kind() == "identifier" { node } else { declarator.name };
        let symbol = out.parameter(node, name, node.absent());
        out.once(node, |out| {
            out.symbol(symbol).declared = declarator.declared_type(out, node);
            ExprId::UNKNOWN
        });
        out.symbol(symbol).is_optional = node.field("default_value").exists();
        out.symbol(symbol).is_variadic = node.kind().starts_with("variadic");
    }
    if list.has("...") {
        variadic_parameter(out, list);
    }
}

pub fn variadic_parameter(out: &mut Extractor, node: Node) {
    let symbol = out.parameter(node, node.absent(), node.absent());
    out.symbol(symbol).is_variadic = true;
}

/// A parameter of a `catch`, of a template, or of a function's type.
pub fn other_parameter(out: &mut Extractor, node: Node) {
    let declarator = Declarator::new(node.field("declarator"));
    if node.parent().parent().kind() == "catch_clause" {
        local(out, node, &declarator, ExprId::UNKNOWN);
    } else if node.parent().kind() == "template_parameter_list" {
        out.type_parameter(declarator.name, []);
    } else {
        out.skip(declarator.name);
    }
}

fn template_parameters(out: &mut Extractor, definition: Node) {
    if definition.parent().kind() == "template_declaration" {
        out.visit(definition.parent().field("parameters"));
    }
}

/// A struct, union, class or enum. Without a body it is a use of that type.
pub fn type_specifier(out: &mut Extractor, node: Node) -> ExprId {
    let (parent, body) = (node.parent(), node.field("body"));
    if !body.exists() {
        return qualifier(out, None, node.field("name"));
    }
    let declarator = parent.field("declarator");
    let is_named_by_typedef = parent.kind() == "type_definition" && declarator.is_leaf();
    let name = node.field("name").or(if is_named_by_typedef { declarator } else { node.absent() });
    let is_plain_enum = is_plain_enum(node);
    if !name.exists() && (is_plain_enum || !declarator.exists()) {
        // Its members belong to what is around it.
        return ExprId::UNKNOWN;
    }
    let kind = if node.kind() == "class_specifier" { Kind::Class } else { Kind::Type };
    let symbol = declare(out, kind, node, name);
    if name.exists() {
        let whole = if parent.kind() == "type_definition" { parent } else { node };
        out.describe(symbol, whole, body);
    } else {
        out.symbol(symbol).namespace = None;
    }
    if name.start() > body.start() {
        let head = parent.text().split('{').next().unwrap_or_default().trim_end();
        out.symbol(symbol).signature = Some(out.intern(&format!("{head} {{…}} {}", name.text())));
    }
    if is_plain_enum && (out.is_local() || out.is_in_type_body()) {
        out.visit(body);
    }
    out.inside(symbol, node, body, |out| {
        template_parameters(out, node);
        for base in
            node.child("base_class_clause").children().filter(|it| it.kind() != "access_specifier")
        {
            let base = out.visit_type(base);
            out.add_base(symbol, base);
        }
    });
    out.expr(Expr::Symbol(symbol))
}

/// The items of a plain enum are also found in the namespace around it.
pub fn enumerator(out: &mut Extractor, node: Node) {
    let symbol = out.declaration(node, node.field("name"), node.absent(), node.field("value"));
    out.symbol(symbol).is_static = true;
    let specifier = node.parent().parent();
    if let Some(parent) = out.parent()
        && is_plain_enum(specifier)
        && out.symbol(parent).at >= specifier.start()
    {
        let around = out.symbol(parent).scope;
        out.symbol(symbol).namespace = out.facts().scopes[around].namespace;
    }
}

fn is_plain_enum(node: Node) -> bool {
    node.kind() == "enum_specifier" && !node.has("class") && !node.has("struct")
}

pub fn typedef(out: &mut Extractor, node: Node) {
    let target = node.field("type");
    out.visit_type(target);
    for declarator in node.fields("declarator").map(Declarator::new) {
        let name = declarator.name;
        let names_the_body = target.field("body").exists()
            && !target.field("name").exists()
            && node.field("declarator").index() == name.index();
        // `typedef struct list list;` makes nothing new.
        if names_the_body || target.field("name").text() == name.text() {
            path(out, None, name);
            continue;
        }
        let symbol = out.define(Kind::Alias, node, name);
        out.describe(symbol, node, node.absent());
        if target.field("body").exists() {
            let signature =
                format!("typedef {} {}", target.field("name").text(), declarator.node.text());
            out.symbol(symbol).signature = Some(out.intern(&signature.replace("  ", " ")));
        }
        out.symbol(symbol).declared = declarator.declared_type(out, node);
    }
}

/// Defines a name that may have an owner before it and template arguments after it.
fn declare(out: &mut Extractor, kind: Kind, statement: Node, name: Node) -> SymbolId {
    let mut name = name;
    let mut owner = None;
    while name.kind() == "qualified_identifier" {
        owner = Some(qualifier(out, owner, name.field("scope")));
        out.skip(name);
        name = name.last();
    }
    // A template's arguments, the type that an operator gives, and a destructor's class are uses.
    let plain = name.field("name").or(name);
    let symbol = out.define(kind, statement, plain);
    out.visit_type(name.field("arguments").or(name.field("type")).or(plain.child("identifier")));
    out.skip(name);
    out.symbol(symbol).owner = owner.unwrap_or(ExprId::UNKNOWN);

    let is_static = has_specifier(statement, "static");
    let is_anonymous =
        |node: Node| node.kind() == "namespace_definition" && !node.field("name").exists();
    let is_internal = is_static || ancestors(statement).any(is_anonymous);
    out.symbol(symbol).is_static = is_static && out.is_in_type_body();
    if owner.is_some() || (is_internal && !is_in_header(statement)) {
        out.symbol(symbol).namespace = None;
    }
    symbol
}

/// Whether the file starts with a guard. What a header keeps to itself is seen wherever it is included.
pub fn is_in_header(node: Node) -> bool {
    let first = ancestors(node).last().unwrap_or(node).first();
    let guard = first.field("name").text();
    first.field("argument").text().trim() == "once"
        || (first.kind() == "preproc_def" && (guard.contains("_H") || guard.contains("INCLUDED")))
}

fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    successors(Some(node), |node| Some(node.parent()))
        .take_while(|node| node.exists())
        .take(MAX_NESTING)
}

fn is_class_name(out: &Extractor, name: Node) -> bool {
    out.is_in_type_body()
        && out.parent().is_some_and(|class| out.facts().name_of(class) == name.text())
}

fn has_specifier(statement: Node, keyword: &str) -> bool {
    statement.children_of("storage_class_specifier").any(|specifier| specifier.text() == keyword)
}
