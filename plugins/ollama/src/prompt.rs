//! Fills a prompt template.

use toolpen_sdk::{template, workspace};

pub const DATA: &str = "{{data}}";

pub fn expand(template: &str, data: &str, path: &str) -> String {
    template::expand(
        template,
        &[(DATA, data), ("{{file_name}}", workspace::file_name(path)), ("{{file_path}}", path)],
    )
}

/// The data is appended if the template has no place for it.
pub fn with_data(template: &str, data: &str, path: &str) -> String {
    let mut prompt = expand(template, data, path);
    if !template.contains(DATA) {
        prompt.extend(["\n\n", DATA, ":\n", data]);
    }
    prompt
}
