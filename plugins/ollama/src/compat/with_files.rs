//! `query_ollama_with_files`.

use std::cell::RefCell;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::models::{self, Message, Reply, Request, Role};
use toolpen_sdk::workspace::{self, Encoding, Root, TextFile};
use toolpen_sdk::{Error, Json, Result, bail, page, skipped, user};

use super::mask::{self, File};
use crate::prompt::{self, DATA};
use crate::request::ChatArguments;

const EVERY_FILE: &str = "*.*";
const PREVIEW_CHARS: usize = 400;
const SKIPPED_SHOWN: usize = 20;

/// Run one prompt on each workspace file that matches a mask, and get a reply for each. The files'
/// content goes to the Ollama model, not into your context.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QueryWithFiles {
    /// May hold {{data}} (the content, appended if absent), {{file_name}} and {{file_path}}.
    prompt_template: String,
    /// A file, or a mask with * ? or ** and no braces: docs/*.md includes subfolders. Default: all.
    file_path: Option<String>,
    /// Send the content as a message of its own, after the prompt.
    #[serde(default)]
    send_data_as_user_message: bool,
    /// 0 is no limit.
    #[serde(default)]
    max_files: usize,
    /// If it is not installed, the error lists those that are.
    model_name: String,
    #[serde(flatten)]
    chat: ChatArguments,
}

#[derive(Default, Serialize)]
struct FileResult {
    file: String,
    root: String,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_preview: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cut: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<&'static str>,
    /// Why the file could not be read or the model did not answer. The report has it in `error`
    /// or in `response`.
    #[serde(skip)]
    problem: Option<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    #[default]
    Ok,
    /// The model did not answer.
    Error,
    ReadError,
}

/// The files of one call, on their way from waiting to answered.
struct Run<'a> {
    roots: &'a [Root],
    template: &'a str,
    separate_data: bool,
    is_mask: bool,
    max_files: usize,
    base: Request,
    waiting: std::vec::IntoIter<File>,
    results: Vec<FileResult>,
    skipped: Vec<(File, String)>,
    finished: usize,
    /// What the report may still take. Stopping in time saves the replies so far.
    room: usize,
}

pub fn query_ollama_with_files(arguments: QueryWithFiles) -> Result<Json<Value>> {
    if arguments.prompt_template.trim().is_empty() {
        bail!("prompt_template is empty");
    }
    let mask = arguments.file_path.as_deref().map(str::trim);
    let mask = mask.filter(|mask| !mask.is_empty()).unwrap_or(EVERY_FILE);
    let roots = workspace::roots()?;
    let matches = mask::find(mask, &roots)?;
    let base = arguments.chat.request_for_installed(&arguments.model_name)?;
    let connection = base.connection.clone();

    let run = RefCell::new(Run {
        roots: &roots,
        template: &arguments.prompt_template,
        separate_data: arguments.send_data_as_user_message,
        is_mask: mask::has_wildcards(mask),
        max_files: if arguments.max_files == 0 { usize::MAX } else { arguments.max_files },
        base,
        waiting: matches.files.into_iter(),
        results: Vec::new(),
        skipped: matches.skipped,
        finished: 0,
        // Escaping adds to it, and the TypeScript SDK hangs up on a line of over 10 MiB.
        room: usize::try_from(user::message_size() / 2).unwrap_or(usize::MAX),
    });
    models::chat_all(
        connection.as_deref(),
        std::iter::from_fn(|| run.borrow_mut().next_request()),
        |id, outcome| run.borrow_mut().record(id as usize, outcome),
    )?;
    run.into_inner().into_report(mask).map(Json)
}

