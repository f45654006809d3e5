//! A review as SARIF 2.1.0, for code-scanning services.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Finding, Report, render};
use crate::cli::arguments::Severity;

const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(report: &Report) -> Value {
    let unverified = report
        .unverified
        .iter()
        .map(|finding| format!("unverified: {}", render::unverified(finding)));
    let notes = render::notes(report)
        .chain(unverified)
        .map(|note| json!({ "level": "warning", "message": message(&note) }));
    let rules = <Severity as clap::ValueEnum>::value_variants().iter().map(|severity| {
        json!({ "id": severity.to_string(), "shortDescription": { "text": format!("A review finding of {severity} severity") } })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "toolpen", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>() } },
            "invocations": [{ "executionSuccessful": report.complete, "toolExecutionNotifications": notes.collect::<Value>() }],
            "results": report.findings.iter().map(result).collect::<Value>(),
        }],
    })
}

fn result(finding: &Finding) -> Value {
    let level = match finding.severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    };
    let suggestion =
        finding.suggestion.as_ref().map(|code| format!("\nSuggestion: {code}")).unwrap_or_default();
    let mut region = json!({ "startLine": finding.line });
    if let Some(quote) = &finding.quote {
        region["snippet"] = json!({ "text": quote });
    }
    json!({
        "ruleId": finding.severity.to_string(),
        "level": level,
        "message": message(&format!("{}{suggestion}", finding.message)),
        "locations": [{
            "physicalLocation": {
                "artifactLocation": { "uri": utf8_percent_encode(&finding.file, ESCAPED_IN_PATHS).to_string(), "uriBaseId": "%SRCROOT%" },
                "region": region,
            },
        }],
    })
}

/// In SARIF, square brackets make a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('[', "\\[").replace(']', "\\]") })
}
