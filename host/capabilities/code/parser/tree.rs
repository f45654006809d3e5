//! A syntax tree, as a flat array of nodes in preorder.
//!
//! It comes from the sandbox, so its shape is checked once, and nothing else about it is trusted.

use std::ops::Range;
use std::sync::Arc;

pub const NODE_BYTES: usize = 16;

const NAMED: u8 = 1;
const EXTRA: u8 = 2;
const MISSING: u8 = 4;
const HAS_ERROR: u8 = 8;

/// The index of the node that stands for none.
const ABSENT: u32 = u32::MAX;

/// A grammar's names, by their numbers.
pub struct Vocabulary {
    pub kinds: Vec<Box<str>>,
    pub fields: Vec<Box<str>>,
}

pub struct Tree<'a> {
    text: &'a str,
    records: Vec<Record>,
    vocabulary: Arc<Vocabulary>,
    pub origin: Origin<'a>,
}

/// Where the parsed text stands in its file.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// It starts at that byte.
    Offset(u32),
    /// The place of each of its bytes, and of its end.
    Map(&'a [u32]),
}

#[derive(Clone, Copy)]
struct Record {
    kind: u16,
    field: u8,
    flags: u8,
    start: u32,
    end: u32,
    /// The first node after this one that is no descendant.
    next: u32,
    parent: u32,
}

/// A node, or the absence of one. An absent node has no kind, text or children, so that a path
/// through optional parts needs no check at each step.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    index: u32,
}

impl<'a> Tree<'a> {
    /// None unless the bytes describe one tree within the text.
    pub(super) fn decode(bytes: &[u8], text: &'a str, vocabulary: Arc<Vocabulary>) -> Option<Self> {
        let (nodes, _) = bytes.as_chunks::<NODE_BYTES>();
        let mut records: Vec<Record> = Vec::with_capacity(nodes.len());
        let mut parent = ABSENT;
        for (index, node) in (0..).zip(nodes) {
            while records.get(parent as usize).is_some_and(|open| open.next <= index) {
                parent = records[parent as usize].parent;
            }
            let limit = match records.get(parent as usize) {
                Some(parent) => parent.next,
                None if index == 0 => nodes.len() as u32,
                None => return None,
            };
            let word = |number: usize| u32::from_le_bytes(node.as_chunks().0[number]);
            let (start, end, next) = (word(1), word(2), word(3));
            if next <= index || next > limit || start > end || end as usize > text.len() {
                return None;
            }
            let kind = u16::from_le_bytes([node[0], node[1]]);
            records.push(Record { kind, field: node[2], flags: node[3], start, end, next, parent });
            parent = index;
        }
        (!records.is_empty()).then_some(Self {
            text,
            records,
            vocabulary,
            origin: Origin::Offset(0),
        })
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    pub fn node_count(&self) -> usize {
        self.records.len()
    }

    /// The places in the file at which syntax errors start.
    pub fn errors(&self) -> Vec<u32> {
        let mut places = Vec::new();
        let mut pending = vec![self.root()];
        while let Some(node) = pending.pop() {
            let before = pending.len();
            if node.kind() != "ERROR" && !node.has_flag(MISSING) {
                pending.extend(node.tokens_and_children().filter(|child| child.has_error()));
            }
            // What is missing may be a token that the tree does not show.
            if node.has_error() && pending.len() == before {
                places.push(node.start());
            }
        }
        places.sort_unstable();
        places
    }
}

impl<'a> Node<'a> {
    pub fn exists(self) -> bool {
        self.record().is_some()
    }

    /// Its place in preorder, if it exists.
    pub fn index(self) -> Option<usize> {
        self.exists().then_some(self.index as usize)
    }

    /// For a token that the grammar has not named, its own text.
    pub fn kind(self) -> &'a str {
        let Some(record) = self.record() else { return "" };
        self.tree.vocabulary.kinds.get(usize::from(record.kind)).map_or("ERROR", |kind| kind)
    }

