//! The scores of past reviews, newest first.

use changes::change::Change;
use chrono::{SecondsFormat, Utc};
use serde_json::{Value, json};
use toolpen_sdk::Result;
use toolpen_sdk::store::{self, Shelf};
use toolpen_sdk::workspace::file_name;

use crate::score::Score;

const KEY: &str = "review-scores.json";
const DAMAGED_KEY: &str = "review-scores.damaged.json";
const KEPT: usize = 500;
const SHOWN: usize = 30;

pub fn record(change: &Change, model: &str, profile: &str, score: &Score) -> Result<()> {
    let now = Utc::now();
    let repository = change.repository.as_ref();
    let [critical, high, medium, low, info] = score.counts;
    let mut entry = json!({
        "id": now.timestamp_nanos_opt().unwrap_or_default().to_string(),
        "timestamp": now.to_rfc3339_opts(SecondsFormat::Millis, true),
        "repo": repository.map(|repository| file_name(&repository.folder()).to_owned()).unwrap_or_default(),
        "branch": repository.and_then(|repository| repository.branch()).unwrap_or_default(),
        "model": model,
        "profile": profile,
        "findingCounts": { "critical": critical, "high": high, "medium": medium, "low": low, "info": info },
    });
    if let (Value::Object(entry), Value::Object(score)) = (&mut entry, serde_json::to_value(score)?)
    {
        entry.extend(score);
    }
    loop {
        let stored = store::get(Shelf::State, KEY)?;
        let earlier = match parse(stored.as_deref()) {
            Ok(entries) => entries,
            Err(_) => store::set(Shelf::State, DAMAGED_KEY, stored.as_deref().unwrap_or_default())
                .map(|()| Vec::new())?,
        };
        let entries: Vec<_> = std::iter::once(&entry).chain(&earlier).take(KEPT).collect();
        if store::swap(Shelf::State, KEY, stored.as_deref(), &serde_json::to_vec(&entries)?)? {
            return Ok(());
        }
    }
}

pub fn resource() -> Result<String> {
    let entries = parse(store::get(Shelf::State, KEY)?.as_deref());
    let entries = entries
        .map_err(|error| format!("{KEY} is damaged ({error}); the next review sets it aside"))?;
    Ok(serde_json::to_string_pretty(&entries[..entries.len().min(SHOWN)])?)
}

fn parse(stored: Option<&[u8]>) -> serde_json::Result<Vec<Value>> {
    let stored = stored.unwrap_or(b"[]");
    let mut entries: Vec<Value> =
        serde_json::from_slice(stored.strip_prefix("\u{feff}".as_bytes()).unwrap_or(stored))?;
    entries.sort_by(|a, b| b["timestamp"].as_str().cmp(&a["timestamp"].as_str()));
    Ok(entries)
}
