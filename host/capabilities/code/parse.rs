//! From a text to its definitions and imports, cached by content.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use cpu_time::ThreadTime;
use sha2::{Digest, Sha256};
use tree_sitter::{
    Node, ParseOptions, Parser, QueryCursor, QueryCursorOptions, QueryMatch, StreamingIterator,
};

use super::grammars::Grammar;
use crate::base::text;
use crate::base::threads::Unpoisoned;

/// Only generated code is larger, slower to parse or more deeply nested than this.
const MAX_BYTES: usize = 2 << 20;
const MAX_TIME: Duration = Duration::from_secs(5);
const MAX_DEPTH: u32 = 200;

const MAX_CACHED: usize = 100_000;

/// What one file says, read without regard to any other.
#[derive(Default)]
pub struct Facts {
    pub definitions: Vec<Definition>,
    pub imports: Vec<Import>,
    /// The packages or namespaces that the file declares.
    pub packages: Vec<String>,
    /// Why these may be incomplete.
    pub partial: Option<String>,
    /// Whether anything was learned at all.
    pub was_parsed: bool,
}

#[derive(Clone)]
pub struct Definition {
    pub name: String,
    /// Such as `function`, `class`, `type`, `module` or `variable`.
    pub kind: String,
    /// Counted from 1, and inclusive.
    pub start_line: u32,
    pub end_line: u32,
    /// How many definitions enclose this one.
    pub depth: u32,
}

/// A name that an import brings in.
#[derive(Clone)]
pub struct Binding {
    pub name: String,
    /// What the importing file calls it.
    pub local_name: String,
}

pub struct Import {
    pub kind: ImportKind,
    pub specifier: String,
    pub line: u32,
    pub bindings: Vec<Binding>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ImportKind {
    Plain,
    /// Rust's `mod name;`.
    Module,
    /// A path beside the importing file: `#include "x.h"`, `#[path = "x.rs"]`.
    File,
}

type Key = (&'static str, [u8; 32]);

static CACHE: LazyLock<Mutex<HashMap<Key, Arc<Facts>>>> = LazyLock::new(Mutex::default);

pub fn facts(path: &str, bytes: &[u8]) -> Arc<Facts> {
    let unparsed = |reason: String| Arc::new(Facts { partial: Some(reason), ..Facts::default() });
    let Some(grammar) = Grammar::of(path) else {
        return unparsed("its language is not one of JavaScript, TypeScript, Python, Rust, Go, Java, C#, C and C++".into());
    };
    if bytes.len() > MAX_BYTES {
        return unparsed(format!("it is larger than {} MiB, and was not parsed", MAX_BYTES >> 20));
    }
    let cache = || CACHE.locked();
    let key = (grammar.name, Sha256::digest(bytes).into());
    if let Some(facts) = cache().get(&key) {
        return facts.clone();
    }
    let facts = parse(grammar, &text::Lines::of(bytes).text).map(Arc::new);
    let facts = facts
        .unwrap_or_else(|| unparsed(format!("parsing it took more than {} s", MAX_TIME.as_secs())));
    let mut cache = cache();
    if cache.len() >= MAX_CACHED {
        cache.clear();
    }
    cache.insert(key, facts.clone());
    facts
}

/// The lines at which syntax errors start. None if the text was not parsed.
pub fn error_lines(path: &str, text: &str) -> Option<Vec<u32>> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let tree = syntax_tree(Grammar::of(path)?, text, &Deadline::from_now())?;
    let mut lines = Vec::new();
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop() {
        if node.is_error() || node.is_missing() {
            lines.push(node.start_position().row as u32 + 1);
        } else {
            let before = pending.len();
            pending.extend(node.children(&mut node.walk()).filter(|child| child.has_error()));
            // What is missing may be a token that the tree does not show.
            if node.has_error() && pending.len() == before {
                lines.push(node.start_position().row as u32 + 1);
            }
        }
    }
    lines.sort_unstable();
    Some(lines)
}

/// When the work on one file must end.
struct Deadline {
    start: ThreadTime,
    checks: std::cell::Cell<u32>,
}

impl Deadline {
    fn from_now() -> Self {
        Self { start: ThreadTime::now(), checks: 0.into() }
    }

    fn has_passed(&self) -> bool {
        self.start.elapsed() > MAX_TIME
    }

