//! Private keys in PEM, as a file of their own or inside source code.

use std::ops::Range;

use super::values::is_random;
use super::{Certainty, Found, range_in};

pub const PRIVATE_KEY: &str = "a private key";

const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";

/// Every line of a key but the last is at least this long.
const SHORTEST_LINE: usize = 32;

#[derive(Default)]
pub enum KeyTracker {
    #[default]
    Outside,
    AfterHeader,
    InBody,
}

impl KeyTracker {
    pub fn is_in_key(&self) -> bool {
        !matches!(self, Self::Outside)
    }

    /// The part of the line that is key.
    pub(super) fn find(&mut self, line: &str) -> Option<Found> {
        let key = |range, certainty| Found { range, kind: PRIVATE_KEY, certainty };
        if let Some(start) = after_header(line) {
            let end = line[start..].find(END).map(|length| start + length);
            *self = if end.is_some() { Self::Outside } else { Self::AfterHeader };
            // Code that only looks for the header holds no key.
            let inside = start..end.unwrap_or(line.len());
            return (longest_run(&line[inside.clone()]).len() >= SHORTEST_LINE)
                .then_some(key(inside, Certainty::Sure));
        }
        if matches!(self, Self::Outside) && line.len() < 64 {
            return None;
        }
        let (before_end, _) = line.split_once(END).unwrap_or((line, ""));
        let run = longest_run(before_end);
        if matches!(self, Self::Outside) && !matches!(run.len(), 64 | 70) {
            return None;
        }
        let around = [&before_end[..run.start], &before_end[run.end..]]
            .concat()
            .replace("\\n", "")
            .replace("\\r", "");
        let is_alone = !around.contains(char::is_alphanumeric)
            && before_end[run.clone()].contains(char::is_alphanumeric);
        let is_body = is_alone
            && match self {
                // A hunk may begin in the middle of a key, where only the shape of a line gives it away.
                Self::Outside => {
                    let text = &line[run.clone()];
                    let is_mixed =
                        text.contains(char::is_uppercase) && text.contains(char::is_lowercase);
                    return (is_mixed && is_random(text)).then_some(key(run, Certainty::Possible));
                }
                Self::AfterHeader => run.len() >= SHORTEST_LINE,
                Self::InBody => true,
            };
        // An encrypted key has fields and a blank line before its body.
        let is_preamble = line.trim().is_empty()
            || ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"]
                .iter()
                .any(|field| line.contains(field));
        *self = match self {
            _ if before_end.len() < line.len() => Self::Outside,
            _ if is_body => Self::InBody,
            Self::AfterHeader if is_preamble => Self::AfterHeader,
            _ => Self::Outside,
        };
        is_body.then_some(key(run, Certainty::Sure))
    }
}

fn after_header(line: &str) -> Option<usize> {
    let label = line.find(BEGIN)? + BEGIN.len();
    let length = line[label..].find("-----")?;
    line[label..label + length].contains("PRIVATE KEY").then_some(label + length + "-----".len())
}

/// The longest stretch of Base64.
fn longest_run(text: &str) -> Range<usize> {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
    range_in(text, runs.max_by_key(|run| run.len()).unwrap_or(text))
}
