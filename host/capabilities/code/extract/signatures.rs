//! Finds the head of a definition, and the comments and attributes above it.

use super::Extractor;
use crate::capabilities::code::facts::SymbolId;
use crate::capabilities::code::parser::Node;

pub(super) const MAX_SIGNATURE_BYTES: usize = 300;

/// Nodes that only add to the one definition in them.
const WRAPPERS: [&str; 10] = [
    "ambient_declaration",
    "const_declaration",
    "decorated_definition",
    "export_statement",
    "expression_statement",
    "lexical_declaration",
    "member_declaration",
    "template_declaration",
    "type_declaration",
    "variable_declaration",
];

impl Extractor<'_> {
    /// Gives a definition its signature, which ends where `body` starts, and the comments above it.
    pub fn describe(&mut self, symbol: SymbolId, node: Node, body: Node) {
        let mut whole = node;
        while WRAPPERS.contains(&whole.parent().kind()) && is_sole_definition(whole) {
            whole = whole.parent();
        }
        let at = self.facts.symbols[symbol].at;
        let head_start = self.line_start(at).max(whole.start());
        let head_end = if body.start() > at { body.start() } else { whole.end() };
        let head = self.text.get(head_start as usize..head_end as usize).unwrap_or_default();
        let signature = self.intern(&one_line(head));
        let start = self.start_of_preamble(whole);
        let symbol = self.symbol(symbol);
        symbol.signature = Some(signature);
        symbol.start = start;
        symbol.end = whole.end();
    }

    fn line_start(&self, place: u32) -> u32 {
        // A signature is cut anyway, and minified code has very long lines.
        let end = (place as usize).min(self.text.len());
        let start = end.saturating_sub(MAX_SIGNATURE_BYTES);
        let line_break = memchr::memrchr(b'\n', &self.text.as_bytes()[start..end]);
        line_break.map_or(self.text.ceil_char_boundary(start), |at| start + at + 1) as u32
    }

    /// Where the comments and attributes start that stand directly above a node.
    fn start_of_preamble(&self, node: Node) -> u32 {
        let mut first = node;
        loop {
            // A comment above the first statement of a block stands outside that block.
            let starts_block = first.parent().start() == first.start();
            let above = first.previous().or(if starts_block {
                first.parent().previous()
            } else {
                first.absent()
            });
            let between = |from: u32, to: u32| self.text.get(from as usize..to as usize);
            let last_byte = above.end().saturating_sub(1);
            let gap = self.text.as_bytes().get(last_byte as usize..first.start() as usize);
            let is_adjacent = gap.is_some_and(|gap| memchr::memchr_iter(b'\n', gap).count() <= 1);
            let starts_line = between(self.line_start(above.start()), above.start())
                .is_some_and(|indent| indent.trim().is_empty());
            if !(is_preamble(above) && is_adjacent && starts_line) {
                return first.start();
            }
            first = above;
        }
    }
}

fn is_sole_definition(node: Node) -> bool {
    let is_alike = |sibling: Node| sibling.kind() == node.kind();
    !is_alike(node.next())
        && !is_alike(node.previous())
        && node.next().kind() != ","
        && node.previous().kind() != ","
        && node.previous().kind() != "("
}

fn is_preamble(node: Node) -> bool {
    node.is_comment()
        || matches!(node.kind(), "attribute_item" | "decorator" | "annotation")
        || ["@doc ", "@spec ", "@impl "].iter().any(|start| node.text().starts_with(start))
}

/// A definition's head, without line breaks, comments or the sign that opens its body.
pub(super) fn one_line(head: &str) -> String {
    let mut line = String::new();
    let is_comment = |line: &&str| {
        line.trim() == "#"
            || ["//", "# ", "##", "/*", "* ", "*/"]
                .iter()
                .any(|start| line.trim_start().starts_with(start))
    };
    let head = &head[..head.floor_char_boundary(8 * MAX_SIGNATURE_BYTES)];
    let mut lines = head.lines();
    for word in lines
        .next()
        .into_iter()
        .chain(lines.filter(|line| !is_comment(line)))
        .flat_map(str::split_whitespace)
    {
        if word.starts_with([')', ']']) || (word == ">" && line.contains('<')) {
            line.truncate(line.trim_end_matches(',').len());
        } else if !line.is_empty() && !line.ends_with(['(', '[', '<']) {
            line.push(' ');
        }
        line.push_str(word);
    }
    let line = line.trim_end_matches("=>").trim_end_matches([' ', '{', ':', ';', '=', ',']);
    if line.len() <= MAX_SIGNATURE_BYTES {
        return line.into();
    }
    format!("{}…", &line[..line.floor_char_boundary(MAX_SIGNATURE_BYTES)])
}
