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
const LONGEST_SCOPE: usize = 20;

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

    pub fn from_json(json: &Value) -> Option<Self> {
        let text = |field: &str| mask_text(json[field].as_str().unwrap_or_default());
        let kind =
            |name: &str| TYPES.into_iter().find(|kind| kind.eq_ignore_ascii_case(name.trim()));
        let subject = single_line(text("subject").trim().lines().next()?);
        // Models like to repeat the prefix in the subject.
        let (prefix, subject) = subject
            .split_once(':')
            .filter(|(prefix, _)| prefix.split(['(', '!']).next().and_then(kind).is_some())
            .unwrap_or(("", &subject));
        let subject = subject.trim_start_matches(['.', ',', ' ']).trim_end_matches(['.', ' ']);
        let is_breaking = json["breaking"] == true || prefix.ends_with('!');
        // Release tools act on this footer, whatever follows it.
        let body = text("body");
        let body: Vec<_> = body
            .lines()
            .filter(|line| is_breaking || !line.trim_start().starts_with("BREAKING"))
            .collect();
        let scope = text("scope").trim().to_lowercase();
        let is_word = scope.len() <= LONGEST_SCOPE
            && scope.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        subject.contains(char::is_alphanumeric).then(|| Self {
            kind: kind(&text("type")).unwrap_or("chore"),
            scope: if is_word && scope != "none" && scope != "empty" {
                scope
            } else {
                String::new()
            },
            is_breaking,
            subject: subject.into(),
            body: Some(body.join("\n"))
                .filter(|body| !body.trim_end_matches('.').eq_ignore_ascii_case(subject))
                .unwrap_or_default(),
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

fn single_line(text: &str) -> String {
    let words =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// Unless the first word is a name such as `README` or `OAuth`.
fn lower_first(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    let is_name = rest.split(' ').next().is_some_and(|word| word.contains(char::is_uppercase));
    if is_name { text.into() } else { first.to_lowercase() + rest }
}
