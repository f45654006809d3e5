use std::time::{Duration, Instant};

use wasmtime::Result;

use crate::call::Answer;
use crate::runtime::sandbox::Sandbox;
use crate::text;
use crate::wit::user::{Host, Level, Question, Unanswered};

const MOST_LOG_LINES: u32 = 100;
const MOST_QUESTIONS: u32 = 20;
const LONGEST_QUESTION: usize = 64 << 10;
const FREE_STEPS: u32 = 1000;
const STEP_INTERVAL: Duration = Duration::from_millis(100);

impl Host for Sandbox {
    async fn progress(&mut self, done: u32, total: u32, message: String) -> Result<()> {
        // Past the first few, a flood is thinned out: the client would have to read it all.
        self.steps_reported = self.steps_reported.saturating_add(1);
        if self.steps_reported <= FREE_STEPS || self.last_step.elapsed() >= STEP_INTERVAL {
            self.last_step = Instant::now();
            self.caller.step(done, total, text::excerpt(&message).into()).await;
        }
        Ok(())
    }

    async fn log(&mut self, level: Level, message: String) -> Result<()> {
        self.lines_logged = self.lines_logged.saturating_add(1);
        let (plugin, message) = (&self.plugin.name, text::excerpt(&message));
        match level {
            _ if self.lines_logged > MOST_LOG_LINES => {}
            _ if self.lines_logged == MOST_LOG_LINES => {
                tracing::warn!(plugin, "the rest of this call's log is dropped")
            }
            Level::Debug => tracing::debug!(plugin, "{message:?}"),
            Level::Info => tracing::info!(plugin, "{message:?}"),
            Level::Warning => tracing::warn!(plugin, "{message:?}"),
            Level::Error => tracing::error!(plugin, "{message:?}"),
        }
        Ok(())
    }

    async fn ask(&mut self, mut question: Question) -> Result<Answer> {
        self.questions_asked += 1;
        let size = question
            .choices
            .iter()
            .chain([&question.message, &question.field])
            .map(|text| text.len() + 1)
            .sum::<usize>();
        if self.questions_asked > MOST_QUESTIONS || size > LONGEST_QUESTION {
            wasmtime::bail!(
                "it asked more than {MOST_QUESTIONS} questions, or one of over {} KiB",
                LONGEST_QUESTION >> 10
            );
        }
        if !self.plugin.is_builtin() {
            question.message =
                format!("The plugin {} asks: {}", self.plugin.name, question.message);
        }
        let choices = question.choices.clone();
        let answer = self.caller.ask(question).await;
        let is_offered = |answer: &String| choices.is_empty() || choices.contains(answer);
        Ok(answer.and_then(|answer| Some(answer).filter(is_offered).ok_or(Unanswered::Declined)))
    }

    async fn message_size(&mut self) -> Result<u64> {
        Ok(self.limits().result_bytes() as u64)
    }

    async fn page_size(&mut self) -> Result<u32> {
        Ok(self.limits().page_chars.get())
    }
}
