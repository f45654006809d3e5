//! A call in progress, seen from its two ends: the plugin's and the front end's.
//!
//! The plugin runs once. When it needs something from the client it is suspended until the front
//! end answers, however many protocol messages that takes.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::config::Limits;
use crate::scheduler::{Counted, Scheduler};
use crate::threads::Unpoisoned;
use crate::wit::user::{Question, Unanswered};
use crate::workspace::Roots;

const HEARTBEAT: Duration = Duration::from_secs(1);

pub type Answer = Result<String, Unanswered>;

/// What the plugin is waiting for.
pub enum Need {
    Roots(oneshot::Sender<Result<Arc<Roots>, String>>),
    Answer(Question, oneshot::Sender<Answer>),
}

pub enum Event<T> {
    Need(Need),
    /// Leave to do something outside the sandbox. Only a person at a terminal can give it.
    Consent(String, oneshot::Sender<bool>),
    Progress(Progress),
    /// It should go on as a job.
    Overdue,
    Done(Result<T, String>),
}

pub struct Progress {
    /// Rises with every report.
    pub position: f64,
    pub total: Option<u32>,
    pub message: String,
}

enum Message {
    Need(Need),
    Consent(String, oneshot::Sender<bool>),
    Step { done: u32, total: u32, message: String },
    Detach,
}

/// Whether the call is working, or waiting: for its turn, a model or a hook.
#[derive(Default)]
pub struct Activity {
    requests: AtomicU32,
    tokens: AtomicU64,
    is_queued: AtomicBool,
    /// With the time at which it began.
    turn: Mutex<Option<(OwnedSemaphorePermit, Instant)>>,
    /// Some while it works on after its turn has run out.
    slow: Mutex<Option<Counted>>,
}

/// The time until this drops does not count as work.
pub struct Waiting<'a>(&'a AtomicU32);

/// The front end's side. Dropping it cancels the call.
pub struct Call<T> {
    scheduler: Arc<Scheduler>,
    messages: mpsc::Receiver<Message>,
    outcome: oneshot::Receiver<Result<T, String>>,
    activity: Arc<Activity>,
    limits: Limits,
    done: u32,
    total: Option<u32>,
    reports_since_step: u32,
    seconds_worked: u32,
    next_heartbeat: Instant,

    patience: Option<Duration>,
    due: Option<Instant>,
    _cancel: DropGuard,
}

/// The plugin's side.
pub struct Caller {
    scheduler: Arc<Scheduler>,
    messages: mpsc::Sender<Message>,
    pub activity: Arc<Activity>,
    pub cancelled: CancellationToken,
}

impl<T: Send + 'static> Call<T> {
    /// Runs `work` on a thread of its own, once the scheduler admits it. It may compute or block on
    /// a file there without holding up any other call. What it gives beside its outcome is dropped
    /// once that is sent. `size` is that of the arguments which `work` holds meanwhile.
    pub fn start<F, L>(
        scheduler: &Arc<Scheduler>,
        limits: Limits,
        size: usize,
        work: impl FnOnce(Caller) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = (Result<T, String>, L)>,
    {
        let (sender, messages) = mpsc::channel(16);
        let (finish, outcome) = oneshot::channel();
        let activity = Arc::new(Activity { is_queued: true.into(), ..Activity::default() });
        let cancelled = CancellationToken::new();
        let caller = Caller {
            scheduler: scheduler.clone(),
            messages: sender,
            activity: activity.clone(),
            cancelled: cancelled.clone(),
        };
        let in_queue = [
            scheduler.count(|load| &mut load.queued_calls, 1),
            scheduler.count(|load| &mut load.queued_bytes, size),
        ];
        tokio::spawn(cancelled.clone().run_until_cancelled_owned(async move {
            let place = caller.scheduler.place().await;
            caller.take_turn().await;
            drop(in_queue);
            tokio::task::spawn_blocking(move || {
                let (activity, cancelled) = (caller.activity.clone(), caller.cancelled.clone());
                let work = cancelled.run_until_cancelled(work(caller));
                if let Some((outcome, _leftovers)) = Handle::current().block_on(work) {
                    let _ = finish.send(outcome);
                }
                activity.give_up_turn();
                drop(place);
            });
        }));
        Self {
            scheduler: scheduler.clone(),
            messages,
            outcome,
            activity,
            limits,
            done: 0,
            total: None,
            reports_since_step: 0,
            seconds_worked: 0,
            next_heartbeat: Instant::now() + HEARTBEAT,
            patience: None,
            due: None,
            _cancel: cancelled.drop_guard(),
        }
    }

    /// Makes it [`Event::Overdue`] if it is still running after that long.
    pub fn due_in(mut self, patience: Option<Duration>) -> Self {
        self.patience = patience;
        self.with_time_renewed()
    }

    /// A client that repeats its request waits anew.
    pub fn with_time_renewed(mut self) -> Self {
        self.due = self.patience.map(|patience| Instant::now() + patience);
        self
    }

    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    pub async fn next(&mut self) -> Event<T> {
        // The clock comes first, so that a plugin which never stops reporting cannot starve it.
        let alarm = self.due.map_or(self.next_heartbeat, |due| due.min(self.next_heartbeat));
        tokio::select! {
            biased;
            () = sleep_until(alarm) => match self.due.take_if(|due| *due == alarm) {
                // A job could not ask for the roots, which a call does when it starts.
                Some(_) if self.activity.is_queued.load(Relaxed) => {
                    self.due = Some(Instant::now() + HEARTBEAT);
                    self.heartbeat()
                }
                Some(_) => Event::Overdue,
                None => self.heartbeat(),
            },
            Some(message) = self.messages.recv() => match message {
                Message::Need(need) => Event::Need(need),
                Message::Consent(question, reply) => Event::Consent(question, reply),
                Message::Step { done, total, message } => self.step(done, total, message),
                Message::Detach => Event::Overdue,
            },
            outcome = &mut self.outcome => {
                Event::Done(outcome.unwrap_or_else(|_| Err("the call crashed; the server's log has the cause".into())))
            }
        }
    }

    fn step(&mut self, done: u32, total: u32, message: String) -> Event<T> {
        if done > self.done {
            (self.done, self.reports_since_step) = (done, 0);
        } else {
            self.reports_since_step += 1;
        }
        self.total = Some(total).filter(|&total| total > 0);
        self.progress(message)
    }

    /// A model is silent while it loads and reads, so progress needs a clock of its own.
    fn heartbeat(&mut self) -> Event<T> {
        self.next_heartbeat = Instant::now() + HEARTBEAT;
        self.reports_since_step += 1;
        self.activity.end_overlong_turn(&self.scheduler);
        if self.activity.is_queued.load(Relaxed) {
            return self.progress("waiting for its turn".into());
        }
        if self.activity.requests.load(Relaxed) > 0 {
            return self.progress(match self.activity.tokens.load(Relaxed) {
                0 => "waiting".into(),
                tokens => format!("the model has written {tokens} tokens"),
            });
        }
        self.seconds_worked += 1;
        let limit = self.limits.work_seconds;
        if self.seconds_worked >= limit.get() {
            return Event::Done(Err(format!(
                "the call was stopped after {limit} s (limits.work_seconds)"
            )));
        }
        self.progress("working".into())
    }

    fn progress(&self, message: String) -> Event<T> {
        // Between steps the position creeps towards the next one, and never reaches it.
        let reports = f64::from(self.reports_since_step);
        let position = f64::from(self.done) + reports / (reports + 60.0);
        Event::Progress(Progress { position, total: self.total, message })
    }
}

