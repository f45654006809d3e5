//! One line of JSON for each call: what it touched and what it was refused, never any content.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde::Serialize;

use crate::home::Home;
use crate::threads::Unpoisoned;

/// A log that passes this size becomes `audit.log.1`, in place of the one before.
const LOG_BYTES: u64 = 4 << 20;
const MOST_ITEMS: usize = 100;
const LONGEST_ITEM: usize = 400;

pub struct Audit {
    home: Home,
    entry: Mutex<Entry>,
}

#[derive(Default, Serialize)]
pub struct Entry {
    time: String,
    plugin: String,
    pub tool: String,
    /// None until the line is written.
    outcome: Option<&'static str>,
    #[serde(skip_serializing_if = "Items::is_empty")]
    pub written: Items,
    #[serde(skip_serializing_if = "Items::is_empty")]
    pub hosts: Items,
    #[serde(skip_serializing_if = "Items::is_empty")]
    pub refused: Items,
}

#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Items(pub BTreeSet<String>);

impl Audit {
    pub fn begin(home: Home, plugin: &str, tool: &str) -> Self {
        let time = format!("{:.3}", jiff::Timestamp::now());
        let entry = Entry {
            time,
            plugin: plugin.into(),
            tool: tool[..tool.floor_char_boundary(LONGEST_ITEM)].into(),
            ..Entry::default()
        };
        Self { home, entry: Mutex::new(entry) }
    }

    pub fn entry(&self) -> std::sync::MutexGuard<'_, Entry> {
        self.entry.locked()
    }

    /// Writes the line.
    pub fn finish(&self, outcome: &'static str) {
        let mut entry = self.entry();
        entry.outcome = Some(outcome);
        let mut line = serde_json::to_vec(&*entry).expect("it holds only text");
        line.push(b'\n');
        if let Err(error) = self.home.append_to_log("audit.log", &line, LOG_BYTES) {
            static WARNING: std::sync::Once = std::sync::Once::new();
            WARNING.call_once(|| tracing::warn!("calls are not audited: {error:#}"));
        }
    }
}

impl Drop for Audit {
    fn drop(&mut self) {
        if self.entry().outcome.is_none() {
            self.finish("cancelled");
        }
    }
}

impl Items {
    pub fn add(&mut self, item: &str) {
        let item = if self.0.len() < MOST_ITEMS { item } else { "… and more" };
        self.0.insert(item[..item.floor_char_boundary(LONGEST_ITEM)].into());
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
