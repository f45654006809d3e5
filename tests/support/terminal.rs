//! Runs toolpen as a person does, with a terminal to ask at.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;

use rustix::pty::{self, OpenptFlags};

use super::Scratch;

impl Scratch {
    /// Waits for a `[y/N]` question and types `answer`. Returns the exit code, and all that was
    /// shown up to the question.
    pub fn answering(&self, arguments: &[&str], answer: &str) -> (i32, String) {
        let controller = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&controller).unwrap();
        pty::unlockpt(&controller).unwrap();
        let name = pty::ptsname(&controller, Vec::new()).unwrap();
        let path = OsStr::from_bytes(name.as_bytes());
        let terminal = || File::options().read(true).write(true).open(path).unwrap();
        let mut child = self
            .toolpen(arguments)
            .stdin(terminal())
            .stderr(terminal())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();

        let mut controller = File::from(controller);
        let mut shown = Vec::new();
        while !shown.ends_with(b"[y/N] ") {
            let mut byte = [0];
            let has_ended = controller.read_exact(&mut byte).is_err();
            assert!(!has_ended, "it asked nothing: {}", String::from_utf8_lossy(&shown));
            shown.extend(byte);
        }
        controller.write_all(answer.as_bytes()).unwrap();
        (child.wait().unwrap().code().unwrap(), String::from_utf8_lossy(&shown).into())
    }
}
