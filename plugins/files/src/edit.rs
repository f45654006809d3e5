//! `edit_file`.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::{fence, one_line};
use toolpen_sdk::workspace::{self, Encoding, TextFile};
use toolpen_sdk::{Result, bail, page};

use crate::change::receipt;
use crate::splice::{self, Edit};
use crate::syntax_check;

const MAX_EDITS: usize = 1000;

/// An encoding that gives each byte a character of its own, so every byte survives an edit.
const BYTE_FOR_BYTE: &str = "windows-1252";

/// Replace exact text in a file and get the diff. Edits apply in order, all or none. LF and CRLF
/// match each other, and the file keeps its own.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditFile {
    file_path: String,
    edits: Vec<Edit>,
    /// Show the diff and change nothing.
    #[serde(default)]
    dry_run: bool,
    /// From get_file_content: the edit is refused if the file has changed since.
    expected_sha256: Option<String>,
    /// As for get_file_content.
    encoding: Option<String>,
}

pub fn edit_file(arguments: EditFile) -> Result<String> {
    let EditFile { file_path, edits, dry_run, expected_sha256, encoding } = arguments;
    if !(1..=MAX_EDITS).contains(&edits.len()) {
        bail!("edits holds {} edits, but must hold from 1 to {MAX_EDITS}", edits.len());
    }
    let expected_sha256 = expected_sha256.filter(|hash| !hash.is_empty());
    loop {
        let named = encoding.as_deref().filter(|label| !label.trim().is_empty());
        let (file, encoding) = read(&file_path, named, &edits)?;
        let path = one_line(&file.location.path);
        if let Some(hash) = &expected_sha256
            && !hash.eq_ignore_ascii_case(&file.sha256)
        {
            bail!("{path} no longer matches expected_sha256: read it again before editing");
        }
        let edited = splice::apply(&file.text, &edits)
            .map_err(|problem| format!("{path} was not changed: {problem}"))?;
        if edited == file.text {
            return Ok(format!("The edits leave {path} as it is."));
        }
        let mut diff = diff(&path, &file.text, &edited);
        if encoding != named {
            // Those characters only stand for bytes of an unknown encoding.
            diff = diff.replace(|c: char| !c.is_ascii(), "\u{fffd}");
        }
        let warning =
            syntax_check::warning(&file.location.path, &file.text, &edited).unwrap_or_default();
        if dry_run {
            return Ok(format!("Dry run: {path} was not changed.{warning}\n\n{diff}"));
        }
        let names = workspace::link_count(&file_path)?;
        match workspace::write_lines(&file_path, &edited, encoding, &file.sha256) {
            // Someone else wrote first. Their change stays, and ours is made on top of it.
            Err(workspace::Error::Conflict(_)) => continue,
            written => {
                return Ok(format!(
                    "Edited {path}.\n{}{warning}\n\n{diff}",
                    receipt(&written?, names)
                ));
            }
        }
    }
}

/// The file, and the encoding to write it back in. One whose encoding nobody has named can still
/// take an edit that is the same in all of them.
fn read<'a>(
    path: &str,
    encoding: Option<&'a str>,
    edits: &[Edit],
) -> Result<(TextFile, Option<&'a str>)> {
    let file = workspace::read_lines(path, encoding)?;
    if file.encoding != Encoding::Unknown {
        return Ok((file, encoding));
    }
    let shown = one_line(&file.location.path);
    if let Some(label) = encoding {
        bail!(
            "{shown} is not valid {}, and was not changed: give its real encoding",
            one_line(label)
        );
    }
    let raw = workspace::read(path)?;
    if !edits.iter().all(|edit| edit.is_safe_for(&raw.bytes)) || raw.bytes.contains(&0) {
        bail!(
            "{shown} is not valid UTF-8, and this edit could damage it. Give its encoding, such \
             as windows-1252 or gbk"
        );
    }
    Ok((workspace::read_lines(path, Some(BYTE_FOR_BYTE))?, Some(BYTE_FOR_BYTE)))
}

fn diff(path: &str, old: &str, new: &str) -> String {
    let diff = format!("--- a/{path}\n+++ b/{path}\n{}", toolpen_sdk::diff::hunks(old, new));
    let shown = page::first(&diff);
    let mut result = fence("diff", shown);
    if shown.len() < diff.len() {
        let left = page::count_lines(&diff[shown.len()..]);
        result += &format!(
            "\n\n{left} more lines of the diff were left out. Read the file to see all of it."
        );
    }
    result
}
