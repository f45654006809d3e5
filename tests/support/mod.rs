mod client;
mod git;
mod http;
pub mod model;
mod ollama;
mod random;
mod scratch;

pub use client::{Client, Era, Outcome};
pub use http::Site;
pub use ollama::{Ollama, Request, Response};
pub use random::{seeds, soup};
pub use scratch::Scratch;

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

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes))
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}

pub fn utf16_le(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

/// Waits for something that happens soon, but on another thread or in another process.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("it never happened that {what}");
}

/// Writes past the harness, which hides what a passing test prints.
#[cfg(unix)]
pub fn skip(reason: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    std::io::Write::write_all(
        &mut std::io::stderr(),
        format!("SKIPPED {test}: {reason}\n").as_bytes(),
    )
    .unwrap();
}
