//! Follows one call for a client, and gets it the input that it needs: roots, or a user's answer.
//!
//! A legacy client (one that sends `initialize`) is sent a request while the call waits. A modern
//! one is answered with "input required" and repeats its request, while the call stays suspended.

use std::sync::Arc;
use std::time::Duration;

use rmcp::ErrorData;
use rmcp::model::{
    self, InputRequiredResult, InputResponses, ListRootsRequest, ProgressNotificationParam,
};
use serde_json::Value;

use super::client_requests::{self, Context, can_ask_user, is_modern};
use super::client_roots::{ClientRoots, has_roots};
use super::suspended::SuspendedCalls;
use crate::base::hash;
use crate::capabilities::workspace::{Roots, ServerRoots};
use crate::runtime::{CallError, InputRequest, Unanswered};
use crate::toolbox::{Arguments, Call, Event, Progress, Toolbox};

pub struct Session {
    roots: ClientRoots,
    suspended: SuspendedCalls,
    question_timeout: Duration,
}

/// A request that runs a plugin, with what a modern client adds when it repeats one.
pub struct Request<'a> {
    /// The kind of thing to run, and its name.
    target: (&'static str, &'a str),
    arguments: Value,
    /// MCP's `requestState`, which names the suspended call.
    ticket: Option<String>,
    inputs: InputResponses,
}

/// How one request ends. The call may go on after it.
pub enum Reply<T> {
    Done(Result<T, CallError>),
    InputRequired(InputRequiredResult),
    Detached(Call<T>),
}

impl<'a> Request<'a> {
    pub fn new(
        target: (&'static str, &'a str),
        arguments: Option<Arguments>,
        ticket: Option<String>,
        inputs: Option<InputResponses>,
    ) -> Self {
        Self {
            target,
            arguments: arguments.unwrap_or_default().into(),
            ticket,
            inputs: inputs.unwrap_or_default(),
        }
    }

    /// The same for a request and its repetition, in whatever order the client writes the keys.
    fn fingerprint(&mut self) -> String {
        self.arguments.sort_all_objects();
        hash::sha256(format!("{:?}{}", self.target, self.arguments).as_bytes())
    }
}

impl Session {
    pub fn new(toolbox: &Toolbox, server_roots: ServerRoots) -> Self {
        Self {
            roots: ClientRoots::new(server_roots),
            suspended: SuspendedCalls::new(toolbox.scheduler()),
            question_timeout: toolbox.config().limits.question_seconds.as_seconds(),
        }
    }

    /// Shares everything but the client's roots.
    pub fn for_another_client(&self) -> Self {
        Self {
            roots: self.roots.for_another_client(),
            suspended: self.suspended.clone(),
            question_timeout: self.question_timeout,
        }
    }

    pub fn forget_client_roots(&self) {
        self.roots.forget();
    }

