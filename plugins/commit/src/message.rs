//! A Conventional Commits message. It is put together here, so it is valid whatever the model says.

use std::fmt;

use changes::change::File;
use changes::secrets::mask_text;
use serde_json::{Value, json};
use toolpen_sdk::git::Status;
use toolpen_sdk::workspace::file_name;

const TYPES: [&str; 11] =
    ["feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert"];
const WIDTH: usize = 72;
const MAX_SCOPE_CHARS: usize = 20;

pub struct Message {
    kind: &'static str,
    scope: String,
    is_breaking: bool,
    subject: String,
    body: String,
}

impl Message {
    /// The subject comes first, so that the model has said what happened before it must classify it.
    pub fn schema() -> Value {
        json!({
            "type": "object",
            "properties": {
                "subject": { "type": "string", "minLength": 5, "maxLength": 100 },
                "type": { "enum": TYPES },
                "scope": { "type": "string", "maxLength": 30 },
                "body": { "type": "string", "maxLength": 500 },
                "breaking": { "type": "boolean" },
            },
            "required": ["subject", "type", "scope", "body", "breaking"],
        })
    }

    /// Reads a model's reply to [`Self::schema`]. None if it has no usable subject.
    pub fn from_json(json: &Value) -> Option<Self> {
        let text = |field: &str| mask_text(json[field].as_str().unwrap_or_default());
        let first_line = single_line(text("subject").trim().lines().next()?);
        let (prefix, subject) = split_prefix(&first_line);
        let subject = subject.trim_start_matches(['.', ',', ' ']).trim_end_matches(['.', ' ']);
        if !subject.contains(char::is_alphanumeric) {
            return None;
        }
        let is_breaking = json["breaking"] == true || prefix.ends_with('!');
        Some(Self {
            kind: known_type(&text("type")).unwrap_or("chore"),
            scope: clean_scope(&text("scope")),
            is_breaking,
            subject: subject.into(),
            body: clean_body(&text("body"), subject, is_breaking),
        })
    }

    pub fn is_copied_from(&self, text: &str) -> bool {
        let subject = self.subject.to_lowercase();
        subject.split(' ').count() >= 3 && text.to_lowercase().contains(&subject)
    }

    /// What can be said without a model, for when its reply is of no use.
    pub fn naming(files: &[File]) -> Self {
        let all = |status| files.iter().all(|file| file.status == status);
        let verbs =
            [(Status::Added, "add"), (Status::Deleted, "remove"), (Status::Renamed, "move")];
        let verb =
            verbs.into_iter().find(|(status, _)| all(*status)).map_or("update", |(_, verb)| verb);
        let others = match files.len() {
            1 => String::new(),
            2 => " and 1 more file".into(),
            count => format!(" and {} more files", count - 1),
        };
        let subject = single_line(&format!("{verb} {}{others}", file_name(&files[0].path)));
        Self {
            kind: "chore",
            scope: String::new(),
            is_breaking: false,
            subject,
            body: String::new(),
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let scope = if self.scope.is_empty() { String::new() } else { format!("({})", self.scope) };
        let prefix = format!("{}{scope}{}: ", self.kind, if self.is_breaking { "!" } else { "" });
        let subject = lower_first(&self.subject);
        let first_line = textwrap::wrap(&subject, WIDTH - prefix.len()).swap_remove(0);
        write!(formatter, "{prefix}{}", first_line.trim_end_matches(['.', ',', ' ']))?;

        // A subject that was too long is given whole in the body.
        let whole_subject = (first_line.len() < subject.len()).then_some(&*self.subject);
        for paragraph in whole_subject.into_iter().chain(self.body.split("\n\n")) {
            let lines: Vec<_> =
                paragraph.lines().map(single_line).filter(|line| !line.is_empty()).collect();
            if !lines.is_empty() {
                write!(formatter, "\n\n{}", textwrap::fill(&lines.join("\n"), WIDTH))?;
            }
        }
        Ok(())
    }
}

fn known_type(name: &str) -> Option<&'static str> {
    TYPES.into_iter().find(|known| known.eq_ignore_ascii_case(name.trim()))
}

