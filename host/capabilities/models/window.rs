//! Chooses `num_ctx`. Any change reloads the model, so it moves in few steps, and only up.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::Message;

/// Ollama's own default, so that a small prompt reloads nothing.
const MIN_WINDOW: u32 = 4096;

/// What a chat template adds around one message, and to a whole prompt, at most.
const TOKENS_PER_MESSAGE: usize = 16;
const TOKENS_PER_TEMPLATE: usize = 128;

/// Ollama has no way to count tokens short of running the prompt, so this is a range.
pub struct PromptSize {
    pub at_least: u32,
    pub likely: u32,
    pub at_most: u32,
}

impl PromptSize {
    pub fn of(messages: &[Message]) -> Self {
        let sum = |count: fn(&str) -> usize, extra: usize| {
            let tokens: usize = messages.iter().map(|message| count(&message.content)).sum();
            u32::try_from(tokens + extra).unwrap_or(u32::MAX)
        };
        let framing = messages.len() * TOKENS_PER_MESSAGE;
        Self {
            // A tokenizer may join two short words, but never many.
            at_least: sum(|text| text.split_ascii_whitespace().count() / 2, 0),
            likely: sum(|text| text.len() / 3, framing),
            at_most: sum(str::len, framing + TOKENS_PER_TEMPLATE),
        }
    }

    /// A template may write JSON out at greater length.
    pub fn add_json(&mut self, bytes: usize) {
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
        self.likely = self.likely.saturating_add(bytes / 3);
        self.at_most = self.at_most.saturating_add(bytes.saturating_mul(2));
    }
}

/// The windows of one model.
pub struct Windows {
    pub largest: Option<u32>,
    in_use: AtomicU32,
}

impl Windows {
    pub fn new(largest: Option<u32>, in_use: Option<u32>) -> Self {
        Self { largest, in_use: in_use.unwrap_or(0).max(MIN_WINDOW).into() }
    }

    /// The window in use if it holds `tokens`, else the next power of two, up to the model's limit.
    pub fn holding(&self, tokens: u32) -> u32 {
        let in_use = self.in_use.load(Relaxed);
        self.clamp(if tokens <= in_use {
            in_use
        } else {
            tokens.checked_next_power_of_two().unwrap_or(u32::MAX)
        })
    }

    /// Notes that the model has answered in this window.
    pub fn keep(&self, window: u32) {
        self.in_use.fetch_max(window, Relaxed);
    }

    pub fn clamp(&self, window: u32) -> u32 {
        window.min(self.largest.unwrap_or(u32::MAX))
    }
}
