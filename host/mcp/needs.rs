//! The requests that a call's needs turn into, and their answers. Both eras use the same ones.

use rmcp::model::{
    ClientCapabilities, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ListRootsResult,
};
use serde_json::json;

use super::root_uri;
use crate::call::{Answer, Need};
use crate::wit::user::{Question, Unanswered};
use crate::workspace::ClientRoot;

pub fn can_ask(client: &ClientCapabilities) -> bool {
    client.elicitation.as_ref().is_some_and(|elicitation| elicitation.supports_form())
}

/// What a modern client's input for it is called.
pub fn key(need: &Need) -> &str {
    match need {
        Need::Roots(_) => "roots",
        Need::Answer(question, _) => &question.field,
    }
}

pub fn form(question: &Question) -> ElicitRequest {
    let field = match question.choices.first() {
        Some(first) => json!({ "type": "string", "enum": question.choices, "default": first }),
        None => json!({ "type": "string" }),
    };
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

pub fn answer(question: &Question, result: ElicitResult) -> Answer {
    let content = result.content.filter(|_| result.action == ElicitationAction::Accept);
    let answer = content.as_ref().and_then(|content| content.get(&question.field)?.as_str());
    answer.map(str::to_owned).ok_or(Unanswered::Declined)
}

pub fn client_roots(result: ListRootsResult) -> Vec<ClientRoot> {
    let roots = result.roots.into_iter();
    roots.map(|root| ClientRoot { path: root_uri::to_path(&root.uri), name: root.name }).collect()
}
