//! Calls that wait for a modern client to repeat its request with an answer.
//!
//! The client holds only a random ticket. It works once, and only with the same request, so a
//! replay can neither run anything twice nor take over another call.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::base::scheduler::Scheduler;
use crate::base::threads::Unpoisoned;
use crate::runtime::InputRequest;
use crate::toolbox::Call;

/// The client is not kept waiting meanwhile, so a person may take their time.
const LIFETIME: Duration = Duration::from_secs(15 * 60);

/// A client need never come back, so after this long a call makes way for those that wait.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct SuspendedCalls {
    waiting: Arc<Mutex<HashMap<String, Waiting>>>,
    scheduler: Arc<Scheduler>,
}

struct Waiting {
    request: String,
    call: Box<dyn Any + Send>,
    wanted: InputRequest,
    expiry: tokio::task::AbortHandle,
}

impl SuspendedCalls {
    pub fn new(scheduler: Arc<Scheduler>) -> Self {
        Self { waiting: Arc::default(), scheduler }
    }

    /// `request` identifies the method and its arguments. Returns the ticket.
    pub fn suspend<T: Send + 'static>(
        &self,
        request: String,
        call: Call<T>,
        wanted: InputRequest,
    ) -> String {
        let ticket = crate::base::hash::random_id();
        let calls = self.clone();
        let expired = ticket.clone();
        let expiry = tokio::spawn(async move {
            let since = Instant::now();
            tokio::time::sleep(GRACE).await;
            while since.elapsed() < LIFETIME && !calls.scheduler.is_full() {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
            calls.waiting().remove(&expired);
        });
        let waiting =
            Waiting { request, call: Box::new(call), wanted, expiry: expiry.abort_handle() };
        self.waiting().insert(ticket.clone(), waiting);
        ticket
    }

    /// None unless that ticket was given for that request, and has not been used.
    pub fn resume<T: 'static>(
        &self,
        ticket: &str,
        request: &str,
    ) -> Option<(Call<T>, InputRequest)> {
        let mut waiting = self.waiting();
        if waiting.get(ticket)?.request != request {
            return None;
        }
        let Waiting { call, wanted, expiry, .. } = waiting.remove(ticket)?;
        expiry.abort();
        Some((*call.downcast().ok()?, wanted))
    }

    fn waiting(&self) -> MutexGuard<'_, HashMap<String, Waiting>> {
        self.waiting.locked()
    }
}
