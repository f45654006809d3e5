//! From a syntax tree to facts.
//!
//! A language's `visit` function says what each kind of node means, in the terms that [`Extractor`]
//! offers. Whatever it leaves unvisited is visited after it, so a rule need only handle the parts
//! that it knows, and no use of a name is lost.

mod definitions;
mod embedded;
mod expressions;
mod functions;
mod imports;
mod signatures;
mod types;
mod variables;

use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

pub use self::embedded::Code;
pub use self::functions::Function;
use super::facts::{
    Expr, ExprId, Facts, Kind, List, Role, Scope, ScopeId, Spelling, StringId, Symbol, SymbolId,
};
use super::languages::Dialect;
use super::parser::{Failure, Node, Origin, Parsers, Tree};

/// Below this, names are recorded without their meaning.
const MAX_DEPTH: u32 = 200;

/// How deeply code that is parsed by itself, such as a macro's arguments, may nest.
const MAX_REPARSES: u32 = 8;

/// Once a file has taken this long, such code is read word by word.
const MAX_TIME_FOR_REPARSES: Duration = Duration::from_secs(10);

pub struct Extractor<'a> {
    parsers: &'a Parsers,
    dialect: &'static Dialect,
    /// The file's whole text.
    text: &'a str,
    facts: Facts,
    strings: HashMap<Box<str>, StringId>,
    /// For each node of the tree, its expression once it has been visited.
    visited: Vec<Option<ExprId>>,
    frame: Frame,
    /// The role of a name that is given no other.
    role: Role,
    depth: u32,
    reparses: u32,
    started: Instant,
}

/// The scope that is being read.
struct Frame {
    scope: ScopeId,
    /// The innermost block. None directly in the scope.
    block: Option<(u32, u32)>,
    parameters: Vec<ExprId>,
    type_parameters: Vec<ExprId>,
    returned: Vec<ExprId>,
    outer_names: HashSet<StringId>,
}

pub fn extract(parsers: &Parsers, dialect: &'static Dialect, text: &str) -> Facts {
    let mut out = Extractor::new(parsers, dialect, text);
    let code = (dialect.code)(text);
    if let Some(failure) = code.failure {
        return Facts::unparsed(failure);
    }
    if let Some(grammar) = dialect.grammar {
        match parsers.parse(grammar, &code.text) {
            Ok(mut tree) => {
                if let Some(places) = &code.places {
                    tree.origin = Origin::Map(places);
                }
                out.facts.errors = tree.errors();
                out.visit_tree(&tree);
            }
            Err(failure) => {
                let is_worth_retrying = matches!(failure, Failure::NotStarted(_));
                return Facts { is_worth_retrying, ..Facts::unparsed(failure) };
            }
        }
    }
    for word in code.words {
        out.word_at(&text[word.clone()], word.start as u32, Spelling::Text);
    }
    for (word, is_call) in code.macros {
        out.macro_at(&text[word.clone()], word.start as u32, is_call);
    }
    for heading in code.headings {
        out.heading(heading);
    }
    out.finish()
}

impl<'a> Extractor<'a> {
    fn new(parsers: &'a Parsers, dialect: &'static Dialect, text: &'a str) -> Self {
        let mut out = Self {
            parsers,
            dialect,
            text,
            facts: Facts { dialect: Some(dialect.number()), ..Facts::default() },
            strings: HashMap::default(),
            visited: Vec::new(),
            frame: Frame::new(ScopeId::FILE),
            role: Role::Value,
            depth: 0,
            reparses: 0,
            started: Instant::now(),
        };
        out.facts.exprs.push(Expr::Unknown);
        out.facts.exprs.push(Expr::Nothing);
        let namespace = dialect.rules.has_namespaces.then(|| out.intern(""));
        for namespace in [namespace, None] {
            out.facts.scopes.push(Scope { parent: None, symbol: None, body_start: 0, namespace });
        }
        out
    }

    /// Reads a node by the language's rules, unless that has been done. Returns its value.
    pub fn visit(&mut self, node: Node) -> ExprId {
        self.once(node, |out| (out.dialect.visit)(out, node))
    }

    /// Reads a pattern that takes that value apart, and defines its variables.
    pub fn bind(&mut self, pattern: Node, value: ExprId) {
        self.once(pattern, |out| {
            (out.dialect.bind)(out, pattern, value);
            ExprId::UNKNOWN
        });
    }

    /// Reads a node with `rule` in place of the language's own, unless it has been read.
    pub fn once(&mut self, node: Node, rule: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let Some(index) = node.index() else { return ExprId::UNKNOWN };
        if let Some(value) = self.visited[index] {
            return value;
        }
        if self.depth == MAX_DEPTH {
            self.visit_flat(node);
            return ExprId::UNKNOWN;
        }
        self.depth += 1;
        let value = rule(self);
        self.visit_rest(node);
        self.depth -= 1;
        self.visited[index] = Some(value);
        value
    }

    /// Visits the children that have not been visited. Returns the value of the last child.
    pub fn visit_rest(&mut self, node: Node) -> ExprId {
        let mut value = ExprId::UNKNOWN;
        for child in node.children() {
            value = self.visit(child);
        }
        value
    }

