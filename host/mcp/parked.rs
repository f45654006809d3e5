//! Calls that wait for a modern client to repeat its request with an answer.
//!
//! The client holds only a random ticket. It works once, and only with the same request, so a
//! replay can neither run anything twice nor take over another call.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::call::{Call, Need};
use crate::threads::Unpoisoned;

/// The client is not kept waiting meanwhile, so a person may take their time.
const LIFETIME: Duration = Duration::from_secs(15 * 60);

#[derive(Clone)]
pub struct Parked {
    waiting: Arc<Mutex<HashMap<String, Waiting>>>,
    most: usize,
}

struct Waiting {
    request: String,
    since: Instant,
    call: Box<dyn Any + Send>,
    need: Need,
    expiry: tokio::task::AbortHandle,
}

impl Parked {
    /// Beyond `most`, the call that has waited longest is dropped: a client need never come back.
    pub fn new(most: usize) -> Self {
        Self { waiting: Arc::default(), most }
    }

    /// `request` identifies the method and its arguments. Returns the ticket.
    pub fn park<T: Send + 'static>(&self, request: String, call: Call<T>, need: Need) -> String {
        let ticket = crate::text::random_id();
        let (parked, expired) = (self.clone(), ticket.clone());
        let expiry = tokio::spawn(async move {
            tokio::time::sleep(LIFETIME).await;
            parked.waiting().remove(&expired);
        });
        let mut waiting = self.waiting();
        if waiting.len() >= self.most {
            let oldest = waiting.values().map(|call| call.since).min();
            waiting.retain(|_, call| Some(call.since) != oldest);
        }
        let call = Box::new(call);
        waiting.insert(
            ticket.clone(),
            Waiting { request, since: Instant::now(), call, need, expiry: expiry.abort_handle() },
        );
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
