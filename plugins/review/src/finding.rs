//! One problem that a review reports.

use serde::Serialize;

/// The worst comes first.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Critical,
    High,
    Medium,
    Low,
    Info,
}

#[derive(Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    pub suggestion: Option<String>,
}

impl Severity {
    pub const ALL: [Self; 5] = [Self::Critical, Self::High, Self::Medium, Self::Low, Self::Info];

    /// The first level for which `words` lists one of the text's whole words.
    pub fn by_words(text: &str, words: [&[&str]; 5]) -> Option<Self> {
        let has = |word: &&str| {
            text.split(|c: char| !c.is_alphanumeric()).any(|found| found.eq_ignore_ascii_case(word))
        };
        Self::ALL
            .into_iter()
            .zip(words)
            .find(|(_, words)| words.iter().any(has))
            .map(|(level, _)| level)
    }

    /// The level that the text names outright.
    pub fn named_in(text: &str) -> Option<Self> {
        Self::by_words(
            text,
            [
                &["critical"],
                &["high"],
                &["medium", "moderate"],
                &["low", "minor"],
                &["info", "note", "informational"],
            ],
        )
    }
}

/// Whether the text only says that nothing is wrong, as in "No security issues found".
pub fn reports_nothing(text: &str) -> bool {
    const PROBLEMS: [&str; 14] = [
        "issue",
        "issues",
        "problem",
        "problems",
        "concern",
        "concerns",
        "finding",
        "findings",
        "bug",
        "bugs",
        "defects",
        "vulnerability",
        "vulnerabilities",
        "risks",
    ];
    const ENDINGS: [&str; 15] = [
        "found",
        "detected",
        "identified",
        "noted",
        "were",
        "was",
        "in",
        "with",
        "here",
        "to",
        "or",
        "and",
        "are",
        "have",
        "observed",
    ];

    let text = text.to_lowercase();
    let sentences = text.split(['.', '\n', ':']).map(|sentence| {
        sentence
            .split(|c: char| !c.is_alphanumeric() && c != '/')
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
    });
    let mut is_clean = false;
    for words in sentences {
        let denies = words.iter().take(4).position(|word| *word == "no").is_some_and(|no| {
            let problem = words[no..].iter().take(6).position(|word| PROBLEMS.contains(word));
            problem
                .is_some_and(|at| words.get(no + at + 1).is_none_or(|next| ENDINGS.contains(next)))
        });
        let has_reservation =
            words.iter().any(|word| ["but", "however", "except", "although"].contains(word));
        let is_none = matches!(
            words[..],
            ["none"]
                | ["none", "found" | "identified" | "detected"]
                | ["n/a"]
                | ["lgtm"]
                | [.., "looks", "good" | "fine"]
        );
        if (denies && !has_reservation) || is_none {
            is_clean = true;
        } else if words.len() > 4 {
            // More than a heading: something else is being said.
            return false;
        }
    }
    is_clean
}
