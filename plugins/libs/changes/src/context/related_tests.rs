//! Which files test a file, by each ecosystem's naming and by who imports it.

use std::collections::BTreeSet;

use toolpen_sdk::file_kinds::{Role, classify};
use toolpen_sdk::workspace::file_name;

pub struct Test {
    pub path: String,
    pub is_named: bool,
    pub imports_it: bool,
}

/// A file that holds tests.
pub struct TestFile {
    path: String,
    /// What it is named after: `parser` for `test_parser.py` and for `tests/parser.rs`.
    subject: String,
    family: Option<String>,
}

pub fn among(sources: &[String]) -> Vec<TestFile> {
    let as_test = |path: &String| {
        let kind = classify(path);
        if kind.role != Role::Test {
            return None;
        }
        let subject = kind.tested_name.unwrap_or_else(|| subject_by_place(path).into());
        Some(TestFile { path: path.clone(), subject, family: kind.family })
    };
    sources.iter().filter_map(as_test).collect()
}

/// The best first: named after the file and importing it, then named, then importing, each by nearness.
pub fn related(path: &str, tests: &[TestFile], importers: &[String]) -> Vec<Test> {
    // In Python, `_auth.py` is tested by `test_auth.py`.
    let wanted = stem(path).trim_start_matches('_');
    let family = classify(path).family;
    let importers: BTreeSet<_> = importers.iter().collect();
    let described = tests.iter().filter(|test| test.path != path).filter_map(|test| {
        let is_named = test.subject.trim_start_matches('_').eq_ignore_ascii_case(wanted)
            && test.family == family;
        let imports_it = importers.contains(&test.path);
        (is_named || imports_it).then(|| Test { path: test.path.clone(), is_named, imports_it })
    });
    let mut tests: Vec<_> = described.collect();
    let shared_folders = |test: &Test| {
        path.split('/').filter(|folder| test.path.split('/').any(|other| other == *folder)).count()
    };
    tests.sort_by_cached_key(|test| {
        (
            !(test.is_named && test.imports_it),
            !test.is_named,
            std::cmp::Reverse(shared_folders(test)),
        )
    });
    tests
}

pub fn is_test(path: &str) -> bool {
    classify(path).role == Role::Test
}

/// The subject of a file that is a test only because of the folder that it lies in.
fn subject_by_place(path: &str) -> &str {
    match file_name(path).rsplit_once('.').map_or(path, |(stem, _)| stem) {
        "test" => stem_of_folder(path),
        stem => stem,
    }
}

/// The name by which a file is imported: its folder's, if it stands for the folder.
pub(super) fn stem(path: &str) -> &str {
    if is_index(path) {
        stem_of_folder(path)
    } else {
        file_name(path).rsplit_once('.').map_or(path, |(stem, _)| stem)
    }
}

pub(super) fn is_index(path: &str) -> bool {
    matches!(file_name(path).split('.').next(), Some("index" | "__init__" | "mod" | "lib"))
}

fn stem_of_folder(path: &str) -> &str {
    path.rsplit('/').nth(1).unwrap_or_default()
}
