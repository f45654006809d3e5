//! Which files test a file, by each ecosystem's naming and by who imports it.

use std::collections::BTreeSet;

use toolpen_sdk::workspace::file_name;

const TEST_FOLDERS: [&str; 7] =
    ["test", "tests", "__tests__", "spec", "specs", "testing", "unittests"];

/// Languages whose files can test each other.
const FAMILIES: [&[&str]; 3] = [
    &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"],
    &["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"],
    &["py", "pyi"],
];

pub struct Test {
    pub path: String,
    pub is_named: bool,
    pub imports_it: bool,
}

pub fn among(sources: &[String]) -> Vec<String> {
    sources.iter().filter(|path| is_test(path)).cloned().collect()
}

/// The best first: named after the file and importing it, then named, then importing, each by nearness.
pub fn related(path: &str, tests: &[String], importers: &[String]) -> Vec<Test> {
    // In Python, `_auth.py` is tested by `test_auth.py`.
    let (wanted, language) = (stem(path).trim_start_matches('_'), family(path));
    let importers: BTreeSet<_> = importers.iter().collect();
    let described = tests.iter().filter(|test| *test != path).filter_map(|test| {
        let is_named = subject(test).trim_start_matches('_').eq_ignore_ascii_case(wanted)
            && family(test) == language;
        let imports_it = importers.contains(test);
        (is_named || imports_it).then(|| Test { path: test.clone(), is_named, imports_it })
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
    let is_test_folder = |folder: &str| {
        TEST_FOLDERS.contains(&folder) || folder.ends_with(".Tests") || folder.ends_with(".Test")
    };
    let name = file_name(path);
    subject(path).len() < name.rsplit_once('.').map_or(name, |(stem, _)| stem).len()
        && !is_index(path)
        || path.split('/').rev().skip(1).any(is_test_folder)
        || matches!(name, "tests.py" | "tests.rs")
}

/// What a test is named after: `parser` for `test_parser.py`, `parser.spec.ts` and `ParserTests.cs`.
fn subject(path: &str) -> &str {
    let name = file_name(path).rsplit_once('.').map_or(path, |(name, _)| name);
    if name == "tests" || name == "test" {
        return stem_of_folder(path).trim_end_matches("_tests");
    }
    let ends =
        [".test", ".spec", "_test", "_tests", "-test", "_unittest", "_spec", "Tests", "Test", "IT"];
    let by_end = ends.iter().find_map(|end| name.strip_suffix(end));
    let by_start = || ["test_", "test-"].iter().find_map(|start| name.strip_prefix(start));
    let in_java = || {
        name.strip_prefix("Test")
            .filter(|rest| path.ends_with(".java") && rest.starts_with(char::is_uppercase))
    };
    by_end.or_else(by_start).or_else(in_java).unwrap_or(name)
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

fn family(path: &str) -> &str {
    let extension = path.rsplit('.').next().unwrap_or_default();
    FAMILIES.iter().find(|family| family.contains(&extension)).map_or(extension, |family| family[0])
}
