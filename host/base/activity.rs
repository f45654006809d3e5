//! What a running call is doing: working, or waiting for its turn, a model or a hook.
//!
//! The call's thread and the capabilities write here. Whoever follows the call reads it, to report
//! progress and to stop a call that works for too long.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::scheduler::{Counted, Scheduler};
use super::threads::Unpoisoned;

/// How many steps may wait to be read.
const MAX_UNREAD_STEPS: usize = 16;

pub struct Activity {
    scheduler: Arc<Scheduler>,
    steps: mpsc::Sender<Step>,
    /// How many things it is waiting for.
    waits: AtomicU32,
    /// How many tokens models have written for it.
    tokens: AtomicU64,
    is_queued: AtomicBool,
    turn: Mutex<Option<Turn>>,
    /// Counts the call as slow, while it works on after its turn has run out.
    slow: Mutex<Option<Counted>>,
}

struct Turn {
    _permit: OwnedSemaphorePermit,
    began: Instant,
}

/// A report that `done` of `total` steps are finished. A `total` of zero is unknown.
pub struct Step {
    pub done: u32,
    pub total: u32,
    pub message: String,
}

pub enum Status {
    Queued,
    Waiting { tokens: u64 },
    Working,
}

/// The time until this drops does not count as work.
pub struct Paused<'a>(&'a AtomicU32);

impl Activity {
    /// For a call that has not had its first turn. Also returns where its steps arrive.
    pub fn new(scheduler: Arc<Scheduler>) -> (Arc<Self>, mpsc::Receiver<Step>) {
        let (steps, receiver) = mpsc::channel(MAX_UNREAD_STEPS);
        let activity = Self {
            scheduler,
            steps,
            waits: AtomicU32::new(0),
            tokens: AtomicU64::new(0),
            is_queued: AtomicBool::new(true),
            turn: Mutex::default(),
            slow: Mutex::default(),
        };
        (Arc::new(activity), receiver)
    }

    pub fn status(&self) -> Status {
        if self.is_queued.load(Relaxed) {
            Status::Queued
        } else if self.waits.load(Relaxed) > 0 {
            Status::Waiting { tokens: self.tokens.load(Relaxed) }
        } else {
            Status::Working
        }
    }

    pub async fn report(&self, step: Step) {
        // Nobody reads it if the call has been cancelled.
        let _ = self.steps.send(step).await;
    }

    /// For a thread that cannot wait. The step is dropped if the reader is behind.
    pub fn try_report(&self, step: Step) {
        let _ = self.steps.try_send(step);
    }

    pub fn count_token(&self) {
        self.tokens.fetch_add(1, Relaxed);
    }

    pub fn pause_clock(&self) -> Paused<'_> {
        self.waits.fetch_add(1, Relaxed);
        Paused(&self.waits)
    }

    /// Waits for a model or a program. Meanwhile the clock stands, and another call may work.
    pub async fn wait_for<T>(&self, request: impl Future<Output = T>) -> T {
        let _paused = self.pause_clock();
        self.give_up_turn();
        request.await
    }

    /// Waits for the client, and then for a new turn.
    pub async fn wait_for_client<T>(&self, reply: impl Future<Output = T>) -> T {
        self.give_up_turn();
        let waiting = self.scheduler.add_until_dropped(|load| &mut load.waiting_for_client, 1);
        let reply = reply.await;
        drop(waiting);
        self.take_turn().await;
        reply
    }

    /// Returns at once if the call has its turn.
    pub async fn take_turn(&self) {
        if self.turn.locked().is_some() {
            return;
        }
        self.is_queued.store(true, Relaxed);
        let permit = self.scheduler.turn().await;
        *self.turn.locked() = Some(Turn { _permit: permit, began: Instant::now() });
        self.is_queued.store(false, Relaxed);
    }

    pub fn give_up_turn(&self) {
        self.turn.locked().take();
        self.slow.locked().take();
    }

    /// Lets another call start if this one has had its turn for too long. It works on regardless.
    pub fn end_overlong_turn(&self) {
        let mut turn = self.turn.locked();
        if turn.take_if(|turn| turn.began.elapsed() > self.scheduler.max_turn()).is_some() {
            *self.slow.locked() =
                Some(self.scheduler.add_until_dropped(|load| &mut load.slow_calls, 1));
        }
    }
}

impl Drop for Paused<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
