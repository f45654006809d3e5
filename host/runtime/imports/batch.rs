//! Several model requests in flight for one plugin.

use tokio::sync::OwnedSemaphorePermit;
use tokio::task::JoinSet;

use super::wit::models::{Error, Reply};

pub type ChatOutcome = Result<Reply, Error>;

/// Dropping it cancels the requests that are left.
#[derive(Default)]
pub struct Batch(JoinSet<(u32, ChatOutcome, OwnedSemaphorePermit)>);

impl Batch {
    /// `room` stands for the request's memory, and is held until its outcome has been taken.
    pub fn submit(
        &mut self,
        id: u32,
        chat: impl Future<Output = ChatOutcome> + Send + 'static,
        room: OwnedSemaphorePermit,
    ) {
        self.0.spawn(async move { (id, chat.await, room) });
    }

    /// Waits for whichever request ends first. None when all outcomes have been taken.
    pub async fn next(&mut self) -> Option<(u32, ChatOutcome)> {
        let ended = self.0.join_next().await?;
        let (id, outcome, _room) =
            ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        Some((id, outcome))
    }
}
