//! `toolpen review`.

mod render;
mod sarif;

use std::process::ExitCode;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::json;

use super::arguments::{Format, Review, Severity};
use super::terminal::{self, Terminal};
use crate::base::text::printable;

const FINDINGS: u8 = 1;

/// The result of `review_changes`.
#[derive(Deserialize)]
struct Report {
    findings: Vec<Finding>,
    unverified: Vec<Finding>,
    coverage: Vec<Coverage>,
    complete: bool,
    score: Option<u32>,
    model: Option<String>,
    #[serde(default)]
    warnings: Vec<String>,
    #[serde(default)]
    tool_calls: Vec<ToolCall>,
}

#[derive(Deserialize)]
struct ToolCall {
    server: String,
    tool: String,
    error: Option<String>,
}

#[derive(Deserialize)]
struct Finding {
    severity: Severity,
    message: String,
    file: String,
    line: Option<u32>,
    quote: Option<String>,
    suggestion: Option<String>,
}

#[derive(Deserialize)]
struct Coverage {
    file: String,
    status: Status,
    reason: Option<String>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Status {
    Reviewed,
    Partial,
    Skipped,
}

pub async fn run(terminal: &Terminal, review: Review) -> Result<ExitCode> {
    let paths = review
        .scope
        .paths
        .iter()
        .map(|path| Ok(std::path::absolute(path)?.to_string_lossy().into_owned()));
    let paths = paths.collect::<Result<Vec<_>>>()?;
    let mut arguments = json!({
        "scope": review.scope.unstaged.then_some("unstaged"),
        "commit_sha": review.scope.commit,
        "base_ref": review.scope.base,
        "profile": review.profile,
    });
    if review.prompt.is_wanted() {
        arguments["paths"] = paths.join("\n").into();
        terminal.hand_over_prompt("review", arguments, &review.prompt).await?;
        return Ok(ExitCode::SUCCESS);
    }
    arguments["paths"] = paths.into();
    arguments["model_name"] = review.model.into();
    let json = terminal.call_for_text("review_changes", arguments).await?;
    let report: Report = serde_json::from_str(&json)?;
    match review.format {
        Format::Text => terminal::print_styled(&render::text(&report))?,
        Format::Json => terminal::print(&json)?,
        Format::Markdown => terminal::print_styled(&printable(&render::markdown(&report)))?,
        Format::Sarif => terminal::print(&serde_json::to_string_pretty(&sarif::log(&report))?)?,
    }
    if !report.complete {
        bail!("the review is incomplete: some changed files could not be reviewed");
    }
    let any_fails = |findings: &[Finding]| {
        review.fail_on.is_some_and(|least| findings.iter().any(|finding| finding.severity <= least))
    };
    if any_fails(&report.findings) {
        return Ok(FINDINGS.into());
    }
    if any_fails(&report.unverified) {
        bail!(
            "the review is inconclusive: a finding that would fail it could not be checked against the change"
        );
    }
    Ok(ExitCode::SUCCESS)
}
