//! The scores of past reviews, newest first.

use changes::change::Change;
use chrono::{SecondsFormat, Utc};
use ledger::Ledger;
use serde_json::{Value, json};
use toolpen_sdk::Result;
use toolpen_sdk::workspace::file_name;

use crate::score::Score;

const HISTORY: Ledger = Ledger("review-scores.json");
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
    HISTORY.update(|entries| {
        sort(entries);
        entries.insert(0, entry.clone());
        entries.truncate(KEPT);
        true
    })
}

pub fn resource() -> Result<String> {
    let mut entries =
        HISTORY.read()?.map_err(|damage| damage + ". The next review sets it aside")?;
    sort(&mut entries);
    Ok(serde_json::to_string_pretty(&entries[..entries.len().min(SHOWN)])?)
}

fn sort(entries: &mut [Value]) {
    entries.sort_by(|a, b| b["timestamp"].as_str().cmp(&a["timestamp"].as_str()));
}
