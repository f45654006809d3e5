//! Calls that go on after their request has been answered. Whoever has a job's id has the job.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::Tool;
use crate::call::{Call, Event, Need};
use crate::threads::Unpoisoned;
use crate::wit::provider::{self, Content, Effect, Output};
use crate::wit::user::Unanswered;

pub const GET_JOB: &str = "get_job";

const MOST_RUNNING: usize = 64;
const MOST_KEPT: usize = 256;
const KEPT_FOR: Duration = Duration::from_secs(3600);

/// `get_job` waits this long for the end, which spares a model most of its polling.
const USUAL_WAIT: Duration = Duration::from_secs(2);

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
    Running(Value),
    Done(Result<Output, String>),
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
    let tool = provider::Tool {
        name: GET_JOB.into(),
        description: "Get the progress of a background call, or its result once it has ended."
            .into(),
        input_schema: schema.to_string(),
        effect: Effect::Reads,
        long_running: false,
    };
    Tool::new(tool, false).expect("it is well formed")
}

impl Jobs {
    /// Returns what the client is told in place of the result.
    pub fn adopt(&self, mut call: Call<Output>) -> Result<Output, String> {
        let mut all = self.all.locked();
        if all.values().filter(|job| job.is_running()).count() >= MOST_RUNNING {
            return Err(format!(
                "the call was stopped, because {MOST_RUNNING} jobs are running: try again when one has ended"
            ));
        }
        if all.len() >= MOST_KEPT {
            let ended = all.iter().filter(|(_, job)| !job.is_running());
            let stalest = ended
                .min_by_key(|(_, job)| (!job.is_collected, job.since))
                .map(|(id, _)| id.clone());
            all.remove(&stalest.unwrap_or_default());
        }
        let (id, cancel) = (crate::text::random_id(), CancellationToken::new());
        let (sender, state) = watch::channel(State::Running(json!({})));
        all.insert(
            id.clone(),
            Job { state, cancel: cancel.clone(), is_collected: false, since: Instant::now() },
        );
        let (all, key) = (self.all.clone(), id.clone());
        tokio::spawn(async move {
            let outcome = cancel.run_until_cancelled(follow(&mut call, &sender)).await;
            drop(call);
            sender
                .send_replace(State::Done(outcome.unwrap_or(Err("the job was cancelled".into()))));
            drop(sender);
            tokio::time::sleep(KEPT_FOR).await;
            all.locked().remove(&key);
        });
        Ok(report(&id, "running", json!({})))
    }

    /// `patience` is how long the client is known to wait.
    pub async fn get(
        &self,
        arguments: Value,
        patience: Option<Duration>,
    ) -> Result<Output, String> {
        let GetJob { job_id, cancel } = serde_json::from_value(arguments)
            .map_err(|error| format!("invalid arguments: {error}"))?;
        let found =
            self.all.locked().get(&job_id).map(|job| (job.state.clone(), job.cancel.clone()));
        let (mut state, canceller) = found.ok_or("there is no such job: a job lasts until an hour after its end, or until the server stops or needs the room")?;
        let is_cancelled = cancel == Some(true) && matches!(*state.borrow(), State::Running(_));
        if is_cancelled {
            canceller.cancel();
        }
        let end = state.wait_for(|state| matches!(state, State::Done(_)));
        drop(tokio::time::timeout(patience.unwrap_or(USUAL_WAIT), end).await);
        let state = state.borrow().clone();
        let outcome = match state {
            State::Running(progress) => return Ok(report(&job_id, "running", progress)),
            State::Done(Err(_)) if is_cancelled => Ok(report(&job_id, "cancelled", json!({}))),
            State::Done(outcome) => outcome,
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

async fn follow(call: &mut Call<Output>, state: &watch::Sender<State>) -> Result<Output, String> {
    loop {
        match call.next().await {
            Event::Done(outcome) => return outcome,
            Event::Progress(progress) => {
                let progress = json!({ "done": progress.position as u32, "total": progress.total, "message": progress.message });
                state.send_replace(State::Running(progress));
            }
            Event::Need(Need::Answer(_, reply)) => drop(reply.send(Err(Unanswered::Unsupported))),
            // Nobody is there to ask.
            Event::Need(Need::Roots(_)) | Event::Consent(..) | Event::Overdue => {}
        }
    }
}

fn report(id: &str, status: &str, mut progress: Value) -> Output {
    let mut report = json!({ "job_id": id, "status": status });
    if let (Some(report), Some(progress)) = (report.as_object_mut(), progress.as_object_mut()) {
        report.append(progress);
    }
    if status == "running" {
        report["next"] = format!("Call {GET_JOB} with this job_id for the result.").into();
    }
    Output { content: vec![Content::Text(format!("{report:#}"))], structured: None }
}
