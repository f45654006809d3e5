//! Macros. Their arguments are read as code where they parse as code, and else token by token.

use super::uses;
use crate::capabilities::code::extract::Extractor;
use crate::capabilities::code::facts::{Access, ExprId, Kind, Part, Role, Spelling};
use crate::capabilities::code::parser::Node;

pub fn definition(out: &mut Extractor, node: Node) {
    let name = node.field("name");
    let symbol = out.define(Kind::Macro, node, name);
    out.describe(symbol, node, name.next());
    out.inside(symbol, node, node.absent(), |out| {
        for rule in node.children_of("macro_rule") {
            tokens(out, rule.field("right"));
            out.skip(rule);
        }
    });
}

pub fn invocation(out: &mut Extractor, node: Node) -> ExprId {
    let (name, arguments) = (node.field("macro"), node.child("token_tree"));
    let callee = out.visit(name);
    out.accessed(callee, Access::Macro);
    out.in_role(callee, Role::Call);
    let macro_name = name.field("name").or(name).text();
    let mut position = 0;
    for token in arguments.tokens_and_children() {
        position += usize::from(token.kind() == ",");
        if token.kind() == "string_literal" {
            // Another macro may take it as a format or as data.
            let spelling = if format_position(macro_name) == Some(position) {
                Spelling::Plain
            } else {
                Spelling::Text
            };
            format_arguments(out, token.child("string_content"), spelling);
        }
    }
    // Braces hold items or statements, and other brackets make a tuple or an array.
    let parsed = if arguments.has("{") {
        out.reparse(arguments, 1, "")
    } else {
        out.reparse(arguments, 0, ";")
    };
    let value = parsed.unwrap_or_else(|| tokens(out, arguments));
    match macro_name {
        "vec" | "dbg" | "pin" => value,
        "ready" => out.part(value, Part::Inner),
        "format" => out.literal("String"),
        "panic" | "unreachable" | "todo" | "unimplemented" => ExprId::NOTHING,
        _ => ExprId::UNKNOWN,
    }
}

/// What an attribute's arguments mean is up to its macro, so its words are only mentions.
pub fn attribute(out: &mut Extractor, node: Node) {
    let arguments = node.field("arguments");
    if !matches!(node.first().text(), "cfg" | "allow" | "doc" | "warn" | "deny") {
        for word in arguments
            .descendants()
            .filter(|it| matches!(it.kind(), "identifier" | "string_content"))
        {
            out.mention(word);
        }
    }
    out.skip(arguments);
    let name = out.visit(node.first());
    out.accessed(name, Access::Macro);
}

/// Which argument of a well-known macro is its format string.
fn format_position(name: &str) -> Option<usize> {
    match name.trim_start_matches("debug_") {
        "anyhow" | "bail" | "debug" | "eprint" | "eprintln" | "error" | "format"
        | "format_args" | "info" | "panic" | "print" | "println" | "todo" | "trace"
        | "unimplemented" | "unreachable" | "warn" => Some(0),
        "assert" | "ensure" | "write" | "writeln" => Some(1),
        "assert_eq" | "assert_ne" => Some(2),
        _ => None,
    }
}

/// `"{name}"` uses `name`.
fn format_arguments(out: &mut Extractor, content: Node, spelling: Spelling) {
    let text = content.text();
    for (at, _) in text.match_indices('{').filter(|(at, _)| !text[..*at].ends_with('{')) {
        let rest = &text[at + 1..];
        let length = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(0);
        if length > 0 && rest[length..].starts_with(['}', ':']) {
            let name = out.name_at(None, &rest[..length], content.place_of(at + 1));
            out.spelled(name, spelling);
        }
    }
}

/// Finds paths, members and calls in a run of tokens. Returns the value of the last.
fn tokens(out: &mut Extractor, tree: Node) -> ExprId {
    out.once(tree, |out| {
        let mut value = ExprId::UNKNOWN;
        let mut before = "";
        for token in tree.tokens_and_children() {
            value = match (token.kind(), token.text()) {
                ("identifier", "Self") | ("self", _) => out.this(),
                ("crate" | "super", _) | ("metavariable", "$crate") => {
                    uses::module_named(out, &[token])
                }
                ("identifier", _) => name(out, token, before, value),
                ("token_tree", text) if text.starts_with('(') && before != "!" => {
                    tokens(out, token);
                    out.call_with(value, &[])
                }
                ("token_tree" | "token_repetition", _) => {
                    tokens(out, token);
                    ExprId::UNKNOWN
                }
                ("?", _) => out.part(value, Part::Inner),
                ("await", _) => out.part(value, Part::Awaited),
                ("." | "::", _) => value,
                _ => ExprId::UNKNOWN,
            };
            before = token.kind();
        }
        out.skip_children(tree);
        value
    })
}

fn name(out: &mut Extractor, token: Node, before: &str, value: ExprId) -> ExprId {
    let after = token.next().text();
    let name =
        if matches!(before, "." | "::") { out.member(value, token) } else { out.name(token) };
    if matches!(before, "fn" | "struct" | "let" | "mut") || after == ":" {
        out.spelled(name, Spelling::Text);
    }
    let access = match (before, after) {
        (_, "::") => Access::Qualifier,
        (_, "!") => Access::Macro,
        (".", _) if after.starts_with('(') => Access::Method,
        (".", _) => Access::Field,
        ("::", _) => Access::Path,
        _ => Access::Any,
    };
    out.accessed(name, access)
}
