//! Plays the client's part at a terminal: roots, questions, progress and output.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

use super::arguments::Options;
use crate::call::{Answer, Event, Need, Progress};
use crate::text::printable;
use crate::toolbox::Toolbox;
use crate::wit::provider::Output;
use crate::wit::user::{Question, Unanswered};
use crate::workspace::Boundary;

pub async fn call_tool(
    toolbox: &Toolbox,
    options: &Options,
    name: &str,
    arguments: Value,
) -> Result<Output> {
    let boundary = if options.roots.is_empty() {
        Boundary::of_current_folder()?
    } else {
        Boundary::new(&options.roots)?
    };
    let call = toolbox.call_tool(name, arguments.to_string(), None);
    let mut call =
        call.with_context(|| format!("there is no tool named {name}: `toolpen tools` lists them"))?;
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    loop {
        match call.next().await {
            Event::Done(outcome) => return outcome.map_err(|problem| anyhow!(problem)),
            Event::Need(Need::Roots(reply)) => {
                drop(reply.send(boundary.roots(Vec::new()).map(Arc::new)))
            }
            Event::Need(Need::Answer(question, reply)) => {
                drop(reply.send(bar.suspend(|| ask(&question))))
            }
            Event::Progress(progress) => show(&bar, progress),
        }
    }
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
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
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
    let mut stdout = io::stdout().lock();
    let end = if text.ends_with('\n') { "" } else { "\n" };
    if stdout.is_terminal() {
        write!(stdout, "{}{end}", printable(text))?;
    } else {
        write!(stdout, "{text}{end}")?;
    }
    Ok(stdout.flush()?)
}
