//! `toolpen:plugin/user`.

use std::time::{Duration, Instant};

use wasmtime::Result;

use super::CallContext;
use super::wit::user::{Host, Level, Question, Unanswered};
use crate::base::activity::Step;
use crate::base::limits::Limits;
use crate::base::text;
use crate::runtime::{Answer, Caller};

const MAX_LOG_LINES: u32 = 100;
const MAX_QUESTIONS: u32 = 20;
const MAX_QUESTION_BYTES: usize = 64 << 10;

/// After this many steps, only one in each interval is passed on: the client has to read them all.
const UNTHROTTLED_STEPS: u32 = 1000;
const STEP_INTERVAL: Duration = Duration::from_millis(100);

pub struct State {
    caller: Caller,
    plugin: String,
    is_builtin: bool,
    limits: Limits,
    lines_logged: u32,
    questions_asked: u32,
    steps_reported: u32,
    last_step: Instant,
}

impl State {
    pub(super) fn new(call: &CallContext) -> Self {
        Self {
            caller: call.caller.clone(),
            plugin: call.plugin.name.clone(),
            is_builtin: call.plugin.is_builtin(),
            limits: call.runtime.config.limits,
            lines_logged: 0,
            questions_asked: 0,
            steps_reported: 0,
            last_step: Instant::now(),
        }
    }
}

impl Host for State {
    async fn progress(&mut self, done: u32, total: u32, message: String) -> Result<()> {
        self.steps_reported = self.steps_reported.saturating_add(1);
        if self.steps_reported <= UNTHROTTLED_STEPS || self.last_step.elapsed() >= STEP_INTERVAL {
            self.last_step = Instant::now();
            let message = text::excerpt(&message).into();
            self.caller.activity.report(Step { done, total, message }).await;
        }
        Ok(())
    }

    async fn log(&mut self, level: Level, message: String) -> Result<()> {
        self.lines_logged = self.lines_logged.saturating_add(1);
        let plugin = &self.plugin;
        if self.lines_logged == MAX_LOG_LINES {
            tracing::warn!(plugin, "the rest of this call's log is dropped");
        }
        if self.lines_logged >= MAX_LOG_LINES {
            return Ok(());
        }
        let message = text::excerpt(&message);
        match level {
            Level::Debug => tracing::debug!(plugin, "{message:?}"),
            Level::Info => tracing::info!(plugin, "{message:?}"),
            Level::Warning => tracing::warn!(plugin, "{message:?}"),
            Level::Error => tracing::error!(plugin, "{message:?}"),
        }
        Ok(())
    }

    async fn ask(&mut self, mut question: Question) -> Result<Answer> {
        self.questions_asked += 1;
        let texts = question.choices.iter().chain([&question.message, &question.field]);
        let size: usize = texts.map(|text| text.len() + 1).sum();
        if self.questions_asked > MAX_QUESTIONS || size > MAX_QUESTION_BYTES {
            let kib = MAX_QUESTION_BYTES >> 10;
            wasmtime::bail!(
                "it asked more than {MAX_QUESTIONS} questions, or one of over {kib} KiB"
            );
        }
        if !self.is_builtin {
            question.message = format!("The plugin {} asks: {}", self.plugin, question.message);
        }
        let choices = question.choices.clone();
        Ok(match self.caller.ask(question).await {
            Ok(answer) if !choices.is_empty() && !choices.contains(&answer) => {
                Err(Unanswered::Declined)
            }
            answer => answer,
        })
    }

    async fn message_size(&mut self) -> Result<u64> {
        Ok(self.limits.result_bytes() as u64)
    }

    async fn page_size(&mut self) -> Result<u32> {
        Ok(self.limits.page_chars.get())
    }
}