impl Run<'_> {
    /// Reads files until one gives a request.
    fn next_request(&mut self) -> Option<(u32, Request)> {
        while self.results.len() < self.max_files && self.room > 0 {
            let file = self.waiting.next()?;
            let id = self.results.len();
            let mut result = FileResult {
                file: file.relative.clone(),
                root: self.roots[file.root].name.clone(),
                ..FileResult::default()
            };
            match workspace::read_text(&file.absolute(self.roots)) {
                Ok(content) => {
                    let request = self.request_for(&content, &mut result);
                    self.results.push(result);
                    return Some((id as u32, request));
                }
                Err(workspace::Error::Binary(_)) if self.is_mask => {
                    self.skipped.push((file, "binary".into()));
                }
                // The walk has left out all that it can tell by name. This is a private key.
                Err(workspace::Error::Denied(_)) if self.is_mask => {
                    self.skipped.push((file, skipped::SECRETS_FILE.into()));
                }
                Err(error) => {
                    result.status = Status::ReadError;
                    result.problem = Some(Error::from(error).to_string());
                    result.error.clone_from(&result.problem);
                    self.results.push(result);
                    self.finish(id);
                }
            }
        }
        None
    }

    fn request_for(&self, content: &TextFile, result: &mut FileResult) -> Request {
        let path = &result.file;
        let prompt = if self.separate_data {
            prompt::expand(self.template, "(see the next message)", path)
        } else {
            prompt::with_data(self.template, &content.text, path)
        };

        let preview = page::first_chars(&prompt, PREVIEW_CHARS);
        let ellipsis = if preview.len() < prompt.len() { "..." } else { "" };
        result.prompt_preview = Some([preview, ellipsis].concat());
        result.warning = (content.encoding == Encoding::Unknown)
            .then_some("not valid UTF-8: each undecodable byte was sent as U+FFFD");

        let mut request = self.base.clone();
        request.messages.push(Message::new(Role::User, prompt));
        if self.separate_data {
            let message = format!("[File: {}]\n{}", one_line(path), content.text);
            request.messages.push(Message::new(Role::User, message));
        }
        request
    }

    fn record(&mut self, id: usize, outcome: Result<Reply, models::Error>) {
        let result = &mut self.results[id];
        match outcome {
            Ok(reply) => {
                result.cut = reply.cut;
                result.response = Some(reply.text);
            }
            Err(error) => {
                let problem = Error::from(error).to_string();
                result.status = Status::Error;
                result.response = Some(format!("Error: {problem}"));
                result.problem = Some(problem);
            }
        }
        self.finish(id);
    }

    fn finish(&mut self, id: usize) {
        self.finished += 1;
        let size = serde_json::to_string_pretty(&self.results[id]).map_or(0, |json| json.len());
        self.room = self.room.saturating_sub(size);
        let total = self.max_files.min(self.results.len() + self.waiting.len());
        user::progress(self.finished as u32, total as u32, &self.results[id].file);
    }

    fn into_report(self, mask: &str) -> Result<Value> {
        if self.results.is_empty() {
            bail!(
                "no file that matches {mask} can be sent.\n{}",
                mask::skipped_note(&self.skipped)
            );
        }
        if let FileResult { file, problem: Some(problem), .. } = &self.results[0]
            && self.results.iter().all(|result| result.problem.is_some())
        {
            match self.results.len() {
                1 => bail!("{} failed: {problem}", one_line(file)),
                count => {
                    bail!("all {count} files failed. The first, {}: {problem}", one_line(file))
                }
            }
        }
        let root = |root: &Root| json!({ "Name": root.name, "Path": root.path });
        let mut report = json!({
            "model": self.base.model,
            "connection": self.base.connection.as_deref().unwrap_or("default"),
            "placeholder": DATA,
            "mask": mask,
            "files": self.results.len(),
            "roots": self.roots.iter().map(root).collect::<Vec<_>>(),
            "results": self.results,
        });
        if !self.skipped.is_empty() {
            let entry = |(file, reason): &(File, String)| json!({ "file": file.relative, "root": self.roots[file.root].name, "reason": reason });
            report["skipped"] = self.skipped.iter().take(SKIPPED_SHOWN).map(entry).collect();
            report["skipped_count"] = self.skipped.len().into();
        }
        if let [next, ..] = self.waiting.as_slice() {
            let reason = if self.results.len() == self.max_files {
                "max_files"
            } else {
                "limits.message_mib"
            };
            report["not_sent"] =
                json!({ "count": self.waiting.len(), "first": next.relative, "reason": reason });
        }
        Ok(report)
    }
}