    /// For tree-sitter, which asks so often that reading the clock each time would slow it.
    fn check(&self) -> ControlFlow<()> {
        self.checks.set(self.checks.get() + 1);
        if self.checks.get().is_multiple_of(16) && self.has_passed() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

fn syntax_tree(grammar: &Grammar, text: &str, deadline: &Deadline) -> Option<tree_sitter::Tree> {
    let mut parser = Parser::new();
    parser.set_language(&(grammar.language)()).expect("the grammars suit this tree-sitter");
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    let mut on_progress = |_: &_| deadline.check();
    parser.parse_with_options(
        &mut read,
        None,
        Some(ParseOptions::new().progress_callback(&mut on_progress)),
    )
}

/// None if time ran out.
fn parse(grammar: &Grammar, text: &str) -> Option<Facts> {
    let query = grammar.query();
    let deadline = Deadline::from_now();
    let tree = syntax_tree(grammar, text, &deadline)?;

    let mut facts = Facts { was_parsed: true, ..Facts::default() };
    let mut captured = Vec::new();
    let mut cursor = QueryCursor::new();
    cursor.set_max_start_depth(Some(MAX_DEPTH));
    let mut on_progress = |_: &_| deadline.check();
    let options = QueryCursorOptions::new().progress_callback(&mut on_progress);
    let mut matches =
        cursor.matches_with_options(query, tree.root_node(), text.as_bytes(), options);
    while let Some(found) = matches.next() {
        Match { found, capture_names: query.capture_names(), text }
            .collect(&mut facts, &mut captured);
    }
    if deadline.has_passed() {
        return None;
    }
    facts.definitions = nested(captured);
    facts.imports.sort_by_key(|import| import.line);
    facts.partial =
        tree.root_node().has_error().then(|| "some of its syntax was not understood".into());
    Some(facts)
}

/// A definition before its depth is known.
struct Captured {
    bytes: Range<usize>,
    /// The number of the query's pattern that found it.
    pattern: usize,
    definition: Definition,
}

/// One match of a query, with what it takes to read its captures.
struct Match<'a> {
    found: &'a QueryMatch<'a, 'a>,
    capture_names: &'a [&'a str],
    text: &'a str,
}

impl Match<'_> {
    fn collect(&self, facts: &mut Facts, definitions: &mut Vec<Captured>) {
        for (capture, node) in self.captures() {
            match capture {
                "import" => self.add_import(ImportKind::Plain, node, &mut facts.imports),
                "import.module" => self.add_import(ImportKind::Module, node, &mut facts.imports),
                "import.file" => self.add_import(ImportKind::File, node, &mut facts.imports),
                "package" => facts.packages.push(self.text_of(node).into()),
                _ => definitions.extend(self.definition(capture, node)),
            }
        }
    }

    fn definition(&self, capture: &str, node: Node) -> Option<Captured> {
        let kind = capture.strip_prefix("definition.")?.into();
        let name = self.captured("name")?;
        // Decorators and `export` belong to what they wrap.
        let wrappers = ["decorated_definition", "export_statement", "template_declaration"];
        let node = node.parent().filter(|parent| wrappers.contains(&parent.kind())).unwrap_or(node);
        let start_line = line_of(node.start_position());
        // A node that takes in its line break ends at the start of the next line.
        let end = node.end_position();
        let end_line = if end.column == 0 { line_of(end) - 1 } else { line_of(end) };
        let definition = Definition { name, kind, start_line, end_line, depth: 0 };
        Some(Captured { bytes: node.byte_range(), pattern: self.found.pattern_index, definition })
    }

    fn add_import(&self, kind: ImportKind, node: Node, imports: &mut Vec<Import>) {
        let specifier = specifier(self.text_of(node));
        let line = line_of(node.start_position());
        let binding = self.captured("binding").map(|name| Binding {
            local_name: self.captured("alias").unwrap_or(name.clone()),
            name,
        });
        // Each name of one statement is a match of its own, so its import may be among the last few.
        let mut recent = imports.iter_mut().rev().take(8);
        match recent.find(|import| import.line == line && import.specifier == specifier) {
            Some(import) => import.bindings.extend(binding),
            None => {
                imports.push(Import { kind, specifier, line, bindings: Vec::from_iter(binding) })
            }
        }
    }

    fn captures(&self) -> impl Iterator<Item = (&str, Node<'_>)> {
        let captures = self.found.captures().iter();
        captures.map(|capture| (self.capture_names[capture.index as usize], capture.node))
    }

    /// The text of the capture with that name.
    fn captured(&self, wanted: &str) -> Option<String> {
        let (_, node) = self.captures().find(|(name, _)| *name == wanted)?;
        Some(self.text_of(node).into())
    }

    fn text_of(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }
}

fn line_of(point: tree_sitter::Point) -> u32 {
    point.row as u32 + 1
}

/// In the order of the text, with depths. Where two patterns find one definition, the first wins.
fn nested(mut captured: Vec<Captured>) -> Vec<Definition> {
    captured.sort_by_key(|it| (it.bytes.start, Reverse(it.bytes.end), it.pattern));
    captured.dedup_by(|a, b| a.bytes == b.bytes && a.definition.name == b.definition.name);
    let mut enclosing: Vec<Range<usize>> = Vec::new();
    let mut definitions = Vec::new();
    for Captured { bytes, definition, .. } in captured {
        enclosing.retain(|outer| outer.end > bytes.start && *outer != bytes);
        definitions.push(Definition { depth: enclosing.len() as u32, ..definition });
        enclosing.push(bytes);
    }
    definitions
}

/// Without quotes. One that spans lines, as Rust's may, becomes one line without its comments.
fn specifier(written: &str) -> String {
    if !written.contains('\n') {
        return written.trim_matches(['"', '\'', '`', '<', '>']).into();
    }
    let code = written.lines().map(|line| line.split("//").next().unwrap_or(line));
    code.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}
