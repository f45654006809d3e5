//! What the tests share: scratch workspaces, clients and stand-in servers.

mod client;
mod git;
#[cfg(unix)]
pub mod history;
mod http;
pub mod model;
mod ollama;
mod probe;
mod random;
pub mod review;
mod scratch;
#[cfg(unix)]
mod terminal;

pub use client::{Client, Era, Outcome};
pub use http::Site;
pub use ollama::{Ollama, Request, Response};
pub use probe::{PROBE, patched};
pub use random::{seeds, soup};
pub use scratch::Scratch;

pub fn exit_code(scratch: &Scratch, arguments: &[&str]) -> i32 {
    scratch.toolpen(arguments).output().unwrap().status.code().unwrap()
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
pub fn skip(reason: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    std::io::Write::write_all(
        &mut std::io::stderr(),
        format!("SKIPPED {test}: {reason}\n").as_bytes(),
    )
    .unwrap();
}
