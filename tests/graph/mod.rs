//! The code graph and its tools. bench/graph judges them against each language's own toolchain.

mod fresh;
mod hostile;
mod languages;
mod outlines;
mod rename;
mod tools;

use std::path::Path;

use crate::support::Scratch;

/// The files of one of the small projects in `cases/`, each as its path and its text.
fn files_of(language: &str) -> Vec<(String, String)> {
    let case =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/graph/cases/{language}.txt"));
    let text = format!("\n{}", std::fs::read_to_string(case).unwrap());
    let files = text.split("\n--- ").skip(1).map(|file| file.split_once('\n').unwrap());
    files.map(|(path, text)| (path.into(), format!("{}\n", text.trim_end()))).collect()
}

fn workspace_with(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Scratch {
    files.iter().fold(Scratch::new(), |scratch, (path, text)| scratch.file(path.as_ref(), text))
}