/// Models like to start the subject with a prefix of their own, such as `fix(parser)!`.
fn split_prefix(line: &str) -> (&str, &str) {
    let starts_with_type = |prefix: &str| prefix.split(['(', '!']).next().and_then(known_type);
    match line.split_once(':') {
        Some((prefix, subject)) if starts_with_type(prefix).is_some() => (prefix, subject),
        _ => ("", line),
    }
}

/// Empty unless it is one short word that names something.
fn clean_scope(scope: &str) -> String {
    let scope = scope.trim().to_lowercase();
    let is_word = scope.len() <= MAX_SCOPE_CHARS
        && scope.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    if is_word && scope != "none" && scope != "empty" { scope } else { String::new() }
}

/// Empty if it only repeats the subject.
fn clean_body(body: &str, subject: &str, is_breaking: bool) -> String {
    // Release tools act on a `BREAKING CHANGE` footer, even if "none" follows it.
    let is_kept = |line: &&str| is_breaking || !line.trim_start().starts_with("BREAKING");
    let body = body.lines().filter(is_kept).collect::<Vec<_>>().join("\n");
    if body.trim_end_matches('.').eq_ignore_ascii_case(subject) { String::new() } else { body }
}

fn single_line(text: &str) -> String {
    let words =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// Puts the first letter in lower case, unless the first word is a name such as `README` or `OAuth`.
fn lower_first(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    let is_name = rest.split(' ').next().is_some_and(|word| word.contains(char::is_uppercase));
    if is_name { text.into() } else { first.to_lowercase() + rest }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_becomes_a_valid_message() {
        let cases = [
            (json!({ "subject": "Add a parser.", "type": "feat" }), "feat: add a parser"),
            (json!({ "subject": "README typo", "type": "DOCS" }), "docs: README typo"),
            (json!({ "subject": "tidy up", "type": "cleanup" }), "chore: tidy up"),
            (json!({ "subject": "fix(a)!: drop v1", "type": "fix" }), "fix!: drop v1"),
            (json!({ "subject": "note: keep", "type": "fix" }), "fix: note: keep"),
            (json!({ "subject": "a\nb", "type": "ci", "scope": " API " }), "ci(api): a"),
            (json!({ "subject": "a", "type": "ci", "scope": "two words" }), "ci: a"),
            (json!({ "subject": "a", "type": "ci", "scope": "None" }), "ci: a"),
            (json!({ "subject": "Go on", "type": "ci", "body": "go on." }), "ci: go on"),
            (
                json!({ "subject": "a", "type": "ci", "body": "b\nBREAKING CHANGE: no" }),
                "ci: a\n\nb",
            ),
            (
                json!({ "subject": "a", "type": "ci", "body": "BREAKING CHANGE: b", "breaking": true }),
                "ci!: a\n\nBREAKING CHANGE: b",
            ),
        ];
        for (reply, expected) in cases {
            assert_eq!(Message::from_json(&reply).unwrap().to_string(), expected);
        }
    }

    #[test]
    fn a_reply_without_a_subject_gives_no_message() {
        for subject in ["", " \n", "...", "fix: ."] {
            assert!(Message::from_json(&json!({ "subject": subject })).is_none(), "{subject:?}");
        }
    }

    #[test]
    fn a_long_subject_is_cut_and_given_whole_in_the_body() {
        let subject = ["word"; 20].join(" ");
        let message = Message::from_json(&json!({ "subject": subject })).unwrap().to_string();
        let (_, body) = message.split_once("\n\n").unwrap();
        assert!(message.lines().all(|line| line.len() <= WIDTH), "{message}");
        assert_eq!(single_line(body), subject);
    }
}
