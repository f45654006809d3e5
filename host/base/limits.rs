//! The caps on one call. Past one, that call fails with the cap's name.

use std::num::NonZeroU32;
use std::time::Duration;

use serde::Deserialize;

use super::skip::Reason;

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
    pub undo_mib: Limit,
    pub undo_days: Limit,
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
            // With a header and a footer, a page stays within the 30,000 that clients take whole.
            page_chars: limit(27_000),
            model_seconds: limit(3600),
            reply_tokens: limit(32_768),
            question_seconds: limit(50),
            undo_mib: limit(1024),
            undo_days: limit(14),
        }
    }
}

impl Limits {
    /// Why a file is not read whole, if it is too large for that.
    pub fn check_size(&self, bytes: u64) -> Result<(), Reason> {
        if bytes > self.message_mib.as_bytes() as u64 { Err(self.too_large()) } else { Ok(()) }
    }

    pub fn too_large(&self) -> Reason {
        Reason::TooLarge { mib: self.message_mib.get().into(), setting: Some("limits.message_mib") }
    }

    /// By default this is 9 MiB, because the TypeScript SDK hangs up on a message of over 10.
    pub fn result_bytes(&self) -> usize {
        self.message_mib.as_bytes() / 16 * 9
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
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
