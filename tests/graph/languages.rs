//! Each language has a small project in `cases/`, whose comments say what the graph must find.
//!
//! - `@def NAME` marks a definition. `NAME#2` tells apart a second one of that name.
//! - `@sure NAME` marks a line that surely uses it. No other line may be given as sure.
//! - `@maybe NAME` marks a line that must be listed as possible.
//! - `@imports PATH` says that the file depends on that one.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::json;

use super::{files_of, workspace_with};
use crate::support::Client;

macro_rules! languages {
    ($($language:ident)*) => {
        pub const LANGUAGES: &[&str] = &[$(stringify!($language)),*];
        $(#[test] fn $language() { check(stringify!($language)) })*
    };
}

languages!(c cpp csharp dart elixir go java javascript kotlin lua php python ruby rust scala shell swift typescript);

pub struct Marker {
    pub kind: String,
    pub subject: String,
    pub path: String,
    pub line: usize,
}

impl Marker {
    pub fn name(&self) -> &str {
        self.subject.split('#').next().unwrap()
    }

    fn place(&self) -> String {
        format!("{}:{}", self.path, self.line)
    }
}

pub fn markers_in(files: &[(String, String)]) -> Vec<Marker> {
    let pattern = Regex::new(r"@(def|sure|maybe|imports) (\S+)").unwrap();
    let mut markers = Vec::new();
    for (path, text) in files {
        for (line, text) in (1..).zip(text.lines()) {
            let marker = |found: regex::Captures| Marker {
                kind: found[1].into(),
                subject: found[2].into(),
                path: path.clone(),
                line,
            };
            markers.extend(pattern.captures_iter(text).map(marker));
        }
    }
    markers
}

fn check(language: &str) {
    let files = files_of(language);
    let markers = markers_in(&files);
    let scratch = workspace_with(&files);
    let mut client = scratch.client();
    let mut faults = Vec::new();
    for marker in &markers {
        match &*marker.kind {
            "def" => faults.extend(check_uses(&mut client, marker, &markers)),
            "imports" => faults.extend(check_import(&mut client, marker)),
            _ => assert!(
                markers.iter().any(|it| it.kind == "def" && it.subject == marker.subject),
                "{}",
                marker.place()
            ),
        }
    }
    assert!(markers.len() > 5);
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

fn check_uses(client: &mut Client, definition: &Marker, markers: &[Marker]) -> Option<String> {
    let arguments =
        json!({ "name": definition.name(), "file_path": definition.path, "line": definition.line });
    let answer = client.call("find_references", arguments).text;
    let (sure, possible) = answer.split_once("\nPossible").unwrap_or((&answer, ""));
    let listed = |text: &str| -> BTreeSet<_> {
        let lines = text.lines().skip(1).take_while(|line| !line.is_empty());
        lines.map(|line| line.splitn(3, ':').take(2).collect::<Vec<_>>().join(":")).collect()
    };
    let marked = |kind| -> BTreeSet<_> {
        markers
            .iter()
            .filter(|it| it.kind == kind && it.subject == definition.subject)
            .map(Marker::place)
            .collect()
    };
    let is_right = (answer.contains("uses of") || answer.contains("use of"))
        && listed(sure) == marked("sure")
        && listed(possible).is_superset(&marked("maybe"));
    (!is_right).then(|| {
        format!(
            "{}: expected {:?}, and possibly {:?}:\n{answer}",
            definition.subject,
            marked("sure"),
            marked("maybe")
        )
    })
}

fn check_import(client: &mut Client, import: &Marker) -> Option<String> {
    let imports = client.call("resolve_imports", json!({ "file_path": import.path })).ok();
    let impacted = client.call("get_impacted_files", json!({ "file_path": import.subject })).ok();
    let is_right = imports.contains(&format!("{:?}", import.subject))
        && impacted.lines().any(|line| line == format!("- {}", import.path));
    (!is_right).then(|| {
        format!("{} should import {}:\n{imports}\n{impacted}", import.path, import.subject)
    })
}
