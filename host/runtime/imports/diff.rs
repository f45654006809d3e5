use wasmtime::Result;

use crate::runtime::sandbox::Sandbox;
use crate::wit::diff::Host;

/// What comparing takes.
const BYTES_A_LINE: usize = 64;

impl Host for Sandbox {
    async fn hunks(&mut self, old: String, new: String) -> Result<String> {
        let lines: usize = [&old, &new]
            .map(|text| memchr::memchr_iter(b'\n', text.as_bytes()).count())
            .iter()
            .sum();
        if lines * BYTES_A_LINE > self.limits().memory_mib.as_bytes() {
            wasmtime::bail!("comparing {lines} lines needs too much memory (limits.memory_mib)");
        }
        Ok(String::from_utf8(crate::diff::hunks(old.as_bytes(), new.as_bytes()))?)
    }
}
