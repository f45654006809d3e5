//! The repositories that have been indexed, as a JSON array that all toolpen processes share.

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use ledger::Ledger;
use serde_json::{Value, json};
use toolpen_sdk::{Result, search};

type Timestamp = DateTime<Utc>;

const REGISTRY: Ledger = Ledger("code-search-indexes.json");

/// Searches in quick succession share one write.
const USE_PRECISION: TimeDelta = TimeDelta::seconds(1);

/// The entries that this client may search, sorted by name and path.
pub fn visible() -> Result<Vec<Value>> {
    let items = REGISTRY.read()?.unwrap_or_default();
    let mut entries: Vec<_> = items.iter().filter_map(entry).collect();
    // A copied registry may spell one folder in several ways. The last to be written stays.
    entries.reverse();
    entries.sort_by(|a, b| path_of(a).cmp(path_of(b)));
    entries.dedup_by(|a, b| path_of(a) == path_of(b));
    entries.sort_by_cached_key(|entry| entry["name"].as_str().unwrap_or_default().to_lowercase());
    Ok(entries)
}

/// Why the list is empty, if it is for damage.
pub fn damage() -> Result<Option<String>> {
    Ok(REGISTRY.read()?.err().map(|damage| damage + ". The next search or index sets it aside"))
}

pub fn path_of(entry: &Value) -> &str {
    entry["repositoryPath"].as_str().unwrap_or_default()
}

pub fn record_index(path: &str, chunks: u32, now: Timestamp) -> Result<()> {
    update(path, now, |item| {
        item["chunkCount"] = chunks.into();
        item["indexedAt"] = format(now);
    })
}

pub fn record_use(path: &str, chunks: u32) -> Result<()> {
    let now = Utc::now();
    update(path, now, |item| {
        let last = item["lastUsedAt"].as_str().and_then(|time| time.parse().ok());
        item["chunkCount"] = chunks.into();
        if last.is_none_or(|last: Timestamp| (now - last).abs() >= USE_PRECISION) {
            item["lastUsedAt"] = format(now);
        }
    })
}

pub fn format(time: Timestamp) -> Value {
    time.to_rfc3339_opts(SecondsFormat::Millis, true).into()
}

/// Items and fields that mean nothing here are kept as they are.
fn update(path: &str, now: Timestamp, change: impl Fn(&mut Value)) -> Result<()> {
    REGISTRY.update(|items| {
        let known = items.iter().rposition(|item| is_entry(item) && path_of(item) == path);
        let before = known.map(|index| items[index].clone());
        let item = match known {
            Some(index) => &mut items[index],
            None => items.push_mut(
                json!({ "repositoryPath": path, "name": name_of(path), "indexedAt": format(now) }),
            ),
        };
        change(item);
        before.as_ref() != Some(item)
    })
}

fn is_entry(item: &Value) -> bool {
    item["repositoryPath"].is_string() && item["indexedAt"].is_string()
}

/// A stored item as a client sees it. None if the client may not search its folder.
fn entry(item: &Value) -> Option<Value> {
    if !is_entry(item) || !toolpen_sdk::workspace::is_absolute(path_of(item)) {
        return None;
    }
    let path = search::locate(path_of(item)).ok()?;
    let mut entry =
        json!({ "repositoryPath": path, "name": item["name"].as_str().unwrap_or(name_of(&path)) });
    for key in
        ["chunkCount", "indexedAt", "lastUsedAt"].into_iter().filter(|key| !item[key].is_null())
    {
        entry[key] = item[key].clone();
    }
    Some(entry)
}

fn name_of(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
