//! `edit_file`.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::markdown::{fence, one_line};
use toolpen_sdk::workspace::{self, Encoding, Expected, TextFile, Written};
use toolpen_sdk::{Result, bail, page};

use crate::splice::{self, Edit};

const MOST_EDITS: usize = 1000;

/// Replace exact text in a file and get the diff. Edits apply in order, all or none. LF and CRLF
/// match each other, and the file keeps its own.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditFile {
    /// Absolute, or relative to the first root.
    file_path: String,
    edits: Vec<Edit>,
    /// Show the diff and change nothing.
    #[serde(default)]
    dry_run: bool,
    /// From get_file_content: the edit is refused if the file has changed since.
    expected_sha256: Option<String>,
}

pub fn edit_file(arguments: EditFile) -> Result<String> {
    let EditFile { file_path, edits, dry_run, expected_sha256 } = arguments;
    if !(1..=MOST_EDITS).contains(&edits.len()) {
        bail!("edits holds {} edits, but must hold from 1 to {MOST_EDITS}", edits.len());
    }
    let expected_sha256 = expected_sha256.filter(|hash| !hash.is_empty());
    loop {
        let file = read(&file_path, &edits)?;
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
        let headline = if dry_run {
            format!("Dry run: {path} was not changed.")
        } else {
            match write(&file_path, &file, &edited) {
                // Someone else wrote first. Their change stays, and ours is made on top of it.
                Err(workspace::Error::Conflict(_)) => continue,
                written => format!("Edited {path}.\n**SHA-256:** {}", written?.sha256),
            }
        };
        return Ok(format!("{headline}\n\n{}", diff(&path, &file.text, &edited)));
    }
}

/// A file in an unknown encoding is held one byte a character, so that every byte survives.
fn read(path: &str, edits: &[Edit]) -> Result<TextFile> {
    let file = workspace::read_text(path)?;
    if file.encoding != Encoding::Unknown {
        return Ok(file);
    }
    let raw = workspace::read(path)?;
    if !edits.iter().all(|edit| edit.is_safe_for(&raw.bytes)) || raw.bytes.contains(&0) {
        bail!(
            "{} is not valid UTF-8, and this edit could damage it. Keep old_text and new_text \
             to ASCII and start old_text at a space or a line, or convert the file to UTF-8 first",
            one_line(&file.location.path)
        );
    }
    let text = raw.bytes.into_iter().map(char::from).collect();
    Ok(TextFile { text, sha256: raw.sha256, ..file })
}

fn write(path: &str, file: &TextFile, edited: &str) -> Result<Written, workspace::Error> {
    let unchanged = Expected::Sha256(file.sha256.clone());
    if file.encoding == Encoding::Unknown {
        let bytes: Vec<u8> = edited.chars().map(|byte| byte as u8).collect();
        workspace::write(path, &bytes, &unchanged)
    } else {
        workspace::write_text(path, edited, &unchanged)
    }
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
