//! A review by a local model: split the change, ask about each part, and check what comes back.

mod ask;
mod consult;
mod locate;

use changes::change::{Change, Dropped, File};
use changes::lines::Sign;
use changes::model::{Model, ModelArguments};
use serde::Serialize;
use toolpen_sdk::git::Content;
use toolpen_sdk::{Result, bail, skipped};

use self::ask::{Outcome, Reviewer};
use self::consult::Consulted;
use crate::finding::{Finding, Severity};
use crate::score::Score;
use crate::{history, profiles};

#[derive(Serialize)]
pub struct Report {
    findings: Vec<Finding>,
    /// Findings whose quote is not in the change.
    unverified: Vec<Finding>,
    coverage: Vec<Coverage>,
    /// Whether everything that should have been reviewed was.
    complete: bool,
    /// None unless the review is complete and found something to judge. Also None where 100 would
    /// hide unverified findings.
    score: Option<u32>,
    model: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<serde_json::Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Coverage {
    file: String,
    status: &'static str,
    reason: Option<String>,
    /// Whether something that should have been reviewed was not.
    #[serde(skip)]
    is_gap: bool,
}

pub fn review(change: &Change, model: ModelArguments, profile: Option<&str>) -> Result<Report> {
    let settings = &change.guidance.settings;
    let profile = profiles::choose(profile, settings)?;
    let mut warnings = change.guidance.warnings.clone();
    warnings.extend(change.unstaged_hint().map(Into::into));
    let mut findings: Vec<_> = change.files.iter().flat_map(credentials).collect();

    let needs_model = change.included().any(|file| !file.hunks().is_empty());
    let mut chosen = None;
    let mut consulted = Consulted::default();
    let mut outcomes = Vec::new();
    if needs_model {
        let asked = model.choose(settings).and_then(|model| {
            let model: &Model = chosen.insert(model);
            consulted = Consulted::about(change, model, &mut warnings);
            Reviewer::new(change, model, &profile.text, &consulted, &mut warnings)?.review_all()
        });
        outcomes = match asked {
            Ok(outcomes) => outcomes,
            // A credential is worth reporting even if the model is out of reach.
            Err(error) if !findings.is_empty() => Outcome::all_failed(change, &error.to_string()),
            Err(error) => return Err(error),
        };
    }
    let model = chosen;
    outcomes.sort_by_key(|outcome| outcome.part.file);
    if let Some(Outcome { claims: Err(problem), .. }) = outcomes.first()
        && outcomes.iter().all(|outcome| outcome.claims.is_err())
        && findings.is_empty()
    {
        bail!("nothing could be reviewed: {problem}");
    }
    let coverage: Vec<_> = change
        .files
        .iter()
        .enumerate()
        .map(|(index, file)| {
            let start = outcomes.partition_point(|outcome| outcome.part.file < index);
            let end = outcomes.partition_point(|outcome| outcome.part.file <= index);
            Coverage::of(file, &outcomes[start..end])
        })
        .collect();

    let mut unverified = Vec::new();
    for Outcome { part, claims } in &outcomes {
        for claim in claims.iter().flatten() {
            let finding = locate::locate(claim, part, change);
            if finding.line.is_some() {
                findings.push(finding);
            } else {
                unverified.push(finding);
            }
        }
    }
    let findings = distinct(findings);
    let unverified = distinct(unverified);

    let complete = !coverage.iter().any(|file| file.is_gap);
    let has_verdict = complete && (model.is_some() || !findings.is_empty());
    let score = has_verdict.then(|| Score::of(findings.iter().map(|finding| finding.severity)));
    let score = score.filter(|score| score.score < 100 || unverified.is_empty());
    if let (Some(score), Some(model)) = (&score, &model)
        && let Err(error) = history::record(change, &model.name, &profile.profile.name, score)
    {
        warnings.push(format!("the score was not recorded: {error}"));
    }
    Ok(Report {
        findings,
        unverified,
        coverage,
        complete,
        score: score.map(|score| score.score),
        model: model.map(|model| model.name),
        tool_calls: consulted.to_json(),
        warnings,
    })
}

/// These need no model, and count in filtered files too.
fn credentials(file: &File) -> Vec<Finding> {
    let mut added = file.lines().filter(|line| line.sign == Sign::Added);
    let finding = |&(number, kind): &(u32, &str)| Finding {
        severity: Severity::Critical,
        message: format!(
            "This line adds {kind}. Remove the secret from the change, and replace it if it was ever shared."
        ),
        file: Some(file.path.clone()),
        line: Some(number),
        quote: added.find(|line| line.number == number).map(|line| locate::quoted(line.text)),
        suggestion: None,
    };
    file.secrets.iter().map(finding).collect()
}

/// The worst first, and each problem once, at its worst severity.
fn distinct(mut findings: Vec<Finding>) -> Vec<Finding> {
    let identity = |finding: &Finding| {
        let words: String = finding
            .message
            .chars()
            .filter(|c| c.is_alphanumeric())
            .flat_map(char::to_lowercase)
            .collect();
        (finding.file.clone(), finding.line, finding.quote.clone(), words)
    };
    findings.sort_by(|a, b| {
        (a.severity, &a.file, a.line, &a.message).cmp(&(b.severity, &b.file, b.line, &b.message))
    });
    let mut seen = std::collections::BTreeSet::new();
    findings.retain(|finding| seen.insert(identity(finding)));
    findings
}

impl Coverage {
    fn of(file: &File, outcomes: &[Outcome]) -> Self {
        let failures: Vec<_> =
            outcomes.iter().filter_map(|outcome| outcome.claims.as_ref().err()).collect();
        let (status, reason, is_gap) = match (&file.dropped, &file.content, &failures[..]) {
            (Some(Dropped::SecretsFile), ..) => {
                ("skipped", Some(skipped::SECRETS_FILE.into()), false)
            }
            (Some(Dropped::Glob(glob)), ..) => {
                ("skipped", Some(format!("filtered by {glob}")), false)
            }
            (Some(Dropped::FormattingOnly), ..) => {
                ("skipped", Some("filtered: formatting only".into()), false)
            }
            (_, Content::Binary, _) => ("skipped", Some("binary".into()), false),
            (_, Content::Skipped(reason), _) => ("skipped", Some(reason.clone()), true),
            _ if outcomes.is_empty() => ("skipped", Some("no lines changed".into()), false),
            (.., []) => ("reviewed", None, false),
            (.., [first, ..]) if failures.len() == outcomes.len() => {
                ("skipped", Some(format!("the review failed: {first}")), true)
            }
            (.., [first, ..]) => (
                "partial",
                Some(format!("{} of {} parts failed: {first}", failures.len(), outcomes.len())),
                true,
            ),
        };
        Self { file: file.path.clone(), status, reason, is_gap }
    }
}
