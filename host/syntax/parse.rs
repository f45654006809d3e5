//! From a text to its definitions and imports, cached by content.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use cpu_time::ThreadTime;
use sha2::{Digest, Sha256};
use tree_sitter::{
    Node, ParseOptions, Parser, QueryCursor, QueryCursorOptions, QueryMatch, StreamingIterator,
};

use super::languages::Language;
use crate::text;
use crate::threads::Unpoisoned;
use crate::wit::syntax::{Binding, Definition};

/// Only generated code is larger, slower to parse or more deeply nested than this.
const MOST_BYTES: usize = 2 << 20;
const MOST_TIME: Duration = Duration::from_secs(5);
const DEEPEST: u32 = 200;

const MOST_CACHED: usize = 100_000;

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
    let Some(language) = Language::of(path) else {
        return unparsed("its language is not one of JavaScript, TypeScript, Python, Rust, Go, Java, C#, C and C++".into());
    };
    if bytes.len() > MOST_BYTES {
        return unparsed(format!("it is larger than {} MiB, and was not parsed", MOST_BYTES >> 20));
    }
    let cache = || CACHE.locked();
    let key = (language.name(), Sha256::digest(bytes).into());
    if let Some(facts) = cache().get(&key) {
        return facts.clone();
    }
    let facts = parse(language, &text::Lines::of(bytes).text).map(Arc::new);
    let facts = facts.unwrap_or_else(|| {
        unparsed(format!("parsing it took more than {} s", MOST_TIME.as_secs()))
    });
    let mut cache = cache();
    if cache.len() >= MOST_CACHED {
        cache.clear();
    }
    cache.insert(key, facts.clone());
    facts
}

/// None if time ran out.
fn parse(language: &Language, text: &str) -> Option<Facts> {
    let query = language.query();
    let (start, ticks) = (ThreadTime::now(), std::cell::Cell::new(0u32));
    let in_time = || {
        // Reading the clock costs more than the work between two of these calls.
        ticks.set(ticks.get() + 1);
        if ticks.get().is_multiple_of(16) && start.elapsed() > MOST_TIME {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let mut parser = Parser::new();
    parser.set_language(&(language.grammar)()).expect("the grammars suit this tree-sitter");
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    let tree = parser.parse_with_options(
        &mut read,
        None,
        Some(ParseOptions::new().progress_callback(&mut |_| in_time())),
    )?;

    let mut facts = Facts { was_parsed: true, ..Facts::default() };
    let mut spans = Vec::new();
    let mut cursor = QueryCursor::new();
    cursor.set_max_start_depth(Some(DEEPEST));
    let mut on_progress = |_: &_| in_time();
    let options = QueryCursorOptions::new().progress_callback(&mut on_progress);
    let mut matches =
        cursor.matches_with_options(query, tree.root_node(), text.as_bytes(), options);
    while let Some(found) = matches.next() {
        collect(found, query.capture_names(), text, &mut facts, &mut spans);
    }
    if start.elapsed() > MOST_TIME {
        return None;
    }
    facts.definitions = nested(spans);
    facts.imports.sort_by_key(|import| import.line);
    facts.partial =
        tree.root_node().has_error().then(|| "some of its syntax was not understood".into());
    Some(facts)
}

/// A definition with its bytes, and the number of the pattern that found it.
type Span = (std::ops::Range<usize>, usize, Definition);

fn collect(
    found: &QueryMatch,
    names: &[&str],
    text: &str,
    facts: &mut Facts,
    spans: &mut Vec<Span>,
) {
    let captures =
        || found.captures().iter().map(|capture| (names[capture.index as usize], capture.node));
    let text_of = |node: Node| text.get(node.byte_range()).unwrap_or_default();
    let captured = |wanted: &str| {
        captures().find(|(name, _)| *name == wanted).map(|(_, node)| text_of(node).to_owned())
    };
    let line = |point: tree_sitter::Point| point.row as u32 + 1;
    for (capture, node) in captures() {
        let kind = match capture {
            "import" => ImportKind::Plain,
            "import.module" => ImportKind::Module,
            "import.file" => ImportKind::File,
            "package" => {
                facts.packages.push(text_of(node).into());
                continue;
            }
            _ => {
                if let (Some(kind), Some(name)) =
                    (capture.strip_prefix("definition."), captured("name"))
                {
                    // Decorators and `export` belong to what they wrap.
                    let wrappers =
                        ["decorated_definition", "export_statement", "template_declaration"];
                    let node = node
                        .parent()
                        .filter(|parent| wrappers.contains(&parent.kind()))
                        .unwrap_or(node);
                    let end = node.end_position();
                    let (start_line, end_line) =
                        (line(node.start_position()), line(end) - u32::from(end.column == 0));
                    spans.push((
                        node.byte_range(),
                        found.pattern_index,
                        Definition { name, kind: kind.into(), start_line, end_line, depth: 0 },
                    ));
                }
                continue;
            }
        };
        let specifier = specifier(text_of(node));
        let line = line(node.start_position());
        let binding = captured("binding")
            .map(|name| Binding { local_name: captured("alias").unwrap_or(name.clone()), name });
        // Each name of one statement is a match of its own.
        match facts
            .imports
            .iter_mut()
            .rev()
            .take(8)
            .find(|import| import.line == line && import.specifier == specifier)
        {
            Some(import) => import.bindings.extend(binding),
            None => facts.imports.push(Import {
                kind,
                specifier,
                line,
                bindings: Vec::from_iter(binding),
            }),
        }
    }
}

/// In the order of the text, with depths. Where two patterns find one definition, the first wins.
fn nested(mut spans: Vec<Span>) -> Vec<Definition> {
    spans.sort_by_key(|(bytes, pattern, _)| (bytes.start, std::cmp::Reverse(bytes.end), *pattern));
    spans.dedup_by(|a, b| a.0 == b.0 && a.2.name == b.2.name);
    let mut open: Vec<std::ops::Range<usize>> = Vec::new();
    let place = |(bytes, _, definition): Span| {
        open.retain(|outer| outer.end > bytes.start && *outer != bytes);
        open.push(bytes);
        Definition { depth: open.len() as u32 - 1, ..definition }
    };
    spans.into_iter().map(place).collect()
}

/// Without quotes. One that spans lines, as Rust's may, becomes one line without its comments.
fn specifier(written: &str) -> String {
    if !written.contains('\n') {
        return written.trim_matches(['"', '\'', '`', '<', '>']).into();
    }
    let code = written.lines().map(|line| line.split("//").next().unwrap_or(line));
    code.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}
