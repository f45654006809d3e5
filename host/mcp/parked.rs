//! Calls that wait for a modern client to repeat its request with an answer.
//!
//! The client holds only a random ticket. It works once, and only with the same request, so a
//! replay can neither run anything twice nor take over another call.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::call::{Call, Need};
use crate::scheduler::Scheduler;
use crate::threads::Unpoisoned;

/// The client is not kept waiting meanwhile, so a person may take their time.
const LIFETIME: Duration = Duration::from_secs(15 * 60);

/// A client need never come back, so after this long a call makes way for those that wait.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Parked {
    waiting: Arc<Mutex<HashMap<String, Waiting>>>,
    scheduler: Arc<Scheduler>,
}

struct Waiting {
    request: String,
    call: Box<dyn Any + Send>,
    need: Need,
    expiry: tokio::task::AbortHandle,
}

impl Parked {
    pub fn new(scheduler: Arc<Scheduler>) -> Self {
        Self { waiting: Arc::default(), scheduler }
    }

    /// `request` identifies the method and its arguments. Returns the ticket.
    pub fn park<T: Send + 'static>(&self, request: String, call: Call<T>, need: Need) -> String {
        let ticket = crate::text::random_id();
        let (parked, expired) = (self.clone(), ticket.clone());
        let expiry = tokio::spawn(async move {
            let since = Instant::now();
            tokio::time::sleep(GRACE).await;
            while since.elapsed() < LIFETIME && !parked.scheduler.is_full() {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
            parked.waiting().remove(&expired);
        });
        let waiting =
            Waiting { request, call: Box::new(call), need, expiry: expiry.abort_handle() };
        self.waiting().insert(ticket.clone(), waiting);
        ticket
    }

    pub fn resume<T: 'static>(&self, ticket: &str, request: &str) -> Option<(Call<T>, Need)> {
        let mut waiting = self.waiting();
        waiting.get(ticket).filter(|waiting| waiting.request == request)?;
        let Waiting { call, need, expiry, .. } = waiting.remove(ticket)?;
        expiry.abort();
        Some((*call.downcast().ok()?, need))
    }

    fn waiting(&self) -> MutexGuard<'_, HashMap<String, Waiting>> {
        self.waiting.locked()
    }
}