    pub fn text(self) -> &'a str {
        self.tree.text.get(self.bytes()).unwrap_or_default()
    }

    /// Its first byte in the file.
    pub fn start(self) -> u32 {
        self.place_of(0)
    }

    pub fn end(self) -> u32 {
        self.place_of(self.bytes().len())
    }

    /// The place in the file of that byte of its text.
    pub fn place_of(self, byte: usize) -> u32 {
        let byte = self.bytes().start + byte;
        match self.tree.origin {
            Origin::Offset(offset) => offset + byte as u32,
            Origin::Map(places) => places.get(byte).copied().unwrap_or_default(),
        }
    }

    pub fn is_named(self) -> bool {
        self.has_flag(NAMED)
    }

    pub fn is_comment(self) -> bool {
        self.has_flag(EXTRA) && self.kind().contains("comment")
    }

    pub fn has_error(self) -> bool {
        self.has_flag(HAS_ERROR)
    }

    pub fn is_leaf(self) -> bool {
        self.record().is_some_and(|record| record.next == self.index + 1)
    }

    /// The name of the field by which its parent holds it.
    pub fn field_name(self) -> &'a str {
        let field = self.record().map_or(0, |record| usize::from(record.field));
        self.tree.vocabulary.fields.get(field).map_or("", |name| name)
    }

    pub fn parent(self) -> Self {
        self.at(self.record().map_or(ABSENT, |record| record.parent))
    }

    pub fn absent(self) -> Self {
        self.at(ABSENT)
    }

    /// Itself if it exists.
    pub fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    /// All its children, also punctuation, keywords and comments.
    pub fn tokens_and_children(self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        let end = self.record().map_or(0, |record| record.next);
        let within = move |index: u32| (index < end).then(|| self.at(index));
        let after = move |node: &Self| within(node.record()?.next);
        std::iter::successors(within(self.index.saturating_add(1)), after)
    }

    /// Its named children, without comments.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        self.tokens_and_children().filter(|child| child.is_named() && !child.is_comment())
    }

    /// In preorder, starting with itself.
    pub fn descendants(self) -> impl Iterator<Item = Self> + use<'a> {
        let end = self.record().map_or(0, |record| record.next);
        (self.index..end).map(move |index| self.at(index))
    }

    pub fn nth(self, position: usize) -> Self {
        self.children().nth(position).unwrap_or(self.absent())
    }

    pub fn first(self) -> Self {
        self.nth(0)
    }

    pub fn last(self) -> Self {
        self.children().last().unwrap_or(self.absent())
    }

    /// The first child in that field.
    pub fn field(self, name: &str) -> Self {
        self.find(|child| child.field_name() == name)
    }

    /// The named children in that field.
    pub fn fields(self, name: &'static str) -> impl Iterator<Item = Self> + use<'a> {
        self.children().filter(move |child| child.field_name() == name)
    }

    /// The first child or token of that kind.
    pub fn child(self, kind: &str) -> Self {
        self.find(|child| child.kind() == kind)
    }

    pub fn children_of(self, kind: &'static str) -> impl Iterator<Item = Self> + use<'a> {
        self.children().filter(move |child| child.kind() == kind)
    }

    pub fn has(self, kind: &str) -> bool {
        self.child(kind).exists()
    }

    pub fn find(self, is_wanted: impl Fn(Self) -> bool) -> Self {
        self.tokens_and_children().find(|child| is_wanted(*child)).unwrap_or(self.absent())
    }

    /// The sibling or token after it.
    pub fn next(self) -> Self {
        let next = self.at(self.record().map_or(ABSENT, |record| record.next));
        if next.parent().index == self.parent().index { next } else { self.absent() }
    }

    /// The sibling or token before it.
    pub fn previous(self) -> Self {
        let parent = self.parent().index;
        let mut node = self.at(self.index.wrapping_sub(1));
        while node.exists() && node.index != parent && node.parent().index != parent {
            node = node.parent();
        }
        if self.exists() && node.index != parent { node } else { self.absent() }
    }

    fn bytes(self) -> Range<usize> {
        self.record().map_or(0..0, |record| record.start as usize..record.end as usize)
    }

    fn has_flag(self, flag: u8) -> bool {
        self.record().is_some_and(|record| record.flags & flag != 0)
    }

    fn at(self, index: u32) -> Self {
        Self { tree: self.tree, index }
    }

    fn record(self) -> Option<&'a Record> {
        self.tree.records.get(self.index as usize)
    }
}
