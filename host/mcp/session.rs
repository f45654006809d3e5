//! Carries one call through a client's protocol era.
//!
//! A legacy client is sent a request while the call waits. A modern one is answered with "input
//! required" and repeats its request, while the call stays parked.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use rmcp::model::{
    CancelledNotificationParam, ClientResult, ErrorCode, InputRequest, InputRequiredResult,
    InputResponses, ListRootsRequest, ProgressNotificationParam, RequestId, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{ErrorData, Peer, RoleServer, ServiceError};
use serde_json::Value;
use tokio::sync::OnceCell;

use super::needs;
use super::parked::Parked;
use crate::call::{Answer, Call, Event, Need, Progress};
use crate::config::Limits;
use crate::scheduler::Scheduler;
use crate::threads::Unpoisoned;
use crate::toolbox::Arguments;
use crate::wit::user::{Question, Unanswered};
use crate::workspace::{Boundary, ClientRoot, Roots};

const ROOTS_TIMEOUT: Duration = Duration::from_secs(10);

pub type Context = RequestContext<RoleServer>;

type FoundRoots = Result<Arc<Roots>, String>;

pub struct Session {
    boundary: Arc<Boundary>,
    limits: Limits,
    parked: Parked,
    /// A legacy client's roots. A change swaps in an empty cell, so a late answer cannot fill it.
    client_roots: Mutex<Arc<OnceCell<Arc<Roots>>>>,
    /// The roots of a client that has none of its own.
    operator_roots: Arc<OnceCell<Arc<Roots>>>,
}

/// A request that runs a plugin, with what a modern client adds when it repeats one.
pub struct Request<'a> {
    /// The kind of thing to run, and its name.
    target: (&'static str, &'a str),
    arguments: Value,
    ticket: Option<String>,
    inputs: InputResponses,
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
        crate::text::sha256(format!("{:?}{}", self.target, self.arguments).as_bytes())
    }
}

pub enum Turn<T> {
    Done(Result<T, String>),
    InputRequired(InputRequiredResult),
    Overdue(Call<T>),
}

impl Session {
    pub fn new(boundary: Boundary, limits: Limits, scheduler: Arc<Scheduler>) -> Self {
        Self {
            boundary: Arc::new(boundary),
            limits,
            parked: Parked::new(scheduler),
            client_roots: Mutex::default(),
            operator_roots: Default::default(),
        }
    }

    /// Shares everything but the client's roots.
    pub fn for_another_client(&self) -> Self {
        Self {
            boundary: self.boundary.clone(),
            limits: self.limits,
            parked: self.parked.clone(),
            client_roots: Mutex::default(),
            operator_roots: self.operator_roots.clone(),
        }
    }

    pub fn forget_client_roots(&self) {
        *self.client_roots() = Arc::default();
    }