    /// Starts or resumes the call, and follows it until it ends or must wait for another request.
    pub async fn run<T: Send + 'static>(
        &self,
        mut request: Request<'_>,
        context: &Context,
        start: impl AsyncFnOnce(&Value, Option<Arc<Roots>>) -> Result<Call<T>, ErrorData>,
    ) -> Result<Reply<T>, ErrorData> {
        let (call, pending) = match request.ticket.take() {
            None => (start(&request.arguments, self.roots.known(context)).await?, None),
            Some(ticket) => {
                let Some((mut call, pending)) =
                    self.suspended.resume(&ticket, &request.fingerprint())
                else {
                    let problem = "requestState is unknown, used, expired or from another request: make the call \
                        again without it";
                    return Err(ErrorData::invalid_params(problem, None));
                };
                call.restart_detach_timer();
                (call, Some(pending))
            }
        };
        let reply =
            context.ct.run_until_cancelled(self.follow(call, pending, request, context)).await;
        Ok(reply.unwrap_or(Reply::Done(Err(CallError::Cancelled))))
    }

    /// `pending` is what the call waits for, which only the input of a modern client's request can give.
    async fn follow<T: Send + 'static>(
        &self,
        mut call: Call<T>,
        mut pending: Option<InputRequest>,
        mut request: Request<'_>,
        context: &Context,
    ) -> Reply<T> {
        loop {
            // The client may have sent the input already, asked for or not.
            if let Some(wanted) = pending.take()
                && let Some(wanted) = self.reply_from_inputs(wanted, &mut request.inputs).await
            {
                return Reply::InputRequired(self.suspend(call, wanted, &mut request));
            }
            match call.next().await {
                Event::Done(outcome) => return Reply::Done(outcome),
                Event::Detach => return Reply::Detached(call),
                Event::Progress(progress) => report(progress, context).await,
                Event::Input(wanted) if needs_repeated_request(&wanted, context) => {
                    pending = Some(wanted)
                }
                Event::Input(wanted) => match (&wanted, call.detach_at()) {
                    // A question must not outlast the time that the client waits for the result.
                    (InputRequest::Answer(..), Some(deadline)) => {
                        drop(
                            tokio::time::timeout_at(deadline, self.reply_now(wanted, context))
                                .await,
                        );
                    }
                    _ => self.reply_now(wanted, context).await,
                },
                // Dropping the sender refuses. A client could approve without asking its user.
                Event::Consent(..) => {}
            }
        }
    }

    /// Asks a legacy client, or replies for a client that cannot be asked.
    async fn reply_now(&self, wanted: InputRequest, context: &Context) {
        // The call may have been cancelled by the time of the reply.
        match wanted {
            InputRequest::Roots(reply) if has_roots(context) => {
                drop(reply.send(self.roots.ask(context).await))
            }
            InputRequest::Roots(reply) => drop(reply.send(self.roots.fallback().await)),
            InputRequest::Answer(question, reply) if can_ask_user(context) => {
                drop(reply.send(
                    client_requests::ask_user(&question, self.question_timeout, context).await,
                ));
            }
            InputRequest::Answer(_, reply) => drop(reply.send(Err(Unanswered::Unsupported))),
        }
    }

    /// Gives `wanted` back if the client left its input out or garbled an answer, so that it is asked again.
    async fn reply_from_inputs(
        &self,
        wanted: InputRequest,
        inputs: &mut InputResponses,
    ) -> Option<InputRequest> {
        let Some(input) = inputs.remove(key_of(&wanted)) else { return Some(wanted) };
        match wanted {
            InputRequest::Roots(reply) => drop(reply.send(self.roots.in_input(input).await)),
            InputRequest::Answer(question, reply) => match serde_json::from_value(input) {
                Ok(result) => drop(reply.send(client_requests::answer_in(result, &question))),
                Err(_) => return Some(InputRequest::Answer(question, reply)),
            },
        }
        None
    }

    fn suspend<T: Send + 'static>(
        &self,
        call: Call<T>,
        wanted: InputRequest,
        request: &mut Request,
    ) -> InputRequiredResult {
        let key = key_of(&wanted).to_owned();
        let input = match &wanted {
            InputRequest::Roots(_) => model::InputRequest::ListRoots(ListRootsRequest::default()),
            InputRequest::Answer(question, _) => {
                model::InputRequest::Elicitation(client_requests::form(question))
            }
        };
        let ticket = self.suspended.suspend(request.fingerprint(), call, wanted);
        InputRequiredResult::new(Some([(key, input)].into()), Some(ticket))
    }
}

/// Whether the client can give that input, but only with a new request.
fn needs_repeated_request(wanted: &InputRequest, context: &Context) -> bool {
    let can_give = match wanted {
        InputRequest::Roots(_) => has_roots(context),
        InputRequest::Answer(..) => can_ask_user(context),
    };
    can_give && is_modern(context)
}

/// What a modern client's input for it is called.
fn key_of(wanted: &InputRequest) -> &str {
    match wanted {
        InputRequest::Roots(_) => "roots",
        InputRequest::Answer(question, _) => &question.field,
    }
}

async fn report(progress: Progress, context: &Context) {
    let Some(token) = context.meta.get_progress_token() else { return };
    let mut notification =
        ProgressNotificationParam::new(token, progress.position).with_message(progress.message);
    notification.total = progress.total.map(f64::from);
    // If the client has gone, the call is about to be cancelled anyway.
    let _ = context.peer.notify_progress(notification).await;
}
