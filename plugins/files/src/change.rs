//! The tools that change a file as a whole.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::Result;
use toolpen_sdk::markdown::one_line;
use toolpen_sdk::workspace::{self, Encoding, Expected, PageRange, Written};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewContent {
    file_path: String,
    /// The whole new content.
    content: String,
    /// From get_file_content: the write is refused if the file has changed since.
    expected_sha256: Option<String>,
}

/// Create a file and its folders, or overwrite it. To change part of a file, use edit_file.
#[derive(Deserialize, JsonSchema)]
pub struct WriteFile(NewContent);

/// Move or rename one file, creating the destination's folders.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MoveFile {
    file_path: String,
    /// The new path, including the file's name.
    destination: String,
    #[serde(default)]
    overwrite: bool,
}

/// Delete one file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteFile {
    file_path: String,
}

pub fn write_file(WriteFile(new): WriteFile) -> Result<String> {
    write(new, Expected::Anything)
}

/// `without_hash` is what the file must be like if the caller gave no hash.
pub fn write(new: NewContent, without_hash: Expected) -> Result<String> {
    let hash = new.expected_sha256.filter(|hash| !hash.is_empty());
    let expected = hash.map_or(without_hash, Expected::Sha256);
    let names = workspace::link_count(&new.file_path).unwrap_or(1);
    let changes_encoding = !new.content.is_ascii() && is_in_other_encoding(&new.file_path);
    // Content that brings its own byte-order mark must not get the file's as well.
    let written = if new.content.starts_with('\u{feff}') {
        workspace::write(&new.file_path, new.content.as_bytes(), &expected)?
    } else {
        workspace::write_text(&new.file_path, &new.content, &expected)?
    };
    let verb = if written.created { "Created" } else { "Updated" };
    let path = one_line(&written.location.path);
    let mut result =
        format!("{verb} {path} ({} bytes).\n{}", written.size, receipt(&written, names));
    if changes_encoding {
        result += "\n**Note:** the file was not UTF-8, and now is. edit_file with `encoding` keeps an encoding.";
    }
    Ok(result)
}

fn is_in_other_encoding(path: &str) -> bool {
    let nothing = PageRange { start_line: 1, end_line: 1, offset: 0, most_chars: 0 };
    workspace::read_page(path, None, nothing).is_ok_and(|file| file.encoding == Encoding::Unknown)
}

/// What every result of a write says. `names` is how many hard links the file had before it.
pub fn receipt(written: &Written, names: u64) -> String {
    let mut receipt = format!("**SHA-256:** {}", written.sha256);
    if names > 1 {
        receipt += &format!(
            "\n**Note:** the file had {names} names (hard links), and only this one has the new content."
        );
    }
    receipt
}

pub fn move_file(arguments: MoveFile) -> Result<String> {
    let MoveFile { file_path, destination, overwrite } = arguments;
    let (from, to) = workspace::move_file(&file_path, &destination, overwrite)?;
    Ok(format!("Moved {} to {}.", one_line(&from.path), one_line(&to.path)))
}

pub fn delete_file(arguments: DeleteFile) -> Result<String> {
    let deleted = workspace::delete(&arguments.file_path)?;
    Ok(format!("Deleted {}.", one_line(&deleted.path)))
}
