//! Back-pressure on stdio: input is read only while the client reads its replies, and while the
//! calls that it has already sent are not too many.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::base::scheduler::{Counted, Load, MAX_UNSENT_BYTES, Scheduler};
use crate::base::threads::Unpoisoned;

const MAX_QUEUED_CALLS: usize = 4096;
const MAX_QUEUED_BYTES: usize = 32 << 20;

/// A client that has closed our input, and has not taken a reply for this long, is gone.
const STALL: Duration = Duration::from_secs(2);
const CHECK_INTERVAL: Duration = Duration::from_millis(250);

pub struct Backlog {
    scheduler: Arc<Scheduler>,
    /// When the write that is under way began.
    writing_since: Mutex<Option<Instant>>,
}

impl Backlog {
    pub fn new(scheduler: Arc<Scheduler>) -> Self {
        Self { scheduler, writing_since: Mutex::default() }
    }

    pub fn count_unsent(&self, bytes: usize) -> Counted {
        self.scheduler.add_until_dropped(|load| &mut load.unsent_bytes, bytes)
    }

    pub async fn time_write<T>(&self, write: impl Future<Output = T>) -> T {
        *self.writing_since.locked() = Some(Instant::now());
        let outcome = write.await;
        *self.writing_since.locked() = None;
        outcome
    }

    /// False if the client has gone meanwhile.
    pub async fn wait_for_room(&self) -> bool {
        loop {
            let is_stalled =
                self.writing_since.locked().is_some_and(|since| since.elapsed() > STALL);
            if is_stalled && has_input_closed() {
                return false;
            }
            let room = tokio::time::timeout(CHECK_INTERVAL, self.scheduler.wait_until(has_room));
            if room.await.is_ok() {
                return true;
            }
        }
    }
}

fn has_room(load: &Load) -> bool {
    let is_queue_short =
        load.queued_calls < MAX_QUEUED_CALLS && load.queued_bytes < MAX_QUEUED_BYTES;
    // What a call is waiting for may stand behind the unread requests.
    let needs_input = load.waiting_for_client > 0;
    // Calls stop first, so a client that writes many requests before it reads is not blocked.
    load.unsent_bytes <= 2 * MAX_UNSENT_BYTES && (is_queue_short || needs_input)
}

/// Whether the other end has closed, even if requests are left to read.
#[cfg(unix)]
fn has_input_closed() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    // A socket that is only shut down for writing says so by a flag of its own.
    let half_closed = cfg_select! {
        target_os = "linux" => PollFlags::RDHUP,
        _ => PollFlags::empty(),
    };
    let input = std::io::stdin();
    let mut polled = [PollFd::new(&input, half_closed)];
    poll(&mut polled, Some(&Timespec::default())).is_ok()
        && polled[0].revents().intersects(PollFlags::HUP | half_closed)
}

#[cfg(not(unix))]
fn has_input_closed() -> bool {
    false
}
