//! Whoever has made a call, as the running plugin sees them.
//!
//! The plugin runs once. When it needs something from the client it is suspended until the answer
//! comes, however many protocol messages that takes.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::{Question, Unanswered};
use crate::base::activity::Activity;
use crate::capabilities::workspace::{Roots, RootsError};

pub type Answer = Result<String, Unanswered>;
pub type FoundRoots = Result<Arc<Roots>, RootsError>;

#[derive(Clone)]
pub struct Caller {
    messages: mpsc::Sender<Message>,
    pub activity: Arc<Activity>,
    pub cancelled: CancellationToken,
    /// Set once the call needs nothing more of its client, and so may go on as a job.
    pub can_detach: Arc<AtomicBool>,
}

pub enum Message {
    Input(InputRequest),
    /// Asks permission to do something outside the sandbox. Only a person at a terminal can give it.
    Consent(String, oneshot::Sender<bool>),
    /// The call should go on as a job.
    Detach,
}

/// What the plugin needs from the client, and where the reply goes.
pub enum InputRequest {
    Roots(oneshot::Sender<FoundRoots>),
    Answer(Question, oneshot::Sender<Answer>),
}

impl Caller {
    /// Also returns where its messages arrive.
    pub fn new(
        activity: Arc<Activity>,
        cancelled: CancellationToken,
    ) -> (Self, mpsc::Receiver<Message>) {
        // A plugin waits for one thing at a time.
        let (messages, receiver) = mpsc::channel(1);
        (Self { messages, activity, cancelled, can_detach: Arc::default() }, receiver)
    }

    pub async fn roots(&self) -> FoundRoots {
        let roots = self.request(|reply| Message::Input(InputRequest::Roots(reply))).await;
        roots.unwrap_or(Err(RootsError::Unanswered))
    }

    pub(super) async fn ask(&self, question: Question) -> Answer {
        let answer =
            self.request(|reply| Message::Input(InputRequest::Answer(question, reply))).await;
        answer.unwrap_or(Err(Unanswered::TimedOut))
    }

    pub(super) async fn consent(&self, question: String) -> bool {
        self.request(|reply| Message::Consent(question, reply)).await == Some(true)
    }

    pub async fn detach(&self) {
        // Nobody reads it if the call has been cancelled.
        let _ = self.messages.send(Message::Detach).await;
    }

    /// None if the message is dropped without a reply.
    async fn request<T>(&self, message: impl FnOnce(oneshot::Sender<T>) -> Message) -> Option<T> {
        let (sender, reply) = oneshot::channel();
        let exchange = async {
            self.messages.send(message(sender)).await.ok()?;
            reply.await.ok()
        };
        self.activity.wait_for_client(exchange).await
    }
}