    /// Starts or resumes the call, and drives it until it ends or must wait for another request.
    pub async fn run<T: Send + 'static>(
        &self,
        mut request: Request<'_>,
        context: &Context,
        start: impl AsyncFnOnce(&Value, Option<Arc<Roots>>) -> Result<Call<T>, ErrorData>,
    ) -> Result<Turn<T>, ErrorData> {
        let (call, unmet) = match request.ticket.take() {
            None => (start(&request.arguments, self.known_roots(context)).await?, None),
            Some(ticket) => {
                let (call, need) = self.parked.resume(&ticket, &request.fingerprint()).ok_or_else(|| {
                    let problem = "requestState is unknown, used, expired or from another request: make the call again without it";
                    ErrorData::invalid_params(problem, None)
                })?;
                (call.with_time_renewed(), Some(need))
            }
        };
        let turn = context.ct.run_until_cancelled(self.drive(call, unmet, request, context)).await;
        Ok(turn.unwrap_or_else(|| Turn::Done(Err("the call was cancelled".into()))))
    }

    async fn drive<T: Send + 'static>(
        &self,
        mut call: Call<T>,
        mut unmet: Option<Need>,
        mut request: Request<'_>,
        context: &Context,
    ) -> Turn<T> {
        let need = loop {
            // The client may have sent the input already, asked for or not.
            if let Some(need) = unmet
                && let Some(need) = self.meet_from_inputs(need, &mut request.inputs).await
            {
                break need;
            }
            unmet = match call.next().await {
                Event::Done(outcome) => return Turn::Done(outcome),
                Event::Overdue => return Turn::Overdue(call),
                Event::Need(need) => match (&need, call.due()) {
                    // A question must not outlast the client's own patience.
                    (Need::Answer(..), Some(due)) => {
                        tokio::time::timeout_at(due, self.meet(need, context)).await.ok().flatten()
                    }
                    _ => self.meet(need, context).await,
                },
                // A client may answer for its user, so it is not asked.
                Event::Consent(..) => None,
                Event::Progress(progress) => {
                    report(progress, context).await;
                    None
                }
            };
        };
        let input = match &need {
            Need::Roots(_) => InputRequest::ListRoots(ListRootsRequest::default()),
            Need::Answer(question, _) => InputRequest::Elicitation(needs::form(question)),
        };
        let key = needs::key(&need).to_owned();
        let ticket = self.parked.park(request.fingerprint(), call, need);
        Turn::InputRequired(InputRequiredResult::new(Some([(key, input)].into()), Some(ticket)))
    }

    /// Gives the need back if only a repeated request can meet it.
    async fn meet(&self, need: Need, context: &Context) -> Option<Need> {
        let client = context.client_capabilities().unwrap_or_default();
        match need {
            Need::Roots(reply) if client.roots.is_none() => {
                drop(reply.send(self.operator_roots().await))
            }
            Need::Answer(_, reply) if !needs::can_ask(&client) => {
                drop(reply.send(Err(Unanswered::Unsupported)))
            }
            need if is_modern(context) => return Some(need),
            Need::Roots(reply) => drop(reply.send(self.ask_for_roots(context).await)),
            Need::Answer(question, reply) => {
                drop(reply.send(self.ask_user(&question, context).await))
            }
        }
        None
    }

    /// Gives the need back if the client left its input out or garbled an answer, so that it is asked for again.
    async fn meet_from_inputs(&self, need: Need, inputs: &mut InputResponses) -> Option<Need> {
        let Some(input) = inputs.remove(needs::key(&need)) else {
            return Some(need);
        };
        match need {
            Need::Roots(reply) => {
                let result = serde_json::from_value(input)
                    .map_err(|error| format!("the client's roots are malformed: {error}"));
                drop(reply.send(async { self.roots_of(needs::client_roots(result?)).await }.await));
            }
            Need::Answer(question, reply) => {
                let Ok(result) = serde_json::from_value(input) else {
                    return Some(Need::Answer(question, reply));
                };
                drop(reply.send(needs::answer(&question, result)));
            }
        }
        None
    }

    /// A modern client's roots are never known: it does not say when they change.
    fn known_roots(&self, context: &Context) -> Option<Arc<Roots>> {
        if context.client_capabilities().is_none_or(|client| client.roots.is_none()) {
            return self.operator_roots.get().cloned();
        }
        self.client_roots().get().filter(|_| !is_modern(context)).cloned()
    }

    async fn ask_for_roots(&self, context: &Context) -> FoundRoots {
        let ask = async || {
            let request = ServerRequest::ListRootsRequest(ListRootsRequest::default());
            match send(request, ROOTS_TIMEOUT, context).await {
                Ok(ClientResult::ListRootsResult(result)) => {
                    self.roots_of(needs::client_roots(result)).await
                }
                // Some clients declare roots and then have no such method.
                Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => {
                    self.operator_roots().await
                }
                Ok(_) => Err("the client's roots are malformed".into()),
                Err(error) => {
                    Err(format!("the client declares roots, but did not list them: {error}"))
                }
            }
        };
        let announces_changes =
            context.client_capabilities().and_then(|client| client.roots?.list_changed);
        if announces_changes != Some(true) {
            return ask().await;
        }
        let cell = self.client_roots().clone();
        // Calls that wait for another's failing attempt must not each start the clock anew.
        let roots = tokio::time::timeout(ROOTS_TIMEOUT, cell.get_or_try_init(ask)).await;
        roots.map_err(|_| "the client declares roots, but did not list them in time")?.cloned()
    }

    async fn ask_user(&self, question: &Question, context: &Context) -> Answer {
        let request = ServerRequest::ElicitRequest(needs::form(question));
        match send(request, self.limits.question_seconds.as_seconds(), context).await {
            Ok(ClientResult::ElicitResult(result)) => needs::answer(question, result),
            Err(ServiceError::Timeout { .. }) => Err(Unanswered::TimedOut),
            _ => Err(Unanswered::Unsupported),
        }
    }

    async fn operator_roots(&self) -> FoundRoots {
        self.operator_roots.get_or_try_init(|| self.roots_of(Vec::new())).await.cloned()
    }

    /// On another thread, since a root may lie on a mount that hangs.
    async fn roots_of(&self, advertised: Vec<ClientRoot>) -> FoundRoots {
        let boundary = self.boundary.clone();
        let roots = tokio::task::spawn_blocking(move || boundary.roots(advertised));
        match tokio::time::timeout(ROOTS_TIMEOUT, roots).await {
            Ok(Ok(roots)) => roots.map(Arc::new),
            _ => Err("the file system of a root does not answer".into()),
        }
    }

    fn client_roots(&self) -> MutexGuard<'_, Arc<OnceCell<Arc<Roots>>>> {
        self.client_roots.locked()
    }
}

fn is_modern(context: &Context) -> bool {
    context.protocol_version().is_some_and(|version| !version.has_initialize())
}

async fn send(
    request: ServerRequest,
    timeout: Duration,
    context: &Context,
) -> Result<ClientResult, ServiceError> {
    let options = PeerRequestOptions::with_timeout(timeout);
    let request = context.peer.send_request_with_option(request, options).await?;
    let mut outstanding = Outstanding(Some((context.peer.clone(), request.id.clone())));
    let response = request.await_response().await;
    outstanding.0 = None;
    response
}

/// Withdraws a request whose answer is no longer awaited, so that the client closes its dialog.
struct Outstanding(Option<(Peer<RoleServer>, RequestId)>);

impl Drop for Outstanding {
    fn drop(&mut self) {
        if let Some((client, id)) = self.0.take() {
            let withdrawal = CancelledNotificationParam::new(Some(id), None);
            tokio::spawn(async move { client.notify_cancelled(withdrawal).await });
        }
    }
}

async fn report(progress: Progress, context: &Context) {
    let Some(token) = context.meta.get_progress_token() else {
        return;
    };
    let mut notification =
        ProgressNotificationParam::new(token, progress.position).with_message(progress.message);
    notification.total = progress.total.map(f64::from);
    // If the client has gone, the call is about to be cancelled anyway.
    let _ = context.peer.notify_progress(notification).await;
}
