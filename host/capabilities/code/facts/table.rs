//! Compact containers, whose items refer to each other by number.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range};

use serde::{Deserialize, Serialize};

/// The number of a `T` in its table.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Id<T>(u32, PhantomData<fn() -> T>);

#[derive(Serialize, Deserialize)]
pub struct Table<T>(Vec<T>);

/// A run of the items that all lists of a file share.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct List {
    start: u32,
    end: u32,
}

pub type StringId = Id<Strings>;

/// Each string of a file, once.
#[derive(Default, Serialize, Deserialize)]
pub struct Strings {
    text: String,
    ends: Vec<u32>,
    /// The ids, sorted by the hashes of their strings.
    by_hash: Vec<(u32, StringId)>,
}

impl<T> Id<T> {
    pub const fn new(index: u32) -> Self {
        Self(index, PhantomData)
    }
}

// Deriving these would demand them of `T` too.
impl<T> Copy for Id<T> {}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Eq for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Ord for Id<T> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T> PartialOrd for Id<T> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> std::hash::Hash for Id<T> {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Table<T> {
    pub fn push(&mut self, item: T) -> Id<T> {
        self.0.push(item);
        Id::new(self.0.len() as u32 - 1)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Id<T>, &T)> {
        self.0.iter().enumerate().map(|(index, item)| (Id::new(index as u32), item))
    }

    /// The ids of the items from that position on.
    pub fn ids_from(&self, position: usize) -> impl Iterator<Item = Id<T>> + use<T> {
        (position as u32..self.0.len() as u32).map(Id::new)
    }

    pub fn ids_after(&self, id: Id<T>) -> impl Iterator<Item = Id<T>> + use<T> {
        self.ids_from(id.0 as usize + 1)
    }

    pub fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }
}

impl<T> Index<Id<T>> for Table<T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.0[id.0 as usize]
    }
}

impl<T> IndexMut<Id<T>> for Table<T> {
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.0[id.0 as usize]
    }
}

impl List {
    pub fn append<T: Copy>(all: &mut Vec<T>, items: &[T]) -> Self {
        let start = all.len() as u32;
        all.extend_from_slice(items);
        Self { start, end: all.len() as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Strings {
    /// The caller knows that it is new. It can be found after [`Self::finish`].
    pub fn push(&mut self, string: &str) -> StringId {
        let id = Id::new(self.ends.len() as u32);
        self.text.push_str(string);
        self.ends.push(self.text.len() as u32);
        self.by_hash.push((hash(string), id));
        id
    }

    pub fn finish(&mut self) {
        self.by_hash.sort_unstable();
        self.by_hash.shrink_to_fit();
        self.text.shrink_to_fit();
        self.ends.shrink_to_fit();
    }

    pub fn get(&self, id: StringId) -> &str {
        let index = id.0 as usize;
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        &self.text[start as usize..self.ends[index] as usize]
    }

    pub fn find(&self, string: &str) -> Option<StringId> {
        let candidates = super::equal_range(&self.by_hash, hash(string), |(hash, _)| *hash);
        candidates.iter().map(|(_, id)| *id).find(|&id| self.get(id) == string)
    }

    pub fn size(&self) -> usize {
        self.text.len() + self.ends.len() * 12
    }
}

fn hash(string: &str) -> u32 {
    xxhash_rust::xxh3::xxh3_64(string.as_bytes()) as u32
}
