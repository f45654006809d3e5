//! Which files of a change are not worth a review.

use toolpen_sdk::workspace::file_name;

use crate::lines::{Line, Sign};
use crate::settings::DiffFilter;

const IGNORED_PATHS: [&str; 10] = [
    "**/node_modules/**",
    "**/dist/**",
    "**/build/**",
    "**/out/**",
    "**/.next/**",
    "**/coverage/**",
    "**/*.lock",
    "**/package-lock.json",
    "**/yarn.lock",
    "**/*-lock.yaml",
];
const IGNORED_NAMES: [&str; 6] =
    ["*.min.js", "*.min.css", "*.map", "*.generated.*", "*.g.ts", "*.d.ts.map"];
const LARGE_LINES: usize = 500;

impl DiffFilter {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        IGNORED_PATHS.into_iter().chain(self.ignore_paths.iter().map(String::as_str))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        IGNORED_NAMES.into_iter().chain(self.ignore_patterns.iter().map(String::as_str))
    }

    pub fn large_lines(&self) -> usize {
        self.max_file_lines.unwrap_or(LARGE_LINES)
    }

    /// The glob that drops this path.
    pub(crate) fn glob_for(&self, path: &str) -> Option<&str> {
        let path = path.to_lowercase();
        // What steers reviews is always reviewed.
        if path.starts_with(".ollama-review") {
            return None;
        }
        let by_path = self.paths().find(|glob| matches(glob, &path));
        by_path.or_else(|| self.names().find(|glob| matches(glob, file_name(&path))))
    }
}

/// `path` is in lower case.
pub fn matches(glob: &str, path: &str) -> bool {
    // To the library a leading `!` would mean every other file.
    !glob.starts_with('!') && fast_glob::glob_match(glob.to_lowercase(), path)
}

/// Whether only white space changed. Indentation is syntax in some languages, and counts there.
pub fn is_formatting_only<'a>(path: &str, lines: impl Iterator<Item = Line<'a>> + Clone) -> bool {
    let indents_matter =
        [".py", ".pyi", ".yaml", ".yml", "Makefile"].iter().any(|end| path.ends_with(end));
    let side = |left_out: Sign| {
        lines
            .clone()
            .filter(move |line| line.sign != left_out && !line.text.trim().is_empty())
            .flat_map(move |line| {
                let indent =
                    if indents_matter { line.text.len() - line.text.trim_start().len() } else { 0 };
                let (indent, rest) = line.text.split_at(indent);
                indent.chars().chain(rest.chars().filter(|character| !character.is_whitespace()))
            })
    };
    // In a shell, any space can change a command.
    let is_shell = [".sh", ".bash", "Dockerfile"].iter().any(|end| path.ends_with(end));
    !is_shell && lines.clone().next().is_some() && side(Sign::Added).eq(side(Sign::Removed))
}
