//! The user's model servers.

pub use crate::bindings::toolpen::plugin::models::*;
use crate::{Result, bail, user};

impl Message {
    /// A message with that role.
    pub fn new(role: Role, content: impl Into<String>) -> Self {
        let content = content.into();
        Self { role, content }
    }
}

/// `model` if it is installed, else the installed model that the user picks in its place.
pub fn installed_or_chosen(connection: Option<&str>, model: &str) -> Result<String> {
    match inspect(connection, model) {
        Ok(_) => Ok(model.to_owned()),
        Err(Error::MissingModel(problem)) => {
            let names = installed(connection)?.into_iter().map(|model| model.name);
            choose(&problem, names.collect())
        }
        Err(error) => Err(error.into()),
    }
}

/// Tells the user of `problem` and has them pick a model. Without an answer, the error lists them.
pub fn choose(problem: &str, mut names: Vec<String>) -> Result<String> {
    if names.is_empty() {
        bail!("{problem}. No model is installed to use instead: get one with `ollama pull`");
    }
    names.sort_by_cached_key(|name| name.to_lowercase());
    names.dedup();
    let question = user::Question {
        message: format!("{problem}. Which model should be used?"),
        field: "modelName".into(),
        choices: names,
    };
    user::ask(&question).or_else(|unanswered| {
        let outcome = match unanswered {
            user::Unanswered::Unsupported => "",
            user::Unanswered::Declined => ", and the user chose no model",
            user::Unanswered::TimedOut => ", and the user did not choose a model in time",
        };
        let names = question.choices.join(", ");
        bail!("{problem}{outcome}. Set model_name (--model at a terminal) to one of the installed models: {names}")
    })
}

/// Runs the requests concurrently, and hands over each outcome with its id as it arrives.
/// `requests` is read only a little ahead of the server, so it may load files as it goes.
pub fn chat_all(
    connection: Option<&str>,
    mut requests: impl Iterator<Item = (u32, Request)>,
    mut on_outcome: impl FnMut(u32, Result<Reply, Error>),
) -> Result<()> {
    // One more than the server takes, so that a freed slot never waits for us.
    let ahead = find_connection(connection)?.concurrency as usize + 1;
    let batch = Batch::new();
    let mut submit = |count| {
        for (id, request) in requests.by_ref().take(count) {
            batch.submit(id, &request);
        }
    };
    submit(ahead);
    while let Some((id, outcome)) = batch.next() {
        submit(1);
        on_outcome(id, outcome);
    }
    Ok(())
}
