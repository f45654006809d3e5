//! `toolpen:plugin/diff`.

use super::{CallContext, wit};
use crate::base::diff::ChangedPart;

/// The memory that comparing takes.
const BYTES_PER_LINE: usize = 64;

pub struct State {
    max_lines: usize,
}

impl State {
    pub(super) fn new(call: &CallContext) -> Self {
        Self { max_lines: call.runtime.config.limits.memory_mib.as_bytes() / BYTES_PER_LINE }
    }
}

impl wit::diff::Host for State {
    fn hunks(&mut self, old: String, new: String) -> wasmtime::Result<String> {
        let part = ChangedPart::of(old.as_bytes(), new.as_bytes());
        let lines = part.lines();
        if lines > self.max_lines {
            wasmtime::bail!("comparing {lines} lines needs too much memory (limits.memory_mib)");
        }
        Ok(String::from_utf8(part.hunks())?)
    }
}
