//! Plays the client's part at a terminal: roots, questions, progress and output.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

use super::arguments::PromptOnly;
use super::clipboard;
use crate::base::text::printable;
use crate::capabilities::workspace::{Roots, RootsError, ServerRoots};
use crate::runtime::exports::{Content, Output};
use crate::runtime::{Answer, InputRequest, Question, Unanswered};
use crate::toolbox::{Call, Event, GET_JOB, Progress, Toolbox};

pub struct Terminal {
    toolbox: Arc<Toolbox>,
    server_roots: ServerRoots,
}

impl Terminal {
    /// With no `roots`, the root is the enclosing work tree, else the current folder.
    pub fn new(toolbox: &Arc<Toolbox>, roots: &[PathBuf]) -> Result<Self> {
        let server_roots = if roots.is_empty() {
            ServerRoots::of_current_folder()?
        } else {
            ServerRoots::new(roots)?
        };
        Ok(Self { toolbox: toolbox.clone(), server_roots })
    }

    pub fn toolbox(&self) -> &Toolbox {
        &self.toolbox
    }

    pub fn roots(&self) -> Result<Roots, RootsError> {
        self.server_roots.for_client(&[])
    }

    pub async fn call_tool(&self, name: &str, arguments: Value) -> Result<Output> {
        anyhow::ensure!(
            name != GET_JOB,
            "jobs live in a server. `toolpen call` waits for the result itself"
        );
        let call = self.toolbox.call_tool(name, &arguments, None).await;
        self.finish(call.ok_or_else(|| no_such_tool(name))?).await
    }

    pub async fn call_for_text(&self, name: &str, arguments: Value) -> Result<String> {
        Ok(text_of(self.call_tool(name, arguments).await?.content))
    }

    pub async fn call_for_json<T: serde::de::DeserializeOwned>(
        &self,
        name: &str,
        arguments: Value,
    ) -> Result<T> {
        Ok(serde_json::from_str(&self.call_for_text(name, arguments).await?)?)
    }

    /// Prints or copies one of the MCP prompts, for a model elsewhere.
    pub async fn hand_over_prompt(
        &self,
        name: &str,
        arguments: Value,
        how: &PromptOnly,
    ) -> Result<()> {
        let call = self.toolbox.get_prompt(name, &arguments, None).await;
        let prompt = text_of(
            self.finish(call.with_context(|| format!("--plugins leaves out {name}"))?).await?,
        );
        if how.copy {
            clipboard::copy(&prompt, &self.roots()?.untrusted())?;
            eprintln!("The prompt is on the clipboard ({} characters).", prompt.chars().count());
        }
        if how.print_prompt { print(&prompt) } else { Ok(()) }
    }

    async fn finish<T: Send + 'static>(&self, mut call: Call<T>) -> Result<T> {
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        loop {
            match call.next().await {
                Event::Done(outcome) => return Ok(outcome?),
                Event::Input(InputRequest::Roots(reply)) => {
                    drop(reply.send(self.roots().map(Arc::new)))
                }
                Event::Input(InputRequest::Answer(question, reply)) => {
                    drop(reply.send(bar.suspend(|| ask(&question))))
                }
                Event::Consent(question, reply) => {
                    let _ = reply.send(is_interactive() && bar.suspend(|| confirm(&question)));
                }
                Event::Progress(progress) => show(&bar, progress),
                // A command waits for the result, however long that takes.
                Event::Detach => {}
            }
        }
    }
}

pub fn no_such_tool(name: &str) -> anyhow::Error {
    anyhow!("there is no tool named {name}: `toolpen tools` lists them")
}

fn text_of(content: Vec<Content>) -> String {
    content
        .into_iter()
        .filter_map(|content| if let Content::Text(text) = content { Some(text) } else { None })
        .collect()
}

pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Anything but a yes is a no.
pub fn confirm(question: &str) -> bool {
    eprint!("{} [y/N] ", printable(question));
    let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

fn show(bar: &ProgressBar, progress: Progress) {
    let template = match progress.total {
        Some(_) => "{spinner} [{bar:24}] {pos}/{len} {elapsed} {wide_msg}",
        None => "{spinner} {elapsed} {wide_msg}",
    };
    bar.set_style(
        ProgressStyle::with_template(template)
            .expect("the template is valid")
            .progress_chars("=> "),
    );
    bar.set_length(progress.total.unwrap_or(0).into());
    bar.set_position(progress.position as u64);
    bar.set_message(printable(&progress.message));
}

fn ask(question: &Question) -> Answer {
    if !is_interactive() {
        return Err(Unanswered::Unsupported);
    }
    let prompt = printable(&question.message);
    let answer = if question.choices.is_empty() {
        dialoguer::Input::new().with_prompt(prompt).interact_text().ok()
    } else {
        let choices = question.choices.iter().map(|choice| printable(choice));
        let chosen =
            dialoguer::Select::new().with_prompt(prompt).items(choices).default(0).interact_opt();
        chosen.ok().flatten().map(|index| question.choices[index].clone())
    };
    answer.ok_or(Unanswered::Declined)
}

/// Prints data and ends its line. A terminal is shown control characters; a pipe gets them as they are.
pub fn print(text: &str) -> Result<()> {
    if io::stdout().is_terminal() { print_styled(&printable(text)) } else { print_styled(text) }
}

/// Prints text whose untrusted parts are escaped already, and ends its line.
pub fn print_styled(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let end = if text.ends_with('\n') { "" } else { "\n" };
    match write!(stdout, "{text}{end}").and_then(|()| stdout.flush()) {
        // The reader has all that it wants, as with `| head`. The exit code still counts.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome?),
    }
}
