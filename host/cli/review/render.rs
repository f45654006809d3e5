//! A review for people to read. Every text in it came from a model or a workspace, and is escaped.

use console::{Style, style};

use super::{Coverage, Finding, Report, Status};
use crate::base::text::printable;
use crate::cli::arguments::Severity;

const UNVERIFIED: &str = "Unverified: the model quoted code that is not in the change";

pub fn text(report: &Report) -> String {
    let line = |text: &str| printable(text).replace('\n', " ");
    let finding = |finding: &Finding| {
        let colour = match finding.severity {
            Severity::Critical | Severity::High => Style::new().red(),
            Severity::Medium => Style::new().yellow(),
            Severity::Low | Severity::Info => Style::new().cyan(),
        };
        let severity = colour.bold().apply_to(finding.severity);
        let place = style(line(&place(finding))).bold();
        let mut text = format!("{severity} {place}\n  {}\n", line(&finding.message));
        for (sign, code, colour) in [
            ("-", &finding.quote, Style::new().red()),
            ("+", &finding.suggestion, Style::new().green()),
        ] {
            for code in printable(code.as_deref().unwrap_or_default()).lines() {
                text += &format!("  {}\n", colour.apply_to(format!("{sign} {code}")));
            }
        }
        text
    };
    let mut sections: Vec<_> = report.findings.iter().map(finding).collect();
    if !report.unverified.is_empty() {
        let items =
            report.unverified.iter().map(|finding| format!("  {}\n", line(&unverified(finding))));
        sections.push(format!(
            "{}\n{}",
            style(UNVERIFIED).bold(),
            style(items.collect::<String>()).dim()
        ));
    }
    let notes: String = notes(report).map(|note| line(&note) + "\n").collect();
    sections.push(format!("{notes}{}", style(line(&summary(report))).bold()));
    sections.join("\n")
}

pub fn markdown(report: &Report) -> String {
    let finding = |finding: &Finding| {
        let code = |label: &str, code: &Option<String>| {
            // An indented block needs no fence that the code could close.
            let indented = code.as_ref().map(|code| code.replace('\r', "").replace('\n', "\n    "));
            indented.map(|code| format!("\n\n{label}\n\n    {code}")).unwrap_or_default()
        };
        let quote = code("The line:", &finding.quote);
        let suggestion = code("Suggestion:", &finding.suggestion);
        format!(
            "### {}: {}\n\n{}{quote}{suggestion}",
            finding.severity,
            escape(&place(finding)),
            escape(&finding.message)
        )
    };
    let bullets = |items: Vec<String>| {
        items.iter().map(|item| format!("- {}", escape(item))).collect::<Vec<_>>().join("\n")
    };
    let mut sections = vec![format!("## Review\n\n{}", escape(&summary(report)))];
    sections.extend(report.findings.iter().map(finding));
    let unverified = report.unverified.iter().map(unverified);
    for (heading, items) in
        [(UNVERIFIED, unverified.collect::<Vec<_>>()), ("Notes", notes(report).collect())]
    {
        sections
            .extend((!items.is_empty()).then(|| format!("### {heading}\n\n{}", bullets(items))));
    }
    sections.join("\n\n")
}

fn escape(text: &str) -> String {
    let escape = |character: char| match character {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '#' | '|' | '~' | '&' | '!' | '@' => {
            format!("\\{character}")
        }
        control if control.is_control() => " ".into(),
        plain => plain.into(),
    };
    text.chars().map(escape).collect()
}

pub fn unverified(finding: &Finding) -> String {
    let quote = finding.quote.as_deref().unwrap_or_default();
    format!("{} {}: {} (quoted: {quote})", finding.severity, finding.file, finding.message)
}

fn place(finding: &Finding) -> String {
    finding.line.map_or(finding.file.clone(), |line| format!("{}:{line}", finding.file))
}

/// What was not reviewed whole, the external calls and the warnings.
pub fn notes(report: &Report) -> impl Iterator<Item = String> {
    let gap = |Coverage { file, status, reason }: &Coverage| {
        let status = if *status == Status::Partial { "partial" } else { "skipped" };
        Some(format!("{status}: {file} ({})", reason.as_ref()?))
    };
    report
        .coverage
        .iter()
        .filter_map(gap)
        .chain(report.tool_calls.iter().map(|call| match &call.error {
            None => format!("called {} on {}", call.tool, call.server),
            Some(error) => format!("warning: the call of {} failed: {error}", call.tool),
        }))
        .chain(report.warnings.iter().map(|warning| format!("warning: {warning}")))
}

fn summary(report: &Report) -> String {
    if report.coverage.is_empty() {
        return "There are no changes to review.".into();
    }
    let count = report.findings.len();
    let reviewed = report.coverage.iter().filter(|file| file.status == Status::Reviewed).count();
    let by = report.model.as_ref().map(|model| format!(" by {model}")).unwrap_or_default();
    let verdict = match report.score {
        Some(score) => format!(" Score {score}/100."),
        None if report.complete && report.unverified.is_empty() => String::new(),
        None if report.complete => " No score: check the unverified findings yourself.".into(),
        None => " The review is INCOMPLETE.".into(),
    };
    let unverified = match report.unverified.len() {
        0 => String::new(),
        count => format!(" and {count} unverified"),
    };
    let plural = if count == 1 { "" } else { "s" };
    format!(
        "{count} finding{plural}{unverified}. {reviewed} of {} files reviewed{by}.{verdict}",
        report.coverage.len()
    )
}
