use wasmtime::Result;

use crate::diff::ChangedPart;
use crate::runtime::sandbox::Sandbox;
use crate::wit::diff::Host;

/// What comparing takes.
const BYTES_A_LINE: usize = 64;

impl Host for Sandbox {
    async fn hunks(&mut self, old: String, new: String) -> Result<String> {
        let part = ChangedPart::of(old.as_bytes(), new.as_bytes());
        let lines = part.lines();
        if lines * BYTES_A_LINE > self.limits().memory_mib.as_bytes() {
            wasmtime::bail!("comparing {lines} lines needs too much memory (limits.memory_mib)");
        }
        Ok(String::from_utf8(part.hunks())?)
    }
}
