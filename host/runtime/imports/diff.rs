use wasmtime::Result;

use crate::runtime::sandbox::Sandbox;
use crate::wit::diff::Host;

impl Host for Sandbox {
    async fn hunks(&mut self, old: String, new: String) -> Result<String> {
        Ok(String::from_utf8(crate::diff::hunks(old.as_bytes(), new.as_bytes()))?)
    }
}
