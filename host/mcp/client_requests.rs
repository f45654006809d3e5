//! What the server asks of a client: its user's answers, and in the legacy era any request at all.

use std::time::Duration;

use heck::ToTitleCase;
use rmcp::model::{
    CancelledNotificationParam, ClientResult, ElicitRequest, ElicitRequestParams, ElicitResult,
    ElicitationAction, RequestId, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{Peer, RoleServer, ServiceError};
use serde_json::json;

use crate::runtime::{Answer, Question, Unanswered};

/// The client's request that is being answered.
pub type Context = RequestContext<RoleServer>;

pub fn is_modern(context: &Context) -> bool {
    context.protocol_version().is_some_and(|version| !version.has_initialize())
}

pub fn can_ask_user(context: &Context) -> bool {
    let elicitation = context.client_capabilities().and_then(|client| client.elicitation);
    elicitation.is_some_and(|elicitation| elicitation.supports_form())
}

/// The question as a form with one field. Both eras use the same.
pub fn form(question: &Question) -> ElicitRequest {
    let mut field = match question.choices.first() {
        Some(first) => json!({ "type": "string", "enum": question.choices, "default": first }),
        None => json!({ "type": "string" }),
    };
    // Some clients label the field only by this.
    field["title"] = question.field.to_title_case().into();
    let schema = json!({
        "type": "object",
        "properties": { &question.field: field },
        "required": [question.field],
    });
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: question.message.clone(),
        requested_schema: serde_json::from_value(schema).expect("a string field is a valid form"),
    })
}

pub fn answer_in(result: ElicitResult, question: &Question) -> Answer {
    if result.action != ElicitationAction::Accept {
        return Err(Unanswered::Declined);
    }
    let answer = result.content.as_ref().and_then(|content| content.get(&question.field)?.as_str());
    answer.map(str::to_owned).ok_or(Unanswered::Declined)
}

/// For a legacy client.
pub async fn ask_user(question: &Question, timeout: Duration, context: &Context) -> Answer {
    match send(ServerRequest::ElicitRequest(form(question)), timeout, context).await {
        Ok(ClientResult::ElicitResult(result)) => answer_in(result, question),
        Err(ServiceError::Timeout { .. }) => Err(Unanswered::TimedOut),
        _ => Err(Unanswered::Unsupported),
    }
}

/// For a legacy client. If the future is dropped, the request is withdrawn.
pub async fn send(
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