    pub fn visit_all<'t>(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) -> Vec<ExprId> {
        nodes.into_iter().map(|node| self.visit(node)).collect()
    }

    /// Visits a node whose names are those of types.
    pub fn visit_type(&mut self, node: Node) -> ExprId {
        self.with_role(Role::Type, |out| out.visit(node))
    }

    pub fn with_role<T>(&mut self, role: Role, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.role, role);
        let outcome = work(self);
        self.role = outer;
        outcome
    }

    pub fn is_in_type(&self) -> bool {
        self.role.is_type()
    }

    /// Declares that nothing in the node is a use of a name.
    pub fn skip(&mut self, node: Node) -> ExprId {
        if let Some(index) = node.index() {
            self.visited[index].get_or_insert(ExprId::UNKNOWN);
        }
        ExprId::UNKNOWN
    }

    /// Parses a node's text again, with the same grammar and `ending` after it, and reads the result
    /// in its place. `trim` bytes are left out at each end. None if the result has errors.
    pub fn reparse(&mut self, node: Node, trim: usize, ending: &str) -> Option<ExprId> {
        let inner = node.text().get(trim..node.text().len().saturating_sub(trim))?;
        if self.reparses == MAX_REPARSES || self.started.elapsed() > MAX_TIME_FOR_REPARSES {
            return None;
        }
        let text = [inner, ending].concat();
        let mut tree = self.parsers.parse(self.dialect.grammar?, &text).ok()?;
        if tree.root().has_error() {
            return None;
        }
        tree.origin = Origin::Offset(node.place_of(trim));
        self.reparses += 1;
        let value = self.visit_tree(&tree);
        self.reparses -= 1;
        self.skip(node);
        self.skip_children(node);
        Some(value)
    }

    fn visit_tree(&mut self, tree: &Tree) -> ExprId {
        let outer = std::mem::replace(&mut self.visited, vec![None; tree.node_count()]);
        let value = self.visit(tree.root());
        self.visited = outer;
        value
    }

    /// Records each name below a node as one that could mean anything.
    pub fn visit_flat(&mut self, node: Node) -> ExprId {
        for leaf in node.descendants().filter(|leaf| leaf.is_leaf() && leaf.is_named()) {
            let kind = leaf.kind();
            if kind.ends_with("identifier") || matches!(kind, "name" | "constant") {
                self.member(ExprId::UNKNOWN, leaf);
            }
        }
        self.skip_children(node)
    }

    /// Declares that nothing in the node that is being read is a use of a name.
    pub fn skip_children(&mut self, node: Node) -> ExprId {
        for child in node.children() {
            self.skip(child);
        }
        ExprId::UNKNOWN
    }

    pub fn intern(&mut self, string: &str) -> StringId {
        if let Some(id) = self.strings.get(string) {
            return *id;
        }
        let id = self.facts.strings.push(string);
        self.strings.insert(string.into(), id);
        id
    }

    pub fn list(&mut self, items: &[ExprId]) -> List {
        List::append(&mut self.facts.lists, items)
    }

    /// What has been read so far.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    fn finish(self) -> Facts {
        let mut facts = self.facts;
        let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
        facts.line_starts = [0].into_iter().chain(breaks).collect();

        let mut symbols: Vec<_> =
            facts.symbols.iter().map(|(id, it)| (it.name, it.scope, it.at, id)).collect();
        symbols.sort_unstable();
        facts.by_name = symbols.into_iter().map(|(.., id)| id).collect();
        let owned = facts.symbols.iter().filter(|(_, symbol)| symbol.owner.is_known());
        facts.extensions = owned.map(|(id, _)| id).collect::<Vec<SymbolId>>();

        let is_alias = |symbol: &Symbol| {
            symbol.kind == Kind::Import
                && facts.exprs[symbol.value].as_name().is_none_or(|it| {
                    it.name != symbol.name || facts.strings.get(it.name) == "default"
                })
        };
        facts.aliases =
            facts.symbols.iter().filter(|(_, it)| is_alias(it)).map(|(id, _)| id).collect();

        let names = facts.exprs.iter().filter_map(|(id, expr)| Some((id, expr.as_name()?)));
        let mut uses: Vec<_> = names.map(|(id, name)| (name.name, name.at, id)).collect();
        uses.sort_unstable();
        facts.uses = uses.into_iter().map(|(.., id)| id).collect();

        facts.strings.finish();
        facts.exprs.shrink_to_fit();
        facts.symbols.shrink_to_fit();
        facts.scopes.shrink_to_fit();
        for list in [&mut facts.lists, &mut facts.uses] {
            list.shrink_to_fit();
        }
        facts.by_name.shrink_to_fit();
        facts
    }
}

impl Frame {
    fn new(scope: ScopeId) -> Self {
        Self {
            scope,
            block: None,
            parameters: Vec::new(),
            type_parameters: Vec::new(),
            returned: Vec::new(),
            outer_names: HashSet::default(),
        }
    }
}
