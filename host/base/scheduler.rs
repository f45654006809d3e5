//! Decides when a call may run, so that overload waits instead of failing or growing.
//!
//! A call needs a *slot* for as long as it lives, and a *turn* to work. There are as many slots
//! as the system has threads and address space for, but only a few turns. A call gives its turn up
//! when it waits for a model or the client, or when it proves slow, so no call can block the rest.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use super::limits::Limits;
use super::system_limits;
use super::threads::cores;

/// While more than this waits to be sent, no call starts.
pub const MAX_UNSENT_BYTES: usize = 16 << 20;

/// A call that has worked for this long goes on without its turn, so that others can start.
const DEFAULT_TURN: Duration = Duration::from_millis(500);

pub struct Scheduler {
    slots: Arc<Semaphore>,
    turns: Arc<Semaphore>,
    load: watch::Sender<Load>,
}

/// How much is waiting, and for what.
#[derive(Default)]
pub struct Load {
    /// Calls that have not started, and the size of their arguments.
    pub queued_calls: usize,
    pub queued_bytes: usize,
    /// Calls that work on without a turn.
    pub slow_calls: usize,
    /// Calls that cannot go on until the client sends something.
    pub waiting_for_client: usize,
    /// Replies that the client has not read.
    pub unsent_bytes: usize,
}

type Field = fn(&mut Load) -> &mut usize;

/// Counts in the [`Load`] until it drops.
pub struct Counted {
    load: watch::Sender<Load>,
    field: Field,
    amount: usize,
}

impl Scheduler {
    pub fn new(limits: &Limits) -> Self {
        Self {
            slots: Arc::new(Semaphore::new(slots(limits))),
            // Twice the cores, since a working call spends some of its time on the disk.
            turns: Arc::new(Semaphore::new(2 * cores().max(2))),
            load: watch::Sender::default(),
        }
    }

    pub async fn slot(&self) -> OwnedSemaphorePermit {
        self.slots.clone().acquire_owned().await.expect("it is never closed")
    }

    pub async fn turn(&self) -> OwnedSemaphorePermit {
        let turn = self.turns.clone().acquire_owned().await.expect("it is never closed");
        self.wait_until(|load| load.unsent_bytes <= MAX_UNSENT_BYTES).await;
        turn
    }

    /// Under overload every call is slow, and starting more would only make them slower. So turns
    /// grow longer with the number of calls that have outlasted theirs.
    pub fn max_turn(&self) -> Duration {
        let slow_calls = self.load.borrow().slow_calls as u32;
        DEFAULT_TURN * (1 + slow_calls)
    }

    /// Whether calls are waiting for a slot.
    pub fn is_full(&self) -> bool {
        self.slots.available_permits() == 0 && self.load.borrow().queued_calls > 0
    }

    pub async fn wait_until(&self, holds: impl FnMut(&Load) -> bool) {
        drop(self.load.subscribe().wait_for(holds).await);
    }

    /// Adds `amount` to one figure of the load, until the result is dropped.
    pub fn add_until_dropped(&self, field: Field, amount: usize) -> Counted {
        self.load.send_modify(|load| *field(load) += amount);
        Counted { load: self.load.clone(), field, amount }
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.load.send_modify(|load| *(self.field)(load) -= self.amount);
    }
}

/// `limits.calls`, or fewer where the system's limits would not hold that many. Most of the threads
/// and half of the address space are left for the host's own work.
fn slots(limits: &Limits) -> usize {
    let by_threads = system_limits::threads().map(|threads| threads / 4);
    let by_memory =
        system_limits::address_space().map(|bytes| bytes / 2 / limits.memory_mib.as_bytes());
    let lowest =
        by_threads.into_iter().chain(by_memory).fold(limits.calls.get() as usize, usize::min);
    lowest.max(1)
}
