//! Several requests in flight for one plugin.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;

use super::{Result, Server};
use crate::call::Activity;
use crate::wit::models::{Reply, Request};

/// What a request costs the host beyond its text.
const OVERHEAD_BYTES: usize = 16 << 10;

/// Dropping it cancels the requests that are left.
#[derive(Default)]
pub struct Batch(JoinSet<(u32, Result<Reply>, OwnedSemaphorePermit)>);

impl Batch {
    /// `room` holds a permit for each byte that the call's waiting requests may still take.
    /// Returns whether there was room.
    pub fn submit(
        &mut self,
        id: u32,
        server: Result<Arc<Server>>,
        request: Request,
        activity: Arc<Activity>,
        room: &Arc<Semaphore>,
    ) -> bool {
        let texts = request.messages.iter().map(|message| &message.content);
        let size =
            texts.chain(&request.format).chain(&request.options).map(String::len).sum::<usize>();
        let size = u32::try_from(size + OVERHEAD_BYTES).unwrap_or(u32::MAX);
        let Ok(held) = room.clone().try_acquire_many_owned(size) else {
            return false;
        };
        self.0.spawn(async move {
            let outcome = async { server?.chat(&request, &activity).await };
            (id, outcome.await, held)
        });
        true
    }

    pub async fn next(&mut self) -> Option<(u32, Result<Reply>)> {
        let ended = self.0.join_next().await?;
        let (id, outcome, _) =
            ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        Some((id, outcome))
    }
}
