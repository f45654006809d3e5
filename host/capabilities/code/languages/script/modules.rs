//! Imports and exports, those of CommonJS too.

use crate::capabilities::code::extract::Extractor;
use crate::capabilities::code::facts::{
    Expr, ExprId, ImportId, ImportKind, Kind, Part, SymbolId, WHOLE_MODULE,
};
use crate::capabilities::code::parser::Node;

pub fn import(out: &mut Extractor, statement: Node) {
    let clause = statement.first();
    let source = statement.field("source").or(clause.field("source"));
    let (import, module) = out.import_string(ImportKind::Plain, source);
    if clause.kind() == "import_require_clause" {
        out.bind_import(import, statement, clause.first(), module);
    }
    for part in statement.child("import_clause").children() {
        match part.kind() {
            "identifier" => {
                let default = out.implied(Some(module), "default", statement.start());
                out.bind_import(import, statement, part, default);
            }
            "namespace_import" => {
                out.bind_import(import, statement, part.first(), module);
            }
            _ => {
                for item in part.children() {
                    let target = out.member(module, item.field("name"));
                    out.bind_import(import, statement, item.last(), target);
                }
            }
        }
    }
}

pub fn export(out: &mut Extractor, statement: Node) {
    let source = statement.field("source");
    let from = source.exists().then(|| out.import_string(ImportKind::Plain, source));
    let items = statement.child("export_clause").children();
    for item in items.chain(statement.children_of("namespace_export")) {
        let name = item.field("name");
        let symbol = match from {
            Some((import, module)) => {
                let target = if name.exists() { out.member(module, name) } else { module };
                out.bind_import(import, statement, item.last(), target)
            }
            None => {
                let target = out.name(name);
                out.alias(statement, item.last(), target)
            }
        };
        out.export(symbol);
    }
    if let Some((_, module)) = from.filter(|_| statement.has("*")) {
        let wildcard = out.wildcard(statement, module);
        (wildcard.is_visible, wildcard.is_exported) = (false, true);
    }

    let scope = out.scope();
    let (defined, value) = out
        .defined_by(|out| out.visit(statement.field("declaration").or(statement.field("value"))));
    if statement.has("default") {
        export_as(out, statement, "default", value);
    } else if statement.has("=") {
        export_whole(out, statement, statement.last());
    } else {
        for symbol in defined {
            out.symbol(symbol).is_public |= out.facts().symbols[symbol].scope == scope;
        }
    }
}

/// `module.exports = value`.
pub fn export_whole(out: &mut Extractor, statement: Node, value: Node) -> ExprId {
    let value = out.visit(value);
    export_as(out, statement, WHOLE_MODULE, value);
    value
}

fn export_as(out: &mut Extractor, statement: Node, name: &str, value: ExprId) {
    let symbol = out.alias_at(statement, name, statement.start(), value);
    out.export(symbol);
}

/// `exports.a = a` is one more name for `a`.
pub fn export_member(out: &mut Extractor, symbol: SymbolId) {
    if out.facts().exprs[out.facts().symbols[symbol].value].as_name().is_some()
        && !out.symbol(symbol).kind.is_callable()
    {
        out.symbol(symbol).kind = Kind::Import;
        out.symbol(symbol).signature = None;
    }
    out.export(symbol);
}

pub fn is_own_exports(node: Node) -> bool {
    matches!(node.kind(), "identifier" | "member_expression")
        && matches!(node.text(), "exports" | "module.exports")
}

pub fn itself(out: &mut Extractor, node: Node) -> ExprId {
    out.import(ImportKind::Implied, "", node.start()).1
}

/// What `require("…")` or `import("…")` imports, and the call's value.
pub fn required(out: &mut Extractor, call: Node) -> Option<(ImportId, ExprId)> {
    let (function, source) = (call.field("function"), call.field("arguments").first());
    let is_text = source.kind() == "string"
        || (source.kind() == "template_string" && !source.has("template_substitution"));
    if !is_text || !matches!(function.text(), "require" | "import") {
        return None;
    }
    out.skip(function);
    Some(out.import_string(ImportKind::Plain, source))
}

/// `require("a")` or `require("a").b`.
pub fn starts_with_require(value: Node) -> bool {
    value.field("object").or(value).field("function").text() == "require"
}

pub fn require_into(out: &mut Extractor, node: Node, name: Node, value: Node) {
    let target = out.visit(value);
    let module = out.visit(value.field("object").or(value));
    match out.facts().exprs[module] {
        Expr::Module(import) => out.bind_import(import, node, name, target),
        _ => out.variable(node, name, ExprId::UNKNOWN, target),
    };
}

pub fn is_module(out: &Extractor, value: ExprId) -> bool {
    match out.facts().exprs[value] {
        Expr::Part(awaited, Part::Inner) => is_module(out, awaited),
        expr => matches!(expr, Expr::Module(_)),
    }
}
