//! One problem that a review reports.

use serde::Serialize;

/// The worst comes first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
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

    /// The level that a finding gives itself: as a label in its first line, such as `**Low**`,
    /// `[high]` or `Minor:`, or else beside the word "severity". Quoted code does not count.
    pub fn stated_in(text: &str) -> Option<Self> {
        let prose: String = text.to_lowercase().split('`').step_by(2).collect();
        let words = |text: &'_ str| -> Vec<String> {
            text.split(|c: char| !c.is_alphabetic())
                .filter(|word| !word.is_empty())
                .map(Into::into)
                .collect()
        };
        let labels = prose.lines().next()?.split(['*', '[', ']', '(', ')', ':', '|', '—']);
        let as_label = labels.flat_map(|part| part.split(" - ")).find_map(|label| {
            let mut words = words(label);
            words.retain(|word| !is_in("severity priority risk issue", word));
            if let [only] = &words[..] { Self::named_in(only) } else { None }
        });
        as_label.or_else(|| {
            let (before, after) = prose.split_once("severity")?;
            Self::named_in(words(after).first()?).or_else(|| Self::named_in(words(before).last()?))
        })
    }

    /// The worst level that the text names anywhere.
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

const PROBLEMS: &str = "issue issues problem problems concern concerns finding findings bug bugs defect defects \
    error errors vulnerability vulnerabilities risk risks";
const FOUND: &str = "found detected identified noted observed";
const LINKING_WORDS: &str = "is are was were has have been or and";
const CONTRASTS: &str = "but except besides other although though however yet so because when if";

/// In "No check for errors found", what is missing is the check.
const GUARD_PREPOSITIONS: &str = "against for from of on to";

/// "No error found" may mean that code fails to report one. After "for" comes what is lacking it.
const LACKS_AFTER: &str = "for on after before around";

/// The words of a heading or an all-clear. Any other word means that something is being said.
const EMPTY_WORDS: &str = "no none n/a lgtm looks good fine all i we there are is were was have has been see any \
    other further major significant obvious potential or and in with to report here this the these code change changes \
    diff file overall summary severity critical high medium low info security performance style correctness";

/// Whether the text only says that nothing is wrong, as in "No security issues found".
/// When in doubt it says no, since a dropped finding costs more than an idle one.
pub fn reports_nothing(text: &str) -> bool {
    let is_empty_word = |word: &&str| {
        [PROBLEMS, FOUND, EMPTY_WORDS].iter().any(|list| is_in(list, word))
            || word.parse::<u32>().is_ok()
    };
    let mut has_denial = false;
    for sentence in text.to_lowercase().split(['.', '\n', ':', ',', ';']) {
        let words: Vec<_> = sentence
            .split(|c: char| !c.is_alphanumeric() && c != '/')
            .filter(|word| !word.is_empty())
            .collect();
        // "No SQL injection risks were found in the parser" may name anything in between and after.
        let is_all_clear = words.first() == Some(&"no")
            && words.len() <= 12
            && !words.iter().any(|word| is_in(CONTRASTS, word))
            && names_problems_as_not_found(&words[1..]);
        if !is_all_clear && !words.iter().all(is_empty_word) {
            return false;
        }
        has_denial |= words.iter().any(|word| is_in("no none n/a lgtm good fine", word));
    }
    has_denial
}

/// Whether what was not found is problems. In "error handling found", it is the handling.
fn names_problems_as_not_found(words: &[&str]) -> bool {
    let Some(verb) = words.iter().position(|word| is_in(FOUND, word)) else { return false };
    let Some(subject) = words[..verb].iter().rfind(|word| !is_in(LINKING_WORDS, word)) else {
        return false;
    };
    let lacks_an_error = subject.starts_with("error")
        && words.get(verb + 1).is_some_and(|word| is_in(LACKS_AFTER, word));
    let lacks_a_guard = words[..verb].iter().any(|word| is_in(GUARD_PREPOSITIONS, word));
    is_in(PROBLEMS, subject) && !lacks_an_error && !lacks_a_guard
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stated_severity_wins_over_other_words() {
        let cases = [
            ("**Low**: a critical section is long", Some(Severity::Low)),
            ("[high] the index is off by one", Some(Severity::High)),
            ("Minor issue: a name", Some(Severity::Low)),
            ("A leak\nSeverity: moderate", Some(Severity::Medium)),
            ("the value of `high`: wrong", None),
            ("memory use is high in this loop", None),
        ];
        for (text, expected) in cases {
            assert_eq!(Severity::stated_in(text), expected, "{text}");
        }
    }

    #[test]
    fn only_an_all_clear_reports_nothing() {
        let cases = [
            ("No issues found.", true),
            ("LGTM", true),
            ("No SQL injection risks were found in the parser", true),
            ("No error handling found", false),
            ("No check for errors found", false),
            ("No issues found, but the lock is never released", false),
            ("Security", false),
        ];
        for (text, expected) in cases {
            assert_eq!(reports_nothing(text), expected, "{text}");
        }
    }
}
