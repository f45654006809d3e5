//! Copies text through the system's clipboard program, which on Linux must outlive us to hold it.
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Result, bail};

use crate::base::program::Program;
use crate::base::text;
use crate::base::text::Encoding;

const PROGRAMS: &[(&[&str], Encoding)] = cfg_select! {
    windows => &[(&["clip"], Encoding::Utf16Le)],
    target_os = "macos" => &[(&["pbcopy"], Encoding::Utf8)],
    _ => &[
        (&["wl-copy"], Encoding::Utf8),
        (&["xclip", "-selection", "clipboard"], Encoding::Utf8),
        (&["xsel", "--clipboard", "--input"], Encoding::Utf8),
    ],
};

pub fn copy(text: &str, untrusted: &[PathBuf]) -> Result<()> {
    let took_it = |(command, encoding): &(&[&str], Encoding)| -> Result<bool> {
        let mut program = Program::find(command[0], untrusted)?
            .command(&command[1..])?
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let written =
            program.stdin.take().expect("stdin is piped").write_all(&text::encode(text, *encoding));
        Ok(program.wait()?.success() && written.is_ok())
    };
    if !PROGRAMS.iter().any(|program| took_it(program).unwrap_or(false)) {
        let names: Vec<_> = PROGRAMS.iter().map(|(command, _)| command[0]).collect();
        bail!(
            "cannot reach the clipboard: that needs a display and one of {}. --print-prompt prints the prompt instead",
            names.join(", ")
        );
    }
    Ok(())
}