impl Caller {
    pub async fn roots(&self) -> Result<Arc<Roots>, String> {
        let roots = self.request(|reply| Message::Need(Need::Roots(reply))).await;
        roots.unwrap_or_else(|| Err("the client did not give its roots".into()))
    }

    pub async fn ask(&self, question: Question) -> Answer {
        let answer = self.request(|reply| Message::Need(Need::Answer(question, reply))).await;
        answer.unwrap_or(Err(Unanswered::TimedOut))
    }

    pub async fn consent(&self, question: String) -> bool {
        self.request(|reply| Message::Consent(question, reply)).await == Some(true)
    }

    pub async fn step(&self, done: u32, total: u32, message: String) {
        let _ = self.messages.send(Message::Step { done, total, message }).await;
    }

    pub async fn detach(&self) {
        let _ = self.messages.send(Message::Detach).await;
    }

    /// For a thread that cannot wait. The step is dropped if the front end is behind.
    pub fn step_if_heard(&self, done: u32, total: u32, message: String) {
        let _ = self.messages.try_send(Message::Step { done, total, message });
    }

    /// Returns at once if the call has its turn.
    pub async fn take_turn(&self) {
        if self.activity.turn.locked().is_some() {
            return;
        }
        self.activity.is_queued.store(true, Relaxed);
        let turn = self.scheduler.turn().await;
        *self.activity.turn.locked() = Some((turn, Instant::now()));
        self.activity.is_queued.store(false, Relaxed);
    }

    async fn request<T>(&self, message: impl FnOnce(oneshot::Sender<T>) -> Message) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.activity.give_up_turn();
        let waiting = self.scheduler.count(|load| &mut load.waiting_for_client, 1);
        self.messages.send(message(reply)).await.ok()?;
        let answer = answer.await.ok();
        drop(waiting);
        self.take_turn().await;
        answer
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Activity {
    /// While `request` runs the call is waiting, and another may have its turn.
    pub async fn wait_for<T>(&self, request: impl Future<Output = T>) -> T {
        let _waiting = self.pause_clock();
        self.give_up_turn();
        request.await
    }

    pub fn pause_clock(&self) -> Waiting<'_> {
        self.requests.fetch_add(1, Relaxed);
        Waiting(&self.requests)
    }

    fn give_up_turn(&self) {
        self.turn.locked().take();
        self.slow.locked().take();
    }

    fn end_overlong_turn(&self, scheduler: &Scheduler) {
        let mut turn = self.turn.locked();
        if turn.take_if(|(_, began)| began.elapsed() > scheduler.longest_turn()).is_some() {
            *self.slow.locked() = Some(scheduler.count(|load| &mut load.slow_calls, 1));
        }
    }

    pub fn count_token(&self) {
        self.tokens.fetch_add(1, Relaxed);
    }
}
