//! One line of JSON for each call: what it touched and what it was refused, never any content.

use std::collections::BTreeSet;
use std::sync::{Mutex, Once};

use serde::Serialize;

use crate::base::home::Home;
use crate::base::threads::Unpoisoned;

/// A log that passes this size becomes `audit.log.1`, in place of the one before.
const LOG_BYTES: u64 = 4 << 20;
const MAX_ITEMS: usize = 100;
const MAX_ITEM_BYTES: usize = 400;

pub struct Audit {
    home: Home,
    entry: Mutex<Entry>,
}

#[derive(Default, Serialize)]
struct Entry {
    time: String,
    plugin: String,
    tool: String,
    /// None until the line is written.
    outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    written: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    hosts: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    refused: BTreeSet<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Ok,
    Error,
    Cancelled,
}

impl Audit {
    pub fn begin(home: Home, plugin: &str, tool: &str) -> Self {
        let time = format!("{:.3}", jiff::Timestamp::now());
        let entry =
            Entry { time, plugin: plugin.into(), tool: shortened(tool), ..Entry::default() };
        Self { home, entry: Mutex::new(entry) }
    }

    pub fn tool(&self) -> String {
        self.entry.locked().tool.clone()
    }

    /// `what` is a path or a commit.
    pub fn note_written(&self, what: &str) {
        add_capped(&mut self.entry.locked().written, what);
    }

    pub fn note_host(&self, host: &str) {
        add_capped(&mut self.entry.locked().hosts, host);
    }

    pub fn note_denial(&self, denial: &str) {
        add_capped(&mut self.entry.locked().refused, denial);
    }

    /// Writes the line.
    pub fn finish(&self, outcome: Outcome) {
        let mut entry = self.entry.locked();
        entry.outcome = Some(outcome);
        let mut line = serde_json::to_vec(&*entry).expect("it holds only text");
        line.push(b'\n');
        if let Err(error) = self.home.append_to_log("audit.log", &line, LOG_BYTES) {
            static WARNING: Once = Once::new();
            WARNING.call_once(|| tracing::warn!("calls are not audited: {error:#}"));
        }
    }
}

impl Drop for Audit {
    fn drop(&mut self) {
        if self.entry.locked().outcome.is_none() {
            self.finish(Outcome::Cancelled);
        }
    }
}

/// Adds to a set whose size a plugin must not be able to choose.
pub fn add_capped(items: &mut BTreeSet<String>, item: &str) {
    items.insert(if items.len() < MAX_ITEMS { shortened(item) } else { "… and more".into() });
}

fn shortened(item: &str) -> String {
    item[..item.floor_char_boundary(MAX_ITEM_BYTES)].into()
}
