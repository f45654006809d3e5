//! Calls that go on after their request has been answered. Whoever has a job's id has the job.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::tool::Hints;
use super::{Call, Event, Progress, Tool};
use crate::base::hash;
use crate::base::threads::Unpoisoned;
use crate::runtime::exports::{Content, Effect, Output, ToolInfo};
use crate::runtime::{CallError, InputRequest, Unanswered};

pub const GET_JOB: &str = "get_job";

const MAX_RUNNING: usize = 64;
const MAX_KEPT: usize = 256;
const KEPT_FOR: Duration = Duration::from_secs(3600);

/// `get_job` waits this long for the end, which spares a model most of its polling.
const DEFAULT_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Jobs {
    all: Arc<Mutex<HashMap<String, Job>>>,
}

struct Job {
    state: watch::Receiver<State>,
    cancel: CancellationToken,
    /// Its result has been fetched, so it is among the first to make room.
    is_collected: bool,
    since: Instant,
}

#[derive(Clone)]
enum State {
    /// With its last progress, if there has been any.
    Running(Option<Arc<Progress>>),
    Done(Result<Output, Arc<CallError>>),
    Cancelled,
}

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error(
        "the call was stopped, because {MAX_RUNNING} jobs are running: try again when one has ended"
    )]
    TooMany,
    #[error("invalid arguments: {0}")]
    InvalidArguments(#[from] serde_json::Error),
    #[error(
        "there is no such job: a job lasts until an hour after its end, or until the server stops or needs the room"
    )]
    Unknown,
    #[error("the job was cancelled")]
    Cancelled,
    #[error(transparent)]
    Failed(Arc<CallError>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GetJob {
    job_id: String,
    cancel: Option<bool>,
}

pub fn tool() -> Tool {
    let schema = json!({
        "type": "object",
        "properties": { "job_id": { "type": "string" }, "cancel": { "type": "boolean" } },
        "required": ["job_id"],
    });
    let tool = ToolInfo {
        name: GET_JOB.into(),
        description: "Get the progress of a background call, or its result once it has ended."
            .into(),
        input_schema: schema.to_string(),
        effect: Effect::Reads,
        long_running: false,
    };
    let hints =
        Hints { idempotent_hint: Some(true), open_world_hint: Some(false), ..Hints::default() };
    Tool { title: Some("Get job".into()), hints, ..Tool::new(tool).expect("it is well formed") }
}

impl Jobs {
    /// Lets the call go on as a job. Returns what the client is told in place of the result.
    pub fn adopt(&self, call: Call<Output>) -> Result<Output, JobError> {
        let mut all = self.all.locked();
        if all.values().filter(|job| job.is_running()).count() >= MAX_RUNNING {
            return Err(JobError::TooMany);
        }
        if all.len() >= MAX_KEPT {
            let ended = all.iter().filter(|(_, job)| !job.is_running());
            let stalest = ended
                .min_by_key(|(_, job)| (!job.is_collected, job.since))
                .map(|(id, _)| id.clone());
            all.remove(&stalest.unwrap_or_default());
        }
        let id = hash::random_id();
        let cancel = CancellationToken::new();
        let (sender, state) = watch::channel(State::Running(None));
        all.insert(
            id.clone(),
            Job { state, cancel: cancel.clone(), is_collected: false, since: Instant::now() },
        );
        let report = running_report(&id, None);
        let all = self.all.clone();
        tokio::spawn(async move {
            let end = cancel.run_until_cancelled(follow(call, &sender)).await;
            sender.send_replace(end.unwrap_or(State::Cancelled));
            drop(sender);
            tokio::time::sleep(KEPT_FOR).await;
            all.locked().remove(&id);
        });
        Ok(report)
    }

    /// Answers a call of the tool. `client_waits` is how long the client is known to wait.
    pub async fn get(
        &self,
        arguments: Value,
        client_waits: Option<Duration>,
    ) -> Result<Output, JobError> {
        let GetJob { job_id, cancel } = serde_json::from_value(arguments)?;
        let (mut state, is_cancelled_now) = {
            let all = self.all.locked();
            let job = all.get(&job_id).ok_or(JobError::Unknown)?;
            let is_cancelled_now = cancel == Some(true) && job.is_running();
            if is_cancelled_now {
                job.cancel.cancel();
            }
            (job.state.clone(), is_cancelled_now)
        };
        let end = state.wait_for(|state| !matches!(state, State::Running(_)));
        drop(tokio::time::timeout(client_waits.unwrap_or(DEFAULT_WAIT), end).await);
        let outcome = match state.borrow().clone() {
            State::Running(progress) => return Ok(running_report(&job_id, progress.as_deref())),
            State::Cancelled if is_cancelled_now => {
                Ok(as_output(&json!({ "job_id": job_id, "status": "cancelled" })))
            }
            State::Cancelled => Err(JobError::Cancelled),
            State::Done(outcome) => outcome.map_err(JobError::Failed),
        };
        self.all.locked().entry(job_id).and_modify(|job| job.is_collected = true);
        outcome
    }
}

impl Job {
    fn is_running(&self) -> bool {
        matches!(*self.state.borrow(), State::Running(_))
    }
}

/// Plays the client's part until the call ends, and returns its last state.
async fn follow(mut call: Call<Output>, state: &watch::Sender<State>) -> State {
    loop {
        match call.next().await {
            Event::Done(outcome) => return State::Done(outcome.map_err(Arc::new)),
            Event::Progress(progress) => {
                state.send_replace(State::Running(Some(Arc::new(progress))));
            }
            Event::Input(InputRequest::Answer(_, reply)) => {
                drop(reply.send(Err(Unanswered::Unsupported)))
            }
            // Nobody is there to ask.
            Event::Input(InputRequest::Roots(_)) | Event::Consent(..) | Event::Detach => {}
        }
    }
}

fn running_report(id: &str, progress: Option<&Progress>) -> Output {
    let mut report = json!({ "job_id": id, "status": "running" });
    if let Some(Progress { position, total, message }) = progress {
        report["done"] = json!(*position as u32);
        report["total"] = json!(total);
        report["message"] = json!(message);
    }
    report["next"] = format!("Call {GET_JOB} with this job_id for the result.").into();
    as_output(&report)
}

fn as_output(report: &Value) -> Output {
    Output { content: vec![Content::Text(format!("{report:#}"))], structured: None }
}
