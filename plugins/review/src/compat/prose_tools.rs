//! The tools that read a review which someone else wrote.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::{Json, Result};

use super::prose_findings;
use crate::finding::Finding;
use crate::score::Score;

/// Score a review in Markdown out of 100, by the severities that it marks in bold, as in
/// `### 1. **High**: title`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScoreReview {
    review_text: String,
}

/// Turn a review in Markdown into a JSON list of findings. Each starts as `### 1. **High**: title`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ParseFindings {
    review_text: String,
    /// The reviewed diff, to match file names against.
    diff: Option<String>,
}

pub fn score_review(arguments: ScoreReview) -> Result<String> {
    let Score { score, correctness, security, maintainability, performance, counts } =
        Score::of_text(&arguments.review_text);
    let [critical, high, medium, low, info] = counts;
    Ok(format!(
        "## Review Quality Score: {score}/100\n\n\
         ### Finding Counts\n- Critical: {critical}\n- High: {high}\n- Medium: {medium}\n- Low: {low}\n- Info: {info}\n\n\
         ### Sub-Scores\n- Correctness: {correctness}/100\n- Security: {security}/100\n\
         - Maintainability: {maintainability}/100\n- Performance: {performance}/100"
    ))
}

pub fn parse_findings(arguments: ParseFindings) -> Result<Json<Vec<Finding>>> {
    Ok(Json(prose_findings::parse(&arguments.review_text, &arguments.diff.unwrap_or_default())))
}
