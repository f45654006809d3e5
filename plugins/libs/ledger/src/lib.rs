//! A stored JSON list that all toolpen processes share, and that the user may have copied in.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;
use toolpen_sdk::Result;
use toolpen_sdk::store::{self, Shelf};
use toolpen_sdk::user::{self, Level};

/// Its key in the store, which ends in `.json`.
pub struct Ledger(pub &'static str);

impl Ledger {
    /// The inner error says how it is damaged.
    pub fn read(&self) -> Result<Result<Vec<Value>, String>> {
        Ok(self.parse(store::get(Shelf::State, self.0)?.as_deref()))
    }

    /// `change` says whether it changed anything. It runs again if another process writes first.
    pub fn update(&self, change: impl Fn(&mut Vec<Value>) -> bool) -> Result<()> {
        loop {
            let stored = store::get(Shelf::State, self.0)?;
            let stored = stored.as_deref();
            let mut items = self.parse(stored).or_else(|damage| {
                self.set_aside(stored.unwrap_or_default(), &damage).map(|()| Vec::new())
            })?;
            if !change(&mut items)
                || store::swap(Shelf::State, self.0, stored, &serde_json::to_vec_pretty(&items)?)?
            {
                return Ok(());
            }
        }
    }

    fn parse(&self, stored: Option<&[u8]>) -> Result<Vec<Value>, String> {
        let (text, ..) = encoding_rs::UTF_8.decode(stored.unwrap_or_default());
        let items = serde_json::from_str(if text.trim().is_empty() { "[]" } else { &text });
        items.map_err(|error| format!("{} is damaged ({error})", self.0))
    }

    /// The copy is named by its content, so that no earlier one is lost.
    fn set_aside(&self, bytes: &[u8], damage: &str) -> Result<()> {
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        let key = self.0.replace(".json", &format!(".damaged-{:016x}.json", hasher.finish()));
        user::log(Level::Warning, &format!("{damage}, and is kept as {key}"));
        Ok(store::set(Shelf::State, &key, bytes)?)
    }
}
