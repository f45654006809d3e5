//! Picks the findings out of a review in Markdown.

use crate::finding::{Finding, Severity, reports_nothing};

const SEVERITY_WORDS: [&[&str]; 5] = [
    &["critical", "vulnerability", "injection", "xss", "csrf", "rce"],
    &["high", "severe", "bug", "error", "crash", "security"],
    &["medium", "moderate", "warning", "performance", "inefficient"],
    &["low", "minor", "nitpick", "style", "naming", "readability"],
    &[],
];
const BULLET_WORDS: [&str; 8] =
    ["critical", "high", "medium", "low", "bug", "security", "performance", "issue"];
const PROPOSING_WORDS: [&str; 11] = [
    "suggest",
    "fix",
    "instead",
    "replace",
    "change",
    "should",
    "recommend",
    "consider",
    "use",
    "try",
    "correct",
];

pub fn parse(review: &str, diff: &str) -> Vec<Finding> {
    let files = files_in(diff);
    let mut sections: Vec<Vec<&str>> = Vec::new();
    let mut is_in_fence = false;
    for line in review.trim_start_matches('\u{feff}').lines() {
        if !is_in_fence && let Some(title) = without_heading(line) {
            sections.push(vec![title]);
        } else if !is_in_fence && (line.starts_with("# ") || line.starts_with("## ")) {
            // A main heading, such as a summary, ends the finding before it.
            sections.push(Vec::new());
        } else if let Some(section) = sections.last_mut()
            && !section.is_empty()
        {
            section.push(line);
        }
        if is_fence(line) {
            is_in_fence = !is_in_fence;
        }
    }
    sections.iter().filter_map(|lines| finding(lines, &files)).collect()
}

/// The rest of a line that starts a finding.
fn without_heading(line: &str) -> Option<&str> {
    fn after_number(text: &str) -> Option<&str> {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        if rest.len() == text.len() {
            return None;
        }
        Some(rest.strip_prefix(['.', ')'])?.trim_start())
    }
    let is_bold = |text: &&str| text.starts_with("**");
    let title = line.trim_start_matches('#');
    if (1..=4).contains(&(line.len() - title.len())) {
        let title = title.strip_prefix(' ')?.trim_start();
        return after_number(title).or(Some(title).filter(is_bold));
    }
    let bullet = line.strip_prefix("- ").or(line.strip_prefix("* ")).filter(is_bold);
    let bullet = bullet
        .filter(|text| BULLET_WORDS.iter().any(|word| text[2..].to_lowercase().starts_with(word)));
    bullet.or(after_number(line).filter(is_bold))
}

fn finding(lines: &[&str], files: &[&str]) -> Option<Finding> {
    let message = lines.join("\n").trim().to_owned();
    if message.is_empty() || reports_nothing(&message) {
        return None;
    }
    let place = marked_spans(&message).find_map(|span| {
        let (path, line) = span.split_once(':').unwrap_or((span, ""));
        let path = path.trim_start_matches("./");
        let is_tail =
            |file: &&&str| file.strip_suffix(path).is_some_and(|folder| folder.ends_with('/'));
        let known = files.iter().find(|file| **file == path).or_else(|| files.iter().find(is_tail));
        // With no diff to check against, only a line number makes it sure that this is a path.
        let is_place = files.is_empty()
            && leading_number(line).is_some()
            && path.contains(['.', '/'])
            && !path.contains(' ');
        let file = known.copied().or(is_place.then_some(path))?;
        let after = message
            .split_once(span)
            .and_then(|(_, after)| after.trim_start_matches(['`', '*']).strip_prefix(':'));
        Some((file, leading_number(line).or(after.and_then(leading_number))))
    });
    let lower = message.to_lowercase();
    let named_line = || {
        let mut after_word = lower
            .match_indices("line")
            .filter(|(at, _)| !lower[..*at].ends_with(char::is_alphabetic));
        after_word.find_map(|(at, _)| {
            leading_number(lower[at + 4..].trim_start_matches(['s', ' ', ':', '*']))
        })
    };
    Some(Finding {
        severity: Severity::stated_in(&message)
            .or_else(|| Severity::by_words(&message, SEVERITY_WORDS))
            .unwrap_or(Severity::Info),
        file: place.map(|(file, _)| file.into()),
        line: place.and_then(|(_, line)| line).or_else(named_line),
        quote: None,
        suggestion: suggestion(lines),
        message,
    })
}

/// What stands in backticks or in bold.
fn marked_spans(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| {
        line.split('`').skip(1).step_by(2).chain(line.split("**").skip(1).step_by(2))
    })
}

/// The first fence that follows a line which proposes a change.
fn suggestion(lines: &[&str]) -> Option<String> {
    let fences: Vec<_> = (0..lines.len()).filter(|&at| is_fence(lines[at])).collect();
    fences.chunks_exact(2).find_map(|fence| {
        let before = lines[..fence[0]].iter().rfind(|line| !line.trim().is_empty())?.to_lowercase();
        let proposes = before.split(|c: char| !c.is_alphabetic()).any(|word| {
            PROPOSING_WORDS.iter().any(|stem| word.starts_with(stem) && !word.starts_with("user"))
        });
        proposes.then(|| lines[fence[0] + 1..fence[1]].join("\n"))
    })
}

fn files_in(diff: &str) -> Vec<&str> {
    fn named(line: &str) -> Option<&str> {
        let in_header = || Some(line.strip_prefix("diff --git ")?.rsplit_once(" b/")?.1);
        line.strip_prefix("+++ b/").or_else(in_header).map(str::trim_end)
    }
    diff.lines().filter_map(named).collect()
}

fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```")
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_gets_its_severity_and_place() {
        let diff = "+++ b/src/app.py\n";
        let cases = [
            (
                "### 1. **High**: crash in `src/app.py:7`",
                Severity::High,
                Some("src/app.py"),
                Some(7),
            ),
            ("2) **Minor**: see `app.py`, line 12", Severity::Low, Some("src/app.py"), Some(12)),
            ("- **Bug**: wrong sum in `other.py:3`", Severity::High, None, None),
            ("#### **Naming** could be clearer", Severity::Low, None, None),
        ];
        for (review, severity, file, line) in cases {
            let [found] = &parse(review, diff)[..] else { panic!("not one finding: {review}") };
            assert_eq!((found.severity, found.file.as_deref(), found.line), (severity, file, line));
        }
    }

    #[test]
    fn a_heading_inside_a_fence_starts_nothing() {
        let review = "### 1. **Low**: a\nUse this:\n```\n### 2. **High**: b\n```\n## Summary\nc";
        let [found] = &parse(review, "")[..] else { panic!("not one finding") };
        assert_eq!(found.suggestion.as_deref(), Some("### 2. **High**: b"));
        assert!(!found.message.contains("Summary"));
    }
}
