//! What can be learned from a message that is otherwise unusable.

use std::collections::HashMap;

use memchr::memmem;
use rmcp::model::RequestId;
use serde_json::value::RawValue;

pub enum Envelope {
    /// Or something that is no message at all. JSON-RPC has both answered.
    Request(Option<RequestId>),
    Response(RequestId),
    /// A notification, or a response that names no request.
    Unanswerable,
}

impl Envelope {
    pub fn of(line: &[u8]) -> Self {
        let line = String::from_utf8_lossy(line);
        let fields: HashMap<String, &RawValue> = serde_json::from_str(&line).unwrap_or_default();
        let id = fields.get("id").and_then(|id| serde_json::from_str(id.get()).ok());
        let has = |name| fields.contains_key(name);
        if !has("method") && (has("result") || has("error")) {
            id.map_or(Self::Unanswerable, Self::Response)
        } else if has("method") && !has("id") {
            Self::Unanswerable
        } else {
            Self::Request(id)
        }
    }

    /// For a message whose middle is gone. Its one large field is left out, up to the last brace
    /// but one.
    pub fn of_ends(ends: &[u8]) -> Self {
        let after = |key: &str| Some(memmem::find(ends, key.as_bytes())? + key.len());
        let head = [r#""params""#, r#""result""#, r#""error""#].into_iter().filter_map(after).min();
        match head.zip(memchr::memrchr_iter(b'}', ends).nth(1)) {
            Some((head, tail)) => Self::of(&[&ends[..head], b":0", &ends[tail + 1..]].concat()),
            None => Self::Request(None),
        }
    }
}
