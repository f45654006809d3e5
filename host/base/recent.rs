//! Keeps what was used last in memory, up to a number of entries.

use std::sync::{Arc, Mutex};

use super::threads::Unpoisoned;

/// The last entry was used last.
pub struct Recent<Key, Value, const MAX: usize>(Mutex<Vec<(Key, Arc<Value>)>>);

impl<Key, Value, const MAX: usize> Default for Recent<Key, Value, MAX> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Key: PartialEq, Value: Default, const MAX: usize> Recent<Key, Value, MAX> {
    /// The value of that key, which is new if there was none. The oldest may make room for it.
    pub fn get(&self, key: Key) -> Arc<Value> {
        let mut entries = self.0.locked();
        let entry = match entries.iter().position(|(known, _)| *known == key) {
            Some(index) => entries.remove(index),
            None => (key, Arc::default()),
        };
        if entries.len() == MAX {
            entries.remove(0);
        }
        entries.push_mut(entry).1.clone()
    }
}
