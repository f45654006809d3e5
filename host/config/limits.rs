//! The caps on one call. Past one, that call fails with the cap's name.

use std::num::NonZeroU32;
use std::time::Duration;

use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub calls: Limit,
    pub cpu_seconds: Limit,
    pub work_seconds: Limit,
    pub memory_mib: Limit,
    pub message_mib: Limit,
    pub page_chars: Limit,
    pub model_seconds: Limit,
    pub reply_tokens: Limit,
    pub question_seconds: Limit,
}

impl Default for Limits {
    fn default() -> Self {
        let limit = |value| Limit(NonZeroU32::new(value).expect("no default is zero"));
        Self {
            calls: limit(256),
            cpu_seconds: limit(30),
            work_seconds: limit(120),
            memory_mib: limit(256),
            message_mib: limit(16),
            page_chars: limit(40_000),
            model_seconds: limit(3600),
            reply_tokens: limit(32_768),
            question_seconds: limit(50),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(transparent)]
pub struct Limit(NonZeroU32);

impl Limit {
    pub fn get(self) -> u32 {
        self.0.get()
    }

    pub fn as_seconds(self) -> Duration {
        Duration::from_secs(self.get().into())
    }

    /// For a limit given in MiB.
    pub fn as_bytes(self) -> usize {
        (self.get() as usize).saturating_mul(1 << 20)
    }
}

impl std::fmt::Display for Limit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}
