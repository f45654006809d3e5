//! The one wording for what an answer did not look at.

use crate::markdown::one_line;
use crate::workspace::Skipped;

/// The reason that the host gives for a file such as `.env`.
pub const SECRETS_FILE: &str = "a secrets file";

const MAX_REASONS: usize = 10;
const MAX_PATHS: usize = 5;

/// A line names no further path once those in it are this long.
const MAX_CHARS: usize = 200;

/// A line for each reason, such as `Skipped 2 (a secrets file): .env, key.pem`. The lines are few
/// and short, however much was skipped.
pub fn lines(skipped: impl IntoIterator<Item = Skipped>) -> Vec<String> {
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    let mut others = 0;
    for Skipped { path, reason } in skipped {
        if let Some((_, paths)) = groups.iter_mut().find(|(known, _)| *known == reason) {
            paths.push(path);
        } else if groups.len() < MAX_REASONS {
            groups.push((reason, vec![path]));
        } else {
            others += 1;
        }
    }
    let mut lines: Vec<_> = groups.iter().map(|(reason, paths)| line(reason, paths)).collect();
    if others > 0 {
        lines.push(format!("Skipped {others} more for other reasons"));
    }
    lines
}

/// The same lines as one text. None if nothing was skipped.
pub fn note(skipped: impl IntoIterator<Item = Skipped>) -> Option<String> {
    let lines = lines(skipped);
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn line(reason: &str, paths: &[String]) -> String {
    let mut used = 0;
    let has_room = |path: &&String| {
        let is_within = used < MAX_CHARS;
        used += path.len();
        is_within
    };
    let named: Vec<_> =
        paths.iter().take(MAX_PATHS).take_while(has_room).map(|path| one_line(path)).collect();
    let more = if paths.len() > named.len() { ", …" } else { "" };
    format!("Skipped {} ({}): {}{more}", paths.len(), one_line(reason), named.join(", "))
}
