//! The name that Markdown fences use for a file's language.

use toolpen_sdk::workspace::file_name;

/// The language, else the extension, else `plaintext`.
pub fn of(path: &str) -> String {
    let name = file_name(path).to_ascii_lowercase();
    let extension = match name.rsplit_once('.') {
        Some((stem, extension)) if !stem.is_empty() => extension,
        _ if name == "dockerfile" || name == "makefile" => &name,
        _ => "",
    };
    let language = match extension {
        "cc" | "cxx" | "hh" | "hpp" => "cpp",
        "cs" => "csharp",
        "h" => "c",
        "js" | "cjs" | "mjs" | "jsx" => "javascript",
        "kt" | "kts" => "kotlin",
        "md" => "markdown",
        "ps1" => "powershell",
        "py" | "pyi" => "python",
        "rb" => "ruby",
        "rs" => "rust",
        "sh" | "bash" => "shell",
        "ts" | "cts" | "mts" | "tsx" => "typescript",
        "yml" => "yaml",
        "" => "plaintext",
        // The name follows a fence, where a backtick or a line break would be markup.
        odd if !odd.chars().all(char::is_alphanumeric) => "plaintext",
        other => other,
    };
    language.to_owned()
}
