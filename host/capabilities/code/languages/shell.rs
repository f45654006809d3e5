//! Shell scripts. Each has its own names, and those of the files that it sources.

use super::Rules;
use crate::capabilities::code::extract::{Extractor, Function};
use crate::capabilities::code::facts::{
    Access, ExprId, ImportKind, Kind, ScopeId, Spelling, SymbolId,
};
use crate::capabilities::code::parser::Node;

pub const RULES: Rules = Rules::PLAIN;

/// Commands that take the name of a function among their arguments.
const RUNNERS: [&str; 9] =
    ["complete", "coproc", "eval", "parallel", "run", "time", "trap", "type", "xargs"];

pub fn visit(out: &mut Extractor, node: Node) -> ExprId {
    match node.kind() {
        "function_definition" => {
            let symbol = out.function(Function::new(node, "type"));
            out.symbol(symbol).scope = ScopeId::FILE;
        }
        "command" => command(out, node),
        "declaration_command" | "unset_command" if has_flag(node, 'f') => {
            for name in
                node.children().filter(|name| name.is_leaf() && !name.text().starts_with('-'))
            {
                let function = out.name(name);
                out.accessed(function, Access::Method);
            }
        }
        "declaration_command" => declaration(out, node),
        // `NAME=value command` sets the variable for that command alone.
        "variable_assignment" if node.parent().kind() == "command" => {}
        "variable_assignment" => out.bind(assigned_name(node), ExprId::UNKNOWN),
        "for_statement" => out.bind(node.field("variable"), ExprId::UNKNOWN),
        "variable_name" if !node.text().starts_with(|first: char| first.is_ascii_digit()) => {
            return variable(out, node);
        }
        _ => {}
    }
    ExprId::UNKNOWN
}

/// The first assignment to a name defines it for the whole file, and the others use it.
pub fn bind(out: &mut Extractor, name: Node, _: ExprId) {
    if out.find_visible(name.text(), name.start(), |it| it.kind == Kind::Variable).is_some() {
        variable(out, name);
        return;
    }
    let symbol = define(out, name);
    out.symbol(symbol).scope = ScopeId::FILE;
}

fn variable(out: &mut Extractor, name: Node) -> ExprId {
    let variable = out.name(name);
    out.accessed(variable, Access::Field)
}

fn define(out: &mut Extractor, name: Node) -> SymbolId {
    let is_assigned = name.parent().kind() == "variable_assignment";
    let statement = if is_assigned { name.parent() } else { name };
    let symbol = out.define(Kind::Variable, statement, name);
    if !out.is_local() {
        out.describe(symbol, statement, statement.field("value"));
    }
    symbol
}

fn declaration(out: &mut Extractor, node: Node) {
    let is_scoped = node.has("local") || node.has("declare") || node.has("typeset");
    let is_local = is_scoped && out.is_local() && !has_flag(node, 'g');
    for name in node.children().map(assigned_name).filter(|name| name.kind() == "variable_name") {
        if is_local {
            let symbol = define(out, name);
            out.symbol(symbol).visible_from = node.end();
        } else {
            out.bind(name, ExprId::UNKNOWN);
        }
    }
}

/// `a` in `a=1`, `a[0]=1` or `a`.
fn assigned_name(node: Node<'_>) -> Node<'_> {
    let target = node.field("name").or(node);
    target.field("name").or(target)
}

fn has_flag(command: Node, flag: char) -> bool {
    command
        .children_of("word")
        .any(|word| word.text().starts_with('-') && word.text().contains(flag))
}

fn command(out: &mut Extractor, node: Node) {
    let name = node.field("name").first();
    match name.text() {
        "source" | "." => source(out, node),
        "read" => {
            // The word after one of these options is its value.
            let takes_value = |word: &str| {
                word.starts_with('-') && word.ends_with(['d', 'n', 'N', 'p', 't', 'u'])
            };
            for word in node.children_of("word") {
                if !word.text().starts_with('-') && !takes_value(word.previous().text()) {
                    out.bind(word, ExprId::UNKNOWN);
                }
            }
        }
        runner if RUNNERS.contains(&runner) => {
            node.fields("argument").for_each(|it| mention(out, it))
        }
        _ => {}
    }
    if name.kind() == "word" {
        let function = out.name(name);
        out.accessed(function, Access::Method);
        out.call_with(function, &[]);
    }
}

/// Notes the first word of an argument, which may name a function.
fn mention(out: &mut Extractor, argument: Node) {
    let text = argument.text().trim_start_matches(['"', '\'']);
    let word = text.split([' ', ';', '"', '\'']).next().unwrap_or_default();
    if word.starts_with(|first: char| first.is_alphabetic() || first == '_') {
        let name = out.name_at(
            Some(ExprId::UNKNOWN),
            word,
            argument.place_of(argument.text().len() - text.len()),
        );
        out.spelled(name, Spelling::Text);
    }
}

fn source(out: &mut Extractor, command: Node) {
    let argument = command.field("argument");
    let written = argument.text().replace(['"', '\''], "");
    // What is computed at the start of a path is taken to be the script's own folder.
    let path = match written.rfind(['$', ')', '}', '`']) {
        Some(computed) => written[computed..].split_once('/').map_or("", |(_, rest)| rest),
        None => written.as_str(),
    };
    if path.is_empty() {
        return;
    }
    let (_, file) = out.import(ImportKind::File, path, argument.start());
    let wildcard = out.wildcard(command, file);
    wildcard.scope = ScopeId::FILE;
    wildcard.is_exported = true;
}
