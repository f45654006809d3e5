//! A call in progress, as a front end follows it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::progress::{Progress, ProgressMeter};
use crate::base::activity::{Activity, Status, Step};
use crate::base::limits::Limit;
use crate::base::scheduler::Scheduler;
use crate::runtime::{CallError, Caller, InputRequest, Instance, Message};

const HEARTBEAT: Duration = Duration::from_secs(1);

/// Dropping it cancels the call.
pub struct Call<T> {
    activity: Arc<Activity>,
    steps: mpsc::Receiver<Step>,
    messages: mpsc::Receiver<Message>,
    outcome: oneshot::Receiver<Result<T, CallError>>,
    meter: ProgressMeter,
    next_heartbeat: Instant,
    seconds_worked: u32,
    max_work_seconds: Limit,
    /// Set once the call has its roots, which it could not ask for as a job.
    can_detach: Arc<AtomicBool>,
    /// How long a client waits for the result.
    detach_after: Option<Duration>,
    /// When that time is up.
    detach_at: Option<Instant>,
    _cancel: DropGuard,
}

pub enum Event<T> {
    Input(InputRequest),
    /// Asks permission to do something outside the sandbox. Only a person at a terminal can give it.
    Consent(String, oneshot::Sender<bool>),
    Progress(Progress),
    /// It should go on as a job.
    Detach,
    Done(Result<T, CallError>),
}

impl<T: Send + 'static> Call<T> {
    /// Runs `work` on a thread of its own, once the scheduler admits it. It may compute or block on
    /// a file there without holding up any other call. The instance that it returns is dropped once
    /// the outcome has been sent. `argument_bytes` is what `work` holds while it waits.
    pub(super) fn start<F>(
        scheduler: &Arc<Scheduler>,
        max_work_seconds: Limit,
        argument_bytes: usize,
        work: impl FnOnce(Caller) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = (Result<T, CallError>, Option<Instance>)>,
    {
        let cancelled = CancellationToken::new();
        let (activity, steps) = Activity::new(scheduler.clone());
        let (caller, messages) = Caller::new(activity.clone(), cancelled.clone());
        let (send_outcome, outcome) = oneshot::channel();
        let queued = [
            scheduler.add_until_dropped(|load| &mut load.queued_calls, 1),
            scheduler.add_until_dropped(|load| &mut load.queued_bytes, argument_bytes),
        ];
        let can_detach = caller.can_detach.clone();
        let scheduler = scheduler.clone();
        tokio::spawn(cancelled.clone().run_until_cancelled_owned(async move {
            // A slot is held for the whole call, and a turn only while it computes.
            let slot = scheduler.slot().await;
            caller.activity.take_turn().await;
            drop(queued);
            tokio::task::spawn_blocking(move || {
                let work = caller.cancelled.run_until_cancelled(work(caller.clone()));
                if let Some((outcome, instance)) = Handle::current().block_on(work) {
                    // The front end may just have gone.
                    let _ = send_outcome.send(outcome);
                    drop(instance);
                }
                caller.activity.give_up_turn();
                drop(slot);
            });
        }));
        Self {
            activity,
            steps,
            messages,
            outcome,
            meter: ProgressMeter::default(),
            next_heartbeat: Instant::now() + HEARTBEAT,
            seconds_worked: 0,
            max_work_seconds,
            can_detach,
            detach_after: None,
            detach_at: None,
            _cancel: cancelled.drop_guard(),
        }
    }

    /// Has it give [`Event::Detach`] if it is still running after that long.
    pub(super) fn set_detach_after(&mut self, duration: Option<Duration>) {
        self.detach_after = duration;
        self.restart_detach_timer();
    }

    /// For a client that has repeated its request, and so waits anew.
    pub fn restart_detach_timer(&mut self) {
        self.detach_at = self.detach_after.map(|duration| Instant::now() + duration);
    }

    pub fn detach_at(&self) -> Option<Instant> {
        self.detach_at
    }

    /// Gives an event at least once a second.
    pub async fn next(&mut self) -> Event<T> {
        let alarm = self.detach_at.map_or(self.next_heartbeat, |at| at.min(self.next_heartbeat));
        // The clock comes first, so that a plugin which never stops reporting cannot starve it.
        tokio::select! {
            biased;
            () = sleep_until(alarm) => {
                if self.detach_at == Some(alarm) { self.detach() } else { self.heartbeat() }
            }
            Some(step) = self.steps.recv() => Event::Progress(self.meter.step(step)),
            Some(message) = self.messages.recv() => match message {
                Message::Input(request) => Event::Input(request),
                Message::Consent(question, reply) => Event::Consent(question, reply),
                Message::Detach => Event::Detach,
            },
            outcome = &mut self.outcome => Event::Done(outcome.unwrap_or(Err(CallError::Panicked))),
        }
    }

    fn detach(&mut self) -> Event<T> {
        if !self.can_detach.load(Ordering::Relaxed) {
            self.detach_at = Some(Instant::now() + HEARTBEAT);
            return self.heartbeat();
        }
        self.detach_at = None;
        Event::Detach
    }

    /// Runs once a second. It enforces the limits on a turn and on work, and reports progress even
    /// while a model is silent.
    fn heartbeat(&mut self) -> Event<T> {
        self.next_heartbeat = Instant::now() + HEARTBEAT;
        self.activity.end_overlong_turn();
        let message = match self.activity.status() {
            Status::Queued => "waiting for its turn".into(),
            Status::Waiting { tokens: 0 } => "waiting".into(),
            Status::Waiting { tokens } => format!("the model has written {tokens} tokens"),
            Status::Working => {
                self.seconds_worked += 1;
                let is_unfinished = self.outcome.is_empty();
                if is_unfinished && self.seconds_worked >= self.max_work_seconds.get() {
                    return Event::Done(Err(CallError::TimedOut(self.max_work_seconds)));
                }
                "working".into()
            }
        };
        Event::Progress(self.meter.tick(message))
    }
}
