//! `evaluate_prompt`.

use std::time::Instant;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolpen_sdk::models::{self, Message, Reply, Request, Role};
use toolpen_sdk::{Error, Json, Result, bail, user, workspace};

use crate::prompt;
use crate::request::ChatArguments;

const MAX_RUNS: usize = 1000;

/// Run one prompt template over several models and cases, and compare their replies, pass rates
/// and speeds.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Evaluate {
    /// May hold {{data}}, which is appended if absent.
    prompt_template: String,
    model_names: Vec<String>,
    cases: Vec<Case>,
    #[serde(flatten)]
    chat: ChatArguments,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Case {
    data: Option<String>,
    /// In place of data.
    file_path: Option<String>,
    /// The case passes if the reply holds this text, in any letter case.
    expect: Option<String>,
}

struct Run {
    outcome: Result<Reply>,
    milliseconds: u64,
    /// None if the case expects nothing.
    passed: Option<bool>,
}

pub fn evaluate_prompt(
    Evaluate { prompt_template, model_names, cases, chat }: Evaluate,
) -> Result<Json<Value>> {
    let total = model_names.len().saturating_mul(cases.len());
    if prompt_template.trim().is_empty() || total == 0 {
        bail!("give a prompt_template, at least one of model_names and at least one of cases");
    }
    if total > MAX_RUNS {
        bail!("{total} runs are more than {MAX_RUNS}: use fewer models or cases");
    }
    let prompts = cases.iter().zip(0..).map(|(case, index)| case.prompt(&prompt_template, index));
    let prompts = prompts.collect::<Result<Vec<_>>>()?;

    // One model at a time, so that each loads once, and one case at a time, so that times are its own.
    let mut done = 0;
    let mut reports = Vec::new();
    for model in &model_names {
        let base = chat.request_for(model.trim())?;
        if let Err(error) = models::inspect(base.connection.as_deref(), &base.model) {
            reports.push(json!({ "model": model, "error": Error::from(error).to_string() }));
            done += cases.len();
            continue;
        }
        let run = |(case, prompt): (&Case, &String)| {
            user::progress(done as u32, total as u32, model);
            done += 1;
            case.run(base.clone(), prompt)
        };
        reports.push(report(model, cases.iter().zip(&prompts).map(run).collect()));
    }
    if reports.iter().all(|report| report.get("error").is_some()) {
        bail!("no model could be run: {}", reports[0]["error"].as_str().unwrap_or_default());
    }
    let results = || reports.iter().filter_map(|report| report["results"].as_array()).flatten();
    if let Some(error) = results().next().and_then(|first| first["error"].as_str())
        && results().all(|result| result.get("error").is_some())
    {
        bail!("every run failed. The first: {error}");
    }
    Ok(Json(json!({ "models": reports })))
}

impl Case {
    fn prompt(&self, template: &str, index: usize) -> Result<String> {
        match (&self.data, &self.file_path) {
            (Some(data), None) => Ok(prompt::with_data(template, data, "")),
            (None, Some(path)) => {
                let file = workspace::read_text(path)?;
                Ok(prompt::with_data(template, &file.text, &file.location.relative))
            }
            _ => bail!("cases[{index}] needs either data or file_path"),
        }
    }

    fn run(&self, mut request: Request, prompt: &str) -> Run {
        request.messages.push(Message::new(Role::User, prompt));
        let start = Instant::now();
        let outcome = models::chat(&request).map_err(Error::from);
        let holds = |expected: &String| {
            outcome
                .as_ref()
                .is_ok_and(|reply| reply.text.to_lowercase().contains(&expected.to_lowercase()))
        };
        Run {
            milliseconds: start.elapsed().as_millis() as u64,
            passed: self.expect.as_ref().map(holds),
            outcome,
        }
    }
}

fn report(model: &str, runs: Vec<Run>) -> Value {
    let ratio =
        |part: f64, whole: f64| (whole > 0.0).then(|| (part / whole * 100.0).round() / 100.0);
    let judged: Vec<_> = runs.iter().filter_map(|run| run.passed).collect();
    let replies = || runs.iter().filter_map(|run| run.outcome.as_ref().ok());
    // The median, since the first case also pays for loading the model.
    let mut times: Vec<_> =
        runs.iter().filter(|run| run.outcome.is_ok()).map(|run| run.milliseconds).collect();
    times.sort_unstable();
    let result = |run: &Run| match &run.outcome {
        Ok(reply) => {
            json!({ "reply": reply.text, "cut": reply.cut, "passed": run.passed, "latency_ms": run.milliseconds })
        }
        Err(error) => json!({ "error": error.to_string(), "passed": run.passed }),
    };
    json!({
        "model": model,
        "pass_rate": ratio(judged.iter().filter(|passed| **passed).count() as f64, judged.len() as f64),
        "median_latency_ms": times.get(times.len().saturating_sub(1) / 2),
        "tokens_per_second": ratio(
            replies().map(|reply| f64::from(reply.reply_tokens)).sum(),
            replies().map(|reply| reply.reply_nanoseconds as f64 / 1e9).sum(),
        ),
        "results": runs.iter().map(result).collect::<Value>(),
    })
}
