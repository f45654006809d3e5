//! The probe: a plugin that uses any capability, or misbehaves, on request.

use serde_json::json;

use super::{Client, Outcome, Scratch};

pub const PROBE: &[u8] = include_bytes!("../fixtures/probe.wasm");

/// The probe, with one text in it replaced by another of the same length.
pub fn patched(old: &str, new: &str) -> Vec<u8> {
    let mut bytes = PROBE.to_vec();
    for at in memchr::memmem::find_iter(PROBE, old) {
        bytes[at..][..new.len()].copy_from_slice(new.as_bytes());
    }
    assert!(bytes != PROBE);
    bytes
}

impl Client {
    pub fn reach(&mut self, capability: &str, target: &str) -> Outcome {
        self.call("probe_reach", json!({ "with": capability, "target": target }))
    }
}

impl Scratch {
    pub fn allowing(self, rights: &[&str]) -> Self {
        self.run(&[&["plugin", "allow", "probe"], rights].concat()).ok();
        self
    }
}
