//! A commit message, cleaned as `git commit -m` does.

use crate::capabilities::git::{NotCommitted, Repository, Result};

pub struct Message(pub(super) String);

impl Repository {
    /// Follows `commit.cleanup`. Unless that is `verbatim`, trailing spaces and surplus blank lines go.
    pub fn message(&self, text: &str) -> Result<Message> {
        if text.contains('\0') {
            return Err(NotCommitted::NulInMessage.into());
        }
        let comment =
            self.settings.text("core.commentString").or(self.settings.text("core.commentChar"));
        let comment = comment.unwrap_or("#".into());
        let message = match self.settings.text("commit.cleanup").as_deref() {
            Some("verbatim") if text.ends_with('\n') => text.into(),
            Some("verbatim") => format!("{text}\n"),
            // With `auto`, git picks a character that starts no line.
            Some("strip") if comment != "auto" => {
                tidy(text.lines().filter(|line| !line.starts_with(&comment)))
            }
            None | Some("default" | "whitespace" | "scissors" | "strip") => tidy(text.lines()),
            Some(other) => return Err(NotCommitted::UnknownCleanup(other.into()).into()),
        };
        if message.trim().is_empty() {
            return Err(NotCommitted::EmptyMessage.into());
        }
        Ok(Message(message))
    }
}

fn tidy<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut lines: Vec<_> = lines.map(str::trim_end).collect();
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    format!("{}\n", lines.join("\n").trim())
}
